//! Statements: what is loaded, and where the result goes.

use affirun_ir::{AffineExpr, Value};
use smallvec::SmallVec;

use super::Generator;
use super::access::Access;
use super::alias::ALIAS;
use super::buffer::Role;
use super::function::{BufferId, Place};
use super::index::{Index, Linear, Loops, Span, Subscripts};
use super::plan::Plan;
use crate::Feature;

/// How many bytes [`Generator::expression`], [`Generator::assign`] and [`Generator::statement`] take.
pub(super) const EXPRESSION: usize = 26 + OPERAND;
pub(super) const ASSIGNMENT: usize = 48 + ALIAS + REVISIT;
pub(super) const STATEMENT: usize = 12 + EXPRESSION + ASSIGNMENT;
const OPERAND: usize = 16;
/// How many [`Generator::revisit`] takes.
pub(super) const REVISIT: usize = 24 + ALIAS;

/// Where in a nest a statement stands.
#[derive(Clone)]
pub(super) struct Site<'a> {
    pub plan: &'a Plan,
    /// How many of the nest's loops are open.
    pub depth: usize,
    /// The coordinates that those loops determine.
    pub coordinates: Subscripts,
    /// Whether it may be skipped in some iterations.
    pub guarded: bool,
    /// Whether no later nest could read what it writes, so that the caller has to see it.
    pub last: bool,
}

impl<'a> Site<'a> {
    pub fn new(plan: &'a Plan, depth: usize, last: bool) -> Self {
        let open = plan.outer(depth);
        let coordinates = plan.coordinates.iter().filter(|index| index.loops & !open == 0).cloned().collect();
        Self { plan, depth, coordinates, guarded: false, last }
    }

    fn innermost(&self) -> bool {
        self.depth == self.plan.loops.len()
    }

    fn lanes(&self) -> i64 {
        if self.innermost() { self.plan.lanes } else { 1 }
    }

    fn input(&self) -> Access {
        Access { buffer: self.plan.input, subscripts: self.plan.subscripts.clone(), lanes: self.plan.lanes }
    }

    /// Whether a store here is sure to reach every cell in the spans of its subscripts.
    pub fn covers(&self, access: &Access) -> bool {
        let used = loops_of(&access.subscripts);
        let last = access.subscripts.len().wrapping_sub(1);
        let dense = access.subscripts.iter().enumerate().all(|(dimension, index)| {
            index.gap.is_some_and(|gap| gap <= if dimension == last { access.lanes } else { 1 })
        });
        // A loop that is empty for small symbols still leaves a span of `lanes - 1` cells.
        let sure = |number: u32| used >> number & 1 == 1 && access.lanes == 1;
        dense
            && !self.guarded
            && self.plan.loops[..self.depth].iter().all(|each| each.runs || sure(each.number))
    }
}

fn loops_of(subscripts: &[Index]) -> Loops {
    subscripts.iter().fold(0, |set, index| set | index.loops)
}

