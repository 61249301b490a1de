//! How many of the parts that their passes change get a verdict.

use std::collections::BTreeMap;
use std::fmt;

use affirun::{Conclusion, Verdict};
use serde::{Serialize, Serializer};

use super::Checked;
use super::summary::counted;

/// The reasons that lie with the test, so that no judge could give a verdict.
const NO_EVIDENCE: [&str; 3] = ["source-undefined", "all-undefined", "nothing-observable"];

/// Each part that some RUN line changed, by its name, with the worst that became of it under any.
#[derive(Default)]
pub struct Changed(BTreeMap<String, Standing>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Judged,
    Unobservable,
    Unjudged,
}

impl Changed {
    pub fn note(&mut self, part: &str, result: &Checked) {
        let of_function = |conclusion: &Conclusion| match conclusion {
            Conclusion::Inconclusive(doubt) if NO_EVIDENCE.contains(&doubt.name()) => Standing::Unobservable,
            Conclusion::Inconclusive(_) => Standing::Unjudged,
            _ => Standing::Judged,
        };
        let standing = match result {
            Checked::Judged(judged) if judged.report.verdict() != Verdict::Inconclusive => Standing::Judged,
            Checked::Judged(judged) => {
                let functions = judged.report.functions().iter();
                functions.map(|it| of_function(&it.conclusion)).max().unwrap_or(Standing::Unjudged)
            }
            _ => Standing::Unjudged,
        };
        let worst = self.0.entry(part.into()).or_insert(standing);
        *worst = standing.max(*worst);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many there are; how many are defined and have something to observe; and how many have a verdict.
    fn counts(&self) -> [u64; 3] {
        let count = |wanted| self.0.values().filter(|&&standing| standing == wanted).count() as u64;
        let all = self.0.len() as u64;
        [all, all - count(Standing::Unobservable), count(Standing::Judged)]
    }
}

impl Serialize for Changed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let keys = ["changed", "changed_and_observable", "changed_and_judged"];
        serializer.collect_map(keys.into_iter().zip(self.counts()))
    }
}

impl fmt::Display for Changed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [all, observable, judged] = self.counts();
        let share = |of: u64| 100 * judged / of.max(1);
        let all_parts = counted(all, "part");
        write!(
            f,
            "Passes changed {all_parts}, and {judged} ({}%) got a verdict under every RUN line",
            share(all)
        )?;
        if (1..all).contains(&observable) {
            write!(
                f,
                ": {}% of the {observable} that are defined and have something to observe",
                share(observable)
            )?;
        }
        f.write_str(".")
    }
}
