//! Makes up inputs, and repairs them until the source is defined on them.

use affirun_interp::{Limit, Reason, Source, UndefinedBehaviour};
use affirun_ir::{Func, Text, Type};
use fastrand::Rng;

use super::recipe::{Data, Recipe, Sizes};
use super::slot::Slot;
use super::survey::{Constants, Uses};
use super::{Fill, Input, InputError, Inputs, Pattern, Spec, mix};
use crate::number::{Number, integer, truncate};

/// The maker of one function's inputs.
pub(crate) struct Maker<'a> {
    name: Text,
    func: &'a Func,
    slots: Vec<Slot>,
    /// The free numbers that decide which ops run on which cells.
    parameters: Vec<Parameter>,
    /// The scalars that the source ignores.
    unused: Vec<usize>,
    /// For each argument, whether it may be a size, a bound or a subscript.
    measures: Vec<bool>,
    pub constants: Constants,
}

/// A steering scalar, or a `?` of a shape.
#[derive(Clone, Copy, PartialEq)]
struct Parameter {
    argument: usize,
    dimension: Option<usize>,
}

/// Inputs in the making.
#[derive(Clone)]
pub(crate) struct Draft {
    recipe: Recipe,
    /// The value of each parameter.
    values: Vec<i64>,
    /// How often each parameter was raised.
    raised: Vec<u32>,
    /// How often a trouble was met that no larger buffer repairs.
    setbacks: u32,
    /// What integer data is held to, once it is suspected of being a divisor or a subscript.
    safe_integers: Option<Pattern>,
}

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
                let argument = if let Source::Argument(number) = buffer { Some(*number) } else { None };
                Self::OutOfBounds { argument, dimension, index, size }
            }
            Reason::Limit(Limit::Steps(_) | Limit::Memory(_) | Limit::CallDepth(_)) => Self::TooLarge,
            _ => Self::Other,
        }
    }
}

impl<'a> Maker<'a> {
    pub fn new(
        name: &str,
        func: &'a Func,
        specs: &[(usize, Spec)],
        max_bytes: u64,
    ) -> Result<Self, InputError> {
        let uses = Uses::of(func);
        let (mut slots, mut parameters) = (Vec::with_capacity(func.ty.inputs.len()), Vec::new());
        for (argument, ty) in func.ty.inputs.iter().enumerate() {
            let cast = uses.casts.iter().find(|(cast, _)| *cast == argument).map(|(_, shape)| &shape[..]);
            let mut slot = Slot::new(argument, ty, cast)?;
            if let Some((_, spec)) = specs.iter().rfind(|(number, _)| *number == argument) {
                let unfit = |why| InputError::Unfit { func: name.into(), argument, ty: ty.clone(), why };
                slot.pin(spec, &slots, max_bytes).map_err(unfit)?;
            }
            if uses.steers[argument] && slot.fill.is_none() {
                parameters.push(Parameter { argument, dimension: None });
            }
            let open = (0..slot.shape.len()).filter(|&dimension| slot.shape[dimension].is_none());
            parameters.extend(open.map(|dimension| Parameter { argument, dimension: Some(dimension) }));
            slots.push(slot);
        }
        let Uses { unused, measures, .. } = uses;
        Ok(Self {
            name: name.into(),
            func,
            slots,
            parameters,
            unused,
            measures,
            constants: Constants::default(),
        })
    }

    /// Whether drafts can differ in more than their data.
    pub fn has_sizes(&self) -> bool {
        !self.parameters.is_empty()
    }

    /// Whether any scalar or vector is made up as data.
    pub fn has_data_scalars(&self) -> bool {
        self.data_slots().any(|slot| !slot.is_buffer())
    }

    /// The arguments whose contents are made up and steer nothing that the survey saw.
    fn data_slots(&self) -> impl Iterator<Item = &Slot> {
        let is_parameter = |argument| self.parameters.contains(&Parameter { argument, dimension: None });
        let open = self.slots.iter().enumerate().filter(move |(argument, slot)| {
            slot.fill.is_none() && !is_parameter(*argument) && !self.unused.contains(argument)
        });
        open.map(|(_, slot)| slot)
    }

    /// Whether any two buffers could overlap.
    pub fn may_overlap(&self) -> bool {
        (0..self.slots.len())
            .any(|at| self.slots[..at].iter().any(|earlier| earlier.may_share(&self.slots[at])))
    }

