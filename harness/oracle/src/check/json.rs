//! A report as JSON. Its keys are listed in `docs/commands.md`.

use serde_json::{Value, json};

use super::{Conclusion, Difference, Doubt, FunctionReport, Miscompile, Report, Sighting, Site};
use crate::Inputs;

impl<C: std::fmt::Display + serde::Serialize> Report<C> {
    /// The object that `check --json` prints.
    #[doc(hidden)]
    pub fn to_json(&self) -> Value {
        json!({
            "verdict": self.verdict(),
            "proved": self.proved(),
            "message": self.headline(),
            "reason": self.doubt().map(Doubt::name),
            "crash": self.crash(),
            "functions": Vec::from_iter(self.functions.iter().map(function)),
        })
    }
}

fn function(function: &FunctionReport) -> Value {
    let flags = |all: &[Inputs]| Vec::from_iter(all.iter().map(Inputs::flags));
    let mut object = json!({
        "name": function.name,
        "verdict": function.verdict(),
        "proved": matches!(function.conclusion, Conclusion::Proved(_)),
        "message": function.headline(),
        "trials": flags(&function.trials),
        "stores_never_run": Vec::from_iter(function.idle_stores.iter().map(|store| store.line)),
    });
    match &function.conclusion {
        Conclusion::Proved(at) => object["proved_at"] = flags(at).into(),
        Conclusion::Inconclusive(doubt) => object["reason"] = doubt.name().into(),
        Conclusion::Miscompile(found) => object["miscompile"] = miscompile(found),
        Conclusion::Tested(_) => {}
    }
    object
}

fn miscompile(miscompile: &Miscompile) -> Value {
    let mut object =
        json!({ "symptom": miscompile.difference.symptom(), "inputs": miscompile.inputs.flags() });
    if let Difference::Value(wrong) = &miscompile.difference {
        object["difference"] = json!({
            "in": wrong.subject.to_string(),
            "cell": wrong.indices,
            "source": wrong.source.to_json(),
            "target": wrong.target.to_json(),
        });
    }
    if let Some(explanation) = &miscompile.explanation {
        object["explanation"] = json!({
            "cause": explanation.cause.name(),
            "message": explanation.to_string(),
            "source": sighting(&explanation.source),
            "target": sighting(&explanation.target),
        });
    }
    object
}

fn sighting(sighting: &Sighting) -> Value {
    let site = |site: &Site| {
        let loops = site.location.frames.iter().rev().flat_map(|frame| &frame.loops);
        json!({
            "op": &*site.op,
            "line": site.location.position().line,
            "loops": Vec::from_iter(loops.map(|it| json!({ "name": it.name, "value": it.value }))),
            "buffer": site.buffer,
            "cell": site.indices,
            "value": site.value.to_json(),
        })
    };
    json!({ "load": sighting.load.as_ref().map(site), "store": sighting.store.as_ref().map(site) })
}
