//! Reads a long list of functions on several threads.
//!
//! A function sees nothing of what stands before it but aliases. So the text is cut at lines that seem to start
//! one, and each run gets a parser of its own. A run counts only if the one before ended just where it starts.
//! From the first that does not, or that has an error, the main parser goes on as if none of this had happened.

use itertools::Itertools;
use rayon::prelude::*;

use super::*;

/// The bytes of text that are worth a parser of their own.
const LEAST_RUN: usize = 1 << 15;

impl Parser<'_> {
    /// Appends as many of the functions that come next as can be read in this way.
    pub(super) fn functions_ahead(&mut self, ops: &mut Vec<Op>) {
        if self.runs() > 1 {
            ops.extend(self.batches(usize::MAX, Some).into_iter().flatten());
        }
    }

    /// The offsets, from `from` on, at which a line seems to start a function.
    pub(crate) fn likely_functions(&self, from: usize) -> impl Iterator<Item = usize> {
        let found = memchr::memmem::find_iter(&self.text.as_bytes()[from..], func::FUNC.name);
        found.map(move |at| from + at).filter(|&at| {
            self.text[..at].trim_end_matches([' ', '\t']).bytes().next_back().is_none_or(|last| last == b'\n')
        })
    }

    fn runs(&self) -> usize {
        threads::runs(self.text.len() - self.at, LEAST_RUN)
    }

    /// Reads the functions that come next, up to `size` at a time, and gives what `take` makes of each batch.
    /// A run in which that is nothing counts as one with an error.
    pub(crate) fn batches<T: Send>(
        &mut self,
        size: usize,
        take: impl Fn(Vec<Op>) -> Option<T> + Sync,
    ) -> Vec<T> {
        let (text, name, runs) = (self.text, func::FUNC.name, self.runs());
        if !self.sees(name) {
            return Vec::new();
        }
        let share = (text.len() - self.at) / runs;
        let cuts = (1..runs).filter_map(|run| self.likely_functions(self.at + share * run).next());
        let cuts: Vec<usize> = iter::once(self.at).chain(cuts).chain([text.len()]).dedup().collect();
        let forks: Vec<_> = cuts.windows(2).map(|run| (self.fork(run[0], runs), run[0]..run[1])).collect();
        let read = forks.into_par_iter().with_max_len(1).map(|(mut fork, run)| {
            let goes_on = |fork: &Self| fork.at < run.end && fork.sees(name);
            let mut batches = Vec::new();
            while goes_on(&fork) {
                let mut functions = Vec::new();
                while functions.len() < size && goes_on(&fork) {
                    fork.op(&mut functions).ok()?;
                }
                batches.push(take(functions)?);
            }
            Some((run.start, fork, batches))
        });
        let runs = read.collect::<Vec<_>>().into_iter();
        let joined = runs.map_while(|run| {
            let (start, fork, batches) = run?;
            (start == self.at && self.join(fork)).then_some(batches)
        });
        joined.flatten().collect()
    }
}
