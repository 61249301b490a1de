//! Lowering a function's regions to jumps. Each dialect says which of these shapes its ops have.

use affirun_ir::{Block, BlockId, Func, Layout, MemRefOp, MemRefType, Op, OpKind, Region, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness::{LastUses, last_uses};
use super::{Code, Counter, Element, Instruction, Label, Nest, Register, Repeat, Site};
use crate::OpId;
use crate::format::{Format, lane_count};
use crate::memory::Descriptor;

/// Emits the instructions of one op.
pub(crate) type LowerOp<'m> = fn(&mut Lowering<'_, 'm>, &'m Op);

pub(crate) struct Lowering<'a, 'm> {
    pub func: &'m Func,
    pub code: Code,
    function: usize,
    sites: &'a mut Vec<Site<'m>>,
    lower_op: LowerOp<'m>,
    /// The op being lowered, and whether it has no instruction yet.
    current: (OpId, bool),
    innermost_loop: Option<OpId>,
    within: Within<'m>,
    last_uses: FxHashMap<*const Op, LastUses>,
    /// The casts that have been met, by their first result.
    pub casts: FxHashMap<Value, &'m Op>,
    /// The values that other ops than casts use, once that has been asked.
    pub used_beyond_casts: Option<FxHashSet<Value>>,
}

/// The region being lowered.
#[derive(Clone, Copy)]
struct Within<'m> {
    region: &'m Region,
    /// The label of its first block. The others follow it.
    first: Label,
    /// What its terminators hand their values to.
    results: &'m [Value],
    /// Whether the block being lowered has met its terminator.
    is_terminated: bool,
}

/// The code of the function of this number. Its ops are added to `sites`.
pub(super) fn lower<'m>(
    func: &'m Func,
    function: usize,
    sites: &mut Vec<Site<'m>>,
    lower_op: LowerOp<'m>,
) -> Code {
    let (code, current) = (Code::default(), (OpId(sites.len() as u32), false));
    let within = Within { region: &func.body, first: Label(0), results: &[], is_terminated: false };
    let (last_uses, casts, used_beyond_casts) = Default::default();
    let mut lowering = Lowering {
        func,
        code,
        function,
        sites,
        lower_op,
        current,
        innermost_loop: None,
        within,
        last_uses,
        casts,
        used_beyond_casts,
    };
    if func.has_body() {
        lowering.assign_registers();
        if !lowering.code.tensors.is_empty() {
            lowering.last_uses = self::last_uses(func);
        }
        lowering.region(&func.body, &[]);
    }
    lowering.code
}

