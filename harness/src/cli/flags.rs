//! Groups of flags that several commands share.

use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::time::Duration;

use affirun::{CommandError, Settings, Source, Spec, Stop, Transform};
use affirun_driver::Command;
use affirun_fusion::Options;
use affirun_interp::{Limits, StubKind, Stubs};
use affirun_ir::{Module, OpKind};
use anyhow::{Context, ensure};

/// `--against` and `--fusion`.
#[derive(clap::Args)]
#[command(next_help_heading = "Transform")]
pub struct TransformFlags {
    /// A command that reads IR on standard input and writes IR on standard output; run without a shell
    #[arg(long, value_name = "CMD", conflicts_with = "fusion")]
    pub against: Option<String>,
    /// Options for the built-in fusion pass, as MLIR spells them: 'mode=producer maximal'
    #[arg(long, value_name = "OPTIONS")]
    pub fusion: Option<Options>,
    /// How long the command may take over one program
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
}

impl TransformFlags {
    /// The transform. A command is tried on an empty module first, which ends at `stop` too.
    pub fn transform(&self, stop: &Stop) -> anyhow::Result<Transform> {
        Ok(match &self.against {
            Some(line) => affirun_driver::Transform::from(command(line, self.timeout, stop)?).into(),
            None => Transform::fusion(self.fusion.clone().unwrap_or_default()),
        })
    }
}

/// A command that has been tried on an empty module.
pub fn command(line: &str, timeout: Option<Duration>, stop: &Stop) -> Result<Command, CommandError> {
    let mut command = Command::unchecked(line)?;
    (command.timeout, command.stop) = (timeout.unwrap_or(command.timeout), stop.clone());
    let mut command = command.probed()?;
    command.stop = Stop::default();
    Ok(command)
}

/// `--lower-with`.
#[derive(clap::Args)]
pub struct LoweringFlag {
    /// Put each program through this command before it is run, for dialects that affirun does not run
    #[arg(long, value_name = "CMD", help_heading = "Inputs")]
    lower_with: Option<String>,
}

impl LoweringFlag {
    pub fn command(&self, timeout: Option<Duration>, stop: &Stop) -> Result<Option<Command>, CommandError> {
        self.lower_with.as_deref().map(|line| command(line, timeout, stop)).transpose()
    }
}

/// `--json`.
#[derive(clap::Args)]
pub struct JsonFlag {
    /// Print one JSON object on standard output
    #[arg(long, help_heading = "Output")]
    pub json: bool,
}

/// `--html`.
#[derive(clap::Args)]
pub struct HtmlFlag {
    /// Also write the result as one self-contained web page
    #[arg(long, value_name = "FILE", value_parser = page_file, help_heading = "Output")]
    html: Option<PathBuf>,
}

impl HtmlFlag {
    pub fn is_given(&self) -> bool {
        self.html.is_some()
    }

    /// Fails if the page could not be written once `folder` has been made.
    pub fn check(&self, folder: Option<&Path>) -> anyhow::Result<()> {
        let is_in_new_folder = |page: &&Path| {
            let parent = page.parent().and_then(|parent| std::path::absolute(parent).ok());
            let folder = folder.and_then(|folder| std::path::absolute(folder).ok());
            folder.zip(parent).is_some_and(|(folder, parent)| folder.starts_with(&parent) && !parent.exists())
        };
        super::output::check_file(self.html.as_deref().filter(|page| !is_in_new_folder(page)))
    }

    /// Makes the page and writes it, if one was asked for.
    pub fn write(&self, page: impl FnOnce() -> String) -> anyhow::Result<()> {
        self.html.as_deref().map_or(Ok(()), |path| super::output::write(Some(path), page().as_bytes()))
    }
}

/// In `--html a.mlir b.mlir` the page's name was forgotten, and a program would be overwritten.
fn page_file(text: &str) -> Result<PathBuf, &'static str> {
    match text == "-" || text.ends_with(".mlir") {
        true => Err("expected a file for the page, such as report.html"),
        false => Ok(text.into()),
    }
}

