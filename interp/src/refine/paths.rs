//! Running source and target on terms down every path, and collecting what is left to show on each.

use std::ops::ControlFlow::{Break, Continue};

use affirun_ir::{Compute, Layout};
use rustc_hash::FxHashSet;

use super::{Mismatch, Proof, compare};
use crate::domain::Operation;
use crate::domain::symbolic::{Decision, Expression, MOST_DECISIONS, Symbolic, Term, TermId, Trap};
use crate::execution::{Observations, Seen};
use crate::format::Format;
use crate::openness::unlicensed;
use crate::{Interpreter, Limit, Observed, Openness, Reason, Run};

/// The steps that all paths but the first may take.
const MOST_STEPS: u64 = 2_000_000;
/// The pairs of terms that may be matched, in all.
const MOST_MATCHES: u64 = 8_000_000;
/// The most goals that are kept for a solver. Most of them are alike, as the cells of a buffer are.
const MOST_GOALS: usize = 300_000;

/// What is left to show for the inputs that take one path.
pub(super) struct Path {
    pub decisions: Vec<Decision>,
    /// The source's traps. An input on which one of them goes off is of no concern.
    pub assumed: Vec<Trap>,
    /// Each goal, with what to say if it is not shown.
    pub goals: Vec<(Goal, Box<Proof>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    /// No input takes the path.
    Unreachable,
    /// This trap of the target never goes off.
    Harmless(Trap),
    Refines {
        format: Format,
        source: TermId,
        target: TermId,
    },
}

/// A freedom of the source, and the op that combines the values which it covers. The target may take it for any
/// part of a chain of that op, as a tiled sum does.
type Reduction = (Openness, Option<Compute>);

pub(super) struct Paths<'a> {
    programs: [&'a Interpreter<'a>; 2],
    run: &'a Run<'a>,
    pub terms: Symbolic,
    pub unsettled: Vec<Path>,
    /// How many more goals may be kept. Without a solver that is none.
    room: usize,
    /// The pairs of terms of which the second is known to refine the first.
    matched: FxHashSet<(TermId, TermId, Option<Reduction>)>,
    matches: u64,
    is_cut_short: bool,
    pub returns_symbols: bool,
    pub fixes_stub_sizes: bool,
}

impl<'a> Paths<'a> {
    pub fn new(
        programs: [&'a Interpreter<'a>; 2],
        run: &'a Run<'a>,
        terms: Symbolic,
        has_solver: bool,
    ) -> Self {
        let room = if has_solver { MOST_GOALS } else { 0 };
        let (unsettled, matched, matches, is_cut_short, returns_symbols, fixes_stub_sizes) =
            Default::default();
        Self {
            programs,
            run,
            terms,
            unsettled,
            room,
            matched,
            matches,
            is_cut_short,
            returns_symbols,
            fixes_stub_sizes,
        }
    }

    /// Takes the paths depth first, each by a new run of both programs.
    pub fn explore(&mut self) -> Result<(), Proof> {
        let (mut steps, mut is_defined) = (0, false);
        for number in 0..=MOST_DECISIONS {
            (self.terms.in_target, self.terms.path, self.terms.traps) = Default::default();
            let source = self.programs[0].run_in(self.run, &mut self.terms, None);
            steps += if number > 0 { source.steps } else { 0 };
            let undefined = match &source.stop {
                Some(stop) if !matches!(stop.reason, Reason::Undefined(_)) => {
                    return Err(Proof::SourceStopped(stop.clone()));
                }
                stop => stop.clone().filter(|stop| !stop.is_abort()),
            };
            if undefined.is_none() {
                is_defined = true;
                let more = self.follow(&source)?;
                steps += if number > 0 { more } else { 0 };
            }
            let Some(last) = self.terms.path.iter().rposition(|decision| decision.holds) else {
                return undefined
                    .filter(|_| !is_defined)
                    .map_or(Ok(()), |stop| Err(Proof::SourceStopped(stop)));
            };
            self.terms.schedule = self.terms.path[..last].iter().map(|it| it.holds).chain([false]).collect();
            if steps > MOST_STEPS {
                break;
            }
        }
        self.is_cut_short = true;
        Err(Proof::TooManyPaths)
    }

