//! What MLIR leaves open: differences that the source permits, and freedom that only the target has.

use affirun_interp::{Cause, Datum, Execution, Interpreter, Observed, OpId, Openness, Origin, Run};
use affirun_ir::{Compute, Flags, Op, OpKind, Position, Type, VectorOp};
use rustc_hash::FxHashSet;

use super::Doubt;
use super::difference::{Difference, Subject, WrongValue, is_rounding};
use super::pair::Pair;
use crate::Inputs;
use crate::inputs::Conditioning;
use crate::number::integer;

/// The longest run in which open values are followed, and how many plain steps a step of that costs.
const TRACED_STEPS: u64 = 30_000_000;
const SLOWDOWN: u64 = 20;

/// How many nudged runs ask whether rounding can make a large difference.
const NUDGES: u64 = 16;

/// The kinds whose effects can be followed from value to value.
const FOLLOWED: [Openness; 7] = {
    use Openness::*;
    [InexactMath, FastMath, ReductionOrder, NanBits, SignedZeros, ParallelOrder, OuterBound]
};

/// One trial that both programs finished.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    pub inputs: &'a Inputs,
    pub run: &'a Run<'a>,
    pub source: &'a Execution,
    pub target: &'a Execution,
    pub conditioning: Conditioning,
}

/// What a function's trials have shown of freedom.
#[derive(Default)]
pub(super) struct Freedom {
    /// The kinds that the source was seen to grant.
    granted: Vec<Openness>,
    /// A freedom of the source by which the target gave a slightly different result.
    pub used: Option<(Openness, Position)>,
    /// The first such difference. It forbids agreement unless the two match on exact data.
    pub close: Option<Doubt>,
    /// A difference that freedom may explain, and that forbids agreement.
    unsettled: Option<Doubt>,
    /// A large difference on ill-conditioned data, as is to be expected once the target rounds differently.
    amplified: Option<Doubt>,
    /// Whether the target differed slightly on ordinary data. Only that accounts for `amplified`: a slight
    /// difference on extreme data may be the edge of a gross one, as just past a dropped clamp.
    rounds_on_good_data: bool,
    /// Freedom that only the target had, and whether the source granting its kind later would settle that.
    taken: Vec<(Doubt, bool)>,
    /// The target's ops that have a fastmath licence which the source does not give, once they are needed.
    unlicensed: Option<Vec<OpId>>,
    is_compared: bool,
    /// What following values has cost, in plain steps.
    pub cost: u64,
}

impl Freedom {
    /// Whether the source lets some result be rounded differently.
    pub fn rounds(&self) -> bool {
        self.granted.iter().any(|kind| kind.is_rounding())
    }

    /// What forbids agreement.
    pub fn doubt(&self) -> Option<Doubt> {
        let is_settled =
            |doubt: &Doubt| matches!(doubt, Doubt::TargetFreedom { freedom, .. } if self.grants(*freedom));
        let taken = self.taken.iter().find(|(doubt, by_kind)| !(*by_kind && is_settled(doubt)));
        let amplified = self.amplified.as_ref().filter(|_| !self.rounds_on_good_data);
        self.unsettled.as_ref().or(taken.map(|taken| &taken.0)).or(amplified).cloned()
    }

    fn grants(&self, kind: Openness) -> bool {
        use Openness::*;
        let by: &[_] = match kind {
            // Buffers are told apart by their pointers, to free each once.
            Pointer => return true,
            ReductionOrder => &[FastMath, ParallelOrder],
            FastMath => &[ReductionOrder],
            InexactMath | SignedZeros => &[FastMath],
            _ => &[],
        };
        self.granted.iter().any(|granted| *granted == kind || by.contains(granted))
    }

