//! Which case a finding looks like.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use affirun_campaign::{Citation, Finding, GroupKey, judge};
use affirun_ir::Module;

use super::Case;
use crate::{Settings, quoted};

/// Enough for the search that some cases need.
const BUDGET: u64 = 2_000_000;

type Sketch = (GroupKey, BTreeSet<String>);

/// The case whose recorded output has the finding's cause. Of several, it is the one with the likest ops.
pub fn cite(finding: &Finding) -> Option<Citation> {
    static CASES: LazyLock<Vec<(Case, OnceLock<Option<Sketch>>)>> =
        LazyLock::new(|| Case::all().map(|case| (case, OnceLock::new())).collect());
    let (cause, ops) = (finding.cause(), op_names(finding.module()));
    let verdict = finding.verdict().name().replace("invalid-output", "invalid-ir");
    let cases = CASES.iter().filter(|(case, _)| case.releases().any(|(_, known)| known == verdict));
    let (_, case) = (cases.filter_map(|(case, sketched)| {
        let (its_cause, its_ops) = sketched.get_or_init(|| sketch(case)).as_ref()?;
        cause
            .is_case_of(its_cause)
            .then(|| ((ops.symmetric_difference(its_ops).count(), case.report().is_none()), case))
    }))
    .min_by_key(|(distance, _)| *distance)?;
    Some(Citation { name: case.name().into(), issue: case.report().map(Into::into) })
}

fn sketch(case: &Case) -> Option<Sketch> {
    let module = case.program().parse().ok()?;
    let outcome = case.recording()?.outcome(&module);
    let mut settings = Settings::default();
    (settings.prove, settings.budget) = (false, BUDGET);
    let command = format!("mlir-opt --pass-pipeline={}", quoted(case.pipeline()));
    Some((
        GroupKey::of(&command, &module, &outcome, &judge(&module, &outcome, &settings))?,
        op_names(&module),
    ))
}

fn op_names(module: &Module) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    module.funcs().for_each(|func| func.body.walk(&mut |op| names.extend([op.name().into()])));
    names
}
