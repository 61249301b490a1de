//! Types.

use std::sync::Arc;

use crate::{AffineMap, Attribute, FloatType, Text};

/// A size, stride or offset; `None` is MLIR's `?`.
pub type Extent = Option<i64>;

/// The type of a value. Cloning one allocates nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// `index`, taken to be 64 bits wide.
    Index,
    /// A signless integer of 1 to 64 bits.
    Int(u8),
    /// A floating-point number.
    Float(FloatType),
    /// A vector of fixed size.
    Vector(Arc<VectorType>),
    /// A ranked or unranked memref.
    MemRef(Arc<MemRefType>),
    /// A function.
    Function(Arc<FunctionType>),
    /// Any other type (`i128`, `!llvm.ptr`), as text.
    Opaque(Text),
    /// A ranked or unranked tensor.
    Tensor(Arc<TensorType>),
    /// A complex number with parts of this format.
    Complex(FloatType),
    /// A vector with scalable dimensions.
    Scalable(Arc<ScalableType>),
    /// `si1` to `si64`.
    Signed(u8),
    /// `ui1` to `ui64`.
    Unsigned(u8),
}

/// `vector<4x8xf32>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    /// The sizes, outermost first.
    pub shape: Vec<i64>,
    /// The type of a lane.
    pub element: Type,
}

/// `vector<4x[8]xf32>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ScalableType {
    /// The vector that it is where `vscale` is 1.
    pub base: VectorType,
    /// For each dimension, whether its size is multiplied by `vscale`. At least one is.
    pub scalable: Vec<bool>,
}

/// `tensor<?x8xf32, encoding>` or `tensor<*xf32>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorType {
    /// The sizes, outermost first; `None` for an unranked tensor.
    pub shape: Option<Vec<Extent>>,
    /// The type of a cell.
    pub element: Type,
    /// Its encoding, which is only carried through.
    pub encoding: Option<Attribute>,
}

/// `memref<?x8xf32, layout, space>` or `memref<*xf32, space>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemRefType {
    /// The sizes, outermost first; `None` for an unranked memref.
    pub shape: Option<Vec<Extent>>,
    /// The type of a cell.
    pub element: Type,
    /// How indices become an offset.
    pub layout: Layout,
    /// The memory space, unless it is the default one.
    pub space: Option<Attribute>,
}

/// How a memref's indices become an offset into its allocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Row-major and contiguous.
    Identity,
    /// `strided<[8, 1], offset: ?>`.
    Strided {
        /// The distance in cells between neighbours along each dimension.
        strides: Vec<Extent>,
        /// Where the first cell is.
        offset: Extent,
    },
    /// An affine map other than the identity.
    Map(AffineMap),
}

/// `(inputs) -> (results)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FunctionType {
    /// The argument types.
    pub inputs: Vec<Type>,
    /// The result types.
    pub results: Vec<Type>,
}

impl Type {
    /// `f32`.
    pub const F32: Self = Self::Float(FloatType::F32);
    /// `f64`.
    pub const F64: Self = Self::Float(FloatType::F64);

    /// A row-major memref in the default memory space.
    pub fn memref(shape: impl IntoIterator<Item = Extent>, element: Type) -> Self {
        let shape = Some(shape.into_iter().collect());
        MemRefType { shape, element, layout: Layout::Identity, space: None }.into()
    }

    /// A vector.
    pub fn vector(shape: impl Into<Vec<i64>>, element: Type) -> Self {
        Self::Vector(Arc::new(VectorType { shape: shape.into(), element }))
    }

    /// A ranked tensor without an encoding.
    pub fn tensor(shape: impl IntoIterator<Item = Extent>, element: Type) -> Self {
        TensorType { shape: Some(shape.into_iter().collect()), element, encoding: None }.into()
    }

    /// The tensor type that this is, if it is one.
    #[inline]
    pub fn as_tensor(&self) -> Option<&TensorType> {
        match self {
            Self::Tensor(tensor) => Some(tensor),
            _ => None,
        }
    }

    /// The memref type that this is, if it is one.
    #[inline]
    pub fn as_memref(&self) -> Option<&MemRefType> {
        match self {
            Self::MemRef(memref) => Some(memref),
            _ => None,
        }
    }

    /// The vector type that this is, if it is one.
    #[inline]
    pub fn as_vector(&self) -> Option<&VectorType> {
        match self {
            Self::Vector(vector) => Some(vector),
            _ => None,
        }
    }

    /// A vector's lane type, or the type of a complex number's parts; any other type itself.
    #[inline]
    pub fn lane(&self) -> &Type {
        match self {
            Self::Vector(vector) => &vector.element,
            Self::Complex(part) => part.as_type(),
            _ => self,
        }
    }

    /// How the numbers of type [`Type::lane`] are arranged in a vector or a complex number.
    #[doc(hidden)]
    #[inline]
    pub fn lane_shape(&self) -> Option<&[i64]> {
        match self {
            Self::Vector(vector) => Some(&vector.shape),
            Self::Complex(_) => Some(&[2]),
            _ => None,
        }
    }

    /// The width in bits of an integer, index or float.
    pub fn bits(&self) -> Option<u32> {
        match self {
            Self::Index => Some(64),
            Self::Int(bits) | Self::Signed(bits) | Self::Unsigned(bits) => Some((*bits).into()),
            Self::Float(float) => Some(float.bits()),
            _ => None,
        }
    }

    /// How many bytes a scalar, a vector or the cells of a memref or tensor take, saturating. Without a `guess` it
    /// is `None` where the type does not say; with one, each `?` is that and an unknown scalar has 64 bits.
    #[doc(hidden)]
    pub fn bytes(&self, guess: Option<i64>) -> Option<u64> {
        match self {
            Self::MemRef(memref) => memref.bytes(guess),
            Self::Tensor(tensor) => array_bytes(tensor.shape.as_deref(), &tensor.element, guess),
            Self::Complex(part) => Some((2 * part.bits().div_ceil(8)).into()),
            Self::Vector(vector) => {
                let lane = vector.element.bytes(guess)?;
                Some(vector.shape.iter().fold(lane, |bytes, size| bytes.saturating_mul(size.unsigned_abs())))
            }
            _ => Some(self.bits().or(guess.and(Some(64)))?.div_ceil(8).into()),
        }
    }
}

impl MemRefType {
    /// As [`Type::bytes`].
    #[doc(hidden)]
    pub fn bytes(&self, guess: Option<i64>) -> Option<u64> {
        array_bytes(self.shape.as_deref(), &self.element, guess)
    }
}

fn array_bytes(shape: Option<&[Extent]>, element: &Type, guess: Option<i64>) -> Option<u64> {
    let mut sizes = shape.or(guess.and(Some(&[])))?.iter();
    sizes.try_fold(element.bytes(guess)?, |bytes, size| {
        Some(bytes.saturating_mul(size.or(guess)?.unsigned_abs()))
    })
}

/// The strides of a contiguous array whose last dimension varies fastest, saturating.
#[doc(hidden)]
pub fn row_major_strides(shape: &[i64]) -> impl Iterator<Item = i64> {
    (1..=shape.len()).map(|inner| shape[inner..].iter().copied().fold(1, i64::saturating_mul))
}

impl From<MemRefType> for Type {
    fn from(memref: MemRefType) -> Self {
        Self::MemRef(Arc::new(memref))
    }
}

impl From<TensorType> for Type {
    fn from(tensor: TensorType) -> Self {
        Self::Tensor(Arc::new(tensor))
    }
}
