//! Why a value is wrong. Both programs are run again under a recorder, so a check that agrees pays nothing.

mod follow;
mod record;

use std::fmt;

use affirun_interp::{
    Access, Datum, Location, Observed, Observer, Outcome, Place, Program, Reason, Run, Source,
    UndefinedBehaviour,
};
use affirun_ir::{Module, OpKind, Text};
use follow::{Point, Walk};
use record::{Cell, Record, TouchId};

use super::pair::Pair;
use super::{Difference, Miscompile};
use crate::{Inputs, Number, Settings};

/// The earliest place behind a wrong value at which the two runs part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// What happened there.
    pub cause: Cause,
    /// What the source saw.
    pub source: Sighting,
    /// What the target saw.
    pub target: Sighting,
    /// The target's store of the value that the source saw, if it made one.
    pub missed: Option<Site>,
    /// Whether only a slice of the runs was recorded, of whose accesses alone the times are counts.
    #[doc(hidden)]
    pub is_sliced: bool,
}

/// How two runs part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// The same stores ran in another order, so that a cell had another last writer.
    OtherWriter,
    /// The target's store ran more often than it does in the source.
    RanAgain {
        /// How often in the source.
        source: u64,
        /// How often in the target.
        target: u64,
    },
    /// An iteration of the source's store is missing from the target.
    NeverRan {
        /// How often the store ran in the source.
        source: u64,
        /// How often in the target.
        target: u64,
    },
    /// Nothing in the target had stored the cell.
    NeverStored,
    /// The target's op gave poison.
    Poison,
    /// The target loads another cell of an argument or global.
    OtherCell,
    /// The target does other arithmetic, or does it on other values.
    OtherComputation,
}

/// A value as one run met it.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Sighting {
    /// The load that read it; `None` if it is the observation itself.
    pub load: Option<Site>,
    /// The store or call that wrote it; `None` if none did.
    pub store: Option<Site>,
    /// The op that made it, if it is poison.
    #[serde(skip)]
    pub poison: Option<Location>,
}

/// One access of one run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Site {
    /// The op, with its loop values and callers.
    pub location: Location,
    /// The op's name, such as `affine.store`.
    pub op: Text,
    /// Whether the op is a call or an unknown op, whose stub made the access.
    pub is_call: bool,
    /// The name of the memref that the op used, with its `%`, or where the memory came from.
    pub buffer: String,
    /// Where the memory came from.
    pub allocation: Source,
    /// The cell's indices in that memref.
    pub indices: Vec<i64>,
    /// What was read or written.
    pub value: Number,
    /// How many accesses the run had made before; in a long run, how many of those that bear on the cell.
    pub time: u64,
}

/// The most steps of a run that is recorded whole.
const WHOLE_STEPS: u64 = 1_000_000;
/// How often longer runs are repeated, each time to follow the wrong value to one more cell.
const SLICES: usize = 8;

