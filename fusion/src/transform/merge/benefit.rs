//! Whether a legal merge is worth making: what it loses in the loops, against the memory traffic that it saves.

use affirun_ir::Value;

use super::align::Alignment;
use super::axis::Axis;
use super::group::{Group, Shape};
use super::reshape::Variant;
use super::{Fit, Place};
use crate::Options;
use crate::analysis::cost::{Iteration, Level, Machine, UNKNOWN_SIZE, iterations, levels, share};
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
        if alignment.uniform
            && (options.maximal || !is_reshaped && earlier.iteration.is_none() && later.iteration.is_none())
        {
            return Ok(());
        }
        let machine = Machine::new(options);
        let trips =
            Axis::common_trips(&[&alignment.axis], editor.space, scope).unwrap_or(UNKNOWN_SIZE) as f64;
        let runs = iterations(&levels(editor.space, scope));
        let guard: Vec<_> =
            earlier.guard.iter().filter(|&condition| later.guard.contains(condition)).cloned().collect();
        let (entries, own) =
            (runs * share(editor.space, &guard, scope), runs * (earlier.iterations + later.iterations));
        if entries * trips > own * (1.0 + IDLE_SHARE) + IDLE_ITERATIONS {
            return Err(Refusal::MoreIterations);
        } else if options.maximal {
            return Ok(());
        }

        let (mut lost, mut why) = (0.0, Loss::Guards);
        let mut lose = |cycles: f64, loss| {
            why = if cycles > lost { loss } else { why };
            lost += cycles;
        };
        // The shapes that the merged loop is compared with. An innermost loop's new count is priced in the merged one.
        let mut apart = [earlier, later];
        for (side, variant) in self.variants.into_iter().enumerate() {
            match variant {
                Some(variant) if variant.moved == 0 && self.groups[side].shape.innermost => {
                    apart[side] = &self.groups[side].shape
                }
                Some(variant) => lose(
                    variant.extra_cycles(editor, machine, &self.groups[side].nests[0], scope),
                    Loss::Strides,
                ),
                None => {}
            }
        }
        let is_constant = alignment.axis.fixed_length().is_some();
        let level = |trips| Level { iv: self.buffer, step: 1.0, trips, is_constant, is_unrolled: false };
        // The loop around a merged one is likely to be jammed, which hides much of a chain's latency.
        let may_be_jammed = options.schedule && self.place.in_merged_loop;
        let hidden = |iteration: &Iteration| {
            let mut iteration = iteration.clone();
            iteration.latency /= if may_be_jammed { 2.0 } else { 1.0 };
            iteration
        };
        let own = |shape: &Shape, cycles: &dyn Fn(&Iteration) -> f64| {
            runs * share(editor.space, &shape.guard, scope) * shape.iteration.as_ref().map_or(0.0, cycles)
        };
        let alone: f64 = apart
            .iter()
            .map(|shape| own(shape, &|iteration| hidden(iteration).cycles(&machine, &level(shape.trips))))
            .sum();
        let guards = if alignment.uniform { 0.0 } else { 1.5 };
        match (&earlier.iteration, &later.iteration) {
            (Some(first), Some(second)) => {
                let mut both = hidden(&merged_iteration(first, second, alignment));
                both.is_scalar |= earlier.innermost != later.innermost;
                let moved = later.axis.shifted(alignment.shift);
                let common = Axis::common_trips(&[&earlier.axis, &moved], editor.space, scope)
                    .map_or(trips, |common| common as f64);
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
                lose(entries * cycles - alone, loss);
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
        lost -= runs * self.saved_traffic(editor, &machine);
        let mut estimator = editor.estimator(machine);
        let nests = self.groups.iter().flat_map(|group| group.nests.iter().take(PRICED_NESTS));
        let before: f64 = nests.map(|nest| estimator.nest(nest, &nest.band, scope)).sum();
        if lost <= machine.negligible.max(if self.place.in_merged_loop { 0.0 } else { TOLERANCE * before }) {
            Ok(())
        } else {
            Err(Refusal::Slower(why, Cycles(before, before + lost)))
        }
    }

    /// The cycles that one run of the block spends on fetching the shared buffer again.
    fn saved_traffic(&self, editor: &Editor, machine: &Machine) -> f64 {
        let ty = editor.values.ty(self.buffer);
        let Some(element) = ty.as_memref().and_then(|ty| ty.element.bytes(None)) else { return 0.0 };
        let outside = iterations(&levels(editor.space, self.place.scope)).max(1.0);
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
            Fit::Tight if self.alignment.temporary_rank.is_some() => 2.0,
            Fit::Tight => 1.0,
        };
        machine.refetch(passes * bytes, 3.0 * bytes)
    }
}

/// One iteration of two innermost loops that are merged.
pub(super) fn merged_iteration(earlier: &Iteration, later: &Iteration, alignment: &Alignment) -> Iteration {
    earlier.merged(later, alignment.temporary_rank.is_some(), alignment.same_iteration)
}
