//! What a run compares and reads, as hints for the next input.

use affirun_interp::{Access, Observer, OpId, Place, Provenance, Reason};
use affirun_ir::{AffineExpr, AffineOp, CfOp, Compute, OpKind, ScfOp, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::pair::Pair;
use crate::inputs::{Comparison, Draft, Hints, Maker, Site};
use crate::number::Number;

/// How many plain steps a watched one costs.
const SLOWDOWN: u64 = 12;

/// The ways in which ops have been seen to go, in any run of either side.
#[derive(Default)]
pub(super) struct Probe {
    ways: FxHashSet<(usize, OpId, u64)>,
    /// The orders of magnitude of each loop's trips in a run.
    lengths: FxHashSet<(usize, OpId, u32)>,
}

/// The way of a loop that has a second trip.
const REPEATS: u64 = 4;

/// The observer of one run.
struct Watcher<'a> {
    side: usize,
    ways: &'a mut FxHashSet<(usize, OpId, u64)>,
    /// Each comparison, with its distance from equality.
    closest: &'a mut FxHashMap<Site, (f64, Comparison)>,
    /// How often each side read each cell of an argument or global.
    reads: &'a mut FxHashMap<(Provenance, i64), [u32; 2]>,
    /// Each loop's trips in all, and since it was last entered.
    trips: FxHashMap<OpId, [u64; 2]>,
}

impl Probe {
    /// How many ways have been seen.
    pub fn ways(&self) -> usize {
        self.ways.len()
    }

    /// How many ways and lengths of loops have been seen.
    pub fn coverage(&self) -> usize {
        self.ways.len() + self.lengths.len()
    }

    /// Runs both programs for about `steps` on a draft, whose buffers grow as they must, and adds to `cost`.
    /// There are no hints from a source that takes longer.
    pub fn watch(
        &mut self,
        pair: Pair<'_>,
        maker: &Maker,
        draft: &mut Draft,
        steps: u64,
        cost: &mut u64,
    ) -> Option<Hints> {
        let mut limits = pair.settings.limits;
        limits.steps = limits.steps.min(steps.saturating_mul(2));
        let (inputs, arguments) = loop {
            let inputs = maker.inputs(draft);
            let arguments = inputs.to_arguments();
            let run = pair.source.run(&pair.settings.run(&inputs, &arguments).limits(limits).without_trace());
            *cost += run.steps + 1000;
            match run.stop.map(|stop| stop.reason) {
                Some(Reason::Limit(_)) => return None,
                Some(reason) if maker.make_room(draft, &reason) => {}
                _ => break (inputs, arguments),
            }
        };
        let run = pair.settings.run(&inputs, &arguments).limits(limits).without_trace();
        let (mut closest, mut reads) = (FxHashMap::default(), FxHashMap::default());
        for (side, program) in [pair.source, pair.target].into_iter().enumerate() {
            let (ways, closest, reads) = (&mut self.ways, &mut closest, &mut reads);
            let mut watcher = Watcher { side, ways, closest, reads, trips: FxHashMap::default() };
            *cost += SLOWDOWN * program.observe(&run, &mut watcher).steps + 1000;
            self.lengths
                .extend(watcher.trips.into_iter().map(|(op, [trips, _])| (side, op, trips.ilog2().min(6))));
        }
        // A cell that one side never reads is the likeliest.
        let mut cells: Vec<_> = reads.into_iter().filter(|(_, [ours, theirs])| ours != theirs).collect();
        cells.sort_by_key(|((_, position), counts)| (!counts.contains(&0), *position));
        let cells = cells.into_iter().take(16).map(|((_, position), _)| position).collect();
        Some(Hints { comparisons: closest.into_values().map(|(_, comparison)| comparison).collect(), cells })
    }
}

impl Watcher<'_> {
    /// Notes a comparison, and gives how it came out.
    fn compare(&mut self, comparison: Comparison) -> u64 {
        let pair = &comparison.pair;
        let [left, right] = pair.each_ref().map(Number::real);
        let distance = if pair[0] == pair[1] { f64::MAX } else { (left - right).abs().min(f64::MAX) };
        let closest = self.closest.entry(comparison.site).or_insert_with(|| (distance, comparison.clone()));
        let way = if pair[0] == pair[1] {
            0
        } else {
            left.partial_cmp(&right).map_or(1, |order| 2 + u64::from(order.is_lt()))
        };
        if distance < closest.0 {
            *closest = (distance, comparison);
        }
        way
    }
}

