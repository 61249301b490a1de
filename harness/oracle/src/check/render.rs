//! A report as text.

use std::fmt;

use affirun_interp::{Limit, Outcome, Proof, Reason};
use affirun_ir::Position;
use anstyle::{AnsiColor, Style};

use super::report::Failure;
use super::{
    Cause, Conclusion, Difference, Doubt, Explanation, FunctionReport, Miscompile, Report, Side, Sighting,
    Site,
};
use crate::number::joined;
use crate::{Diagnostic, Inputs, Source, Verdict, stop};

/// How many sizes or stores a list shows.
const LISTED: usize = 8;

type Labels = Vec<(Position, String)>;

/// A report with the texts that its positions point into. `{:#}` gives it a terminal's colours.
struct Rendered<'a, C> {
    report: &'a Report<C>,
    source: Option<&'a Source>,
    target: Option<&'a Source>,
}

impl<C: fmt::Display> Report<C> {
    /// The report as plain text, with the lines of the texts that the two modules were parsed from.
    /// Without a target's text, its positions are taken to be in the source, as a pass in this process leaves them.
    pub fn render(&self, source: &Source, target: Option<&Source>) -> String {
        Rendered { report: self, source: Some(source), target: target.or(Some(source)) }.to_string()
    }

    /// As [`Report::render`], in a terminal's colours.
    #[doc(hidden)]
    pub fn render_styled(&self, source: &Source, target: Option<&Source>) -> String {
        format!("{:#}", Rendered { report: self, source: Some(source), target: target.or(Some(source)) })
    }

    /// What [`Report::render`] says of each function, as data.
    #[doc(hidden)]
    pub fn messages(&self, source: &Source, target: Option<&Source>) -> Vec<(&FunctionReport, Diagnostic)> {
        let rendered = Rendered { report: self, source: Some(source), target: target.or(Some(source)) };
        self.worst_first().into_iter().map(|function| (function, rendered.function(function))).collect()
    }

    /// Why there was nothing to run, if there was not.
    #[doc(hidden)]
    pub fn failure_text(&self) -> Option<String> {
        self.failure.as_ref().map(Failure::to_string)
    }

    #[doc(hidden)]
    pub fn worst_first(&self) -> Vec<&FunctionReport> {
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions.sort_by_key(|function| std::cmp::Reverse(function.verdict()));
        functions
    }

    /// The inputs that the proofs hold for, if every function has one.
    pub fn proved_for(&self) -> Option<String> {
        let scopes: Vec<String> =
            self.functions.iter().map(FunctionReport::proved_for).collect::<Option<_>>()?;
        if scopes.iter().all(|scope| *scope == scopes[0]) {
            return scopes.into_iter().next();
        }
        let named =
            self.functions.iter().zip(scopes).map(|(function, scope)| format!("@{}: {scope}", function.name));
        Some(joined(named, "; "))
    }

    /// What decided the verdict, in one line.
    pub fn headline(&self) -> String {
        let worst = self.functions.iter().find(|function| function.verdict() == self.verdict());
        match (&self.failure, worst) {
            (Some(failure), _) => failure.to_string().lines().next().unwrap_or_default().into(),
            (None, Some(function)) if self.verdict() != Verdict::Agree => function.headline(),
            _ if self.proved() && self.functions.iter().any(|function| !function.fixed.is_empty()) => {
                "proved, with some inputs fixed".into()
            }
            _ if self.proved() => "proved".into(),
            _ => "tested, not proved".into(),
        }
    }
}

impl<C: fmt::Display> fmt::Display for Report<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Rendered { report: self, source: None, target: None }.fmt(f)
    }
}

impl<C: fmt::Display> fmt::Display for Failure<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Crash(crash) => write!(f, "the transform died of {crash}"),
            Self::InvalidOutput(why) => f.write_str(why),
            Self::Timeout(time) => {
                write!(f, "the transform did not finish in {}", humantime::format_duration(*time))
            }
            Self::Inconclusive(doubt) => doubt.fmt(f),
        }
    }
}

impl FunctionReport {
    /// The inputs that its proof holds for, if it has one.
    pub fn proved_for(&self) -> Option<String> {
        let Conclusion::Proved(at) = &self.conclusion else { return None };
        Some(match sizes(at, true) {
            _ if self.fixed.is_empty() => "all inputs".into(),
            Some(sizes) => format!("{} at {sizes}", self.scope()),
            None => self.scope(),
        })
    }

    fn scope(&self) -> String {
        format!("all other inputs, with {} fixed", listed(self.fixed.clone(), ", "))
    }

