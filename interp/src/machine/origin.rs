//! Where undefined and open values come from.
//!
//! A run that looks for an origin numbers each moment at which a value becomes undefined or open, and values
//! carry that number along. One run finds the number of the value in question, and another that moment.

use affirun_ir::Compute;

use super::sums::{Sums, epsilon};
use super::*;
use crate::input::mix;
use crate::openness::Liberty;
use crate::{Observed, OpenValues, Origin};

/// How many roundings a nudge stands for.
const NUDGE: f64 = 4.0;

#[derive(Default)]
pub(crate) struct Tracer {
    moments: u64,
    wanted: u64,
    pub found: Option<Origin>,
    /// The origin of the first open value that steered the run. Everything after that may depend on it.
    steered_by: u64,
    /// The origin of the undefined value that was last needed.
    needed: u64,
    /// The kinds of freedom that are not followed, except at these ops.
    ignored: Vec<Openness>,
    except: Vec<OpId>,
    /// Whether a sum that no order rounds counts as fixed.
    fixes_exact_sums: bool,
    pub sums: Sums,
    /// If results that may round otherwise are to be moved, what picks their directions. Its last bit turns them all.
    nudge: Option<u64>,
}

impl Tracer {
    /// Looks for the moment of this number.
    pub fn of(wanted: u64, fixes_exact_sums: bool) -> Self {
        Self { wanted, fixes_exact_sums, ..Self::default() }
    }

    /// Follows all freedom but that of the `ignored` kinds, which still counts at the ops in `except`.
    pub fn ignoring(ignored: &[Openness], except: &[OpId]) -> Self {
        Self { ignored: ignored.into(), except: except.into(), ..Self::default() }
    }

    pub fn nudging(seed: u64) -> Self {
        Self { nudge: Some(seed), ..Self::default() }
    }

    /// The observed numbers that come from an open value.
    pub fn open_values(&self, seen: &Observations<Concrete>) -> OpenValues {
        let mut values = Vec::new();
        let mut add = |seen: &Seen<Concrete>, name: &dyn Fn(u64) -> Observed| {
            let (format, cells): (_, Vec<_>) = match seen {
                Seen::Lanes(ty, lanes) => (Format::of(ty), (0..).zip(lanes.iter().copied()).collect()),
                Seen::Buffer(buffer) => (Some(buffer.format), buffer.written().collect()),
            };
            let is_nan = |bits| matches!(format, Some(Format::Float(float)) if float.decode(bits).is_nan());
            let is_open =
                |it| Concrete::origin(it) != 0 && Concrete::bits(it).is_some_and(|bits| !is_nan(bits));
            values.extend(cells.into_iter().filter(|cell| is_open(cell.1)).map(|(cell, _)| name(cell)));
        };
        for (event, seen) in seen.trace.iter().enumerate() {
            for (operand, seen) in seen.operands.iter().enumerate() {
                add(seen, &|cell| Observed::Event { event, operand, cell });
            }
        }
        for (result, seen) in seen.results.iter().enumerate() {
            add(seen, &|cell| Observed::Result { result, cell });
        }
        for (argument, seen) in seen.arguments.iter().enumerate() {
            add(seen, &|cell| Observed::Argument { argument, cell });
        }
        for (name, buffer) in &seen.globals {
            add(&Seen::Buffer(buffer.clone()), &|cell| Observed::Global { name: name.clone(), cell });
        }
        OpenValues { values, steers: self.steered_by != 0 }
    }

    /// The number of the moment that an observed value comes from.
    pub fn moment(&self, seen: &Observations<Concrete>, observed: &Observed) -> Option<u64> {
        let part = |seen: &Seen<Concrete>, cell: &u64| match seen {
            Seen::Lanes(_, lanes) => lanes.get(*cell as usize).copied(),
            Seen::Buffer(snapshot) => Some(snapshot.get(*cell)),
        };
        let scalar = match observed {
            Observed::Result { result, cell } => part(seen.results.get(*result)?, cell)?,
            Observed::Argument { argument, cell } => part(seen.arguments.get(*argument)?, cell)?,
            Observed::Global { name, cell } => {
                seen.globals.iter().find(|global| global.0 == *name)?.1.get(*cell)
            }
            Observed::Event { event, operand, cell } => {
                part(seen.trace.get(*event)?.operands.get(*operand)?, cell)?
            }
            Observed::Stop => {
                let needed_undefined = matches!(
                    seen.stop.as_ref().map(|stop| &stop.reason),
                    Some(Reason::Undefined(UndefinedBehaviour::UndefinedValue(_)))
                );
                return Some(if needed_undefined { self.needed } else { self.steered_by });
            }
        };
        Some(match (Concrete::origin(scalar), Concrete::bits(scalar)) {
            (0, Some(_)) => self.steered_by,
            (origin, _) => origin,
        })
    }
}

