//! Running cases on an installed `mlir-opt`.

use affirun_driver::{Command, Parsed, Pass, Unread};
use affirun_ir::Module;

use super::{Case, FUSION};
use crate::{CommandError, Outcome, Source, Transform};

/// The fusion options that MLIR 19 spells with `fusion-` in front.
const RENAMED: [&str; 4] = ["maximal", "compute-tolerance", "fast-mem-space", "local-buf-threshold"];

/// An installed `mlir-opt`.
#[derive(Clone, Debug)]
pub struct Build {
    command: Command,
    has_old_spelling: bool,
    version: Option<String>,
}

impl Build {
    /// Finds out how `program` spells its options.
    pub fn new(program: &str) -> Result<Self, CommandError> {
        let command = Command::of_program(program)?.probed()?;
        let has_old_spelling = command.print(&["--affine-loop-fusion=fusion-maximal"], "module {}").is_ok()
            && command.print(&["--affine-loop-fusion=maximal"], "module {}").is_err();
        Ok(Self { version: command.version(), command, has_old_spelling })
    }

    /// What it calls itself, such as `Debian LLVM version 22.1.8`.
    pub fn version(&self) -> Option<String> {
        self.version.clone()
    }

    /// Its major version.
    pub fn release(&self) -> Option<u32> {
        self.version()?.split_once("version ")?.1.split('.').next()?.parse().ok()
    }

    /// What a case's header says for this release alone, as in `pipeline-19`.
    fn field(&self, case: &Case, name: &str) -> Option<&'static str> {
        case.field(&format!("{name}-{}", self.release()?))
    }

    /// Whether the case's header says that this release has no such pass.
    pub fn lacks_the_pass(&self, case: &Case) -> bool {
        self.field(case, "mlir") == Some("n/a")
    }

    /// Runs a case, and gives the program as it is run and what the pipeline made of it.
    pub fn run(&self, case: &Case) -> Result<(Source, Module, Outcome), Unread> {
        let (written, transform) = (case.source(), self.transform(case));
        let text =
            self.field(case, "omit").map_or(written.text().into(), |word| written.text().replace(word, ""));
        let lowering = case.field("lower-with").map(|pipeline| self.command.running(pipeline));
        let (source, module) = match (written.parse(), &lowering) {
            (Ok(module), None) => (written, module),
            _ => {
                let Parsed { module, text } = lowering.as_ref().unwrap_or(&self.command).parse(&text)?;
                (Source::new(format!("{}, as it is run", written.name()), text), module)
            }
        };
        let outcome = match (transform.apply_text(&module, &text), lowering) {
            (outcome @ Outcome::Output(_), Some(lowering)) => {
                let lowered = lowering.parse(&outcome.text().unwrap_or_default())?;
                Outcome::of_valid(&module, lowered.module, lowered.text)
            }
            (outcome, _) => outcome,
        };
        Ok((source, module, outcome))
    }

    /// The command that runs a case's pipeline.
    pub fn transform(&self, case: &Case) -> Transform {
        let mut pipeline = self.field(case, "pipeline").unwrap_or(case.pipeline()).to_owned();
        let mut passes = case.passes();
        let fusion = passes.iter_mut().filter(|pass| self.has_old_spelling && pass.name() == FUSION);
        for option in fusion.flat_map(|pass| &mut pass.options) {
            if RENAMED.iter().any(|name| option.starts_with(name)) {
                option.insert_str(0, "fusion-");
            }
        }
        if passes != case.passes() {
            pipeline = Pass::join(&passes);
        }
        affirun_driver::Transform::from(self.command.running(pipeline)).into()
    }
}