/// The limits on reading a file.
#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct FileFlags {
    /// The largest file to read
    #[arg(long, value_name = "BYTES", default_value = "64M", value_parser = bytes)]
    pub max_file_size: u64,
    /// How deep regions, types and attributes may nest
    #[arg(long, value_name = "N", default_value_t = affirun_ir::Limits::default().nesting, value_parser = depth::<4096>)]
    max_nesting: usize,
    /// How deep an affine expression may be
    #[arg(long, value_name = "N", default_value_t = affirun_ir::Limits::default().expression_depth, value_parser = depth::<65536>)]
    max_expression_depth: usize,
}

impl FileFlags {
    /// Reads a file, or standard input for `-`.
    pub fn read(&self, path: &Path) -> anyhow::Result<Source> {
        Ok(Source::read(path, self.max_file_size)?)
    }

    /// Parses and verifies a text.
    pub fn parse(&self, source: &Source) -> anyhow::Result<Module> {
        Ok(source.parse_with(&self.limits())?)
    }

    pub fn limits(&self) -> affirun_ir::Limits {
        let mut limits = affirun_ir::Limits::default();
        (limits.nesting, limits.expression_depth) = (self.max_nesting, self.max_expression_depth);
        // Aliases and constants may expand to what a file may hold.
        limits.alias_bytes = limits.alias_bytes.max(self.max_file_size as usize);
        limits.elements = limits.elements.max(self.max_file_size as usize);
        limits
    }

    /// The flags that give another process the same limits.
    pub fn words(&self) -> String {
        let Self { max_file_size: size, max_nesting: nesting, max_expression_depth: depth } = self;
        format!("--max-file-size={size} --max-nesting={nesting} --max-expression-depth={depth}")
    }

    /// Reads, parses and verifies a file.
    pub fn load(&self, path: &Path) -> anyhow::Result<(Source, Module)> {
        let source = self.read(path)?;
        let module = self.parse(&source)?;
        Ok((source, module))
    }
}

/// The inputs, stubs and limits of a run.
#[derive(clap::Args)]
#[command(next_help_heading = "Inputs")]
pub struct RunFlags {
    /// The function to start at
    #[arg(long, short, value_name = "F")]
    entry: Option<String>,
    /// Argument N, from 0: a number, iota, random, positive or a .npy file; 8x16: before it gives a shape
    #[arg(long = "arg", value_name = "N=SPEC", value_parser = argument)]
    args: Vec<(usize, Spec)>,
    /// The first contents of a global that is external, elided, or public and writable
    #[arg(long = "global", value_name = "NAME=SPEC", value_parser = named)]
    globals: Vec<(String, Spec)>,
    /// What a built-in stub writes and returns; NAME:f32 means only its scalars of that type
    #[arg(long, value_name = "NAME=SPEC", value_parser = named)]
    stub_values: Vec<(String, Spec)>,
    /// The sizes and strides of the buffers that a built-in stub returns; NAME:1 means only that result
    #[arg(long = "stub-shape", value_name = "NAME=SHAPE", value_parser = named_shape)]
    stub_shapes: Vec<(String, Spec)>,
    /// Call a function first, for what it leaves in the globals: 'set_mode 0=3'
    #[arg(long = "after", value_name = "'F N=SPEC...'", value_parser = call)]
    earlier_calls: Vec<(String, Vec<(usize, Spec)>)>,
    /// What scalable vectors are multiplied by [default: 1 for a run; 1, 2, 3, 8 and 16 for a check]
    #[arg(long, value_name = "N")]
    vscale: Option<std::num::NonZeroU32>,
    /// What made-up inputs and stubs draw from
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// What a function without a body does: havoc (the default), read or retain; KIND alone sets all
    #[arg(long = "stub", value_name = "NAME=KIND", value_parser = stub)]
    stub_kinds: Vec<(Option<String>, StubKind)>,
    /// A file with bodies for functions that have none
    #[arg(long, value_name = "FILE.mlir")]
    stubs: Option<PathBuf>,
    /// The most ops that one run may execute [default: 1G, and 30G where every loop is counted]
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Limits")]
    max_steps: Option<u64>,
    /// The most memory that one run may touch
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().memory, value_parser = bytes, help_heading = "Limits")]
    max_memory: u64,
    /// How many calls may be in progress
    #[arg(long, value_name = "N", default_value_t = Limits::default().call_depth as u64, value_parser = count, help_heading = "Limits")]
    max_call_depth: u64,
    #[command(flatten)]
    pub lowering: LoweringFlag,
    #[command(flatten)]
    pub files: FileFlags,
}