impl<'m> Lowering<'_, 'm> {
    fn assign_registers(&mut self) {
        let values = &self.func.values;
        let mut sizes = vec![0; values.len() + 1];
        let mut define = |value: &Value| {
            let size = match values.ty(*value) {
                Type::MemRef(memref) => Descriptor::len(memref),
                Type::Tensor(tensor) => {
                    let (shape, element) = (tensor.shape.clone(), tensor.element.clone());
                    let buffer = MemRefType { shape, element, layout: Layout::Identity, space: None };
                    Descriptor::len(self.code.tensors.entry(*value).or_insert(buffer))
                }
                other => lane_count(other),
            };
            sizes[value.index()] = size.min(Register::MAX as usize) as Register;
        };
        let arguments = |region: &'m Region| region.blocks.iter().flat_map(|block| &block.arguments);
        let mut ops = 0;
        arguments(&self.func.body).for_each(&mut define);
        self.func.body.walk(&mut |op| {
            ops += 1;
            op.results.iter().chain(op.regions.iter().flat_map(arguments)).for_each(&mut define);
        });
        self.sites.reserve(ops);
        self.code.instructions.reserve(ops * 3 / 2);
        self.code.ops.reserve(ops * 3 / 2);
        // The first register always holds 0.
        self.code.frame = 1;
        sizes.iter_mut().for_each(|size| *size = self.temporary(*size));
        self.code.registers = sizes;
    }

    /// New registers. A frame too large to number them is refused before its code runs.
    pub fn temporary(&mut self, len: u32) -> Register {
        let first = self.code.frame.min(Register::MAX.into());
        self.code.frame += u64::from(len);
        first as Register
    }

    pub fn emit(&mut self, instruction: Instruction) {
        self.code.instructions.push(instruction);
        self.code.ops.push(self.current);
        self.current.1 = false;
    }

    pub fn here(&self) -> u32 {
        self.code.instructions.len() as u32
    }

    /// The first of `count` consecutive labels.
    pub fn labels(&mut self, count: usize) -> Label {
        let first = self.code.labels.len();
        self.code.labels.resize(first + count, 0);
        Label(first as u32)
    }

    pub fn bind(&mut self, label: Label) {
        self.code.labels[label.0 as usize] = self.here();
    }

    /// Copies values as if all at once. A tensor that the op consumes is moved.
    pub fn copy(&mut self, from: &[Value], to: &[Value]) {
        let op = self.current.0;
        self.pass(from, to, |code, value| code.consumed.contains(&(op, value)));
    }

    /// Copies values as if all at once, and lets go of the tensors among them that `moves` picks.
    pub fn pass(&mut self, from: &[Value], to: &[Value], moves: impl Fn(&Code, Value) -> bool) {
        let overlap = from.len() > 16
            || (from.iter().enumerate()).any(|(i, value)| to.iter().take(i).any(|v| v == value));
        let mut deferred = Vec::new();
        for (&value, &to) in from.iter().zip(to).filter(|(from, to)| from != to) {
            let (len, is_tensor) =
                (self.code.registers_of(to).len() as u32, self.code.tensors.contains_key(&to));
            let copy = |from, to, moves: bool| match is_tensor {
                true => {
                    [Some(Instruction::Share { from, to, len }), moves.then_some(Instruction::Release(from))]
                }
                false => [Some(Instruction::Copy { from, to, len }), None],
            };
            let (from, mut to) = (self.code.register(value), self.code.register(to));
            if overlap {
                let temporary = self.temporary(len);
                deferred.extend(copy(temporary, to, true));
                to = temporary;
            }
            copy(from, to, is_tensor && moves(&self.code, value))
                .into_iter()
                .flatten()
                .for_each(|it| self.emit(it));
        }
        deferred.into_iter().flatten().for_each(|copy| self.emit(copy));
    }

    /// Lowers a region whose terminators hand their values to `results`.
    pub fn region(&mut self, region: &'m Region, results: &'m [Value]) {
        self.blocks(region, results, true);
    }

    fn blocks(&mut self, region: &'m Region, results: &'m [Value], charges: bool) {
        let (outer, blocks) = (self.within, region.blocks.len());
        let first = self.labels(blocks + 1);
        let end = Label(first.0 + blocks as u32);
        for (number, block) in region.blocks.iter().enumerate() {
            self.bind(Label(first.0 + number as u32));
            self.within = Within { region, first, results, is_terminated: false };
            let (last, owner) = (self.ops(block, charges), self.current);
            if !self.within.is_terminated {
                self.current = last;
                self.emit(Instruction::DeadEnd);
                self.current = owner;
            } else if number + 1 < blocks {
                self.emit(Instruction::Jump(end));
            }
        }
        self.bind(end);
        self.within = outer;
    }

    /// Lowers the ops of a block, and gives the last.
    pub fn ops(&mut self, block: &'m Block, charges: bool) -> (OpId, bool) {
        let (owner, first) = (self.current.0, OpId(self.sites.len() as u32));
        for (place, op) in block.ops.iter().enumerate() {
            let id = OpId(self.sites.len() as u32);
            self.current = (id, true);
            self.sites.push(Site {
                op,
                function: self.function,
                innermost_loop: self.innermost_loop,
                block: first,
                nest: None,
            });
            if place == 0 && charges {
                self.emit(Instruction::Charge(block.ops.len() as u32));
            }
            let LastUses { dead, consumed } =
                self.last_uses.remove(&std::ptr::from_ref(op)).unwrap_or_default();
            self.code.consumed.extend(consumed.into_iter().map(|value| (id, value)));
            (self.lower_op)(self, op);
            // What a terminator has used may already hold the values of the next iteration.
            for value in if self.within.is_terminated { Vec::new() } else { dead } {
                self.emit(Instruction::Release(self.code.register(value)));
            }
        }
        std::mem::replace(&mut self.current, (owner, false))
    }

    /// What the region being lowered hands its values to.
    pub fn results(&self) -> &'m [Value] {
        self.within.results
    }

    /// Ends a block by leaving its region with these values.
    pub fn leave(&mut self, values: &[Value]) {
        self.copy(values, self.within.results);
        self.within.is_terminated = true;
    }

    /// Ends a block by going to another of its region.
    pub fn go_to(&mut self, block: BlockId, arguments: &[Value]) {
        self.copy(arguments, &self.within.region.blocks[block.0 as usize].arguments);
        self.emit(Instruction::Jump(Label(self.within.first.0 + block.0)));
        self.within.is_terminated = true;
    }

    /// Lowers an op that runs one of its regions. `test` is given the label of the first, which also comes next.
    pub fn alternatives(&mut self, op: &'m Op, test: impl FnOnce(Label) -> Instruction) {
        let (first, end) = (self.labels(op.regions.len()), self.labels(1));
        self.emit(test(first));
        for (arm, region) in op.regions.iter().enumerate() {
            self.bind(Label(first.0 + arm as u32));
            self.region(region, &op.results);
            if op.regions[arm + 1..].iter().any(|later| !later.blocks.is_empty()) {
                self.emit(Instruction::Jump(end));
            }
        }
        self.bind(end);
    }

    /// Lowers a loop whose body takes the induction variable, and then values that the last operands begin.
    pub fn sequential_loop(&mut self, op: &'m Op) {
        let (variable, carried) = (op.body().arguments[0], &op.body().arguments[1..]);
        let (counter, exit) = (self.temporary(Counter::LEN), self.labels(1));
        self.copy(&op.operands[op.operands.len() - carried.len()..], carried);
        self.emit(Instruction::EnterLoop { counter, exit });
        let body = self.here();
        let steps = self.loop_body(op, carried);
        let mask = Format::of(self.func.values.ty(variable)).map_or(u64::MAX, Format::mask);
        self.emit(Instruction::Repeat(Repeat {
            variable: self.code.register(variable),
            mask,
            counter,
            body,
            steps,
        }));
        self.bind(exit);
        self.copy(carried, &op.results);
    }

    /// Lowers a parallel loop, which is resumed after each iteration if it has results. `totals` are those of
    /// them that the last operands begin and that the body keeps up to date.
    pub fn parallel_loop(&mut self, op: &'m Op, totals: &'m [Value]) {
        let exit = self.labels(1);
        self.copy(&op.operands[op.operands.len().saturating_sub(totals.len())..], totals);
        self.emit(Instruction::EnterParallel { exit });
        let (body, steps) = (self.here(), self.loop_body(op, totals));
        if !op.results.is_empty() {
            self.emit(Instruction::Resume);
        }
        self.emit(Instruction::RepeatParallel { body, steps });
        self.bind(exit);
    }

    /// Gives the steps of one iteration.
    pub fn loop_body(&mut self, op: &'m Op, results: &'m [Value]) -> u32 {
        let ops = &op.body().ops;
        let mut scoped = false;
        op.walk(&mut |op| scoped |= matches!(op.kind, OpKind::MemRef(MemRefOp::Alloca)));
        let outer = self.innermost_loop.replace(self.current.0);
        if scoped {
            self.emit(Instruction::EnterScope);
        }
        self.blocks(&op.regions[0], results, false);
        if scoped {
            self.emit(Instruction::LeaveScope);
        }
        self.innermost_loop = outer;
        ops.len().max(1) as u32
    }

    /// Lowers an op that runs its region at each point of a box. Executing the op gives the box its sizes.
    /// `before` and `after` emit what comes before and after the region at each point.
    pub fn nest(
        &mut self,
        op: &'m Op,
        rank: u32,
        before: impl FnOnce(&mut Self, Nest),
        after: impl FnOnce(&mut Self, Nest),
    ) {
        let nest = Nest { first: self.temporary(rank.saturating_mul(2)), rank };
        self.sites[self.current.0.index()].nest = Some(nest);
        self.emit(Instruction::Op);
        let mut loops = Vec::new();
        for (variable, trips) in nest.variables().zip(nest.trips()) {
            let (counter, exit) = (self.temporary(Counter::LEN), self.labels(1));
            self.emit(Instruction::Count { variable, trips, counter, exit });
            loops.push((Repeat { variable, mask: u64::MAX, counter, body: self.here(), steps: 1 }, exit));
        }
        let elements = self.code.elements.len();
        before(self, nest);
        let steps = self.loop_body(op, &[]);
        after(self, nest);
        // A box of no dimensions has no loop to enter: its region runs whenever the op does.
        if let (0, [own, inner @ ..]) = (rank, &mut self.sites[self.current.0.index()..]) {
            let body = OpId(self.current.0.0 + 1);
            inner.iter_mut().filter(|site| site.block == body).for_each(|site| site.block = own.block);
        }
        if let Some((innermost, _)) = loops.last_mut() {
            innermost.steps = steps + (self.code.elements.len() - elements) as u32;
        }
        for (repeat, exit) in loops.into_iter().rev() {
            self.emit(Instruction::Repeat(repeat));
            self.bind(exit);
        }
        self.emit(Instruction::Resume);
    }

    /// Emits the load or store of an element.
    pub fn access(&mut self, instruction: fn(u32) -> Instruction, element: Element) {
        self.emit(instruction(self.code.elements.len() as u32));
        self.code.elements.push(element);
    }

    /// The nest of the innermost op around this one that `wanted` picks.
    pub fn nest_around(&self, wanted: impl Fn(&Op) -> bool) -> Option<Nest> {
        let site = |id: Option<OpId>| id.map(|id| &self.sites[id.index()]);
        let mut around = std::iter::successors(site(self.innermost_loop), |inner| site(inner.innermost_loop));
        around.find(|site| wanted(site.op))?.nest
    }
}
