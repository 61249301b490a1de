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
/// A pipeline is measured up to so many times while it runs below this share. Each version's shortest call counts.
const DOUBTFUL: f64 = 0.95;
const ROUNDS: usize = 4;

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
    /// The cost model was calibrated on seeds 1 to 6
    #[arg(long, default_value_t = 7)]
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
    let pipeline =
        |index| Source::new(format!("pipeline-{index}.mlir"), generate::pipeline(arguments.seed, index));
    let sources: Vec<Source> = (0..arguments.programs).map(pipeline).collect();
    let mut shortest = vec![[Duration::MAX; 2]; sources.len()];
    let speed_up = |[unfused, ours]: [Duration; 2]| unfused.div_duration_f64(ours);
    // Load comes in bursts, so a pipeline is measured again only after all the others.
    for round in 0..ROUNDS {
        for (source, times) in sources.iter().zip(&mut shortest) {
            if round == 0 || speed_up(*times) < DOUBTFUL {
                let (unfused, ours, _) = time(runner, source, Vec::new())?;
                *times = [times[0].min(unfused), times[1].min(ours.time)];
            }
        }
    }
    let mut ratios: Vec<f64> = shortest.into_iter().map(speed_up).collect();
    for (source, &ratio) in sources.iter().zip(&ratios) {
        if ratio < SLOWER {
            println!("{} runs at {ratio:.2} of its unfused speed", source.name());
            arguments.keep.iter().try_for_each(|folder| {
                std::fs::create_dir_all(folder)
                    .and_then(|()| std::fs::write(folder.join(source.name()), source.text()))
            })?;
        }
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
