//! The walk from a wrong value back to where the two runs part.

use affirun_interp::{Outcome, Source};

use super::Cause;
use super::record::{Cell, Flow, Record, Touch, TouchId};
use crate::check::{Subject, WrongValue};

/// How often one walk asks whether two stores are the same, which takes a pass over both records.
const MOST_CHECKS: u32 = 32;

/// Where the walk is in one run: a value, the load that read it and the store that wrote it.
#[derive(Clone, Copy)]
pub(super) struct Point {
    /// `None` at the start, where the value is an observation.
    pub load: Option<TouchId>,
    /// `None` if the value is not from memory, or the cell had its first contents.
    pub store: Option<TouchId>,
    pub cell: Option<Cell>,
    bits: Option<u64>,
    flow: Option<Flow>,
}

/// Where the walk ended, and why there.
pub(super) struct Parting {
    pub cause: Cause,
    pub source: Point,
    pub target: Point,
    /// The target's store that gave the source's value, if there was one.
    pub twin: Option<TouchId>,
}

impl Point {
    /// The observed value in one of the runs.
    pub fn of(wrong: &WrongValue, bits: Option<u64>, record: &Record, outcome: &Outcome) -> Self {
        let handover = match wrong.subject {
            Subject::Result(result) => Some((&record.results, result)),
            Subject::Operand { event, operand, .. } => record.events.get(event).map(|event| (event, operand)),
            _ => None,
        };
        let Some(buffer) = wrong.subject.buffer(outcome) else {
            let flow = handover.and_then(|(handover, number)| handover.operands.get(number).copied());
            let flow =
                flow.map(|flow| if wrong.indices.is_empty() { flow } else { flow.at_lane(wrong.position) });
            return Self { load: None, store: None, cell: None, bits, flow };
        };
        let (allocation, address) = buffer.address(wrong.position);
        let (cell, time) =
            (Cell { allocation, address }, handover.map_or(TouchId::MAX, |(handover, _)| handover.time));
        let store = record.writes().rfind(|(id, write)| *id < time && write.cell == cell);
        Self {
            load: None,
            store: store.map(|(id, _)| id),
            cell: Some(cell),
            bits,
            flow: store.map(|(_, write)| write.flow),
        }
    }

    fn at(record: &Record, load: TouchId) -> Self {
        let &Touch { cell, bits, writer, .. } = record.touch(load);
        Self {
            load: Some(load),
            store: writer,
            cell: Some(cell),
            bits,
            flow: writer.map(|id| record.touch(id).flow),
        }
    }

    /// The load that the value was first copied from, if all that stored it did no more than copy.
    fn before_copies(mut self, record: &Record) -> Self {
        while let Some(flow @ Flow { form: 0, .. }) = self.flow.filter(|_| self.store.is_some())
            && let [load] = record.reads(flow)[..]
            && record.touch(load).bits == self.bits
        {
            self = Self::at(record, load);
        }
        self
    }

    fn form(&self) -> Option<u64> {
        self.flow.map(|flow| flow.form)
    }
}

/// The records of the two runs.
pub(super) struct Walk<'a> {
    source: &'a Record,
    target: &'a Record,
    /// Each run's writes as (bits, form, id), sorted.
    stored: [Vec<(Option<u64>, u64, TouchId)>; 2],
}

impl<'a> Walk<'a> {
    pub fn new(source: &'a Record, target: &'a Record) -> Self {
        let index = |record: &Record| {
            let mut stored: Vec<_> =
                record.writes().map(|(id, write)| (write.bits, write.flow.form, id)).collect();
            stored.sort_unstable();
            stored
        };
        Self { source, target, stored: [index(source), index(target)] }
    }