impl Observer for Watcher<'_> {
    fn op(&mut self, place: &Place<'_>) {
        use Compute::*;
        let (id, op) = (place.id(), place.op());
        if !op.regions.is_empty() {
            self.trips.entry(id).and_modify(|trips| trips[1] = 0);
        }
        let number = |value: Value| {
            let ty = place.func().values.ty(value).lane();
            ty.bits().and(place.bits(value)).map(|bits| Number::new(ty, Some(bits)))
        };
        let operand = |at: usize| op.operands.get(at).copied().and_then(number);
        let values =
            |exprs: &mut dyn Iterator<Item = &AffineExpr>, dims: u32, operands: &[Value]| -> Vec<Number> {
                exprs.filter_map(|expr| evaluate(expr, dims, operands, place)).map(Number::whole).collect()
            };
        let against_first =
            |all: Vec<Number>| all.iter().skip(1).map(|other| [all[0].clone(), other.clone()]).collect();
        let cases = |cases: &mut dyn Iterator<Item = i64>| {
            operand(0)
                .map(|it| cases.map(|case| [it.clone(), Number::whole(case)]).collect())
                .unwrap_or_default()
        };
        let pairs: Vec<[Number; 2]> = match &op.kind {
            // Which of two conditions hold is how far a conjunction has come.
            OpKind::Compute(AndI | OrI | Select, _)
                if let Some(left) = operand(0).filter(|it| *it.ty() == Type::Int(1)) =>
            {
                let right = operand(1).filter(|it| it.ty() == left.ty()).and_then(|it| it.bits());
                self.ways.insert((self.side, id, 2 * left.bits().unwrap_or(0) + right.unwrap_or(0)));
                return;
            }
            OpKind::Compute(
                CmpI(_) | CmpF(_) | IndexCmp(_) | MaxSI | MinSI | MaxUI | MinUI | MaximumF | MinimumF
                | MaxNumF | MinNumF,
                _,
            ) => operand(0).zip(operand(1)).map(|(left, right)| [left, right]).into_iter().collect(),
            OpKind::Affine(AffineOp::If(set)) => {
                let all = values(&mut set.constraints.iter().map(|it| &it.expr), set.dims, &op.operands);
                all.into_iter().map(|value| [value, Number::whole(0)]).collect()
            }
            OpKind::Affine(AffineOp::Min(map) | AffineOp::Max(map)) => {
                against_first(values(&mut map.results.iter(), map.dims, &op.operands))
            }
            OpKind::Affine(AffineOp::For(range)) => {
                let [lower, upper, _] = range.split(&op.operands);
                let mut all = values(&mut range.upper.results.iter(), range.upper.dims, upper);
                all.extend(values(&mut range.lower.results.iter(), range.lower.dims, lower));
                against_first(all)
            }
            OpKind::Scf(ScfOp::For { .. }) => against_first([1, 0].into_iter().filter_map(operand).collect()),
            OpKind::Scf(ScfOp::IndexSwitch(all)) => cases(&mut all.iter().copied()),
            OpKind::Cf(CfOp::Switch(switch)) => cases(&mut switch.cases.iter().map(|case| case.0 as i64)),
            _ => return,
        };
        let (side, is_bound) =
            (self.side, matches!(op.kind, OpKind::Affine(AffineOp::For(_)) | OpKind::Scf(ScfOp::For { .. })));
        let way = pairs.into_iter().enumerate().fold(0_u64, |ways, (part, pair)| {
            ways.rotate_left(2) ^ self.compare(Comparison { site: (side, id, part), pair, is_bound })
        });
        self.ways.insert((self.side, id, way.wrapping_add(8)));
    }

    fn iteration(&mut self, place: &Place<'_>) {
        let trips = self.trips.entry(place.id()).or_default();
        *trips = trips.map(|count| count + 1);
        if trips[1] == 2 {
            self.ways.insert((self.side, place.id(), REPEATS));
        }
    }

    fn access(&mut self, access: &Access<'_>, _: &Place<'_>) {
        if !access.is_write && matches!(access.source, Provenance::Argument(_) | Provenance::Global(_)) {
            // That is the position unless the strides are padded.
            let position = access.address / access.element.bytes(None).unwrap_or(1).max(1);
            self.reads.entry((access.source.clone(), position as i64)).or_default()[self.side] += 1;
        }
    }
}

fn evaluate(expr: &AffineExpr, dims: u32, operands: &[Value], place: &Place<'_>) -> Option<i64> {
    let operand = |at: u32| Some(place.bits(*operands.get(at as usize)?)? as i64);
    match expr {
        AffineExpr::Const(constant) => Some(*constant),
        AffineExpr::Dim(dim) => operand(*dim),
        AffineExpr::Symbol(symbol) => operand(dims + symbol),
        AffineExpr::Binary(operator, both) => operator
            .evaluate(evaluate(&both[0], dims, operands, place)?, evaluate(&both[1], dims, operands, place)?),
    }
}
