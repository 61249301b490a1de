//! The interpreter's tests, through its public interface.

mod buffers;
mod documented;
mod limits;
mod long_loops;
mod mlir_runner;
mod observers;
mod proofs;
mod refinement;
mod scalar_ops;
mod stops;
mod stubs;
mod support;
mod tensors;
mod values;
