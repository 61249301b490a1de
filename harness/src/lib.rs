//! Run, compare, fuse and fuzz MLIR affine programs.
