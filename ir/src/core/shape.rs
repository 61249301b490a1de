//! Facts about types that the parser, the printer and the verifier share.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{AffineBinary, AffineExpr, Extent, Layout, MemRefType, Type};

/// How many `?` there are.
pub(crate) fn dynamic(extents: &[Extent]) -> usize {
    extents.iter().filter(|extent| extent.is_none()).count()
}

/// Whether two shapes could be equal at run time.
pub(crate) fn compatible(left: &[Extent], right: &[Extent]) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(left, right)| left.zip(*right).is_none_or(|(l, r)| l == r))
}

/// The items in the order of a permutation, if it is one.
pub(crate) fn permuted<T: Copy>(items: &[T], permutation: &[i64]) -> Option<Vec<T>> {
    let mut unused: Vec<_> = items.iter().copied().map(Some).collect();
    let taken = permutation.iter().map(|&place| unused.get_mut(usize::try_from(place).ok()?)?.take());
    taken.collect::<Option<Vec<_>>>().filter(|taken| taken.len() == items.len())
}

/// How many elements a static shape has; the largest `usize` if they cannot be counted.
pub(crate) fn element_count(shape: impl IntoIterator<Item = Extent>) -> usize {
    let size = |size: Extent| size.and_then(|size| usize::try_from(size).ok()).unwrap_or(usize::MAX);
    shape.into_iter().map(size).fold(1, usize::saturating_mul)
}

/// The ranks of a memref, vector or tensor, also of one that is only carried.
pub(crate) struct Shaped {
    pub rank: usize,
    /// The rank of its elements, if they are vectors.
    pub element_rank: usize,
}

impl Shaped {
    pub fn of(ty: &Type) -> Option<Self> {
        let (rank, element) = match ty {
            Type::MemRef(memref) => (memref.shape.as_ref()?.len(), Self::of(&memref.element)),
            Type::Vector(vector) => (vector.shape.len(), None),
            Type::Opaque(text) => {
                let (shape, element) = split_carried(text)?;
                (
                    shape.matches('x').count(),
                    split_carried(element).and_then(|_| Self::of(&Type::Opaque(element.into()))),
                )
            }
            _ => return None,
        };
        Some(Self { rank, element_rank: element.map_or(0, |element| element.rank) })
    }
}

/// Cuts a carried tensor or vector type after its shape: `tensor<4x` and `f32>`.
fn split_carried(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("tensor<").or_else(|| text.strip_prefix("vector<"))?;
    let element = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "?*[]x".contains(c));
    Some(text.split_at(text.len() - element.len()))
}

impl Type {
    /// The bits that a scalar of this type has.
    pub(crate) fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.bits().unwrap_or(64).clamp(1, 64))
    }

    /// An integer of this type, sign-extended.
    pub(crate) fn signed(&self, bits: u64) -> i64 {
        let spare = self.mask().leading_zeros();
        ((bits << spare) as i64) >> spare
    }

    /// The type of a memref's cells or of a vector's lanes.
    #[inline]
    pub(crate) fn element(&self) -> Option<&Type> {
        match self {
            Self::MemRef(memref) => Some(&memref.element),
            Self::Vector(vector) => Some(&vector.element),
            _ => None,
        }
    }

    /// How many `?` a memref's shape has.
    pub(crate) fn dynamic_sizes(&self) -> usize {
        self.as_memref().map_or(0, MemRefType::dynamic_sizes)
    }

    /// The type of the same shape with other lanes.
    pub(crate) fn with_lane(&self, lane: Type) -> Type {
        match self {
            Self::Vector(vector) => Self::vector(vector.shape.clone(), lane),
            Self::Opaque(text) => match split_carried(text) {
                Some((shape, element)) => {
                    let encoding = element.find(", ").map_or(">", |comma| &element[comma..]);
                    Self::Opaque(format!("{shape}{lane}{encoding}").into())
                }
                None => lane,
            },
            _ => lane,
        }
    }

    /// Whether it is, or has lanes or cells of, a type that is only carried.
    pub(crate) fn is_carried(&self) -> bool {
        matches!(self.as_memref().map_or(self, |memref| &memref.element).lane(), Self::Opaque(_))
    }

    /// Equality as MLIR sees it, which simplifies the maps of layouts.
    #[inline(always)]
    pub(crate) fn matches(&self, other: &Type) -> bool {
        match (self, other) {
            (Self::Index, Self::Index) => true,
            (Self::Float(left), Self::Float(right)) => left == right,
            (Self::MemRef(left), Self::MemRef(right)) if Arc::ptr_eq(left, right) => true,
            _ => self.matches_in_full(other),
        }
    }

    fn matches_in_full(&self, other: &Type) -> bool {
        match (self, other) {
            (Self::MemRef(left), Self::MemRef(right)) => left == right || left.is_respelling_of(right),
            _ => self == other,
        }
    }

    /// Why MLIR has no such type.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        match self {
            Self::Int(1..=64) | Self::Index | Self::Float(_) | Self::Opaque(_) => None,
            Self::Int(_) => Some("an integer must have 1 to 64 bits"),
            Self::Vector(vector) if vector.shape.iter().any(|&size| size < 1) => {
                Some("a vector's sizes must be positive")
            }
            Self::Vector(vector) => match &vector.element {
                Self::Vector(_) | Self::MemRef(_) | Self::Function(_) => {
                    Some("a vector's lanes must be scalars")
                }
                element => element.fault(),
            },
            Self::MemRef(memref) => memref.fault(),
            Self::Function(function) => function.inputs.iter().chain(&function.results).find_map(Self::fault),
        }
    }
}