    /// Whether the source's freedom may explain a difference, which is then noted.
    pub fn excuses(&mut self, source: &Interpreter<'_>, runs: Runs<'_>, difference: &Difference) -> bool {
        let Runs { inputs, conditioning, source: Execution { open, .. }, .. } = runs;
        if let Difference::Attribute { is_certain, .. } = difference {
            self.unsettled =
                self.unsettled.take().or((!is_certain).then(|| Doubt::Attribute(difference.clone().into())));
            return !is_certain;
        }
        let met = |kind| open.iter().copied().find(|met| met.0 == kind);
        let reordered = met(Openness::ParallelOrder);
        let is_reordered = matches!(self.used, Some((Openness::ReductionOrder, _)));
        let (wrong, cause) = match difference {
            // A sum in parts starts each from +0, which shows only where there is nothing else to add.
            Difference::Value(wrong) if is_reordered && floats(wrong).is_some_and(|it| it.0 == [0.0; 2]) => {
                return true;
            }
            _ if open.is_empty() => return false,
            Difference::Value(wrong)
                if matches!(wrong.subject, Subject::Operand { .. }) && reordered.is_some() =>
            {
                (None, reordered)
            }
            Difference::Value(wrong) if wrong.target.bits().is_some() => {
                // A target that is off on exact data, or only slightly here, does more than reorder its sums.
                let may_round = self.unsettled.is_some() || is_slight(wrong) && !are_whole(wrong);
                let origin =
                    if may_round { Interpreter::origin } else { Interpreter::origin_past_exact_sums };
                (Some(wrong), self.cause(runs, || origin(source, runs.run, &wrong.observed())))
            }
            Difference::Calls { .. } if let Some(cause) = reordered.or(met(Openness::Pointer)) => {
                (None, Some(cause))
            }
            _ if conditioning == Conditioning::Good => return false,
            // Poison comes from values, as from a float that is cast when out of range.
            Difference::Value(wrong) => {
                (None, self.cause(runs, || source.origin(runs.run, &wrong.observed())))
            }
            // An open value may have steered the run.
            _ => (None, self.cause(runs, || source.origin(runs.run, &Observed::Stop))),
        };
        let Some((freedom, position)) = cause else { return false };
        let doubt = || Doubt::Permitted {
            freedom,
            position,
            difference: difference.clone().into(),
            inputs: inputs.clone(),
        };
        // `contract` lets a cast to a narrower type and back be dropped, with all of that type's rounding.
        let is_cast = |op: &affirun_ir::Op| matches!(op.kind, OpKind::Compute(Compute::TruncF(_), flags) if flags.contains(Flags::CONTRACT));
        let may_drop_cast = freedom == Openness::FastMath && source.ops().any(|(_, op, _)| is_cast(op));
        let is_close = wrong.is_some_and(|wrong @ WrongValue { source, target, .. }| {
            let both = source.bits().zip(target.bits()).filter(|_| may_drop_cast);
            is_slight(wrong)
                || both.is_some_and(|(ours, theirs)| super::is_close(source.ty(), ours, theirs, 0.02))
        });
        let only_reorders = open.iter().all(|met| met.0 == Openness::ReductionOrder);
        self.rounds_on_good_data |= is_close && conditioning == Conditioning::Good;
        match (conditioning, wrong) {
            _ if freedom == Openness::SignedZeros && is_close => self.used = self.used.or(cause),
            _ if !freedom.is_rounding() => _ = self.unsettled.get_or_insert_with(doubt),
            // No order changes a sum of small whole numbers.
            (Conditioning::Exact, Some(wrong)) if only_reorders && are_whole(wrong) => return false,
            // A target that has so far rounded as the source does is not far off by rounding.
            (Conditioning::Exact, Some(wrong))
                if !is_close
                    && self.used.is_none()
                    && freedom != Openness::FastMath
                    && are_wide_and_finite(wrong) =>
            {
                return false;
            }
            (Conditioning::Exact, _) => _ = self.unsettled.get_or_insert_with(doubt),
            _ if is_close => {
                self.used = self.used.or(cause);
                self.close.get_or_insert_with(doubt);
            }
            (Conditioning::Good, _) if !wrong.is_some_and(|it| self.is_sensitive(source, runs, it)) => {
                return false;
            }
            _ => _ = self.amplified.get_or_insert_with(doubt),
        }
        true
    }