impl Generator<'_> {
    /// Computes a value and stores it, perhaps under a guard.
    pub(super) fn statement(&mut self, site: &Site) {
        self.section(STATEMENT, |this| {
            let guard = this
                .section(2, |this| this.choices.first_wanted(&[(Feature::Guards, 40), (Feature::Scf, 25)]));
            match guard.filter(|_| !site.coordinates.is_empty()) {
                Some(Feature::Guards) => this.affine_guard(site),
                Some(_) => this.data_guard(site),
                None if this.choices.chance(4) => {
                    let filler = this.function.constant(&this.element.clone(), 40.0);
                    this.assign(site, filler);
                }
                None => {
                    let value = this.expression(site);
                    this.assign(site, value);
                }
            }
        });
    }

    /// A value mixed from the nest's input and perhaps from other buffers and scalars.
    pub(super) fn expression(&mut self, site: &Site) -> Value {
        self.section(EXPRESSION, |this| {
            let other = this.section(OPERAND, |this| this.other_operand(site));
            let mut operands = SmallVec::<[Value; 4]>::new();
            if site.innermost() {
                let centre = site.input();
                operands.push(this.load(&centre));
                for &(dimension, offset) in site.plan.taps.iter().take(3) {
                    let mut tap = centre.clone();
                    tap.subscripts[dimension] = tap.subscripts[dimension].shifted(offset);
                    operands.push(this.load(&tap));
                }
            } else if let Some(access) = this.fit(site.plan.input, &site.coordinates, 1) {
                operands.push(this.load(&access));
            }
            operands.extend(other);
            let scalars = &this.function.scalars;
            let scalar =
                scalars.len().checked_sub(1 + this.choices.below(2)).map(|position| scalars[position]);
            operands.extend(scalar.filter(|_| this.choices.chance(50)));
            if let Some(index) = site.coordinates.last().filter(|_| this.choices.chance(6)) {
                operands.push(this.function.evaluate(Place::Here, index.expr()));
            }
            let Some((&first, rest)) = operands.split_first() else {
                return this.function.constant(&this.element.clone(), 11.0);
            };
            let mut value = rest.iter().fold(first, |value, &operand| this.mix(value, operand));
            if this.choices.wants(Feature::Gathers, 40)
                && let Some(table) = this.pick(|this, id| this.whole_shape(id).is_some())
                && let Some(found) = this.gather(table, value)
            {
                value = this.mix(value, found);
            }
            if rest.is_empty() && !this.choices.chance(15) { this.stir(value) } else { value }
        })
    }

    /// Perhaps loads from a second buffer: an old one, above all one that nothing has read, or a new one.
    fn other_operand(&mut self, site: &Site) -> Option<Value> {
        let (old, new) = (self.choices.wants(Feature::Diamonds, 45), self.choices.chance(15));
        let input = self[site.plan.input].roots;
        let unread =
            self.buffers(|this, id| this[id].unread && !this[id].observed && this[id].roots & input == 0);
        let catches_up = site.last && self.choices.enabled(Feature::Diamonds);
        let unread = unread.into_iter().find(|&id| catches_up || self[id].defined.is_empty());
        let access = if old || unread.is_some() {
            let buffer = unread.or(self.pick(|_, _| true))?;
            let access = self.fit(buffer, &site.coordinates, site.lanes())?;
            // A value mixed with itself shows nothing new, and loses a bit.
            let exprs = |subscripts| <[Index]>::iter(subscripts).map(Index::expr);
            if buffer == site.plan.input && exprs(&access.subscripts).eq(exprs(&site.plan.subscripts)) {
                return None;
            }
            if self.choices.enabled(Feature::Diamonds) {
                self.choices.note(Feature::Diamonds);
            }
            access
        } else if new {
            let mut subscripts: Subscripts =
                site.coordinates.iter().map(|index| index.starting_at(0)).collect();
            if subscripts.len() > 1 && self.choices.chance(40) {
                subscripts.remove(0);
            }
            self.new_access(Role::Input, subscripts, site.lanes(), &[])
        } else {
            return None;
        };
        Some(self.load(&access))
    }

    /// An access to a new buffer that just holds it and `margins` more cells at the end of each dimension.
    fn new_access(&mut self, role: Role, subscripts: Subscripts, lanes: i64, margins: &[i64]) -> Access {
        let lanes = if subscripts.is_empty() { 1 } else { lanes };
        let element = if lanes > 1 { self.element.clone() } else { self.next_element() };
        let lanes = if element.bits() == Some(1) { 1 } else { lanes };
        let mut sizes: SmallVec<[Linear; 3]> = subscripts.iter().map(|index| index.span.end).collect();
        sizes.iter_mut().zip(margins).for_each(|(size, &margin)| *size = *size + margin);
        if let Some(last) = sizes.last_mut() {
            *last = *last + (lanes - 1);
        }
        Access { buffer: self.new_buffer(role, &sizes, element), subscripts, lanes }
    }

    /// Stores `value` somewhere, perhaps mixed with what is there or nearby.
    pub(super) fn assign(&mut self, site: &Site, value: Value) -> Access {
        self.section(ASSIGNMENT, |this| {
            let reduces = this.choices.wants(Feature::Reductions, 40);
            let lag = this.lag();
            let old = this.old_target(site);
            let target = old.unwrap_or_else(|| this.new_target(site, reduces, lag));
            let mut value = value;
            let lag = lag.as_ref().map(|lag| &lag[3 - target.subscripts.len()..]);
            let lag = lag.filter(|lag| lag.iter().any(|&offset| offset != 0));
            if let Some(neighbour) = lag.and_then(|lag| this.moved(&target, lag)) {
                this.choices.note(Feature::Recurrences);
                let before = this.load(&neighbour);
                value = this.mix(before, value);
            } else if reduces {
                this.choices.note(Feature::Reductions);
                let total = this.load(&target);
                let feedback = this[target.buffer].roots & this[site.plan.input].roots != 0;
                value = if feedback { this.mix(total, value) } else { this.accumulate(total, value) };
            }
            this.store(value, &target);
            this.revisit(&target, value, &site.coordinates);
            this.function.last_written = Some(target.buffer);
            this.last_store = (site.innermost() && !site.guarded).then(|| target.clone());
            target
        })
    }

    /// Perhaps stores again to the first of the cells that have just been given `value`, with or without
    /// loading them. A store through another name for the buffer may come between.
    pub(super) fn revisit(&mut self, stored: &Access, value: Value, coordinates: &[Index]) {
        self.section(REVISIT, |this| {
            if !this.choices.takes(Feature::Revisits, 50) {
                return;
            }
            let again = Access { lanes: this.choices.within(1..=stored.lanes), ..stored.clone() };
            let (reloads, alias) = (this.choices.chance(50), this.perhaps_alias(stored.buffer, 60));
            if alias != stored.buffer
                && this[alias].writable
                && let Some(between) = this.fit(alias, coordinates, 1)
            {
                let other = this.stir(value);
                this.store(other, &between);
            }
            let value = if reloads { this.load(&again) } else { value };
            let value = this.stir(value);
            this.store(value, &again);
        });
    }

    /// Perhaps the distance to the cell that a recurrence reads, in the last three dimensions.
    fn lag(&mut self) -> Option<[i64; 3]> {
        let lags =
            [[0, 0, -1], [0, 0, -1], [0, 0, -1], [0, 0, -2], [0, -1, -1], [0, -1, 1], [0, -1, 0], [0, 0, 1]];
        let lag = self.choices.one_of(&lags);
        self.choices.wants(Feature::Recurrences, 40).then_some(lag)
    }

    /// Perhaps a place in a buffer that exists.
    fn old_target(&mut self, site: &Site) -> Option<Access> {
        let way = self.choices.first_wanted(&[(Feature::InPlace, 40), (Feature::Overwrites, 40)])?;
        let suits = |this: &Self, id: BufferId| {
            this[id].live && this[id].writable && (this[id].observed || !site.last)
        };
        let access = if way == Feature::InPlace && site.innermost() {
            Some(site.input()).filter(|input| suits(self, input.buffer))?
        } else {
            let buffer = self.pick(|this, id| suits(this, id) && id != site.plan.input)?;
            let buffer = Some(self.perhaps_alias(buffer, 30)).filter(|&alias| self[alias].writable)?;
            self.fit(buffer, &site.coordinates, site.lanes())?
        };
        self.choices.note(way);
        Some(access)
    }

    /// The subscripts of a new buffer: the coordinates, with some left out, reordered or spread.
    fn new_subscripts(&mut self, site: &Site, reduces: bool) -> Subscripts {
        let from_zero = !self.choices.chance(30);
        let place = |index: &Index| if from_zero { index.starting_at(0) } else { index.clone() };
        let mut subscripts: Subscripts = site.coordinates.iter().map(place).collect();
        let dropped = self.choices.below(subscripts.len() + 1);
        if reduces && (subscripts.len() > 1 || dropped == 1) {
            subscripts.remove(subscripts.len() - 1 - dropped % subscripts.len());
        }
        let ways = [(Feature::Transposes, 20), (Feature::Reversals, 15), (Feature::Strides, 15)];
        match (self.choices.first_wanted(&ways), &mut subscripts[..]) {
            (Some(way @ Feature::Transposes), [.., left, right]) => {
                self.choices.note(way);
                std::mem::swap(left, right);
            }
            (Some(way @ Feature::Reversals), [.., last]) => {
                self.choices.note(way);
                *last = last.reversed();
            }
            (Some(way @ Feature::Strides), [.., last]) if last.span.end.most() <= 16 => {
                self.choices.note(way);
                *last = last.scaled(2);
            }
            _ => {}
        }
        subscripts
    }

    fn new_target(&mut self, site: &Site, reduces: bool, lag: Option<[i64; 3]>) -> Access {
        let mut subscripts = self.new_subscripts(site, reduces);
        let escapes = self.choices.chance(if self.choices.enabled(Feature::Siblings) { 50 } else { 22 });
        let is_first = self.choices.enabled(Feature::LeadingNests) && self.function.last_written.is_none();
        let role = if site.last || escapes || is_first { Role::Output } else { Role::Temporary };
        if let Some(row) = self.function.enclosing.last().filter(|_| site.last && subscripts.len() < 3) {
            subscripts.insert(0, row.clone());
        }
        let twin = self.choices.wants(Feature::SeveralStores, 15) && subscripts.len() < 3;
        let twin = twin && lag.is_none() && !reduces && site.lanes() == 1;
        if twin {
            subscripts.push(Index::constant(0));
        }
        let lag = &lag.unwrap_or_default()[3 - subscripts.len()..];
        for (index, &offset) in subscripts.iter_mut().zip(lag) {
            *index = index.starting_at(index.span.start.max(-offset));
        }
        let mut margins: SmallVec<[i64; 3]> = lag.iter().map(|&offset| offset.max(0)).collect();
        if let Some(last) = margins.last_mut().filter(|_| twin) {
            *last = 1;
        }
        let target = self.new_access(role, subscripts, site.lanes(), &margins);
        let mut written: SmallVec<[Span; 3]> = target.spans().collect();
        if let Some(last) = written.last_mut().filter(|_| twin) {
            *last = last.trim(0, -1);
        }
        let reads = reduces || lag.iter().any(|&offset| offset != 0);
        self.initialise(site, &target, &written, reads.then_some(lag));
        if twin {
            self.choices.note(Feature::SeveralStores);
            let mut second = target.clone();
            second.subscripts.pop();
            second.subscripts.push(Index::constant(1));
            let position = loops_of(&site.coordinates).checked_ilog2().map_or(5.into(), AffineExpr::Dim);
            let value = self.function.evaluate(Place::Here, position);
            self.store(value, &second);
        }
        target
    }
}
