//! Whether two groups can run as one loop as they stand, and with which shift.
//!
//! With a shift of `s`, iteration `j` of the later group runs just after iteration `j + s` of the earlier.
//! That reverses no dependence exactly when `s` is at least `i - j` for all iterations `i` and `j` that conflict.

use super::axis::Axis;
use super::group::Shape;
use super::{Fit, Place};
use crate::analysis::{Footprint, Interval, Linear, Query, Root, ScopeId, Space};
use crate::remark::Refusal;
use crate::{Mode, Options};

/// The solver is asked about at most this many pairs of accesses, and this many shifts.
const EXACT_PAIRS: usize = 64;
const EXACT_SHIFTS: i64 = 3;
const MAX_IDLE_TRIPS: u64 = 64;

pub(super) struct Alignment {
    pub shift: i64,
    /// In the earlier group's count of iterations.
    pub axis: Axis,
    pub parallel: bool,
    pub uniform: bool,
    /// Whether all conflicts lie within one iteration of the merged loop.
    pub same_iteration: bool,
    /// The largest rank among the temporaries that flow from one group to the other.
    pub temporary_rank: Option<usize>,
}

/// What the summaries say of the conflicts between two groups.
#[derive(Default)]
pub(super) struct Conflicts<'s, 'a> {
    /// The distances that subscripts bound.
    tight: Option<Interval>,
    /// The other distances.
    loose: Option<Interval>,
    /// The pair that needs the largest shift, loose ones before tight ones.
    pub worst: Option<(&'s Footprint<'a>, &'s Footprint<'a>)>,
    flows: bool,
    temporary_rank: Option<usize>,
}

impl<'s, 'a> Conflicts<'s, 'a> {
    pub fn new(space: &Space, [earlier, later]: [&'s Shape<'a>; 2], scope: ScopeId) -> Self {
        let mut conflicts = Self::default();
        let mut worst = (false, i64::MIN);
        for (a, b) in earlier.summary.pairs(&later.summary).filter(|(a, b)| a.kind.conflicts_with(b.kind)) {
            let Some(distance) = a.distance(b, space, scope) else { continue };
            let hull = if distance.tight { &mut conflicts.tight } else { &mut conflicts.loose };
            *hull = Some(hull.map_or(distance.interval, |hull| hull.hull(distance.interval)));
            let need = (!distance.tight, distance.interval.high().unwrap_or(i64::MAX));
            if need > worst {
                (worst, conflicts.worst) = (need, Some((a, b)));
            }
            if a.kind.writes && !b.kind.writes {
                conflicts.flows = true;
                conflicts.temporary_rank = conflicts.temporary_rank.max(b.is_temporary.then(|| b.rank()));
            }
        }
        conflicts
    }

    fn refusal(&self) -> Refusal {
        match self.worst {
            Some((a, b)) if a.root == Root::TRACE => Refusal::Ordered([a.op.position, b.op.position]),
            Some((a, b)) => Refusal::Dependence {
                ops: [a.op.position, b.op.position],
                buffer: a.base.or(b.base),
                comparable: a.base.is_some() && a.base == b.base && a.rank() > 0,
            },
            None => Refusal::LittleOverlap,
        }
    }
}

pub(super) fn align<'a>(
    space: &Space,
    options: &Options,
    shapes: [&Shape<'a>; 2],
    place: Place,
) -> Result<Alignment, Refusal> {
    let conflicts = &Conflicts::new(space, shapes, place.scope);
    let [earlier, later] = shapes;
    if conflicts.flows && options.mode == Mode::Sibling {
        return Err(Refusal::NotSiblings);
    }
    let (step, together) = (earlier.axis.step, earlier.axis.start_after(&later.axis));
    let bounds_may_trap = |shape: &&Shape| {
        let mut bounds = shape.axis.lower.iter().chain(shape.axis.ends.iter().flatten());
        !shape.guard.is_empty() && bounds.any(|bound| space.algebra.may_trap(bound))
    };
    if step != later.axis.step || step > 1 && together.is_none() || shapes.iter().any(bounds_may_trap) {
        return Err(Refusal::Ranges);
    }
    let together = together.unwrap_or(0);
    let on_grid = |hull: Option<Interval>| {
        hull.map(|hull| hull.on_grid(together, step)).filter(|hull| !hull.is_empty())
    };
    let (tight, loose) = (on_grid(conflicts.tight), on_grid(conflicts.loose));

    // A temporary needs least room when it is read as early as it can be. Otherwise starting together saves guards.
    let mut shift = match tight.map(|tight| tight.high().ok_or_else(|| conflicts.refusal())).transpose()? {
        Some(least) if conflicts.temporary_rank.is_some() && !earlier.parallel => least,
        least => least.map_or(together, |least| least.max(together)),
    };
    if let Some(loose) = loose {
        let is_harmless = loose.high().is_some_and(|least| least <= shift);
        if place.fit == Fit::Tight && !(is_harmless && tight.is_some()) {
            return Err(conflicts.refusal());
        } else if !is_harmless {
            let exact = least_exact_shift(space, shapes, conflicts, shift, loose.high());
            shift = exact.or(loose.high()).ok_or_else(|| conflicts.refusal())?;
        }
    }

    // Where a loop turns out shorter than the shift, the merged loop idles in between.
    let is_far = shift.abs_diff(together) / step.unsigned_abs() > MAX_IDLE_TRIPS;
    if is_far && shapes.iter().any(|shape| shape.axis.fixed_length().is_none()) {
        return Err(conflicts.refusal());
    }
    let moved = later.axis.shifted(shift);
    let coincide = earlier.axis == moved;
    overlap(space, options, shapes, (!coincide).then_some(&moved), place).map_err(
        |refusal| match refusal {
            Refusal::LittleOverlap if shift > together => conflicts.refusal(),
            refusal => refusal,
        },
    )?;
    let axis = if coincide {
        moved
    } else {
        earlier.axis.union(&moved, space, place.scope).ok_or(Refusal::Ranges)?
    };
    let uniform = earlier.uniform && later.uniform && coincide && earlier.guard == later.guard;
    let same_iteration = loose.is_none() && tight.is_none_or(|tight| tight == Interval::point(shift));
    let parallel = (earlier.parallel || later.parallel)
        && same_iteration
        && shapes.iter().all(|shape| shape.is_unordered(space, place.scope));
    let reduces = earlier.reduces || later.reduces;
    if reduces && !uniform {
        return Err(Refusal::Ranges);
    } else if (earlier.parallel || later.parallel) && !parallel && (reduces || !options.maximal) {
        return Err(Refusal::WouldSerialise);
    }
    Ok(Alignment { shift, axis, parallel, uniform, same_iteration, temporary_rank: conflicts.temporary_rank })
}

