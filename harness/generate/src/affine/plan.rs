//! The loops of a nest, derived from how it walks over its input so that it stays inside.

use affirun_ir::{AffineBinary, AffineExpr};
use smallvec::{SmallVec, smallvec};

use super::Generator;
use super::function::BufferId;
use super::index::{Index, Linear, Loops, Span, Subscripts, Symbol};
use crate::Feature;

/// How many bytes [`Generator::plan`] takes.
pub(super) const PLAN: usize = 16 + 3 * WALK;
const WALK: usize = 22;

/// The most iterations that optional loops may bring a nest to.
const MOST_ITERATIONS: i64 = 100;

#[derive(Clone)]
pub(super) struct Loop {
    pub number: u32,
    pub lower: SmallVec<[AffineExpr; 2]>,
    pub upper: SmallVec<[AffineExpr; 2]>,
    pub step: i64,
    /// Whether it is sure to run at least once.
    pub runs: bool,
    /// At most how often.
    trips: i64,
    kind: LoopKind,
}

/// Loops are nested in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LoopKind {
    Tile,
    /// A loop over a whole span, whose bounds may still be narrowed.
    Plain,
    Point,
    Window,
}

/// A nest before its statements are chosen.
#[derive(Clone)]
pub(super) struct Plan {
    /// Outermost first.
    pub loops: Vec<Loop>,
    /// Where in its iteration space the nest is: what the subscripts of other buffers are made from.
    pub coordinates: Subscripts,
    pub input: BufferId,
    pub subscripts: Subscripts,
    /// The further cells of a stencil, each as a dimension and an offset along it.
    pub taps: SmallVec<[(usize, i64); 4]>,
    /// How many cells along the last dimension one access covers.
    pub lanes: i64,
}

impl Plan {
    fn new(input: BufferId) -> Self {
        Self {
            loops: Vec::new(),
            coordinates: smallvec![],
            input,
            subscripts: smallvec![],
            taps: smallvec![],
            lanes: 1,
        }
    }

    /// The set of the `depth` outermost loops.
    pub fn outer(&self, depth: usize) -> Loops {
        self.loops[..depth].iter().fold(0, |set, outer| set | 1 << outer.number)
    }

    fn iterations(&self) -> i64 {
        self.loops.iter().map(|each| each.trips).product()
    }

    fn innermost(&mut self) -> &mut Loop {
        self.loops.last_mut().expect("a loop was just added")
    }
}

/// The ways to walk along a dimension other than from end to end.
const WALKS: &[(Feature, u8)] = &[
    (Feature::EmptyLoops, 15),
    (Feature::SemiAffine, 30),
    (Feature::Windows, 30),
    (Feature::Tiles, 30),
    (Feature::Divisions, 30),
    (Feature::Reversals, 25),
    (Feature::OneTripLoops, 20),
    (Feature::Steps, 30),
    (Feature::Strides, 30),
    (Feature::Symbols, 40),
    (Feature::Slices, 25),
    (Feature::Stencils, 50),
];

/// The walks that leave cells out.
const PARTIAL_WALKS: &[Feature] = &[Feature::Strides, Feature::Strides, Feature::Slices, Feature::Steps];

