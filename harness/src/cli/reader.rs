//! Reading a program, with a command as the front end for what we cannot read ourselves.

use std::path::Path;

use affirun::{Diagnostic, ReadError, Source};
use affirun_driver::{Command, Unread};
use affirun_ir::Module;
use anyhow::anyhow;

use super::flags::FileFlags;

/// Reads files within limits.
pub struct Reader<'a> {
    pub files: &'a FileFlags,
    /// The commands that may be asked, each without its passes.
    pub front_ends: Vec<&'a Command>,
}

/// A verified module, and the text that its positions point into.
pub struct Loaded {
    pub source: Source,
    pub module: Module,
}

impl Reader<'_> {
    /// A file's text. For bytecode, that is what a front end prints.
    pub fn read(&self, path: &Path) -> anyhow::Result<Source> {
        Source::read_with(path, self.files.max_file_size, |name, bytes| match self.front_ends.first() {
            Some(command) => command.disassemble(bytes).map_err(|why| anyhow!("cannot read {name}: {why}")),
            None => Err(ReadError::Bytecode(name.into()).into()),
        })
    }

    /// Parses and verifies a text. The error holds an [`Unread`] if a front end accepts what we do not.
    pub fn parse(&self, source: &Source) -> anyhow::Result<Loaded> {
        let error = match self.files.parse(source) {
            Ok(module) => return Ok(Loaded { source: source.clone(), module }),
            Err(error) if error.downcast_ref().is_some_and(Diagnostic::is_limit) => return Err(error),
            Err(error) => error,
        };
        for tool in self.front_ends.iter().filter_map(|command| command.without_passes()) {
            match tool.parse(source.text()) {
                Ok(parsed) => {
                    let source = Source::new(format!("{}, respelt", source.name()), parsed.text);
                    return Ok(Loaded { source, module: parsed.module });
                }
                Err(unread @ Unread::Unreadable(_)) => {
                    return Err(anyhow::Error::new(unread).context(format!("cannot read {}", source.name())));
                }
                Err(Unread::Failed(_)) => {}
            }
        }
        Err(error)
    }

    /// What `lowering` makes of a text, if there is one, and else the text itself.
    pub fn lower(&self, source: &Source, lowering: Option<&Command>) -> anyhow::Result<Loaded> {
        let Some(lowering) = lowering else { return self.parse(source) };
        match lowering.parse(source.text()) {
            Ok(parsed) => {
                let source = Source::new(format!("{}, lowered", source.name()), parsed.text);
                Ok(Loaded { source, module: parsed.module })
            }
            // Where the text is at fault, our own error shows the place.
            Err(unread) => self
                .parse(source)
                .and(Err(anyhow::Error::new(unread).context(format!("cannot lower {}", source.name())))),
        }
    }
}

/// What a report says of `--lower-with`.
pub fn lowering_note(lowering: &Command) -> String {
    format!("lowered with `{lowering}`, which can hide a fault or add one")
}
