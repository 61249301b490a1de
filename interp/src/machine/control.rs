//! Loops, branches and scopes.

use affirun_ir::{AffineOp, AffineParallel, CfOp, Compute, Op, OpKind, Reduction, ScfOp, Text, Value};
use smallvec::SmallVec;

use super::{Machine, Watch, unsupported};
use crate::domain::{Content, Domain};
use crate::format::Format;
use crate::memory::{Indices, advance};
use crate::program::code::{Counter, Label, Register};
use crate::scalar::{Operation, reduction};
use crate::stop::{Fallible, Halt};
use crate::{Openness, Place, UndefinedBehaviour, Use};

/// The values that an induction variable takes.
#[derive(Clone, Copy)]
struct Trips {
    first: i64,
    step: i64,
    count: u64,
}

impl Trips {
    fn new(lower: i128, upper: i128, step: i128) -> Fallible<Self> {
        if step < 1 {
            return Err(Halt::broken(format!("the loop's step {step} is not positive")));
        }
        let count = ((upper - lower).max(0) as u64).div_ceil(step as u64);
        Ok(Self { first: lower as i64, step: step as i64, count })
    }

    /// From the greatest of the lower bounds to the least of the upper.
    fn between(lower: &[i64], upper: &[i64], step: i64) -> Fallible<Self> {
        let (Some(&lower), Some(&upper)) = (lower.iter().max(), upper.iter().min()) else {
            return Err(Halt::unsupported("a loop bound that has no results"));
        };
        Self::new(lower.into(), upper.into(), step.into())
    }
}

type Dimensions = SmallVec<[Trips; 4]>;

/// A parallel loop in progress. Its iterations run in row-major order.
pub(super) struct Parallel {
    dimensions: Dimensions,
    /// Which trip each dimension is at.
    point: Indices,
}

/// Counts a trip of a sequential loop as done, and steps its variable if there is another.
#[inline(always)]
pub(super) fn next_trip<D: Domain>(
    registers: &mut [D::Scalar],
    variable: Register,
    mask: u64,
    counter: Register,
) -> bool {
    let (variable, counter) = (variable as usize, counter as usize);
    let step = D::index(registers[counter + Counter::STEP]);
    let left = D::index(registers[counter + Counter::LEFT]).wrapping_sub(1);
    if left != 0 {
        registers[counter + Counter::LEFT] = D::known(left as u64);
        registers[variable] = D::known(D::index(registers[variable]).wrapping_add(step) as u64 & mask);
    }
    left != 0
}

impl<'p, D: Domain, W: Watch> Machine<'p, D, W> {
    pub(super) fn jump(&mut self, label: Label) {
        self.stack.top.next = self.stack.code().target(label);
    }

    pub(super) fn switch(&mut self, op: &Op, first: Label) -> Fallible {
        let selector = self.known(op.operands[0], Use::Condition)?;
        let case = match &op.kind {
            OpKind::Scf(ScfOp::IndexSwitch(cases)) => cases.iter().position(|&case| case as u64 == selector),
            OpKind::Cf(CfOp::Switch(switch)) => switch.cases.iter().position(|case| case.0 == selector),
            _ => return Err(unsupported(op)),
        };
        self.jump(Label(first.0 + case.map_or(0, |case| case as u32 + 1)));
        Ok(())
    }

    pub(super) fn assert(&mut self, op: &Op, message: &Text) -> Fallible {
        let condition = self.stack.get(op.operands[0]);
        if D::content(condition) == Content::Unknown {
            return self.domain.may_trap(None, &[condition], op.position);
        }
        match self.require(condition, Use::Condition)? {
            0 => Err(UndefinedBehaviour::Assertion(message.clone()).into()),
            _ => Ok(()),
        }
    }

    pub(super) fn begin_iteration(&mut self, body: usize) {
        self.stack.top.next = body;
        self.watch.tell(|observer| observer.iteration(&Place(&self.stack.in_body())));
    }

