//! Groups of flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use affirun::{Settings, Source, Spec, StubKind};
use affirun_fusion::Options;
use affirun_ir::Module;
use anyhow::{Context, bail};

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
}

/// `--json`.
#[derive(clap::Args)]
pub struct JsonFlag {
    /// Print one JSON object on standard output
    #[arg(long, help_heading = "Output")]
    pub json: bool,
}

/// The limits on reading a file.
#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct FileFlags {
    /// The largest file to read
    #[arg(long, value_name = "BYTES", default_value = "64M", value_parser = bytes)]
    max_file_size: u64,
}

impl FileFlags {
    /// Reads a file, or standard input for `-`.
    pub fn read(&self, path: &Path) -> anyhow::Result<Source> {
        Ok(Source::read(path, self.max_file_size)?)
    }

    /// Reads, parses and verifies a file.
    pub fn load(&self, path: &Path) -> anyhow::Result<(Source, Module)> {
        let source = self.read(path)?;
        let module = source.parse()?;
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
    /// What made-up inputs and stubs draw from
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// What a function without a body does: havoc (the default), read or retain; KIND alone sets all
    #[arg(long = "stub", value_name = "NAME=KIND", value_parser = stub)]
    stub_kinds: Vec<(Option<String>, StubKind)>,
    /// A file with bodies for functions that have none
    #[arg(long, value_name = "FILE.mlir")]
    stubs: Option<PathBuf>,
    #[command(flatten)]
    pub files: FileFlags,
}

impl RunFlags {
    /// The settings of `affirun check`, changed as the flags say.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = Settings::default();
        settings.entry = self.entry.as_deref().map(symbol);
        settings.args = self.args.clone();
        settings.seed = self.seed;
        for (name, kind) in &self.stub_kinds {
            match name {
                Some(name) => settings.stubs.named.push((name.clone(), *kind)),
                None => settings.stubs.default = *kind,
            }
        }
        if let Some(path) = &self.stubs {
            settings.stubs.bodies = Some(Arc::new(self.files.load(path)?.1));
        }
        Ok(settings)
    }
}

/// The flags of [`RunFlags`], and how to compare two runs.
#[derive(clap::Args)]
#[command(next_help_heading = "Comparison")]
pub struct CheckFlags {
    /// How many inputs to try on each function
    #[arg(long, value_name = "N", default_value_t = Settings::default().trials, value_parser = clap::value_parser!(u32).range(1..))]
    trials: u32,
    /// Let floats differ by this fraction of the larger one (or of 1), for passes that may reassociate
    #[arg(long, value_name = "FRACTION", default_value_t = 0.0, value_parser = fraction)]
    tolerance: f64,
    /// Also try buffer arguments that overlap
    #[arg(long)]
    alias_args: bool,
    /// Only test; do not try for a proof
    #[arg(long)]
    no_prove: bool,
    #[command(flatten)]
    pub run: RunFlags,
}

impl CheckFlags {
    /// The settings of `affirun check`, changed as the flags say.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = self.run.settings()?;
        settings.trials = self.trials;
        settings.tolerance = self.tolerance;
        settings.alias_args = self.alias_args;
        settings.prove = !self.no_prove;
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

fn stub(text: &str) -> anyhow::Result<(Option<String>, StubKind)> {
    let (name, kind) = text.rsplit_once('=').map_or((None, text), |(name, kind)| (Some(symbol(name)), kind));
    match kind {
        "havoc" => Ok((name, StubKind::Havoc)),
        "read" => Ok((name, StubKind::Read)),
        "retain" => Ok((name, StubKind::Retain)),
        _ => bail!("the kinds are havoc, read and retain"),
    }
}

fn fraction(text: &str) -> anyhow::Result<f64> {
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
