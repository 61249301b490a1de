//! The known bugs of MLIR's passes, built in from the files in `cases/`.

mod citation;
mod live;
mod recording;

use affirun_driver::Pass;
use affirun_fusion::Options;
pub use citation::cite;
pub use live::Build;
pub use recording::Recording;

use crate::Source;

const FUSION: &str = "affine-loop-fusion";
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// A program that shows one cause, described by the `// key: value` lines at its top.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    name: &'static str,
    text: &'static str,
}

impl Case {
    /// Every case, in order of name.
    pub fn all() -> impl Iterator<Item = Self> {
        FILES.iter().filter_map(|&(file, text)| Some(Self { name: file.strip_suffix(".mlir")?, text }))
    }

    /// The cases that a name, or the number or address of a public report, stands for.
    /// A part of a name will do when nothing has the whole.
    pub fn find(key: &str) -> Vec<Self> {
        let key = key.trim_start_matches('#').trim_end_matches(".mlir");
        let is_report = |address: &str| address == key || address.rsplit('/').next() == Some(key);
        let exact: Vec<_> =
            Self::all().filter(|case| case.name == key || case.report().is_some_and(is_report)).collect();
        if exact.is_empty() && !key.is_empty() {
            Self::all().filter(|case| case.name.contains(key)).collect()
        } else {
            exact
        }
    }

    /// Its file's name without `.mlir`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The program.
    pub fn source(&self) -> Source {
        Source::new(format!("{}.mlir", self.name), self.text)
    }

    /// The program as it is run: lowered or respelt by MLIR, and recorded so, if the case needs that.
    pub fn program(&self) -> Source {
        let recorded = self.recording().and_then(|recording| recording.program());
        recorded.map_or_else(
            || self.source(),
            |text| Source::new(format!("{}.mlir, as it is run", self.name), text),
        )
    }

    /// What MLIR does wrong, in a sentence.
    pub fn cause(&self) -> &'static str {
        self.field("cause").unwrap_or_default()
    }

    /// The address of the public report, if there is one.
    pub fn report(&self) -> Option<&'static str> {
        self.field("report")
    }

    /// The value for `--pass-pipeline`, as MLIR 22 spells it.
    pub fn pipeline(&self) -> &'static str {
        self.field("pipeline").unwrap_or_default()
    }

    /// What each release of MLIR is known to do with it: `correct`, `missed`, `miscompile`, `crash`, `invalid-ir` or `n/a`.
    pub fn releases(&self) -> impl Iterator<Item = (u32, &'static str)> {
        header(self.text).filter_map(|(key, value)| Some((key.strip_prefix("mlir-")?.parse().ok()?, value)))
    }

    /// The release to record: the newest that gets it wrong, or else the newest that misses the fusion, or the newest.
    pub fn release(&self) -> Option<u32> {
        let fault =
            |known| (!matches!(known, "correct" | "missed" | "n/a"), known == "missed", known != "n/a");
        self.releases().max_by_key(|&(release, known)| (fault(known), release)).map(|(release, _)| release)
    }

    /// What that release did with it.
    pub fn recording(&self) -> Option<Recording> {
        let name = self.recording_name();
        FILES.iter().find(|(file, _)| *file == name).map(|(_, text)| Recording::new(*text))
    }

    /// The file in which the recording is kept.
    pub fn recording_name(&self) -> String {
        format!("{}.out", self.name)
    }

    /// The options that its pipeline gives the fusion pass; the default ones if it is about another pass.
    pub fn fusion_options(&self) -> Options {
        let fusion = self.passes().into_iter().find(|pass| pass.name() == FUSION);
        fusion.and_then(|pass| pass.options.join(" ").parse().ok()).unwrap_or_default()
    }

    fn passes(&self) -> Vec<Pass> {
        Pass::parse_all(self.pipeline()).unwrap_or_default()
    }

    fn field(&self, name: &str) -> Option<&'static str> {
        header(self.text).find(|(key, _)| *key == name).map(|(_, value)| value)
    }
}

fn header(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().map_while(|line| line.strip_prefix("// ")).filter_map(|line| line.split_once(": "))
}
