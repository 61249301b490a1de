//! Running cases on an installed `mlir-opt`.

use affirun_driver::{Command, Pass};

use super::{Case, FUSION};
use crate::{CommandError, Transform};

/// The fusion options that MLIR 19 spells with `fusion-` in front.
const RENAMED: [&str; 4] = ["maximal", "compute-tolerance", "fast-mem-space", "local-buf-threshold"];

/// An installed `mlir-opt`.
#[derive(Clone, Debug)]
pub struct Build {
    command: Command,
    has_old_spelling: bool,
}

impl Build {
    /// Finds out how `program` spells its options.
    pub fn new(program: &str) -> Result<Self, CommandError> {
        let is_path = std::path::Path::new(program).is_file();
        let command = Command::new(&if is_path { shell_words::quote(program) } else { program.into() })?;
        let has_old_spelling = command.print(&["--affine-loop-fusion=fusion-maximal"], "module {}").is_ok()
            && command.print(&["--affine-loop-fusion=maximal"], "module {}").is_err();
        Ok(Self { command, has_old_spelling })
    }

    /// What it calls itself, such as `Debian LLVM version 22.1.8`.
    pub fn version(&self) -> Option<String> {
        self.command.version()
    }

    /// Its major version.
    pub fn release(&self) -> Option<u32> {
        self.version()?.split_once("version ")?.1.split('.').next()?.parse().ok()
    }

    /// The command that runs a case's pipeline.
    pub fn transform(&self, case: &Case) -> Transform {
        let mut pipeline = case.pipeline().to_owned();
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
