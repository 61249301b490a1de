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
        let (text, name) = (self.text, func::FUNC.name);
        let runs = threads::runs(text.len() - self.at, LEAST_RUN);
        if runs == 1 || !self.sees(name) {
            return;
        }
        let starts_line = |&at: &usize| text[..at].trim_end_matches(' ').ends_with('\n');
        let cuts = (1..runs).filter_map(|run| {
            let from = self.at + (text.len() - self.at) / runs * run;
            memchr::memmem::find_iter(&text.as_bytes()[from..], name).map(|at| from + at).find(starts_line)
        });
        let cuts: Vec<usize> = iter::once(self.at).chain(cuts).chain([text.len()]).dedup().collect();
        let forks: Vec<_> = cuts.windows(2).map(|run| (self.fork(run[0], runs), run[0]..run[1])).collect();
        let read = forks.into_par_iter().with_max_len(1).map(|(mut fork, run)| {
            let mut functions = Vec::new();
            while fork.at < run.end && fork.sees(name) {
                fork.op(&mut functions).ok()?;
            }
            Some((run.start, fork, functions))
        });
        for (start, fork, mut functions) in read.collect::<Vec<_>>().into_iter().map_while(|run| run) {
            if start != self.at || !self.join(fork) {
                return;
            }
            ops.append(&mut functions);
        }
    }
}
