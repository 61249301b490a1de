//! Loops, jumps and scopes.

use affirun_ir::{AffineMap, Op, Value};
use smallvec::SmallVec;

use super::*;
use crate::domain::affine::{AffineFault, evaluate};

/// The values that an induction variable takes.
#[derive(Clone, Copy)]
pub(crate) struct Trips {
    pub first: i64,
    pub step: i64,
    pub count: u64,
}

impl Trips {
    pub fn new(lower: i128, upper: i128, step: i128) -> Fallible<Self> {
        if step < 1 {
            return Err(Halt::broken(format!("the loop's step {step} is not positive")));
        }
        let count = ((upper - lower).max(0) as u64).div_ceil(step as u64);
        Ok(Self { first: lower as i64, step: step as i64, count })
    }

    /// From the greatest of the lower bounds to the least of the upper.
    pub fn between(lower: &[i64], upper: &[i64], step: i64) -> Fallible<Self> {
        let (Some(&lower), Some(&upper)) = (lower.iter().max(), upper.iter().min()) else {
            return Err(Halt::unsupported("a loop bound that has no results"));
        };
        Self::new(lower.into(), upper.into(), step.into())
    }
}

pub(crate) type Dimensions = SmallVec<[Trips; 4]>;

/// A parallel loop in progress. Its iterations run in row-major order.
pub(crate) struct Parallel {
    dimensions: Dimensions,
    /// Which trip each dimension is at.
    point: Indices,
    may_race: bool,
}

/// Sets the counter and the variable of a sequential loop that has at least one trip.
#[inline(always)]
pub(crate) fn first_trip<D: Domain>(
    registers: &mut [D::Scalar],
    variable: Register,
    counter: Register,
    trips: Trips,
) {
    registers[variable as usize] = D::known(trips.first as u64);
    registers[counter as usize + Counter::LEFT] = D::known(trips.count);
    registers[counter as usize + Counter::STEP] = D::known(trips.step as u64);
}

/// Counts a trip of a sequential loop as done, and steps its variable if there is another.
#[inline(always)]
pub(crate) fn next_trip<D: Domain>(registers: &mut [D::Scalar], repeat: &Repeat) -> bool {
    let (variable, mask, counter) = (repeat.variable as usize, repeat.mask, repeat.counter as usize);
    let step = D::index(registers[counter + Counter::STEP]);
    let left = D::index(registers[counter + Counter::LEFT]).wrapping_sub(1);
    if left != 0 {
        registers[counter + Counter::LEFT] = D::known(left as u64);
        registers[variable] = D::known(D::index(registers[variable]).wrapping_add(step) as u64 & mask);
    }
    left != 0
}

impl<'p, D: Domain> Machine<'p, D> {
    pub fn jump(&mut self, label: Label) {
        self.stack.top.next = self.stack.code().target(label);
    }

    /// Takes an arm of an op that was lowered as a choice.
    pub fn choose(&mut self, arm: usize) -> Fallible {
        let Instruction::Choose { first } = self.stack.instruction() else { unreachable!("not a choice") };
        self.jump(Label(first.0 + arm as u32));
        Ok(())
    }

    pub fn begin_iteration(&mut self, body: usize) {
        self.stack.top.next = body;
        // The body's first op follows its loop.
        self.seen.blocks.insert(self.stack.top.op().index() + 1);
        // All the loops of a nest make one iteration.
        if let Some(observer) = &mut self.observer
            && !matches!(self.stack.code().instructions[body], Instruction::Count { .. })
        {
            observer.iteration(&self.stack.in_body());
        }
    }

    /// Begins an op that was lowered as a sequential loop.
    pub fn enter_loop(&mut self, variable: Value, trips: Trips) -> Fallible {
        let Instruction::EnterLoop { counter, exit } = self.stack.instruction() else {
            unreachable!("not a loop")
        };
        let format = self.format(variable)?;
        if trips.count == 0 {
            self.jump(exit);
            return Ok(());
        }
        self.cannot_finish |= trips.count > self.steps_left();
        let (variable, first) = (self.stack.code().register(variable), trips.first & format.mask() as i64);
        first_trip::<D>(self.stack.frame_mut(), variable, counter, Trips { first, ..trips });
        self.begin_iteration(self.stack.top.next);
        Ok(())
    }

    /// Gives the loops of the op's nest their trip counts.
    pub fn size_nest(&mut self, sizes: &[i64]) -> Fallible {
        let nest = self.program.site(self.stack.top.op()).nest.expect("the op was lowered as a nest");
        let points = sizes.iter().fold(1u64, |count, &size| count.saturating_mul(size as u64));
        for (register, &size) in nest.trips().zip(sizes) {
            self.stack.frame_mut()[register as usize] = D::known(if points == 0 { 0 } else { size as u64 });
        }
        self.afford(points)
    }

