//! A second judge: MLIR's own lowering, and LLVM's JIT.

use std::path::{Path, PathBuf};
use std::time::Duration;

use affirun_driver::pipe;
use affirun_ir::Module;
use affirun_oracle::concatenate;

/// The passes that take a standalone program to the LLVM dialect.
/// `arith-expand` gets only what cannot be converted directly, since its `maximumf` does not order zeros.
const LOWERING: &str = "convert-elementwise-to-linalg,\
    one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops \
    function-boundary-type-conversion=fully-dynamic-layout-map},convert-linalg-to-loops,scf-forall-to-for,\
    convert-bufferization-to-memref,expand-strided-metadata,func.func(affine-expand-index-ops),lower-affine,\
    convert-vector-to-scf,lower-affine,convert-math-to-funcs,convert-scf-to-cf,convert-vector-to-llvm,\
    convert-complex-to-llvm,convert-math-to-llvm,convert-math-to-libm,convert-arith-to-llvm,arith-expand,\
    finalize-memref-to-llvm,convert-func-to-llvm,convert-arith-to-llvm,convert-index-to-llvm,convert-cf-to-llvm,\
    convert-ub-to-llvm,reconcile-unrealized-casts";
/// Passes that go before those, each for programs that hold some text. Not every build has them all.
const PREPARATIONS: [(&str, &str); 7] = [
    ("@affirun_decompose", "transform-interpreter{entry-point=affirun_decompose}"),
    ("!transform.", "test-transform-dialect-erase-schedule"),
    ("complex<", "convert-complex-to-standard"),
    ("vector.multi_reduction", "func.func(lower-vector-multi-reduction)"),
    ("vector.mask ", "func.func(lower-vector-mask)"),
    ("vector.scan", "func.func(test-vector-scan-lowering)"),
    ("memref.realloc", "expand-realloc"),
];
const LIBRARIES: [&str; 2] = ["libmlir_c_runner_utils.", "libmlir_runner_utils."];
const SEPARATOR: &str = "<end of program>";
const TIMEOUT: Duration = Duration::from_secs(120);

/// `mlir-opt` and `mlir-runner` of one build.
#[derive(Clone, Debug)]
pub struct Runner {
    opt: String,
    runner: PathBuf,
    libraries: Vec<PathBuf>,
    optimisation: &'static str,
    /// The words that stand before the runner's own.
    launcher: &'static [&'static str],
}

/// Why a program gave no output.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunnerError {
    /// A tool or library is not there.
    #[error("cannot find {0}")]
    Missing(String),
    /// `mlir-opt` did not take it, for the reason given.
    #[error("it cannot be lowered: {0}")]
    Lowering(String),
    /// It crashed or hung, or `mlir-runner` did not take it.
    #[error("it did not run to its end: {0}")]
    Run(String),
}