    /// The function and what is concluded of it, in one line.
    pub fn headline(&self) -> String {
        let name = self.name.escape_debug();
        match &self.conclusion {
            Conclusion::Proved(_) if self.fixed.is_empty() => format!("@{name} is proved for all inputs"),
            Conclusion::Proved(_) => format!("@{name} is proved for {}", self.scope()),
            Conclusion::Tested(_) if let Some((freedom, _)) = self.freedom => {
                format!(
                    "@{name} was tested, not proved: it matches on exact data, and closely on other data, where {freedom}"
                )
            }
            Conclusion::Tested(None) => format!("@{name} was tested, not proved"),
            Conclusion::Tested(Some(proof)) => {
                format!("@{name} was tested, not proved: {}", why_unproved(proof))
            }
            Conclusion::Inconclusive(doubt) => format!("@{name}: {doubt}"),
            Conclusion::Miscompile(miscompile) => format!("@{name}: {}", miscompile.difference),
        }
    }
}

fn why_unproved(proof: &Proof) -> String {
    match proof {
        Proof::SourceStopped(stop) | Proof::TargetStopped(stop)
            if matches!(stop.reason, Reason::Limit(Limit::Steps(_))) =>
        {
            "some path takes far more steps than the trials did".into()
        }
        Proof::SourceStopped(stop) | Proof::TargetStopped(stop) => match stop::advice(stop) {
            Some(advice) => format!("{} ({advice})", stop.reason),
            None => stop.reason.to_string(),
        },
        Proof::Unlike(_) => format!("{proof}, but no input was found that shows a difference"),
        Proof::Unequal(_) | Proof::MayTrap(_) => {
            format!(
                "{proof}, but no input was found that shows a difference (an SMT solver might have helped)"
            )
        }
        _ => proof.to_string(),
    }
}

impl Verdict {
    /// The colour of its name in a terminal.
    #[doc(hidden)]
    pub fn style(self) -> Style {
        let colour = match self {
            Self::Agree => AnsiColor::BrightGreen,
            Self::Inconclusive => AnsiColor::BrightYellow,
            _ => AnsiColor::BrightRed,
        };
        colour.on_default().bold()
    }
}

impl<C: fmt::Display> fmt::Display for Rendered<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(failure) = &self.report.failure {
            let style = if f.alternate() { self.report.verdict().style() } else { Style::new() };
            return write!(f, "{style}{}{style:#}: {failure}", self.report.verdict());
        }
        for (number, function) in self.report.worst_first().into_iter().enumerate() {
            f.write_str(if number == 0 { "" } else { "\n\n" })?;
            self.function(function).fmt(f)?;
        }
        Ok(())
    }
}

impl<C> Rendered<'_, C> {
    fn function(&self, function: &FunctionReport) -> Diagnostic {
        let message = Diagnostic::of_verdict(function.verdict(), function.headline());
        let message = match &function.conclusion {
            Conclusion::Miscompile(miscompile) => return self.miscompile(message, miscompile),
            Conclusion::Proved(at) => {
                message.note_all(sizes(at, true).map(|sizes| format!("proved at {sizes}")))
            }
            Conclusion::Inconclusive(Doubt::Stopped { side, stop, inputs }) => {
                let message = self.show(message, *side, stop::labels(stop)).note_all(stop::advice(stop));
                return message.note(format!("inputs: {inputs}"));
            }
            Conclusion::Inconclusive(Doubt::Clamped(position)) => {
                let label = (*position, "this gives its upper bound for every number".into());
                self.show(message, Side::Source, vec![label])
                    .note("write the clamp with `arith.maximumf` and `arith.minimumf`")
            }
            Conclusion::Inconclusive(Doubt::Permitted { position, inputs, .. }) => {
                let message =
                    self.show(message, Side::Source, vec![(*position, "the value depends on this".into())]);
                return message
                    .note(format!("inputs: {inputs}"))
                    .note("--tolerance lets floats differ by a fraction");
            }
            Conclusion::Inconclusive(Doubt::TargetFreedom { position, inputs, .. }) => {
                let message =
                    self.show(message, Side::Target, vec![(*position, "this leaves its result open".into())]);
                return message
                    .note(format!("inputs: {inputs}"))
                    .note("--tolerance lets the target round differently");
            }
            _ => message,
        };
        let Some(first) = function.trials.first() else { return message };
        let tried = match function.tried {
            1 => format!("1 trial: {first}"),
            count => format!("{count} trials, the first: {first}"),
        };
        let idle = (!function.idle_stores.is_empty()).then(|| {
            let lines = listed(function.idle_stores.iter().map(|store| store.line).collect(), ", ");
            format!("stores that never ran in any trial are at line {lines}")
        });
        let unreached = [Side::Source, Side::Target].into_iter().filter_map(|side| {
            let lines: Vec<_> =
                function.unreached.iter().filter(|gap| gap.0 == side).map(|gap| gap.1.line).collect();
            (!lines.is_empty()).then(|| {
                format!("code of the {side} that no trial reached begins at line {}", listed(lines, ", "))
            })
        });
        let all_sizes = sizes(&function.trials, false).map(|sizes| format!("tested at {sizes}"));
        message.note(tried).note_all(all_sizes).note_all(idle).note_all(unreached)
    }

    fn miscompile(&self, mut message: Diagnostic, miscompile: &Miscompile) -> Diagnostic {
        let Miscompile { difference, explanation, inputs, others, .. } = miscompile;
        let [mut source, mut target] = explanation.as_ref().map(explained).unwrap_or_default();
        match difference {
            Difference::Undefined(stop) => drop(target.splice(..0, stop::labels(stop))),
            Difference::NoAbort(abort) => source.extend(stop::labels(abort)),
            Difference::Attribute { source: ours, target: theirs, .. } => {
                source.push((ours.1, "in the source it is this op".into()));
                target.push((theirs.1, "in the target it is this op".into()));
            }
            Difference::Calls { source: ours, target: theirs, .. } => {
                source.extend(ours.iter().map(|(_, at)| (*at, "the source makes this call".into())));
                target.extend(theirs.iter().map(|(_, at)| (*at, "the target makes this call".into())));
            }
            Difference::Value(wrong) if explanation.as_ref().is_none_or(|it| it.target.load.is_none()) => {
                if let super::Subject::Operand { event, .. } = wrong.subject {
                    let handed =
                        |run: &Outcome, value| (run.trace[event].position, format!("this is handed {value}"));
                    source.push(handed(&miscompile.source, &wrong.source));
                    target.push(handed(&miscompile.target, &wrong.target));
                }
            }
            _ => {}
        }
        message = self.show(self.show(message, Side::Source, source), Side::Target, target);
        message = message.note_all(explanation.as_ref().map(|explanation| format!("cause: {explanation}")));
        if let Difference::Value(wrong) = difference
            && wrong.count > 1
        {
            message = message.note(format!("{} cells of {} differ", wrong.count, wrong.subject));
        }
        message
            .note_all(others.iter().take(3).map(|other| format!("also, {other}")))
            .note(format!("inputs: {inputs}"))
    }

    fn show(&self, message: Diagnostic, side: Side, labels: Labels) -> Diagnostic {
        match if side == Side::Source { self.source } else { self.target } {
            Some(text) => message.excerpt(text, labels),
            None => message.note_all(
                labels.iter().map(|(at, label)| format!("{side} {}:{}: {label}", at.line, at.column)),
            ),
        }
    }
}

