//! The cells along one dimension that one iteration of a loop touches.

use affirun_ir::{AffineBinary, Value};

use super::{Access, FrameId, FrameKind};
use crate::function::Function;
use crate::index::{Atom, Linear, Var};
use crate::integer::{Interval, gcd};

/// `scale * index` lies in `rate * iv + offset + slack`, where `iv` is the lead's induction variable.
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

impl Function<'_> {
    /// What the access touches along `dim` in one iteration of `lead`.
    pub fn span(&self, access: &Access, dim: usize, lead: FrameId) -> Span {
        let viewer = Viewer { function: self, frame: access.frame, lead };
        let index = access.subscripts[dim].as_ref();
        viewer.widened(index, access.widths[dim]).unwrap_or(Span::within(Interval::ALL))
    }
}

struct Viewer<'f, 'a> {
    function: &'f Function<'a>,
    frame: FrameId,
    lead: FrameId,
}

impl Viewer<'_, '_> {
    fn widened(&self, index: Option<&Linear>, width: i64) -> Option<Span> {
        let span = self.linear(index?)?;
        if width == 1 {
            Some(span)
        } else {
            span.plus_times(Span::within(Interval::between(0, width - 1)), 1)
        }
    }

    fn linear(&self, linear: &Linear) -> Option<Span> {
        let constant = Interval::point(linear.constant());
        // Most subscripts are an induction variable plus a constant.
        if let [(Var::Value(value), 1)] = *linear.terms()
            && self.function.frames.varies(value, self.lead)
            && !linear.overflowed()
        {
            let mut span = self.value(value)?;
            span.slack = span.slack + constant.times(span.scale);
            return Some(span);
        }
        let mut sum = Span::within(constant);
        for &(var, coefficient) in linear.terms() {
            let term = match var {
                Var::Value(value) if self.function.frames.varies(value, self.lead) => self.value(value)?,
                Var::Atom(id) if self.varies(var) => self.atom(&self.function.algebra.atom(id))?,
                _ => Span { offset: var.into(), ..Span::within(Interval::ZERO) },
            };
            sum = sum.plus_times(term, coefficient)?;
        }
        (!linear.overflowed()).then(|| if sum.scale == 1 { sum } else { sum.reduced() })
    }

    fn varies(&self, var: Var) -> bool {
        self.function
            .algebra
            .mentions(&var.into(), &mut |value| self.function.frames.varies(value, self.lead))
    }

    fn value(&self, value: Value) -> Option<Span> {
        let found = self.function.frames.outwards(self.frame).find_map(|(id, kind)| match kind {
            FrameKind::Loop(range, _) if range.iv == value => Some((id, range)),
            _ => None,
        });
        match found {
            Some((id, _)) if id == self.lead => {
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
        Some(Span::within(self.function.value_interval(value, self.frame)))
    }

    fn atom(&self, atom: &Atom) -> Option<Span> {
        let divisor = atom.divisor()?;
        let dividend = self.linear(&atom.left)?;
        let quotients = self.function.interval(&atom.left, self.frame).floor_div(divisor);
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
