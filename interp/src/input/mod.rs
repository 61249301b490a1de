//! What goes into a run.

mod havoc;

use std::fmt;
use std::sync::Arc;

use affirun_ir::{Attribute, Elements, Type};
pub use havoc::{Havoc, Stream};
use ndarray::{ArrayBase, Data, Dimension};

use crate::format::{Element, Format};

/// An argument of the function that a run starts at.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Argument {
    /// The bits of an integer, index or float. Bits beyond the type's width are ignored.
    Scalar(u64),
    /// The bits of a vector's lanes, in row-major order.
    Vector(Vec<u64>),
    /// A memref or a tensor.
    Buffer(Input),
}

impl<T: Element> From<T> for Argument {
    fn from(scalar: T) -> Self {
        Self::Scalar(scalar.to_bits())
    }
}

impl From<Input> for Argument {
    fn from(input: Input) -> Self {
        Self::Buffer(input)
    }
}

impl<T: Element, S: Data<Elem = T>, D: Dimension> From<ArrayBase<S, D>> for Argument {
    fn from(array: ArrayBase<S, D>) -> Self {
        Self::Buffer(Input::from_array(&array))
    }
}

/// What a run gets from outside besides its arguments. Where it gives `None`, the module and the seed decide.
pub trait Environment {
    /// The first contents of a global that the module does not fix.
    fn global(&self, name: &str) -> Option<Fill>;

    /// What a built-in stub gives for one result or buffer of so many cells. `seed` tells it from all others.
    fn stub(&self, callee: &str, element: &Type, cells: u64, seed: u64) -> Option<Fill>;

    /// The sizes and strides of a buffer or tensor that a built-in stub returns, if it is to have `rank` dimensions.
    fn returned(&self, callee: &str, result: usize, rank: Option<usize>) -> Option<Input>;

    /// The calls that come before the one that is observed. They leave the globals and the trace to it.
    fn earlier_calls(&self) -> Vec<(&str, Vec<Argument>)>;
}

/// The name by which an [`Environment`] knows an elided constant of a tensor or memref type.
pub fn elided_name(text: &Attribute, ty: &Type) -> String {
    format!("{}:{}", text.0.split(" : ").next().unwrap_or_default(), ty.element().unwrap_or(ty))
}

/// A buffer that is handed to a run. It takes memory only where the run touches it.
#[derive(Clone, Debug)]
pub struct Input {
    pub(crate) shape: Vec<i64>,
    pub(crate) fill: Fill,
    pub(crate) layout: Option<(i64, Vec<i64>)>,
    pub(crate) aliases: Option<usize>,
    pub(crate) element: Option<fn(&Type) -> bool>,
}

impl Input {
    /// A buffer of these sizes. It has the layout that its type states, and is compact where that says `?`.
    pub fn new(shape: impl Into<Vec<i64>>, fill: Fill) -> Self {
        Self { shape: shape.into(), fill, layout: None, aliases: None, element: None }
    }

    /// A buffer that holds a copy of `array`. For a memref of vectors, the last axes are the lanes.
    pub fn from_array<T: Element>(array: &ArrayBase<impl Data<Elem = T>, impl Dimension>) -> Self {
        let cells: Vec<T> = array.iter().copied().collect();
        let fill =
            Fill::from_fn(move |position| cells.get(position as usize).map_or(0, |cell| cell.to_bits()));
        let shape: Vec<i64> = array.shape().iter().map(|&size| size as i64).collect();
        Self { element: Some(T::stands_for), ..Self::new(shape, fill) }
    }

    /// The buffer at this offset and with these strides in its allocation, both counted in cells.
    pub fn strided(self, offset: i64, strides: impl Into<Vec<i64>>) -> Self {
        Self { layout: Some((offset, strides.into())), ..self }
    }

    /// The buffer in the allocation of an earlier argument with the same element type.
    /// Where the two overlap, the earlier one's fill holds.
    pub fn aliasing(self, argument: usize) -> Self {
        Self { aliases: Some(argument), ..self }
    }

    /// The sizes.
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    /// What the cells hold at the start.
    pub fn fill(&self) -> &Fill {
        &self.fill
    }

    /// The offset and strides given to [`Input::strided`].
    pub fn layout(&self) -> Option<(i64, &[i64])> {
        self.layout.as_ref().map(|(offset, strides)| (*offset, &strides[..]))
    }

    /// The argument given to [`Input::aliasing`].
    pub fn aliases(&self) -> Option<usize> {
        self.aliases
    }
}

/// What a buffer holds at the start: a function of a cell's row-major position.
#[derive(Clone, Debug, PartialEq)]
pub struct Fill(Pattern);

#[derive(Clone, Debug, PartialEq)]
enum Pattern {
    Constant(u64),
    Iota,
    Random(u64, Distribution),
    Elements(Arc<Elements>),
    Function(Function),
}

