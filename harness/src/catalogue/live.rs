//! Running cases on an installed `mlir-opt`.

use affirun_driver::Command;

use super::Case;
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
        let pipeline = if self.has_old_spelling { respelt(case.pipeline()) } else { case.pipeline().into() };
        let words = self.command.words().iter().cloned().chain([format!("--pass-pipeline={pipeline}")]);
        affirun_driver::Transform::from(self.command.with_words(words.collect())).into()
    }
}

fn respelt(pipeline: &str) -> String {
    let Some((before, rest)) = pipeline.split_once("affine-loop-fusion{") else { return pipeline.into() };
    let (options, after) = rest.split_once('}').unwrap_or((rest, ""));
    let respell = |option: &str| match RENAMED.iter().any(|name| option.starts_with(name)) {
        true => format!("fusion-{option}"),
        false => option.to_owned(),
    };
    let options: Vec<_> = options.split_whitespace().map(respell).collect();
    format!("{before}affine-loop-fusion{{{}}}{}", options.join(" "), respelt(after))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_fusion_options_other_than_the_mode_are_respelt() {
        assert_eq!(
            super::respelt("f(a{fast-mem-space=0},affine-loop-fusion{mode=producer maximal})"),
            "f(a{fast-mem-space=0},affine-loop-fusion{mode=producer fusion-maximal})"
        );
    }
}
