//! The bodies of the cargo-fuzz targets that check the in-repo pass.

mod mutate;

use std::fmt;

use affirun_campaign::Variants;
use affirun_fusion::{Mode, Options};
use affirun_generate::Generated;
use affirun_interp::{StubKind, Stubs};
use affirun_ir::Module;
use arbitrary::{Arbitrary, Unstructured};
pub use mutate::mutate;

use crate::{Feature, Features, Program, Report, Settings, Transform};

/// How many bytes of a generated case stand for the options.
const OPTION_BYTES: usize = 8;
/// Real files hold loops that would take minutes.
const MOST_STEPS: u64 = 200_000;

/// A module and how to fuse and check it. `Debug` prints it as a file that the `mutate` target reads.
#[derive(Clone)]
#[non_exhaustive]
pub struct Case {
    /// The source.
    pub module: Module,
    /// The pass's options.
    pub options: Options,
    /// The stub for every external function.
    pub stub: StubKind,
}

impl Case {
    /// The case behind an input of the `differential` or the `mutate` target.
    pub fn from_artifact(bytes: &[u8]) -> Self {
        Self::parse(bytes).unwrap_or_else(|| Self::generate(bytes))
    }

    /// The case that the `differential` target makes of any bytes.
    pub fn generate(bytes: &[u8]) -> Self {
        let (options, program) = bytes.split_at(OPTION_BYTES.min(bytes.len()));
        let program = Program::from_bytes(program, Features::default().with(Feature::UnknownOps));
        Self { options: draw_options(options), stub: program.stub(), module: program.module }
    }

    /// Case number `index` of the sequence that `seed` stands for: that program, under random options.
    pub fn seeded(seed: u64, index: u64, allowed: Features) -> Self {
        let program = Program::seeded(seed, index, allowed);
        Self { options: seeded_options(seed, index), stub: program.stub(), module: program.module }
    }

    /// The case in a valid MLIR file with a function, under its `// options:` and `// stubs:` lines if it has them.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        let module = affirun_ir::parse(&text).ok().filter(|module| module.funcs().next().is_some())?;
        affirun_ir::verify(&module).ok()?;
        let header = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        let options = header("// options:").and_then(|options| options.parse().ok()).unwrap_or_default();
        let stub = header("// stubs:").and_then(|kind| kind.parse().ok()).unwrap_or_default();
        Some(Self { module, options, stub })
    }

    /// How it is checked.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::campaign();
        settings.stubs = Stubs::new().with_default(self.stub);
        settings.alias_args = self.options.args_may_alias;
        settings.limits.steps = MOST_STEPS;
        settings
    }

    /// Fuses it, and compares.
    pub fn check(&self) -> Report {
        crate::check(&self.module, &Transform::fusion(self.options.clone()), &self.settings())
    }

    /// # Panics
    /// If the pass gets it wrong, with what differs and a command that shows it again.
    pub fn assert_fused_right(&self) {
        let report = self.check();
        assert!(!report.verdict().is_finding(), "{report}\n\nReplay it with:\n\n{}\n", self.replay());
    }

    /// A shell command that checks it as [`Case::check`] does, and more thoroughly.
    pub fn replay(&self) -> String {
        let options = self.options.to_string();
        let alias = if self.options.args_may_alias { " --alias-args" } else { "" };
        let flags = format!("--fusion {} --stub {}{alias}", shell_words::quote(&options), self.stub);
        format!("affirun check - {flags} <<'END_OF_MLIR'\n{}END_OF_MLIR", self.module)
    }
}

/// The in-repo pass, under other options for each program of a campaign.
pub const ALL_OPTIONS: Variants = Variants {
    name: "affirun opt --affine-loop-fusion=<drawn>",
    draw: |seed, index| Transform::fusion(seeded_options(seed, index)).into(),
};

/// The options that go with program number `index` of a seed.
fn seeded_options(seed: u64, index: u64) -> Options {
    draw_options(&fastrand::Rng::with_seed(!seed ^ index).u64(..).to_le_bytes())
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self::generate(input.bytes(input.len().min(OPTION_BYTES + Generated::BYTES))?))
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "// options: {}\n// stubs: {}\n{}", self.options, self.stub, self.module)
    }
}

/// The input of the `mutate` target: a case, unless the bytes are no valid MLIR.
pub struct File(pub Option<Case>);

impl<'a> Arbitrary<'a> for File {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self(Case::parse(input.bytes(input.len())?)))
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(case) => case.fmt(f),
            None => f.write_str("// not a valid module with a function"),
        }
    }
}

/// The mutator of the `differential` target: it changes a few of the first `size` bytes of `data`, and gives
/// the new size.
///
/// Each part of a program has its fixed place in the bytes, so none are inserted or removed, and an input
/// that is too short to decide every part is first filled up.
pub fn mutate_choices(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let full = (OPTION_BYTES + Generated::BYTES).min(most).min(data.len());
    if full == 0 {
        return 0;
    }
    rng.fill(&mut data[size.min(full)..full]);
    // Most bytes decide nothing in a given program, so that changing only one would mostly be a waste.
    for _ in 0..rng.usize(1..=8) {
        let reach = if rng.bool() { full } else { full.min(OPTION_BYTES + Generated::HEAD) };
        let start = rng.usize(..reach);
        let end = full.min(start + (1 << rng.u32(..if reach == full { 9 } else { 2 })));
        rng.fill(&mut data[start..end]);
    }
    full
}

/// Zero bytes, and missing ones, give the defaults.
fn draw_options(bytes: &[u8]) -> Options {
    let byte = |position: usize| usize::from(bytes.get(position).copied().unwrap_or(0));
    let mut options = Options::default();
    options.mode = [Mode::Greedy, Mode::Greedy, Mode::Producer, Mode::Sibling][byte(0) / 64];
    options.maximal = byte(1) >= 150;
    options.compute_tolerance =
        [options.compute_tolerance, 0.0, 2.0, 100.0][(byte(2) / 32).saturating_sub(4)];
    options.args_may_alias = byte(3) >= 230;
    if byte(4) >= 230 {
        (options.fast_mem_space, options.local_buf_threshold) = (Some(2), (byte(5) / 86) as u64);
    }
    options.schedule = byte(6) < 245;
    // On a tiny machine, the short loops of a generated program are peeled, jammed and tiled too.
    if byte(6) >= 128 {
        options.vector_bytes = [4, 4, 8, 16][byte(7) % 4];
        options.cache_bytes = [1, 8, 32, 128][byte(7) / 4 % 4];
        options.unroll_threshold = [0, 0, 0, 20][byte(7) / 16 % 4];
        options.negligible_cycles = [0, 0, 0, 3][byte(7) / 64];
    }
    options
}