    /// Goes back while both values were made by the same arithmetic from loads that differ already.
    pub fn follow(&self, mut source: Point, mut target: Point) -> Parting {
        // The statement that the target's load feeds.
        let (mut user, mut checks_left) = (None, MOST_CHECKS);
        loop {
            // Where a tensor is copied says nothing about a program.
            if self.source.has_tensors {
                (source, target) = (source.before_copies(self.source), target.before_copies(self.target));
            }
            let twin = self.twin(&source, &target, 1);
            let is_known_to_source = target.flow.is_none() || self.twin(&target, &source, 0).is_some();
            // A value that the other run also stored is not wrong in itself: it was seen at the wrong time.
            let is_misplaced = source.flow.is_none() || twin.is_some() || is_known_to_source;
            let earlier = self.wrong_reads(&source, &target).filter(|&(ours, theirs)| {
                !is_misplaced || target.bits.is_none() || {
                    checks_left = checks_left.saturating_sub(1);
                    checks_left > 0
                        && self.is_same_cell(self.source.touch(ours).cell, self.target.touch(theirs).cell)
                        && self.is_same_store(&source, &target)
                }
            });
            match earlier {
                Some((ours, theirs)) => {
                    user = target.form();
                    (source, target) = (Point::at(self.source, ours), Point::at(self.target, theirs));
                }
                None => {
                    return Parting {
                        cause: self
                            .applied_again(&source, &target, user)
                            .filter(|_| target.bits.is_some())
                            .unwrap_or_else(|| self.cause(&source, &target, twin, is_known_to_source)),
                        source,
                        target,
                        twin,
                    };
                }
            }
        }
    }

    /// Whether one statement stored both, after equally many stores to their cell. Then it was not reordered,
    /// though its value may by chance be one that the other run stored at another time.
    fn is_same_store(&self, source: &Point, target: &Point) -> bool {
        let turn = |record: &Record, point: &Point| {
            let before = record.writes().take_while(|(id, _)| Some(*id) < point.store);
            before.filter(|(_, write)| Some(write.cell) == point.cell).count()
        };
        source.form() == target.form()
            && source.cell.zip(target.cell).is_some_and(|(ours, theirs)| self.is_same_cell(ours, theirs))
            && turn(self.source, source) == turn(self.target, target)
    }

    /// A store in the run of `other`, number `side`, that gave the value of `point` by the same arithmetic.
    fn twin(&self, point: &Point, other: &Point, side: usize) -> Option<TouchId> {
        let (record, stored) = ([self.source, self.target][side], &self.stored[side]);
        let key = (point.bits, point.store.and(point.form())?);
        let start = stored.partition_point(|&(bits, form, _)| (bits, form) < key);
        let alike =
            stored[start..].iter().take_while(|&&(bits, form, _)| (bits, form) == key).map(|&(.., id)| id);
        // A copy has the same bits as what it copies, so only the same buffer counts.
        alike.take(4096).find(|&id| Some(record.touch(id).cell) == other.cell)
    }

    /// The first pair of loads, one behind each value, that stand for each other and gave different bits.
    fn wrong_reads(&self, source: &Point, target: &Point) -> Option<(TouchId, TouchId)> {
        let (ours, theirs) = (self.source.reads(source.flow?), self.target.reads(target.flow?));
        let bits = |record: &Record, reads: &[TouchId]| {
            let mut bits: Vec<_> = reads.iter().map(|&id| record.touch(id).bits).collect();
            bits.sort_unstable();
            bits
        };
        let (our_bits, their_bits) = (bits(self.source, &ours), bits(self.target, &theirs));
        let is_novel = |&(a, b): &(TouchId, TouchId)| {
            let (a, b) = (self.source.touch(a).bits, self.target.touch(b).bits);
            a != b && (b.is_none() || target.bits.is_some()) && our_bits != their_bits
        };
        if source.form() == target.form() && ours.len() == theirs.len() {
            let pairs = || ours.iter().copied().zip(theirs.iter().copied()).filter(is_novel);
            let is_unmatched =
                |&(a, _): &(TouchId, TouchId)| their_bits.binary_search(&self.source.touch(a).bits).is_err();
            return pairs().find(is_unmatched).or_else(|| pairs().next());
        }
        // Forwarding or unrolling changed the arithmetic, so loads are paired by their cell.
        let nearby = |&a: &TouchId| theirs.iter().take(256).map(move |&b| (a, b));
        let same_cell = |&(a, b): &(TouchId, TouchId)| {
            self.is_same_cell(self.source.touch(a).cell, self.target.touch(b).cell)
        };
        ours.iter().take(256).flat_map(nearby).filter(same_cell).find(is_novel)
    }

