//! `affirun bench`.

mod code;

use std::path::PathBuf;
use std::time::Duration;

use affirun::bench::{Heap, Timing, Workload, show_time, time};
use affirun::measure::Census;
use affirun::{Source, Transform, mlir_files, quoted};
use affirun_fusion::Options;
use affirun_ir::Module;
use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::flags::{FileFlags, JsonFlag, duration};
use super::{Status, output};

/// Time the fusion pass or the code that it makes, alone or beside another
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  affirun bench
  affirun bench kernels/*.mlir --against 'mlir-opt-22 --affine-loop-fusion'
  affirun bench kernels --run --against 'mlir-opt-22 --affine-loop-fusion'

Times are processor time, the best of a few runs. `pass` is the built-in pass alone. `opt` and `against`
are whole processes, from start-up to printing, and `ratio` is the second over the first.
With --run they are the shortest call of the compiled kernel.")]
pub struct Args {
    /// The programs, or folders of them; - is standard input [default: built-in workloads]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// A command to time as well, which reads IR on standard input and writes IR on standard output
    #[arg(long, value_name = "CMD")]
    against: Option<String>,
    /// Options for the built-in fusion pass, as MLIR spells them: 'mode=producer maximal'
    #[arg(long, value_name = "OPTIONS")]
    fusion: Option<Options>,
    /// Time the fused code instead of the pass: unfused, ours and the command's, under `mlir-runner -O3`
    #[arg(long, requires = "paths")]
    run: bool,
    /// The heap that the code runs on
    #[arg(long, value_enum, default_value_t, requires = "run")]
    heap: Heap,
    /// The program that lowers the code; its `mlir-runner` runs it
    #[arg(long, value_name = "PROGRAM", default_value = "mlir-opt-22", requires = "run")]
    mlir_opt: String,
    /// How long a process may take over one program
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = duration)]
    timeout: Duration,
    #[command(flatten)]
    json: JsonFlag,
    #[command(flatten)]
    files: FileFlags,
}

/// A timing, or the reason that there is none.
type Timed = Result<Timing, String>;

struct Row<'a> {
    name: &'a str,
    nests: usize,
    pass: Timed,
    opt: Timed,
    against: Option<Timed>,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let programs = args.programs()?;
    let options = args.fusion.clone().unwrap_or_default();
    let command = |line: &str| Transform::command(line).map(|command| command.with_timeout(args.timeout));
    let against = args.against.as_deref().map(command).transpose()?;
    if args.run {
        return code::run(&args, &programs, &Transform::fusion(options), against.as_ref());
    }
    let opt = command(&format!(
        "{} opt --affine-loop-fusion={} {}",
        quoted(&std::env::current_exe()?.to_string_lossy()),
        quoted(&options.to_string()),
        args.files.words()
    ))?;
    let pass = Transform::fusion(options);

    let say = args.table(&programs);
    let headings = ["nests", "pass", "opt", "removed", "against", "removed", "ratio"].map(String::from);
    say("program", &headings[..if against.is_some() { 7 } else { 4 }])?;
    let mut rows = Vec::new();
    for (source, module) in &programs {
        let time = |transform| time(transform, module, source.text());
        let (name, nests) = (source.name(), Census::of(module).nests);
        let row =
            Row { name, nests, pass: time(&pass), opt: time(&opt), against: against.as_ref().map(time) };
        say(name, &row.cells())?;
        row.failures().for_each(|(who, why)| output::tell(format_args!("{name}: {who}: {why}")));
        rows.push(row);
    }
    if args.json.json {
        output::json(&json!({ "programs": rows.iter().map(Row::json).collect::<Value>() }))?;
    }
    let is_complete = rows.iter().all(|row| row.failures().next().is_none());
    Ok(if is_complete { Status::Fine } else { Status::Inconclusive })
}

impl Args {
    /// Prints a line of the table, unless the output is JSON.
    fn table(
        &self,
        programs: &[(Source, Module)],
    ) -> impl Fn(&str, &[String]) -> std::io::Result<()> + use<> {
        let (width, is_json) = (
            programs.iter().map(|(source, _)| source.name().chars().count()).fold(7, usize::max),
            self.json.json,
        );
        move |name, cells| {
            let cells: String = cells.iter().map(|cell| format!(" {cell:>9}")).collect();
            if is_json { Ok(()) } else { output::say(format_args!("{name:width$}{cells}")) }
        }
    }

    /// They are all read first, so that a bad file is refused before minutes go into the others.
    fn programs(&self) -> anyhow::Result<Vec<(Source, Module)>> {
        if !self.paths.is_empty() {
            let mut programs = Vec::new();
            for path in &self.paths {
                let files = mlir_files(path).with_context(|| format!("cannot read {}", path.display()))?;
                ensure!(!files.is_empty(), "{} holds no .mlir file", path.display());
                files
                    .iter()
                    .try_for_each(|file| self.files.load(file).map(|program| programs.push(program)))?;
            }
            return Ok(programs);
        }
        let sources = Workload::ALL.map(|workload| workload.source(workload.usual_size()));
        sources.into_iter().map(|source| self.files.parse(&source).map(|module| (source, module))).collect()
    }
}

impl Row<'_> {
    fn ratio(&self) -> Option<f64> {
        let (ours, theirs) = (self.opt.as_ref().ok()?, self.against.as_ref()?.as_ref().ok()?);
        Some(theirs.time.div_duration_f64(ours.time))
    }

    fn failures(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let timings =
            [("pass", Some(&self.pass)), ("opt", Some(&self.opt)), ("against", self.against.as_ref())];
        timings.into_iter().filter_map(|(who, timed)| Some((who, timed?.as_ref().err()?)))
    }

    fn cells(&self) -> Vec<String> {
        let time = |timed: &Timed| timed.as_ref().ok().map(|timing| show_time(timing.time));
        let removed = |timed: &Timed| timed.as_ref().ok().map(|timing| timing.nests_removed.to_string());
        let mut cells =
            vec![Some(self.nests.to_string()), time(&self.pass), time(&self.opt), removed(&self.pass)];
        if let Some(against) = &self.against {
            cells.extend([time(against), removed(against), self.ratio().map(|ratio| format!("{ratio:.1}"))]);
        }
        cells.into_iter().map(|cell| cell.unwrap_or_else(|| "-".into())).collect()
    }

    fn json(&self) -> Value {
        let timing = |timed: &Timed| match timed {
            Ok(timing) => {
                json!({ "seconds": timing.time.as_secs_f64(), "nests_removed": timing.nests_removed })
            }
            Err(why) => json!({ "error": why }),
        };
        json!({
            "name": self.name,
            "nests": self.nests,
            "pass": timing(&self.pass),
            "opt": timing(&self.opt),
            "against": self.against.as_ref().map(timing),
            "ratio": self.ratio(),
        })
    }
}
