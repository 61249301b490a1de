//! Programs of scalable vectors, which are compared at each of several values of `vscale`.

use std::num::NonZeroU32;

use affirun_ir::Module;

use super::{Conclusion, Fixed, FunctionReport, Report, examine_fixed};
use crate::Settings;
use crate::inputs::at_vscale;

/// The last is the most that SVE has.
const TRIED: [u32; 5] = [1, 2, 3, 8, 16];

pub(super) fn examine<C>(source: &Module, target: &Module, settings: &Settings) -> Report<C> {
    let tried = settings.vscale.map_or(TRIED.map(NonZeroU32::new).into(), |vscale| vec![Some(vscale)]);
    let mut functions: Vec<FunctionReport> = Vec::new();
    for vscale in tried {
        let settings = Settings { vscale, ..settings.clone() };
        let report = examine_fixed(&at_vscale(source, vscale), &at_vscale(target, vscale), &settings);
        if report.failure.is_some() {
            return report;
        }
        if report.miscompile().is_some() {
            functions = report.functions;
            break;
        }
        let mut earlier = functions.into_iter();
        functions = report.functions.into_iter().map(|later| joined(earlier.next(), later)).collect();
    }
    for function in
        functions.iter_mut().filter(|function| matches!(function.conclusion, Conclusion::Proved(_)))
    {
        function.fixed.push(Fixed::VScale);
    }
    Report { failure: None, functions }
}

/// A value at which the source is undefined, shows nothing or grows too large is like any such input: it does not count.
fn joined(earlier: Option<FunctionReport>, mut later: FunctionReport) -> FunctionReport {
    let Some(mut earlier) = earlier else { return later };
    if let (Conclusion::Proved(all), Conclusion::Proved(more)) =
        (&mut earlier.conclusion, &mut later.conclusion)
    {
        all.append(more);
    }
    let is_too_large =
        matches!(&later.conclusion, Conclusion::Inconclusive(doubt) if doubt.name() == "limit");
    let weight = |report: &FunctionReport| match &report.conclusion {
        Conclusion::Inconclusive(doubt) if doubt.is_lack_of_evidence() => 0,
        Conclusion::Proved(_) => 1,
        Conclusion::Tested(_) => 2,
        _ => 3,
    };
    let (tried, steps) = (earlier.tried + later.tried, earlier.steps + later.steps);
    FunctionReport {
        tried,
        steps,
        ..if !is_too_large && weight(&later) > weight(&earlier) { later } else { earlier }
    }
}
