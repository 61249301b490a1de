//! The `complex` dialect. A number is two lanes, and each op is a formula over scalar ops.
//!
//! Sums and products are worked out in the op's own type, as MLIR lowers them. The other ops are worked out
//! in `f64`, and their rounding is left open.

use affirun_ir::{ComplexOp, Compute, Flags, FloatPredicate, FloatType, Op};

use crate::dialect::prelude::*;

const F64: Format = Format::Float(FloatType::F64);

type Real<D> = <D as Domain>::Scalar;
type Complex<D> = [Real<D>; 2];

impl<D: Domain> Machine<'_, D> {
    pub(super) fn complex(&mut self, op: &Op, complex: ComplexOp, flags: Flags) -> Fallible {
        use ComplexOp::*;
        let (format, result) = (self.format(op.operands[0])?, op.results[0]);
        let parts = |operand: &_| {
            let lanes = self.stack.lanes(*operand);
            [lanes[0], lanes[lanes.len() - 1]]
        };
        let (z, w) = (parts(&op.operands[0]), parts(&op.operands[op.operands.len() - 1]));
        let exponent = self.format(op.operands[op.operands.len() - 1])?;
        let mut it = Formula { machine: self, format, flags };
        let value = match complex {
            Bitcast => return self.reinterpret_bits(op.operands[0], result),
            Create => [z[0], w[0]],
            Re => [z[0]; 2],
            Im => [z[1]; 2],
            Eq => [it.compare(FloatPredicate::Oeq, Compute::AndI, z, w)?; 2],
            Neq => [it.compare(FloatPredicate::Une, Compute::OrI, z, w)?; 2],
            Neg => [it.neg(z[0])?, it.neg(z[1])?],
            Conj => [z[0], it.neg(z[1])?],
            Add => it.partwise(Compute::AddF, z, w)?,
            Sub => it.partwise(Compute::SubF, z, w)?,
            Mul => it.product(z, w)?,
            _ => {
                let z = it.cast(Compute::ExtF, format, F64, z)?;
                let w = match complex {
                    PowI => [it.cast(Compute::SIToFP, exponent, F64, w)?[0], number::<D>(0.0)],
                    _ => it.cast(Compute::ExtF, format, F64, w)?,
                };
                let wide = Formula { machine: it.machine, format: F64, flags: Flags::NONE }
                    .inexact(op, complex, z, w)?;
                let value = it.cast(Compute::TruncF(None), F64, format, wide)?;
                value.map(|part| self.leave_open(part, Openness::InexactMath))
            }
        };
        self.set_lanes(result, |lane| value[lane])
    }
}

fn number<D: Domain>(number: f64) -> Real<D> {
    D::known(number.to_bits())
}

/// Scalar ops on one type.
struct Formula<'m, 'p, D: Domain> {
    machine: &'m mut Machine<'p, D>,
    format: Format,
    flags: Flags,
}

impl<D: Domain> Formula<'_, '_, D> {
    fn of<const N: usize>(&mut self, op: Compute, operands: [Real<D>; N]) -> Fallible<Real<D>> {
        let result = if matches!(op, Compute::CmpF(_)) { Format::Int(1) } else { self.format };
        self.machine.apply(Operation::new(op, self.flags, self.format, result), &operands)
    }

    fn neg(&mut self, x: Real<D>) -> Fallible<Real<D>> {
        self.of(Compute::NegF, [x])
    }

    /// Between equal types this only keeps the promises of the flags.
    fn cast(&mut self, op: Compute, from: Format, to: Format, [re, im]: Complex<D>) -> Fallible<Complex<D>> {
        let flags = if op == Compute::SIToFP { Flags::NONE } else { self.flags };
        let cast = Operation::new(op, flags, from, to);
        Ok([self.machine.apply(cast, &[re])?, self.machine.apply(cast, &[im])?])
    }

    fn partwise(&mut self, op: Compute, z: Complex<D>, w: Complex<D>) -> Fallible<Complex<D>> {
        Ok([self.of(op, [z[0], w[0]])?, self.of(op, [z[1], w[1]])?])
    }

    fn compare(
        &mut self,
        predicate: FloatPredicate,
        join: Compute,
        z: Complex<D>,
        w: Complex<D>,
    ) -> Fallible<Real<D>> {
        let both = self.partwise(Compute::CmpF(predicate), z, w)?;
        self.machine.apply(Operation::plain(join, Format::Int(1)), &both)
    }