    pub fn draft(&self, recipe: Recipe) -> Draft {
        // The function's size is mixed in, so that a campaign with one seed still sees many sizes.
        let mut rng = Rng::with_seed(mix(recipe.seed) ^ self.func.values.len() as u64);
        let values = recipe.sizes.draw(self.parameters.len(), &self.constants.sizes, &mut rng);
        let mut draft =
            Draft { recipe, raised: vec![0; values.len()], values, setbacks: 0, safe_integers: None };
        self.confine(&mut draft);
        draft
    }

    /// Drafts with sizes past what a byte, a tile or a buffer of either program holds.
    pub fn large_drafts(&self, seed: u64) -> Vec<Draft> {
        let past_room = self.constants.room.checked_add(2).filter(|&size| size > 260).map(Sizes::All);
        let sizes = [Sizes::Between(260, 280)].into_iter().chain(past_room).filter(|_| self.has_sizes());
        sizes.map(|sizes| self.draft(Recipe { sizes, ..Recipe::of_trial(0, seed) })).collect()
    }

    /// The draft with extreme values for the steering scalars that measure nothing, if there are any.
    /// Sizes are spared: near the end of its type, any correct rewriting of a bound may overflow.
    pub fn extreme_draft(&self, draft: &Draft, seed: u64) -> Option<Draft> {
        let mut extreme = draft.with_data(Data::Every(Pattern::Random), seed);
        let mut rng = Rng::with_seed(mix(seed));
        let mut free = (self.parameters.iter().zip(&mut extreme.values))
            .filter(|(parameter, _)| parameter.dimension.is_none() && !self.measures[parameter.argument])
            .peekable();
        free.peek()?;
        for (parameter, value) in free {
            let largest =
                i64::MAX >> (64 - self.slots[parameter.argument].ty.bits().unwrap_or(64).clamp(1, 64));
            *value = match rng.u8(..6) {
                0 => largest,
                1 => !largest,
                2 => -1,
                3 => rng.i64(-9..9),
                _ => rng.i64(..),
            };
        }
        self.confine(&mut extreme);
        Some(extreme)
    }

    /// Brings each parameter within what its type allows.
    fn confine(&self, draft: &mut Draft) {
        for (parameter, value) in self.parameters.iter().zip(&mut draft.values) {
            let slot = &self.slots[parameter.argument];
            *value = match parameter.dimension {
                Some(dimension) => value.saturating_abs().min(slot.room(dimension)),
                None => integer(&slot.ty, truncate(*value, slot.ty.bits().unwrap_or(64))),
            };
        }
    }

    pub fn inputs(&self, draft: &Draft) -> Inputs {
        let seed = draft.recipe.seed;
        let mut rng = Rng::with_seed(mix(!seed));
        let mut values = self.parameters.iter().zip(&draft.values).peekable();
        let mut arguments: Vec<Input> = Vec::with_capacity(self.slots.len());
        for (number, slot) in self.slots.iter().enumerate() {
            let mut turn =
                || values.next_if(|(parameter, _)| parameter.argument == number).map(|(_, &value)| value);
            let shape = slot.shape.iter().map(|size| size.or_else(&mut turn).unwrap_or(0)).collect();
            let steered = turn().map(|value| Fill::Constant(truncate(value, slot.ty.bits().unwrap_or(64))));
            let fill = slot.fill.clone().or(steered).or_else(|| self.overlap(draft, &arguments, &mut rng));
            let mut fill = fill.unwrap_or_else(|| self.data(draft, slot.element.lane(), &mut rng));
            if let Fill::Pattern { seed: own, .. } = &mut fill {
                *own = mix(mix(seed).wrapping_add(number as u64 + 1));
            }
            let array = slot.array(shape, (seed % 3 + number as u64) as i64 % 3, fill);
            arguments.push(match slot.ty {
                Type::MemRef(_) => Input::Buffer(array),
                Type::Vector(_) => Input::Vector(array),
                _ => Input::Scalar(Number::new(&slot.ty, Some(array.cell(0)))),
            });
        }
        Inputs { entry: self.name.clone(), seed, arguments, unused: self.unused.clone() }
    }

    /// Perhaps lays the next argument over an earlier one.
    fn overlap(&self, draft: &Draft, earlier: &[Input], rng: &mut Rng) -> Option<Fill> {
        let slot = &self.slots[earlier.len()];
        if !draft.recipe.overlap || !slot.is_buffer() || rng.u8(..4) == 0 {
            return None;
        }
        let owns = |at: &usize| matches!(&earlier[*at], Input::Buffer(array) if array.shares().is_none());
        let owners: Vec<_> =
            (0..earlier.len()).filter(owns).filter(|&at| self.slots[at].may_share(slot)).collect();
        rng.choice(owners).map(Fill::Shared)
    }

