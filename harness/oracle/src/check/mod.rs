//! The oracle: does a target do what its source does?
//!
//! It knows the two programs only by running them, so it shares no mistake with any analysis.

mod difference;
mod evidence;
mod explain;
mod freedom;
mod json;
mod pair;
mod proof;
mod reach;
mod render;
mod report;
mod scalable;
mod search;
mod simplify;
mod trials;

use affirun_interp::{Program, changed_constant};
use affirun_ir::{Func, Module, Type, Visibility};
pub use difference::{Difference, Subject, WrongValue, is_close};
pub use explain::{Cause, Explanation, Sighting, Site, store_order};
use pair::Pair;
pub use proof::Fixed;
pub use report::{Conclusion, Doubt, Failure, FunctionReport, Miscompile, NoCrash, Report, Side};
use rustc_hash::FxHashMap;
use trials::Trials;

use crate::loops::Loops;
use crate::run::entry;
use crate::settings::unused_arg;
use crate::{Effort, Settings, Spec, Verdict};

/// The shapes that unranked arguments are given, after the one that the program suggests.
const OTHER_RANKS: [&[i64]; 4] = [&[], &[3, 5], &[2, 3, 4], &[2, 3, 4, 5]];

/// Compares two verified modules: does each public function of the target refine that of the source?
pub fn compare(source: &Module, target: &Module, settings: &Settings) -> Report {
    examine(source, target, settings)
}

/// As [`compare`], for a report that could have held a crash.
pub fn examine<C>(source: &Module, target: &Module, settings: &Settings) -> Report<C> {
    match source.is_scalable() || target.is_scalable() {
        true => scalable::examine(source, target, settings),
        false => examine_fixed(source, target, settings),
    }
}

fn examine_fixed<C>(source_module: &Module, target_module: &Module, settings: &Settings) -> Report<C> {
    let source = Program::new(source_module, &settings.stubs);
    let target = Program::new(target_module, &settings.stubs);
    let functions = match choose(&source, settings) {
        Ok(functions) => functions,
        Err(doubt) => return Report::failed(Failure::Inconclusive(doubt)),
    };
    let counterparts: FxHashMap<&str, &Func> = target.functions().collect();
    if let Some(lost) = lost_symbol(&functions, &counterparts, source_module, target_module) {
        return Report::failed(Failure::InvalidOutput(format!("the target has no {lost}")));
    }
    let (loops, mut reports) = (Loops::of(&source), Vec::with_capacity(functions.len()));
    let changed = changed_constant(&source, &target);
    for (name, func) in functions {
        let settings = &*settings.for_function(&loops, func);
        let pair = Pair { source: &source, target: &target, loops: &loops, settings };
        let counterpart = counterparts.get(name).filter(|counterpart| can_stand_for(counterpart, func));
        let mut report = match counterpart {
            Some(other) => examine_function(pair, name, [func, other]),
            None => FunctionReport::new(name, Conclusion::Inconclusive(Doubt::SignatureChanged)),
        };
        if let (Some(name), Verdict::Agree) = (&changed, report.verdict()) {
            report.conclusion = Conclusion::Inconclusive(Doubt::Constant(name.clone()));
        }
        let is_last = report.verdict() == Verdict::Miscompile && !settings.explain;
        reports.push(report);
        if is_last {
            break;
        }
    }
    Report { failure: None, functions: reports }
}

/// Compares one function, and looks for a fault at other ranks too if it has unranked arguments.
fn examine_function(pair: Pair<'_>, name: &str, [func, counterpart]: [&Func; 2]) -> FunctionReport {
    let conclude = |settings: &Settings| match settings
        .maker(name, &[(pair.source, func), (pair.target, counterpart)])
    {
        Ok(maker) => Trials::new(Pair { settings, ..pair }, name, func, maker).conclude(),
        Err(error) => FunctionReport::new(name, Conclusion::Inconclusive(Doubt::BadInput(error))),
    };
    let report = conclude(pair.settings);
    let is_open = |&argument: &usize| {
        let ty = &func.ty.inputs[argument];
        matches!(ty, Type::MemRef(_) | Type::Tensor(_))
            && ty.shape().is_none()
            && pair.settings.args.iter().all(|it| it.0 != argument)
    };
    let unranked = Vec::from_iter((0..func.ty.inputs.len()).filter(is_open));
    if unranked.is_empty() || report.verdict() != Verdict::Agree || pair.settings.effort != Effort::Adaptive {
        return report;
    }
    let at_rank = |shape: &[i64]| {
        let mut settings =
            Settings { prove: false, effort: Effort::Quick, trials: 4, ..pair.settings.clone() };
        settings.args.extend(unranked.iter().map(|&argument| (argument, Spec::random(shape))));
        conclude(&settings)
    };
    OTHER_RANKS
        .into_iter()
        .map(at_rank)
        .find(|report| report.verdict() == Verdict::Miscompile)
        .unwrap_or(report)
}

/// Whether the target has the source's signature, but for tensors that have become buffers.
/// The shapes of results are compared when they have run.
fn can_stand_for(Func { ty: target, .. }: &Func, Func { ty: source, .. }: &Func) -> bool {
    let fit = |ours: &[Type], theirs: &[Type], is_result: bool| {
        let fits = |pair: (&Type, &Type)| match pair {
            (Type::Tensor(ours), Type::MemRef(theirs)) => {
                ours.element == theirs.element && (is_result || ours.shape == theirs.shape)
            }
            (ours, theirs) => ours == theirs,
        };
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(fits)
    };
    fit(&source.inputs, &target.inputs, false) && fit(&source.results, &target.results, true)
}

/// The functions to compare.
fn choose<'a>(source: &'a Program<'a>, settings: &Settings) -> Result<Vec<(&'a str, &'a Func)>, Doubt> {
    let functions = match &settings.entry {
        Some(_) => vec![entry(source, settings).map_err(Doubt::BadInput)?],
        None => source.functions().filter(|(_, func)| func.visibility == Visibility::Public).collect(),
    };
    let most = functions.iter().map(|(_, func)| func.ty.inputs.len()).max().ok_or(Doubt::NoFunction)?;
    unused_arg(&settings.args, most).map_or(Ok(functions), |error| Err(Doubt::BadInput(error)))
}

/// The first public function or global that the target no longer offers.
fn lost_symbol(
    functions: &[(&str, &Func)],
    counterparts: &FxHashMap<&str, &Func>,
    source: &Module,
    target: &Module,
) -> Option<String> {
    let is_public = |visibility| visibility == Visibility::Public;
    for (name, func) in functions {
        if counterparts
            .get(name)
            .is_none_or(|other| is_public(func.visibility) && !is_public(other.visibility))
        {
            return Some(format!("public function @{name} with a body"));
        }
    }
    let mut public = source.globals().filter(|global| is_public(global.visibility) && !global.constant);
    let lost = public.find(|global| {
        !target.globals().any(|other| other.name == global.name && is_public(other.visibility))
    })?;
    Some(format!("public global @{}", lost.name))
}
