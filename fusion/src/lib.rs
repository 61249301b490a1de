//! Loop fusion for MLIR affine programs.
//!
//! The pass takes the options of MLIR's `affine-loop-fusion`. It *merges* nests that share a buffer,
//! *recomputes* cheap producers that cannot be merged, and *contracts* temporaries to what is live.
//!
//! ```
//! let mut module = affirun_ir::parse(
//!     "func.func @square_twice(%in: memref<8xf32>, %out: memref<8xf32>) {
//!        %tmp = memref.alloc() : memref<8xf32>
//!        affine.for %i = 0 to 8 {
//!          %x = affine.load %in[%i] : memref<8xf32>
//!          %y = arith.mulf %x, %x : f32
//!          affine.store %y, %tmp[%i] : memref<8xf32>
//!        }
//!        affine.for %j = 0 to 8 {
//!          %y = affine.load %tmp[%j] : memref<8xf32>
//!          %z = arith.mulf %y, %y : f32
//!          affine.store %z, %out[%j] : memref<8xf32>
//!        }
//!        return
//!      }",
//! )?;
//! affirun_ir::verify(&module)?;
//! assert!(affirun_fusion::fuse(&mut module, &"mode=producer".parse()?));
//!
//! let fused = module.to_string();
//! assert_eq!(fused.matches("affine.for").count(), 1);
//! assert!(!fused.contains("memref.alloc"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod emit;
mod options;
mod pass;
mod remark;
mod threads;
mod transform;

use affirun_ir::Module;
pub use options::{Mode, Options, OptionsError};
pub use remark::Remark;

/// Fuses the loop nests of a module, and says whether that changed it.
///
/// # Panics
/// It may panic on a module that [`affirun_ir::verify`] rejects.
pub fn fuse(module: &mut Module, options: &Options) -> bool {
    pass::run(module, options, None)
}

/// As [`fuse`], with a remark on every pair of nests that was a candidate, in source order.
pub fn fuse_with_remarks(module: &mut Module, options: &Options) -> Vec<Remark> {
    let mut remarks = Vec::new();
    pass::run(module, options, Some(&mut remarks));
    remarks
}

/// Entry points for this project's own fuzz targets and benchmarks. They may change at any time.
#[doc(hidden)]
pub mod fuzzing {
    pub use crate::analysis::self_check::{may_be_solvable, solver};
}
