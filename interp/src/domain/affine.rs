//! The value of an affine expression, and whether an integer set holds.

use affirun_ir::{AffineBinary, AffineExpr, IntegerSet};

/// Why an affine expression has no value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum AffineFault {
    /// The input of this number is not known.
    Input(usize),
    Divisor(i64),
    Overflow,
}

/// `input` gives the `dims` dimensions and then the symbols.
pub(crate) fn evaluate(
    expr: &AffineExpr,
    dims: u32,
    input: &impl Fn(usize) -> Option<i64>,
) -> Result<i64, AffineFault> {
    let read = |number: u32| input(number as usize).ok_or(AffineFault::Input(number as usize));
    let (operator, operands) = match expr {
        AffineExpr::Const(constant) => return Ok(*constant),
        AffineExpr::Dim(dim) => return read(*dim),
        AffineExpr::Symbol(symbol) => return read(dims + symbol),
        AffineExpr::Binary(operator, operands) => (operator, operands),
    };
    let (left, right) = (evaluate(&operands[0], dims, input)?, evaluate(&operands[1], dims, input)?);
    if right < 1 && !matches!(operator, AffineBinary::Add | AffineBinary::Mul) {
        return Err(AffineFault::Divisor(right));
    }
    operator.evaluate(left, right).ok_or(AffineFault::Overflow)
}

/// Every constraint is evaluated, since one that overflows is a fault even if another fails.
pub(crate) fn holds(set: &IntegerSet, input: &impl Fn(usize) -> Option<i64>) -> Result<bool, AffineFault> {
    set.constraints.iter().try_fold(true, |all, constraint| {
        let left = evaluate(&constraint.expr, set.dims, input)?;
        Ok(all && if constraint.equality { left == 0 } else { left >= 0 })
    })
}