    /// The terms for want of whose values the exploration ended.
    pub fn obstacles(&self) -> Vec<TermId> {
        let has_too_many =
            self.is_cut_short || self.terms.needed.is_some() && self.terms.path.len() == MOST_DECISIONS;
        let conditions = self.terms.path.iter().filter(|_| has_too_many).map(|decision| decision.condition);
        conditions.chain(self.terms.needed).collect()
    }

    /// Runs the target down the path that the source took, and further where only it branches. Gives its steps.
    fn follow(&mut self, source: &Observations<Symbolic>) -> Result<u64, Proof> {
        self.note_scope(source);
        let assumed = std::mem::take(&mut self.terms.traps);
        self.terms.in_target = true;
        let target = self.programs[1].run_in(self.run, &mut self.terms, None);
        // The runs have one address for a buffer, where a caller may have any.
        if source.open.iter().chain(&target.open).any(|open| open.0 == Openness::Pointer) {
            return Err(Proof::Unlike(Openness::Pointer.to_string()));
        }
        let is_sources = |kind| source.open.iter().any(|open| open.0 == kind);
        let freedom = target.open.iter().find(|open| !is_sources(open.0)).copied();
        let mut goals = Vec::new();
        let unlike = match (&target.stop, freedom.or(unlicensed(&source.liberties, &target.liberties))) {
            // No input may take a path on which only the target goes on for ever.
            (Some(stop), _) if matches!(stop.reason, Reason::Limit(Limit::Steps(_))) && self.room > 0 => {
                Some(Proof::TargetStopped(stop.clone()))
            }
            (Some(stop), _) if !matches!(stop.reason, Reason::Undefined(_)) => {
                return Err(Proof::TargetStopped(stop.clone()));
            }
            (Some(stop), _) if source.stop.is_none() && stop.is_abort() && !self.terms.path.is_empty() => {
                Some(Proof::MayTrap(stop.location.position()))
            }
            (Some(stop), _) if source.stop.is_none() || !stop.is_abort() => {
                Some(Proof::TargetStopped(stop.clone()))
            }
            (_, Some((freedom, _))) => Some(Proof::Unlike(format!("only in the target, {freedom}"))),
            _ => {
                for (trap, at) in std::mem::take(&mut self.terms.traps) {
                    if !assumed.contains_key(&trap) {
                        goals.push(self.keep(Goal::Harmless(trap), Proof::MayTrap(at))?);
                    }
                }
                self.compare(source, &target, &mut goals)?
            }
        };
        match unlike {
            Some(unlike) if self.terms.path.is_empty() => return Err(unlike),
            Some(unlike) => goals = vec![self.keep(Goal::Unreachable, unlike)?],
            None if goals.is_empty() => return Ok(target.steps),
            None => {}
        }
        self.unsettled.push(Path {
            decisions: self.terms.path.clone(),
            assumed: assumed.into_keys().collect(),
            goals,
        });
        Ok(target.steps)
    }

    /// Adds a goal for each cell whose terms differ, and gives any other mismatch.
    fn compare(
        &mut self,
        source: &Observations<Symbolic>,
        target: &Observations<Symbolic>,
        goals: &mut Vec<(Goal, Box<Proof>)>,
    ) -> Result<Option<Proof>, Proof> {
        let mut report = |mismatch: Mismatch<Expression>| {
            let Mismatch::Cells { subject, element, cells, .. } = mismatch else {
                return Break(Ok(Proof::Unlike(mismatch.to_string())));
            };
            let format = Format::of(element).unwrap_or(Format::Int(64));
            for (cell, ours, theirs) in cells {
                match self.goal(subject.clone().at(cell), format, [ours, theirs]) {
                    Ok(goal) => goals.extend(goal),
                    Err(obstacle) => return Break(Err(obstacle)),
                }
            }
            Continue(())
        };
        compare(source, target, |scalar| scalar, &mut report).break_value().transpose()
    }

