//! Standard output and standard error. `println!` would panic on a closed pipe.

use std::fmt::Display;
use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use anyhow::Context;

pub const BAD: Style = AnsiColor::BrightRed.on_default().bold();

/// Prints a result and a newline. Colours are dropped unless a terminal wants them.
/// A closed pipe is no error, so that the exit status still gives the verdict.
pub fn say(text: impl Display) -> io::Result<()> {
    unless_closed(writeln!(anstream::stdout().lock(), "{text}"))
}

/// The outcome of a write, where a closed pipe counts as done.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Prints the one object of `--json`.
pub fn json(value: &serde_json::Value) -> io::Result<()> {
    unless_closed(writeln!(io::stdout().lock(), "{value}"))
}

/// Prints a message and a newline on standard error.
pub fn tell(text: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(anstream::stderr().lock(), "{text}");
}

/// Fails, before any work is done, if [`write`] could not write this file.
pub fn check_file(path: Option<&Path>) -> anyhow::Result<()> {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else { return Ok(()) };
    let tried = match path.metadata() {
        Ok(old) if old.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        // A device or a pipe is left alone until there is something for it.
        Ok(old) if !old.is_file() => Ok(()),
        Ok(_) => path.canonicalize().and_then(|path| takes_files(path.parent().unwrap_or(&path))),
        Err(_) => takes_files(Path::new(".").join(path).parent().unwrap_or(path)),
    };
    tried.with_context(|| format!("cannot write {}", path.display()))
}

/// Fails, before any work is done, if this folder could not be made and filled.
pub fn check_folder(path: &Path) -> anyhow::Result<()> {
    let from_here = Path::new(".").join(path);
    let nearest = from_here.ancestors().find(|folder| folder.exists()).unwrap_or(path);
    takes_files(nearest).with_context(|| format!("cannot write {}", path.display()))
}

fn takes_files(folder: &Path) -> io::Result<()> {
    tempfile::tempfile_in(folder).map(drop).map_err(|error| error.kind().into())
}

/// Writes bytes as they are: to the file, or to standard output for none or `-`.
/// An existing file is replaced only by a complete new one.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> anyhow::Result<()> {
    match path.filter(|path| *path != Path::new("-")) {
        Some(path) => write_with(path, |file| file.write_all(bytes)),
        None => {
            let mut stdout = io::stdout().lock();
            Ok(stdout.write_all(bytes).and_then(|()| stdout.flush())?)
        }
    }
}

/// Writes a file through a function. An existing file is replaced only by a complete new one.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let fill = |file: &File| {
        let mut writer = BufWriter::new(file);
        fill(&mut writer).and_then(|()| writer.flush())
    };
    let replace = || {
        // A new file has nothing to lose, and a device such as /dev/null must stay what it is.
        let Some(old) = path.metadata().ok().filter(Metadata::is_file) else {
            return fill(&File::create(path)?);
        };
        let path = path.canonicalize()?;
        let new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        fill(new.as_file())?;
        new.as_file().set_permissions(old.permissions())?;
        new.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
