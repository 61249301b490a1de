//! Compares what our pass and MLIR's leave of the same programs: nests, temporaries and wrong answers.
//!
//!     cargo run --release --example versus -- [--mlir-opt PROGRAM] [--programs N] [FOLDER]...

use std::path::{Path, PathBuf};

use affirun::measure::{Census, lift_allocations};
use affirun::{Features, Outcome, Program, Settings, Source, Transform, Verdict, judge};
use affirun_ir::Module;
use anyhow::{Result, anyhow};
use clap::Parser;

#[derive(Parser)]
struct Arguments {
    /// Folders of MLIR files, each compared as it is and with its local buffers lifted to arguments
    folders: Vec<PathBuf>,
    #[arg(long, default_value = "mlir-opt-22")]
    mlir_opt: String,
    /// How many programs to generate
    #[arg(long, default_value_t = 2_000)]
    programs: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// What one pass made of one program.
struct Fused {
    verdict: Verdict,
    census: Census,
}

impl Fused {
    fn is_wrong(&self) -> bool {
        !matches!(self.verdict, Verdict::Agree | Verdict::Inconclusive)
    }
}

struct Row {
    name: String,
    source: Census,
    ours: Fused,
    theirs: Fused,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mlir = format!("{} --allow-unregistered-dialect --affine-loop-fusion", arguments.mlir_opt);
    let passes = [Transform::fusion(Default::default()), Transform::command(&mlir)?];
    println!("Counts leave out the programs that MLIR gets wrong. Pairs are ours/MLIR's.\n");
    println!(
        "| programs | count | wrong | nests | nests removed | bytes of temporaries | bytes left |\n|---|---|---|---|---|---|---|"
    );

    let generated = (0..arguments.programs)
        .map(|index| (index.to_string(), Program::seeded(arguments.seed, index, Features::default()).module));
    let mut wrong = print_totals("generated", &compare(&passes, generated.collect()));
    let mut notes = Vec::new();
    for folder in &arguments.folders {
        let (title, files) =
            (folder.file_name().unwrap_or_default().display().to_string(), read_folder(folder)?);
        let lifted = files.iter().map(|(name, module)| (name.clone(), lift_allocations(module))).collect();
        for (title, programs) in [(title.clone(), files), (format!("{title}, lifted"), lifted)] {
            let rows = compare(&passes, programs);
            wrong += print_totals(&title, &rows);
            notes.extend(
                rows.iter()
                    .filter(|row| row.ours.is_wrong() || row.ours.census.nests > row.theirs.census.nests)
                    .map(|row| {
                        let [ours, theirs] = [&row.ours, &row.theirs]
                            .map(|fused| format!("{} ({})", fused.census.nests, fused.verdict.name()));
                        format!(
                            "- {title}: {}: {} nests, ours {ours}, MLIR's {theirs}",
                            row.name, row.source.nests
                        )
                    }),
            );
        }
    }
    println!("\nFiles in which we leave more nests, or are wrong:\n{}", notes.join("\n"));
    if wrong == 0 { Ok(()) } else { Err(anyhow!("our pass is wrong on {wrong} programs")) }
}

fn read_folder(folder: &Path) -> Result<Vec<(String, Module)>> {
    let load = |path: PathBuf| {
        let module = Source::read(&path, u64::MAX)?.parse().map_err(|error| anyhow!("{error}"))?;
        Ok((path.file_name().unwrap_or_default().display().to_string(), module))
    };
    affirun::mlir_files(folder)?.into_iter().map(load).collect()
}

fn compare(passes: &[Transform; 2], programs: Vec<(String, Module)>) -> Vec<Row> {
    let (names, modules): (Vec<_>, Vec<_>) = programs.into_iter().unzip();
    let mut settings = Settings::campaign();
    settings.trials = settings.trials.max(4);
    let [ours, theirs] = passes.each_ref().map(|pass| {
        let fused = modules.iter().zip(pass.apply_batch(&modules)).map(|(source, outcome)| Fused {
            verdict: judge(source, &outcome, &settings).verdict(),
            census: Census::of(if let Outcome::Output(output) = &outcome { &output.module } else { source }),
        });
        fused.collect::<Vec<_>>()
    });
    let rows = names.into_iter().zip(&modules).zip(ours.into_iter().zip(theirs));
    rows.map(|((name, module), (ours, theirs))| Row { name, source: Census::of(module), ours, theirs })
        .collect()
}

/// Prints one line of the table, and gives the number of programs that we get wrong.
fn print_totals(title: &str, rows: &[Row]) -> usize {
    let fair = || rows.iter().filter(|row| !row.theirs.is_wrong());
    let source: Census = fair().map(|row| row.source).sum();
    let [ours, theirs]: [Census; 2] =
        [fair().map(|row| row.ours.census).sum(), fair().map(|row| row.theirs.census).sum()];
    let pair = |[ours, theirs]: [f64; 2]| match theirs {
        0.0 => format!("{ours}/{theirs}"),
        _ => format!("{ours}/{theirs} = {:.2}", ours / theirs),
    };
    let wrong = rows.iter().filter(|row| row.ours.is_wrong()).count();
    println!(
        "| {title} | {} | {wrong}/{} | {} | {} | {} | {} |",
        rows.len(),
        rows.len() - fair().count(),
        source.nests,
        pair([ours, theirs].map(|census| source.nests as f64 - census.nests as f64)),
        source.temporary_bytes,
        pair([ours, theirs].map(|census| census.temporary_bytes as f64)),
    );
    wrong
}
