//! Measures each of the project's speed targets beside its peer, and prints a Markdown table.
//!
//!     cargo bench --bench targets -- [--mlir-opt PROGRAM] [--programs N] [GROUP]...

mod meter;
mod rows;

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use rows::Bench;

#[derive(Parser)]
struct Arguments {
    /// The rows to measure [default: all]
    groups: Vec<Group>,
    /// The peer; its mlir-runner must stand beside it
    #[arg(long, default_value = "mlir-opt-22")]
    mlir_opt: String,
    /// How many programs the long campaign checks
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u64).range(10..))]
    programs: u64,
    /// A folder to leave the workloads in
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Group {
    Opt,
    Scaling,
    Run,
    Tensors,
    Check,
    Fuzz,
    Against,
}

/// One line of the table.
struct Row {
    work: String,
    ours: String,
    peer: String,
    ratio: f64,
    target: Target,
}

#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Row {
    fn is_met(&self) -> bool {
        match self.target {
            Target::AtLeast(least) => self.ratio >= least,
            Target::AtMost(most) => self.ratio <= most,
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { work, ours, peer, ratio, .. } = self;
        let decimals = usize::from(*ratio < 100.0) + usize::from(*ratio < 10.0);
        let target = match self.target {
            Target::AtLeast(least) => format!("at least {least}"),
            Target::AtMost(most) => format!("at most {most}"),
        };
        let met = if self.is_met() { "yes" } else { "**no**" };
        write!(f, "| {work} | {ours} | {peer} | {ratio:.decimals$} | {target} | {met} |")
    }
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == meter::FLAG) {
        return meter::serve(&words[2..]);
    }
    let arguments = Arguments::parse();
    let scratch = tempfile::tempdir()?;
    let bench = Bench::new(arguments.mlir_opt, scratch.path(), arguments.keep)?;
    println!("| work | affirun | compared with | ratio | target | met |\n|---|---|---|---|---|---|");
    let mut missed = 0;
    let is_wanted = |group: &&Group| arguments.groups.is_empty() || arguments.groups.contains(group);
    for group in Group::value_variants().iter().filter(is_wanted) {
        let rows = match group {
            Group::Opt => bench.opt(),
            Group::Scaling => bench.scaling(),
            Group::Run => bench.run(),
            Group::Tensors => bench.tensors(),
            Group::Check => bench.check(),
            Group::Fuzz => bench.fuzz(arguments.programs),
            Group::Against => bench.against(),
        }?;
        rows.iter().for_each(|row| println!("{row}"));
        missed += rows.iter().filter(|row| !row.is_met()).count();
    }
    ensure!(missed == 0, "targets missed: {missed}");
    Ok(())
}
