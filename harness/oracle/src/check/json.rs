//! A report as JSON. Its keys are listed in `docs/commands.md`.

use serde::{Serialize, Serializer};

use super::{Conclusion, Difference, Doubt, FunctionReport, Report, Side, Sighting, Site, WrongValue};
use crate::{Inputs, Number, Symptom, Verdict};

/// The object that `check --json` prints.
impl<C: std::fmt::Display + Serialize> Serialize for Report<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ReportObject {
            verdict: self.verdict(),
            proved: self.proved(),
            proved_for: self.proved_for(),
            message: self.headline(),
            reason: self.doubt().map(Doubt::name),
            crash: self.crash(),
            functions: self.functions.iter().map(function).collect(),
        }
        .serialize(serializer)
    }
}

#[derive(Serialize)]
struct ReportObject<'a, C> {
    verdict: Verdict,
    proved: bool,
    proved_for: Option<String>,
    message: String,
    reason: Option<&'static str>,
    crash: Option<&'a C>,
    functions: Vec<FunctionObject<'a>>,
}

#[derive(Serialize)]
struct FunctionObject<'a> {
    name: &'a str,
    verdict: Verdict,
    proved: bool,
    proved_for: Option<String>,
    fixed: Vec<String>,
    message: String,
    trials: &'a [Inputs],
    tried: u64,
    stores_never_run: Vec<u32>,
    unreached: Lines,
    rounds_differently: bool,
    #[serde(flatten)]
    detail: Option<Detail<'a>>,
}

#[derive(Serialize)]
struct Lines {
    source: Vec<u32>,
    target: Vec<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Detail<'a> {
    ProvedAt(&'a [Inputs]),
    Reason(&'static str),
    Miscompile {
        symptom: Symptom,
        inputs: &'a Inputs,
        #[serde(skip_serializing_if = "Option::is_none")]
        difference: Option<&'a WrongValue>,
        #[serde(skip_serializing_if = "Option::is_none")]
        explanation: Option<ExplanationObject<'a>>,
    },
}

#[derive(Serialize)]
struct ExplanationObject<'a> {
    cause: &'static str,
    message: String,
    source: &'a Sighting,
    target: &'a Sighting,
}

#[derive(Serialize)]
struct SiteObject<'a> {
    op: &'a str,
    line: u32,
    loops: Vec<LoopObject<'a>>,
    buffer: &'a str,
    cell: &'a [i64],
    value: &'a Number,
}

#[derive(Serialize)]
struct LoopObject<'a> {
    name: &'a str,
    value: i64,
}

fn function(function: &FunctionReport) -> FunctionObject<'_> {
    let detail = match &function.conclusion {
        Conclusion::Proved(at) => Some(Detail::ProvedAt(at)),
        Conclusion::Tested(_) => None,
        Conclusion::Inconclusive(doubt) => Some(Detail::Reason(doubt.name())),
        Conclusion::Miscompile(found) => Some(Detail::Miscompile {
            symptom: found.difference.symptom(),
            inputs: &found.inputs,
            difference: match &found.difference {
                Difference::Value(wrong) => Some(wrong),
                _ => None,
            },
            explanation: found.explanation.as_ref().map(|explanation| ExplanationObject {
                cause: explanation.cause.name(),
                message: explanation.to_string(),
                source: &explanation.source,
                target: &explanation.target,
            }),
        }),
    };
    let unreached =
        |side| function.unreached.iter().filter(|gap| gap.0 == side).map(|gap| gap.1.line).collect();
    FunctionObject {
        name: &function.name,
        verdict: function.verdict(),
        proved: matches!(function.conclusion, Conclusion::Proved(_)),
        proved_for: function.proved_for(),
        fixed: function.fixed.iter().map(ToString::to_string).collect(),
        message: function.headline(),
        trials: &function.trials,
        stores_never_run: function.idle_stores.iter().map(|store| store.line).collect(),
        unreached: Lines { source: unreached(Side::Source), target: unreached(Side::Target) },
        rounds_differently: function.freedom.is_some(),
        tried: function.tried,
        detail,
    }
}

impl Serialize for Site {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { op, location, buffer, indices: cell, value, .. } = self;
        let loops = location.frames.iter().rev().flat_map(|frame| &frame.loops);
        let loops = loops.map(|it| LoopObject { name: &it.name, value: it.value }).collect();
        SiteObject { op, line: location.position().line, loops, buffer, cell, value }.serialize(serializer)
    }
}
