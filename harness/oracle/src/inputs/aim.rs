//! Inputs that are aimed at the comparisons which a run was seen to make, and at corners of the scalars.

use affirun_interp::OpId;
use affirun_ir::Type;
use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::dictionary::is_alike;
use super::{Draft, Fill, Input, Maker};
use crate::number::{Number, beside};

/// How many cells of an input are searched for a number that was compared.
const SEARCHED_CELLS: u64 = 1024;
/// How many combinations of special scalars are tried.
const CORNERS: usize = 256;

/// What watching a run suggests for the next.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    pub comparisons: Vec<Comparison>,
    /// The positions of cells that the two programs do not read equally often.
    pub cells: Vec<i64>,
}

/// The closest two numbers that one part of an op compared, if they were ever unequal.
#[derive(Clone)]
pub(crate) struct Comparison {
    pub site: Site,
    pub pair: [Number; 2],
    /// Whether these are the bounds of a loop.
    pub is_bound: bool,
}

/// A side, an op of it, and a part of that op.
pub(crate) type Site = (usize, OpId, usize);

/// A parameter or a slot, by its number.
#[derive(Clone, Copy)]
enum Variable {
    Parameter(usize),
    Slot(usize),
}

/// A value of a variable, and how far a comparison is from equality there.
type Point = (f64, f64);

impl Hints {
    fn gap(&self, site: Site) -> Option<f64> {
        self.comparisons.iter().find(|it| it.site == site).map(Comparison::gap)
    }
}

impl Comparison {
    fn gap(&self) -> f64 {
        self.pair[0].real() - self.pair[1].real()
    }
}

/// Where the line through two points reaches equality.
fn root([(x0, y0), (x1, y1)]: [Point; 2]) -> Option<f64> {
    Some(x1 - y1 * (x1 - x0) / (y1 - y0)).filter(|x| x.is_finite())
}