impl<D: Domain> Machine<'_, D> {
    /// Makes the present moment the origin of a value.
    pub fn originate(&mut self, value: D::Scalar, cause: impl FnOnce() -> Cause) -> D::Scalar {
        let Some(tracer) = self.tracer.as_mut() else { return value };
        tracer.moments += 1;
        if tracer.moments == tracer.wanted {
            tracer.found = Some(Origin { cause: cause(), location: self.stack.here().location() });
        }
        D::with_origin(value, tracer.moments)
    }

    pub fn poison(&mut self) -> D::Scalar {
        self.originate(D::UNDEFINED, || Cause::Poison)
    }

    pub fn set_poison(&mut self, value: Value) -> Fallible {
        if self.stack.is_tensor(value) {
            let sizes = self
                .memref_type(value)?
                .shape
                .as_ref()
                .and_then(|it| it.iter().copied().collect::<Option<Indices>>());
            return self
                .new_tensor(
                    value,
                    &sizes.ok_or_else(|| Halt::unsupported("a poison tensor of unknown shape"))?,
                )
                .map(drop);
        }
        let poison = self.poison();
        self.set_lanes(value, |_| poison)
    }

    /// Notes that MLIR allows other results than `value`.
    pub fn leave_open(&mut self, value: D::Scalar, why: Openness) -> D::Scalar {
        let value = match D::content(value) {
            Content::Undefined => return value,
            Content::Known(_) => value,
            Content::Unknown => self.domain.open(value, why),
        };
        self.note_open(why);
        let op = self.stack.top.op();
        match &self.tracer {
            Some(tracer) if tracer.ignored.contains(&why) && !tracer.except.contains(&op) => value,
            _ => self.originate(value, || Cause::Open(why)),
        }
    }

    /// As [`Machine::leave_open`] for a number, which a nudged run moves as far as another rounding could.
    pub fn leave_number_open(&mut self, mut value: D::Scalar, format: Format, why: Openness) -> D::Scalar {
        if let (Some(Tracer { nudge: Some(seed), sums, moments, .. }), Format::Float(float), Some(bits)) =
            (&self.tracer, format, D::bits(value))
            && why.is_rounding()
        {
            let number = float.decode(bits);
            let terms = if why == Openness::InexactMath { 0.0 } else { sums.rounding() };
            let reach = NUDGE * terms.max(number.abs() * epsilon(float));
            let is_up = (mix(mix(seed / 2) ^ moments) ^ seed) & 1 == 1;
            if number.is_finite() {
                value = D::known(float.encode(if is_up { number + reach } else { number - reach }));
            }
        }
        self.leave_open(value, why)
    }

    /// Notes that MLIR allows the run to go otherwise, though no value shows it.
    pub fn note_open(&mut self, why: Openness) {
        if self.seen.open.iter().all(|noted| noted.0 != why) {
            self.seen.open.push((why, self.program.op(self.stack.top.op()).position));
        }
    }

    /// Notes a float reduction of up to so many terms, and says whether its order may show in its result.
    /// `Select` stands for the choice of the greater or the lesser.
    pub fn order_may_show(&mut self, combine: Option<Compute>, terms: u64) -> bool {
        self.note_open(Openness::ReductionOrder);
        match (&self.tracer, combine) {
            (Some(tracer), Some(Compute::AddF)) => !(tracer.fixes_exact_sums && tracer.sums.are_exact(terms)),
            (Some(tracer), Some(Compute::Select)) => tracer.sums.has_ties(),
            _ => true,
        }
    }

    /// Leaves open the lanes of a value that is such a reduction.
    pub fn leave_order_open(&mut self, value: Value, combine: Option<Compute>, terms: u64) {
        if self.order_may_show(combine, terms) {
            self.leave_lanes_open(value, Openness::ReductionOrder);
        }
    }

    pub fn take_liberty(&mut self, liberty: Liberty) {
        self.seen.liberties.entry(liberty).or_insert(self.program.op(self.stack.top.op()).position);
    }

    pub fn leave_lanes_open(&mut self, value: Value, why: Openness) {
        let format = Format::of(self.stack.ty(value)).unwrap_or(Format::Index);
        for lane in 0..self.stack.lanes(value).len() {
            self.stack.lanes_mut(value)[lane] =
                self.leave_number_open(self.stack.lanes(value)[lane], format, why);
        }
    }

    pub fn leave_cells_open(&mut self, cells: &Cells, why: Openness) -> Fallible {
        self.leave_open(D::known(0), why);
        let (id, width, is_traced) =
            (cells.allocation, cells.format.width(), self.tracer.is_some() || D::IS_SYMBOLIC);
        for address in cells.geometry.addresses().take_while(|_| is_traced) {
            let value = self.memory.load(id, address as u64, width)?;
            let value = self.leave_number_open(value, cells.format, why);
            self.memory.store(id, address as u64, width, value)?;
        }
        Ok(())
    }

    /// Notes that a value steers the run.
    #[inline]
    pub fn note_use(&mut self, value: D::Scalar) {
        match self.tracer.as_mut() {
            Some(tracer) if D::content(value) == Content::Undefined => tracer.needed = D::origin(value),
            Some(tracer) if tracer.steered_by == 0 => tracer.steered_by = D::origin(value),
            _ => {}
        }
    }
}
