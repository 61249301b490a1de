//! One goal with the terms that bear on it, numbered afresh.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::domain::symbolic::{Decision, Operands, Symbolic, Term, TermId, Trap};
use crate::domain::{Operation, Supply, Symbols};
use crate::format::Format;
use crate::refine::paths::{Goal, Path};

/// The most terms of one formula, and of all that a proof makes.
const MOST_TERMS: usize = 2_000;
const MOST_IN_ALL: usize = 4_000_000;
/// Up to so many traps of the source are all assumed. Of more, only those are whose operands the goal has.
const FEW_TRAPS: usize = 16;

/// Its ids are places in `nodes`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Formula {
    pub nodes: Vec<Node>,
    pub conditions: Vec<(TermId, bool)>,
    pub assumed: Vec<Trap>,
    pub goal: Goal,
}

/// Where MLIR allows several results, one that `is_free` may be any of them. Otherwise only the source has it, and
/// it is the interpreter's: a target that gives that result is right.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Known(u64),
    Undefined,
    Variable { format: Format, may_be_poison: bool },
    Apply { operation: Operation, operands: Operands, is_free: bool },
    Open { inner: TermId, format: Format, is_free: bool },
}

/// A variable of a formula, with the symbols and the cell that it stands for.
pub(super) type Meaning = (TermId, Symbols, u64);

/// Who reaches a term: a bit for the source and one for the target.
type Sides = u8;
const SOURCE: Sides = 1;
const TARGET: Sides = 2;

pub(super) struct Slicer<'a> {
    terms: &'a Symbolic,
    decisions: &'a [Decision],
    assumed: &'a [Trap],
    /// The assumed traps, by their last operand that is no constant.
    traps_on: FxHashMap<TermId, Vec<Trap>>,
    visits: usize,
}

impl<'a> Slicer<'a> {
    pub fn new(terms: &'a Symbolic) -> Self {
        Self { terms, decisions: &[], assumed: &[], traps_on: FxHashMap::default(), visits: 0 }
    }

    /// Makes the next formulas those of this path.
    pub fn enter(&mut self, path: &'a Path) {
        (self.decisions, self.assumed) = (&path.decisions, &path.assumed);
        self.traps_on.clear();
        for &trap in self.assumed {
            let last = trap.operands.iter().filter(|&id| !self.is_constant(id)).max();
            last.into_iter().for_each(|last| self.traps_on.entry(last).or_default().push(trap));
        }
    }

    fn is_constant(&self, id: TermId) -> bool {
        self.terms.format(id).is_none()
    }

    /// The formula of a goal, unless it is too large. In an outline, a term that both sides reach is a variable:
    /// that makes a goal no easier to show, but a model is only a guess.
    pub fn formula(&mut self, goal: Goal, is_outline: bool) -> Option<(Formula, Vec<Meaning>)> {
        let assumes_all = !is_outline && self.assumed.len() <= FEW_TRAPS;
        let mut assumed = if assumes_all { self.assumed.to_vec() } else { Vec::new() };
        let mut roots: Vec<(TermId, Sides)> = match goal {
            Goal::Unreachable => Vec::new(),
            Goal::Harmless(trap) => trap.operands.iter().map(|id| (id, TARGET)).collect(),
            Goal::Refines { source, target, .. } => vec![(source, SOURCE), (target, TARGET)],
        };
        roots.extend(
            self.decisions.iter().map(|it| (it.condition, if it.in_target { TARGET } else { SOURCE })),
        );
        roots.extend(assumed.iter().flat_map(|trap| trap.operands.iter()).map(|id| (id, SOURCE)));
        let mut reached = self.reach(roots, is_outline)?;
        if !assumes_all {
            let nearby = reached.keys().filter_map(|id| self.traps_on.get(id)).flatten();
            self.visits += nearby.clone().count();
            let is_inside = |id| self.is_constant(id) || reached.contains_key(&id);
            assumed = nearby.filter(|trap| trap.operands.iter().all(is_inside)).copied().collect();
            assumed
                .iter()
                .flat_map(|trap| trap.operands.iter())
                .for_each(|id| _ = reached.entry(id).or_default());
        }

        let ids: Vec<TermId> = reached.keys().copied().collect();
        let local = |id| TermId(ids.partition_point(|&other| other < id) as u32);
        let local_trap = |trap: Trap| Trap { operands: trap.operands.iter().map(local).collect(), ..trap };
        let mut meanings = Vec::new();
        let node = |(id, is_cut): (TermId, bool)| match (self.terms.get(id), self.terms.format(id)) {
            (Term::Known(bits), _) => Node::Known(bits),
            (Term::Symbol(symbols, cell), Some(format)) => {
                meanings.push((local(id), symbols, cell));
                Node::Variable {
                    format,
                    may_be_poison: matches!(self.terms.supply(symbols).0, Supply::State(_)),
                }
            }
            (_, Some(format)) if is_cut => Node::Variable { format, may_be_poison: true },
            (Term::Apply(operation, operands), _) => {
                let is_free = self.terms.target_operations.contains(&operation);
                Node::Apply { operation, operands: operands.iter().map(local).collect(), is_free }
            }
            (Term::Open(why, inner), Some(format)) => {
                Node::Open { inner: local(inner), format, is_free: self.terms.target_openness.contains(&why) }
            }
            (Term::Undefined, _) => Node::Undefined,
            _ => unreachable!("only constants have no format"),
        };
        let formula = Formula {
            nodes: reached.into_iter().map(node).collect(),
            conditions: self.decisions.iter().map(|it| (local(it.condition), it.holds)).collect(),
            assumed: assumed.into_iter().map(local_trap).collect(),
            goal: match goal {
                Goal::Unreachable => goal,
                Goal::Harmless(trap) => Goal::Harmless(local_trap(trap)),
                Goal::Refines { format, source, target } => {
                    Goal::Refines { format, source: local(source), target: local(target) }
                }
            },
        };
        Some((formula, meanings))
    }

    /// The terms under some roots, each with whether its operands were left out. They are visited from the last
    /// down, so that all who reach a term have done so by its turn.
    fn reach(&mut self, roots: Vec<(TermId, Sides)>, cuts_shared: bool) -> Option<BTreeMap<TermId, bool>> {
        let (mut waiting, mut reached) = (BTreeMap::<TermId, Sides>::new(), BTreeMap::new());
        roots.into_iter().for_each(|(id, side)| *waiting.entry(id).or_default() |= side);
        while let Some((id, sides)) = waiting.pop_last() {
            self.visits += 1;
            if reached.len() >= MOST_TERMS || self.visits > MOST_IN_ALL {
                return None;
            }
            let is_cut = cuts_shared && sides == SOURCE | TARGET;
            reached.insert(id, is_cut);
            for operand in self.terms.operands(id).iter().filter(|_| !is_cut) {
                *waiting.entry(operand).or_default() |= sides;
            }
        }
        Some(reached)
    }
}