    pub(super) fn enter_loop(&mut self, op: &Op, counter: Register, exit: Label) -> Fallible {
        let variable = op.body().arguments[0];
        let format = self.format(variable)?;
        let trips = match &op.kind {
            OpKind::Affine(AffineOp::For(range)) => {
                let [lower, upper, _] = range.split(&op.operands);
                let lower = self.map(&range.lower, lower, Use::Bound)?;
                Trips::between(&lower, &self.map(&range.upper, upper, Use::Bound)?, range.step)?
            }
            OpKind::Scf(ScfOp::For { unsigned }) => {
                let bits = self.indices(&op.operands[..3], Use::Bound)?;
                let number = |bits: i64| {
                    if *unsigned { (bits as u64).into() } else { format.signed(bits as u64).into() }
                };
                Trips::new(number(bits[0]), number(bits[1]), number(bits[2]))?
            }
            _ => return Err(unsupported(op)),
        };
        if trips.count == 0 {
            self.jump(exit);
            return Ok(());
        }
        self.is_doomed |= trips.count > self.steps_left();
        self.stack.set(variable, D::known(trips.first as u64 & format.mask()));
        let registers = &mut self.stack.frame_mut()[counter as usize..];
        registers[Counter::LEFT] = D::known(trips.count);
        registers[Counter::STEP] = D::known(trips.step as u64);
        registers[Counter::NEXT_STRIP] = D::known(trips.count);
        self.begin_iteration(self.stack.top.next);
        Ok(())
    }

    pub(super) fn enter_parallel(&mut self, op: &Op, exit: Label) -> Fallible {
        let dimensions = match &op.kind {
            OpKind::Affine(AffineOp::Parallel(parallel)) => self.begin_affine_parallel(op, parallel)?,
            _ => self.scf_dimensions(op)?,
        };
        if dimensions.iter().any(|trips| trips.count == 0) {
            self.jump(exit);
            return Ok(());
        }
        let iterations = dimensions.iter().fold(1, |count: u64, trips| count.saturating_mul(trips.count));
        self.is_doomed |= iterations > self.steps_left();
        self.races.enter_loop(self.stack.top.op())?;
        self.parallels.push(Parallel { point: Indices::from_elem(0, dimensions.len()), dimensions });
        self.begin_parallel_iteration(op, self.stack.top.next);
        Ok(())
    }

    /// Starts each result at its reduction's identity, and gives the loop's dimensions.
    fn begin_affine_parallel(&mut self, op: &Op, parallel: &AffineParallel) -> Fallible<Dimensions> {
        for (&result, &kind) in op.results.iter().zip(&parallel.reductions) {
            let identity =
                reduction(kind, self.format(result)?).map_or(D::UNDEFINED, |(_, bits)| D::known(bits));
            self.set_lanes(result, |_| identity)?;
        }
        let (lower, upper) = op.operands.split_at(parallel.lower.inputs());
        let (lower, upper) =
            (self.map(&parallel.lower, lower, Use::Bound)?, self.map(&parallel.upper, upper, Use::Bound)?);
        let (mut lower, mut upper) = (&lower[..], &upper[..]);
        let groups = parallel.lower_groups.iter().zip(&parallel.upper_groups).zip(&parallel.steps);
        let dimension = |((&lowers, &uppers), &step): ((&u32, &u32), &i64)| {
            let (from, to);
            ((from, lower), (to, upper)) = (lower.split_at(lowers as usize), upper.split_at(uppers as usize));
            Trips::between(from, to, step)
        };
        groups.map(dimension).collect()
    }

