//! Affine expressions over registers.

use affirun_ir::{AffineBinary, AffineExpr};
use smallvec::{SmallVec, smallvec};

use crate::code::Register;
use crate::domain::{Domain, affine};

#[derive(PartialEq)]
pub(super) struct Formula {
    pub expr: AffineExpr,
    pub dims: u32,
    pub inputs: SmallVec<[Register; 4]>,
    sum: Option<Sum>,
}

/// A linear expression, no part of which overflows while its inputs fit in 32 bits.
#[derive(PartialEq)]
struct Sum {
    /// The number of an input, and its coefficient.
    terms: SmallVec<[(usize, i64); 4]>,
    constant: i64,
    /// The greatest magnitude that it can have.
    bound: i64,
}

impl Formula {
    pub fn new(expr: &AffineExpr, dims: u32, inputs: &[Register]) -> Self {
        Self { expr: expr.clone(), dims, inputs: inputs.into(), sum: Sum::of(expr, dims) }
    }

    #[inline(never)]
    pub fn evaluate<D: Domain>(&self, registers: &[D::Scalar]) -> Option<i64> {
        let input = |number: usize| Some(D::bits(*registers.get(self.inputs[number] as usize)?)? as i64);
        let add = |total: i64, &(number, coefficient): &(usize, i64)| {
            Some(total + coefficient * i64::from(i32::try_from(input(number)?).ok()?))
        };
        let sum = self.sum.as_ref().and_then(|sum| sum.terms.iter().try_fold(sum.constant, add));
        sum.or_else(|| affine::evaluate(&self.expr, self.dims, &input).ok())
    }
}

impl Sum {
    fn of(expr: &AffineExpr, dims: u32) -> Option<Self> {
        let input =
            |number: u32| Self { terms: smallvec![(number as usize, 1)], constant: 0, bound: 1 << 31 };
        let (operator, operands) = match expr {
            &AffineExpr::Const(constant) => {
                return Some(Self { terms: SmallVec::new(), constant, bound: constant.checked_abs()? });
            }
            AffineExpr::Dim(dim) => return Some(input(*dim)),
            AffineExpr::Symbol(symbol) => return Some(input(dims + symbol)),
            AffineExpr::Binary(operator, operands) => (operator, operands),
        };
        match (operator, Self::of(&operands[0], dims)?, Self::of(&operands[1], dims)?) {
            (AffineBinary::Add, mut sum, other) => {
                sum.bound = sum.bound.checked_add(other.bound)?;
                sum.constant += other.constant;
                sum.terms.extend(other.terms);
                Some(sum)
            }
            (AffineBinary::Mul, mut sum, factor) | (AffineBinary::Mul, factor, mut sum)
                if factor.terms.is_empty() =>
            {
                sum.bound = sum.bound.checked_mul(factor.bound)?;
                sum.constant *= factor.constant;
                sum.terms.iter_mut().for_each(|term| term.1 *= factor.constant);
                Some(sum)
            }
            _ => None,
        }
    }
}
