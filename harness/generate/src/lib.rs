//! Random programs that are valid and defined for every input, made from bytes.

mod affine;
mod choices;
mod family;
mod features;
mod general;
mod schedule;

use std::fmt;

use affirun_ir::Module;
pub use family::{Family, UnknownFamily};
pub use features::{Feature, Features, UnknownFeature};

use choices::Choices;

/// A generated module with one public function, `@kernel`. `Debug` prints it as MLIR.
#[derive(Clone)]
pub struct Generated {
    /// The module.
    pub module: Module,
    /// The features that it has.
    pub features: Features,
    /// The name of the stub to check it with, if it has external calls or unknown ops. It is defined under
    /// the other kinds too.
    pub stub: Option<&'static str>,
}

impl Generated {
    /// How many of the first bytes bear on the program as a whole.
    pub const HEAD: usize = Choices::SWARM + affine::HEADER;
    /// The most bytes that a program is made from.
    pub const BYTES: usize = Self::HEAD + affine::BODY;

    /// Affine program number `index` of the sequence that `seed` stands for, with none but the `allowed` features.
    pub fn seeded(seed: u64, index: u64, allowed: Features) -> Self {
        Self::of_family(Family::Affine, seed, index, allowed, Features::NONE)
    }

    /// As [`Generated::seeded`], for any family. The `favoured` features are enabled whatever else is drawn.
    pub fn of_family(family: Family, seed: u64, index: u64, allowed: Features, favoured: Features) -> Self {
        let mut bytes = [0; Self::BYTES];
        let start = fastrand::Rng::with_seed(seed).u64(..) ^ index ^ (family as u64).rotate_right(8);
        fastrand::Rng::with_seed(start).fork().fill(&mut bytes);
        Self::of_bytes(family, &bytes, allowed, favoured)
    }

    /// The affine program that any bytes stand for, with none but the `allowed` features.
    pub fn from_bytes(bytes: &[u8], allowed: Features) -> Self {
        Self::of_bytes(Family::Affine, bytes, allowed, Features::NONE)
    }

    /// As [`Generated::from_bytes`], for any family.
    pub fn of_bytes(family: Family, bytes: &[u8], allowed: Features, favoured: Features) -> Self {
        match family {
            Family::Affine => affine::program(Choices::new(bytes, affine::features(), allowed, favoured)),
            Family::Schedule => schedule::program(bytes, allowed, favoured),
            _ => general::program(family, Choices::new(bytes, Feature::ALL, allowed, favoured)),
        }
    }
}

impl fmt::Debug for Generated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "// features: {}", self.features)?;
        if let Some(stub) = self.stub {
            writeln!(f, "// stubs: {stub}")?;
        }
        write!(f, "{}", self.module)
    }
}