    fn goal(
        &mut self,
        cell: Observed,
        format: Format,
        values: [Expression; 2],
    ) -> Result<Option<(Goal, Box<Proof>)>, Proof> {
        match values.map(|value| self.terms.id(value)) {
            [Ok(source), Ok(target)] if self.only_narrows(source, target) => Ok(None),
            [Ok(source), Ok(target)] => {
                self.keep(Goal::Refines { format, source, target }, Proof::Unequal(cell)).map(Some)
            }
            _ => Err(Proof::Unequal(cell)),
        }
    }

    fn keep(&mut self, goal: Goal, obstacle: Proof) -> Result<(Goal, Box<Proof>), Proof> {
        let Some(room) = self.room.checked_sub(1) else { return Err(obstacle) };
        self.room = room;
        Ok((goal, obstacle.into()))
    }

    /// Whether the target's term is the source's with fewer promises, less freedom or less poison.
    fn only_narrows(&mut self, source: TermId, target: TermId) -> bool {
        let (mut waiting, mut assumed) = (vec![(source, target, None)], FxHashSet::default());
        while let Some(pair @ (source, target, reduction)) = waiting.pop() {
            if source == target || self.matched.contains(&pair) || !assumed.insert(pair) {
                continue;
            }
            self.matches += 1;
            let op_of = |id| {
                if let Term::Apply(operation, _) = self.terms.get(id) { Some(operation.op) } else { None }
            };
            let reduction = reduction.filter(|&(_, op)| op_of(source) == op);
            match (self.terms.get(source), self.terms.get(target)) {
                _ if self.matches > MOST_MATCHES => return false,
                (Term::Undefined, _) => {}
                (Term::Open(why, ours), Term::Open(also, theirs)) if why == also => {
                    waiting.push((ours, theirs, Some((why, op_of(ours)))));
                }
                (Term::Open(why, ours), _) => waiting.push((ours, target, Some((why, op_of(ours))))),
                (_, Term::Open(why, theirs)) if reduction.is_some_and(|it| it.0 == why) => {
                    waiting.push((source, theirs, reduction));
                }
                (Term::Apply(ours, our_operands), Term::Apply(theirs, their_operands))
                    if ours.flags.contains(theirs.flags)
                        && ours == Operation { flags: ours.flags, ..theirs } =>
                {
                    let mut theirs = Vec::from_iter(their_operands.iter());
                    // Operands that commute are in the order of their ids, which a changed one need not keep.
                    let is_swapped = our_operands.iter().zip(theirs.iter().rev()).any(|(a, &b)| a == b);
                    let known = our_operands.iter().find_map(|id| match self.terms.get(id) {
                        Term::Known(bits) => Some(bits),
                        _ => None,
                    });
                    if is_swapped && ours.commutes(known) {
                        theirs.reverse();
                    }
                    waiting.extend(
                        our_operands.iter().zip(theirs).map(|(ours, theirs)| (ours, theirs, reduction)),
                    );
                }
                _ => return false,
            }
        }
        self.matched.extend(assumed);
        true
    }

    fn note_scope(&mut self, source: &Observations<Symbolic>) {
        let is_symbol = |lane: &Expression| matches!(lane, Expression::Symbol(..));
        let has_symbol =
            |seen: &Seen<Symbolic>| matches!(seen, Seen::Lanes(_, lanes) if lanes.iter().any(is_symbol));
        self.returns_symbols |= source.results.iter().any(has_symbol);
        let program = &self.programs[0].program;
        self.fixes_stub_sizes |= source.trace.iter().any(|event| {
            let site = program.site(event.op);
            let mut types =
                site.op.results.iter().map(|&it| program.functions[site.function].func.values.ty(it));
            types.any(|ty| {
                let shape = ty.as_memref().map(|it| &it.shape).or(ty.as_tensor().map(|it| &it.shape));
                let layout = ty.as_memref().map(|it| &it.layout);
                shape.is_some_and(|shape| shape.as_ref().is_none_or(|sizes| sizes.contains(&None)))
                    || matches!(layout, Some(Layout::Strided { strides, offset }) if strides.contains(&None) || offset.is_none())
            })
        });
    }
}
