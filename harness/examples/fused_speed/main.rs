//! Times kernels under `mlir-runner -O3` on a warm heap: unfused, fused by us, fused by MLIR, and as tuned in
//! `NAME.tuned.mlir` if there is such a file. Then does the same for generated pipelines, without MLIR's pass.
//!
//!     cargo run --example fused_speed -- [FOLDER]... [--programs N] [--seed S]

mod generate;

use std::path::{Path, PathBuf};
use std::time::Duration;

use affirun::bench::{CodeTiming, Heap, output, show_time, time_code};
use affirun::{Runner, Source, Transform, mlir_files};
use affirun_ir::Module;
use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;

/// Fused code that runs below this share of its unfused speed counts as slower.
const SLOWER: f64 = 0.9;
/// A pipeline that first runs below this share gets so many runs in all.
const DOUBTFUL: f64 = 0.95;
const RUNS: usize = 3;

/// A timing, or the reason that there is none.
type Timed = Result<CodeTiming, String>;

#[derive(Parser)]
struct Arguments {
    /// Folders of kernels
    folders: Vec<PathBuf>,
    #[arg(long, default_value = "mlir-opt-22")]
    mlir_opt: String,
    /// How many pipelines to generate
    #[arg(long, default_value_t = 0)]
    programs: u64,
    /// The cost model was calibrated on seeds 1 to 3
    #[arg(long, default_value_t = 4)]
    seed: u64,
    /// Write the generated pipelines that run slower into this folder
    #[arg(long)]
    keep: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let runner = Heap::Warm.runner(Runner::beside(&arguments.mlir_opt)?);
    let mlir = Transform::command(&format!("{} --affine-loop-fusion", arguments.mlir_opt))?;
    arguments.folders.iter().try_for_each(|folder| kernels(&runner, &mlir, folder))?;
    if arguments.programs > 0 { generated(&runner, &arguments) } else { Ok(()) }
}

fn parse(source: &Source) -> Result<Module> {
    source.parse().map_err(|error| anyhow!("{error}"))
}

fn geometric_mean(numbers: &[f64]) -> f64 {
    (numbers.iter().map(|number| number.ln()).sum::<f64>() / numbers.len() as f64).exp()
}

/// The time of the unfused code, of ours, and of the other versions.
fn time(
    runner: &Runner,
    source: &Source,
    others: Vec<Result<Module, String>>,
) -> Result<(Duration, CodeTiming, Vec<Timed>)> {
    let module = parse(source)?;
    let versions: Vec<_> =
        [output(&Transform::default(), &module, source.text())].into_iter().chain(others).collect();
    let (unfused, mut timings) =
        time_code(runner, &module, &versions).map_err(|why| anyhow!("{}: {why}", source.name()))?;
    let ours = timings.remove(0).map_err(|why| anyhow!("our fusion of {}: {why}", source.name()))?;
    ensure!(ours.agrees, "our fusion of {} computes something else", source.name());
    Ok((unfused, ours, timings))
}

fn kernels(runner: &Runner, mlir: &Transform, folder: &Path) -> Result<()> {
    println!(
        "| kernel | unfused | ours | MLIR | tuned | over unfused | over MLIR | over tuned |\n|---|---|---|---|---|---|---|---|"
    );
    let mut ratios = [Vec::new(), Vec::new(), Vec::new()];
    for path in mlir_files(folder)?.iter().filter(|path| !path.to_string_lossy().ends_with(".tuned.mlir")) {
        let (source, tuned) = (Source::read(path, u64::MAX)?, path.with_extension("tuned.mlir"));
        let tuned =
            if tuned.exists() { Ok(parse(&Source::read(&tuned, u64::MAX)?)?) } else { Err(String::new()) };
        let (unfused, ours, others) =
            time(runner, &source, vec![output(mlir, &parse(&source)?, source.text()), tuned])?;
        let (mut times, mut shown) = (Vec::new(), Vec::new());
        for (other, ratios) in
            [Ok(CodeTiming { time: unfused, agrees: true })].into_iter().chain(others).zip(&mut ratios)
        {
            let ratio = other
                .as_ref()
                .ok()
                .filter(|other| other.agrees)
                .map(|other| other.time.div_duration_f64(ours.time));
            times.push(match other {
                Ok(other) if other.agrees => show_time(other.time),
                Ok(_) => "wrong".into(),
                Err(why) => {
                    if why.is_empty() {
                        why
                    } else {
                        "fails".into()
                    }
                }
            });
            shown.push(ratio.map_or(String::new(), |ratio| format!("{ratio:.2}")));
            ratios.extend(ratio);
        }
        times.insert(1, show_time(ours.time));
        println!(
            "| {} | {} | {} |",
            path.file_stem().context("a file has a name")?.display(),
            times.join(" | "),
            shown.join(" | ")
        );
    }
    let means =
        ratios.map(
            |ratios| {
                if ratios.is_empty() { String::new() } else { format!("{:.2}", geometric_mean(&ratios)) }
            },
        );
    println!("| geometric mean | | | | | {} |\n", means.join(" | "));
    Ok(())
}

fn generated(runner: &Runner, arguments: &Arguments) -> Result<()> {
    let mut ratios = Vec::new();
    for index in 0..arguments.programs {
        let source = Source::new(format!("pipeline-{index}.mlir"), generate::pipeline(arguments.seed, index));
        let (mut unfused, mut ours) = (Duration::MAX, Duration::MAX);
        // One that is near the line or below it is measured again, and the shortest call of each version counts.
        for run in 0..RUNS {
            let times = time(runner, &source, Vec::new())?;
            (unfused, ours) = (unfused.min(times.0), ours.min(times.1.time));
            if run == 0 && unfused.div_duration_f64(ours) >= DOUBTFUL {
                break;
            }
        }
        let ratio = unfused.div_duration_f64(ours);
        if ratio < SLOWER {
            println!("{} runs at {ratio:.2} of its unfused speed", source.name());
            arguments.keep.iter().try_for_each(|folder| {
                std::fs::create_dir_all(folder)
                    .and_then(|()| std::fs::write(folder.join(source.name()), source.text()))
            })?;
        }
        ratios.push(ratio);
    }
    ratios.sort_by(f64::total_cmp);
    let (slower, count) = (ratios.partition_point(|&ratio| ratio < SLOWER), ratios.len());
    println!(
        "{slower} of {count} pipelines run below {SLOWER} of their unfused speed. Speed-ups: least {:.2}, median {:.2}, geometric mean {:.2}.",
        ratios[0],
        ratios[count / 2],
        geometric_mean(&ratios)
    );
    Ok(())
}