/// Whether the groups can have enough iterations in common to call it fusion. `moved` is the later one's shifted
/// axis, unless that is the same as the earlier one's.
fn overlap(
    space: &Space,
    options: &Options,
    [earlier, later]: [&Shape; 2],
    moved: Option<&Axis>,
    place: Place,
) -> Result<(), Refusal> {
    let trips = |axes: &[&Axis]| Axis::common_trips(axes, space, place.scope);
    let common = moved.map_or_else(|| trips(&[&earlier.axis]), |moved| trips(&[&earlier.axis, moved]));
    let Some(common) = common else { return Ok(()) };
    let own = [earlier, later].map(|shape| trips(&[&shape.axis]).unwrap_or(i64::MAX));
    let shorter = own[0].min(own[1]);
    let share = match place.fit {
        _ if options.maximal && place.fit == Fit::Loose => 0,
        Fit::Loose => shorter / 4,
        Fit::Tight => shorter / 2,
    };
    // A loop of one iteration can go inside another, but to put a whole nest there only wraps it.
    let is_inlined = own == [1, 1] || own[0] == 1 && earlier.innermost || own[1] == 1 && later.innermost;
    let needed = if is_inlined { 1 } else { share.max(2) };
    if common >= needed { Ok(()) } else { Err(Refusal::LittleOverlap) }
}

/// The least of the first few shifts from `start` on, below `enough`, that the solver proves legal.
fn least_exact_shift(
    space: &Space,
    [earlier, later]: [&Shape; 2],
    conflicts: &Conflicts,
    start: i64,
    enough: Option<i64>,
) -> Option<i64> {
    let is_small = earlier.members.len() * later.members.len() <= EXACT_PAIRS;
    if !is_small || !matches!(conflicts.refusal(), Refusal::Dependence { comparable: true, .. }) {
        return None;
    }
    let step = earlier.axis.step;
    let last = start
        .checked_add(step.checked_mul(EXACT_SHIFTS - 1)?)?
        .min(enough.map_or(i64::MAX, |enough| enough - step));
    let (mut shift, mut budget) = (start, EXACT_PAIRS);
    for (first, second) in
        earlier.members.iter().flat_map(|first| later.members.iter().map(move |second| (first, second)))
    {
        let [i, j] =
            [first, second].map(|member| Linear::from(space.range(member.outer).0.iv).plus(member.shift));
        let pairs = first.accesses.iter().flat_map(|a| second.accesses.iter().map(move |b| (a, b)));
        for (a, b) in pairs.filter(|(a, b)| a.conflicts_with(b)) {
            budget = budget.checked_sub(1)?;
            let conflict = Query::conflict(space, [(a, first.outer), (b, second.outer)]);
            while !conflict
                .clone()
                .with_difference([&i, &j], Interval::new(shift.checked_add(1), None))
                .proves_impossible()
            {
                shift = shift.checked_add(step).filter(|&shift| shift <= last)?;
            }
        }
    }
    Some(shift)
}

#[test]
fn a_merge_shifts_past_flow_anti_and_output_dependences() {
    // What the first nest reads and writes, what the second does, and the shift.
    let cases = [
        ([("20, 0", "%i, %j"), ("%i - 1, %j", "30, 0")], Some(0)),
        ([("20, 0", "%i, %j"), ("%i + 2, %j", "30, 0")], Some(2)),
        ([("%i - 1, %j", "30, 0"), ("20, 0", "%i, %j")], Some(1)),
        ([("20, 0", "%i, %j"), ("20, 0", "%i + 3, %j")], Some(3)),
        ([("20, 0", "%i, %j"), ("%j, %i", "30, 0")], None),
    ];
    for (cells, shift) in cases {
        crate::analysis::testing::with_nests(&cells, |collector, nests| {
            let place = Place {
                scope: ScopeId::FUNCTION,
                fit: Fit::Tight,
                in_merged_loop: false,
                runs: 1.0,
                is_small: true,
                is_elementwise: false,
            };
            let shapes = [&nests[0], &nests[1]].map(|nest| {
                let (outer, accesses) = collector.nest(nest, &nest.band, place.scope);
                Shape::new(collector.space, nest, 2, outer, accesses)
            });
            let alignment = align(collector.space, &Options::default(), shapes.each_ref(), place);
            assert_eq!(alignment.ok().map(|alignment| alignment.shift), shift, "{cells:?}");
        });
    }
}
