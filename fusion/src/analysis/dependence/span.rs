//! The cells along one dimension that one iteration of a loop touches.

use affirun_ir::{AffineBinary, Value};

use crate::analysis::integer::gcd;
use crate::analysis::{Access, Atom, Interval, Linear, Scope, ScopeId, Space, Var};

/// `scale * index` lies in `rate * iv + offset + slack`, where `iv` is the outer loop's induction variable.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    /// Positive; above 1 only for a quotient.
    pub scale: i64,
    pub rate: i64,
    /// The same in every iteration. Its constant is zero.
    pub offset: Linear,
    pub slack: Interval,
}

impl Span {
    /// What the access touches along `dim` in one iteration of `outer`.
    pub fn of(space: &Space, access: &Access, dim: usize, outer: ScopeId) -> Self {
        let builder = SpanBuilder { space, scope: access.scope, outer };
        let span = access.subscripts[dim].as_ref().and_then(|index| builder.linear(index));
        let widened = match access.width(dim) {
            1 => span,
            width => span.and_then(|span| span.plus_times(Self::within(Interval::between(0, width - 1)), 1)),
        };
        widened.unwrap_or(Self::within(Interval::ALL))
    }

    pub fn within(slack: Interval) -> Self {
        Self { scale: 1, rate: 0, offset: Linear::default(), slack }
    }

    /// Whether the two differ only in their slack.
    pub fn is_parallel_to(&self, other: &Self) -> bool {
        self.scale == other.scale
            && self.rate == other.rate
            && self.offset.offset_from(&other.offset) == Some(0)
    }

    /// The same cells, with `scale` multiplied by `factor`.
    pub fn rescaled(&self, factor: i64) -> Option<Self> {
        Some(Self {
            scale: self.scale.checked_mul(factor)?,
            rate: self.rate.checked_mul(factor)?,
            offset: self.offset.times(factor),
            slack: self.slack.times(factor),
        })
    }

    /// The span of `self + other * factor`.
    fn plus_times(mut self, mut other: Self, factor: i64) -> Option<Self> {
        if self.scale != other.scale {
            let common = gcd(self.scale, other.scale);
            (self, other) = (self.rescaled(other.scale / common)?, other.rescaled(self.scale / common)?);
        }
        Some(Self {
            scale: self.scale,
            rate: self.rate.checked_add(other.rate.checked_mul(factor)?)?,
            offset: self.offset.plus_times(&other.offset, factor),
            slack: self.slack + other.slack.times(factor),
        })
    }

    fn floor_div(self, divisor: i64) -> Option<Self> {
        let remainder = Interval::between(0, divisor - 1).times(self.scale);
        Some(
            Self { scale: self.scale.checked_mul(divisor)?, slack: self.slack - remainder, ..self }.reduced(),
        )
    }

    fn reduced(self) -> Self {
        let common =
            self.offset.terms().iter().fold(gcd(self.scale, self.rate), |common, term| gcd(common, term.1));
        if common == 1 || self.offset.overflowed() {
            return self;
        }
        Self {
            scale: self.scale / common,
            rate: self.rate / common,
            offset: self.offset.split_multiples(common).0,
            slack: self.slack.solve(common),
        }
    }
}

struct SpanBuilder<'f, 'a> {
    space: &'f Space<'a>,
    scope: ScopeId,
    outer: ScopeId,
}

impl SpanBuilder<'_, '_> {
    fn linear(&self, linear: &Linear) -> Option<Span> {
        let constant = Interval::point(linear.constant());
        // Most subscripts are an induction variable plus a constant.
        if let [(Var::Value(value), 1)] = *linear.terms()
            && self.space.varies(value, self.outer)
            && !linear.overflowed()
        {
            let mut span = self.value(value)?;
            span.slack = span.slack + constant.times(span.scale);
            return Some(span);
        }
        let mut sum = Span::within(constant);
        for &(var, coefficient) in linear.terms() {
            let term = match var {
                Var::Value(value) if self.space.varies(value, self.outer) => self.value(value)?,
                Var::Atom(id) if self.varies(var) => self.atom(&self.space.algebra.atom(id))?,
                _ => Span { offset: var.into(), ..Span::within(Interval::ZERO) },
            };
            sum = sum.plus_times(term, coefficient)?;
        }
        (!linear.overflowed()).then(|| if sum.scale == 1 { sum } else { sum.reduced() })
    }

    fn varies(&self, var: Var) -> bool {
        self.space.algebra.mentions(&var.into(), &mut |value| self.space.varies(value, self.outer))
    }

    fn value(&self, value: Value) -> Option<Span> {
        let found = self.space.outwards(self.scope).find_map(|(id, kind)| match kind {
            Scope::Loop(range, _) if range.iv == value => Some((id, range)),
            _ => None,
        });
        match found {
            Some((id, _)) if id == self.outer => {
                return Some(Span { rate: 1, ..Span::within(Interval::ZERO) });
            }
            // The loop over a tile moves with its lower bound.
            Some((_, range))
                if let [lower] = &range.lower[..]
                    && lower.as_constant().is_none() =>
            {
                if let Some(length) = range.upper.iter().filter_map(|upper| upper.offset_from(lower)).min() {
                    let reach = Interval::between(0, length - 1).on_grid(0, range.step);
                    return self.linear(lower)?.plus_times(Span::within(reach), 1);
                }
            }
            _ => {}
        }
        Some(Span::within(self.space.value_interval(value, self.scope)))
    }

    fn atom(&self, atom: &Atom) -> Option<Span> {
        let divisor = atom.divisor()?;
        let dividend = self.linear(&atom.left)?;
        let quotients = self.space.interval(&atom.left, self.scope).floor_div(divisor);
        let quotient = quotients.low().filter(|_| quotients.count() == Some(1));
        match (atom.operator, quotient) {
            (AffineBinary::Mod, Some(quotient)) => {
                dividend.plus_times(Span::within(Interval::point(quotient)), -divisor)
            }
            (AffineBinary::Mod, None) => Some(Span::within(Interval::between(0, divisor - 1))),
            (_, Some(quotient)) => Some(Span::within(Interval::point(quotient))),
            (_, None) => dividend.floor_div(divisor),
        }
    }
}
