//! Standard output and standard error. `println!` would panic on a closed pipe.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use anyhow::Context;

pub const BAD: Style = AnsiColor::BrightRed.on_default().bold();

/// Prints a result and a newline. Colours are dropped unless a terminal wants them.
/// A closed pipe is no error, so that the exit status still gives the verdict.
pub fn say(text: impl Display) -> io::Result<()> {
    match writeln!(anstream::stdout().lock(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Prints the one object of `--json`.
pub fn json(value: &serde_json::Value) -> io::Result<()> {
    say(value.to_string())
}

/// Prints a message and a newline on standard error.
pub fn tell(text: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(anstream::stderr().lock(), "{text}");
}

/// Writes bytes as they are: to the file, or to standard output for none or `-`.
/// An existing file is replaced only by a complete new one.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> anyhow::Result<()> {
    match path.filter(|path| *path != Path::new("-")) {
        Some(path) => replace(path, bytes).with_context(|| format!("cannot write {}", path.display())),
        None => {
            let mut stdout = io::stdout().lock();
            Ok(stdout.write_all(bytes).and_then(|()| stdout.flush())?)
        }
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A new file has nothing to lose, and a device such as /dev/null must stay what it is.
    let Some(old) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else {
        return fs::write(path, bytes);
    };
    let path = path.canonicalize()?;
    let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    new.write_all(bytes)?;
    new.as_file().set_permissions(old.permissions())?;
    new.persist(path)?;
    Ok(())
}
