//! Processor time, which other work on the machine disturbs far less than the time on the wall.

use std::time::Duration;

/// Whose processor time to count.
#[derive(Clone, Copy, Debug)]
pub enum Clock {
    /// That of this process.
    Own,
    /// That of the processes that it has waited for.
    Children,
}

impl Clock {
    /// What `work` gives, and how long it took.
    pub fn time<T>(self, work: impl FnOnce() -> T) -> (T, Duration) {
        let before = self.now();
        let result = work();
        (result, self.now().saturating_sub(before))
    }

    #[cfg(unix)]
    fn now(self) -> Duration {
        use nix::sys::resource::{UsageWho, getrusage};
        use nix::sys::time::TimeValLike;
        let who = match self {
            Self::Own => UsageWho::RUSAGE_SELF,
            Self::Children => UsageWho::RUSAGE_CHILDREN,
        };
        let usage = getrusage(who).expect("a process may ask for its own usage");
        Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds().unsigned_abs())
    }

    /// Only the wall clock is at hand here.
    #[cfg(not(unix))]
    fn now(self) -> Duration {
        std::time::UNIX_EPOCH.elapsed().unwrap_or_default()
    }
}