    /// Whether a little rounding moves the source's value about as far as the target's is, as it does beside a step
    /// or where a sum cancels. A long run is not asked.
    fn is_sensitive(&mut self, source: &Interpreter<'_>, runs: Runs<'_>, wrong: &WrongValue) -> bool {
        let (ty, [ours, theirs]) =
            (wrong.source.ty(), [&wrong.source, &wrong.target].map(|it| it.bits().unwrap_or(0)));
        let number =
            |bits| if let Type::Float(float) = ty { float.decode(bits) } else { integer(ty, bits) as f64 };
        let far = (number(theirs) - number(ours)).abs().min(number(ours).abs().max(1.0)) / 2.0;
        (0..NUDGES.min(TRACED_STEPS / runs.source.steps.max(1))).any(|seed| {
            self.cost += SLOWDOWN * runs.source.steps;
            let nudged = source.run_nudged(runs.run, seed).and_then(|run| bits_of(&run, &wrong.observed()));
            nudged.is_some_and(|bits| {
                !is_rounding(ty, ours, bits) && (number(bits) - number(ours)).abs() >= far
            })
        })
    }

    /// The freedom that something observed in the source depends on. In a long run, any may be it.
    fn cause(
        &mut self,
        runs: Runs<'_>,
        trace: impl FnOnce() -> Option<Origin>,
    ) -> Option<(Openness, Position)> {
        if runs.source.steps > TRACED_STEPS {
            return runs.source.open.first().copied();
        }
        self.cost += 2 * SLOWDOWN * runs.source.steps;
        let origin = trace()?;
        let Cause::Open(kind) = origin.cause else { return None };
        Some((kind, origin.location.position()))
    }

    /// Looks for observations that are open in the target alone, though our one way of running it matches.
    pub fn inspect(&mut self, pair: Pair<'_>, runs: Runs<'_>) {
        let Runs { inputs, run, source, target, .. } = runs;
        for (kind, _) in &source.open {
            self.granted.extend((!self.granted.contains(kind)).then_some(*kind));
        }
        if self.taken.len() > 8 || self.taken.iter().any(|taken| !taken.1) {
            return;
        }
        if let Some((freedom, position)) = target.unlicensed(source) {
            return self
                .taken
                .push((Doubt::TargetFreedom { freedom, position, inputs: inputs.clone() }, false));
        } else if target.open.is_empty() {
            return;
        }
        let is_noted = |kind| {
            self.taken
                .iter()
                .any(|taken| matches!(taken.0, Doubt::TargetFreedom { freedom, .. } if freedom == kind))
        };
        let new: Vec<_> =
            target.open.iter().copied().filter(|met| !self.grants(met.0) && !is_noted(met.0)).collect();
        let mut take = |(freedom, position), by_kind| {
            self.taken.push((Doubt::TargetFreedom { freedom, position, inputs: inputs.clone() }, by_kind));
        };
        // A tolerance is for rounding alone.
        let counts = |kind: &Openness| pair.settings.tolerance == 0.0 || !kind.is_rounding();
        // An op that was hoisted, or whose lane is left out, gives an open value that nothing sees.
        let mut shows = |kind: Option<Openness>, ops: &[OpId]| {
            if kind.is_some_and(|kind| !FOLLOWED.contains(&kind)) || target.steps > TRACED_STEPS {
                return true;
            }
            self.cost += SLOWDOWN * target.steps;
            let ignored: Vec<_> =
                target.open.iter().map(|met| met.0).filter(|&met| Some(met) != kind).collect();
            let open = pair.target.open_values(run, &ignored, ops);
            open.steers || open.values.iter().any(|value| is_defined(source, value))
        };
        new.into_iter()
            .filter(|met| counts(&met.0) && shows(Some(met.0), &[]))
            .for_each(|met| take(met, true));
        if pair.settings.tolerance > 0.0 || source.open.is_empty() {
            return;
        }
        if target.open.iter().any(|met| met.0 == Openness::FastMath) {
            let ran = |id: &OpId| target.blocks[pair.target.block_of(*id).index()];
            let unlicensed = self.unlicensed.get_or_insert_with(|| unlicensed(pair, source));
            let ops: Vec<OpId> = unlicensed.iter().copied().filter(ran).collect();
            if !ops.is_empty() && shows(None, &ops) {
                return take((Openness::FastMath, pair.target.op(ops[0]).position), false);
            }
        }
        // A kind that the source grants to one value is not granted to another.
        if pair.settings.explain
            && target.steps + source.steps < TRACED_STEPS / 16
            && !std::mem::replace(&mut self.is_compared, true)
        {
            self.cost += SLOWDOWN * (source.steps + target.steps);
            let ours = pair.source.open_values(run, &[], &[]);
            let granted: FxHashSet<_> = ours.values.into_iter().collect();
            let theirs = pair.target.open_values(run, &[Openness::Pointer], &[]).values;
            let own = theirs
                .iter()
                .find(|value| !ours.steers && !granted.contains(value) && is_defined(source, value));
            if let Some(origin) = own.and_then(|value| pair.target.origin(run, value))
                && let Cause::Open(kind) = origin.cause
            {
                take((kind, origin.location.position()), false);
            }
        }
    }
}