/// How random cells are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Distribution {
    /// Floats in [-1, 1), integers in -100..=100, indices in 0..4.
    Signed,
    /// Floats in [0.5, 1.5), integers in 1..=100, indices in 1..=3.
    Positive,
    /// Whole numbers in `low..=high`, also for floats.
    Whole {
        /// The least.
        low: i64,
        /// The greatest.
        high: i64,
    },
    /// Mostly zeros of both signs, ones, infinities, NaNs and the ends of the type's range.
    Edges,
}

impl Fill {
    /// These bits in every cell.
    pub fn constant(bits: u64) -> Self {
        Self(Pattern::Constant(bits))
    }

    /// 0, 1, 2 and so on.
    pub fn iota() -> Self {
        Self(Pattern::Iota)
    }

    /// Values that depend on the seed and the position alone.
    pub fn random(seed: u64, distribution: Distribution) -> Self {
        Self(Pattern::Random(mix(seed), distribution))
    }

    /// The bits that `bits` gives for each position. It may be asked for a position any number of times.
    pub fn from_fn(bits: impl Fn(u64) -> u64 + Send + Sync + 'static) -> Self {
        Self(Pattern::Function(Function(Arc::new(bits))))
    }

    pub(crate) fn elements(elements: Arc<Elements>) -> Self {
        Self(Pattern::Elements(elements))
    }

    /// The bits at a row-major position of a buffer whose cells, or their lanes, have type `element`.
    pub fn bits(&self, element: &Type, position: u64) -> u64 {
        self.at(Format::of(element).unwrap_or(Format::Index), position)
    }

    #[inline]
    pub(crate) fn at(&self, format: Format, position: u64) -> u64 {
        format.mask()
            & match &self.0 {
                Pattern::Constant(bits) => *bits,
                Pattern::Iota => format.encode(position as f64),
                Pattern::Random(seed, distribution) => {
                    distribution.draw(format, mix(seed.wrapping_add(position)))
                }
                Pattern::Elements(elements) => elements.get(position as usize),
                Pattern::Function(function) => function.0(position),
            }
    }
}

impl Distribution {
    #[inline]
    fn draw(self, format: Format, random: u64) -> u64 {
        let unit = || (random >> 11) as f64 / (1u64 << 53) as f64;
        let whole = |low: i64, high: i64| {
            let choices = u128::from(high.abs_diff(low)) + 1;
            low.min(high).wrapping_add(((u128::from(random) * choices) >> 64) as i64)
        };
        match (self, format) {
            (Self::Signed, Format::Float(float)) => float.encode(unit() * 2.0 - 1.0),
            (Self::Signed, Format::Index) => whole(0, 3) as u64,
            (Self::Signed, _) => whole(-100, 100) as u64,
            (Self::Positive, Format::Float(float)) => float.encode(unit() + 0.5),
            (Self::Positive, Format::Index) => whole(1, 3) as u64,
            (Self::Positive, _) if format.bits() == 1 => random & 1,
            (Self::Positive, _) => whole(1, (format.mask() >> 1).min(100) as i64) as u64,
            (Self::Whole { low, high }, Format::Float(float)) => float.encode(whole(low, high) as f64),
            (Self::Whole { low, high }, _) => whole(low, high) as u64,
            (Self::Edges, Format::Float(float)) => {
                let infinity = float.encode(f64::INFINITY);
                let magnitudes =
                    [0, 0, 1, float.largest(), infinity, float.encode(f64::NAN), float.encode(1.0)];
                let magnitude = magnitudes.get(random as usize % 8).copied();
                float.with_sign(magnitude.unwrap_or_else(|| float.encode(unit())), random >> 3 & 1 == 1)
            }
            (Self::Edges, _) => {
                let max = format.mask() >> 1;
                [0, 1, 2, u64::MAX, max, max + 1, max + 2, random >> 3][random as usize % 8]
            }
        }
    }
}

/// Scatters the bits of a number, one to one.
#[inline]
pub(crate) fn mix(mut bits: u64) -> u64 {
    for factor in [0x9e37_79b9_7f4a_7c15, 0xd6e8_feb8_6659_fd93, 0xd6e8_feb8_6659_fd93] {
        bits = bits.wrapping_add(1).wrapping_mul(factor);
        bits ^= bits >> 32;
    }
    bits
}

/// A seed that depends on `seed` and `name`, and is the same on every machine.
pub(crate) fn mix_name(seed: u64, name: &str) -> u64 {
    name.bytes().fold(mix(seed), |state, byte| mix(state ^ u64::from(byte)))
}

#[derive(Clone)]
struct Function(Arc<dyn Fn(u64) -> u64 + Send + Sync>);

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
