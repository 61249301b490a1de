//! What `affirun bench` and the project's benchmarks share: workloads, a clock, and the timing of a
//! transform and of the code that it makes.

mod clock;
mod code;
mod kernel;
mod workloads;

use std::time::{Duration, Instant};

use affirun_ir::Module;
pub use clock::Clock;
pub use code::{CodeTiming, Heap, time_code};
pub use workloads::{Workload, matmul, tiled_matmul};

use crate::measure::Census;
use crate::{Outcome, Transform};

/// A measurement is repeated for this long, and the best time counts.
const PATIENCE: Duration = Duration::from_secs(1);
const MOST_RUNS: usize = 20;

/// What a transform took and did.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The least processor time of a few runs: of the whole process for a command, of the pass alone for ours.
    pub time: Duration,
    /// How many fewer nests its output has than its input.
    pub nests_removed: i64,
}

/// What `transform` makes of a verified module, which was parsed from `text`. The error says why it gave nothing.
pub fn output(transform: &Transform, module: &Module, text: &str) -> Result<Module, String> {
    match transform.apply_text(module, text) {
        Outcome::Output(output) => Ok(output.module),
        failure => Err(failure.complaint().unwrap_or_default()),
    }
}

/// Times `transform` on a verified module, which was parsed from `text`. The error says why it gave no output.
pub fn time(transform: &Transform, module: &Module, text: &str) -> Result<Timing, String> {
    let output = output(transform, module, text)?;
    let run = || match (transform.as_command(), transform.fusion_options()) {
        (Some(command), _) => match Clock::Children.time(|| command.print(&[], text)) {
            (Ok(_), time) => Ok(time),
            (Err(_), _) => Err("it fails on some runs and not on others".to_owned()),
        },
        (_, Some(options)) => {
            let mut copy = module.clone();
            Ok(Clock::Own.time(|| affirun_fusion::fuse(&mut copy, options)).1)
        }
        _ => Ok(Clock::Own.time(|| transform.apply(module)).1),
    };
    let nests_removed = Census::of(module).nests as i64 - Census::of(&output).nests as i64;
    Ok(Timing { time: least(run)?, nests_removed })
}

/// The least that `measure` gives in a few runs, or in one if that takes long.
pub fn least<T: Ord, E>(mut measure: impl FnMut() -> Result<T, E>) -> Result<T, E> {
    let started = Instant::now();
    let mut best = measure()?;
    for _ in (1..MOST_RUNS).take_while(|_| started.elapsed() < PATIENCE) {
        best = best.min(measure()?);
    }
    Ok(best)
}

/// A time to three figures, such as `12.3 ms`.
pub fn show_time(time: Duration) -> String {
    let (number, unit) = match time.as_secs_f64() {
        seconds @ 1.0.. => (seconds, "s"),
        seconds @ 1e-3.. => (seconds * 1e3, "ms"),
        seconds => (seconds * 1e6, "us"),
    };
    let decimals = usize::from(number < 100.0) + usize::from(number < 10.0);
    format!("{number:.decimals$} {unit}")
}