/// Whether the source gives a value, where the target gives one.
fn is_defined(source: &Execution, observed: &Observed) -> bool {
    *observed == Observed::Stop || bits_of(source, observed).is_some()
}

fn bits_of(run: &Execution, observed: &Observed) -> Option<u64> {
    let (datum, cell) = match *observed {
        Observed::Result { result, cell } => (run.results.get(result), cell),
        // The buffer that takes a tensor's place may be overwritten.
        Observed::Argument { argument, cell } => {
            (run.arguments.get(argument).filter(|it| !it.as_buffer().is_some_and(|it| it.is_tensor())), cell)
        }
        Observed::Event { event, operand, cell } => (run.trace.get(event)?.inputs().nth(operand), cell),
        Observed::Global { ref name, cell } => {
            return run.globals.iter().find(|it| it.0 == *name)?.1.get(cell);
        }
        _ => return None,
    };
    match datum? {
        Datum::Scalar(_, bits) => *bits,
        Datum::Vector(_, lanes) => *lanes.get(cell as usize)?,
        datum => datum.as_buffer()?.get(cell),
    }
}

/// The target's ops that have a licence which the source gives to no op of their name, or, if it has none
/// of that name, to no op at all.
fn unlicensed(pair: Pair<'_>, source: &Execution) -> Vec<OpId> {
    fn flags(op: &Op) -> Option<Flags> {
        match op.kind {
            OpKind::Compute(_, flags)
            | OpKind::Complex(_, flags)
            | OpKind::Vector(VectorOp::Reduction(_, flags)) => Some(flags),
            _ => None,
        }
    }
    let mut given = rustc_hash::FxHashMap::<&str, Flags>::default();
    for (_, op, _) in pair.source.ops() {
        flags(op).into_iter().for_each(|flags| {
            *given.entry(op.name()).or_default() = flags | given.get(op.name()).copied().unwrap_or_default()
        });
    }
    let anywhere = given.values().fold(Flags::NONE, |all, &flags| all | flags);
    let reorders = source.open.iter().any(|met| met.0 == Openness::ReductionOrder);
    let is_unlicensed = |op: &Op| {
        let given = given.get(op.name()).copied().unwrap_or(anywhere)
            | if reorders { Flags::REASSOC } else { Flags::NONE };
        let licences = [Flags::REASSOC, Flags::ARCP, Flags::CONTRACT, Flags::AFN, Flags::NSZ];
        flags(op).is_some_and(|own| {
            licences.iter().any(|&licence| own.contains(licence) && !given.contains(licence))
        })
    };
    pair.target.ops().filter(|(_, op, _)| is_unlicensed(op)).map(|(id, ..)| id).collect()
}

fn floats(wrong: &WrongValue) -> Option<([f64; 2], f64)> {
    let Type::Float(format) = wrong.source.ty() else { return None };
    let epsilon = format.decode(format.encode(1.0) + 1) - 1.0;
    Some(([wrong.source.bits()?, wrong.target.bits()?].map(|bits| format.decode(bits)), epsilon))
}

fn is_slight(WrongValue { source, target, .. }: &WrongValue) -> bool {
    source.bits().zip(target.bits()).is_some_and(|(ours, theirs)| is_rounding(source.ty(), ours, theirs))
}

/// Whether the two values are different whole numbers, and too small to be whole by chance.
fn are_whole(wrong: &WrongValue) -> bool {
    floats(wrong).is_some_and(|([ours, theirs], epsilon)| {
        ours != theirs && [ours, theirs].iter().all(|x| x.fract() == 0.0 && x.abs() * epsilon < 1.0 / 128.0)
    })
}

/// A long sum of 16-bit floats stalls, so that another order may give anything.
fn are_wide_and_finite(wrong: &WrongValue) -> bool {
    floats(wrong).is_some_and(|(both, epsilon)| epsilon < 1e-6 && both.iter().all(|x| x.is_finite()))
}