impl RunFlags {
    /// The settings of `affirun check`, changed as the flags say.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        Ok(self.settings_with_stubs()?.0)
    }

    /// As [`RunFlags::settings`], with the text of the stub bodies.
    pub fn settings_with_stubs(&self) -> anyhow::Result<(Settings, Option<Source>)> {
        let mut settings = Settings::default();
        settings.entry = self.entry.as_deref().map(symbol);
        settings.args = self.args.clone();
        settings.globals = self.globals.clone();
        settings.stub_values = self.stub_values.clone();
        settings.stub_shapes = self.stub_shapes.clone();
        settings.earlier_calls = self.earlier_calls.clone();
        settings.vscale = self.vscale;
        settings.seed = self.seed;
        if let Some(steps) = self.max_steps {
            (settings.counted_steps, settings.limits.steps) = (settings.limits.steps, steps);
        }
        settings.limits.memory = self.max_memory;
        settings.limits.call_depth = self.max_call_depth as usize;
        settings.stubs = self.stub_kinds.iter().fold(Stubs::new(), |stubs, (name, kind)| match name {
            Some(name) => stubs.with_kind(name, *kind),
            None => stubs.with_default(*kind),
        });
        let Some(path) = &self.stubs else { return Ok((settings, None)) };
        let (text, bodies) = self.files.load(path)?;
        settings.stubs = settings.stubs.with_bodies(bodies);
        Ok((settings, Some(text)))
    }

    /// Whether a flag says what this function without a body does.
    pub fn names_stub(&self, name: &str) -> bool {
        self.stub_kinds.iter().any(|(named, _)| named.as_deref().is_none_or(|named| named == name))
    }

    /// Refuses a `--stub` that names nothing, since a misspelt one would silently be `havoc`.
    pub fn check_stub_names(&self, module: &Module) -> anyhow::Result<()> {
        let valued = self.stub_values.iter().chain(&self.stub_shapes);
        let valued = valued.map(|(name, _)| name.rsplit_once(':').map_or(&**name, |it| it.0));
        for name in self.stub_kinds.iter().filter_map(|(name, _)| name.as_deref()).chain(valued) {
            ensure!(
                takes_stub(module, name),
                "--stub names `{name}`, which is no unknown op and no function without a body"
            );
        }
        Ok(())
    }
}

fn takes_stub(module: &Module, name: &str) -> bool {
    module.ops.iter().any(|op| match &op.kind {
        OpKind::Module(nested) => takes_stub(nested, name),
        OpKind::Func(func) => {
            let mut found = !func.has_body() && *func.name == *name;
            func.body.walk(&mut |op| found |= matches!(&op.kind, OpKind::Unknown(op) if *op.name == *name));
            found
        }
        _ => false,
    })
}

/// The flags of [`RunFlags`], and how to compare two runs.
#[derive(clap::Args)]
#[command(next_help_heading = "Comparison")]
pub struct CheckFlags {
    /// How many inputs to try on each function [default: about 1000, and fewer when they are costly]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    trials: Option<u32>,
    /// The most steps that each stage of a function's check may cost: plain trials, a proof, each kind of search
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Limits")]
    budget: Option<u64>,
    /// Let floats differ by this fraction of the larger one (or of 1), for passes that may reassociate
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0, value_parser = fraction)]
    tolerance: f64,
    /// Also try buffer arguments that overlap
    #[arg(long)]
    alias_args: bool,
    /// Only test; do not try for a proof
    #[arg(long)]
    no_prove: bool,
    /// The SMT solver that proofs ask where terms differ, or none [default: z3, where it is installed]
    #[arg(long, value_name = "CMD|none")]
    solver: Option<String>,
    /// The most work for one question to the solver, in its own units
    #[arg(long, value_name = "N", default_value_t = affirun::Solver::LIMIT, value_parser = count, help_heading = "Limits")]
    max_solver_work: u64,
    /// The most terms that a proof may build
    #[arg(long, value_name = "N", default_value_t = Limits::default().terms as u64, value_parser = count, help_heading = "Limits")]
    max_terms: u64,
    #[command(flatten)]
    pub run: RunFlags,
}

