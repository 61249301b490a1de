//! A reference interpreter for MLIR affine programs.