impl Generator<'_> {
    pub(super) fn plan(&mut self, input: BufferId) -> Plan {
        self.section(PLAN, |this| {
            let mut spans = this[input].defined.clone();
            let mut plan = Plan::new(input);
            let lanes = this.choices.within(2..=4);
            if this.choices.wants(Feature::Vectors, 45)
                && this.has_lanes(input)
                && let Some(last) = spans.last_mut().filter(|last| last.length().most() > lanes)
            {
                (plan.lanes, *last) = (lanes, last.trim(0, lanes - 1));
            }
            let flat = this.choices.wants(Feature::Divisions, 25) && this.walk_flat(&mut plan, &spans);
            for dimension in 0..3 {
                this.section(WALK, |this| {
                    if let Some(&span) = spans.get(dimension).filter(|_| !flat) {
                        let subscript = this.walk(&mut plan, span, dimension + 1 == spans.len());
                        plan.subscripts.push(subscript);
                    }
                });
            }
            this.add_broadcast(&mut plan);
            this.order(&mut plan);
            this.narrow_bounds(&mut plan);
            plan
        })
    }

    /// A loop over `span`, and its induction variable.
    pub(super) fn new_loop(&mut self, span: Span) -> (Loop, Index) {
        let number = self.function.loops.len() as u32;
        self.function.loops.push(None);
        let (lower, upper) = (smallvec![span.start.into()], smallvec![span.end.expr()]);
        let (runs, trips) = (span.length().least() > 0, span.length().most().max(1));
        (
            Loop { number, lower, upper, step: 1, runs, trips, kind: LoopKind::Plain },
            Index::of_loop(number, span),
        )
    }

    /// Adds a loop over `span` inside the others, and gives its induction variable.
    fn add_loop(&mut self, plan: &mut Plan, span: Span, kind: LoopKind) -> Index {
        let (each, index) = self.new_loop(span);
        plan.loops.push(Loop { kind, ..each });
        index
    }

    /// Adds a plain loop whose induction variable is a coordinate.
    fn add_axis(&mut self, plan: &mut Plan, span: Span) -> Index {
        let index = self.add_loop(plan, span, LoopKind::Plain);
        plan.coordinates.push(index.clone());
        index
    }

    /// A plan that visits each cell of `input` once, in order.
    pub(super) fn sweep(&mut self, input: BufferId) -> Plan {
        let mut plan = Plan::new(input);
        plan.subscripts =
            self[input].defined.clone().iter().map(|&span| self.add_axis(&mut plan, span)).collect();
        plan
    }

    /// Adds the loops for one dimension of the input, and gives its subscript, which stays in `span`.
    fn walk(&mut self, plan: &mut Plan, span: Span, last: bool) -> Index {
        let way = self.choices.first_wanted(WALKS);
        // What nothing reads of a temporary, a pass may leave uncomputed, and so cut too much.
        let partial = Some(self.choices.one_of(PARTIAL_WALKS)).filter(|&way| self.choices.allows(way));
        let is_partial = self.choices.wants(Feature::PartialReads, 70) && !self[plan.input].observed;
        let partial = partial.filter(|_| is_partial);
        if last && plan.lanes > 1 && self.choices.chance(50) {
            return self.walk_in_steps(plan, span, plan.lanes);
        }
        let row =
            self.function.enclosing.last().filter(|row| !last && !row.span.shifts_into(span).is_empty());
        if let Some(row) = row.map(|row| row.starting_at(span.start)).filter(|_| self.choices.chance(70)) {
            return row;
        }
        let special = partial.or(way).filter(|_| span.length().most() >= 3).and_then(|way| {
            let subscript = self.walk_specially(plan, span, way)?;
            self.choices.note(way);
            if partial.is_some() {
                self.choices.note(Feature::PartialReads);
            }
            Some(subscript)
        });
        special.unwrap_or_else(|| self.add_axis(plan, span))
    }

    fn walk_specially(&mut self, plan: &mut Plan, span: Span, way: Feature) -> Option<Index> {
        let (start, length) = (span.start, span.length());
        let factor = self.choices.one_of(&[2, 2, 3]);
        Some(match way {
            Feature::EmptyLoops => {
                // The coordinate keeps the whole span, so that the buffers sized from it are not empty.
                let empty = self.add_loop(plan, Span::new(start + factor - 2, start), LoopKind::Point);
                let index = Index { span, gap: None, ..empty };
                plan.coordinates.push(index.clone());
                index
            }
            Feature::OneTripLoops => {
                let at = start + self.choices.within(0..=length.as_constant()? - 1);
                self.add_axis(plan, Span::new(at, at + 1))
            }
            Feature::Reversals => self.add_axis(plan, span).reversed(),
            Feature::Steps => self.walk_in_steps(plan, span, factor),
            Feature::Strides => {
                let skipped = self.choices.within(0..=1);
                let count = (length.as_constant()? - skipped + factor - 1) / factor;
                let first = self.choices.within(0..=1);
                self.add_axis(plan, Span::new(first, first + count))
                    .scaled(factor)
                    .starting_at(start + skipped)
            }
            Feature::Slices if self.choices.chance(25) && length.least() > 0 => {
                Index::constant(start + self.choices.within(0..=length.least() - 1))
            }
            Feature::Slices => {
                let front = self.choices.within(0..=length.most() / 3);
                let back = self.choices.within((front == 0).into()..=length.most() / 2);
                self.add_axis(plan, span.trim(front, back))
            }
            Feature::Stencils => self.walk_stencil(plan, span),
            Feature::Windows => {
                let width = factor.min(length.most() - 1);
                let fits = plan.iterations() * length.most() * width <= MOST_ITERATIONS;
                let position = self.add_axis(plan, fits.then_some(span.trim(0, width - 1))?);
                position.plus(&self.add_loop(plan, Span::new(0, width), LoopKind::Window))
            }
            Feature::Tiles => self.walk_tiles(plan, span),
            Feature::Symbols => self.walk_symbolically(plan, span)?,
            Feature::Divisions => self.walk_dividing(plan, start, length.as_constant()?, factor),
            _ => self.walk_semi_affinely(plan, start, length.as_constant()?),
        })
    }

    fn walk_in_steps(&mut self, plan: &mut Plan, span: Span, step: i64) -> Index {
        let mut index = self.add_loop(plan, span, LoopKind::Point);
        plan.innermost().step = step;
        index.gap = span.length().as_constant().map(|length| {
            index.span.end = (span.start + (length - 1).div_euclid(step) * step + 1).into();
            step
        });
        plan.coordinates.push(index.clone());
        index
    }

    fn walk_stencil(&mut self, plan: &mut Plan, span: Span) -> Index {
        let (mut back, mut ahead) = self.choices.one_of(&[(0, 1), (1, 0), (1, 1), (1, 1), (0, 2), (2, 1)]);
        if span.length().most() < back + ahead + 2 {
            (back, ahead) = (0, 1);
        }
        let inner = span.trim(back, ahead);
        let from_zero = self.choices.chance(50);
        let range = if from_zero { Span::new(0, inner.length()) } else { inner };
        let centre = self.add_axis(plan, range).starting_at(inner.start);
        if self.choices.chance(20) {
            return centre.shifted(ahead);
        }
        let dimension = plan.subscripts.len();
        plan.taps.extend(
            [-back, ahead].into_iter().filter(|&offset| offset != 0).map(|offset| (dimension, offset)),
        );
        centre
    }

    fn walk_tiles(&mut self, plan: &mut Plan, span: Span) -> Index {
        let size = self.choices.one_of(&[2, 3, 4, 1]);
        let whole_tiles =
            span.length().as_constant().filter(|length| length % size == 0).map(|length| length / size);
        if let Some(count) = whole_tiles.filter(|_| self.choices.chance(50)) {
            let tile = self.add_loop(plan, Span::new(0, count), LoopKind::Tile);
            let point = self.add_loop(plan, Span::new(0, size), LoopKind::Point);
            let index = Index { gap: Some(1), ..tile.scaled(size).plus(&point).shifted(span.start) };
            plan.coordinates.push(index.clone());
            return index;
        }
        let tile = self.add_loop(plan, span, LoopKind::Tile);
        let corner = if self.choices.chance(50) {
            plan.innermost().step = size;
            tile.expr()
        } else {
            let length = span.length();
            let count = match length.as_constant() {
                Some(length) => ((length + size - 1) / size).into(),
                None => AffineExpr::binary(AffineBinary::CeilDiv, length.expr(), size.into()),
            };
            (plan.innermost().lower, plan.innermost().upper) = (smallvec![0.into()], smallvec![count]);
            tile.expr() * size + span.start
        };
        plan.innermost().trips = 1;
        let mut index = self.add_loop(plan, span, LoopKind::Point);
        let point = plan.innermost();
        point.upper.insert(0, corner.clone() + size);
        point.upper.truncate(if whole_tiles.is_some() { 1 } else { 2 });
        point.lower = smallvec![corner];
        index.loops |= tile.loops;
        plan.coordinates.push(index.clone());
        index
    }

    fn walk_symbolically(&mut self, plan: &mut Plan, span: Span) -> Option<Index> {
        let length = span.length().as_constant()?;
        let shift = Index::of_symbol(Symbol::Shift);
        let size = [Symbol::Rows, Symbol::Columns].into_iter().find(|size| size.most() <= length);
        Some(match (self.choices.below(4), size) {
            (0 | 1, Some(size)) => {
                self.add_axis(plan, Span::new(span.start, Linear::from(size) + span.start))
            }
            (2, _) => self.add_axis(plan, span.trim(0, Symbol::Shift.most())).plus(&shift),
            _ => self.add_axis(plan, Span::new(span.start, span.end - Symbol::Shift)),
        })
    }

    fn walk_dividing(&mut self, plan: &mut Plan, start: i64, length: i64, factor: i64) -> Index {
        let cells = Span::new(0, length);
        match self.choices.below(4) {
            0 => self.add_axis(plan, cells).shifted(factor - 1).wrapped(start, length),
            1 => self.add_axis(plan, cells).shifted(-factor).wrapped(start, factor),
            variant => {
                let count = if plan.iterations() * length <= 8 { length * factor } else { length };
                let (operator, count) = match variant {
                    2 => (AffineBinary::FloorDiv, count),
                    _ => (AffineBinary::CeilDiv, count - factor + 1),
                };
                self.add_axis(plan, Span::new(0, count)).binary(operator, factor, cells).shifted(start)
            }
        }
    }

    fn walk_semi_affinely(&mut self, plan: &mut Plan, start: i64, length: i64) -> Index {
        let (shift, cells) = (Symbol::Shift.expr(), Span::new(0, length));
        let index = match self.choices.below(3) {
            0 => self.add_axis(plan, cells).binary(AffineBinary::FloorDiv, shift + 1, cells),
            1 => self.add_axis(plan, Span::new(0, (length + 1) / 2)).binary(AffineBinary::Mul, shift, cells),
            _ => Index::of_symbol(Symbol::Shift).binary(AffineBinary::Mul, shift, cells).wrapped(0, length),
        };
        index.shifted(start)
    }

    /// Walks over a matrix with one loop, as a reshape does.
    fn walk_flat(&mut self, plan: &mut Plan, spans: &[Span]) -> bool {
        let [rows, columns] = *spans else { return false };
        let positive = |span: Span| span.length().as_constant().filter(|&length| length > 0);
        let (Some(height), Some(width)) = (positive(rows), positive(columns)) else { return false };
        self.choices.note(Feature::Divisions);
        let cell = self.add_axis(plan, Span::new(0, height * width));
        let row = cell.binary(AffineBinary::FloorDiv, width, Span::new(0, height)).shifted(rows.start);
        plan.subscripts = smallvec![row, cell.wrapped(columns.start, width)];
        true
    }

    /// Perhaps adds a loop that the input's subscripts ignore; always, if there is no other loop.
    fn add_broadcast(&mut self, plan: &mut Plan) {
        let span = Span::new(0, self.choices.within(2..=5));
        let room = plan.coordinates.len() < 3 && plan.iterations() * span.end.most() <= MOST_ITERATIONS;
        let (wanted, outermost) =
            (self.choices.wants(Feature::Broadcasts, 35) && room, self.choices.chance(40));
        if wanted {
            self.choices.note(Feature::Broadcasts);
        }
        if wanted || plan.loops.is_empty() {
            self.add_axis(plan, span);
            if outermost || plan.lanes > 1 {
                plan.loops.rotate_right(1);
                plan.coordinates.rotate_right(1);
            }
        }
    }

    fn order(&mut self, plan: &mut Plan) {
        let (transpose, turns) =
            (self.choices.wants(Feature::Transposes, 40), self.choices.within(1..=2) as usize);
        let (follow, gather_tiles) = (self.choices.chance(50), self.choices.chance(50));
        let transpose = transpose && plan.coordinates.len() > 1;
        if transpose {
            self.choices.note(Feature::Transposes);
            let count = plan.loops.len();
            plan.loops.rotate_left(turns.min(count - 1));
            if follow && plan.lanes == 1 {
                plan.coordinates.rotate_left(1);
            }
        }
        // A point loop's bounds use its tile loop, so a transpose must not put it outside.
        let tiles_first = gather_tiles || transpose;
        plan.loops.sort_by_key(|each| match each.kind {
            LoopKind::Tile if tiles_first => LoopKind::Tile,
            LoopKind::Window => LoopKind::Window,
            _ => LoopKind::Plain,
        });
    }

    /// Perhaps gives a plain loop a bound that leaves out part of its span.
    fn narrow_bounds(&mut self, plan: &mut Plan) {
        let Some(way) = self.choices.first_wanted(&[(Feature::Triangles, 50), (Feature::MinMax, 40)]) else {
            return;
        };
        let Some(depth) = plan.loops.iter().rposition(|each| each.kind == LoopKind::Plain) else { return };
        let (own, outer) = (1 << plan.loops[depth].number, plan.outer(depth));
        let Some(position) = plan.coordinates.iter().position(|index| index.loops == own) else { return };
        let span = plan.coordinates[position].span;
        let limit = match way {
            Feature::Triangles => {
                let around = plan.coordinates.iter().filter(|index| index.loops & !outer == 0);
                let Some(limit) = around.chain(&self.function.enclosing).next() else { return };
                limit.starting_at(span.start)
            }
            _ if self.choices.chance(50) => Index::of_symbol(Symbol::Columns).shifted(span.start),
            _ => Index::of_symbol(Symbol::Shift).shifted(span.start + self.choices.within(-1..=2)),
        };
        let inner = &mut plan.loops[depth];
        let (bounds, limit, implied) = match self.choices.below(3) {
            0 => (&mut inner.lower, limit.clone(), limit.span.start >= span.start),
            past => {
                let limit = limit.shifted(past as i64 - 1);
                let implied = (span.end - (limit.span.end - 1)).least() >= 0;
                (&mut inner.upper, limit, implied)
            }
        };
        if implied && way == Feature::Triangles {
            bounds.clear();
        } else if !self.choices.enabled(Feature::MinMax) {
            return;
        } else {
            self.choices.note(Feature::MinMax);
        }
        self.choices.note(way);
        bounds.push(limit.expr());
        inner.runs = false;
        plan.coordinates[position].gap = None;
    }
}