impl CheckFlags {
    /// The settings of `affirun check`, changed as the flags say.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = self.run.settings()?;
        if let Some(trials) = self.trials {
            (settings.trials, settings.effort) = (trials, affirun::Effort::Exact);
        }
        settings.budget = self.budget.unwrap_or(settings.budget);
        settings.tolerance = self.tolerance;
        settings.alias_args = self.alias_args;
        settings.prove = !self.no_prove;
        if self.solver.as_deref() != Some("none") {
            let words = shell_words::split(self.solver.as_deref().unwrap_or("z3")).context("--solver")?;
            let (command, arguments) = words.split_first().context("--solver needs a command, or none")?;
            if self.solver.is_some() {
                let mut probe = process::Command::new(command);
                let probe =
                    probe.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
                let mut started =
                    probe.spawn().with_context(|| format!("--solver: `{command}` does not start"))?;
                started.kill().and_then(|()| started.wait())?;
            }
            settings.solver = Some(affirun::solver(command, arguments).limit(self.max_solver_work));
        }
        settings.limits.terms = self.max_terms as usize;
        Ok(settings)
    }
}

fn symbol(name: &str) -> String {
    name.strip_prefix('@').unwrap_or(name).into()
}

fn argument(text: &str) -> anyhow::Result<(usize, Spec)> {
    let (number, spec) = text.split_once('=').context("write it as N=SPEC, such as 0=iota")?;
    Ok((number.parse().ok().context("N is the argument's number, from 0")?, spec.parse()?))
}

fn named(text: &str) -> anyhow::Result<(String, Spec)> {
    let (name, spec) = text.split_once('=').context("write it as NAME=SPEC, such as weights=iota")?;
    Ok((symbol(name), spec.parse()?))
}

fn named_shape(text: &str) -> anyhow::Result<(String, Spec)> {
    named(&format!("{text}:0")).ok().context("write it as NAME=SHAPE[/STRIDES][+OFFSET], such as read=8x16")
}

fn call(text: &str) -> anyhow::Result<(String, Vec<(usize, Spec)>)> {
    let words = shell_words::split(text)?;
    let (name, arguments) = words.split_first().context("name a function")?;
    Ok((symbol(name), arguments.iter().map(|word| argument(word)).collect::<anyhow::Result<_>>()?))
}

fn stub(text: &str) -> anyhow::Result<(Option<String>, StubKind)> {
    let (name, kind) = text.rsplit_once('=').map_or((None, text), |(name, kind)| (Some(symbol(name)), kind));
    Ok((name, kind.parse()?))
}

pub fn fraction(text: &str) -> anyhow::Result<f64> {
    text.parse()
        .ok()
        .filter(|number| (0.0..f64::INFINITY).contains(number))
        .context("give a number from 0 up")
}

/// A number with an optional K, M, G or T, each `base` times the one before.
fn scaled(text: &str, base: f64) -> anyhow::Result<u64> {
    let text = text.trim_end_matches('B').trim_end_matches('i').replace('_', "").to_ascii_uppercase();
    let unit = ['K', 'M', 'G', 'T']
        .into_iter()
        .zip(1..)
        .find_map(|(unit, power)| Some((text.strip_suffix(unit)?, power)));
    let (number, power) = unit.unwrap_or((&text, 0));
    Ok((fraction(number.trim()).ok().context("give a number, such as 500, 64M or 2G")? * base.powi(power))
        as u64)
}

fn bytes(text: &str) -> anyhow::Result<u64> {
    scaled(text, 1024.0)
}

fn count(text: &str) -> anyhow::Result<u64> {
    scaled(text, 1000.0)
}

/// A depth of recursion that the main thread's stack has room for.
fn depth<const MOST: usize>(text: &str) -> anyhow::Result<usize> {
    text.parse().ok().filter(|&depth| depth <= MOST).with_context(|| format!("give a number up to {MOST}"))
}

/// A time such as `60s`, `10m` or `1h 30m`; a bare number counts seconds.
pub fn duration(text: &str) -> anyhow::Result<Duration> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::try_from_secs_f64(seconds)?),
        Err(_) => Ok(humantime::parse_duration(text)?),
    }
}