    fn select(&mut self, condition: Real<D>, yes: Complex<D>, no: Complex<D>) -> Fallible<Complex<D>> {
        Ok([
            self.of(Compute::Select, [condition, yes[0], no[0]])?,
            self.of(Compute::Select, [condition, yes[1], no[1]])?,
        ])
    }

    fn if_zero(&mut self, z: Complex<D>, yes: Complex<D>, no: Complex<D>) -> Fallible<Complex<D>> {
        let is_zero = self.compare(FloatPredicate::Oeq, Compute::AndI, z, [number::<D>(0.0); 2])?;
        self.select(is_zero, yes, no)
    }

    fn product(&mut self, z: Complex<D>, [c, d]: Complex<D>) -> Fallible<Complex<D>> {
        let (straight, [ad, bc]) =
            (self.partwise(Compute::MulF, z, [c, d])?, self.partwise(Compute::MulF, z, [d, c])?);
        Ok([self.of(Compute::SubF, straight)?, self.of(Compute::AddF, [bc, ad])?])
    }

    /// `w` is the last operand.
    fn inexact(
        &mut self,
        op: &Op,
        complex: ComplexOp,
        z @ [a, b]: Complex<D>,
        w: Complex<D>,
    ) -> Fallible<Complex<D>> {
        use Compute::*;
        let [zero, half, one, two] = [0.0, 0.5, 1.0, 2.0].map(number::<D>);
        Ok(match complex {
            ComplexOp::Abs => [self.abs(z)?; 2],
            ComplexOp::Angle => [self.of(Atan2, [b, a])?; 2],
            ComplexOp::Div => self.quotient(z, w)?,
            ComplexOp::Sqrt => self.sqrt(z)?,
            ComplexOp::Exp => self.exp(z)?,
            ComplexOp::Log => self.log(z)?,
            ComplexOp::Tanh => self.tanh(z)?,
            ComplexOp::Sign => {
                let unit = self.abs(z).and_then(|abs| self.partwise(DivF, z, [abs; 2]))?;
                self.if_zero(z, z, unit)?
            }
            ComplexOp::Rsqrt => self.sqrt(z).and_then(|root| self.quotient([one, zero], root))?,
            ComplexOp::ExpM1 => {
                let sine = self.of(MulF, [b, half]).and_then(|angle| self.of(Sin, [angle]))?;
                let (grown, shrunk) =
                    ([self.of(ExpM1, [a])?, self.of(MulF, [two, sine])?], [self.of(Cos, [b])?, sine]);
                [self.partwise(MulF, grown, shrunk).and_then(|terms| self.of(SubF, terms))?, self.exp(z)?[1]]
            }
            // Near 0, adding 1 would lose the real part.
            ComplexOp::Log1p => {
                let far @ [_, angle] = self.of(AddF, [a, one]).and_then(|moved| self.log([moved, b]))?;
                let terms = self.of(AddF, [a, two]).and_then(|sum| self.partwise(MulF, z, [sum, b]))?;
                let twice = self.of(AddF, terms).and_then(|excess| self.of(Log1p, [excess]))?;
                let is_near = self.abs(z).and_then(|abs| self.of(CmpF(FloatPredicate::Olt), [abs, half]))?;
                let near = [self.of(MulF, [twice, half])?, angle];
                self.select(is_near, near, far)?
            }
            ComplexOp::Sin | ComplexOp::Cos => {
                let (sin, cos, sizes) =
                    (self.of(Sin, [a])?, self.of(Cos, [a])?, [self.of(Cosh, [b])?, self.of(Sinh, [b])?]);
                let turns = if complex == ComplexOp::Sin { [sin, cos] } else { [cos, self.neg(sin)?] };
                self.partwise(MulF, turns, sizes)?
            }
            ComplexOp::Tan => {
                let [re, im] = self.neg(b).and_then(|turned| self.tanh([turned, a]))?;
                [im, self.neg(re)?]
            }
            ComplexOp::Pow | ComplexOp::PowI => {
                let power = self.log(z).and_then(|log| self.product(w, log)).and_then(|log| self.exp(log))?;
                let is_positive = self.of(CmpF(FloatPredicate::Ogt), [w[0], zero])?;
                let of_zero = self.select(is_positive, [zero; 2], power)?;
                let power = self.if_zero(z, of_zero, power)?;
                self.if_zero(w, [one, zero], power)?
            }
            ComplexOp::Atan2 => {
                let (across, up) = (self.product(w, w)?, self.product(z, z)?);
                let length = self.partwise(AddF, across, up).and_then(|sum| self.sqrt(sum))?;
                let point = [self.of(SubF, [w[0], b])?, self.of(AddF, [w[1], a])?];
                let [re, im] = self.quotient(point, length).and_then(|unit| self.log(unit))?;
                [im, self.neg(re)?]
            }
            _ => return Err(unsupported(op)),
        })
    }

