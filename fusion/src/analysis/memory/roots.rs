//! Which allocations each buffer value of a function may be. The analysis ignores the order of ops.

use affirun_ir::{AffineOp, Block, Effect, Layout, MemRefOp, Op, OpKind, Region, Text, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::views::may_overlap_itself;
use super::{Callees, Parameter, is_view};
use crate::analysis::index::{Algebra, ValueMap, value_map};

/// An allocation, a global, or a class of arguments that may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Root(u32);

impl Root {
    /// Whatever code that we cannot see can reach. It overlaps every root that has escaped.
    pub const OUTSIDE: Self = Self(0);
    /// The order of calls and prints, which each of them writes.
    pub const TRACE: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Hidden,
    Escaped,
    /// A global that may be written. Callees reach it without being handed it.
    Global,
    /// A global that nothing may write, so that it does not matter who reaches it.
    Constant,
}

/// What is known of one buffer value.
#[derive(Clone, Default)]
pub(super) struct Buffer<'a> {
    roots: SmallVec<[Root; 2]>,
    pub definition: Option<&'a Op>,
    /// Whether that is an `alloc` or `alloca`. Nearly all are, and this saves a look at an op that is far away.
    pub is_allocation: bool,
    /// An earlier `get_global` of the same global.
    pub twin: Option<Value>,
    /// Whether any use is other than a load, store, copy, view, `dim` or `dealloc`.
    exposed: bool,
    is_freed: bool,
    accesses: usize,
    /// The results of `memref.dim` on it.
    dims: Vec<Value>,
}

pub(crate) struct Memory<'a> {
    pub callees: &'a Callees,
    pub(super) buffers: ValueMap<Option<Box<Buffer<'a>>>>,
    reach: Vec<Reach>,
    /// Whether anything in the function touches [`Root::OUTSIDE`].
    touches_outside: bool,
    /// Whether it makes, or may be handed, a buffer in which two indices name one cell.
    pub(super) has_overlapping_views: bool,
}

impl<'a> Memory<'a> {
    pub fn new(body: &'a Region, values: &Values, parameters: &[Parameter], callees: &'a Callees) -> Self {
        let memory = Memory {
            buffers: value_map(values),
            reach: vec![Reach::Hidden; 2],
            touches_outside: false,
            has_overlapping_views: callees.passes_overlapping_views,
            callees,
        };
        let mut scan = Scan {
            memory,
            values,
            flows: Vec::new(),
            escapes: Vec::new(),
            views: Vec::new(),
            globals: FxHashMap::default(),
            shared_with_threads: false,
        };
        scan.parameters(&body.blocks[0].arguments, parameters);
        scan.region(body);
        scan.finish()
    }

    pub fn roots(&self, buffer: Value) -> &[Root] {
        self.buffers[buffer.into()].as_ref().map_or(&[], |buffer| &buffer.roots)
    }

    pub fn root_count(&self) -> usize {
        self.reach.len()
    }

    pub fn has_escaped(&self, root: Root) -> bool {
        matches!(self.reach[root.index()], Reach::Escaped | Reach::Global)
    }

    /// Whether a callee can reach the root without being handed it.
    pub fn is_ambient(&self, root: Root) -> bool {
        root == Root::OUTSIDE || self.reach[root.index()] == Reach::Global
    }

    /// Whether an access to the root has to be ordered against accesses to [`Root::OUTSIDE`].
    pub fn borders_outside(&self, root: Root) -> bool {
        self.touches_outside && self.has_escaped(root)
    }

    /// The `alloc` or `alloca` that makes this value.
    pub fn allocation(&self, buffer: Value) -> Option<&'a Op> {
        self.buffers[buffer.into()].as_ref().filter(|buffer| buffer.is_allocation)?.definition
    }

    /// The definitions of the views that lead from this buffer to one that is no view.
    pub fn views(&self, buffer: Value) -> impl Iterator<Item = &'a Op> {
        let view = |value: Value| {
            let buffer = self.buffers[value.into()].as_ref()?;
            buffer.definition.filter(|op| !buffer.is_allocation && is_view(op))
        };
        std::iter::successors(view(buffer), move |op| view(op.operands[0]))
    }

    /// The buffer that this is a view of, or else itself.
    pub fn viewed(&self, buffer: Value) -> Value {
        self.views(buffer).last().map_or(buffer, |view| view.operands[0])
    }

    /// Whether the value always shows its root in the same way, however often it is defined.
    pub fn is_whole_root(&self, buffer: Value) -> bool {
        let is_global = |op: &Op| matches!(op.kind, OpKind::MemRef(MemRefOp::GetGlobal(_)));
        self.buffers[buffer.into()]
            .as_ref()
            .is_some_and(|it| it.is_allocation || it.definition.is_some_and(is_global))
    }

    /// For a *temporary*, a plain allocation that is only loaded, stored and copied, the number of such
    /// accesses to it and its views.
    pub fn temporary_accesses(&self, value: Value) -> Option<usize> {
        self.allocation(value)?;
        self.buffers[value.into()].as_ref().filter(|buffer| !buffer.exposed).map(|buffer| buffer.accesses)
    }

    /// Whether the buffer is a temporary with just so many accesses, and with no `dim` that needs it.
    pub fn is_plain_temporary(&self, buffer: Value, accesses: usize, algebra: &Algebra) -> bool {
        let mut dims = self.buffers[buffer.into()].iter().flat_map(|buffer| &buffer.dims);
        self.temporary_accesses(buffer) == Some(accesses) && dims.all(|&dim| algebra.is_defined(dim))
    }

    pub fn is_temporary(&self, value: Value) -> bool {
        self.temporary_accesses(value).is_some()
    }
}

