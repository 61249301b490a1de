//! Makes up the inputs of a function.

use affirun_interp::{Interpreter, Stubs};
use affirun_ir::{Func, Text, Type, Value};
use fastrand::Rng;

use super::slot::{Slot, Spacing};
use super::survey::{self, Constants, Uses};
use super::{Draft, Fill, Input, InputError, Inputs, Pattern, Recipe, Spec, Supplier, mix};
use crate::number::{Number, integer, truncate};

/// The most cells of a writable global whose contents are varied. All of them are then compared.
const MOST_GLOBAL_CELLS: i64 = 1 << 22;

/// The maker of one function's inputs.
pub(crate) struct Maker<'a> {
    name: Text,
    pub(super) func: &'a Func,
    /// The arguments, and then the globals and stubs.
    pub(super) slots: Vec<Slot>,
    /// The free numbers that decide which ops run on which cells.
    pub(super) parameters: Vec<Parameter>,
    /// The scalars that the source ignores.
    unused: Vec<usize>,
    /// For each argument, whether it may be a size, a bound or a subscript.
    pub(super) measures: Vec<bool>,
    pub constants: Constants,
    /// The calls that the user wants first.
    pub earlier: Vec<Inputs>,
    pub vscale: Option<std::num::NonZeroU32>,
}

/// A steering scalar, or a `?` of a shape.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Parameter {
    /// The number of its slot.
    pub argument: usize,
    pub dimension: Option<usize>,
}

impl Slot {
    fn open_sizes(&self, argument: usize) -> impl Iterator<Item = Parameter> {
        let open = (0..self.shape.len()).filter(|&dimension| self.shape[dimension].is_none());
        open.map(move |dimension| Parameter { argument, dimension: Some(dimension) })
    }
}

impl Parameter {
    pub fn is_scalar(self, argument: usize) -> bool {
        self == Self { argument, dimension: None }
    }
}

/// What another rounding can do to the results on some data.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Conditioning {
    /// Nothing, where they are only added and multiplied.
    Exact,
    /// Little.
    Good,
    /// Anything.
    Ill,
}

/// A program, with the functions of it that may run.
type Reachable<'p> = (&'p Interpreter<'p>, Vec<(&'p str, &'p Func)>);

impl<'a> Maker<'a> {
    /// `counterpart` is the function in the target, or `func` itself.
    pub fn new(
        name: &str,
        func: &'a Func,
        counterpart: &Func,
        specs: &[(usize, Spec)],
        max_bytes: u64,
    ) -> Result<Self, InputError> {
        let uses = Uses::of(func);
        let (mut slots, mut parameters) = (Vec::with_capacity(func.ty.inputs.len()), Vec::new());
        for (argument, ty) in func.ty.inputs.iter().enumerate() {
            let cast = uses.casts.iter().find(|(cast, _)| *cast == argument).map(|(_, shape)| &shape[..]);
            let unsupported = || InputError::Unsupported { argument, ty: ty.clone() };
            let slot = Slot::new(Supplier::Argument(argument), ty, cast).ok_or_else(unsupported)?;
            let mut slot = slot.stored_as(&counterpart.ty.inputs[argument]);
            if let Some((_, spec)) = specs.iter().rfind(|(number, _)| *number == argument) {
                let unfit = |why| InputError::Unfit { func: name.into(), argument, ty: ty.clone(), why };
                slot.pin(spec, &slots, max_bytes).map_err(unfit)?;
            }
            if uses.steers[argument] && slot.fill.is_none() {
                parameters.push(Parameter { argument, dimension: None });
            }
            parameters.extend(slot.open_sizes(argument));
            slots.push(slot);
        }
        let (Uses { unused, measures, .. }, constants, earlier) = (uses, Constants::default(), Vec::new());
        Ok(Self {
            name: name.into(),
            func,
            slots,
            parameters,
            unused,
            measures,
            constants,
            earlier,
            vscale: None,
        })
    }