pub(super) fn explain(pair: Pair<'_>, miscompile: &Miscompile) -> Option<Explanation> {
    let arguments = miscompile.inputs.to_arguments();
    let run = &pair.settings.run(&miscompile.inputs, &arguments);
    let wrong = match &miscompile.difference {
        Difference::Value(wrong) => wrong,
        Difference::Undefined(stop)
            if matches!(stop.reason, Reason::Undefined(UndefinedBehaviour::UndefinedValue(_))) =>
        {
            return undefined(pair.target, run, &Observed::Stop);
        }
        _ => return None,
    };
    let outcomes = [&miscompile.source, &miscompile.target];
    let follow = |[ours, theirs]: &[Record; 2]| {
        let source = Point::of(wrong, wrong.source.bits(), ours, outcomes[0]);
        let target = Point::of(wrong, wrong.target.bits(), theirs, outcomes[1]);
        Walk::new(ours, theirs).follow(source, target)
    };
    let is_sliced = outcomes.iter().any(|outcome| outcome.steps > WHOLE_STEPS);
    let (records, parting) = if is_sliced {
        let mut watched = outcomes.map(|outcome| {
            let wrong_cell = wrong.subject.buffer(outcome).map(|buffer| buffer.address(wrong.position));
            Vec::from_iter(wrong_cell.map(|(allocation, address)| Cell { allocation, address }))
        });
        let sliced = (0..SLICES).find_map(|_| {
            let records = pair.both(&miscompile.inputs, &arguments, |side, program, run| {
                Record::of_slice(program, &run.without_trace(), &watched[side])
            });
            let (parting, mut is_whole) = (follow(&records), true);
            // The walk has ended early if it came to a cell whose stores were not watched.
            for (side, point) in [parting.source, parting.target].into_iter().enumerate() {
                let is_unknown =
                    |cell: &Cell| !watched[side].contains(cell) && !is_never_stored(*cell, outcomes[side]);
                if let Some(cell) = point.cell.filter(is_unknown) {
                    watched[side].push(cell);
                    is_whole = false;
                }
            }
            is_whole.then_some((records, parting))
        });
        sliced?
    } else {
        let records = [pair.source, pair.target].map(|program| Record::of(program, run));
        let parting = follow(&records);
        (records, parting)
    };
    if parting.cause == Cause::Poison {
        return undefined(pair.target, run, &wrong.observed());
    }
    let [load, store] = sites(pair.source, run, &records[0], [parting.source.load, parting.source.store]);
    let source = Sighting { load, store, poison: None };
    let [load, store, missed] =
        sites(pair.target, run, &records[1], [parting.target.load, parting.target.store, parting.twin]);
    let target = Sighting { load, store, poison: None };
    Some(Explanation { cause: parting.cause, source, target, missed, is_sliced })
}

/// Whether a cell is one of an argument that the run only read.
fn is_never_stored(cell: Cell, outcome: &Outcome) -> bool {
    let buffers = outcome.arguments.iter().filter_map(Datum::as_buffer);
    let mut own = buffers.filter(|buffer| buffer.address(0).0 == cell.allocation).peekable();
    own.peek().is_some() && own.all(|buffer| !buffer.is_freed() && buffer.written().next().is_none())
}

/// Where an undefined value of the target began. The source has no part in that.
fn undefined(target: &Program<'_>, run: &Run<'_>, observed: &Observed) -> Option<Explanation> {
    let origin = target.origin(run, observed)?;
    let (cause, target) = match origin.cause {
        affirun_interp::Cause::NeverStored { indices, buffer } => {
            let is_it = |access: &Access<'_>, place: &Place<'_>| {
                (access.bits, access.indices, access.source) == (None, &indices, &buffer)
                    && place.location() == origin.location
            };
            let load = find(target, run, 1, |_, access, place| is_it(access, place)).pop();
            (Cause::NeverStored, Sighting { load, ..Sighting::default() })
        }
        affirun_interp::Cause::Poison => {
            (Cause::Poison, Sighting { poison: Some(origin.location), ..Sighting::default() })
        }
        _ => return None,
    };
    Some(Explanation { cause, source: Sighting::default(), target, missed: None, is_sliced: false })
}

fn sites<const N: usize>(
    program: &Program<'_>,
    run: &Run<'_>,
    record: &Record,
    wanted: [Option<TouchId>; N],
) -> [Option<Site>; N] {
    if let Some(sites) = &record.sites {
        return wanted.map(|id| Some(sites[id? as usize].clone()));
    }
    let found = find(program, run, N, |time, _, _| wanted.contains(&Some(time as TouchId)));
    wanted.map(|id| found.iter().find(|site| Some(site.time as TouchId) == id).cloned())
}

/// The first `limit` writes of a run, in order: what a picture of the order of iterations is drawn from.
#[doc(hidden)]
pub fn store_order(module: &Module, inputs: &Inputs, settings: &Settings, limit: usize) -> Vec<Site> {
    let module = inputs.module(module);
    let (program, arguments) = (Program::new(&module, &settings.stubs), inputs.to_arguments());
    // A watched run is slow, and hardly any program takes more steps for a store.
    let mut limits = settings.limits;
    limits.steps = limits.steps.min(100 * limit as u64);
    find(&program, &settings.run(inputs, &arguments).limits(limits), limit, |_, access, _| access.is_write)
}

