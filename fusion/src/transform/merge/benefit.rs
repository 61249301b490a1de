//! Whether a legal merge is worth making: what it loses in the loops, against the memory traffic that it saves.

use affirun_ir::Value;

use super::align::Alignment;
use super::axis::Axis;
use super::group::{Group, Member, Shape};
use super::reshape::Variant;
use super::{Fit, Place};
use crate::Options;
use crate::analysis::cost::{Isolation, Iteration, Level, Machine, UNKNOWN_SIZE, iterations, levels, share};
use crate::remark::{Cycles, Loss, Refusal};
use crate::transform::Editor;
use crate::transform::peel::MAX_UNROLLED_TRIPS;

/// The share of two nests' time that a merge may lose at their outer loops, where it makes room for others.
const TOLERANCE: f64 = 0.02;
/// A merged loop may have so many idle iterations in one call of its function, and so large a share.
const IDLE_ITERATIONS: f64 = 64.0;
const IDLE_SHARE: f64 = 0.25;
/// Only so many nests of a group are priced, which keeps the pass linear.
const PRICED_NESTS: usize = 4;
/// The stores of a row of up to so many vectors are still under way when the next loop starts.
const SHORT_ROW: f64 = 8.0;

/// A legal way to merge two groups.
pub(super) struct Proposal<'p, 'a> {
    pub groups: [&'p Group<'a>; 2],
    pub variants: [Option<&'p Variant<'a>>; 2],
    pub alignment: &'p Alignment,
    /// A buffer that they share.
    pub buffer: Value,
    pub place: Place,
}