    /// The trip counts of the op's nest; all 0 if it has no points.
    pub fn nest_sizes(&mut self) -> Indices {
        let nest = self.program.site(self.stack.top.op()).nest.expect("the op was lowered as a nest");
        nest.trips().map(|register| D::index(self.stack.frame_mut()[register as usize])).collect()
    }

    pub fn count(&mut self, variable: Register, trips: Register, counter: Register, exit: Label) {
        let count = D::index(self.stack.frame_mut()[trips as usize]) as u64;
        if count == 0 {
            return self.jump(exit);
        }
        first_trip::<D>(self.stack.frame_mut(), variable, counter, Trips { first: 0, step: 1, count });
        self.begin_iteration(self.stack.top.next);
    }

    /// The indices that the present point of a nest maps to.
    pub fn indices_of(&mut self, Element { map, nest, .. }: &Element) -> Fallible<Indices> {
        let point = &self.stack.frame_mut()[nest.first as usize..][..nest.rank as usize];
        map_point(map, &|dim| Some(D::index(*point.get(dim)?)))
    }

    /// Begins an op that was lowered as a parallel loop.
    pub fn enter_parallel(&mut self, op: &Op, dimensions: Dimensions) -> Fallible {
        self.enter_iterations(op, dimensions, true)
    }

    /// As [`Machine::enter_parallel`]. Accesses are recorded only if the iterations `may_race`.
    pub fn enter_iterations(&mut self, op: &Op, dimensions: Dimensions, may_race: bool) -> Fallible {
        let Instruction::EnterParallel { exit } = self.stack.instruction() else {
            unreachable!("not a loop")
        };
        if dimensions.iter().any(|trips| trips.count == 0) {
            self.jump(exit);
            return Ok(());
        }
        let iterations = dimensions.iter().fold(1, |count: u64, trips| count.saturating_mul(trips.count));
        self.cannot_finish |= iterations > self.steps_left();
        if may_race {
            if !self.races.in_parallel() {
                self.races.unwritten = self.unwritten_by(op);
            }
            self.races.enter_loop(self.stack.top.op())?;
        }
        self.parallels.push(Parallel {
            point: Indices::from_elem(0, dimensions.len()),
            dimensions,
            may_race,
        });
        self.begin_parallel_iteration(op, self.stack.top.next);
        Ok(())
    }

    fn begin_parallel_iteration(&mut self, op: &Op, body: usize) {
        let Parallel { dimensions, point, .. } = self.parallels.last().expect("a parallel loop is running");
        for ((&variable, trips), trip) in op.body().arguments.iter().zip(dimensions).zip(point) {
            self.stack
                .set(variable, D::known(trips.first.wrapping_add(trips.step.wrapping_mul(*trip)) as u64));
        }
        self.begin_iteration(body);
    }

    /// Whether the innermost parallel loop is in the last of two or more iterations.
    pub fn is_last_of_several(&self) -> bool {
        let Parallel { dimensions, point, .. } = self.parallels.last().expect("a parallel loop is running");
        point.iter().any(|&trip| trip > 0)
            && dimensions.iter().zip(point).all(|(trips, &trip)| trip as u64 + 1 == trips.count)
    }

    pub fn repeat_parallel(&mut self, op: &Op, body: usize) -> Fallible {
        let Parallel { dimensions, point, may_race } =
            self.parallels.last_mut().expect("a parallel loop is running");
        if advance(point, |dim| dimensions[dim].count.min(i64::MAX as u64) as i64) {
            if *may_race {
                self.races.next_iteration()?;
            }
            self.begin_parallel_iteration(op, body);
        } else if self.parallels.pop().is_some_and(|ended| ended.may_race) {
            self.races.leave_loop(&mut self.memory.budget);
        }
        Ok(())
    }

    pub fn enter_scope(&mut self) {
        self.scopes.push(self.allocas.len());
    }

    /// Ends the stack buffers of the innermost scope.
    pub fn leave_scope(&mut self, op: &Op) {
        let first = self.scopes.pop().expect("a scope is open");
        for id in self.allocas.drain(first..) {
            self.races.free(id, &mut self.memory.budget);
            self.memory.release(id, op.position);
        }
    }
}

/// The results of a map that has no symbols.
pub(crate) fn map_point(map: &AffineMap, point: &impl Fn(usize) -> Option<i64>) -> Fallible<Indices> {
    let fault = |fault| match fault {
        AffineFault::Input(_) => Halt::unsupported("an indexing map with symbols"),
        AffineFault::Divisor(divisor) => UndefinedBehaviour::AffineDivisor(divisor).into(),
        AffineFault::Overflow => UndefinedBehaviour::AffineOverflow.into(),
    };
    map.results.iter().map(|expr| evaluate(expr, map.dims, point).map_err(fault)).collect()
}
