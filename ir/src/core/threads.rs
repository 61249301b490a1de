//! When a module of many functions is read, verified and printed on several threads.

/// Into how many runs to cut `size` units of work, of which `least` are worth a run of their own.
///
/// That is 1 outside a rayon pool: only the owner of a pool knows whether its stacks suit the limits.
pub(crate) fn runs(size: usize, least: usize) -> usize {
    match rayon::current_thread_index().map(|_| rayon::current_num_threads()) {
        Some(threads @ 2..) => (size / least).clamp(1, 16 * threads),
        _ => 1,
    }
}