impl<'a> Proposal<'_, 'a> {
    fn shapes(&self) -> [&Shape<'a>; 2] {
        [0, 1].map(|side| self.variants[side].map_or(&self.groups[side].shape, |variant| &variant.shape))
    }

    pub fn weigh(&self, editor: &mut Editor<'_, 'a>, options: &Options) -> Result<(), Refusal> {
        let (scope, [earlier, later], alignment) = (self.place.scope, self.shapes(), self.alignment);
        let is_reshaped = self.variants.iter().any(Option::is_some);
        let is_exempt = options.maximal || self.place.is_small;
        let (machine, runs) = (Machine::new(options), self.place.runs);
        let (vectors, chains) = self.lost_isolation(options);
        let stalls = !is_exempt && self.stalls(editor, &machine);
        let is_outer = !is_reshaped && earlier.iteration.is_none() && later.iteration.is_none();
        if alignment.uniform && (is_exempt || is_outer && !stalls && vectors + chains <= machine.negligible) {
            return Ok(());
        }
        let trips =
            Axis::common_trips(&[&alignment.axis], editor.space, scope).unwrap_or(UNKNOWN_SIZE) as f64;
        let guard: Vec<_> =
            earlier.guard.iter().filter(|&condition| later.guard.contains(condition)).cloned().collect();
        let (entries, own) =
            (runs * share(editor.space, &guard, scope), runs * (earlier.iterations + later.iterations));
        if entries * trips > own * (1.0 + IDLE_SHARE) + IDLE_ITERATIONS {
            return Err(Refusal::MoreIterations);
        } else if is_exempt {
            return Ok(());
        }

        let (mut lost, mut why) = (0.0, Loss::Guards);
        let mut lose = |cycles: f64, loss| {
            why = if cycles > lost { loss } else { why };
            lost += cycles;
        };
        lose(vectors, Loss::Vectors);
        lose(chains, Loss::Chains);
        lose(if stalls { entries * trips * Machine::FORWARDING_STALL } else { 0.0 }, Loss::Stalls);
        if options.schedule && !alignment.uniform {
            lose(self.lost_jams(editor, machine), Loss::Guards);
        }
        // The shapes that the merged loop is compared with. An innermost loop's new count is priced in the merged one.
        let mut apart = [earlier, later];
        for (side, variant) in self.variants.into_iter().enumerate() {
            match variant {
                Some(variant) if variant.moved == 0 && self.groups[side].shape.innermost => {
                    apart[side] = &self.groups[side].shape
                }
                Some(variant) => {
                    let (group, nest) = (self.groups[side], &self.groups[side].nests[0]);
                    // The present order may be the best one only once its loops are jammed.
                    let jammed = (options.schedule && variant.moved > 0)
                        .then(|| group.jammed_cycles(0, editor, machine, scope));
                    let before = jammed
                        .flatten()
                        .map_or_else(|| group.cycles(0, editor, machine, scope), |jams| jams.any);
                    lose(variant.extra_cycles(editor, machine, nest, before, scope), Loss::Strides)
                }
                None => {}
            }
        }
        let is_constant = alignment.axis.fixed_length().is_some();
        let level = |trips| Level { iv: self.buffer, step: 1.0, trips, is_constant, is_unrolled: false };
        // The loop around a merged one is likely to be jammed, which hides much of a chain's latency.
        let may_be_jammed = options.schedule && self.place.in_merged_loop;
        let hidden = |mut iteration: Iteration| {
            iteration.latency /= if may_be_jammed { 2.0 } else { 1.0 };
            iteration
        };
        let own = |shape: &Shape, cycles: &dyn Fn(&Iteration) -> f64| {
            runs * share(editor.space, &shape.guard, scope) * shape.iteration.as_ref().map_or(0.0, cycles)
        };
        let alone: f64 = apart
            .iter()
            .map(|shape| {
                own(shape, &|iteration| hidden(iteration.clone()).cycles(&machine, &level(shape.trips)))
            })
            .sum();
        let guards = if alignment.uniform { 0.0 } else { 1.5 };
        match (&earlier.iteration, &later.iteration) {
            (Some(first), Some(second)) => {
                let mut both = hidden(merged_iteration(first, second, alignment));
                both.is_scalar |= earlier.innermost != later.innermost;
                let common = || {
                    let moved = later.axis.shifted(alignment.shift);
                    Axis::common_trips(&[&earlier.axis, &moved], editor.space, scope)
                };
                let common =
                    if alignment.uniform { trips } else { common().map_or(trips, |common| common as f64) };
                let ends = (trips - common).max(earlier.idle).max(later.idle);
                let is_peeled = is_constant
                    && earlier.innermost
                    && later.innermost
                    && earlier.guard == later.guard
                    && trips >= machine.long_loop() as f64
                    && ends <= MAX_UNROLLED_TRIPS as f64;
                let cycles = if alignment.uniform || is_peeled {
                    both.cycles(&machine, &level(trips - ends)) + ends * both.scalar_cycles()
                } else {
                    both.is_scalar = true;
                    both.cycles(&machine, &level(trips)) + trips * guards
                };
                let loss = match both.vectorises() || !first.vectorises() && !second.vectorises() {
                    true if alignment.uniform => Loss::Crowding,
                    true => Loss::Guards,
                    false => Loss::Vectors,
                };
                // LLVM would join such short rows itself and gather across them, which a jam prevents once they are merged.
                let is_flat = may_be_jammed
                    && self.place.is_elementwise
                    && alignment.uniform
                    && both.vectorises()
                    && both.invites_gathers(&machine, &level(trips));
                lose(if is_flat { 0.0 } else { entries * cycles - alone }, loss);
            }
            _ => {
                lose(entries * trips * guards, Loss::Guards);
                let scalar = [earlier, later]
                    .map(|shape| own(shape, &|iteration| shape.trips * iteration.scalar_cycles()));
                lose(scalar[0] + scalar[1] - alone, Loss::Vectors);
            }
        }
        if lost <= machine.negligible {
            return Ok(());
        }
        // A load that stalls waits for the misses of the stores before it. A contracted row has none.
        lost -= if stalls && !self.shrinks() { 0.0 } else { runs * self.saved_traffic(editor, &machine) };
        if lost <= machine.negligible {
            return Ok(());
        } else if self.place.in_merged_loop && earlier.innermost && later.innermost && !is_reshaped {
            return Err(Refusal::Slower(why, Cycles(alone, alone + lost)));
        }
        let nests = self
            .groups
            .iter()
            .flat_map(|group| (0..group.len().min(PRICED_NESTS)).map(move |at| (group, at)));
        let before: f64 = nests.map(|(group, at)| group.cycles(at, editor, machine, scope)).sum();
        match !self.place.in_merged_loop && lost <= TOLERANCE * before {
            true => Ok(()),
            false => Err(Refusal::Slower(why, Cycles(before, before + lost))),
        }
    }

    /// The cycles that their inner loops lose by having company: in vectors, and in waiting for chains.
    fn lost_isolation(&self, options: &Options) -> (f64, f64) {
        let [earlier, later] = self.shapes().map(|shape| shape.isolation);
        let kept = merged_isolation(self.shapes(), self.alignment);
        let saved =
            |it: Isolation| it.chains + if options.schedule { it.jammed + it.long_chains } else { 0.0 };
        let chains = saved(earlier) + saved(later) - saved(kept);
        (earlier.vectors + later.vectors - kept.vectors, chains)
    }

    /// The cycles that products lose under guards, where the merged loop is not jammed.
    fn lost_jams(&self, editor: &mut Editor<'_, 'a>, machine: Machine) -> f64 {
        let groups = self.groups.iter().filter(|group| group.shape.uniform);
        let nests =
            groups.flat_map(|group| (0..group.len()).rev().take(PRICED_NESTS).map(move |at| (group, at)));
        let deep = nests.filter(|&(group, at)| group.nests[at].band.len() > 2);
        let jams = deep.filter_map(|(group, at)| group.jammed_cycles(at, editor, machine, self.place.scope));
        jams.map(|jams| jams.inner - jams.any).sum()
    }

    /// Whether each iteration stores a short row in vectors, and at once loads it again at several offsets.
    fn stalls(&self, editor: &Editor, machine: &Machine) -> bool {
        let [earlier, later] = self.shapes();
        let is_stencil = |member: &Member, buffer: Value| {
            let mut loads = member.accesses.iter().filter(|it| it.base == Some(buffer) && !it.kind.writes);
            let first = loads.next()?;
            let (column, row) = first.subscripts.split_last()?;
            loads.find(|load| {
                load.subscripts.split_last().is_some_and(|own| own.1 == row && own.0 != column)
            })?;
            let [outer, inner] = [member.outer, first.scope].map(|scope| levels(editor.space, scope));
            let bytes = inner.last()?.trips * editor.values.ty(buffer).element()?.bytes(None)? as f64;
            (inner.len() == outer.len() + 1 && (1.0..=SHORT_ROW).contains(&(bytes / machine.vector)))
                .then_some(())
        };
        let accesses = earlier.members.iter().rev().take(PRICED_NESTS).flat_map(|member| &member.accesses);
        let mut stored =
            accesses.filter(|access| access.kind.writes).take(PRICED_NESTS).filter_map(|it| it.base);
        self.alignment.same_iteration
            && !later.innermost
            && stored.any(|buffer| {
                later.members.iter().take(PRICED_NESTS).any(|it| is_stencil(it, buffer).is_some())
            })
    }

    /// Whether a temporary is likely to be contracted, which seldom pays under a parallel loop.
    fn shrinks(&self) -> bool {
        self.alignment.temporary_rank.is_some() && !self.alignment.parallel
    }

    /// The cycles that one run of the block spends on fetching the shared buffer again.
    fn saved_traffic(&self, editor: &Editor, machine: &Machine) -> f64 {
        let ty = editor.values.ty(self.buffer);
        let Some(element) = ty.as_memref().and_then(|ty| ty.element.bytes(None)) else { return 0.0 };
        let outside = self.place.runs.max(1.0);
        let cells = self.groups.iter().filter_map(|group| {
            let mut accesses =
                group.shape.members.iter().rev().take(PRICED_NESTS).flat_map(|member| &member.accesses);
            let access = accesses.find(|access| access.base == Some(self.buffer))?;
            Some(iterations(&levels(editor.space, access.scope)) / outside)
        });
        let whole = ty.bytes(Some(UNKNOWN_SIZE as _)).unwrap_or(0) as f64;
        let bytes = cells.map(|cells| cells * element as f64).fold(whole, f64::min);
        let passes = match self.place.fit {
            Fit::Loose => 0.0,
            Fit::Tight if self.shrinks() => 2.0,
            Fit::Tight => 1.0,
        };
        machine.refetch(passes * bytes, 3.0 * bytes)
    }
}

