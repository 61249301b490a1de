//! Times memory-bound pipelines under `mlir-runner -O3`: unfused, fused by MLIR, and fused by us.
//!
//!     cargo run --release --example fused_speed -- [MLIR_OPT]

use affirun::measure::Census;
use affirun::{Outcome, Runner, Transform};
use affirun_ir::Module;
use anyhow::{Context, Result, bail, ensure};

/// Calls `@kernel` again and again, and prints the shortest time and a checksum.
const DRIVER: &str = include_str!("pipelines/driver.mlir");
const PIPELINES: [(&str, &str); 6] = [
    ("elementwise", include_str!("pipelines/elementwise.mlir")),
    ("blur", include_str!("pipelines/blur.mlir")),
    ("stencil-chain", include_str!("pipelines/stencil-chain.mlir")),
    ("row-normalisation", include_str!("pipelines/row-normalisation.mlir")),
    ("sibling-reductions", include_str!("pipelines/sibling-reductions.mlir")),
    ("edge-mask", include_str!("pipelines/edge-mask.mlir")),
];

fn main() -> Result<()> {
    let mlir_opt = std::env::args().nth(1).unwrap_or_else(|| "mlir-opt-22".into());
    let runner = Runner::beside(&mlir_opt)?.optimised();
    let passes = [
        Transform::command(&format!("{mlir_opt} --affine-loop-fusion"))?,
        Transform::fusion(Default::default()),
    ];
    println!(
        "| pipeline | unfused | MLIR | ours | speed-up over MLIR | temporaries left, MLIR | ours |\n|---|---|---|---|---|---|---|"
    );
    let mut product = 1.0;
    for (name, kernel) in PIPELINES {
        let source = affirun_ir::parse(&format!("{kernel}{DRIVER}"))?;
        let (theirs, ours) = (fused(&passes[0], &source)?, fused(&passes[1], &source)?);
        let (plain_time, checksum) = time(&runner, &source)?;
        let ((their_time, their_checksum), (our_time, our_checksum)) =
            (time(&runner, &theirs)?, time(&runner, &ours)?);
        ensure!(our_checksum == checksum, "our fusion of {name} computes something else");
        let note = if their_checksum == checksum { "" } else { " (wrong)" };

        let driver = Census::of(&affirun_ir::parse(DRIVER)?).temporary_bytes;
        let bytes = |module| (Census::of(module).temporary_bytes - driver) as f64;
        let [their_share, our_share] = [&theirs, &ours].map(|module| 100.0 * bytes(module) / bytes(&source));
        let speed_up = their_time / our_time;
        product *= speed_up;
        println!(
            "| {name} | {plain_time:.1} ms | {their_time:.1} ms{note} | {our_time:.1} ms | {speed_up:.2} | {their_share:.2}% | {our_share:.2}% |"
        );
    }
    println!("\nGeometric mean of the speed-ups: {:.2}", product.powf(1.0 / PIPELINES.len() as f64));
    Ok(())
}

fn fused(pass: &Transform, source: &Module) -> Result<Module> {
    match pass.apply(source) {
        Outcome::Output(output) => Ok(output.module),
        failure => bail!("{pass} gave no output: {failure:?}"),
    }
}

/// The milliseconds of one call, and the checksum.
fn time(runner: &Runner, module: &Module) -> Result<(f64, String)> {
    let printed = runner.run(&module.to_string())?;
    let (seconds, checksum) = printed.split_once('\n').context("the driver prints two lines")?;
    Ok((seconds.parse::<f64>()? * 1e3, checksum.into()))
}
