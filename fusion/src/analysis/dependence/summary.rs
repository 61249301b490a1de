//! What a nest touches in each iteration of its outer loop, and how far apart two nests' conflicts are.

use affirun_ir::{Op, Value};

use super::Span;
use crate::analysis::integer::gcd;
use crate::analysis::{Access, AccessKind, Interval, Root, ScopeId, Space};

/// The box that some accesses of one kind touch in one iteration.
pub(crate) struct Footprint<'a> {
    /// One of those accesses, for remarks.
    pub op: &'a Op,
    pub root: Root,
    pub kind: AccessKind,
    pub base: Option<Value>,
    pub is_temporary: bool,
    /// The values of the outer loop's induction variable at which they run.
    times: Interval,
    spans: Vec<Span>,
}

/// The footprints of a nest, sorted by root.
#[derive(Default)]
pub(crate) struct Summary<'a>(Vec<Footprint<'a>>);

/// The first footprint's iteration less the second's, where both touch one cell.
#[derive(Clone, Copy)]
pub(crate) struct Distance {
    pub interval: Interval,
    /// Whether the subscripts bound it, and not only the ends of the loops.
    pub tight: bool,
}

impl<'a> Summary<'a> {
    pub fn new(space: &Space<'a>, accesses: &[Access<'a>], outer: ScopeId) -> Self {
        let iv = space.range(outer).0.iv;
        let mut summary = Self(Vec::with_capacity(8));
        for access in accesses.iter().filter(|access| !access.is_private(space, outer)) {
            let base = access.invariant_base(space, outer);
            let dims = if base.is_some() { access.subscripts.len() } else { 0 };
            summary.add(Footprint {
                op: access.op,
                root: access.root,
                kind: access.kind,
                base,
                is_temporary: base.is_some() && access.temporary.is_some(),
                times: space.value_interval(iv, access.scope),
                spans: (0..dims).map(|dim| Span::of(space, access, dim, outer)).collect(),
            });
        }
        summary
    }

    fn add(&mut self, new: Footprint<'a>) {
        let start = self.0.partition_point(|old| old.root < new.root);
        let alike = self.0[start..].iter_mut().take_while(|old| old.root == new.root).find(|old| {
            (old.kind, old.base) == (new.kind, new.base)
                && old.spans.iter().zip(&new.spans).all(|(old, new)| old.is_parallel_to(new))
        });
        let Some(old) = alike else { return self.0.insert(start, new) };
        old.times = old.times.hull(new.times);
        old.spans.iter_mut().zip(new.spans).for_each(|(old, new)| old.slack = old.slack.hull(new.slack));
    }

    /// Adds the footprints of a nest whose iteration `i` runs at this one's iteration `i + shift`.
    pub fn absorb(&mut self, other: Self, shift: i64) {
        for mut footprint in other.0 {
            let shift = Interval::point(shift);
            footprint.times = footprint.times + shift;
            footprint.spans.iter_mut().for_each(|span| span.slack = span.slack - shift.times(span.rate));
            self.add(footprint);
        }
    }

    fn on(&self, root: Root) -> impl Iterator<Item = &Footprint<'a>> {
        let start = self.0.partition_point(|footprint| footprint.root < root);
        self.0[start..].iter().take_while(move |footprint| footprint.root == root)
    }

    /// Every footprint of this with every one of `other` on the same root, in time that follows the smaller.
    pub fn pairs<'s>(
        &'s self,
        other: &'s Self,
    ) -> impl Iterator<Item = (&'s Footprint<'a>, &'s Footprint<'a>)> {
        let swapped = other.0.len() < self.0.len();
        let (small, large) = if swapped { (other, self) } else { (self, other) };
        small.0.iter().flat_map(move |a| large.on(a.root).map(move |b| if swapped { (b, a) } else { (a, b) }))
    }

    /// Whether a call or another op whose order can be seen is among them.
    pub fn has_ordered_ops(&self) -> bool {
        self.on(Root::TRACE).next().is_some()
    }

    /// Whether no two iterations of an outer loop with this step conflict.
    pub fn is_parallel(&self, space: &Space, step: i64, scope: ScopeId) -> bool {
        self.pairs(self).filter(|(a, b)| a.kind.conflicts_with(b.kind)).all(|(a, b)| {
            a.distance(b, space, scope).is_none_or(|distance| {
                let apart = distance.interval.on_grid(0, step);
                apart.is_empty() || apart == Interval::ZERO
            })
        })
    }
}

impl Footprint<'_> {
    pub fn rank(&self) -> usize {
        self.spans.len()
    }

    fn comparable_spans<'s>(&'s self, other: &'s Self) -> impl Iterator<Item = (&'s Span, &'s Span)> {
        let dims = if self.base == other.base { self.spans.len() } else { 0 };
        self.spans.iter().zip(&other.spans).take(dims)
    }

    /// `None` if the two never touch one cell. `scope` holds both nests.
    pub fn distance(&self, other: &Self, space: &Space, scope: ScopeId) -> Option<Distance> {
        let (mut mine, mut theirs) = (self.times, other.times);
        let mut distance = Distance { interval: Interval::ALL, tight: false };
        for (a, b) in self.comparable_spans(other) {
            let Some((rate, other_rate, gap)) = equation(a, b, space, scope) else { continue };
            if (gap - mine.times(rate) + theirs.times(other_rate)).intersect(Interval::ZERO).is_empty() {
                return None;
            }
            mine = mine.intersect((gap + theirs.times(other_rate)).solve(rate));
            theirs = theirs.intersect((mine.times(rate) - gap).solve(other_rate));
            if let Some(drift) = other_rate.checked_sub(rate) {
                let by_mine = (gap + theirs.times(drift)).solve(rate);
                let by_theirs = (gap + mine.times(drift)).solve(other_rate);
                distance.interval = distance.interval.intersect(by_mine).intersect(by_theirs);
                distance.tight |= drift == 0 && rate != 0 && gap.count().is_some();
            }
        }
        distance.interval = distance.interval.intersect(mine - theirs);
        [distance.interval, mine, theirs].iter().all(|interval| !interval.is_empty()).then_some(distance)
    }

    /// How fast the two move through the first dimension in which both move, in lowest terms.
    pub fn rates(&self, other: &Self, steps: [i64; 2]) -> Option<[i64; 2]> {
        let (a, b) = self.comparable_spans(other).find(|(a, b)| a.rate != 0 && b.rate != 0)?;
        let mine = a.rate.checked_mul(b.scale)?.checked_mul(steps[0])?;
        let theirs = b.rate.checked_mul(a.scale)?.checked_mul(steps[1])?;
        let common = gcd(mine, theirs);
        Some([mine / common, theirs / common])
    }
}

/// Where the spans meet, `rate * mine - other_rate * theirs` lies in `gap`. Gives those three.
fn equation(a: &Span, b: &Span, space: &Space, scope: ScopeId) -> Option<(i64, i64, Interval)> {
    if a.scale != b.scale {
        return equation(&a.rescaled(b.scale)?, &b.rescaled(a.scale)?, space, scope);
    }
    let offsets = match b.offset.offset_from(&a.offset) {
        Some(offset) => Interval::point(offset),
        None => space.interval(&b.offset.minus(&a.offset), scope),
    };
    Some((a.rate, b.rate, b.slack - a.slack + offsets))
}
