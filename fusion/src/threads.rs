//! Work on the functions of a module, which are independent.

use rayon::prelude::*;

/// A module with so many functions is worth more threads, and each takes so many at a time.
const MANY_FUNCTIONS: usize = 64;
const BATCH: usize = 8;

/// What `work` gives for each function, in order.
pub(crate) fn for_functions<F: Send, T: Send>(funcs: Vec<F>, work: impl Fn(F) -> T + Send + Sync) -> Vec<T> {
    match funcs.len() >= MANY_FUNCTIONS {
        true => funcs.into_par_iter().with_max_len(BATCH).map(work).collect(),
        false => funcs.into_iter().map(work).collect(),
    }
}
