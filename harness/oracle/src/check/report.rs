//! What a check found, as data.

use std::fmt;
use std::time::Duration;

use affirun_interp::{Openness, Outcome, Proof, Reason, Stop};
use affirun_ir::{Position, Text};

use super::{Difference, Explanation, Fixed};
use crate::{InputError, Inputs, Symptom, Verdict};

/// What a check found. It prints as text without source lines; [`Report::render`] shows those.
///
/// `C` says how a transform crashed, of which the oracle knows nothing.
#[derive(Clone, Debug)]
pub struct Report<C = NoCrash> {
    pub(super) failure: Option<Failure<C>>,
    pub(super) functions: Vec<FunctionReport>,
}

/// Why there was nothing to run.
#[derive(Clone, Debug)]
pub enum Failure<C> {
    /// The transform crashed.
    Crash(C),
    /// What is wrong with its output.
    InvalidOutput(String),
    /// It did not finish within this time.
    Timeout(Duration),
    /// Nobody is at fault.
    Inconclusive(Doubt),
}

/// The crash in a report on two given modules, where there is no transform.
#[derive(Clone, Debug, thiserror::Error, serde::Serialize)]
pub enum NoCrash {}

/// What the check of one function found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionReport {
    /// The function, without `@`.
    pub name: String,
    /// What was concluded.
    pub conclusion: Conclusion,
    /// The inputs on which the two agreed, those that are evidence for it first; about
    /// [`Settings::trials`](crate::Settings::trials) at most.
    pub trials: Vec<Inputs>,
    /// If it is proved, the inputs that the proof kept fixed. With none, it holds for all inputs.
    pub fixed: Vec<Fixed>,
    /// On how many inputs the two agreed.
    pub tried: u64,
    /// The source's stores that no trial reached. They are looked for only under [`Settings::explain`](crate::Settings::explain).
    pub idle_stores: Vec<Position>,
    /// Where each stretch of code begins that no trial reached, in either program. It is looked for as those are.
    pub unreached: Vec<(Side, Position)>,
    /// A freedom of the source, and the op that grants it, by which the target gives slightly different results.
    pub freedom: Option<(Openness, Position)>,
    /// How many ops ran, on both sides and in all trials.
    pub steps: u64,
}

/// What is concluded of one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Conclusion {
    /// The two agree on all inputs that have what is [`fixed`](FunctionReport::fixed) as one of these has it.
    Proved(Vec<Inputs>),
    /// The two agreed in every trial. If a proof was tried, this is where it failed.
    Tested(Option<Proof>),
    /// Nothing wrong was found, and there is too little evidence for agreement.
    Inconclusive(Doubt),
    /// The target does not refine the source.
    Miscompile(Box<Miscompile>),
}

/// An input on which the target does not refine the source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Miscompile {
    /// The input.
    pub inputs: Inputs,
    /// The first difference.
    pub difference: Difference,
    /// The first difference in each of a few more things that are observed.
    pub others: Vec<Difference>,
    /// Where the difference comes from, if that was asked for and the two runs could be followed.
    pub explanation: Option<Explanation>,
    /// The source's run, with its buffers.
    pub source: Outcome,
    /// The target's run.
    pub target: Outcome,
}

/// One of the two programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The program before the transform.
    Source,
    /// The program after it.
    Target,
}

