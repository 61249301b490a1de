//! Facts about types that the parser, the printer and the verifier share.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{
    AffineBinary, AffineExpr, AffineMap, Extent, Layout, MemRefType, ScalableType, TensorType, Type,
    VectorType,
};

/// How many `?` there are.
pub(crate) fn dynamic(extents: &[Extent]) -> usize {
    extents.iter().filter(|extent| extent.is_none()).count()
}

/// Whether two shapes could be equal at run time.
pub(crate) fn compatible(left: &[Extent], right: &[Extent]) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(left, right)| left.zip(*right).is_none_or(|(l, r)| l == r))
}

/// Whether two memrefs or tensors, ranked or not, could have the same shape at run time.
pub(crate) fn compatible_shapes(left: &Type, right: &Type) -> bool {
    left.shape().zip(right.shape()).is_none_or(|(left, right)| compatible(left, right))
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

/// The ranks of a memref, vector or tensor.
pub(crate) struct Shaped {
    pub rank: usize,
    /// The rank of its elements, if they are vectors.
    pub element_rank: usize,
}

impl Shaped {
    #[inline]
    pub fn of(ty: &Type) -> Option<Self> {
        let vector_rank = |ty: &Type| ty.any_vector().map(|vector| vector.shape.len());
        let rank = ty.shape().map(<[_]>::len).or_else(|| vector_rank(ty))?;
        Some(Self { rank, element_rank: ty.element().and_then(vector_rank).unwrap_or(0) })
    }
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

    /// The type of the cells of a memref or tensor, or of the lanes of any vector.
    #[doc(hidden)]
    #[inline]
    pub fn element(&self) -> Option<&Type> {
        match self {
            Self::MemRef(memref) => Some(&memref.element),
            Self::Tensor(tensor) => Some(&tensor.element),
            _ => self.any_vector().map(|vector| &vector.element),
        }
    }

    /// What an op that works element by element computes on: the elements of a tensor or any vector, or itself.
    #[doc(hidden)]
    #[inline]
    pub fn scalar(&self) -> &Type {
        match self {
            Self::Tensor(tensor) => tensor.element.scalar(),
            _ => self.any_vector().map_or(self, |vector| &vector.element),
        }
    }

    /// The lane type of any vector; any other type itself.
    pub(crate) fn any_lane(&self) -> &Type {
        self.any_vector().map_or(self, |vector| &vector.element)
    }

    /// The shape of a ranked memref or tensor.
    #[doc(hidden)]
    #[inline]
    pub fn shape(&self) -> Option<&[Extent]> {
        match self {
            Self::MemRef(memref) => memref.shape.as_deref(),
            Self::Tensor(tensor) => tensor.shape.as_deref(),
            _ => None,
        }
    }

    /// The sizes of any vector, or of a memref or tensor whose shape is static.
    pub(crate) fn static_shape(&self) -> Option<Vec<i64>> {
        self.any_vector()
            .map(|vector| vector.shape.clone())
            .or_else(|| self.shape()?.iter().copied().collect())
    }

    /// A vector, or what a scalable one is where `vscale` is 1.
    #[doc(hidden)]
    #[inline]
    pub fn any_vector(&self) -> Option<&VectorType> {
        match self {
            Self::Vector(vector) => Some(vector),
            Self::Scalable(vector) => Some(&vector.base),
            _ => None,
        }
    }

    /// Which dimensions of a scalable vector scale; nothing for any other type.
    #[doc(hidden)]
    pub fn scalable_dims(&self) -> &[bool] {
        if let Self::Scalable(vector) = self { &vector.scalable } else { &[] }
    }

    /// A vector whose marked dimensions scale, which is a fixed one if none is marked.
    #[doc(hidden)]
    pub fn scalable(base: VectorType, mut scalable: Vec<bool>) -> Type {
        scalable.resize(base.shape.len(), false);
        match scalable.contains(&true) {
            true => Self::Scalable(Arc::new(ScalableType { base, scalable })),
            false => Self::Vector(Arc::new(base)),
        }
    }

    /// The type of the numbers in a constant with elements of this type, and how many make one element.
    pub(crate) fn parts(&self) -> Option<(Type, usize)> {
        match self {
            Self::Complex(part) => Some((Self::Float(*part), 2)),
            _ => self.bits().map(|_| (self.clone(), 1)),
        }
    }

    /// How many `?` the shape of a memref or tensor has.
    pub(crate) fn dynamic_sizes(&self) -> usize {
        self.shape().map_or(0, dynamic)
    }

    /// The vector or tensor of the same shape with other elements; for any other type, just those.
    pub(crate) fn with_lane(&self, element: Type) -> Type {
        match (self, self.any_vector()) {
            (Self::Tensor(tensor), _) => TensorType { element, ..TensorType::clone(tensor) }.into(),
            (_, Some(vector)) => Self::scalable(
                VectorType { shape: vector.shape.clone(), element },
                self.scalable_dims().to_vec(),
            ),
            _ => element,
        }
    }

    /// Whether it is an integer of any signedness, or a type that is only carried and so may be one.
    pub(crate) fn may_be_integer(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Signed(_) | Self::Unsigned(_) | Self::Opaque(_))
    }

    /// As [`Type::may_be_integer`], for an index or a float as well.
    pub(crate) fn may_be_scalar(&self) -> bool {
        self.may_be_integer() || matches!(self, Self::Index | Self::Float(_))
    }

    /// Whether it is, or has elements of, a type that is only carried.
    pub(crate) fn is_carried(&self) -> bool {
        matches!(self, Self::Opaque(_)) || self.element().is_some_and(Self::is_carried)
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
            Self::Index | Self::Float(_) | Self::Complex(_) | Self::Opaque(_) => None,
            Self::Int(bits) | Self::Signed(bits) | Self::Unsigned(bits) => {
                (!(1..=64).contains(bits)).then_some("an integer must have 1 to 64 bits")
            }
            Self::Vector(vector) => vector.fault(),
            Self::Scalable(vector) => vector.base.fault(),
            Self::Tensor(tensor) => tensor.fault(),
            Self::MemRef(memref) => memref.fault(),
            Self::Function(function) => function.inputs.iter().chain(&function.results).find_map(Self::fault),
        }
    }
}