    /// It is scaled by the larger part, so that no square overflows.
    fn abs(&mut self, [a, b]: Complex<D>) -> Fallible<Real<D>> {
        use Compute::*;
        let sizes = [self.of(AbsF, [a])?, self.of(AbsF, [b])?];
        let (large, small) = (self.of(MaximumF, sizes)?, self.of(MinimumF, sizes)?);
        let ratio = self.of(DivF, [small, large])?;
        let stretch =
            self.of(Fma, [ratio, ratio, number::<D>(1.0)]).and_then(|square| self.of(Sqrt, [square]))?;
        let abs = self.of(MulF, [large, stretch])?;
        let is_nan = self.of(CmpF(FloatPredicate::Uno), [abs, abs])?;
        self.of(Select, [is_nan, small, abs])
    }

    /// By Smith's method: both numbers are first multiplied by the divisor's conjugate over its larger part.
    fn quotient(&mut self, z: Complex<D>, w @ [c, d]: Complex<D>) -> Fallible<Complex<D>> {
        use Compute::*;
        let sizes = [self.of(AbsF, [c])?, self.of(AbsF, [d])?];
        let (is_steep, minus) = (self.of(CmpF(FloatPredicate::Olt), sizes)?, self.neg(d)?);
        let [steep, flat] = self.partwise(DivF, [c, minus], [d, c])?;
        let turn = self.select(is_steep, [steep, number::<D>(-1.0)], [number::<D>(1.0), flat])?;
        let (above, [below, _]) = (self.product(z, turn)?, self.product(w, turn)?);
        let (quotient, by_zero) = (self.partwise(DivF, above, [below; 2])?, self.partwise(DivF, z, [c; 2])?);
        self.if_zero(w, by_zero, quotient)
    }

    fn sqrt(&mut self, z @ [a, b]: Complex<D>) -> Fallible<Complex<D>> {
        use Compute::*;
        let (sizes, half) = ([self.of(AbsF, [a])?, self.abs(z)?], number::<D>(0.5));
        let mean = self.partwise(MulF, sizes, [half; 2]).and_then(|halves| self.of(AddF, halves))?;
        let large = self.of(Sqrt, [mean])?;
        let small = self.of(MulF, [b, half]).and_then(|half| self.of(DivF, [half, large]))?;
        let left = [self.of(AbsF, [small])?, self.of(CopySign, [large, b])?];
        let is_left = self.of(CmpF(FloatPredicate::Olt), [a, number::<D>(0.0)])?;
        let root = self.select(is_left, left, [large, small])?;
        self.if_zero(z, [large, b], root)
    }

    fn exp(&mut self, [a, b]: Complex<D>) -> Fallible<Complex<D>> {
        let (size, turn) =
            (self.of(Compute::Exp, [a])?, [self.of(Compute::Cos, [b])?, self.of(Compute::Sin, [b])?]);
        let value = self.partwise(Compute::MulF, [size; 2], turn)?;
        self.if_zero([b; 2], [size, b], value)
    }

    fn log(&mut self, z @ [a, b]: Complex<D>) -> Fallible<Complex<D>> {
        Ok([self.abs(z).and_then(|abs| self.of(Compute::Log, [abs]))?, self.of(Compute::Atan2, [b, a])?])
    }

    fn tanh(&mut self, [a, b]: Complex<D>) -> Fallible<Complex<D>> {
        let above = [self.of(Compute::Tanh, [a])?, self.of(Compute::Tan, [b])?];
        let below = [number::<D>(1.0), self.of(Compute::MulF, above)?];
        self.quotient(above, below)
    }
}