impl Maker<'_> {
    /// What a draft leaves to choose, each with its value if it has only one.
    fn variables(&self, draft: &Draft) -> Vec<(Variable, Option<Number>)> {
        let inputs = self.inputs(draft);
        let parameters = draft
            .values
            .iter()
            .enumerate()
            .map(|(at, &value)| (Variable::Parameter(at), Some(Number::whole(value))));
        let slots = self.data().map(|at| match (inputs.arguments.get(at), draft.fill(at)) {
            (Some(Input::Scalar(number)), _) => (Variable::Slot(at), Some(number.clone())),
            (_, Some(&Fill::Constant(bits))) => {
                (Variable::Slot(at), Some(Number::new(self.lane(at), Some(bits))))
            }
            _ => (Variable::Slot(at), None),
        });
        parameters.chain(slots).collect()
    }

    /// The draft with a variable so many steps from a number.
    fn assign(&self, draft: &Draft, variable: Variable, number: &Number, steps: i64) -> Draft {
        let mut draft = draft.variant();
        match variable {
            Variable::Parameter(at) => {
                draft.values[at] = (number.to(&Type::Index) as i64).wrapping_add(steps)
            }
            Variable::Slot(at) => {
                draft.set(at, Fill::Constant(beside(self.lane(at), number.to(self.lane(at)), steps)))
            }
        }
        self.confine(&mut draft);
        draft
    }

    /// Puts one of two numbers that were compared where the other is an input, or else anywhere.
    pub(super) fn satisfy(&self, draft: &mut Draft, pair: &[Number; 2], rng: &mut Rng) {
        let (from, to) = if rng.u8(..4) == 0 { (&pair[1], &pair[0]) } else { (&pair[0], &pair[1]) };
        let all = self.variables(draft);
        let is_it =
            |number: &Number| is_alike(number.ty(), from.ty()) && number.to(from.ty()) == from.to(from.ty());
        let equal: Vec<_> = all.iter().filter(|(_, value)| value.as_ref().is_some_and(is_it)).collect();
        if let Some(&(variable, _)) = rng.choice(equal).or_else(|| rng.choice(&all)) {
            *draft = self.assign(draft, variable, to, [0, 0, 0, 0, 1, -1][rng.usize(..6)]);
        }
    }

    /// The variables that have one value, with that.
    fn scalar_variables(&self, draft: &Draft) -> Vec<(Variable, f64)> {
        self.variables(draft)
            .into_iter()
            .filter_map(|(variable, value)| Some((variable, value?.real())))
            .collect()
    }

    /// Drafts that bring one comparison to equality or beside it, if it is linear in one variable.
    /// `watch` gives the hints of another draft, whose buffers it may grow. Each slope is measured from those.
    pub fn solve(
        &self,
        draft: &Draft,
        hints: &Hints,
        mut watch: impl FnMut(&mut Draft) -> Hints,
    ) -> Vec<Draft> {
        let mut drafts = Vec::new();
        for (variable, x) in
            self.scalar_variables(draft).into_iter().take(12.min(12 * hints.comparisons.len()))
        {
            let moved = watch(&mut self.assign(draft, variable, &Number::of_real(x + 1.0), 0));
            let line = |it: &Comparison| Some([(x, it.gap()), (x + 1.0, moved.gap(it.site)?)]);
            for root in
                hints.comparisons.iter().take(64).filter_map(line).filter_map(root).filter(|&root| root != x)
            {
                let steps = [0, 1, -1];
                drafts.extend(steps.map(|steps| self.assign(draft, variable, &Number::of_real(root), steps)));
            }
        }
        drafts
    }

    /// Drafts that bring more and more comparisons to equality at once, each by another variable.
    /// The secant method finds its value, so they need not be linear.
    pub fn solve_together(
        &self,
        draft: &Draft,
        hints: &Hints,
        rng: &mut Rng,
        mut watch: impl FnMut(&mut Draft) -> Hints,
    ) -> Vec<Draft> {
        let (mut draft, mut hints, mut drafts) = (draft.clone(), hints.clone(), Vec::new());
        let mut variables = self.scalar_variables(&draft);
        rng.shuffle(&mut variables);
        variables.truncate(8);
        // A second round mends what a later variable undid.
        for turn in (0..variables.len()).cycle().take(2 * variables.len()) {
            let (variable, x) = variables[turn];
            let open = Vec::from_iter(hints.comparisons.iter().filter(|it| !it.is_bound && it.gap() != 0.0));
            let mut at = |x: f64| {
                let mut moved = self.assign(&draft, variable, &Number::of_real(x), 0);
                (watch(&mut moved), moved)
            };
            // Past a shift or a division, only a long step shows. For a size that would be a long run.
            let is_size = matches!(variable, Variable::Parameter(at) if self.is_size(at));
            let steps: &[f64] = if is_size { &[1.0] } else { &[1.0, 256.0, 65536.0, 16777216.0] };
            let line = steps.iter().take_while(|_| !open.is_empty()).find_map(|step| {
                let (moved, _) = at(x + step);
                let lines = open
                    .iter()
                    .filter_map(|it| Some((it.site, [(x, it.gap()), (x + step, moved.gap(it.site)?)])));
                rng.choice(lines.filter(|line| root(line.1).is_some()).collect_vec())
            });
            let (Some((site, mut line)), mut reached) = (line, None) else { continue };
            for _ in 0..8 {
                let Some(x) = root(line).filter(|_| line[1].1 != 0.0 || reached.is_none()) else { break };
                let (seen, moved) = at(x);
                let Some(gap) = seen.gap(site) else { break };
                (line, reached) = ([line[1], (x, gap)], Some((moved, seen)));
            }
            if let Some(reached) = reached {
                ((draft, hints), variables[turn].1) = (reached, line[1].0);
                drafts.extend(
                    [1, -1, 0].map(|steps| self.assign(&draft, variable, &Number::of_real(line[1].0), steps)),
                );
            }
        }
        drafts
    }

    /// Drafts in which a cell that was compared with another number holds that number: each alone, and all so far.
    /// The cell that the two programs read least alike gets it too.
    pub fn substitute(&self, draft: &Draft, hints: &Hints) -> Vec<Draft> {
        let (inputs, mut together, mut drafts) = (self.inputs(draft), draft.clone(), Vec::new());
        for (at, array) in self.data().filter_map(|at| Some((at, inputs.arguments.get(at)?.array()?))) {
            let (ty, cells) = (self.lane(at), 0..array.len().min(SEARCHED_CELLS) as usize);
            let positions: FxHashMap<u64, usize> = cells.rev().map(|cell| (array.cell(cell), cell)).collect();
            let pairs =
                hints.comparisons.iter().filter(|it| !it.is_bound && is_alike(it.pair[0].ty(), ty)).take(16);
            for (from, to) in
                pairs.flat_map(|Comparison { pair: [left, right], .. }| [(left, right), (right, left)])
            {
                let with = |draft: &Draft, cell: i64| {
                    draft.with_fill(at, draft.fill(at).unwrap_or(&array.fill).clone().except(cell, to.to(ty)))
                };
                let Some(&cell) = positions.get(&from.to(ty)) else { continue };
                together = with(&together, cell as i64);
                drafts.extend([with(draft, cell as i64), together.clone()]);
                drafts.extend(hints.cells.first().map(|&suspect| with(draft, suspect)));
            }
        }
        drafts
    }

    /// Each combination of special values and constants for the scalars that are no sizes, or a sample of them.
    pub fn corners(&self, base: &Draft, rng: &mut Rng) -> Vec<Draft> {
        let choices = |(variable, _)| {
            let ty = match variable {
                Variable::Parameter(at) if self.is_size(at) => return None,
                Variable::Parameter(at) => self.lane(self.parameters[at].argument),
                Variable::Slot(at) => self.lane(at),
            };
            Some(
                self.constants
                    .corners(ty)
                    .into_iter()
                    .map(|bits| (variable, Number::new(ty, Some(bits))))
                    .collect_vec(),
            )
        };
        let choices = self.scalar_variables(base).into_iter().filter_map(choices).collect_vec();
        let combinations = match choices.iter().map(Vec::len).fold(1, usize::saturating_mul) {
            1 => Vec::new(),
            ..=CORNERS => choices.iter().multi_cartesian_product().collect(),
            _ => (0..CORNERS)
                .map(|_| choices.iter().filter_map(|values| rng.choice(values)).collect())
                .collect(),
        };
        let assign =
            |draft: Draft, (variable, value): &(Variable, Number)| self.assign(&draft, *variable, value, 0);
        combinations.into_iter().map(|values: Vec<_>| values.into_iter().fold(base.clone(), assign)).collect()
    }
}