impl MemRefType {
    pub(crate) fn dynamic_sizes(&self) -> usize {
        self.shape.as_deref().map_or(0, dynamic)
    }

    pub(crate) fn fault(&self) -> Option<&'static str> {
        let layout_fits = match (&self.layout, &self.shape) {
            (Layout::Identity, _) => true,
            (Layout::Strided { strides, .. }, Some(shape)) => strides.len() == shape.len(),
            (Layout::Map(map), Some(shape)) => map.dims as usize == shape.len() && map.fault().is_none(),
            (_, None) => false,
        };
        match &self.element {
            _ if !layout_fits => Some("a memref's layout must have the rank of its shape"),
            _ if self.shape.iter().flatten().flatten().any(|&size| size < 0) => {
                Some("a memref's sizes must not be negative")
            }
            Type::Function(_) => Some("a memref cannot hold functions"),
            Type::Opaque(text) if text.starts_with("tensor<") => Some("a memref cannot hold tensors"),
            element => element.fault(),
        }
    }

    #[cold]
    fn is_respelling_of(&self, other: &Self) -> bool {
        let results = |memref: &Self| match &memref.layout {
            Layout::Map(map) => Some((map.symbols, map.results.clone())),
            Layout::Identity => {
                Some((0, crate::AffineMap::identity(memref.shape.as_ref()?.len() as u32).results))
            }
            Layout::Strided { .. } => None,
        };
        (&self.shape, &self.element, &self.space) == (&other.shape, &other.element, &other.space)
            && results(self).zip(results(other)).is_some_and(|((symbols, left), (other_symbols, right))| {
                (symbols, left.len()) == (other_symbols, right.len())
                    && left.iter().zip(&*right).all(|(l, r)| Sum::of(l) == Sum::of(r))
            })
    }

    /// The strides and the offset, unless the memref is unranked or its layout is a map.
    pub(crate) fn strides(&self) -> Option<(Vec<Extent>, Extent)> {
        match &self.layout {
            Layout::Identity => {
                let mut strides = vec![Some(1i64); self.shape.as_ref()?.len()];
                for (inner, size) in self.shape.as_ref()?.iter().enumerate().skip(1).rev() {
                    strides[inner - 1] = strides[inner]
                        .zip(size.filter(|&size| size > 0))
                        .and_then(|(stride, size)| stride.checked_mul(size));
                }
                Some((strides, Some(0)))
            }
            Layout::Strided { strides, offset } => Some((strides.clone(), *offset)),
            Layout::Map(_) => None,
        }
    }
}

/// An expression as a sum of terms with coefficients, in a fixed order.
#[derive(PartialEq, Eq, PartialOrd, Ord, Default)]
struct Sum(BTreeMap<Term, i64>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    One,
    Dim(u32),
    Symbol(u32),
    Other(u8, Sum, Sum),
}

impl Sum {
    fn of(expr: &AffineExpr) -> Self {
        let mut sum = Self::default();
        sum.add(expr, 1);
        sum.0.retain(|_, coefficient| *coefficient != 0);
        sum
    }

    fn add(&mut self, expr: &AffineExpr, scale: i64) {
        let (term, scale) = match expr {
            AffineExpr::Const(constant) => (Term::One, scale.wrapping_mul(*constant)),
            AffineExpr::Dim(position) => (Term::Dim(*position), scale),
            AffineExpr::Symbol(position) => (Term::Symbol(*position), scale),
            AffineExpr::Binary(operator, operands) => match (operator, &**operands) {
                (AffineBinary::Add, both) => return both.iter().for_each(|operand| self.add(operand, scale)),
                (
                    AffineBinary::Mul,
                    [AffineExpr::Const(factor), other] | [other, AffineExpr::Const(factor)],
                ) => {
                    return self.add(other, scale.wrapping_mul(*factor));
                }
                (_, [left, right]) => {
                    let mut pair = [Self::of(left), Self::of(right)];
                    if *operator == AffineBinary::Mul {
                        pair.sort();
                    }
                    let [left, right] = pair;
                    (Term::Other(*operator as u8, left, right), scale)
                }
            },
        };
        let coefficient = self.0.entry(term).or_default();
        *coefficient = coefficient.wrapping_add(scale);
    }
}
