//! Asking an SMT solver for what the terms alone do not show. This writes SMT-LIB and reads the answers; the
//! caller runs the program.

mod formula;
mod operation;
mod script;

use formula::{Formula, Meaning, Slicer};
use rustc_hash::FxHashMap;

use super::paths::{Goal, Path};
use super::{Proof, Unknown};
use crate::domain::Supply;
use crate::domain::symbolic::Symbolic;

/// The most different questions that one proof may ask.
const MOST_QUESTIONS: u64 = 300;
const TOO_LARGE: &str = "that is too much to ask of the solver";

/// An SMT solver, as one proof may use it.
pub struct Prover<'a> {
    /// Gives what the solver prints for a script, or else a clause that says why there is nothing.
    pub run: &'a mut dyn FnMut(&str) -> Result<String, String>,
    /// The resources that a question may take, in the solver's own units.
    pub limit: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Sat,
    Unsat,
    Unknown,
}

impl Prover<'_> {
    /// Asks a question whose answer is known, so that a program which says `unsat` to anything proves nothing.
    pub fn test(&mut self) -> Result<(), String> {
        let question =
            "(set-logic QF_BV)\n(declare-const x (_ BitVec 8))\n(assert (= (bvmul x #x03) #x15))\n";
        match self.values(question, self.limit, &["x".into()])?[..] {
            [7] => Ok(()),
            _ => Err("its answer to a test is wrong".into()),
        }
    }

    /// The words that the solver prints for a script and some commands after it.
    fn words(&mut self, script: &str, limit: u64, commands: &str) -> Result<Vec<String>, String> {
        let limit = limit.clamp(1, u32::MAX.into());
        let options =
            format!("(set-option :produce-models true)\n(set-option :reproducible-resource-limit {limit})");
        let output = (self.run)(&format!("{options}\n{script}(check-sat)\n{commands}"))?;
        let words =
            output.split(|c: char| c.is_whitespace() || "()".contains(c)).filter(|word| !word.is_empty());
        // These two acknowledge an option.
        let words = words.skip_while(|word| matches!(*word, "success" | "unsupported"));
        Ok(words.take(1 << 16).map(String::from).collect())
    }

    fn check(&mut self, script: &str, limit: u64) -> Result<Answer, String> {
        match &self.words(script, limit, "")?[..] {
            [word] if word == "sat" => Ok(Answer::Sat),
            [word] if word == "unsat" => Ok(Answer::Unsat),
            [word] if word == "unknown" => Ok(Answer::Unknown),
            words => Err(nonsense(words)),
        }
    }

    /// The bits of some constants in a model of a script that has one.
    fn values(&mut self, script: &str, limit: u64, names: &[String]) -> Result<Vec<u64>, String> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let words = self.words(script, limit, &format!("(get-value ({}))\n", names.join(" ")))?;
        let mut rest = words.iter();
        let is_sat = rest.next().is_some_and(|word| word == "sat");
        let value = |name: &String| {
            rest.find(|word| is_sat && *word == name)?;
            match rest.find(|word| *word != "_")?.split_at_checked(2)? {
                ("#x", digits) => u64::from_str_radix(digits, 16).ok(),
                ("#b", digits) => u64::from_str_radix(digits, 2).ok(),
                ("bv", digits) => digits.parse().ok(),
                _ => None,
            }
        };
        names.iter().map(value).collect::<Option<_>>().ok_or_else(|| nonsense(&words))
    }
}

fn nonsense(words: &[String]) -> String {
    let start: String = words.join(" ").chars().take(80).collect();
    format!("the solver's answer makes no sense: {start:?}")
}

type Cells = Vec<(Unknown, u64, u64)>;

/// Shows every goal of the paths, or gives the first that it cannot, with the solver's counterexample if it has one.
pub(super) fn settle(terms: &Symbolic, paths: &[Path], solver: Prover) -> (Proof, Option<Cells>) {
    let mut session = Session { terms, solver, answers: FxHashMap::default() };
    let mut slicer = Slicer::new(terms);
    for path in paths {
        slicer.enter(path);
        for (goal, obstacle) in &path.goals {
            let mut cells = None;
            if let Err(why) = session.show(&mut slicer, *goal, &mut cells) {
                return (Proof::Unsolved(obstacle.clone(), why), cells);
            }
        }
    }
    (Proof::Proved, None)
}

struct Session<'a, 's> {
    terms: &'a Symbolic,
    solver: Prover<'s>,
    /// Goals that differ only in their symbols have one formula, and are asked once.
    answers: FxHashMap<Formula, Answer>,
}

impl Session<'_, '_> {
    /// Shows a goal, or says why not and gives `cells` on which it may be broken.
    fn show(&mut self, slicer: &mut Slicer, goal: Goal, cells: &mut Option<Cells>) -> Result<(), String> {
        let (mut why, mut broken) = (TOO_LARGE, None);
        // What both sides compute alike seldom matters, and is often most of the formula.
        for is_outline in [true, false] {
            let Some((formula, meanings)) = slicer.formula(goal, is_outline) else {
                why = TOO_LARGE;
                continue;
            };
            match self.answer(&formula)? {
                Answer::Unsat => return Ok(()),
                Answer::Unknown => why = "the solver reached its limit",
                Answer::Sat => {
                    why = "the solver's counterexample shows no fault when it is run";
                    broken = Some((formula, meanings));
                }
            }
        }
        *cells = broken.map(|(formula, meanings)| self.model(&formula, &meanings)).transpose()?;
        Err(why.into())
    }

    fn model(&mut self, formula: &Formula, symbols: &[Meaning]) -> Result<Cells, String> {
        let names: Vec<String> = symbols.iter().map(|symbol| script::bits_of(symbol.0)).collect();
        let values = self.solver.values(&script::of(formula)?, self.solver.limit, &names)?;
        let cells = symbols.iter().zip(values).map(|(&(_, symbols, cell), bits)| {
            let (supply, format) = self.terms.supply(symbols);
            let unknown = match supply {
                Supply::Argument(number) => Unknown::Argument(*number),
                Supply::Global(name) | Supply::State(name) => Unknown::Global(name.clone()),
                Supply::Stub { callee, .. } => Unknown::Stub(callee.clone(), format.ty()),
            };
            (unknown, cell, bits)
        });
        Ok(cells.collect())
    }

    fn answer(&mut self, formula: &Formula) -> Result<Answer, String> {
        if let Some(&answer) = self.answers.get(formula) {
            return Ok(answer);
        }
        let asked = self.answers.len() as u64;
        if asked >= MOST_QUESTIONS {
            return Err(TOO_LARGE.into());
        }
        // Later questions get less, so that all together stay within some twenty times the limit.
        let answer = self.solver.check(&script::of(formula)?, self.solver.limit / (1 + asked / 4))?;
        self.answers.insert(formula.clone(), answer);
        Ok(answer)
    }
}
