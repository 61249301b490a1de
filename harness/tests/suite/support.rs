//! What the tests share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// How a run of the binary ended.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Standard output, read as JSON.
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }
}

/// Runs the binary with this text on its standard input.
pub fn affirun(args: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_affirun"));
    command.args(args).env_remove("CLICOLOR_FORCE");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that fails early does not read its input.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// The folder of third-party files that `AFFIRUN_SHARED` names.
pub fn shared() -> PathBuf {
    std::env::var_os("AFFIRUN_SHARED").expect("AFFIRUN_SHARED names the shared folder").into()
}

/// The size of a sample: `AFFIRUN_SAMPLES`, or else the default.
pub fn samples(default: usize) -> usize {
    std::env::var("AFFIRUN_SAMPLES").map_or(default, |count| count.parse().unwrap())
}

/// Every `.mlir` file under a folder, sorted.
pub fn mlir_files(folder: &Path) -> Vec<PathBuf> {
    assert!(folder.is_dir(), "{} is no folder", folder.display());
    affirun::mlir_files(folder).unwrap()
}

/// A module that must be valid.
pub fn parse(text: &str) -> affirun_ir::Module {
    affirun::Source::new("test.mlir", text).parse().unwrap_or_else(|error| panic!("{error}"))
}

/// Writes a shell script into a folder, and gives the command that runs it.
pub fn script(folder: &Path, name: &str, body: &str) -> String {
    std::fs::write(folder.join(name), body).unwrap();
    shell_words::join(["sh", folder.join(name).to_str().unwrap()])
}

/// Starts the binary, sends it SIGTERM once `ready` is a file, and gives its status.
pub fn terminated(args: &[&str], ready: &Path) -> Option<i32> {
    let mut child =
        Command::new(env!("CARGO_BIN_EXE_affirun")).args(args).stderr(Stdio::null()).spawn().unwrap();
    while !ready.exists() {
        assert_eq!(child.try_wait().unwrap(), None, "it ended by itself");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap().success());
    child.wait().unwrap().code()
}
