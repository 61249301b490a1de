//! Changes an input until the source is defined on it.

use affirun_interp::{Limit, Provenance, Reason, UndefinedBehaviour};
use affirun_ir::Type;
use fastrand::Rng;

use super::maker::Parameter;
use super::recipe::Sizes;
use super::{Draft, Maker, Pattern, mix};

/// Why the source could not finish on a draft.
#[derive(Clone, Copy, Debug)]
enum Trouble {
    /// It went outside a dimension, of this argument if it was one.
    OutOfBounds {
        argument: Option<usize>,
        dimension: usize,
        index: i64,
        size: i64,
    },
    /// It took too many steps or too much memory.
    TooLarge,
    Other,
}

impl From<&Reason> for Trouble {
    fn from(reason: &Reason) -> Self {
        match reason {
            Reason::Undefined(UndefinedBehaviour::OutOfBounds { indices, shape, buffer }) => {
                let mut dimensions = indices.iter().zip(shape).enumerate();
                let Some((dimension, (&index, &size))) =
                    dimensions.find(|(_, (at, size))| !(0..**size).contains(at))
                else {
                    return Self::Other;
                };
                let argument = if let Provenance::Argument(number) = buffer { Some(*number) } else { None };
                Self::OutOfBounds { argument, dimension, index, size }
            }
            &Reason::Undefined(UndefinedBehaviour::SizeMismatch { size, needed, or_more: true, .. }) => {
                Self::OutOfBounds { argument: None, dimension: 0, index: needed - 1, size }
            }
            Reason::Limit(Limit::Steps(_) | Limit::Work(_) | Limit::Memory(_) | Limit::CallDepth(_)) => {
                Self::TooLarge
            }
            _ => Self::Other,
        }
    }
}