    fn data(&self, draft: &Draft, ty: &Type, rng: &mut Rng) -> Fill {
        let pattern = match (draft.recipe.data, draft.safe_integers) {
            (_, Some(safe)) if !matches!(ty, Type::Float(_)) => safe,
            (Data::Every(pattern), _) => pattern,
            (Data::Awkward, _) => return self.awkward(ty, rng),
        };
        Fill::Pattern { pattern, seed: 0 }
    }

    /// Contents that ordinary data never has: all cells equal, special values, the program's own constants.
    fn awkward(&self, ty: &Type, rng: &mut Rng) -> Fill {
        let own: Vec<u64> =
            self.constants.scalars.iter().filter(|n| n.ty() == ty).filter_map(Number::bits).collect();
        let pattern = match (rng.u8(..8), rng.choice(own)) {
            (0 | 1, Some(bits)) => {
                let beside = [0, 0, 1, -1][rng.usize(..4)];
                return Fill::Constant(truncate((bits as i64).wrapping_add(beside), ty.bits().unwrap_or(64)));
            }
            (0..=2, _) => return Fill::Constant(Pattern::Special.bits(ty, &[], rng.u64(..), 0)),
            (3 | 4, _) => Pattern::Special,
            (5, _) => Pattern::Wide,
            (6, _) => Pattern::Range(-2, 3),
            _ => Pattern::Random,
        };
        Fill::Pattern { pattern, seed: 0 }
    }

    /// Changes a draft so that the source may get past what stopped it. It gives up by returning `false`.
    pub fn repair(&self, draft: &mut Draft, reason: &Reason) -> bool {
        let before = (draft.values.clone(), draft.safe_integers);
        let trouble = Trouble::from(reason);
        match (trouble, reason) {
            (Trouble::OutOfBounds { argument: Some(argument), dimension, index, size }, _) => {
                self.grow(draft, Parameter { argument, dimension: Some(dimension) }, index, size);
            }
            (
                _,
                Reason::Undefined(UndefinedBehaviour::OutsideAllocation {
                    buffer: Source::Argument(argument),
                    ..
                }),
            ) => {
                self.double(draft, *argument);
            }
            (Trouble::TooLarge, _) => return draft.shrink(),
            _ => {}
        }
        loop {
            self.confine(draft);
            if (&draft.values, draft.safe_integers) != (&before.0, before.1) {
                return true;
            }
            if !self.retreat(draft, trouble) {
                return false;
            }
        }
    }

    /// Makes room for an index. The next size that is in play is the likeliest, and keeps the buffer tight.
    fn grow(&self, draft: &mut Draft, parameter: Parameter, index: i64, size: i64) {
        // Through a view, the dimension may be another one of the argument.
        let fits =
            |at: &usize| self.parameters[*at].argument == parameter.argument && draft.values[*at] == size;
        let exact = self.parameters.iter().position(|&other| other == parameter).filter(fits);
        let Some(at) = exact.or_else(|| (0..self.parameters.len()).find(fits)) else { return };
        // A far index that comes out of the blue is more likely data than a size.
        let is_data =
            index > 2 * draft.values[at] + 64 && draft.safe_integers.is_none() && self.has_integer_data();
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
        self.data_slots().any(|slot| !matches!(slot.element.lane(), Type::Float(_)))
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

    /// Whether the data is such that a change in rounding stays small.
    pub fn is_well_conditioned(&self) -> bool {
        matches!(self.recipe.data, Data::Every(Pattern::Random | Pattern::Positive | Pattern::Dominant))
    }

    /// Whether all repair so far was to make buffers larger.
    pub fn only_grew(&self) -> bool {
        self.setbacks == 0
    }

    pub fn recipe(&self) -> Recipe {
        self.recipe
    }

    /// The same sizes and scalars with other data.
    pub fn with_data(&self, data: Data, seed: u64) -> Self {
        Self {
            recipe: Recipe { data, seed, ..self.recipe },
            setbacks: 0,
            safe_integers: None,
            ..self.clone()
        }
    }

    /// Whether the two run the same ops on the same cells, unless data decides.
    pub fn has_sizes_of(&self, other: &Self) -> bool {
        self.values == other.values && !self.recipe.overlap && !other.recipe.overlap
    }
}
