//! The loops and guards that stand around an access.

use affirun_ir::Value;

use crate::function::Function;
use crate::index::{Linear, Var};
use crate::integer::Interval;
use crate::table::Table;
use crate::tree::{Loop, Nest};

/// A frame. One that is inside another has a larger id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FrameId(u32);

impl FrameId {
    pub const FUNCTION: Self = Self(0);
}

pub(crate) enum FrameKind<'a> {
    /// A loop with resolved bounds, and where its induction variable lies.
    Loop(Loop<'a>, Interval),
    /// This is not negative.
    Condition(Linear),
    /// A block that runs at most once each time that its parent does.
    Branch,
    /// A block that may run many times, in turn.
    Repeated,
    /// A block that may run many times at once.
    Concurrent,
}

#[derive(Default)]
pub(crate) struct Frames<'a> {
    frames: Vec<(FrameId, FrameKind<'a>)>,
    /// Where each value was defined when it was last surveyed.
    homes: Table<FrameId>,
}

impl<'a> Frames<'a> {
    pub fn push(&mut self, parent: FrameId, kind: FrameKind<'a>) -> FrameId {
        self.frames.push((parent, kind));
        FrameId(self.frames.len() as u32)
    }

    pub fn kind(&self, frame: FrameId) -> &FrameKind<'a> {
        &self.frames[frame.0 as usize - 1].1
    }

    /// # Panics
    /// If the frame is no loop.
    pub fn range(&self, frame: FrameId) -> (&Loop<'a>, Interval) {
        let FrameKind::Loop(range, interval) = self.kind(frame) else { panic!("a lead is a loop") };
        (range, *interval)
    }

    /// The frame and those around it, innermost first.
    pub fn outwards(&self, mut frame: FrameId) -> impl Iterator<Item = (FrameId, &FrameKind<'a>)> {
        std::iter::from_fn(move || {
            let (parent, kind) = &self.frames[frame.0.checked_sub(1)? as usize];
            Some((std::mem::replace(&mut frame, *parent), kind))
        })
    }

    /// The frames from `frame` out to `outer`, which is left out.
    pub fn between(&self, frame: FrameId, outer: FrameId) -> impl Iterator<Item = (FrameId, &FrameKind<'a>)> {
        self.outwards(frame).take_while(move |(id, _)| *id > outer)
    }

    pub fn encloses(&self, outer: FrameId, frame: FrameId) -> bool {
        outer == FrameId::FUNCTION || self.outwards(frame).any(|(id, _)| id == outer)
    }

    pub fn set_home(&mut self, value: Value, frame: FrameId) {
        self.homes.set(value, frame);
    }

    pub fn home(&self, value: Value) -> FrameId {
        self.homes[value]
    }

    /// Whether a value that is visible inside `lead` may differ between its iterations.
    pub fn varies(&self, value: Value, lead: FrameId) -> bool {
        self.homes[value] >= lead
    }
}

impl<'a> Function<'a> {
    /// Adds the frames of a guard and a band. Gives that of the first loop, and the innermost.
    pub fn enter(&mut self, guard: &[Linear], band: &[Loop<'a>], mut frame: FrameId) -> (FrameId, FrameId) {
        for condition in guard {
            frame = self.frames.push(frame, FrameKind::Condition(self.algebra.resolve(condition)));
        }
        let lead = FrameId(self.frames.frames.len() as u32 + 1);
        for range in band {
            let range = range.resolved(&self.algebra);
            let (iv, interval) = (range.iv, self.loop_interval(&range, frame));
            frame = self.frames.push(frame, FrameKind::Loop(range, interval));
            self.frames.set_home(iv, frame);
        }
        (lead, frame)
    }

    /// The frame of a nest's body.
    pub fn enter_nest(&mut self, nest: &Nest<'a>, frame: FrameId) -> FrameId {
        self.enter(&nest.guard, &nest.band, frame).1
    }

    fn loop_interval(&self, range: &Loop, frame: FrameId) -> Interval {
        let low = range.lower.iter().filter_map(|lower| self.interval(lower, frame).low()).max();
        let high = range.upper.iter().filter_map(|upper| self.interval(upper, frame).high()).min();
        let interval = Interval::new(low, high.map(|high| high - 1));
        match &range.lower[..] {
            [lower]
                if range.step > 1
                    && let Some(first) = lower.as_constant() =>
            {
                interval.on_grid(first, range.step)
            }
            _ => interval,
        }
    }

    /// Where a resolved form lies inside a frame.
    pub fn interval(&self, linear: &Linear, frame: FrameId) -> Interval {
        self.algebra.interval(linear, &|value| self.value_interval(value, frame))
    }

    pub fn value_interval(&self, value: Value, frame: FrameId) -> Interval {
        let mut known = Interval::ALL;
        for (_, kind) in self.frames.outwards(frame) {
            match kind {
                FrameKind::Loop(range, interval) if range.iv == value => return known.intersect(*interval),
                FrameKind::Condition(condition) if !condition.overflowed() => {
                    if let [(var, coefficient)] = *condition.terms()
                        && var == Var::Value(value)
                    {
                        known = known
                            .intersect(Interval::new(Some(-condition.constant()), None).solve(coefficient));
                    }
                }
                _ => {}
            }
        }
        known.intersect(self.algebra.confinement(value))
    }
}