/// Why a check is inconclusive.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Doubt {
    /// There is no public function with a body.
    NoFunction,
    /// The transform gave no output, through no fault of its own.
    Refused(String),
    /// The function takes or returns other types in the target.
    SignatureChanged,
    /// The settings ask for an entry or an argument that cannot be had, or no input can be made.
    BadInput(InputError),
    /// A run ended early: the source is undefined on every input that runs its loops, or either program
    /// has an unsupported op or reached a limit.
    #[non_exhaustive]
    Stopped {
        /// Which program.
        side: Side,
        /// Why and where.
        stop: Box<Stop>,
        /// On which input.
        inputs: Inputs,
    },
    /// No trial gave any loop an iteration.
    NoLoopRan,
    /// Nothing is returned, called, freed or stored where a caller sees it.
    NothingObservable,
    /// All that is observed is undefined.
    AllUndefined,
    /// Most of what is observed is NaN or infinite, in every trial.
    NotFinite,
    /// The source runs the `math.clampf` at this position, which hides any difference in its operand.
    Clamped(Position),
    /// The two differ in a way that MLIR permits.
    #[non_exhaustive]
    Permitted {
        /// What the source leaves open.
        freedom: Openness,
        /// The op that does.
        position: Position,
        /// The difference.
        difference: Box<Difference>,
        /// The input that shows it.
        inputs: Inputs,
    },
    /// The target leaves a result open that the source fixes, though our one way of running it matches.
    #[non_exhaustive]
    TargetFreedom {
        /// What the target leaves open.
        freedom: Openness,
        /// The target's op that does.
        position: Position,
        /// The input on which it does.
        inputs: Inputs,
    },
    /// The two differ, and only one of them leaves out the contents of this constant.
    Unpaired(Text),
    /// An attribute of a call or an unknown op differs, but the two may be spellings of one value.
    Attribute(Box<Difference>),
    /// The target lacks the public constant of this name, or gives it other contents.
    Constant(Text),
}

impl<C> Report<C> {
    #[doc(hidden)]
    pub fn failed(failure: Failure<C>) -> Self {
        Self { failure: Some(failure), functions: Vec::new() }
    }

    /// The worst function's verdict.
    pub fn verdict(&self) -> Verdict {
        match &self.failure {
            Some(Failure::Crash(_)) => Verdict::Crash,
            Some(Failure::InvalidOutput(_)) => Verdict::InvalidOutput,
            Some(Failure::Timeout(_)) => Verdict::Timeout,
            Some(Failure::Inconclusive(_)) => Verdict::Inconclusive,
            None => self.functions.iter().map(FunctionReport::verdict).max().unwrap_or(Verdict::Inconclusive),
        }
    }

    /// Each function that was compared. Without [`Settings::explain`](crate::Settings::explain), they end at the first miscompile.
    pub fn functions(&self) -> &[FunctionReport] {
        &self.functions
    }

    /// The first miscompile.
    pub fn miscompile(&self) -> Option<&Miscompile> {
        self.functions.iter().find_map(|function| match &function.conclusion {
            Conclusion::Miscompile(miscompile) => Some(&**miscompile),
            _ => None,
        })
    }

    /// How the first miscompile shows.
    pub fn symptom(&self) -> Option<Symptom> {
        self.miscompile().map(|miscompile| miscompile.difference.symptom())
    }

    /// Where the first miscompile comes from.
    pub fn explanation(&self) -> Option<&Explanation> {
        self.miscompile()?.explanation.as_ref()
    }

    /// How the transform crashed.
    pub fn crash(&self) -> Option<&C> {
        if let Some(Failure::Crash(crash)) = &self.failure { Some(crash) } else { None }
    }

    /// Why the verdict is inconclusive.
    pub fn doubt(&self) -> Option<&Doubt> {
        if let Some(Failure::Inconclusive(doubt)) = &self.failure {
            return Some(doubt);
        }
        let mut functions = self.functions.iter().filter(|_| self.verdict() == Verdict::Inconclusive);
        functions.find_map(|function| {
            if let Conclusion::Inconclusive(doubt) = &function.conclusion { Some(doubt) } else { None }
        })
    }

    /// The inputs that show a miscompile; otherwise those of the first function's trial with evidence.
    pub fn inputs(&self) -> Option<&Inputs> {
        self.miscompile()
            .map(|miscompile| &miscompile.inputs)
            .or_else(|| self.functions.first()?.trials.first())
    }

    /// How many ops ran, on both sides and in all trials.
    pub fn steps(&self) -> u64 {
        self.functions.iter().map(|function| function.steps).sum()
    }

    /// Whether every function is proved, for what its [`proved_for`](FunctionReport::proved_for) says.
    pub fn proved(&self) -> bool {
        let is_proved = |function: &FunctionReport| matches!(function.conclusion, Conclusion::Proved(_));
        !self.functions.is_empty() && self.functions.iter().all(is_proved)
    }
}