/// The labels of an explanation, in the source and in the target.
fn explained(explanation: &Explanation) -> [Labels; 2] {
    let Explanation { cause, source, target, missed, .. } = explanation;
    let mut labels = [sighted(Side::Source, source), sighted(Side::Target, target)];
    if let (Cause::NeverRan { .. }, Some((_, label))) = (cause, labels[0].last_mut()) {
        *label += "; this never runs in the target";
    }
    if let Some(missed) = missed {
        let is_overwritten = target.store.as_ref().is_some_and(|store| store.time > missed.time);
        let when = if is_overwritten { "earlier" } else { "too late" };
        labels[1].push(label(missed, format!("this wrote the source's value {when}")));
    }
    labels
}

fn sighted(side: Side, Sighting { load, store, poison }: &Sighting) -> Labels {
    let mut labels = Labels::new();
    if let Some(load) = load {
        let which = match (store, load.value.bits()) {
            (Some(_), _) => format!("{} from {}", load.value, load.cell()),
            (None, Some(_)) => format!("{} from {}, which nothing has written yet", load.value, load.cell()),
            (None, None) => format!("{}, which has no reaching store", load.cell()),
        };
        labels.push(label(load, format!("in the {side} this reads {which}")));
    }
    if let Some(store) = store {
        let writer = if store.is_call { "this call" } else { "this store" };
        let what = match load {
            Some(_) => format!("it saw {writer}"),
            None => format!("in the {side} {writer} wrote {} to {}", store.value, store.cell()),
        };
        labels.push(label(store, what));
    }
    labels.extend(poison.iter().map(|at| (at.position(), format!("this gives poison{}", stop::loops(at)))));
    labels
}

/// A label on the op, or on the call of the stub that it stands in.
fn label(site: &Site, text: String) -> (Position, String) {
    let frame = site.location.frames.iter().find(|frame| !frame.in_stub);
    (frame.map(|frame| frame.position).unwrap_or_default(), text + &stop::loops(&site.location))
}

/// The distinct sizes of some inputs, unless they have none.
fn sizes(inputs: &[Inputs], with_floats: bool) -> Option<String> {
    let mut distinct = Vec::new();
    for sizes in inputs.iter().map(|inputs| inputs.sizes(with_floats)).filter(|sizes| !sizes.is_empty()) {
        let sizes = format!("({sizes})");
        if !distinct.contains(&sizes) {
            distinct.push(sizes);
        }
    }
    (!distinct.is_empty()).then(|| listed(distinct, " "))
}

fn listed<T: fmt::Display>(items: Vec<T>, separator: &str) -> String {
    let shown = joined(items.iter().take(LISTED), separator);
    match items.len().saturating_sub(LISTED) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
