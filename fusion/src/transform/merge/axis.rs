//! The range of a merged loop, which covers the ranges of all its members.

use smallvec::SmallVec;

use crate::analysis::{Bounds, Linear, Loop, ScopeId, Space, ceil_div, map_bounds, proves_non_negative};

/// How many idle iterations may be added so that one bound serves two unrelated ones.
const MAX_SLACK: i64 = 8;
/// How many unrelated ends a merged loop may have.
const MAX_ENDS: usize = 4;

#[derive(Clone, PartialEq)]
pub(super) struct Axis {
    pub lower: Bounds,
    /// It runs until the latest of these ends.
    pub ends: SmallVec<[Bounds; 1]>,
    pub step: i64,
}

impl Axis {
    pub fn new(range: &Loop) -> Self {
        let (lower, upper) =
            (map_bounds(&range.lower, Linear::clone), map_bounds(&range.upper, Linear::clone));
        Self { lower, ends: [upper].into(), step: range.step }
    }

    pub fn shifted(&self, shift: i64) -> Self {
        let moved = |bounds| map_bounds(bounds, |bound| bound.clone().plus(shift));
        let mut ends = SmallVec::new();
        self.ends.iter().for_each(|end| ends.push(moved(end)));
        Self { lower: moved(&self.lower), ends, step: self.step }
    }

    pub fn fixed_length(&self) -> Option<i64> {
        match (&self.lower[..], &self.ends[..]) {
            ([start], [end]) if end.len() == 1 => end[0].offset_from(start),
            _ => None,
        }
    }

    /// The shift that makes `other` start together with this, if there is one.
    pub fn start_after(&self, other: &Self) -> Option<i64> {
        let mut offsets = self.lower.iter().zip(&other.lower).map(|(mine, theirs)| mine.offset_from(theirs));
        let first = offsets.next()?;
        first.filter(|_| self.lower.len() == other.lower.len() && offsets.all(|offset| offset == first))
    }

    /// The most iterations that can lie within all the axes; `None` if there is no limit.
    pub fn common_trips(axes: &[&Self], space: &Space, scope: ScopeId) -> Option<i64> {
        if let [axis] = axes
            && let Some(length) = axis.fixed_length()
        {
            return Some(ceil_div(length.max(0), axis.step));
        }
        let starts = || axes.iter().flat_map(|axis| &axis.lower);
        let length = |end: &Linear, start: &Linear| {
            end.offset_from(start).or_else(|| space.interval(&end.minus(start), scope).high())
        };
        let to_end = |end: &Bounds| {
            end.iter().flat_map(|end| starts().filter_map(move |start| length(end, start))).min()
        };
        let lengths = axes
            .iter()
            .filter_map(|axis| axis.ends.iter().try_fold(0, |most, end| Some(to_end(end)?.max(most))));
        Some(ceil_div(lengths.min()?, axes[0].step))
    }

    /// An axis that covers both, whose steps and phases agree.
    pub fn union(&self, other: &Self, space: &Space, scope: ScopeId) -> Option<Self> {
        let offset = self.start_after(other);
        let lower = match offset {
            Some(..=0) => self.lower.clone(),
            Some(_) => other.lower.clone(),
            None => negated(&later_end(&negated(&self.lower), &negated(&other.lower), space, scope)?),
        };
        let mut ends = self.ends.clone();
        for end in &other.ends {
            match ends.iter().enumerate().find_map(|(at, old)| Some((at, later_end(old, end, space, scope)?)))
            {
                Some((at, later)) => ends[at] = later,
                None => ends.push(end.clone()),
            }
        }
        // The latest end is a new value, which is sure to be a valid symbol only at a function's top level.
        // With unrelated starts too, the loop could idle for ever between its members.
        let may_have_several = scope == ScopeId::FUNCTION && offset.is_some();
        (ends.len() == 1 || may_have_several && ends.len() <= MAX_ENDS).then_some(Self {
            lower,
            ends,
            step: self.step,
        })
    }
}

fn negated(bounds: &Bounds) -> Bounds {
    bounds.iter().map(|bound| bound.times(-1)).collect()
}

/// Bounds whose smallest is no less than the smallest of `a` or of `b`, and not much more.
fn later_end(a: &Bounds, b: &Bounds, space: &Space, scope: ScopeId) -> Option<Bounds> {
    if a.len() == b.len() {
        let later =
            |(a, b): (&Linear, &Linear)| Some(if a.offset_from(b)? >= 0 { a.clone() } else { b.clone() });
        if let Some(bounds) = a.iter().zip(b).map(later).collect() {
            return Some(bounds);
        }
    }
    // How far a bound has to be raised to reach the smallest of `others`.
    let shortfall = |bound: &Linear, others: &Bounds| {
        let by_intervals =
            others.iter().filter_map(|other| space.interval(&other.minus(bound), scope).high()).min();
        let is_above = || others.iter().any(|other| proves_non_negative(space, &bound.minus(other), scope));
        if by_intervals.is_some_and(|gap| gap <= 0) || is_above() { Some(0) } else { by_intervals }
    };
    let raised = |bounds: &Bounds, others: &Bounds| {
        let gaps: SmallVec<[i64; 2]> =
            bounds.iter().map(|bound| shortfall(bound, others)).collect::<Option<_>>()?;
        let raised: Bounds = bounds.iter().zip(&gaps).map(|(bound, &gap)| bound.clone().plus(gap)).collect();
        Some((gaps.into_iter().max()?, raised))
    };
    let best = [raised(a, b), raised(b, a)].into_iter().flatten().min_by_key(|(slack, _)| *slack);
    best.filter(|(slack, _)| *slack <= MAX_SLACK).map(|(_, bounds)| bounds)
}
