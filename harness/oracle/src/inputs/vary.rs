//! Inputs that are made from earlier ones: for one kind of fault each, at random, and simpler.

use affirun_ir::Type;
use fastrand::Rng;
use itertools::Itertools;

use super::{Array, Draft, Fill, Hints, Input, Maker, Pattern, Supplier};
use crate::number::Number;

/// Exact data: whole numbers so small that sums and products of them need no rounding.
pub(crate) const EXACT: Fill = Fill::Pattern(Pattern::Range(0, 4));

/// The most values that a list of constants has in one input.
const LISTED: usize = 48;
/// How many cells are drawn from the constants, and from the ends of types, where one input has fewer.
const REDRAWN_CELLS: u64 = 1536;

impl Maker<'_> {
    /// The draft with the contents that `fill` gives, from its type, to each input that is made up as data.
    pub fn with_fills(&self, draft: &Draft, fill: impl Fn(&Type) -> Fill) -> Draft {
        let mut draft = draft.variant();
        self.data().for_each(|at| draft.set(at, fill(self.lane(at))));
        draft
    }

    /// The draft with these bits in single cells. A scalar has the position 0. What the user gave stays.
    pub fn with_cells(&self, draft: &Draft, cells: &[(Supplier, u64, u64)]) -> Draft {
        let (inputs, mut draft) = (self.inputs(draft), draft.variant());
        for &(ref supplier, position, bits) in cells {
            let Some(at) =
                self.slots.iter().position(|slot| slot.supplier == *supplier && slot.fill.is_none())
            else {
                continue;
            };
            if let Some(parameter) = self.parameters.iter().position(|it| it.is_scalar(at)) {
                draft.values[parameter] = bits as i64;
            } else if let own = cells.iter().filter(|cell| cell.0 == *supplier)
                && !own.clone().map(|cell| cell.1).all_unique()
            {
                // One cell has a value for each call of a stub, and which call gives which is left to the seed.
                draft.set(at, Fill::OneOf(own.map(|cell| cell.2).unique().collect()));
            } else {
                let own = inputs.arguments.get(at).and_then(Input::array).map(|array| &array.fill);
                let fill = draft.fill(at).or(own).cloned().unwrap_or(Fill::Constant(0));
                draft.set(at, fill.except(position as i64, bits));
            }
        }
        self.confine(&mut draft);
        draft
    }

    /// Contents that ordinary data never has, and that find the most: special values, and both signs from
    /// stubs and globals.
    pub fn first_variants(&self, base: &Draft) -> Vec<Draft> {
        let every = |pattern| self.with_fills(base, |_| Fill::Pattern(pattern));
        let signed = self.has_outside().then(|| every(Pattern::Random));
        let outliers = |high: i64, low: i64| {
            self.with_fills(base, |ty| {
                let [above, below] = [120, -110].map(|number| Number::whole(number).to(ty));
                Fill::Pattern(Pattern::Positive).except(high, above).except(low, below)
            })
        };
        let rest = [outliers(-1, 0), outliers(0, -1), every(Pattern::Edges)];
        [every(Pattern::Special)].into_iter().chain(signed).chain(rest).collect()
    }

    /// The programs' constants, equal cells, and single cells that differ from all others.
    pub fn further_variants(&self, base: &Draft, suspects: &[i64]) -> Vec<Draft> {
        let whole = |number, ty: &Type| Number::whole(number).to(ty);
        let constants = |steps: &[i64]| {
            self.with_fills(base, |ty| match &self.constants.around(ty, steps)[..] {
                [] => Fill::Pattern(Pattern::Range(-2, 3)),
                all => Fill::OneOf(all[..all.len().min(LISTED)].into()),
            })
        };
        let mut drafts = vec![constants(&[0, 1, -1])];
        let patterns = [Pattern::Wide, Pattern::Iota, Pattern::Range(-2, 3)];
        drafts.extend(patterns.map(|pattern| self.with_fills(base, |_| Fill::Pattern(pattern))));
        let ones = self.with_ones(base);
        for &position in suspects.iter().take(3).chain(&[-1, 0]) {
            drafts.extend([(1, 100), (1, 0), (0, 1), (1, -100)].map(|(rest, one)| {
                self.with_fills(base, |ty| Fill::Constant(whole(rest, ty)).except(position, whole(one, ty)))
            }));
            // All inputs are equal or in order but for one cell, or that cell alone equals the other inputs.
            let buffers = self.data().filter(|&at| self.slots[at].is_buffer()).take(2);
            for (at, [rest, one]) in buffers.cartesian_product([[1, 2], [2, 1]]) {
                let [rest, one] = [rest, one].map(|number| whole(number, self.lane(at)));
                drafts.push(ones.with_fill(at, Fill::Constant(rest).except(position, one)));
            }
            drafts.push(
                self.with_fills(base, |ty| Fill::Pattern(Pattern::Iota).except(position, whole(2, ty))),
            );
            drafts.push(self.with_fills(base, |ty| {
                let one = if let Type::Float(format) = ty { format.encode(f64::NAN) } else { whole(-1, ty) };
                Fill::Pattern(Pattern::Positive).except(position, one)
            }));
        }
        drafts.extend([0, 1, -1].map(|all| self.with_fills(base, |ty| Fill::Constant(whole(all, ty)))));
        // Few cells show few of a rule's values, and fewer of their combinations.
        let rules = [constants(&[0]), self.with_fills(base, |_| Fill::Pattern(Pattern::Edges))];
        let cells = self
            .inputs(base)
            .arguments
            .iter()
            .filter_map(Input::array)
            .map(Array::len)
            .fold(0, u64::saturating_add);
        let turns = REDRAWN_CELLS / cells.clamp(REDRAWN_CELLS / 48, REDRAWN_CELLS + 1);
        drafts.extend((1..=turns).flat_map(|turn| rules.iter().map(move |draft| draft.redrawn(turn))));
        drafts
    }

    /// Whole numbers, on which no order changes a sum: large ones, and small ones around one that is not finite.
    pub fn whole_variants(&self, base: &Draft) -> Vec<Draft> {
        let ranges = [(-100, 101), (-9, 0), (0, 1 << 10), (0, 1 << 16)];
        let large =
            ranges.map(|(low, high)| self.with_fills(base, |_| Fill::Pattern(Pattern::Range(low, high))));
        let around = |(special, position): (f64, i64)| {
            self.with_fills(base, |ty| match (ty, Fill::Pattern(Pattern::Range(1, 4))) {
                (Type::Float(format), small) => small.except(position, format.encode(special)),
                (_, small) => small,
            })
        };
        let specials = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].into_iter().cartesian_product([-1, 0]);
        large.into_iter().chain(specials.map(around)).collect()
    }

    /// Every combination of padded or tight cells, padded or tight rows, either order, and an offset or none.
    pub fn layout_variants(&self, base: &Draft) -> Vec<Draft> {
        let styles = (0..16).filter(|_| self.has_layouts());
        styles.map(|style| Draft { layout: Some(style), ..base.variant() }).collect()
    }

    /// Small sizes of which one or two are 0. A load that was hoisted out of an empty loop then finds no cell.
    pub fn empty_variants(&self, base: &Draft) -> Vec<Draft> {
        let small = self.with_sizes(base, &[]);
        let sizes = (0..self.parameters.len()).filter(|&at| self.is_size(at)).take(12);
        let pairs = sizes.combinations_with_replacement(2);
        pairs
            .map(|empty| small.with_values(|at, value| if empty.contains(&at) { 0 } else { value }))
            .collect()
    }

    /// The draft with 1 in every cell. A comparison can then be solved for a whole buffer, as for a scalar.
    pub fn with_ones(&self, base: &Draft) -> Draft {
        self.with_fills(base, |ty| Fill::Constant(Number::whole(1).to(ty)))
    }

    /// Sets of parameters to be made large together: all of them, and then parts, which cost less.
    pub fn large_sets(&self, base: &Draft) -> Vec<Vec<bool>> {
        let values = &base.values;
        let set = |is_large: &dyn Fn(usize) -> bool| Vec::from_iter((0..values.len()).map(is_large));
        let mut sets = vec![set(&|_| true)];
        // Sizes that are equal may have to be.
        for one in 0..values.len().min(8) {
            let of_argument = |at: usize| self.parameters[at].argument == self.parameters[one].argument;
            sets.extend([set(&|at| values[at] == values[one]), set(&|at| values[at] != values[one])]);
            sets.extend([set(&|at| at == one), set(&of_argument)]);
        }
        let mut seen = rustc_hash::FxHashSet::default();
        sets.retain(|set| set.contains(&true) && seen.insert(set.clone()));
        sets
    }

    /// The parameters in sets of equal value. Those may have to stay equal.
    pub fn classes(&self, base: &Draft) -> Vec<Vec<bool>> {
        let values = &base.values;
        values
            .iter()
            .unique()
            .take(8)
            .map(|value| values.iter().map(|other| other == value).collect())
            .collect()
    }

    /// The draft with a size for each of some sets of parameters, and the others small.
    pub fn with_sizes(&self, base: &Draft, sizes: &[(&[bool], i64)]) -> Draft {
        let mut draft = base.with_values(|at, value| match sizes.iter().find(|(set, _)| set[at]) {
            Some(&(_, size)) => size,
            None => value.min(2 + value.rem_euclid(2)),
        });
        self.confine(&mut draft);
        draft
    }

    /// The draft after a few random changes. With `exact`, the data stays such that no order of sums changes them.
    pub fn mutate(&self, parent: &Draft, hints: &Hints, exact: bool, rng: &mut Rng) -> Draft {
        let mut draft = if exact { self.with_fills(parent, |_| EXACT) } else { parent.variant() };
        let data: Vec<usize> = self.data().filter(|_| !exact).collect();
        let changes = match rng.u8(..8) {
            // Faults of scalar code need all of its operands to be special at once.
            0 | 1 => {
                let scalars =
                    (0..self.parameters.len()).filter(|&at| self.parameters[at].dimension.is_none());
                scalars.for_each(|at| draft.values[at] = self.draw_parameter(at, exact, rng));
                data.iter().for_each(|&at| draft.set(at, self.draw_fill(at, None, hints, rng)));
                0
            }
            2..6 => 1,
            _ => rng.usize(2..5),
        };
        // A rule gives the same cells again under the same seed.
        if rng.u8(..if changes == 0 { 1 } else { 4 }) == 0 {
            draft = draft.redrawn(rng.u64(1..1000));
        }
        for _ in 0..changes {
            match (rng.u8(..16), rng.choice(0..self.parameters.len()), rng.choice(&data)) {
                (0..5, ..) if !exact && let Some(comparison) = rng.choice(&hints.comparisons) => {
                    self.satisfy(&mut draft, &comparison.pair, rng);
                }
                (5, ..) if self.has_layouts() => draft.layout = Some(rng.u64(..)),
                (7, Some(at), _) => {
                    draft.values[at] =
                        draft.values[rng.usize(..draft.values.len())].saturating_add(rng.i64(-1..=1));
                }
                (8, Some(at), _) => {
                    let (old, new) = (draft.values[at], self.draw_parameter(at, true, rng));
                    draft.values.iter_mut().filter(|value| **value == old).for_each(|value| *value = new);
                }
                (..12, Some(at), _) | (_, Some(at), None) => {
                    draft.values[at] = self.draw_parameter(at, exact, rng)
                }
                (_, _, Some(&at)) => draft.set(at, self.draw_fill(at, draft.fill(at), hints, rng)),
                _ => {}
            }
        }
        self.confine(&mut draft);
        draft
    }

    fn draw_parameter(&self, at: usize, is_moderate: bool, rng: &mut Rng) -> i64 {
        match self.is_size(at) {
            _ if is_moderate => self.constants.draw_size(rng).clamp(-300, 300),
            true => self.constants.draw_size(rng),
            false => self.constants.draw(self.lane(self.parameters[at].argument), rng) as i64,
        }
    }

    fn draw_fill(&self, at: usize, old: Option<&Fill>, hints: &Hints, rng: &mut Rng) -> Fill {
        use Pattern::{Edges, Iota, Positive, Random, Range, Special, Wide};
        let (slot, ty) = (&self.slots[at], self.lane(at));
        let draw = |rng: &mut Rng| self.constants.draw(ty, rng);
        match rng.u8(..12) {
            _ if slot.ty.bits().is_some() && matches!(slot.supplier, Supplier::Argument(_)) => {
                Fill::Constant(draw(rng))
            }
            0..3 => Fill::Constant(draw(rng)),
            3..5 => Fill::OneOf((0..rng.usize(2..5)).map(|_| draw(rng)).collect()),
            5..8 => {
                let anywhere = [0, -1, rng.i64(-16..16)][rng.usize(..3)];
                let position = rng.choice(&hints.cells).copied().filter(|_| rng.bool()).unwrap_or(anywhere);
                old.cloned().unwrap_or(Fill::Pattern(Random)).except(position, draw(rng))
            }
            _ => Fill::Pattern(
                [Special, Edges, Edges, Wide, Random, Positive, Iota, Range(-2, 3)][rng.usize(..8)],
            ),
        }
    }

    /// The draft with all data in whole numbers from one range. What stubs give of themselves is simple enough.
    pub fn with_whole_numbers(&self, draft: &Draft, pattern: Pattern) -> Draft {
        let mut simple = draft.with_data(pattern, draft.recipe.seed);
        let is_default =
            |at: usize| matches!(self.slots[at].supplier, Supplier::Stub(..)) && draft.fill(at).is_none();
        self.data().filter(|&at| !is_default(at)).for_each(|at| simple.set(at, Fill::Pattern(pattern)));
        for argument in simple.earlier.iter_mut().flat_map(|call| &mut call.arguments) {
            match argument {
                Input::Vector(array) | Input::Buffer(array) => array.fill = Fill::Pattern(pattern),
                Input::Scalar(_) => {}
            }
        }
        simple
    }

    /// Simpler contents for one slot, the simplest first. `cell` is the position of the wrong value.
    pub fn simpler_fills(&self, draft: &Draft, at: usize, cell: u64) -> Vec<Fill> {
        let (inputs, ty) = (self.inputs(draft), self.lane(at));
        let whole = |number| Number::whole(number).to(ty);
        let array = inputs.arguments.get(at).and_then(Input::array);
        if at < inputs.arguments.len() && array.is_none() {
            return [1, 2, 0, -1, 3].map(|number| Fill::Constant(whole(number))).into();
        }
        let (small, fill) =
            (Fill::Pattern(Pattern::Range(1, 10)), array.map(|array| &array.fill).or(draft.fill(at)));
        let mut fills = vec![small.clone(), Fill::Pattern(Pattern::Range(-9, 10))];
        match fill {
            None => return Vec::new(),
            Some(Fill::Except(_, cells)) => {
                fills.extend(cells.iter().map(|&(position, bits)| small.clone().except(position, bits)));
            }
            Some(Fill::OneOf(values)) => fills.extend(values.iter().map(|&bits| Fill::Constant(bits))),
            Some(_) => {}
        }
        let own = array.filter(|array| cell < array.len()).map(|array| array.cell(cell as usize));
        fills.extend(own.map(|bits| small.except(cell as i64, bits)));
        if let Type::Float(format) = ty {
            let with = |special: f64| Fill::OneOf([1.0, 2.0, special].map(|it| format.encode(it)).into());
            fills.extend([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.5].map(with));
        }
        fills
    }
}