impl Runner {
    /// The runner and its libraries that were built with `mlir_opt`, a path or a name on the `PATH`.
    pub fn beside(mlir_opt: &str) -> Result<Self, RunnerError> {
        let missing = |what: &str| RunnerError::Missing(format!("{what} for {mlir_opt}"));
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let on_path = std::env::split_paths(&folders).map(|folder| folder.join(mlir_opt));
        let direct = mlir_opt.contains(std::path::is_separator).then(|| mlir_opt.into());
        let found = direct.into_iter().chain(on_path).find_map(|path: PathBuf| path.canonicalize().ok());
        let bin =
            found.as_deref().and_then(Path::parent).ok_or_else(|| RunnerError::Missing(mlir_opt.into()))?;
        // It had the second name up to MLIR 19.
        let runner =
            ["mlir-runner", "mlir-cpu-runner"].iter().map(|name| bin.join(name)).find(|path| path.exists());
        let files = bin.with_file_name("lib").read_dir().into_iter().flatten().flatten();
        let files: Vec<PathBuf> = files.map(|entry| entry.path()).collect();
        let library = |stem: &str| {
            let named = |file: &&PathBuf| {
                file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(stem))
            };
            files.iter().filter(named).min().cloned().ok_or_else(|| missing(stem.trim_end_matches('.')))
        };
        let libraries = LIBRARIES.into_iter().map(library).collect::<Result<_, _>>()?;
        Ok(Self {
            opt: mlir_opt.into(),
            runner: runner.ok_or_else(|| missing("mlir-runner"))?,
            libraries,
            optimisation: "-O0",
            launcher: &[],
        })
    }

    /// The runner with all of LLVM's optimisations on.
    pub fn optimised(self) -> Self {
        Self { optimisation: "-O3", ..self }
    }

    /// The runner started through a command such as `env`.
    pub fn launched_by(self, launcher: &'static [&'static str]) -> Self {
        Self { launcher, ..self }
    }

    /// A shell pipeline that lowers and runs the standalone program on its standard input.
    pub fn commands(&self) -> String {
        self.commands_for("")
    }

    /// As [`Runner::commands`], with the further passes that this program needs.
    pub(crate) fn commands_for(&self, program: &str) -> String {
        [lower_words(&self.opt, program), self.run_words()].map(shell_words::join).join(" | ")
    }

    /// As [`Runner::commands`], for an `mlir-opt` whose runner is not at hand. `$LLVM_LIB` is left to the reader.
    pub fn generic_commands(mlir_opt: &str) -> String {
        Self::generic_commands_for(mlir_opt, "")
    }

    pub(crate) fn generic_commands_for(mlir_opt: &str, program: &str) -> String {
        let libraries = LIBRARIES.map(|stem| format!("$LLVM_LIB/{stem}so")).join(",");
        let lower = shell_words::join(lower_words(mlir_opt, program));
        format!("{lower} | mlir-runner -e main --entry-point-result=void --shared-libs={libraries}")
    }

    fn run_words(&self) -> Vec<String> {
        let libraries: Vec<_> = self.libraries.iter().map(|path| path.to_string_lossy()).collect();
        let flags = [self.optimisation, "-e", "main", "--entry-point-result=void"].map(String::from);
        let mut words: Vec<String> = self.launcher.iter().map(|&word| word.into()).collect();
        words.push(self.runner.to_string_lossy().into_owned());
        words.extend(flags.into_iter().chain([format!("--shared-libs={}", libraries.join(","))]));
        words
    }

    /// What the text of a standalone program prints.
    pub fn run(&self, program: &str) -> Result<String, RunnerError> {
        let lowered =
            pipe(&lower_words(&self.opt, program), program, TIMEOUT).map_err(RunnerError::Lowering)?;
        pipe(&self.run_words(), &lowered, TIMEOUT).map_err(RunnerError::Run)
    }

    /// What each of the standalone programs prints. They share a process unless one of them fails.
    ///
    /// A program that writes out of bounds can spoil another's output, so confirm a difference alone.
    pub fn run_all(&self, programs: &[Module]) -> Vec<Result<String, RunnerError>> {
        if programs.len() < 2 {
            return programs.iter().map(|program| self.run(&program.to_string())).collect();
        }
        let printed = concatenate(programs, SEPARATOR).ok().and_then(|all| self.run(&all.to_string()).ok());
        let parts: Vec<_> = printed
            .iter()
            .flat_map(|text| text.split_terminator(SEPARATOR))
            .map(|part| Ok(part.into()))
            .collect();
        if parts.len() == programs.len() {
            return parts;
        }
        let (front, back) = programs.split_at(programs.len() / 2);
        [self.run_all(front), self.run_all(back)].concat()
    }
}

fn lower_words(mlir_opt: &str, program: &str) -> Vec<String> {
    let needed = PREPARATIONS.into_iter().filter(|(text, _)| program.contains(text));
    let passes: Vec<_> = needed.map(|(_, passes)| passes).chain([LOWERING]).collect();
    vec![mlir_opt.into(), format!("--pass-pipeline=builtin.module({})", passes.join(","))]
}
