//! A record of one run: every access, the store that each load saw, and the loads that each store needed.

use std::hash::BuildHasher;
use std::ops::Range;

use affirun_interp::{Access, AllocationId, Observer, Place, Program, Run, Source};
use affirun_ir::{AffineOp, Func, FuncOp, Literal, MemRefOp, Op, OpKind, ScfOp, Value, VectorOp};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Site;

/// The most accesses of a slice that are kept. Each takes about 500 bytes with its site.
const SLICE_LENGTH: usize = 300_000;

/// An access's number in its run.
pub(super) type TouchId = u32;

/// One scalar read or written.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub is_write: bool,
    pub cell: Cell,
    pub bits: Option<u64>,
    /// For a read, the write that it saw.
    pub writer: Option<TouchId>,
    /// For a write, where its value came from.
    pub flow: Flow,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Cell {
    pub allocation: AllocationId,
    pub address: u64,
}

/// What a value was computed from.
#[derive(Clone, Copy, Default)]
pub(super) struct Flow {
    /// A hash of the arithmetic since the last load. It tells a statement from others in either program.
    pub form: u64,
    /// The loads, unless there are none.
    node: Option<u32>,
    /// The lane that is meant of each vector load.
    lane: Option<u32>,
}

enum Node {
    Reads(Range<TouchId>),
    Both(u32, u32),
}

/// What an external call or the entry's `return` was handed, and when.
#[derive(Default)]
pub(super) struct Handover {
    pub time: TouchId,
    pub operands: Vec<Flow>,
}

#[derive(Default)]
pub(super) struct Record {
    pub touches: Vec<Touch>,
    pub events: Vec<Handover>,
    pub results: Handover,
    /// Where each allocation came from, and the cells of the first memref that it was used through.
    pub allocations: FxHashMap<AllocationId, (Source, i64)>,
    /// In a slice, the site of each touch, since finding one would take another run.
    pub sites: Option<Vec<Site>>,
    /// How many writes of each form to each cell a slice had no room for.
    pub dropped: FxHashMap<(Cell, u64), u64>,
    pub has_tensors: bool,
    nodes: Vec<Node>,
}

impl Record {
    /// The record of a whole run, which takes about 50 bytes a step.
    pub fn of(program: &Program<'_>, run: &Run<'_>) -> Self {
        let mut recorder = Recorder::new(program);
        program.observe(run, &mut recorder);
        recorder.record
    }

    /// The record of the stores to some cells and of the loads that feed those, however long the run is.
    pub fn of_slice(program: &Program<'_>, run: &Run<'_>, cells: &[Cell]) -> Self {
        let mut recorder = Recorder::new(program);
        recorder.record.sites = Some(Vec::new());
        program.watch(
            run,
            &Vec::from_iter(cells.iter().map(|cell| (cell.allocation, cell.address))),
            &mut recorder,
        );
        recorder.record
    }

    pub fn touch(&self, id: TouchId) -> &Touch {
        &self.touches[id as usize]
    }

    pub fn writes(&self) -> impl DoubleEndedIterator<Item = (TouchId, &Touch)> {
        self.touches
            .iter()
            .enumerate()
            .filter(|(_, touch)| touch.is_write)
            .map(|(id, touch)| (id as TouchId, touch))
    }

    /// The reads that a value was computed from, left to right.
    pub fn reads(&self, flow: Flow) -> Vec<TouchId> {
        let (mut reads, mut seen, mut pending) =
            (Vec::new(), FxHashSet::default(), Vec::from_iter(flow.node));
        while let Some(node) = pending.pop() {
            match &self.nodes[node as usize] {
                _ if !seen.insert(node) => {}
                Node::Both(left, right) => pending.extend([right, left]),
                Node::Reads(all) => match flow.lane.and_then(|lane| all.clone().nth(lane as usize)) {
                    Some(lane) => reads.push(lane),
                    None => reads.extend(all.clone()),
                },
            }
        }
        reads
    }

    fn add(&mut self, node: Node) -> Option<u32> {
        self.nodes.push(node);
        Some(self.nodes.len() as u32 - 1)
    }
}

impl Flow {
    pub fn at_lane(self, lane: u64) -> Self {
        Self { lane: Some(lane as u32), ..self }
    }
}

/// A value of some function; the address tells functions apart.
type Key = (*const Func, Value);

fn key(func: &Func, value: Value) -> Key {
    (func, value)
}

/// Shadows each SSA value with its [`Flow`] as the run goes.
struct Recorder<'p> {
    record: Record,
    flows: FxHashMap<Key, Flow>,
    last_writes: FxHashMap<Cell, TouchId>,
    /// For each terminator, the op whose region it ends.
    parents: FxHashMap<*const Op, &'p Op>,
    functions: FxHashMap<&'p str, &'p Func>,
    /// Where the results of the calls in progress go.
    calls: Vec<(*const Func, Vec<Key>)>,
    /// The op being executed: its first access, the node of its reads, and how many writes it has made.
    first_touch: TouchId,
    reads: Option<u32>,
    writes: u32,
}

