//! One child process: its input and output, its limits, and the promise that it does not outlive us.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

/// The most that a command may write on its standard output.
pub(crate) const OUTPUT_LIMIT: usize = 256 << 20;
/// How much is kept of the start of its standard error, and as much again of the end.
const LOG_LIMIT: usize = 1 << 20;
const POLL: Duration = Duration::from_millis(20);

/// When long work is to end early: at a deadline, or once a flag is raised. The default is never.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    flag: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Stop {
    /// Stops once `flag` is true. A signal handler may raise it.
    pub fn on(flag: Arc<AtomicBool>) -> Self {
        Self { flag, deadline: None }
    }

    /// Stops as this does, and after `time` from now at the latest.
    pub fn within(&self, time: Duration) -> Self {
        let deadline = self.deadline.into_iter().chain(Instant::now().checked_add(time)).min();
        Self { flag: self.flag.clone(), deadline }
    }

    #[doc(hidden)]
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Whether it is time to stop.
    pub fn is_reached(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// How a process ended.
#[derive(Clone, Copy, Debug)]
pub(crate) enum End {
    Exited(ExitStatus),
    TimedOut,
    TooMuchOutput,
    Stopped,
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub end: End,
    pub output: Vec<u8>,
    pub log: String,
}

/// Text as tools write it, perhaps with a byte order mark.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// How long a process may take.
pub(crate) struct Patience<'a> {
    /// The longest that it may go without writing to its standard output.
    pub silence: Duration,
    pub total: Duration,
    pub stop: &'a Stop,
}

enum Data {
    Output(Vec<u8>),
    Log(Vec<u8>),
}

/// Runs `command` on `input`. When this returns, it and all that it started are dead.
pub(crate) fn run(command: &mut Command, input: &[u8], patience: &Patience) -> io::Result<Finished> {
    if patience.stop.is_reached() {
        return Ok(Finished { end: End::Stopped, output: Vec::new(), log: String::new() });
    }
    let mut group = Group::around(command)?;
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let data = connect(&mut child, input.to_owned());
    let (mut output, mut log) = (Vec::new(), Vec::new());
    let started = Instant::now();
    let mut last_output = started;
    let mut exited: Option<(ExitStatus, Instant)> = None;
    let end = loop {
        let received = data.recv_timeout(POLL);
        let closed = matches!(received, Err(RecvTimeoutError::Disconnected));
        match received {
            Ok(Data::Output(bytes)) => {
                output.extend(bytes);
                last_output = Instant::now();
            }
            Ok(Data::Log(bytes)) => keep_both_ends(&mut log, &bytes),
            Err(_) => {}
        }
        if exited.is_none() {
            let status = if closed { child.wait_timeout(POLL)? } else { child.try_wait()? };
            exited = status.map(|status| (status, Instant::now()));
        }
        match exited {
            _ if output.len() > OUTPUT_LIMIT => break End::TooMuchOutput,
            // What it left in the background may hold the pipes open for ever.
            Some((status, at)) if closed || at.elapsed() > 100 * POLL => break End::Exited(status),
            Some((_, at)) if at.elapsed() > 10 * POLL => group.kill(),
            Some(_) => {}
            None if patience.stop.is_reached() => break End::Stopped,
            None if last_output.elapsed() > patience.silence || started.elapsed() > patience.total => {
                break End::TimedOut;
            }
            None => {}
        }
    };
    drop(group);
    child.kill()?;
    child.wait()?;
    Ok(Finished { end, output, log: decode(&log) })
}

/// The output of a command that succeeds, or else why it did not.
pub fn pipe(words: &[String], input: &str, timeout: Duration) -> Result<String, String> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let patience = Patience { silence: timeout, total: timeout, stop: &Stop::default() };
    let finished = run(&mut command, input.as_bytes(), &patience).map_err(|error| error.to_string())?;
    match finished.end {
        End::Exited(status) if status.success() => Ok(decode(&finished.output)),
        End::Exited(status) => {
            let error = finished.log.lines().find(|line| line.to_lowercase().contains("error"));
            Err(error.map_or_else(|| status.to_string(), String::from))
        }
        _ => Err("it took too long or printed too much".into()),
    }
}

/// Feeds and drains the child on threads of their own, so that no full pipe can block it or us.
fn connect(child: &mut Child, input: Vec<u8>) -> mpsc::Receiver<Data> {
    fn drain(pipe: Option<impl Read + Send + 'static>, sender: SyncSender<Data>, wrap: fn(Vec<u8>) -> Data) {
        let Some(mut pipe) = pipe else { return };
        thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                if sender.send(wrap(buffer[..count].to_vec())).is_err() {
                    break;
                }
            }
        });
    }
    let (sender, receiver) = mpsc::sync_channel(64);
    if let Some(mut stdin) = child.stdin.take() {
        // A command need not read its input: what it writes is judged all the same.
        thread::spawn(move || stdin.write_all(&input).ok());
    }
    drain(child.stdout.take(), sender.clone(), Data::Output);
    drain(child.stderr.take(), sender, Data::Log);
    receiver
}

/// The first error is at the start of a log and the stack at its end.
fn keep_both_ends(log: &mut Vec<u8>, bytes: &[u8]) {
    log.extend(bytes);
    if log.len() > 3 * LOG_LIMIT {
        log.drain(LOG_LIMIT..log.len() - LOG_LIMIT);
    }
}

/// A process group that dies with us, even if we are killed outright.
///
/// Its leader only waits for the end of a pipe that we hold, which the kernel closes however we go, and
/// then kills the group. Being a group of its own also keeps the terminal's Ctrl-C from looking like a crash.
#[cfg(unix)]
struct Group(Child);

#[cfg(unix)]
impl Group {
    fn around(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        let leader = Command::new("/bin/sh")
            .args(["-c", "read line; kill -s KILL 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(leader.id().cast_signed());
        Ok(Self(leader))
    }

    fn kill(&mut self) {
        use nix::sys::signal::{Signal, killpg};
        // The leader is not reaped before the drop, so its number is still ours. It may be dead already.
        killpg(nix::unistd::Pid::from_raw(self.0.id().cast_signed()), Signal::SIGKILL).ok();
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        self.0.wait().ok();
    }
}

#[cfg(not(unix))]
struct Group;

#[cfg(not(unix))]
impl Group {
    fn around(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    fn kill(&mut self) {}
}

/// The name of the signal that ended a process, also where a wrapper reports it: a shell as 128 plus its
/// number, Python as 256 less it.
#[cfg(unix)]
pub(crate) fn fatal_signal(status: ExitStatus) -> Option<String> {
    use nix::sys::signal::Signal::{self, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSEGV, SIGTRAP};
    use std::os::unix::process::ExitStatusExt;
    let signal = Signal::try_from(status.signal().or_else(|| Some(status.code()? - 128))?).ok();
    // Other statuses near 256, such as that of `exit(-1)`, are plain errors.
    let mut faults = [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV].into_iter();
    let signal = signal.or_else(|| faults.find(|&fault| status.code() == Some(256 - fault as i32)))?;
    Some(signal.as_str().to_owned())
}

/// The exception that ended a process.
#[cfg(not(unix))]
pub(crate) fn fatal_signal(status: ExitStatus) -> Option<String> {
    status.code().filter(|&code| code < 0).map(|code| format!("exception {code:#x}"))
}
