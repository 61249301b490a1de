//! The switches of the generator.

use std::fmt;
use std::str::FromStr;

use enumset::{EnumSet, EnumSetType};

macro_rules! features {
    ($($variant:ident = $name:literal, $share:literal, $doc:literal;)*) => {
        /// Something that a generated program may contain beyond a plain chain of `i32` nests.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumSetType)]
        #[enumset(no_ops, no_super_impls)]
        #[non_exhaustive]
        pub enum Feature {
            $(#[doc = $doc] $variant),*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }

            /// What it adds to a program, in one sentence.
            pub fn description(self) -> &'static str {
                match self {
                    $(Self::$variant => $doc),*
                }
            }

            /// The percentage of programs whose swarm configuration turns it on.
            pub(super) fn share(self) -> u8 {
                match self {
                    $(Self::$variant => $share),*
                }
            }
        }
    };
}

// What real pipelines are made of has a large share. What mostly forbids fusion has a small one, so that
// a program seldom holds two obstacles, of which the first would hide a fault in handling the second.
features! {
    Siblings = "siblings", 45, "A nest reads what an earlier nest read.";
    Diamonds = "diamonds", 45, "A nest reads several earlier buffers, or an older one than the last.";
    SeveralStores = "several-stores", 25, "A nest has more than one store.";
    InPlace = "in-place", 25, "A nest updates the buffer that it walks over.";
    Overwrites = "overwrites", 25, "A nest writes a buffer that earlier nests used.";
    Revisits = "revisits", 10, "Cells that were just stored are loaded or stored again, perhaps with fewer lanes.";
    PartialReads = "partial-reads", 20, "A nest reads only some cells of a temporary.";
    Recurrences = "recurrences", 25, "A nest reads a neighbour of the cell that it writes.";
    Reductions = "reductions", 30, "A nest accumulates in memory.";
    IterArgs = "iter-args", 25, "A loop carries a value.";
    Stencils = "stencils", 40, "Subscripts have constant offsets.";
    Windows = "windows", 10, "A subscript is the sum of two loops, as in a convolution.";
    Broadcasts = "broadcasts", 20, "A nest has a loop that its input does not depend on.";
    Transposes = "transposes", 20, "Loops and subscripts come in different orders.";
    Reversals = "reversals", 10, "A subscript runs backwards.";
    Strides = "strides", 18, "A subscript is a multiple of a loop.";
    Slices = "slices", 25, "A nest covers part of a range, or a single row or column.";
    Divisions = "divisions", 10, "Subscripts use `mod`, `floordiv` and `ceildiv`.";
    SemiAffine = "semi-affine", 4, "A subscript multiplies or divides by a symbol.";
    Steps = "steps", 12, "A loop has a step above 1.";
    Tiles = "tiles", 10, "A dimension is walked by a tile loop and a point loop.";
    Triangles = "triangles", 10, "A bound depends on an outer loop.";
    MinMax = "min-max", 8, "A bound is a minimum or maximum.";
    Symbols = "symbols", 14, "Bounds and subscripts depend on scalar arguments.";
    DynamicShapes = "dynamic-shapes", 12, "Arguments and temporaries have `?` dimensions.";
    EmptyLoops = "empty-loops", 4, "A loop never runs.";
    OneTripLoops = "one-trip-loops", 8, "A loop runs once.";
    Guards = "guards", 14, "Statements or nests stand in an `affine.if`.";
    ImperfectNests = "imperfect-nests", 16, "A loop holds statements or a second loop beside its inner loop.";
    EnclosedNests = "enclosed-nests", 12, "Several nests stand in one loop or region.";
    LeadingNests = "leading-nests", 18, "A nest is the function's very first op, where some passes look for one.";
    Parallel = "parallel", 10, "Loops without races are `affine.parallel`.";
    Vectors = "vectors", 12, "Accesses and arithmetic have several lanes.";
    Applies = "applies", 10, "Subscripts go through `affine.apply`.";
    PlainAccesses = "plain-accesses", 7, "Accesses use the `memref` and `vector` dialects.";
    Gathers = "gathers", 4, "A subscript depends on loaded data.";
    LooseAccesses = "loose-accesses", 14, "Single loads and stores stand between nests.";
    Casts = "casts", 16, "A buffer is reached through `memref.cast`.";
    Views = "views", 16, "A buffer is reached through a subview, reshape or transpose.";
    ChosenBuffers = "chosen-buffers", 12, "A buffer comes out of a `select`, a region or a call.";
    Copies = "copies", 12, "`memref.copy` stands between nests.";
    Frees = "frees", 35, "Temporaries are freed, between nests or at the end.";
    Allocas = "allocas", 15, "Temporaries are on the stack.";
    Globals = "globals", 10, "Buffers are globals, fetched once or repeatedly.";
    MemorySpaces = "memory-spaces", 3, "Temporaries have a memory space.";
    ReturnedBuffers = "returned-buffers", 10, "The function returns a buffer.";
    Scf = "scf", 10, "`scf` loops and conditions stand in and around nests.";
    Calls = "calls", 20, "External functions are called between nests.";
    CallsInLoops = "calls-in-loops", 6, "External functions are called inside nests.";
    Helpers = "helpers", 7, "Some nests stand in a private function.";
    OverlappingArguments = "overlapping-arguments", 70, "A private function is passed overlapping buffers.";
    UnknownOps = "unknown-ops", 40, "Unregistered ops take the place of calls. Off by default.";
    Floats = "floats", 40, "Elements are floating-point numbers.";
    OtherWidths = "other-widths", 30, "Elements are `index`, or have a width other than 32 bits.";
    MixedTypes = "mixed-types", 10, "Buffers differ in their element types.";
    LongLoops = "long-loops", 3, "An innermost loop has 64 trips or more.";
    Quotients = "quotients", 20, "Values are divided, or a remainder is taken.";
    Shifts = "shifts", 20, "Integers are shifted.";
    Math = "math", 20, "Values go through the `math` ops whose results are exact.";

    // Affine programs have none of those below.
    Bitwise = "bitwise", 25, "Integers are combined bit by bit.";
    Extrema = "extrema", 25, "The lesser or greater of two values is taken.";
    Selects = "selects", 25, "Values are compared, and chosen by a condition.";
    Conversions = "conversions", 35, "Values change their width or kind.";
    ExtendedOps = "extended-ops", 12, "Sums and products also give their carry or high half.";
    IndexOps = "index-ops", 15, "Indices go through the `index` dialect.";
    IndexMaps = "index-maps", 15, "Indices go through affine maps, or are linearized and delinearized.";
    ComplexNumbers = "complex-numbers", 20, "Floats are paired, and go through the `complex` dialect.";
    InexactMath = "inexact-math", 40, "A result comes from a `math` op whose rounding is left open.";
    OverflowFlags = "overflow-flags", 20, "Integer ops promise not to wrap, so some results may be undefined.";
    OddWidths = "odd-widths", 35, "Integers have widths such as 1, 3 or 33 bits.";
    ForLoops = "for-loops", 45, "Statements stand in an `scf.for`.";
    PerfectNests = "perfect-nests", 30, "An `scf.for` holds nothing but another.";
    ScaledCounters = "scaled-counters", 25, "A loop's counter is used once, in a sum or product with an invariant.";
    WhileLoops = "while-loops", 25, "Statements stand in an `scf.while`.";
    Conditionals = "conditionals", 35, "Statements stand in an `scf.if`.";
    Switches = "switches", 15, "Statements stand in an `scf.index_switch`.";
    ParallelLoops = "parallel-loops", 25, "Statements stand in an `scf.parallel`, which may reduce.";
    ForallLoops = "forall-loops", 15, "Statements stand in an `scf.forall`, over a buffer or the tiles of a tensor.";
    Branches = "branches", 20, "Blocks are joined by `cf` branches, forwards and in loops.";
    Sweeps = "sweeps", 50, "A nest updates every cell of a buffer or view.";
    Reinterpretations = "reinterpretations", 25, "A buffer is reached through `memref.reinterpret_cast`.";
    LayoutMaps = "layout-maps", 10, "A temporary has an affine map for its layout.";
    Metadata = "metadata", 15, "A view's sizes, strides or offset are read.";
    Atomics = "atomics", 12, "A cell is updated by `memref.atomic_rmw`.";
    Elements = "elements", 35, "Single elements or rows of vectors and tensors are extracted, inserted or assembled.";
    Splats = "splats", 25, "A scalar or a smaller shape is broadcast.";
    Sections = "sections", 35, "Slices of vectors and tensors are extracted and inserted.";
    Reshapes = "reshapes", 30, "Vectors and tensors change their shape.";
    Permutations = "permutations", 30, "Vectors and tensors are transposed.";
    Folds = "folds", 25, "Vectors and tensors are reduced or scanned along dimensions.";
    Contractions = "contractions", 25, "Vectors and tensors are multiplied, as matrices are.";
    Shuffles = "shuffles", 25, "Lanes are shuffled, interleaved or regrouped into another width.";
    Masks = "masks", 25, "Lanes are chosen, loaded, gathered or stored under a mask.";
    Transfers = "transfers", 30, "Vectors are transferred to and from buffers and tensors, perhaps past their ends.";
    Generics = "generics", 60, "A `linalg.generic` has maps and a body of its own.";
    NamedElementwise = "named-elementwise", 25, "A named `linalg` op works element by element.";
    Convolutions = "convolutions", 15, "A window slides over a tensor, in a convolution or pooling.";
    Padding = "padding", 20, "Tensors are padded, concatenated or generated.";
    Packing = "packing", 12, "Tensors are packed into tiles, and unpacked.";
    BufferSemantics = "buffer-semantics", 12, "A `linalg.generic` works on buffers.";
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that no [`Feature`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no feature `{0}`; `affirun gen --list-features` names them")]
pub struct UnknownFeature(String);

impl FromStr for Feature {
    type Err = UnknownFeature;

    fn from_str(name: &str) -> Result<Self, UnknownFeature> {
        let feature = Self::ALL.iter().find(|feature| feature.name() == name);
        feature.copied().ok_or_else(|| UnknownFeature(name.into()))
    }
}

/// A set of features. The default has all but [`Feature::UnknownOps`], for which `mlir-opt` needs a flag.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Features(EnumSet<Feature>);

impl Features {
    /// The empty set.
    pub const NONE: Self = Self(EnumSet::empty());

    /// The set with `feature` added.
    #[must_use]
    pub fn with(self, feature: Feature) -> Self {
        Self(self.0 | feature)
    }

    /// The set with `feature` taken out.
    #[must_use]
    pub fn without(self, feature: Feature) -> Self {
        Self(self.0 - feature)
    }

    /// Whether `feature` is in the set.
    pub fn contains(self, feature: Feature) -> bool {
        self.0.contains(feature)
    }

    /// The members, in the order of [`Feature::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        self.0.iter()
    }
}

impl Default for Features {
    fn default() -> Self {
        Self(EnumSet::all() - Feature::UnknownOps)
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        Self(features.into_iter().collect())
    }
}

/// The names, with commas between them.
impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.iter().map(Feature::name).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
