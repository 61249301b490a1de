//! The processor time, time by the clock and peak memory of one process.
//!
//! The system reports only the highest peak among all of a process's children. So each command gets a parent
//! of its own: this program, started again with [`FLAG`].

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use affirun::bench::Clock;
use anyhow::{Context, Result, ensure};

pub const FLAG: &str = "--meter";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usage {
    pub time: Duration,
    pub wall: Duration,
    pub peak_bytes: u64,
    pub output: String,
}

/// Runs a command, which must end with status 0 or, for a finding, 1.
pub fn once(words: &[&str]) -> Result<Usage> {
    let ran = Command::new(std::env::current_exe()?).arg(FLAG).args(words).output()?;
    let log = String::from_utf8_lossy(&ran.stderr);
    ensure!(ran.status.success(), "`{}` failed: {log}", shell_words::join(words));
    let (time, wall, peak_bytes) = serde_json::from_str(log.lines().last().unwrap_or_default())?;
    Ok(Usage { time, wall, peak_bytes, output: String::from_utf8(ran.stdout)? })
}

/// The quickest of a few runs.
pub fn best(words: &[&str]) -> Result<Usage> {
    affirun::bench::least(|| once(words))
}

/// The quickest of a few runs, by the clock.
pub fn best_by_clock(words: &[&str]) -> Result<Usage> {
    Ok(affirun::bench::least(|| once(words).map(|usage| (usage.wall, usage)))?.1)
}

/// The parent's part: runs the command, and adds its usage to standard error as a last line.
pub fn serve(words: &[OsString]) -> Result<()> {
    let (program, arguments) = words.split_first().context("no command")?;
    let start = Instant::now();
    let (status, time) =
        Clock::Children.time(|| Command::new(program).args(arguments).stdin(Stdio::null()).status());
    let wall = start.elapsed();
    let status = status.with_context(|| format!("cannot run {}", program.display()))?;
    let may_find = arguments.first().is_some_and(|word| word == "fuzz" || word == "check");
    ensure!(status.success() || may_find && status.code() == Some(1), "{status}");
    eprintln!("\n{}", serde_json::to_string(&(time, wall, peak_bytes()?))?);
    Ok(())
}

#[cfg(unix)]
fn peak_bytes() -> Result<u64> {
    use nix::sys::resource::{UsageWho, getrusage};
    let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    Ok(u64::try_from(getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss())? * unit)
}

#[cfg(not(unix))]
fn peak_bytes() -> Result<u64> {
    anyhow::bail!("peak memory is measured only on Unix")
}