impl Maker<'_> {
    /// Makes a buffer larger if that may get the source past what stopped it, and says whether it did.
    pub fn make_room(&self, draft: &mut Draft, reason: &Reason) -> bool {
        let before = draft.values.clone();
        match (Trouble::from(reason), reason) {
            (Trouble::OutOfBounds { argument: Some(argument), dimension, index, size }, _) => {
                self.grow(draft, Parameter { argument, dimension: Some(dimension) }, index, size);
            }
            (_, &Reason::Undefined(UndefinedBehaviour::SizeMismatch { size, needed, or_more, .. })) => {
                self.resize(draft, size, needed, or_more)
            }
            // It may be a buffer that a stub returned.
            (Trouble::OutOfBounds { argument: None, dimension, index, size }, _) => {
                for argument in self.func.ty.inputs.len()..self.slots.len() {
                    self.grow(draft, Parameter { argument, dimension: Some(dimension) }, index, size);
                }
            }
            (
                _,
                Reason::Undefined(UndefinedBehaviour::OutsideAllocation {
                    buffer: Provenance::Argument(argument),
                    ..
                }),
            ) => self.double(draft, *argument),
            _ => {}
        }
        self.confine(draft);
        draft.values != before
    }

    /// Changes a draft so that the source may get past what stopped it. It gives up by returning `false`.
    pub fn repair(&self, draft: &mut Draft, reason: &Reason) -> bool {
        let (before, trouble) = ((draft.values.clone(), draft.safe_integers), Trouble::from(reason));
        if let Trouble::TooLarge = trouble {
            return draft.shrink() || self.start_small(draft);
        }
        self.make_room(draft, reason);
        while (&draft.values, draft.safe_integers) == (&before.0, before.1) {
            if !self.retreat(draft, trouble) {
                return false;
            }
            self.confine(draft);
        }
        true
    }

    /// Forgets what has grown, and begins again from sizes and integers of about 2, and the next time of 1.
    fn start_small(&self, draft: &mut Draft) -> bool {
        if draft.restarts == 2 || !self.has_sizes() && !self.has_integer_data() {
            return false;
        }
        let size = 2 - i64::from(draft.restarts);
        draft.values.fill(size);
        draft.raised.fill(0);
        draft.safe_integers = self.has_integer_data().then_some(Pattern::Range(1, size + 1));
        draft.restarts += 1;
        self.confine(draft);
        true
    }

    /// Makes room for an index. The next size that is in play is the likeliest, and keeps the buffer tight.
    fn grow(&self, draft: &mut Draft, parameter: Parameter, index: i64, size: i64) {
        // Through a view, the dimension may be another one of the argument.
        let fits =
            |at: &usize| self.parameters[*at].argument == parameter.argument && draft.values[*at] == size;
        let exact = self.parameters.iter().position(|&other| other == parameter).filter(fits);
        let Some(at) = exact.or_else(|| (0..self.parameters.len()).find(fits)) else { return };
        // A far index that comes out of the blue is more likely data than a size.
        let is_far = index > draft.values[at].saturating_mul(2).saturating_add(64);
        let is_data = is_far
            && draft.safe_integers.is_none()
            && self.has_integer_data()
            && draft.values.iter().all(|&value| value < index / 2);
        if index < draft.values[at] || is_data || draft.raised[at] > 24 {
            return;
        }
        let needed = index.saturating_add(1);
        let in_play =
            draft.values.iter().chain(&self.constants.sizes).copied().filter(|&size| size >= needed).min();
        draft.values[at] = match (draft.raised[at], in_play) {
            (..6, Some(size)) => size,
            (..3, None) => needed,
            _ => needed.saturating_mul(2),
        };
        draft.raised[at] += 1;
    }

    /// Gives a size what an op needs of it. A run does not say which parameters it came from, so they go by value.
    fn resize(&self, draft: &mut Draft, size: i64, needed: i64, or_more: bool) {
        let holding = |value| {
            Vec::from_iter(
                (0..draft.values.len()).filter(|&at| draft.values[at] == value && draft.raised[at] < 12),
            )
        };
        let (mut changed, mut value) = (holding(size), needed);
        let raised = |class: &[usize]| class.iter().map(|&at| draft.raised[at]).max().unwrap_or(u32::MAX);
        if or_more {
            // One at a time, since what is needed may grow with the others.
            let shapes = changed.iter().copied().filter(|&at| self.parameters[at].dimension.is_some());
            changed = shapes.min_by_key(|&at| draft.raised[at]).into_iter().collect();
        } else if raised(&holding(needed)) < raised(&changed) {
            // What has been fitted to something else stays.
            (changed, value) = (holding(needed), size);
        }
        for at in changed {
            (draft.values[at], draft.raised[at]) = (value, draft.raised[at] + 1);
        }
    }

    /// Makes more room in an argument that a view reached out of.
    fn double(&self, draft: &mut Draft, argument: usize) {
        for (at, parameter) in self.parameters.iter().enumerate() {
            if parameter.argument == argument && draft.raised[at] < 12 {
                draft.values[at] = draft.values[at].saturating_mul(2).max(1);
                draft.raised[at] += 1;
            }
        }
    }

    fn has_integer_data(&self) -> bool {
        self.data().any(|at| at < self.func.ty.inputs.len() && !matches!(self.lane(at), Type::Float(_)))
    }

    /// Takes the next step towards inputs that nearly any program accepts.
    fn retreat(&self, draft: &mut Draft, trouble: Trouble) -> bool {
        draft.setbacks += 1;
        let mut rng = Rng::with_seed(mix(draft.recipe.seed ^ u64::from(draft.setbacks) << 32));
        let largest = draft.values.iter().copied().max().unwrap_or(0);
        match (trouble, draft.setbacks) {
            (_, 17..) => return false,
            (_, 2 | 7 | 11 | 14) if self.has_integer_data() => {
                draft.safe_integers = Some(match draft.setbacks {
                    2 => Pattern::Range(1, 4),
                    7 => Pattern::Range(0, 2),
                    11 => Pattern::Range(1, 2),
                    _ => Pattern::Range(0, 1),
                });
            }
            (Trouble::OutOfBounds { index, size, .. }, ..=9) if index >= size => {
                self.lower(draft, size, &mut rng)
            }
            (_, 1) if largest < 1 || draft.values.iter().any(|&value| value < 1) => {
                draft.values.iter_mut().for_each(|value| *value = value.saturating_abs().max(1));
            }
            // Shapes that must match each other, a constant of the program, or a cast.
            (_, 1 | 3) => draft.values.fill(largest.max(2)),
            (_, 5 | 8 | 12) if !self.constants.sizes.is_empty() => {
                draft.values.fill(rng.choice(&self.constants.sizes).copied().unwrap_or(1));
            }
            (_, 4 | 6 | 9) => draft.values = Sizes::Between(1, 17).draw(self.parameters.len(), &[], &mut rng),
            (_, 15) => draft.values.fill(1),
            (_, 16) => draft.values.fill(0),
            _ => draft.values.iter_mut().for_each(|value| *value = rng.i64(0..4)),
        }
        true
    }

    /// Lowers the parameters that may have carried an index past a dimension of this size.
    fn lower(&self, draft: &mut Draft, size: i64, rng: &mut Rng) {
        // Scalars are the usual culprits, and a shape that had to grow is not.
        let has_scalars = self.parameters.iter().any(|parameter| parameter.dimension.is_none());
        let blames_shapes = !has_scalars || draft.setbacks > 3;
        let is_suspect =
            |at: &usize| self.parameters[*at].dimension.is_none() || blames_shapes && draft.raised[*at] == 0;
        let suspects: Vec<usize> = (0..self.parameters.len()).filter(is_suspect).collect();
        let largest = suspects.iter().map(|&at| draft.values[at]).max().unwrap_or(0);
        let ceiling =
            if largest > size { size } else { largest - 1 - largest / 6 * i64::from(draft.setbacks > 2) };
        for at in suspects {
            let value = &mut draft.values[at];
            if *value > ceiling {
                // They do not all come to rest on one value, or swapped sizes would go unseen.
                *value = (ceiling - i64::from(ceiling > 2 && rng.u8(..3) == 0)).max(0);
            }
        }
    }
}

impl Draft {
    /// Lowers the large parameters, except those that had to grow. It says whether there were any.
    fn shrink(&mut self) -> bool {
        let free = || self.values.iter().zip(&self.raised).filter(|(_, raised)| **raised == 0);
        let largest = free().map(|(value, _)| value.saturating_abs()).max().unwrap_or(0);
        let ceiling = (largest / 4).clamp(2, 64);
        for (value, _) in self.values.iter_mut().zip(&self.raised).filter(|(_, raised)| **raised == 0) {
            *value = (*value).clamp(-ceiling, ceiling);
        }
        largest > ceiling
    }
}
