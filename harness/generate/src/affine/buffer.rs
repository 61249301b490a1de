//! Buffers: making them, choosing among them and freeing them.

use std::sync::Arc;

use affirun_ir::{
    Attribute, Elements, Extent, Global, GlobalInit, Layout, MemRefOp, MemRefType, Op, Type, Value,
    ValueList, Visibility,
};
use smallvec::SmallVec;

use super::Generator;
use super::function::{Buffer, BufferId, Place, Storage, encode};
use super::index::{Linear, Span, Symbol};
use crate::Feature;

/// What a new buffer is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Input,
    Output,
    Temporary,
}

impl std::ops::Index<BufferId> for Generator<'_> {
    type Output = Buffer;

    fn index(&self, id: BufferId) -> &Buffer {
        &self.function.buffers[id.0]
    }
}

impl std::ops::IndexMut<BufferId> for Generator<'_> {
    fn index_mut(&mut self, id: BufferId) -> &mut Buffer {
        &mut self.function.buffers[id.0]
    }
}

impl Generator<'_> {
    pub(super) fn memref(&self, id: BufferId) -> &MemRefType {
        self.function.values.ty(self[id].value).as_memref().expect("a buffer is a memref")
    }

    /// The buffer's shape, if that is static and all of its cells are defined.
    pub(super) fn whole_shape(&self, id: BufferId) -> Option<Vec<i64>> {
        self.memref(id).shape.as_ref().filter(|_| self[id].filled)?.iter().copied().collect()
    }

    pub(super) fn register(&mut self, buffer: Buffer) -> BufferId {
        self.function.buffers.push(buffer);
        BufferId(self.function.buffers.len() - 1)
    }

    /// Registers a value that is an allocation of its own, with every cell defined.
    pub(super) fn register_root(&mut self, value: Value, storage: Storage, sizes: &[Linear]) -> BufferId {
        let shared = storage == Storage::Argument && self.function.arguments_overlap;
        let ty = self.function.values.ty(value).as_memref().expect("a buffer is a memref");
        self.register(Buffer {
            value,
            element: ty.element.clone(),
            roots: if shared { 1 } else { 2 << (self.function.buffers.len() % 63) },
            defined: sizes.iter().map(|&size| Span::new(0, size)).collect(),
            filled: true,
            writable: true,
            observed: storage == Storage::Argument,
            unread: false,
            early: true,
            scope: 0,
            live: true,
            storage,
        })
    }

    /// The input of a nest that starts a chain, in a shape of its own.
    pub(super) fn first_input(&mut self) -> BufferId {
        let rank = self.choices.one_of(&[1, 1, 1, 1, 1, 2, 2, 2, 2, 3]);
        let sizes = [6..=16, 4..=7, 3..=4][rank - 1].clone();
        let square = self.choices.chance(40).then_some(self.choices.within(sizes.clone()));
        let mut shape: SmallVec<[Linear; 3]> = SmallVec::new();
        let mut dynamic: SmallVec<[(usize, Symbol); 2]> = SmallVec::new();
        for dimension in 0..rank {
            let long = dimension + 1 == rank && rank < 3 && self.choices.enabled(Feature::LongLoops);
            let drawn = self.choices.within(if long { 64..=100 } else { sizes.clone() });
            let size = square.filter(|_| !long).unwrap_or(drawn);
            let symbol = Symbol::ALL[dimension];
            let free = dimension < 2 && !self.function.has_symbol(symbol);
            if self.choices.wants(Feature::DynamicShapes, 70) && free {
                self.choices.note(Feature::DynamicShapes);
                dynamic.push((dimension, symbol));
                shape.push(symbol.into());
            } else {
                if long {
                    self.choices.note(Feature::LongLoops);
                }
                shape.push(size.into());
            }
        }
        if dynamic.is_empty() {
            return self.new_buffer(Role::Input, &shape, self.element.clone());
        }
        let ty = Type::memref(shape.iter().map(|size| size.as_constant()), self.element.clone());
        let value = self.function.argument(ty, "in");
        dynamic.into_iter().for_each(|(dimension, symbol)| self.function.measure(symbol, value, dimension));
        self.register_root(value, Storage::Argument, &shape)
    }

    /// A buffer of at least these sizes. The cells of a temporary count as defined: the caller sees to that.
    pub(super) fn new_buffer(&mut self, role: Role, sizes: &[Linear], element: Type) -> BufferId {
        let largest: SmallVec<[Linear; 3]> = sizes.iter().map(|size| size.most().max(1).into()).collect();
        let cells: i64 = largest.iter().map(|size| size.most()).product();
        if self.choices.wants(Feature::Globals, 35) && cells <= 40 {
            return self.new_global(role, &largest, element);
        }
        if role == Role::Temporary {
            return self.new_temporary(sizes, element);
        }
        let ty = Type::memref(largest.iter().map(|size| size.as_constant()), element);
        let value = self.function.argument(ty, if role == Role::Input { "in" } else { "out" });
        self.register_root(value, Storage::Argument, &largest)
    }

    fn new_temporary(&mut self, sizes: &[Linear], element: Type) -> BufferId {
        let early = self.choices.chance(50);
        let place = if early { Place::Prologue } else { Place::Scope };
        let mut operands = ValueList::new();
        let mut actual: SmallVec<[Linear; 3]> = SmallVec::new();
        for &size in sizes {
            if size.as_constant().is_none()
                && size.least() >= 0
                && self.choices.enabled(Feature::DynamicShapes)
            {
                self.choices.note(Feature::DynamicShapes);
                operands.push(self.function.evaluate(place, size.expr()));
                actual.push(size);
            } else {
                actual.push(size.most().max(1).into());
            }
        }
        let shape: Vec<Extent> = actual.iter().map(|size| size.as_constant()).collect();
        let space = self.choices.takes(Feature::MemorySpaces, 60).then(|| Attribute("1".into()));
        let ty = MemRefType { shape: Some(shape), element, layout: Layout::Identity, space };
        let (kind, storage) = match self.choices.takes(Feature::Allocas, 60) {
            true => (MemRefOp::Alloca, Storage::Stack),
            false => (MemRefOp::Alloc, Storage::Heap(if early { 0 } else { self.function.scope })),
        };
        let value = self.function.define(place, "tmp", kind, &operands, ty.into());
        let id = self.register_root(value, storage, &actual);
        (self[id].early, self[id].scope) = (early, self.function.scope);
        id
    }

    fn new_global(&mut self, role: Role, sizes: &[Linear], element: Type) -> BufferId {
        self.choices.note(Feature::Globals);
        let cells = sizes.iter().map(|size| size.most()).product();
        let bits = (0..cells).map(|cell| encode(&element, ((cell * 7 + 3) % 23) as f64)).collect();
        let ty = Type::memref(sizes.iter().map(|size| size.as_constant()), element);
        let public = self.choices.chance(50) || role == Role::Output;
        let visibility = if public { Visibility::Public } else { Visibility::Private };
        let name = self.symbol_name("table");
        let init = GlobalInit::Dense(Arc::new(Elements::new(bits)));
        let mut global = Global::new(name.clone(), visibility, ty.clone(), init);
        global.constant = self.choices.chance(40) && role == Role::Input;
        let writable = !global.constant;
        self.module.ops.push(Op::new(global, &[], &[]));
        let value = self.function.define(Place::Prologue, &name, MemRefOp::GetGlobal(name.clone()), &[], ty);
        let id = self.register_root(value, Storage::Global(name), sizes);
        (self[id].writable, self[id].observed) = (writable, public);
        id
    }

    /// The buffers in use that pass `test`.
    pub(super) fn buffers(&self, test: impl Fn(&Self, BufferId) -> bool) -> SmallVec<[BufferId; 16]> {
        (0..self.function.buffers.len()).map(BufferId).filter(|&id| self[id].live && test(self, id)).collect()
    }

    /// A buffer that passes `test`, most likely one of the last nest's: those are where hazards lie.
    pub(super) fn pick(&mut self, test: impl Fn(&Self, BufferId) -> bool) -> Option<BufferId> {
        let candidates = self.buffers(test);
        let (written, read) = (self.function.last_written, self.function.last_read);
        let recent = self.choices.one_of(&[written, written, read, read, None]);
        let any = candidates.get(self.choices.below(candidates.len())).copied();
        recent.filter(|id| candidates.contains(id)).or(any)
    }

    /// Frees a temporary that has done its work.
    pub(super) fn free_one(&mut self) {
        let owned = Storage::Heap(self.function.scope);
        if let Some(id) = self.pick(|this, id| this[id].storage == owned && !this[id].unread) {
            self.free(id);
        }
    }

    fn free(&mut self, id: BufferId) {
        self.choices.note(Feature::Frees);
        self.function.effect(MemRefOp::Dealloc, &[self[id].value]);
        self[id].storage = Storage::Borrowed;
        let roots = self[id].roots;
        self.function.buffers.iter_mut().for_each(|buffer| buffer.live &= buffer.roots & roots == 0);
    }

    /// Ends the use of the current scope's buffers, and frees them if the program is one that does.
    pub(super) fn release_scope(&mut self) {
        let scope = self.function.scope;
        for id in (0..self.function.buffers.len()).map(BufferId) {
            if self[id].storage == Storage::Heap(scope) {
                if self.choices.enabled(Feature::Frees) {
                    self.free(id);
                }
                self[id].storage = Storage::Borrowed;
            }
            self[id].live &= self[id].scope < scope;
        }
    }
}
