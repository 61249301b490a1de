//! Inputs in the making.

use fastrand::Rng;

use super::{Fill, Inputs, Pattern, Recipe};

/// The choices that a [`Maker`](super::Maker) turns into [`Inputs`].
#[derive(Clone)]
pub(crate) struct Draft {
    pub(super) recipe: Recipe,
    /// The value of each parameter.
    pub(super) values: Vec<i64>,
    /// How often each parameter was raised.
    pub(super) raised: Vec<u32>,
    /// How often a trouble was met that no larger buffer repairs.
    pub(super) setbacks: u32,
    /// How often it was too large for lowering sizes to help.
    pub(super) restarts: u8,
    /// What integer data is held to, once it is suspected of being a divisor or a subscript.
    pub(super) safe_integers: Option<Pattern>,
    /// The slots whose contents are not the recipe's.
    pub(super) fills: Vec<(usize, Fill)>,
    /// The style of open strides, if the seed is not to choose them.
    pub(super) layout: Option<u64>,
    pub(super) earlier: Vec<Inputs>,
}

impl Draft {
    pub(super) fn new(recipe: Recipe, values: Vec<i64>) -> Self {
        let (setbacks, safe_integers, fills, layout, earlier) = Default::default();
        Self {
            recipe,
            raised: vec![0; values.len()],
            values,
            setbacks,
            restarts: 0,
            safe_integers,
            fills,
            layout,
            earlier,
        }
    }

    /// A copy that may be repaired afresh.
    pub(super) fn variant(&self) -> Self {
        Self { raised: vec![0; self.values.len()], setbacks: 0, ..self.clone() }
    }

    pub(super) fn fill(&self, slot: usize) -> Option<&Fill> {
        self.fills.iter().find(|fill| fill.0 == slot).map(|fill| &fill.1)
    }

    pub(super) fn set(&mut self, slot: usize, fill: Fill) {
        self.fills.retain(|fill| fill.0 != slot);
        self.fills.push((slot, fill));
    }

    pub fn with_fill(&self, slot: usize, fill: Fill) -> Self {
        let mut draft = self.variant();
        draft.set(slot, fill);
        draft
    }

    /// The draft with the recipe's contents in a slot, unless it has those.
    pub fn without_fill(&self, slot: usize) -> Option<Self> {
        let fills = self.fills.iter().filter(|fill| fill.0 != slot).cloned().collect();
        self.fill(slot).map(|_| Self { fills, ..self.variant() })
    }

    /// The draft with tight rows, unless the seed chose its strides or they are so.
    pub fn without_layout(&self) -> Option<Self> {
        self.layout.filter(|&style| style > 0).map(|_| Self { layout: Some(0), ..self.variant() })
    }

    /// The same sizes and scalars with other data.
    pub fn with_data(&self, data: Pattern, seed: u64) -> Self {
        Self { recipe: Recipe { data, seed, ..self.recipe }, safe_integers: None, ..self.variant() }
    }

    /// The draft with other cells from the same rules.
    pub fn redrawn(&self, turn: u64) -> Self {
        Self { recipe: Recipe { seed: self.recipe.seed.wrapping_add(turn), ..self.recipe }, ..self.variant() }
    }

    /// The sizes, and the scalars that steer.
    pub fn values(&self) -> &[i64] {
        &self.values
    }

    pub fn with_values(&self, value: impl Fn(usize, i64) -> i64) -> Self {
        Self {
            values: self.values.iter().enumerate().map(|(at, &old)| value(at, old)).collect(),
            ..self.variant()
        }
    }

    /// How large its values are in all.
    pub fn magnitude(&self) -> u128 {
        self.values.iter().map(|value| u128::from(value.unsigned_abs())).sum()
    }

    pub fn earlier_calls(&self) -> usize {
        self.earlier.len()
    }

    pub fn after(&self, earlier: Vec<Inputs>) -> Self {
        Self { earlier, ..self.variant() }
    }

    /// The draft after one more call, or with that in place of another.
    pub fn after_also(mut self, call: Inputs, rng: &mut Rng) -> Self {
        match rng.choice(0..self.earlier.len()).filter(|_| self.earlier.len() > 3 || rng.bool()) {
            Some(at) => self.earlier[at] = call,
            None => self.earlier.push(call),
        }
        self
    }

    /// The draft with only some of its earlier calls.
    pub fn with_calls(&self, keeps: impl Fn(usize) -> bool) -> Self {
        self.after(
            (0..self.earlier.len()).filter(|&at| keeps(at)).map(|at| self.earlier[at].clone()).collect(),
        )
    }

    /// Whether all repair so far was to make buffers larger.
    pub fn only_grew(&self) -> bool {
        self.setbacks == 0
    }

    /// Whether the two run the same ops on the same cells, unless data decides.
    pub fn has_sizes_of(&self, other: &Self) -> bool {
        self.values == other.values && !self.recipe.overlap && !other.recipe.overlap
    }
}