impl<'p> Recorder<'p> {
    fn new(program: &'p Program<'_>) -> Self {
        let mut parents = FxHashMap::default();
        for (_, op, _) in program.ops() {
            let ends =
                op.regions.iter().flat_map(|region| &region.blocks).filter_map(|block| block.ops.last());
            parents.extend(ends.map(|end| (std::ptr::from_ref(end), op)));
        }
        let (record, flows, last_writes, calls) = Default::default();
        let functions = program.functions().collect();
        Self { record, flows, last_writes, parents, functions, calls, first_touch: 0, reads: None, writes: 0 }
    }

    fn flows_of(&self, func: &Func, values: &[Value]) -> Vec<Flow> {
        values.iter().map(|&value| self.flows.get(&key(func, value)).copied().unwrap_or_default()).collect()
    }

    /// Hands the last of the flows to the last of the values. Their forms end here, as at a load, so that
    /// a form does not grow with the trip count.
    fn pass(&mut self, func: &Func, values: &[Value], flows: &[Flow]) {
        let pairs = values.iter().rev().zip(flows.iter().rev());
        self.flows.extend(pairs.map(|(&value, &flow)| (key(func, value), Flow { form: 0, ..flow })));
    }

    /// Hands flows to an op's results and to the `iter_args` of its regions.
    fn pass_into(&mut self, func: &Func, op: &Op, flows: &[Flow]) {
        let carried = &flows[flows.len().saturating_sub(op.results.len())..];
        self.pass(func, &op.results, carried);
        if matches!(op.kind, OpKind::Affine(AffineOp::For(_)) | OpKind::Scf(ScfOp::For { .. } | ScfOp::While))
        {
            for block in op.regions.iter().filter_map(|region| region.blocks.first()) {
                self.pass(func, &block.arguments, carried);
            }
        }
    }

    fn compute(&mut self, func: &Func, op: &Op, operands: &[Flow]) {
        let form = match &op.kind {
            OpKind::Compute(kind, _) => {
                // Operands count in any order, since passes swap those of an op that commutes.
                FxBuildHasher
                    .hash_one((kind, operands.iter().fold(1, |sum: u64, flow| sum.wrapping_add(flow.form))))
            }
            OpKind::Constant(_, Literal::Scalar(bits)) => FxBuildHasher.hash_one((*bits, 1)),
            OpKind::Constant(_, Literal::Dense(lanes)) => {
                FxBuildHasher.hash_one((lanes.bits.first().unwrap_or(&0), 1))
            }
            OpKind::Vector(VectorOp::Broadcast) => operands[0].form,
            _ => 0,
        };
        let mut nodes = operands.iter().filter_map(|flow| flow.node);
        let first = nodes.next();
        let node = nodes.fold(first, |left, right| self.record.add(Node::Both(left?, right)));
        self.flows
            .extend(op.results.iter().map(|&result| (key(func, result), Flow { form, node, lane: None })));
    }

    fn read(&mut self, access: &Access<'_>, place: &Place<'_>, id: TouchId) {
        if let Some((value, _)) = access.operands {
            let node = self.record.add(Node::Reads(id..id + 1));
            self.flows.insert(key(place.func(), value), Flow { node, ..Flow::default() });
            return;
        }
        match self.reads.map(|node| &mut self.record.nodes[node as usize]) {
            Some(Node::Reads(all)) if self.writes == 0 => all.end = id + 1,
            _ => self.reads = self.record.add(Node::Reads(id..id + 1)),
        }
        let loaded =
            place.op().results.iter().filter(|&&result| place.func().values.ty(result).as_memref().is_none());
        self.flows.extend(
            loaded.map(|&result| (key(place.func(), result), Flow { node: self.reads, ..Flow::default() })),
        );
    }

    /// Once a slice is full, only each cell's last write is kept, without its loads.
    fn overflow(&mut self, cell: Cell, access: &Access<'_>, place: &Place<'_>) {
        if !access.is_write {
            return self
                .flows
                .extend(place.op().results.iter().map(|&it| (key(place.func(), it), Flow::default())));
        }
        let flow = Flow { node: None, ..self.written(access, place) };
        let Record { touches, sites: Some(sites), dropped, .. } = &mut self.record else { return };
        let last = self.last_writes.get(&cell).map(|&id| id as usize).filter(|&id| id >= SLICE_LENGTH);
        let (id, touch) = (
            last.unwrap_or(touches.len()),
            Touch { is_write: true, cell, bits: access.bits, writer: None, flow },
        );
        if last.is_some() {
            *dropped.entry((cell, touches[id].flow.form)).or_default() += 1;
            (touches[id], sites[id]) = (touch, Site::new(access, place, id as u64));
        } else {
            touches.push(touch);
            sites.push(Site::new(access, place, id as u64));
            self.last_writes.insert(cell, id as TouchId);
        }
    }