/// One iteration of two innermost loops that are merged.
pub(super) fn merged_iteration(earlier: &Iteration, later: &Iteration, alignment: &Alignment) -> Iteration {
    earlier.merged(later, alignment.temporary_rank.is_some(), alignment.same_iteration)
}

/// What is left of two groups' isolation in their merged loop.
pub(super) fn merged_isolation([earlier, later]: [&Shape; 2], alignment: &Alignment) -> Isolation {
    let is_flat = earlier.isolation.is_flat && later.isolation.is_flat;
    let is_scalar = |shape: &Shape| shape.iteration.as_ref().is_some_and(|iteration| !iteration.vectorises());
    let vectorises =
        is_flat && alignment.uniform && alignment.same_iteration && !is_scalar(earlier) && !is_scalar(later);
    let keeps_chains = earlier.innermost || later.innermost;
    // Jamming is not tried under guards.
    let jammed = |shape: &Shape| {
        let Isolation { chains, jammed, .. } = shape.isolation;
        if alignment.uniform { jammed + if keeps_chains { 0.0 } else { chains } } else { 0.0 }
    };
    Isolation {
        is_flat,
        vectors: if vectorises { earlier.isolation.vectors + later.isolation.vectors } else { 0.0 },
        chains: if keeps_chains { earlier.isolation.chains + later.isolation.chains } else { 0.0 },
        jammed: jammed(earlier) + jammed(later),
        long_chains: 0.0,
    }
}