impl FunctionReport {
    pub(super) fn new(name: &str, conclusion: Conclusion) -> Self {
        let (trials, fixed, tried, idle_stores, unreached, freedom, steps) = Default::default();
        Self { name: name.into(), conclusion, trials, fixed, tried, idle_stores, unreached, freedom, steps }
    }

    /// The function's verdict.
    pub fn verdict(&self) -> Verdict {
        match self.conclusion {
            Conclusion::Proved(_) | Conclusion::Tested(_) => Verdict::Agree,
            Conclusion::Inconclusive(_) => Verdict::Inconclusive,
            Conclusion::Miscompile(_) => Verdict::Miscompile,
        }
    }
}

impl Doubt {
    pub(super) fn stopped(side: Side, stop: Stop, inputs: Inputs) -> Self {
        Self::Stopped { side, stop: Box::new(stop), inputs }
    }

    /// Whether the inputs only showed too little, and nothing was seen that could be wrong.
    pub(super) fn is_lack_of_evidence(&self) -> bool {
        match self {
            Self::Stopped { side: Side::Source, stop, .. } => matches!(stop.reason, Reason::Undefined(_)),
            _ => matches!(
                self,
                Self::NoLoopRan | Self::NothingObservable | Self::AllUndefined | Self::NotFinite
            ),
        }
    }

    /// A word for its kind, as JSON and summaries spell it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::NoFunction => "no-function",
            Self::Refused(_) => "refused",
            Self::SignatureChanged => "signature-changed",
            Self::BadInput(InputError::Unsupported { .. }) | Self::Clamped(_) => "unsupported",
            Self::BadInput(_) => "bad-input",
            Self::Stopped { stop, .. } => match stop.reason {
                Reason::Undefined(_) => "source-undefined",
                Reason::Limit(_) => "limit",
                Reason::BadInput(_) => "bad-input",
                _ => "unsupported",
            },
            Self::NoLoopRan => "no-loop-ran",
            Self::NothingObservable => "nothing-observable",
            Self::AllUndefined => "all-undefined",
            Self::NotFinite => "not-finite",
            Self::Permitted { .. } => "permitted-difference",
            Self::TargetFreedom { .. } => "target-freedom",
            Self::Attribute(_) => "attribute-changed",
            Self::Constant(_) => "constant-changed",
            Self::Unpaired(_) => "unpaired-constant",
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Source { "source" } else { "target" })
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoFunction => f.write_str("there is no public function with a body"),
            Self::Refused(why) => f.write_str(why),
            Self::SignatureChanged => f.write_str("it takes or returns other types in the target"),
            Self::BadInput(error) => error.fmt(f),
            Self::Stopped { stop, .. } if matches!(stop.reason, Reason::Undefined(_)) => {
                write!(f, "no input was found that runs the source without {}", stop.reason)
            }
            Self::Stopped { side, stop, .. } => write!(f, "in the {side}, {}", stop.reason),
            Self::NoLoopRan => f.write_str("no trial gave any loop an iteration"),
            Self::NothingObservable => {
                f.write_str("nothing is observable: it returns nothing, calls nothing and stores to no argument or global")
            }
            Self::AllUndefined => f.write_str("all that it gives is undefined"),
            Self::NotFinite => f.write_str("most of what it gives is NaN or infinite, in every trial"),
            Self::Clamped(_) => f.write_str("`math.clampf`, as MLIR 22 lowers it, hides any difference in its operand"),
            Self::TargetFreedom { freedom, .. } => write!(f, "the target has a freedom that the source does not grant: {freedom}"),
            Self::Attribute(difference) => write!(f, "{difference}, which may mean the same"),
            Self::Constant(name) => write!(f, "the target drops or changes the public constant @{name}, which another module may read"),
            Self::Unpaired(name) => write!(f, "the two differ, but the elided constant {name} has no counterpart in the other program"),
            Self::Permitted { freedom, difference, .. } => write!(f, "{difference}, which MLIR permits: {freedom}"),
        }
    }
}
