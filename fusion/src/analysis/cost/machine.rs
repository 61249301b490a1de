//! The processor that the model has in mind. Its figures are cycles, measured under `mlir-runner -O3`.

use affirun_ir::{Compute, Op, OpKind, Type, Values};

use crate::Options;

#[derive(Clone, Copy)]
pub(crate) struct Machine {
    /// The bytes of a vector register, and of a cache line.
    pub vector: f64,
    pub caches: [Cache; 3],
    /// LLVM unrolls a loop fully when that gives no more ops than this.
    pub unroll_threshold: f64,
    /// A loss of up to so many cycles in one call of a function does not count.
    pub negligible: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Cache {
    pub bytes: f64,
    /// What a miss adds to a hit, and what more it adds at the start of a run of lines, before prefetching sets in.
    pub next_line: f64,
    pub first_line: f64,
}

impl Machine {
    /// The cycles of a `malloc` and its `free`.
    pub const ALLOCATION: f64 = 50.0;
    /// The cycles that a load waits when it spans two vectors that have just been stored.
    pub const FORWARDING_STALL: f64 = 20.0;

    pub fn new(options: &Options) -> Self {
        let cache = |times: f64, next_line, first_line| Cache {
            bytes: options.cache_bytes as f64 * times,
            next_line,
            first_line,
        };
        Self {
            vector: f64::from(options.vector_bytes),
            caches: [cache(1.0, 0.7, 0.8), cache(32.0, 2.5, 6.5), cache(384.0, 7.0, 14.0)],
            unroll_threshold: f64::from(options.unroll_threshold),
            negligible: options.negligible_cycles as f64,
        }
    }

    /// The cycles that it takes to stream `bytes` in again after `distance` bytes have been touched.
    pub fn refetch(&self, bytes: f64, distance: f64) -> f64 {
        let missed = self.caches.iter().filter(|cache| distance > cache.bytes);
        bytes / self.vector * missed.map(|cache| cache.next_line).sum::<f64>()
    }

    /// The cycles that a schedule has to save.
    pub fn worth_scheduling(&self) -> f64 {
        50.0 * self.negligible
    }

    /// An innermost loop of so many iterations is worth peeling.
    pub fn long_loop(&self) -> i64 {
        self.vector as i64
    }
}

/// What an op costs that is no load or store.
#[derive(Clone, Copy)]
pub(super) struct OpCost {
    /// The cycles for which it holds the arithmetic units: for one number, and for a vector if it has that form.
    pub scalar: f64,
    pub vector: Option<f64>,
    /// The cycles of the function of the C library that it calls, if any.
    pub call: f64,
    pub latency: f64,
    /// Whether LLVM may reorder a reduction by it.
    pub is_associative: bool,
}

impl OpCost {
    pub fn of(op: &Op, values: &Values) -> Self {
        use Compute::*;
        let call = match op.kind {
            OpKind::Compute(Exp | Exp2 | Log | Log2 | Log10 | Sin | Cos | PowF | Erf, _) => 7.0,
            OpKind::Compute(RemF | Cbrt | ExpM1 | Log1p | FPowI | IPowI | SinCos | Tan | Erfc, _) => 30.0,
            OpKind::Compute(Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh, _) => {
                30.0
            }
            _ => 0.0,
        };
        let (scalar, vector, latency, is_associative) = match op.kind {
            _ if op.results.first().is_some_and(|&result| matches!(values.ty(result), Type::Vector(_))) => {
                (1.0, None, 3.0, false)
            }
            OpKind::Constant(..) | OpKind::Affine(_) => (0.0, Some(0.0), 0.0, false),
            OpKind::MemRef(_) if !op.results.is_empty() => (0.25, Some(0.25), 1.0, false),
            OpKind::Compute(compute, _) => match compute {
                AddI | SubI | AndI | OrI | XOrI => (0.25, Some(0.5), 1.0, true),
                MaxSI | MaxUI | MinSI | MinUI | MulI => (0.6, Some(0.7), 2.5, true),
                MaximumF | MinimumF => (1.75, Some(2.5), 7.0, true),
                MaxNumF | MinNumF => (1.0, Some(1.5), 4.0, false),
                DivF => (3.0, Some(6.0), 11.0, false),
                Sqrt => (5.0, Some(9.0), 15.0, false),
                Rsqrt => (8.0, Some(15.0), 26.0, false),
                DivSI | DivUI | RemSI | RemUI | CeilDivSI | CeilDivUI | FloorDivSI => {
                    (4.0, None, 12.0, false)
                }
                _ if call > 0.0 => (0.5, Some(2.0), 3.0 * call, false),
                _ => (0.35, Some(0.7), 3.0, false),
            },
            _ => (10.0, None, 10.0, false),
        };
        Self { scalar, vector, call, latency, is_associative }
    }
}