    /// Reads the programs for their constants and, if their `stubs` are given, for the inputs that are no arguments.
    pub fn survey(&mut self, programs: &[Reachable<'_>], stubs: Option<&Stubs>) {
        let functions = || programs.iter().flat_map(|program| &program.1).map(|function| function.1);
        self.constants = Constants::of(functions());
        let Some(stubs) = stubs else { return };
        let mut has_bounds = false;
        functions().for_each(|func| {
            let is_shaped =
                |&result: &Value| matches!(func.values.ty(result), Type::MemRef(_) | Type::Tensor(_));
            func.body.walk(&mut |op| has_bounds |= survey::measures(op) || op.results.iter().any(is_shaped));
        });
        self.measures.iter_mut().for_each(|measures| *measures &= has_bounds);
        // What only the target uses is an input too.
        for (program, functions) in programs {
            let globals = survey::globals(program, functions).into_iter().filter(|(name, global, _)| {
                let cells = global
                    .ty
                    .as_memref()
                    .and_then(|memref| memref.shape.as_ref())
                    .into_iter()
                    .flatten()
                    .flatten();
                let is_input = programs[0].0.globals().any(|(own, _, is_input)| own == *name && is_input);
                is_input
                    && (global.constant || cells.copied().fold(1, i64::saturating_mul) <= MOST_GLOBAL_CELLS)
            });
            let globals =
                globals.map(|(name, global, _)| (Supplier::Global(name.clone()), global.ty.clone()));
            let globals = globals
                .chain(survey::elided(functions).into_iter().map(|(name, ty)| (Supplier::Global(name), ty)));
            let stubs = survey::stubs(program, functions, stubs).into_iter();
            for (supplier, ty) in
                globals.chain(stubs.map(|(name, ty)| (Supplier::Stub(name, ty.clone()), ty)))
            {
                if self.slots.iter().all(|slot| slot.supplier != supplier) {
                    self.slots.extend(Slot::new(supplier, &ty, None));
                }
            }
        }
        // A scalar that only the target uses matters.
        for (_, functions) in &programs[1..] {
            let unused = Uses::of(functions[0].1).unused;
            self.unused.retain(|argument| unused.contains(argument));
        }
    }

    /// Makes an input of what a stub's result leaves open of its sizes and strides, less what `spec` fixes.
    /// The first call for a result and rank holds.
    pub fn add_returned(
        &mut self,
        (callee, result, ty): &(Text, usize, Type),
        spec: Option<&Spec>,
    ) -> Result<(), String> {
        let Some(mut slot) = Slot::new(Supplier::Returned(callee.clone(), *result), ty, None) else {
            return Ok(());
        };
        spec.map_or(Ok(()), |spec| slot.pin(spec, &[], 0))?;
        // Its cells are those of the stub.
        slot.fill = Some(Fill::Constant(0));
        let is_other =
            |other: &Slot| other.supplier != slot.supplier || other.shape.len() != slot.shape.len();
        if slot.is_dynamic() && self.slots.iter().all(is_other) {
            self.parameters.extend(slot.open_sizes(self.slots.len()));
            self.slots.push(slot);
        }
        Ok(())
    }

    /// Fixes the contents of the globals or stubs that `is_meant` picks, where they fit the type.
    /// It says why not, if they fit none.
    pub fn pin(
        &mut self,
        is_meant: impl Fn(&Supplier) -> bool,
        spec: &Spec,
        max_bytes: u64,
    ) -> Result<(), String> {
        let meant = self.slots.iter_mut().filter(|slot| is_meant(&slot.supplier));
        let pinned: Vec<_> = meant.map(|slot| slot.pin(spec, &[], max_bytes)).collect();
        pinned.into_iter().reduce(Result::or).unwrap_or(Ok(()))
    }

    /// Whether drafts can differ in more than their data.
    pub fn has_sizes(&self) -> bool {
        !self.parameters.is_empty()
    }

    /// Whether some stride or offset is open.
    pub fn has_layouts(&self) -> bool {
        let mut layouts = self.slots.iter().filter_map(|slot| slot.layout.as_ref());
        layouts.any(|(strides, offset)| offset.is_none() || strides.contains(&None))
    }

    pub fn has_data(&self) -> bool {
        self.data().next().is_some()
    }

    pub fn has_inputs(&self) -> bool {
        self.has_sizes() || self.has_data()
    }

    /// Whether any scalar or vector argument is made up as data.
    pub fn has_data_scalars(&self) -> bool {
        self.data().any(|at| at < self.func.ty.inputs.len() && !self.slots[at].is_buffer())
    }

    /// Whether the contents of any global or stub are made up.
    pub(super) fn has_outside(&self) -> bool {
        self.data().any(|at| at >= self.func.ty.inputs.len())
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// The slots whose contents are made up and steer nothing that the survey saw.
    pub fn data(&self) -> impl Iterator<Item = usize> {
        let is_parameter = |at| self.parameters.iter().any(|parameter| parameter.is_scalar(at));
        (0..self.slots.len()).filter(move |&at| {
            self.slots[at].fill.is_none() && !is_parameter(at) && !self.unused.contains(&at)
        })
    }

    /// Whether the parameter of this number may be a size, a bound or a subscript.
    pub(super) fn is_size(&self, at: usize) -> bool {
        self.parameters[at].dimension.is_some() || self.measures[self.parameters[at].argument]
    }

    /// The type of a slot's scalars.
    pub(super) fn lane(&self, at: usize) -> &Type {
        self.slots[at].element.lane()
    }

    /// Whether any two buffers could overlap.
    pub fn may_overlap(&self) -> bool {
        let arguments = &self.slots[..self.func.ty.inputs.len()];
        (0..arguments.len()).any(|at| arguments[..at].iter().any(|earlier| earlier.may_share(&arguments[at])))
    }

    pub fn draft(&self, recipe: Recipe) -> Draft {
        // The function's size is mixed in, so that a campaign with one seed still sees many sizes.
        let mut rng = Rng::with_seed(mix(recipe.seed) ^ self.func.values.len() as u64);
        let mut draft =
            Draft::new(recipe, recipe.sizes.draw(self.parameters.len(), &self.constants.sizes, &mut rng));
        self.confine(&mut draft);
        draft
    }

    /// Brings each parameter within what its type allows. What measures stays far from the ends of a wide
    /// type, where any correct rewriting of a bound may overflow.
    pub(super) fn confine(&self, draft: &mut Draft) {
        for (parameter, value) in self.parameters.iter().zip(&mut draft.values) {
            let (slot, width) =
                (&self.slots[parameter.argument], self.lane(parameter.argument).bits().unwrap_or(64));
            let most = if width > 32 { 1 << 40 } else { 1 << 30 };
            *value = match parameter.dimension {
                Some(dimension) => value.saturating_abs().min(slot.room(dimension)).min(1 << 40),
                None if self.measures[parameter.argument] => {
                    integer(&slot.ty, truncate(*value, width)).clamp(-most, most)
                }
                None => integer(&slot.ty, truncate(*value, width)),
            };
        }
    }

    pub fn conditioning(&self, draft: &Draft) -> Conditioning {
        let of = |fill: &Fill| match *fill {
            Fill::Pattern(Pattern::Range(0.., ..=100)) => Conditioning::Exact,
            Fill::Pattern(pattern) if pattern.is_well_conditioned() => Conditioning::Good,
            _ => Conditioning::Ill,
        };
        let given = self
            .slots
            .iter()
            .filter_map(|slot| slot.fill.as_ref())
            .filter(|it| matches!(it, Fill::Pattern(_)));
        let made = self.data().filter_map(|at| match (draft.fill(at), &self.slots[at].supplier) {
            (Some(fill), _) => Some(of(fill)),
            (None, Supplier::Argument(_)) => Some(of(&Fill::Pattern(draft.recipe.data))),
            (None, Supplier::Global(_)) => Some(Conditioning::Good),
            (None, Supplier::Stub(..) | Supplier::Returned(..)) => None,
        });
        let mut all = made.chain(given.map(of));
        let first = all.next().unwrap_or(of(&Fill::Pattern(draft.recipe.data)));
        let most = if first == Conditioning::Exact { 1 << 17 } else { 64 };
        let is_moderate =
            draft.values.iter().all(|value| value.unsigned_abs() <= most) && draft.earlier.is_empty();
        if is_moderate && all.all(|other| other == first) { first } else { Conditioning::Ill }
    }

    pub fn inputs(&self, draft: &Draft) -> Inputs {
        let (seed, count) = (draft.recipe.seed, self.func.ty.inputs.len());
        let mut rng = Rng::with_seed(mix(!seed));
        let mut values = self.parameters.iter().zip(&draft.values).peekable();
        let mut arguments: Vec<Input> = Vec::with_capacity(count);
        for (number, slot) in self.slots[..count].iter().enumerate() {
            let mut turn = || values.next_if(|(it, _)| it.argument == number).map(|(_, &value)| value);
            let shape = slot.shape.iter().map(|size| size.or_else(&mut turn).unwrap_or(0)).collect();
            let steered = turn().map(|value| Fill::Constant(truncate(value, slot.ty.bits().unwrap_or(64))));
            let fill = slot.fill.clone().or(steered).or_else(|| self.overlap(draft, &arguments, &mut rng));
            let safe = draft.safe_integers.filter(|_| !matches!(slot.element.lane(), Type::Float(_)));
            let fill = fill.or_else(|| draft.fill(number).cloned());
            let spacing = match draft.layout {
                None if slot.ty.as_tensor().is_some() => Spacing::Even(0),
                None => Spacing::Even((seed % 3 + number as u64) as i64 % 3),
                // Every other style is that of all arguments.
                Some(style) => Spacing::Style(style.saturating_add(if style < 16 {
                    0
                } else {
                    style % 2 * number as u64
                })),
            };
            let array = slot.array(
                shape,
                spacing,
                fill.unwrap_or(Fill::Pattern(safe.unwrap_or(draft.recipe.data))),
                seed_of(seed, number as u64),
            );
            arguments.push(match slot.ty {
                Type::MemRef(_) | Type::Tensor(_) => Input::Buffer(array),
                Type::Vector(_) | Type::Complex(_) => Input::Vector(array),
                _ => Input::Scalar(Number::new(&slot.ty, Some(array.cell(0)))),
            });
        }
        let outside = self.slots.iter().enumerate().skip(count).filter_map(|(at, slot)| {
            // The seed alone would give an elided tensor other contents than the global that a pass makes of it.
            let is_tensor = matches!(slot.supplier, Supplier::Global(_)) && slot.ty.as_memref().is_none();
            let fill = slot
                .fill
                .as_ref()
                .or(draft.fill(at))
                .cloned()
                .or(is_tensor.then_some(Fill::Pattern(Pattern::Positive)))?;
            let (Supplier::Global(name) | Supplier::Stub(name, _) | Supplier::Returned(name, _)) =
                &slot.supplier
            else {
                return None;
            };
            let mut turn = || values.next_if(|(it, _)| it.argument == at).map(|(_, &value)| value);
            let shape = slot.shape.iter().filter_map(|size| size.or_else(&mut turn)).collect();
            let spacing = draft.layout.map_or(Spacing::Even(0), Spacing::Style);
            let seed = name.bytes().map(u64::from).fold(seed, seed_of);
            Some((slot.supplier.clone(), slot.array(shape, spacing, fill, seed)))
        });
        let mut earlier: Box<[Inputs]> = self.earlier.iter().chain(&draft.earlier).cloned().collect();
        for (call, place) in earlier.iter_mut().zip(1..) {
            for (argument, number) in call.arguments.iter_mut().zip(0..) {
                if let Input::Vector(array) | Input::Buffer(array) = argument {
                    array.seed = seed_of(seed.wrapping_sub(place), number);
                }
            }
        }
        Inputs {
            entry: self.name.clone(),
            seed,
            arguments: arguments.into(),
            unused: self.unused[..].into(),
            outside: outside.collect(),
            earlier,
            vscale: self.vscale,
        }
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
}

/// The seed of one part of an input.
fn seed_of(seed: u64, part: u64) -> u64 {
    mix(mix(seed).wrapping_add(part + 1))
}