    fn scf_dimensions(&mut self, op: &Op) -> Fallible<Dimensions> {
        let rank = op.body().arguments.len();
        let bounds = match &op.kind {
            OpKind::Scf(ScfOp::Forall(slice)) => {
                let all = [&slice.offsets[..], &slice.sizes, &slice.strides].concat();
                self.mixed(&all, &mut op.operands.iter(), Use::Bound)?
            }
            _ => self.indices(&op.operands[..3 * rank], Use::Bound)?,
        };
        (0..rank)
            .map(|dim| Trips::between(&[bounds[dim]], &[bounds[rank + dim]], bounds[2 * rank + dim]))
            .collect()
    }

    fn begin_parallel_iteration(&mut self, op: &Op, body: usize) {
        let Parallel { dimensions, point } = self.parallels.last().expect("a parallel loop is running");
        for ((&variable, trips), trip) in op.body().arguments.iter().zip(dimensions).zip(point) {
            self.stack
                .set(variable, D::known(trips.first.wrapping_add(trips.step.wrapping_mul(*trip)) as u64));
        }
        self.begin_iteration(body);
    }

    pub(super) fn repeat_parallel(&mut self, op: &Op, body: usize) -> Fallible {
        if let (OpKind::Affine(AffineOp::Parallel(parallel)), Some(end)) = (&op.kind, op.body().ops.last()) {
            for ((&total, &value), &kind) in op.results.iter().zip(&end.operands).zip(&parallel.reductions) {
                let format = self.format(total)?;
                match reduction(kind, format) {
                    Some((combine, _)) => {
                        self.lanewise(Operation::plain(combine, format), &[total, value], total)?
                    }
                    None => self.stack.assign(total, value),
                }
            }
        }
        let Parallel { dimensions, point } = self.parallels.last_mut().expect("a parallel loop is running");
        if advance(point, |dim| dimensions[dim].count.min(i64::MAX as u64) as i64) {
            self.races.next_iteration()?;
            self.begin_parallel_iteration(op, body);
            return Ok(());
        }
        if dimensions.iter().any(|trips| trips.count > 1) {
            for (number, &total) in op.results.iter().enumerate() {
                if let Some(why) = self.order_matters(op, number) {
                    self.leave_lanes_open(total, why);
                }
            }
        }
        self.parallels.pop();
        self.races.leave_loop(&mut self.memory.budget);
        Ok(())
    }

    /// Why a result of a parallel loop depends on the order of the iterations, if it may.
    fn order_matters(&self, op: &Op, result: usize) -> Option<Openness> {
        if let OpKind::Affine(AffineOp::Parallel(parallel)) = &op.kind {
            return match parallel.reductions[result] {
                Reduction::AddF | Reduction::MulF => Some(Openness::ReductionOrder),
                Reduction::Assign => Some(Openness::ParallelOrder),
                _ => None,
            };
        }
        let combiner: &[Op] = &op.body().ops.last()?.regions.get(result)?.blocks[0].ops;
        match combiner {
            [Op { kind: OpKind::Compute(compute, _), .. }, _] if is_order_free(*compute) => None,
            _ if self.is_float(op.results[result]) => Some(Openness::ReductionOrder),
            _ => Some(Openness::ParallelOrder),
        }
    }

    fn is_float(&self, value: Value) -> bool {
        matches!(Format::of(self.stack.ty(value)), Some(Format::Float(_)))
    }

    pub(super) fn enter_scope(&mut self) {
        self.scopes.push(self.allocas.len());
    }

    /// Ends the stack buffers of the innermost scope.
    pub(super) fn leave_scope(&mut self, op: &Op) {
        let first = self.scopes.pop().expect("a scope is open");
        for id in self.allocas.drain(first..) {
            self.races.free(id, &mut self.memory.budget);
            self.memory.release(id, op.position);
        }
    }
}

/// Whether combining many values by an op gives the same in any order.
pub(super) fn is_order_free(op: Compute) -> bool {
    use Compute::*;
    matches!(op, MaximumF | MinimumF | MaxNumF | MinNumF)
        || Operation::plain(op, Format::Index).commutes(None)
}