    /// Where the value that the op is writing came from.
    fn written(&mut self, access: &Access<'_>, place: &Place<'_>) -> Flow {
        let (op, func) = (place.op(), place.func());
        if let Some((value, _)) = access.operands {
            return self.flows_of(func, &[value])[0];
        }
        if matches!(access.source, Source::Tensor(_)) || matches!(op.kind, OpKind::Bufferization(_)) {
            // An op on whole tensors writes each cell after the reads that it is made of, if there are any.
            let reads = self.record.touches.iter().rev().take_while(|touch| !touch.is_write).count();
            let end = self.record.touches.len() as TouchId;
            let reads = self.first_touch.max(end - reads as TouchId)..end;
            if !reads.is_empty() {
                let form = op.results.first().map_or(0, |&result| self.flows_of(func, &[result])[0].form);
                let form = if matches!(op.kind, OpKind::Compute(..)) { form } else { 0 };
                return Flow { form, node: self.record.add(Node::Reads(reads)), lane: None };
            }
        }
        let stored = match &op.kind {
            OpKind::Call(FuncOp::Call(name)) => {
                return Flow { form: FxBuildHasher.hash_one(name), ..Flow::default() };
            }
            OpKind::Unknown(op) => return Flow { form: FxBuildHasher.hash_one(&op.name), ..Flow::default() },
            OpKind::MemRef(MemRefOp::Copy | MemRefOp::Clone | MemRefOp::Realloc | MemRefOp::DmaStart)
            | OpKind::Affine(AffineOp::DmaStart(_)) => None,
            OpKind::Vector(VectorOp::MaskedStore) => op.operands.last(),
            _ => op.operands.first(),
        };
        let copied = Flow { node: self.reads, ..Flow::default() };
        let flow = stored.map_or(copied, |&value| self.flows_of(func, &[value])[0]);
        let is_scalar = stored.is_some_and(|&value| func.values.ty(value).lane_shape().is_none());
        if is_scalar { flow } else { flow.at_lane(self.writes.into()) }
    }
}

impl Observer for Recorder<'_> {
    fn op(&mut self, place: &Place<'_>) {
        let (op, func) = (place.op(), place.func());
        (self.first_touch, self.reads, self.writes) = (self.record.touches.len() as TouchId, None, 0);
        let operands = self.flows_of(func, &op.operands);
        match &op.kind {
            OpKind::Call(FuncOp::Call(name)) => {
                self.compute(func, op, &[]);
                if let Some(&callee) = self.functions.get(&**name) {
                    self.pass(callee, &callee.body.blocks[0].arguments, &operands);
                    self.calls.push((callee, op.results.iter().map(|&result| key(func, result)).collect()));
                }
            }
            OpKind::Call(FuncOp::Return) => {
                match self.calls.pop_if(|(callee, _)| std::ptr::eq(*callee, func)) {
                    Some((_, results)) => self.flows.extend(results.into_iter().zip(operands)),
                    None => self.record.results = Handover { time: self.first_touch, operands },
                }
            }
            OpKind::Structured(_) => self.pass(func, &op.body().arguments, &operands),
            _ if !op.regions.is_empty() => self.pass_into(func, op, &operands),
            _ => match self.parents.get(&std::ptr::from_ref(op)) {
                Some(parent) => self.pass_into(func, parent, &operands),
                None => self.compute(func, op, &operands),
            },
        }
    }

    fn access(&mut self, access: &Access<'_>, place: &Place<'_>) {
        let id = self.record.touches.len() as TouchId;
        let cell = Cell { allocation: access.allocation, address: access.address };
        let cells = access.shape.iter().fold(1_i64, |count, &size| count.saturating_mul(size));
        self.record.allocations.entry(access.allocation).or_insert_with(|| (access.source.clone(), cells));
        if let Some(sites) = &mut self.record.sites {
            if sites.len() >= SLICE_LENGTH {
                return self.overflow(cell, access, place);
            }
            sites.push(Site::new(access, place, id.into()));
        }
        self.record.has_tensors |= matches!(access.source, Source::Tensor(_));
        let (writer, flow) = if access.is_write {
            let flow = self.written(access, place);
            self.writes += 1;
            self.last_writes.insert(cell, id);
            (None, flow)
        } else {
            self.read(access, place, id);
            (self.last_writes.get(&cell).copied(), Flow::default())
        };
        self.record.touches.push(Touch { is_write: access.is_write, cell, bits: access.bits, writer, flow });
    }

    fn event(&mut self, _number: usize, place: &Place<'_>) {
        let operands = self.flows_of(place.func(), &place.op().operands);
        self.record.events.push(Handover { time: self.first_touch, operands });
    }
}
