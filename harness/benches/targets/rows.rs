//! How each row is measured. Ours is always the `affirun` binary as a whole process, on one thread unless a row goes by the clock.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use affirun::bench::{Clock, Workload, matmul, show_time, tiled_matmul};
use affirun::measure::Census;
use affirun::{Features, Outcome, Program, Runner, Settings, Source, Standalone, Stubs, Transform, compare};
use anyhow::{Context, Result, ensure};

use crate::Row;
use crate::Target::{AtLeast, AtMost};
use crate::meter::{self, Usage};

const AFFIRUN: &str = env!("CARGO_BIN_EXE_affirun");
const FUSE: [&str; 2] = ["--affine-loop-fusion", "--mlir-disable-threading"];
const MATMUL_SIZE: usize = 256;
const CHECKED_SIZE: usize = 1024;
/// How many calls of the compiled kernel are timed.
const MATMUL_CALLS: u32 = 20;
/// How many programs are checked through `mlir-runner`.
const PEER_PROGRAMS: u64 = 20;
const AGAINST_PROGRAMS: u64 = 2_000;

pub struct Bench {
    mlir_opt: String,
    scratch: PathBuf,
    workloads: PathBuf,
    peer_rate: OnceCell<f64>,
}

/// What `affirun fuzz` took and did.
struct Campaign {
    usage: Usage,
    rate: f64,
    changed: f64,
    ops: f64,
}

impl Bench {
    pub fn new(mlir_opt: String, scratch: &Path, keep: Option<PathBuf>) -> Result<Self> {
        let workloads = keep.unwrap_or_else(|| scratch.into());
        fs::create_dir_all(&workloads)?;
        Ok(Self { mlir_opt, scratch: scratch.into(), workloads, peer_rate: OnceCell::new() })
    }

    fn save(&self, name: &str, text: &str) -> Result<String> {
        let path = self.workloads.join(format!("{name}.mlir"));
        fs::write(&path, text)?;
        Ok(path.to_str().context("the folder's name is not UTF-8")?.into())
    }

    fn fuse(&self, tool: &[&str], source: &Source) -> Result<Usage> {
        meter::best(&[tool, &FUSE, &[&self.save(source.name(), source.text())?]].concat())
    }

    pub fn opt(&self) -> Result<Vec<Row>> {
        let row = |(workload, least): (Workload, f64)| {
            let source = workload.source(workload.usual_size());
            let (ours, peer) =
                (self.fuse(&[AFFIRUN, "opt"], &source)?, self.fuse(&[&self.mlir_opt], &source)?);
            let cell = |usage: &Usage| -> Result<String> {
                let left = Census::of(&Source::new("output", &usage.output).parse()?).nests;
                Ok(format!("{}, nests left: {left}", show_time(usage.time)))
            };
            Ok(Row {
                work: format!("`opt`, {}", source.name()),
                ours: cell(&ours)?,
                peer: format!("`{}`: {}", self.mlir_opt, cell(&peer)?),
                ratio: peer.time.div_duration_f64(ours.time),
                target: AtLeast(least),
            })
        };
        let shapes = [Workload::Chain, Workload::Siblings, Workload::Updates].map(|shape| (shape, 100.0));
        [self.opt_on_all_cores()]
            .into_iter()
            .chain([(Workload::Functions, 20.0)].into_iter().chain(shapes).map(row))
            .collect()
    }

    /// Functions are independent, so both tools may use every core, and this goes by the clock.
    fn opt_on_all_cores(&self) -> Result<Row> {
        let source = Workload::Functions.source(Workload::Functions.usual_size());
        let file = self.save(source.name(), source.text())?;
        let fuse = |tool: &[&str]| meter::best_by_clock(&[tool, &[FUSE[0], &file]].concat());
        let (ours, peer) = (fuse(&[AFFIRUN, "opt"])?, fuse(&[&self.mlir_opt])?);
        let cell =
            |usage: &Usage| format!("{}, processor time {}", show_time(usage.wall), show_time(usage.time));
        Ok(Row {
            work: format!("`opt`, {}, by the clock on all cores", source.name()),
            ours: cell(&ours),
            peer: format!("`{}`: {}", self.mlir_opt, cell(&peer)),
            ratio: peer.wall.div_duration_f64(ours.wall),
            target: AtLeast(60.0),
        })
    }