struct Scan<'a, 's> {
    memory: Memory<'a>,
    values: &'s Values,

    /// The second value may be, or be a view of, the first.
    flows: Vec<(Value, Value)>,
    escapes: Vec<Value>,
    views: Vec<Value>,
    globals: FxHashMap<&'a Text, Value>,
    shared_with_threads: bool,
}

impl<'a> Scan<'a, '_> {
    fn buffer(&mut self, value: Value) -> &mut Buffer<'a> {
        self.memory.buffers[value.into()].get_or_insert_default()
    }

    fn buffers_among(&self, values: &[Value]) -> SmallVec<[Value; 4]> {
        values.iter().copied().filter(|&value| self.values.ty(value).as_memref().is_some()).collect()
    }

    fn new_root(&mut self, value: Value, reach: Reach) {
        self.memory.reach.push(reach);
        self.buffer(value).roots = smallvec![Root(self.memory.reach.len() as u32 - 1)];
    }

    fn comes_from_outside(&mut self, value: Value) {
        self.memory.touches_outside = true;
        self.buffer(value).roots = smallvec![Root::OUTSIDE];
    }

    fn parameters(&mut self, arguments: &[Value], parameters: &[Parameter]) {
        for (position, &argument) in arguments.iter().enumerate() {
            if self.values.ty(argument).as_memref().is_none() {
                continue;
            }
            let parameter = parameters.get(position).copied().unwrap_or(Parameter::distinct(position));
            if parameter.ambient {
                self.comes_from_outside(argument);
            } else if parameter.class == position {
                self.new_root(argument, Reach::Hidden);
            } else {
                self.flows.push((arguments[parameter.class], argument));
            }
            if parameter.escaped {
                self.escapes.push(argument);
            }
        }
    }

    fn region(&mut self, region: &'a Region) {
        region.blocks.iter().flat_map(|block| &block.ops).for_each(|op| self.op(op));
        if let [_, later @ ..] = &region.blocks[..]
            && !later.is_empty()
        {
            let sources: Vec<Value> = region.blocks.iter().flat_map(|block| self.handed_on(block)).collect();
            for target in
                later.iter().flat_map(|block| self.buffers_among(&block.arguments)).collect::<Vec<_>>()
            {
                self.flows.extend(sources.iter().map(|&source| (source, target)));
                // A terminator that we do not know may make up the block's arguments.
                if region.blocks.iter().any(|block| block.ops.last().is_some_and(is_unknown)) {
                    self.comes_from_outside(target);
                }
            }
        }
    }

    /// The buffers that a block's terminator passes on.
    fn handed_on(&self, block: &Block) -> SmallVec<[Value; 4]> {
        block.ops.last().map_or_else(SmallVec::new, |op| self.buffers_among(&op.operands))
    }

    fn op(&mut self, op: &'a Op) {
        let is_number = |value: Value| self.values.ty(value).as_memref().is_none();
        // Most ops are one of these, which neither make a buffer nor hand one on.
        match op.kind {
            _ if is_arithmetic(op, self.values) => return,
            OpKind::Affine(AffineOp::Yield) if op.operands.is_empty() => return,
            OpKind::Affine(AffineOp::For(_)) if op.operands.is_empty() => return self.region(&op.regions[0]),
            OpKind::Affine(AffineOp::Load(_)) if is_number(op.results[0]) => return self.uses(op),
            OpKind::Affine(AffineOp::Store(_)) if is_number(op.operands[0]) => return self.uses(op),
            _ => self.uses(op),
        }
        let mut provenance = None;
        self.memory.callees.effects(op, self.values, &mut |effect| match effect {
            Effect::Escape(value) => self.escapes.push(value),
            Effect::Unknown | Effect::Call(_) => self.memory.touches_outside = true,
            Effect::Allocate | Effect::Forward | Effect::Global(_) => provenance = Some(effect),
            Effect::Read(_) | Effect::Write(_) | Effect::Free(_) | Effect::Ordered => {}
        });
        if let OpKind::Unknown(unknown) = &op.kind {
            self.shared_with_threads |= unknown.name.contains("barrier") || unknown.name.contains("fence");
        }
        let mut defined = self.buffers_among(&op.results);
        for region in &op.regions {
            defined
                .extend(region.blocks.iter().take(1).flat_map(|block| self.buffers_among(&block.arguments)));
            self.region(region);
        }
        for value in defined {
            self.define(value, op, provenance);
        }
    }

    fn uses(&mut self, op: &Op) {
        let (direct, accesses) = match &op.kind {
            OpKind::Affine(AffineOp::Load(_) | AffineOp::VectorLoad(_)) | OpKind::MemRef(MemRefOp::Load) => {
                (0..1, 1)
            }
            OpKind::Affine(AffineOp::Store(_) | AffineOp::VectorStore(_))
            | OpKind::MemRef(MemRefOp::Store) => (1..2, 1),
            OpKind::MemRef(MemRefOp::Copy) => (0..2, 1),
            OpKind::MemRef(MemRefOp::Dealloc | MemRefOp::Dim) => (0..1, 0),
            _ if is_view(op) => {
                self.views.push(op.results[0]);
                (0..1, 0)
            }
            _ => (0..0, 0),
        };
        for (position, &operand) in op.operands.iter().enumerate() {
            if self.values.ty(operand).as_memref().is_some() {
                let buffer = self.buffer(operand);
                buffer.exposed |= !direct.contains(&position);
                buffer.accesses += accesses;
                buffer.is_freed |= matches!(op.kind, OpKind::MemRef(MemRefOp::Dealloc));
                let is_dim = matches!(op.kind, OpKind::MemRef(MemRefOp::Dim));
                buffer.dims.extend(op.results.iter().filter(|_| is_dim));
            }
        }
    }

    fn define(&mut self, value: Value, op: &'a Op, provenance: Option<Effect<'a>>) {
        self.buffer(value).definition = Some(op);
        self.buffer(value).is_allocation =
            matches!(op.kind, OpKind::MemRef(MemRefOp::Alloc | MemRefOp::Alloca));
        let has_layout = self.values.ty(value).as_memref().is_some_and(|ty| ty.layout != Layout::Identity);
        self.buffer(value).exposed |= has_layout && !is_view(op);
        self.memory.has_overlapping_views |= has_layout && may_overlap_itself(op, self.values);
        match provenance {
            Some(Effect::Allocate) => self.new_root(value, Reach::Hidden),
            Some(Effect::Global(name)) => match *self.globals.entry(name).or_insert(value) {
                first if first != value => {
                    self.buffer(value).twin = Some(first);
                    self.flows.push((first, value));
                }
                _ if self.memory.callees.is_constant(name) => self.new_root(value, Reach::Constant),
                _ => self.new_root(value, Reach::Global),
            },
            Some(Effect::Forward) => {
                let mut sources = self.buffers_among(&op.operands);
                let blocks = op.regions.iter().flat_map(|region| &region.blocks);
                sources.extend(blocks.flat_map(|block| self.handed_on(block)));
                self.flows.extend(sources.into_iter().map(|source| (source, value)));
            }
            _ => self.comes_from_outside(value),
        }
    }

    fn finish(mut self) -> Memory<'a> {
        for view in std::mem::take(&mut self.views) {
            let (viewed, view) = (self.memory.viewed(view), self.buffer(view).clone());
            let buffer = self.buffer(viewed);
            buffer.exposed |= view.exposed || view.is_freed;
            buffer.accesses += view.accesses;
            buffer.dims.extend(view.dims);
        }
        let flows = std::mem::take(&mut self.flows);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &(source, target) in &flows {
                for root in self.buffer(source).roots.clone() {
                    let roots = &mut self.buffer(target).roots;
                    if let Err(at) = roots.binary_search(&root) {
                        roots.insert(at, root);
                        changed = true;
                    }
                }
            }
        }
        let mut escaped: Vec<Root> =
            self.escapes.iter().flat_map(|&value| self.memory.roots(value)).copied().collect();
        if self.shared_with_threads {
            escaped = (0..self.memory.reach.len() as u32).map(Root).collect();
        }
        for root in escaped {
            if root > Root::TRACE && self.memory.reach[root.index()] == Reach::Hidden {
                self.memory.reach[root.index()] = Reach::Escaped;
            }
        }
        self.memory
    }
}

/// Whether the op only computes numbers.
pub(crate) fn is_arithmetic(op: &Op, values: &Values) -> bool {
    matches!(op.kind, OpKind::Compute(..) | OpKind::Constant(..))
        && values.ty(op.results[0]).as_memref().is_none()
}

fn is_unknown(op: &Op) -> bool {
    matches!(op.kind, OpKind::Unknown(_))
}