/// Runs a program, and describes the first `limit` accesses that are wanted.
fn find(
    program: &Program<'_>,
    run: &Run<'_>,
    limit: usize,
    wanted: impl Fn(u64, &Access<'_>, &Place<'_>) -> bool,
) -> Vec<Site> {
    struct Finder<F> {
        wanted: F,
        limit: usize,
        time: u64,
        found: Vec<Site>,
    }

    impl<F: Fn(u64, &Access<'_>, &Place<'_>) -> bool> Observer for Finder<F> {
        fn access(&mut self, access: &Access<'_>, place: &Place<'_>) {
            if self.found.len() < self.limit && (self.wanted)(self.time, access, place) {
                self.found.push(Site::new(access, place, self.time));
            }
            self.time += 1;
        }
    }

    let mut finder = Finder { wanted, limit, time: 0, found: Vec::new() };
    program.observe(run, &mut finder);
    finder.found
}

impl Site {
    fn new(access: &Access<'_>, place: &Place<'_>, time: u64) -> Self {
        let (op, values) = (place.op(), &place.func().values);
        let is_call = matches!(op.kind, OpKind::Call(_) | OpKind::Unknown(_));
        let mut memrefs =
            op.operands.iter().chain(&op.results).filter(|&&value| values.ty(value).as_memref().is_some());
        // A copy reads its first memref and writes its second; a call may reach memory that it was not handed.
        let (first, second) = (memrefs.next(), memrefs.next());
        let used = if access.is_write { second.or(first) } else { first }.filter(|_| !is_call);
        let tensor =
            op.results.first().filter(|_| access.is_write && matches!(access.source, Source::Tensor(_)));
        let used = access.operands.map(|(_, shaped)| shaped).or(tensor.or(used).copied());
        let name = used.and_then(|value| values.name(value));
        Self {
            location: place.location(),
            op: op.name().into(),
            is_call,
            buffer: name.map_or_else(|| access.source.to_string(), |name| format!("%{name}")),
            allocation: access.source.clone(),
            indices: access.indices.to_vec(),
            value: Number::new(&access.element, access.bits),
            time,
        }
    }

    /// The cell, as in `%a[2, 3]`.
    #[doc(hidden)]
    pub fn cell(&self) -> String {
        let Self { buffer, indices, .. } = self;
        if buffer.starts_with('%') {
            format!("{buffer}{indices:?}")
        } else {
            format!("cell {indices:?} of {buffer}")
        }
    }
}

impl Cause {
    /// A word for it, as JSON spells it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

fn times(count: u64) -> String {
    match count {
        0 => "never".into(),
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{count} times"),
    }
}

/// One sentence that names the cause.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, target, .. } = self;
        let sites = [&target.load, &target.store, &source.load, &source.store];
        let cell = sites.into_iter().flatten().next().map_or("the cell".into(), Site::cell);
        let holds = |sighting: &Sighting| match &sighting.store {
            Some(store) if store.is_call => "what a call wrote",
            Some(_) => "what a store wrote",
            None => "its first contents",
        };
        let text = match self.cause {
            Cause::OtherWriter => match [source, target].map(holds) {
                [ours, theirs] if ours != theirs => format!(
                    "the order changed: {cell} holds {ours} in the source, and {theirs} in the target"
                ),
                _ => format!("the order changed: {cell} has another last writer in the target"),
            },
            Cause::RanAgain { source: 0, .. } => {
                format!("the target has a store to {cell} that the source does not make")
            }
            Cause::RanAgain { source, target } => {
                let [source, target] = [source, target].map(times);
                format!(
                    "a store is repeated: the one to {cell} ran {target} in the target, and {source} in the source"
                )
            }
            Cause::NeverRan { source, target } => {
                let [source, target] = [source, target].map(times);
                format!(
                    "an iteration never ran: the store to {cell} ran {source} in the source, and {target} in the target"
                )
            }
            Cause::NeverStored if target.load.is_some() => {
                format!("the target loads {cell}, which has no reaching store")
            }
            Cause::NeverStored => format!("nothing in the target stored {cell}"),
            Cause::Poison => "an op of the target gives poison".into(),
            Cause::OtherCell => {
                let other = source.load.as_ref().map_or("another".into(), Site::cell);
                format!("the target loads {cell} where the source loads {other}")
            }
            Cause::OtherComputation => {
                "the target computes the value in another way, or from other values".into()
            }
        };
        f.write_str(&text)
    }
}