    pub fn scaling(&self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for shape in Workload::SHAPES {
            let fuse = |nests| self.fuse(&[AFFIRUN, "opt"], &shape.source(nests));
            let (small, large) = (fuse(300)?, fuse(3000)?);
            let row = |what, ours, small, ratio| Row {
                work: format!("`opt`, {}-3000, {what}", shape.name()),
                ours,
                peer: format!("300 nests: {small}"),
                ratio,
                target: AtMost(15.0),
            };
            let growth = large.time.div_duration_f64(small.time);
            rows.push(row("time", show_time(large.time), show_time(small.time), growth));
            let growth = large.peak_bytes as f64 / small.peak_bytes as f64;
            rows.push(row("memory", megabytes(large.peak_bytes), megabytes(small.peak_bytes), growth));
        }
        Ok(rows)
    }

    pub fn run(&self) -> Result<Vec<Row>> {
        Ok([self.matmul(['i', 'j', 'k'])?, self.matmul(['i', 'k', 'j'])?].into_iter().flatten().collect())
    }

    pub fn tensors(&self) -> Result<Vec<Row>> {
        let time = |name: &str, text: &str| {
            anyhow::Ok(meter::best(&[AFFIRUN, "run", &self.save(name, text)?])?.time)
        };
        let row = |work: String, ours: Duration, peer: &str, theirs, most| Row {
            work,
            ours: show_time(ours),
            peer: format!("{peer}: {}", show_time(theirs)),
            ratio: ours.div_duration_f64(theirs),
            target: AtMost(most),
        };
        let structured = "func.func @matmul(%a: T, %b: T, %c: T) -> T {
            %r = linalg.matmul ins(%a, %b : T, T) outs(%c : T) -> T
            return %r : T
        }"
        .replace('T', &format!("tensor<{MATMUL_SIZE}x{MATMUL_SIZE}xf32>"));
        let updates = |cells: u32| {
            let text = "func.func @updates(%t: T, %x: f32) -> f32 {
                %r = affine.for %i = 0 to 1000000 iter_args(%old = %t) -> T {
                    %at = affine.apply affine_map<(i) -> (i mod 1000)>(%i)
                    %new = tensor.insert %x into %old[%at] : T
                    affine.yield %new : T
                }
                %zero = arith.constant 0 : index
                %first = tensor.extract %r[%zero] : T
                return %first : f32
            }";
            time(&format!("updates-{cells}"), &text.replace('T', &format!("tensor<{cells}xf32>")))
        };
        let loops = time("matmul-ijk", &matmul(MATMUL_SIZE, ['i', 'j', 'k']))?;
        Ok(vec![
            row(
                format!("`run`, {MATMUL_SIZE}x{MATMUL_SIZE}x{MATMUL_SIZE} `linalg.matmul` on tensors"),
                time("matmul-linalg", &structured)?,
                "the same affine loops",
                loops,
                1.1,
            ),
            row(
                "`run`, a million `tensor.insert` into 100,000 cells".into(),
                updates(100_000)?,
                "into 1,000 cells",
                updates(1_000)?,
                1.5,
            ),
        ])
    }

    fn matmul(&self, order: [char; 3]) -> Result<[Row; 2]> {
        let (kernel, order) = (matmul(MATMUL_SIZE, order), String::from_iter(order));
        let file = self.save(&format!("matmul-{order}"), &kernel)?;
        let ours = meter::best(&[AFFIRUN, "run", &file])?;
        let peer = self.compiled_matmul(&kernel)?;
        let allowed = 2 * 3 * (MATMUL_SIZE.pow(2) * size_of::<f32>()) as u64 + 20_000_000;
        let work =
            |what| format!("`run`, {MATMUL_SIZE}x{MATMUL_SIZE}x{MATMUL_SIZE} f32 matmul ({order}), {what}");
        let time = Row {
            work: work("time"),
            ours: show_time(ours.time),
            peer: format!("the kernel alone under `mlir-runner -O0`: {}", show_time(peer)),
            ratio: ours.time.div_duration_f64(peer),
            target: AtMost(20.0),
        };
        let memory = Row {
            work: work("memory"),
            ours: megabytes(ours.peak_bytes),
            peer: format!("twice the buffers plus 20 MB: {}", megabytes(allowed)),
            ratio: ours.peak_bytes as f64 / allowed as f64,
            target: AtMost(1.0),
        };
        Ok([time, memory])
    }

    /// The time of one call. Lowering and compiling are taken off by timing a program that makes no call.
    fn compiled_matmul(&self, kernel: &str) -> Result<Duration> {
        let runner = Runner::beside(&self.mlir_opt)?;
        let ty = format!("memref<{MATMUL_SIZE}x{MATMUL_SIZE}xf32>");
        let each = |line: &dyn Fn(&str) -> String| ["a", "b", "c"].map(line).join("\n");
        let globals = each(&|name| format!("memref.global @{name} : {ty} = dense<1.0>"));
        let buffers = each(&|name| format!("%{name} = memref.get_global @{name} : {ty}"));
        let time = |calls: u32| {
            let program = format!(
                "{kernel}{globals}
                 func.func @main() {{
                   {buffers}
                   affine.for %call = 0 to {calls} {{ func.call @matmul(%a, %b, %c) : ({ty}, {ty}, {ty}) -> () }}
                   return
                 }}"
            );
            affirun::bench::least(|| {
                let (printed, time) = Clock::Children.time(|| runner.run(&program));
                printed.map(|_| time)
            })
        };
        Ok(time(MATMUL_CALLS)?.saturating_sub(time(0)?) / MATMUL_CALLS)
    }

    /// The two sides run on a core each, so this goes by the clock.
    pub fn check(&self) -> Result<Vec<Row>> {
        let (source, mut rows) = (self.save("matmul", &matmul(CHECKED_SIZE, ['i', 'j', 'k']))?, Vec::new());
        for (name, is_wrong) in [("tiled", false), ("tiled-with-a-wrong-trip", true)] {
            let (target, start) = (self.save(name, &tiled_matmul(CHECKED_SIZE, is_wrong))?, Instant::now());
            let usage = meter::once(&[AFFIRUN, "check", &source, &target, "--json"])?;
            let (time, report) = (start.elapsed(), serde_json::from_str::<serde_json::Value>(&usage.output)?);
            let cause = &report["functions"][0]["miscompile"]["explanation"]["cause"];
            ensure!(if is_wrong { cause == "never-ran" } else { report["verdict"] == "agree" }, "{report}");
            let row = |what, ours, peer: &str, ratio| Row {
                work: format!("`check`, {CHECKED_SIZE}x{CHECKED_SIZE}x{CHECKED_SIZE} matmul, {name}, {what}"),
                ours,
                peer: peer.into(),
                ratio,
                target: AtMost(1.0),
            };
            // The explanation takes a second run of each side.
            let (allowed, minutes) = if is_wrong { ("two minutes", 2.0) } else { ("a minute", 1.0) };
            rows.push(row("time", show_time(time), allowed, time.as_secs_f64() / 60.0 / minutes));
            rows.push(row(
                "memory",
                megabytes(usage.peak_bytes),
                "2 GiB",
                usage.peak_bytes as f64 / 2_f64.powi(31),
            ));
        }
        Ok(rows)
    }

    pub fn fuzz(&self, programs: u64) -> Result<Vec<Row>> {
        let (short, long) = (self.campaign(programs / 10, &[])?, self.campaign(programs, &[])?);
        let changed = Row {
            work: "`fuzz`, share of programs changed".into(),
            ours: format!("{:.0} of {programs}", long.changed * programs as f64),
            peer: String::new(),
            ratio: long.changed,
            target: AtLeast(0.6),
        };
        let memory = Row {
            work: format!("`fuzz`, memory over {programs} programs"),
            ours: megabytes(long.usage.peak_bytes),
            peer: format!("{} programs: {}", programs / 10, megabytes(short.usage.peak_bytes)),
            ratio: long.usage.peak_bytes as f64 / short.usage.peak_bytes as f64,
            target: AtMost(1.25),
        };
        Ok(vec![self.throughput("`fuzz`", &long, 1000.0)?, changed, memory])
    }

    pub fn against(&self) -> Result<Vec<Row>> {
        let campaign = self.campaign(AGAINST_PROGRAMS, &["--no-reduce", "--against", &self.peer_pass()])?;
        Ok(vec![self.throughput(
            &format!("`fuzz --no-reduce --against {}`", self.mlir_opt),
            &campaign,
            40.0,
        )?])
    }

    fn peer_pass(&self) -> String {
        shell_words::join([self.mlir_opt.as_str()].into_iter().chain(FUSE))
    }

    fn campaign(&self, programs: u64, flags: &[&str]) -> Result<Campaign> {
        let out = tempfile::tempdir_in(&self.scratch)?;
        let (runs, out) = (format!("--runs={programs}"), format!("--out={}", out.path().display()));
        let usage = meter::once(&[&[AFFIRUN, "fuzz", "--jobs=1", "--json", &runs, &out], flags].concat())?;
        let summary: serde_json::Value = serde_json::from_str(&usage.output)?;
        let number = |key: &str| summary[key].as_f64().with_context(|| format!("the summary has no {key}"));
        let checked = number("programs")?;
        let rate = checked / usage.time.as_secs_f64();
        Ok(Campaign { usage, rate, changed: number("changed")? / checked, ops: number("ops_per_program")? })
    }

    fn throughput(&self, work: &str, campaign: &Campaign, least: f64) -> Result<Row> {
        let peer = match self.peer_rate.get() {
            Some(&rate) => rate,
            None => self.check_through_runner().map(|rate| *self.peer_rate.get_or_init(|| rate))?,
        };
        let Campaign { rate, changed, ops, .. } = campaign;
        Ok(Row {
            work: format!("{work}, programs a second"),
            ours: format!("{rate:.0} ({:.0}% changed, {ops:.0} ops executed for each)", 100.0 * changed),
            peer: format!("through `{}` and `mlir-runner`: {peer:.2}", self.mlir_opt),
            ratio: rate / peer,
            target: AtLeast(least),
        })
    }

    /// Programs a second when MLIR's tools do the check: fuse, then lower and run both sides.
    /// Only their time counts, and only for programs that the pass survives.
    fn check_through_runner(&self) -> Result<f64> {
        let (runner, pass) = (Runner::beside(&self.mlir_opt)?, Transform::command(&self.peer_pass())?);
        let (mut checked, mut total) = (0_u32, Duration::ZERO);
        for index in 0..PEER_PROGRAMS {
            let program = Program::seeded(0, index, Features::default());
            let mut settings = Settings::campaign();
            settings.stubs = Stubs::new().with_default(program.stub());
            let report = compare(&program.module, &program.module, &settings);
            let wrapper = Standalone::new(&program.module, report.inputs().context("no inputs")?, &settings)?;
            let (is_checked, time) = Clock::Children.time(|| match pass.apply(&program.module) {
                Outcome::Output(output) => [&program.module, &output.module]
                    .into_iter()
                    .all(|side| runner.run(&wrapper.around(side).to_string()).is_ok()),
                _ => false,
            });
            if is_checked {
                (checked, total) = (checked + 1, total + time);
            }
        }
        ensure!(checked > 0, "no program could be checked through mlir-runner");
        Ok(f64::from(checked) / total.as_secs_f64())
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