impl VectorType {
    fn fault(&self) -> Option<&'static str> {
        match &self.element {
            _ if self.shape.iter().any(|&size| size < 1) => Some("a vector's sizes must be positive"),
            lane if lane.may_be_scalar() => lane.fault(),
            _ => Some("a vector's lanes must be scalars"),
        }
    }
}

impl TensorType {
    fn fault(&self) -> Option<&'static str> {
        match &self.element {
            _ if self.shape.iter().flatten().flatten().any(|&size| size < 0) => {
                Some("a tensor's sizes must not be negative")
            }
            _ if self.shape.is_none() && self.encoding.is_some() => {
                Some("an unranked tensor has no encoding")
            }
            Type::Tensor(_) | Type::MemRef(_) | Type::Function(_) => {
                Some("a tensor cannot hold tensors, memrefs or functions")
            }
            element => element.fault(),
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
            Type::Tensor(_) => Some("a memref cannot hold tensors"),
            element => element.fault(),
        }
    }

    #[cold]
    fn is_respelling_of(&self, other: &Self) -> bool {
        let results = |memref: &Self| match &memref.layout {
            Layout::Map(map) => Some((map.symbols, map.results.clone())),
            Layout::Identity => Some((0, AffineMap::identity(memref.shape.as_ref()?.len() as u32).results)),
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

    fn constant(&self) -> Option<i64> {
        self.0.keys().all(|term| *term == Term::One).then(|| self.0.values().sum())
    }

    fn add(&mut self, expr: &AffineExpr, scale: i64) {
        match expr {
            AffineExpr::Const(constant) => self.add_term(Term::One, scale.wrapping_mul(*constant)),
            AffineExpr::Dim(position) => self.add_term(Term::Dim(*position), scale),
            AffineExpr::Symbol(position) => self.add_term(Term::Symbol(*position), scale),
            AffineExpr::Binary(AffineBinary::Add, both) => {
                both.iter().for_each(|operand| self.add(operand, scale))
            }
            AffineExpr::Binary(operator, operands) => {
                let product = Self::combined(*operator, Self::of(&operands[0]), Self::of(&operands[1]));
                product
                    .0
                    .into_iter()
                    .for_each(|(term, factor)| self.add_term(term, factor.wrapping_mul(scale)));
            }
        }
    }

    fn add_term(&mut self, term: Term, scale: i64) {
        let coefficient = self.0.entry(term).or_default();
        *coefficient = coefficient.wrapping_add(scale);
    }

    fn combined(operator: AffineBinary, mut left: Self, mut right: Self) -> Self {
        if operator == AffineBinary::Mul
            && (left.constant().is_some(), &left) > (right.constant().is_some(), &right)
        {
            (left, right) = (right, left);
        }
        let folded = right.constant().filter(|&by| {
            operator == AffineBinary::Mul
                || by > 0
                    && (left.constant().is_some() || left.0.values().all(|coefficient| coefficient % by == 0))
        });
        let Some(by) = folded else { return Self([(Term::Other(operator as u8, left, right), 1)].into()) };
        left.0.values_mut().for_each(|it| *it = operator.evaluate(*it, by).unwrap_or(it.wrapping_mul(by)));
        left
    }
}

impl AffineExpr {
    /// The constant or the dimension that it comes to, if it does. MLIR simplifies expressions as it reads them.
    pub(crate) fn as_leaf(&self) -> Option<Self> {
        let sum = Sum::of(self);
        match sum.0.first_key_value() {
            Some((Term::Dim(dim), 1)) if sum.0.len() == 1 => Some(Self::Dim(*dim)),
            _ => sum.constant().map(Self::Const),
        }
    }
}

impl AffineMap {
    /// The map with each result that comes to a constant or a dimension written so.
    pub(crate) fn with_plain_leaves(&self) -> Self {
        let plain = |result: &AffineExpr| result.as_leaf().unwrap_or_else(|| result.clone());
        Self::new(self.dims, self.symbols, self.results.iter().map(plain))
    }
}