    /// Local buffers have no names in common, so those of one size are taken to be the same.
    fn is_same_cell(&self, ours: Cell, theirs: Cell) -> bool {
        let made =
            (self.source.allocations.get(&ours.allocation), self.target.allocations.get(&theirs.allocation));
        ours.address == theirs.address
            && match made {
                (
                    Some((Source::Heap(_) | Source::Stack(_) | Source::Tensor(_), a)),
                    Some((Source::Heap(_) | Source::Stack(_) | Source::Tensor(_), b)),
                ) => a == b,
                (Some((a, _)), Some((b, _))) => a == b,
                _ => ours.allocation == theirs.allocation,
            }
    }

    /// A statement that is fed its own result only in the target, where it also runs more often: a copy of it
    /// ran on top of the original, whichever buffer the copy stores to.
    fn applied_again(&self, source: &Point, target: &Point, user: Option<u64>) -> Option<Cause> {
        let form = user.filter(|&form| form != 0 && target.form() == user && source.form() != user)?;
        let [source, target] =
            self.stored.each_ref().map(|stored| stored.iter().filter(|write| write.1 == form).count() as u64);
        (1..target).contains(&source).then_some(Cause::RanAgain { source, target })
    }

    fn cause(
        &self,
        source: &Point,
        target: &Point,
        twin: Option<TouchId>,
        is_known_to_source: bool,
    ) -> Cause {
        let same_cell =
            source.cell.zip(target.cell).is_some_and(|(ours, theirs)| self.is_same_cell(ours, theirs));
        // How often a statement ran in each program: on the cell if they have it in common, else in all.
        let counts = |form: Option<u64>| {
            [(self.source, source), (self.target, target)].map(|(record, point)| {
                let counts = |cell, own| Some(own) == form && (!same_cell || Some(cell) == point.cell);
                let dropped =
                    record.dropped.iter().filter(|((cell, own), _)| counts(*cell, *own)).map(|it| it.1);
                record.writes().filter(|(_, write)| counts(write.cell, write.flow.form)).count() as u64
                    + dropped.sum::<u64>()
            })
        };
        let [ours_in_source, ours_in_target] = counts(source.store.and(source.form()));
        let [theirs_in_source, theirs_in_target] = counts(target.store.and(target.form()));
        let is_outside = |record: &Record, point: &Point| {
            let made = point.cell.and_then(|cell| record.allocations.get(&cell.allocation));
            matches!(made, Some((Source::Argument(_) | Source::Global(_), _)))
        };
        if target.bits.is_none() {
            if target.store.is_none() && target.cell.is_some() { Cause::NeverStored } else { Cause::Poison }
        } else if source.load.is_some()
            && !same_cell
            && is_outside(self.source, source)
            && is_outside(self.target, target)
        {
            Cause::OtherCell
        } else if twin.is_none()
            && ours_in_target < ours_in_source
            && (is_known_to_source || source.form() == target.form())
        {
            Cause::NeverRan { source: ours_in_source, target: ours_in_target }
        } else if theirs_in_target > theirs_in_source
            && (theirs_in_source > 0 || twin.is_some() || source.store.is_none())
        {
            Cause::RanAgain { source: theirs_in_source, target: theirs_in_target }
        } else if source.cell.is_some()
            && source.store.or(target.store).is_some()
            && (twin.is_some() || is_known_to_source || source.store.is_none())
        {
            Cause::OtherWriter
        } else {
            Cause::OtherComputation
        }
    }
}
