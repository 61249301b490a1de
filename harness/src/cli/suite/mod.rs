//! Checks of many programs: a folder, a split file, or lit tests by their RUN lines.

mod changed;
mod expected;
mod run_lines;
mod summary;
mod untouched;

use std::path::PathBuf;

use affirun::lit::Skip;
use affirun_campaign::Judged;
pub use expected::Expected;
pub use run_lines::RunLines;
pub use summary::Summary;

/// What became of one program.
pub struct Entry {
    name: String,
    /// Set for a part of a lit test.
    origin: Option<Origin>,
    result: Checked,
}

/// What names a part of a lit test, however its lines move.
#[derive(Clone)]
struct Origin {
    file: PathBuf,
    /// Its first function.
    function: String,
    /// The flags of the RUN line.
    flags: String,
    /// Whether the compiler accepted it and gave something else, or failed on it.
    is_changed: bool,
}

enum Checked {
    Judged(Box<Judged>),
    /// Nothing could be run, for the reason of this name; and the op that is to blame.
    Unjudged {
        reason: &'static str,
        message: String,
        op: Option<String>,
    },
    Unchanged,
    Skipped(Skip),
    Error(anyhow::Error),
}

impl Entry {
    pub fn new(name: String, judged: anyhow::Result<Judged>) -> Self {
        Self {
            name,
            origin: None,
            result: judged.map_or_else(Checked::Error, |it| Checked::Judged(it.into())),
        }
    }
}

/// The op that starts on a line of a module's text, with its dialect.
fn op_on(line: &str) -> Option<String> {
    let name = affirun_oracle::op_name(line).0;
    (!name.is_empty()).then(|| if name.contains('.') { name.into() } else { format!("func.{name}") })
}
