//! Lowering a function's regions to jumps.

use affirun_ir::{
    AffineExpr, AffineOp, BlockId, CfOp, Func, FuncOp, MemRefOp, Op, OpKind, Region, ScfOp, Successor, Type,
    Value,
};

use super::code::{Code, Counter, Instruction, LEAST_TRIPS, Label, Register};
use super::{OpId, Site};
use crate::format::{Format, lane_count};
use crate::memory::Descriptor;

pub(super) struct Lowering<'a, 'm> {
    pub func: &'m Func,
    pub code: Code<'m>,
    function: usize,
    sites: &'a mut Vec<Site<'m>>,
    /// The op being lowered, and whether it has no instruction yet.
    current: (OpId, bool),
    innermost_loop: Option<OpId>,
}

/// The code of the function of this number. Its ops are added to `sites`.
pub(super) fn lower<'m>(func: &'m Func, function: usize, sites: &mut Vec<Site<'m>>) -> Code<'m> {
    let current = (OpId(sites.len() as u32), false);
    let mut lowering =
        Lowering { func, code: Code::default(), function, sites, current, innermost_loop: None };
    if func.has_body() {
        lowering.assign_registers();
        lowering.region(&func.body, &[], true);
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

    pub fn emit(&mut self, instruction: Instruction<'m>) {
        self.code.instructions.push(instruction);
        self.code.ops.push(self.current);
        self.current.1 = false;
    }

    fn here(&self) -> u32 {
        self.code.instructions.len() as u32
    }

    /// The first of `count` consecutive labels.
    fn labels(&mut self, count: usize) -> Label {
        let first = self.code.labels.len();
        self.code.labels.resize(first + count, 0);
        Label(first as u32)
    }

    fn bind(&mut self, label: Label) {
        self.code.labels[label.0 as usize] = self.here();
    }

    /// Copies values as if all at once.
    fn copy(&mut self, from: &[Value], to: &[Value]) {
        let overlap = from.len() > 16
            || (from.iter().enumerate()).any(|(i, value)| to.iter().take(i).any(|v| v == value));
        let mut deferred = Vec::new();
        for (&from, &to) in from.iter().zip(to).filter(|(from, to)| from != to) {
            let len = self.code.registers_of(to).len() as u32;
            let (from, mut to) = (self.code.register(from), self.code.register(to));
            if overlap {
                let temporary = self.temporary(len);
                deferred.push(Instruction::Copy { from: temporary, to, len });
                to = temporary;
            }
            self.emit(Instruction::Copy { from, to, len });
        }
        deferred.into_iter().for_each(|copy| self.emit(copy));
    }

    /// Lowers a region whose terminators hand their values to `results`.
    fn region(&mut self, region: &'m Region, results: &[Value], charges: bool) {
        let (owner, blocks) = (self.current.0, region.blocks.len());
        let first = self.labels(blocks + 1);
        let end = Label(first.0 + blocks as u32);
        for (number, block) in region.blocks.iter().enumerate() {
            self.bind(Label(first.0 + number as u32));
            let mut terminated = false;
            for (place, op) in block.ops.iter().enumerate() {
                self.current = (OpId(self.sites.len() as u32), true);
                self.sites.push(Site { op, function: self.function, innermost_loop: self.innermost_loop });
                if place == 0 && charges {
                    self.emit(Instruction::Charge(block.ops.len() as u32));
                }
                terminated = self.terminator(op, region, first, results);
                if !terminated {
                    self.op(op);
                }
            }
            if !terminated {
                self.emit(Instruction::DeadEnd);
            } else if number + 1 < blocks {
                self.emit(Instruction::Jump(end));
            }
        }
        self.bind(end);
        self.current = (owner, false);
    }

    /// Lowers `op` if it is a terminator. `first` is the label of the region's first block.
    fn terminator(&mut self, op: &'m Op, region: &'m Region, first: Label, results: &[Value]) -> bool {
        let go = |this: &mut Self, block: BlockId, operands: &[Value]| {
            this.copy(operands, &region.blocks[block.0 as usize].arguments);
            this.emit(Instruction::Jump(Label(first.0 + block.0)));
        };
        let arms = |this: &mut Self, first_arm: Label, successors: &mut dyn Iterator<Item = Successor>| {
            let mut rest = &op.operands[1..];
            for (arm, successor) in (first_arm.0..).zip(successors) {
                let operands;
                (operands, rest) = rest.split_at(successor.operands as usize);
                this.bind(Label(arm));
                go(this, successor.block, operands);
            }
        };
        match &op.kind {
            OpKind::Affine(AffineOp::Yield)
            | OpKind::Scf(ScfOp::Yield | ScfOp::ReduceReturn | ScfOp::InParallel)
            | OpKind::MemRef(MemRefOp::AllocaScopeReturn) => self.copy(&op.operands, results),
            OpKind::Scf(ScfOp::Condition) => self.copy(&op.operands[1..], results),
            OpKind::Scf(ScfOp::Reduce) => {
                for ((combiner, &value), &total) in op.regions.iter().zip(&op.operands).zip(results) {
                    self.copy(&[total, value], &combiner.blocks[0].arguments);
                    self.region(combiner, &[total], true);
                }
            }
            OpKind::Call(FuncOp::Return) => self.emit(Instruction::Op),
            OpKind::Cf(CfOp::Br(block)) => go(self, *block, &op.operands),
            OpKind::Cf(CfOp::CondBr(successors)) => {
                let first = self.labels(2);
                self.emit(Instruction::Branch { condition: op.operands[0], otherwise: Label(first.0 + 1) });
                arms(self, first, &mut successors.iter().copied());
            }
            OpKind::Cf(CfOp::Switch(switch)) => {
                let first = self.labels(1 + switch.cases.len());
                self.emit(Instruction::Switch { first });
                arms(
                    self,
                    first,
                    &mut [switch.default].into_iter().chain(switch.cases.iter().map(|case| case.1)),
                );
            }
            _ => return false,
        }
        true
    }

    fn op(&mut self, op: &'m Op) {
        match &op.kind {
            OpKind::Affine(AffineOp::For(_)) | OpKind::Scf(ScfOp::For { .. }) => self.sequential_loop(op),
            OpKind::Affine(AffineOp::Parallel(_)) => self.parallel_loop(op, &[]),
            OpKind::Scf(ScfOp::Parallel | ScfOp::Forall(_)) => self.parallel_loop(op, &op.results),
            OpKind::Affine(AffineOp::If(_)) => {
                self.conditional(op, |otherwise| Instruction::Guard { otherwise })
            }
            OpKind::Scf(ScfOp::If) => {
                self.conditional(op, |otherwise| Instruction::Branch {
                    condition: op.operands[0],
                    otherwise,
                });
            }
            OpKind::Scf(ScfOp::While) => self.while_loop(op),
            OpKind::Scf(ScfOp::IndexSwitch(_)) => self.index_switch(op),
            OpKind::Scf(ScfOp::ExecuteRegion) => self.region(&op.regions[0], &op.results, true),
            OpKind::MemRef(MemRefOp::AllocaScope) => {
                self.emit(Instruction::EnterScope);
                self.region(&op.regions[0], &op.results, true);
                self.emit(Instruction::LeaveScope);
            }
            _ => {
                let instruction = self.shortcut(op).unwrap_or(Instruction::Op);
                self.emit(instruction);
            }
        }
    }

    fn sequential_loop(&mut self, op: &'m Op) {
        let (variable, carried) = (op.body().arguments[0], &op.body().arguments[1..]);
        let (counter, exit) = (self.temporary(Counter::LEN), self.labels(1));
        self.copy(&op.operands[op.operands.len() - carried.len()..], carried);
        self.emit(Instruction::EnterLoop { counter, exit });
        let body = self.here();
        if may_be_long(op) && op.body().ops.iter().all(|op| op.regions.is_empty()) {
            self.emit(Instruction::Strips { counter });
        }
        let steps = self.loop_body(op, carried);
        let mask = Format::of(self.func.values.ty(variable)).map_or(u64::MAX, Format::mask);
        self.emit(Instruction::Repeat { variable: self.code.register(variable), mask, counter, body, steps });
        self.bind(exit);
        self.copy(carried, &op.results);
    }

    /// `totals` are the results that the body's `scf.reduce` keeps up to date.
    fn parallel_loop(&mut self, op: &'m Op, totals: &[Value]) {
        let exit = self.labels(1);
        self.copy(&op.operands[op.operands.len().saturating_sub(totals.len())..], totals);
        self.emit(Instruction::EnterParallel { exit });
        let (body, steps) = (self.here(), self.loop_body(op, totals));
        self.emit(Instruction::RepeatParallel { body, steps });
        self.bind(exit);
    }

    /// Gives the steps of one iteration.
    fn loop_body(&mut self, op: &'m Op, results: &[Value]) -> u32 {
        let ops = &op.body().ops;
        let mut has_alloca = false;
        op.walk(&mut |op| has_alloca |= matches!(op.kind, OpKind::MemRef(MemRefOp::Alloca)));
        // Compiled code lets a stack buffer outlive its iteration, so one that may be carried out is spared.
        let scoped =
            has_alloca && op.results.iter().all(|&result| self.func.values.ty(result).as_memref().is_none());
        let outer = self.innermost_loop.replace(self.current.0);
        if scoped {
            self.emit(Instruction::EnterScope);
        }
        self.region(&op.regions[0], results, false);
        if scoped {
            self.emit(Instruction::LeaveScope);
        }
        self.innermost_loop = outer;
        ops.len().max(1) as u32
    }

    fn conditional(&mut self, op: &'m Op, test: impl FnOnce(Label) -> Instruction<'m>) {
        let (otherwise, end) = (self.labels(1), self.labels(1));
        self.emit(test(otherwise));
        self.region(&op.regions[0], &op.results, true);
        let alternative = op.regions.get(1).filter(|region| !region.blocks.is_empty());
        if alternative.is_some() {
            self.emit(Instruction::Jump(end));
        }
        self.bind(otherwise);
        if let Some(region) = alternative {
            self.region(region, &op.results, true);
        }
        self.bind(end);
    }

    /// The forwarded values pass through the results on their way to the second region.
    fn while_loop(&mut self, op: &'m Op) {
        let (before, after) = (&op.regions[0], &op.regions[1]);
        let (start, exit) = (self.labels(1), self.labels(1));
        self.copy(&op.operands, &before.blocks[0].arguments);
        self.bind(start);
        self.region(before, &op.results, true);
        if let Some(&condition) = before.blocks[0].ops.last().and_then(|last| last.operands.first()) {
            self.emit(Instruction::Branch { condition, otherwise: exit });
        }
        self.copy(&op.results, &after.blocks[0].arguments);
        self.region(after, &before.blocks[0].arguments, true);
        self.emit(Instruction::Jump(start));
        self.bind(exit);
    }

    fn index_switch(&mut self, op: &'m Op) {
        let (first, end) = (self.labels(op.regions.len()), self.labels(1));
        self.emit(Instruction::Switch { first });
        for (arm, region) in (first.0..).zip(&op.regions) {
            self.bind(Label(arm));
            self.region(region, &op.results, true);
            self.emit(Instruction::Jump(end));
        }
        self.bind(end);
    }
}

/// Whether a sequential loop may have enough trips for a strip.
fn may_be_long(op: &Op) -> bool {
    let OpKind::Affine(AffineOp::For(range)) = &op.kind else { return true };
    match (&range.lower.results[..], &range.upper.results[..]) {
        ([AffineExpr::Const(lower)], [AffineExpr::Const(upper)]) => {
            upper.saturating_sub(*lower) >= range.step.saturating_mul(LEAST_TRIPS as i64)
        }
        _ => true,
    }
}
