//! A function's body: a row of nests, what stands between them, and what stands around them.

use affirun_ir::{AffineOp, Constraint, MemRefOp, Op, Region, ScfOp, Type};

use super::Generator;
use super::alias::ALIAS;
use super::buffer::Role;
use super::function::{BufferId, Place, Storage};
use super::index::{Linear, Span, Symbol, sizes};
use super::nest::NEST;
use super::statement::REVISIT;
use crate::Feature;

/// The most nests in a program, less those that fill temporaries.
pub(super) const MOST_STEPS: usize = 6;
/// How many bytes each takes, with what stands before it.
pub(super) const STEP: usize = GROUP + 2 * INTERLUDE + NEST;
const GROUP: usize = 12;
const INTERLUDE: usize = 28 + ALIAS + REVISIT;

/// What stands around some ops.
#[derive(Clone, Copy)]
enum Enclosure {
    AffineFor(Span),
    AffineIf,
    ScfFor,
    ScfIf,
    ExecuteRegion,
}

/// What the nests from one on stand in.
enum Group {
    Enclosed(Enclosure),
    Helper { overlap: bool },
}

impl Generator<'_> {
    /// Adds `count` nests to the current scope. The first one's group has been drawn if this is `nested`.
    pub(super) fn steps(&mut self, count: usize, nested: bool) {
        let mut left = count;
        while left > 0 {
            let group =
                if nested && left == count { None } else { self.section(GROUP, |this| this.group(left)) };
            match group {
                Some((Group::Enclosed(enclosure), size)) => {
                    self.choices.note(Feature::EnclosedNests);
                    self.enclose(enclosure, |this| {
                        let outer = this.function.enter_scope();
                        this.steps(size, true);
                        this.release_scope();
                        this.function.scope = outer;
                    });
                    left -= size;
                }
                Some((Group::Helper { overlap }, size)) => {
                    self.call_helper(overlap, |this| this.steps(size, true));
                    left -= size;
                }
                None => {
                    left -= 1;
                    self.section(INTERLUDE, Self::interlude);
                    self.section(INTERLUDE, Self::interlude);
                    self.nest(left == 0);
                }
            }
        }
    }

    /// Perhaps a group for some of the next `left` nests, and its size.
    fn group(&mut self, left: usize) -> Option<(Group, usize)> {
        let size = self.choices.one_of(&[2, 2, 2, 3, 3, 1]).min(left);
        let way = self.choices.first_wanted(&[(Feature::Helpers, 55), (Feature::EnclosedNests, 55)]);
        let group = match way? {
            Feature::Helpers if !self.function.is_helper => {
                Group::Helper { overlap: self.choices.enabled(Feature::OverlappingArguments) }
            }
            Feature::EnclosedNests if self.function.scope < 2 && size > 1 => {
                let rows = Span::new(0, self.choices.within(2..=3));
                let symbolic = self.choices.takes(Feature::Symbols, 30);
                let rows = if symbolic { Span::new(0, Linear::from(Symbol::Shift) + 1) } else { rows };
                Group::Enclosed(self.region(50).unwrap_or(Enclosure::AffineFor(rows)))
            }
            _ => return None,
        };
        Some((group, size))
    }

    /// Perhaps an enclosure other than an affine loop.
    fn region(&mut self, percent: u8) -> Option<Enclosure> {
        let scf = self.choices.one_of(&[Enclosure::ScfIf, Enclosure::ScfFor, Enclosure::ExecuteRegion]);
        let way = self.choices.first_wanted(&[(Feature::Scf, percent), (Feature::Guards, percent / 2)])?;
        self.choices.note(way);
        Some(if way == Feature::Scf { scf } else { Enclosure::AffineIf })
    }

    /// Adds the enclosure around what `body` adds. Its condition holds for nearly all arguments.
    fn enclose(&mut self, enclosure: Enclosure, body: impl FnOnce(&mut Self)) {
        let mut arguments = Vec::new();
        let op = match enclosure {
            Enclosure::AffineFor(rows) => {
                let (each, row) = self.new_loop(rows);
                self.function.enclosing.push(row);
                self.affine_loop(&each, None, false, |this, _| {
                    body(this);
                    None
                });
                self.function.enclosing.pop();
                return;
            }
            Enclosure::AffineIf => {
                self.affine_if(Constraint { expr: Symbol::Columns.expr() - 1, equality: false })
            }
            Enclosure::ScfIf => Op::new(ScfOp::If, &[self.unless(Symbol::Columns, 1)], &[]),
            Enclosure::ScfFor => {
                arguments.push(self.function.values.add_named(Type::Index, "round"));
                let range = [0, 2, 1].map(|number| self.function.index_constant(number));
                Op::new(ScfOp::For { unsigned: false }, &range, &[])
            }
            Enclosure::ExecuteRegion => Op::new(ScfOp::ExecuteRegion, &[], &[]),
        };
        let opened = self.function.open();
        body(self);
        let terminator = match enclosure {
            Enclosure::AffineIf => Op::new(AffineOp::Yield, &[], &[]),
            _ => Op::new(ScfOp::Yield, &[], &[]),
        };
        let mut op = op.with_region(self.function.close(opened, &arguments, terminator));
        if matches!(enclosure, Enclosure::AffineIf | Enclosure::ScfIf) {
            op.regions.push(Region::default());
        }
        self.function.push(Place::Here, op);
    }

    /// Perhaps adds something that a nest cannot be moved across without a thought.
    fn interlude(&mut self) {
        let Some(way) = self.choices.first_wanted(&[
            (Feature::UnknownOps, 20),
            (Feature::Copies, 25),
            (Feature::LooseAccesses, 25),
            (Feature::Calls, 30),
            (Feature::Frees, 35),
        ]) else {
            return;
        };
        let effect = |this: &mut Self| match way {
            Feature::Copies => this.copy().unwrap_or_default(),
            Feature::LooseAccesses => this.loose_access().unwrap_or_default(),
            _ => this.call_between_nests(way),
        };
        if way == Feature::Frees {
            self.free_one();
        } else if let Some(enclosure) = self.region(40) {
            self.enclose(enclosure, effect);
        } else {
            effect(self);
        }
    }

    /// Copies into a buffer or a part of it, or out of one.
    fn copy(&mut self) -> Option<()> {
        let near = self.pick(|this, id| this.whole_shape(id).is_some())?;
        let (mut shape, element) = (self.whole_shape(near)?, self[near].element.clone());
        let inwards = self.choices.chance(60) && self[near].writable;
        let near = if self.choices.wants(Feature::Views, 70) {
            shape.iter_mut().for_each(|size| *size = (*size - 2).max(1));
            self.window(near, &shape)?
        } else {
            near
        };
        let apart = |this: &Self, id: BufferId| this[id].roots & this[near].roots == 0;
        let old = self.pick(|this, id| {
            let alike = this[id].element == element && this.whole_shape(id).as_ref() == Some(&shape);
            alike && apart(this, id) && (inwards || this[id].writable)
        });
        let role = match (inwards, self.choices.chance(50)) {
            (true, _) => Role::Input,
            (false, true) if self.function.nesting() == self.function.scope => Role::Temporary,
            (false, _) => Role::Output,
        };
        let far = old.unwrap_or_else(|| self.new_buffer(role, &sizes(&shape), element));
        let [from, to] = if inwards { [far, near] } else { [near, far] };
        apart(self, far).then(|| {
            self.choices.note(Feature::Copies);
            self.function.effect(MemRefOp::Copy, &[self[from].value, self[to].value]);
        })
    }

    /// Stores to one cell, or loads one for later nests to use.
    fn loose_access(&mut self) -> Option<()> {
        let buffer = self.pick(|_, _| true)?;
        let buffer = self.perhaps_alias(buffer, 60);
        let lanes = self.choices.within(2..=4);
        let lanes = if self.choices.wants(Feature::Vectors, 60) { lanes } else { 1 };
        let cell = self.fit(buffer, &[], lanes)?;
        self.choices.note(Feature::LooseAccesses);
        if self.choices.chance(60) && self[buffer].writable {
            let value = self.function.scalars.last().copied();
            let value = value.unwrap_or_else(|| self.function.constant(&self[buffer].element.clone(), 77.0));
            self.store(value, &cell);
            self.revisit(&cell, value, &[]);
        } else {
            let value = self.load(&cell);
            let value = self.convert(value, &self[buffer].element.clone());
            self.function.scalars.push(value);
            if self.function.nesting() == 0 {
                self.function.results.push(value);
            }
        }
        Some(())
    }

    /// Perhaps returns a temporary, above all one that nothing has read, or an argument.
    pub(super) fn return_buffer(&mut self) {
        let owned = |this: &Self, id: BufferId| this[id].storage == Storage::Heap(0) && this[id].filled;
        let unread = self.buffers(|this, id| owned(this, id) && this[id].unread).first().copied();
        let any = self.pick(|this, id| owned(this, id) || this[id].storage == Storage::Argument);
        if let Some(id) = unread.or(any).filter(|_| self.choices.takes(Feature::ReturnedBuffers, 100)) {
            self.function.results.push(self[id].value);
            self[id].storage = Storage::Borrowed;
        }
    }
}
