//! Generated programs, with their stubs in the interpreter's terms.

use std::fmt;

use affirun_generate::{Family, Features, Generated};
use affirun_interp::StubKind;
use affirun_ir::Module;
use arbitrary::{Arbitrary, Unstructured};

/// A generated module with one public function, `@kernel`. `Debug` prints it as MLIR.
///
/// ```
/// use affirun::{Feature, Features, Program};
///
/// let program = Program::seeded(7, 0, Features::default().without(Feature::Calls));
/// assert!(program.module.func("kernel").is_some());
/// assert!(!program.features().contains(Feature::Calls));
/// ```
#[derive(Clone)]
pub struct Program {
    /// The module.
    pub module: Module,
    features: Features,
    stub: Option<&'static str>,
}

impl Program {
    /// Affine program number `index` of the sequence that `seed` stands for, with none but the `allowed` features.
    pub fn seeded(seed: u64, index: u64, allowed: Features) -> Self {
        Self::new(Generated::seeded(seed, index, allowed))
    }

    /// As [`Program::seeded`], for any family.
    pub fn of_family(family: Family, seed: u64, index: u64, allowed: Features) -> Self {
        Self::new(Generated::of_family(family, seed, index, allowed, Features::NONE))
    }

    /// The affine program that any bytes stand for, with none but the `allowed` features.
    pub fn from_bytes(bytes: &[u8], allowed: Features) -> Self {
        Self::new(Generated::from_bytes(bytes, allowed))
    }

    fn new(generated: Generated) -> Self {
        Self { module: generated.module, features: generated.features, stub: generated.stub }
    }

    /// The features that it has.
    pub fn features(&self) -> Features {
        self.features
    }

    /// The stub to check it with, which was drawn with it. It is defined under the other kinds too.
    pub fn stub(&self) -> StubKind {
        affirun_campaign::stub_named(self.stub)
    }

    /// Whether it has external calls or unknown ops, so that the kind of stub matters.
    pub fn needs_stubs(&self) -> bool {
        self.stub.is_some()
    }
}

impl<'a> Arbitrary<'a> for Program {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self::from_bytes(input.bytes(input.len().min(Generated::BYTES))?, Features::default()))
    }

    fn size_hint(_depth: usize) -> (usize, Option<usize>) {
        (0, Some(Generated::BYTES))
    }
}

/// A program of any family, for a cargo-fuzz target. A [`Program`] made from bytes is always an affine one.
#[derive(Clone, Debug)]
pub struct AnyProgram(pub Program);

impl<'a> Arbitrary<'a> for AnyProgram {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let family = *input.choose(Family::ALL)?;
        Ok(Self(Program::new(Generated::of_bytes(
            family,
            input.bytes(input.len())?,
            Features::default(),
            Features::NONE,
        ))))
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Generated { module: self.module.clone(), features: self.features, stub: self.stub }.fmt(f)
    }
}
