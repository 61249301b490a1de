//! Signs of life from a long run, on standard error.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use affirun::Progress;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use super::output;

/// A line that a terminal redraws, and that goes when this is dropped. A log gets a line now and then.
pub struct Activity(ProgressBar);

impl Activity {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("a valid template");
        Self(ProgressBar::new_spinner().with_style(style))
    }

    /// What shows the steps of runs, once they have taken a while.
    pub fn progress(&self) -> Progress {
        let (bar, logged) = (self.0.clone(), Mutex::new(Instant::now()));
        Progress::new(move |steps| {
            let message = format!("running: {} steps", HumanCount(steps));
            let mut logged = logged.lock().expect("no holder panics");
            if !bar.is_hidden() && bar.elapsed() > Duration::from_millis(500) {
                bar.set_message(message);
            } else if bar.is_hidden() && logged.elapsed() > Duration::from_secs(3) {
                *logged = Instant::now();
                output::tell(message);
            }
        })
    }

    /// Prints without getting mixed up with the line.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
