//! One run of one function.

use affirun_interp::{Outcome, Program, Reason};
use affirun_ir::{Func, Module, Visibility};

use crate::inputs::{Recipe, at_vscale};
use crate::loops::Loops;
use crate::settings::unused_arg;
use crate::{InputError, Inputs, Settings};

/// Runs a verified module as `affirun run` does, and gives the inputs that it used. The trace is left empty.
///
/// It starts at the settings' entry, else at `main`, else at the only public function. What the settings
/// leave open is made up so that the run is defined, unless that takes skipping the loops that were not.
pub fn run(module: &Module, settings: &Settings) -> Result<(Inputs, Outcome), InputError> {
    let module = at_vscale(module, settings.vscale);
    let program = Program::new(&module, &settings.stubs);
    let (name, func) = entry(&program, settings)?;
    unused_arg(&settings.args, func.ty.inputs.len()).map_or(Ok(()), Err)?;
    let loops = Loops::of(&program);
    let settings = settings.for_function(&loops, func);
    let maker = settings.maker(name, &[(&program, func)])?;
    let mut draft = maker.draft(Recipe::of_trial(0, settings.seed));
    let mut first_failure: Option<(Inputs, Outcome)> = None;
    loop {
        let inputs = maker.inputs(&draft);
        let outcome = program.run(&settings.run(&inputs, &inputs.to_arguments()).without_trace());
        match outcome.stop.as_ref().map(|stop| &stop.reason) {
            Some(reason @ Reason::Undefined(_)) if maker.repair(&mut draft, reason) => {
                if !draft.only_grew() {
                    first_failure.get_or_insert((inputs, outcome));
                }
            }
            Some(_) => return Ok(first_failure.unwrap_or((inputs, outcome))),
            None => {
                let is_dodged =
                    |(_, failed): &(Inputs, Outcome)| !loops.entered(failed).is_subset(&outcome.blocks);
                return Ok(first_failure.filter(is_dodged).unwrap_or((inputs, outcome)));
            }
        }
    }
}

/// The function to start at.
pub(crate) fn entry<'a>(
    program: &'a Program<'a>,
    settings: &Settings,
) -> Result<(&'a str, &'a Func), InputError> {
    let named = program.functions().find(|(name, _)| *name == settings.entry.as_deref().unwrap_or("main"));
    let only_public = || {
        let mut public = program.functions().filter(|(_, func)| func.visibility == Visibility::Public);
        public.next().filter(|_| settings.entry.is_none() && public.next().is_none())
    };
    named.or_else(only_public).ok_or_else(|| InputError::NoEntry {
        wanted: settings.entry.clone(),
        choices: program.functions().map(|(name, _)| name.into()).collect(),
    })
}
