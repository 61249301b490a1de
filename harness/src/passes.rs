//! Testing passes that are written in Rust.

use affirun_campaign::judge;
use affirun_ir::Module;

use crate::{Outcome, Program, Report, Settings, Stubs, Transform, Verdict, check};

/// The first of several passes that goes wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FaultyPass {
    /// Its place in the list, from 0.
    pub index: usize,
    /// What it was handed, which [`Finding::confirm`](crate::Finding::confirm) takes for a reduction.
    pub input: Module,
    /// What is wrong. Its verdict is [`Verdict::Inconclusive`] if no pass was shown wrong and this one is the
    /// first that could not be judged.
    pub report: Report,
}

/// Runs passes in turn on a verified module, comparing each one's output with its input. It gives `None` only
/// if all of them agree.
pub fn bisect_passes(module: &Module, passes: &[Transform], settings: &Settings) -> Option<FaultyPass> {
    let (mut input, mut unjudged) = (module.clone(), None);
    for (index, pass) in passes.iter().enumerate() {
        let outcome = pass.apply(&input);
        let faulty = FaultyPass { index, report: judge(&input, &outcome, settings), input };
        match faulty.report.verdict() {
            Verdict::Agree => {}
            Verdict::Inconclusive => unjudged = unjudged.or(Some(faulty)),
            _ => return Some(faulty),
        }
        let Outcome::Output(output) = outcome else { break };
        input = output.module;
    }
    unjudged
}

impl Program {
    /// The body of a cargo-fuzz target: `fuzz_target!(|any: AnyProgram| any.0.assert_preserved_by(&pass()))`.
    ///
    /// # Panics
    /// If the transform gets this program wrong, with what differs and the program.
    pub fn assert_preserved_by(&self, transform: &Transform) {
        let mut settings = Settings::campaign();
        (settings.stubs, settings.explain) = (Stubs::new().with_default(self.stub()), true);
        let report = check(&self.module, transform, &settings);
        assert!(!report.verdict().is_finding(), "`{transform}` is wrong: {report}\n\n{self:?}");
    }
}
