//! The custom forms of computations and control flow, and the pieces that all custom forms share.

use super::piece::{Quoted, TypeOf, TypesOf};
use super::{Omit, Printer, Word};
use crate::syntax::{FASTMATH_FLAGS, OVERFLOW_FLAGS};
use crate::*;

impl<'a> Printer<'a> {
    /// Prints an op whose own structure is valid.
    pub(super) fn custom_op(&mut self, op: &'a Op) {
        if !matches!(op.kind, OpKind::Module(_)) {
            put!(self, op.name());
        }
        match &op.kind {
            OpKind::Module(module) => self.module(module, &op.attributes),
            OpKind::Func(func) => self.func(op, func),
            OpKind::Global(global) => self.global(op, global),
            OpKind::Constant(constant, literal) => self.constant(op, *constant, literal),
            OpKind::Poison | OpKind::Undef | OpKind::Unknown(_) => self.types(op, &op.results),
            OpKind::Compute(compute, flags) => self.compute(op, *compute, *flags),
            OpKind::Affine(kind) => self.affine_op(op, kind),
            OpKind::MemRef(kind) => self.memref_op(op, kind),
            OpKind::Vector(kind) => self.vector_op(op, kind),
            OpKind::Scf(kind) => self.scoped(|printer| printer.scf_op(op, kind)),
            OpKind::Cf(kind) => self.cf_op(op, kind),
            OpKind::Call(kind) => self.func_op(op, kind),
        }
    }

    fn constant(&mut self, op: &Op, constant: ConstantOp, literal: &Literal) {
        let ty = self.names.values.ty(op.results[0]);
        if constant == ConstantOp::Llvm {
            let (written, others): (Vec<_>, Vec<_>) =
                op.attributes.iter().cloned().partition(|(name, _)| &**name == "value");
            put!(self, "(");
            match written.first() {
                Some((_, value)) => put!(self, *value.0),
                None => self.literal(literal, ty),
            }
            put!(self, ")");
            self.attributes(&others);
            return put!(self, " : ", ty);
        }
        self.attributes(&op.attributes);
        put!(self, " ");
        match literal {
            Literal::Scalar(bits) if constant != ConstantOp::Arith => self.scalar(*bits, ty),
            _ => self.literal(literal, ty),
        }
    }

    fn compute(&mut self, op: &Op, compute: Compute, flags: Flags) {
        use Compute::*;
        let operands = &op.operands[..];
        match compute {
            IndexSizeOf => {}
            CmpI(predicate) => put!(self, " ", predicate.name(), ", ", operands),
            CmpF(predicate) => put!(self, " ", predicate.name(), ", ", operands),
            IndexCmp(predicate) => put!(self, " ", predicate.name(), "(", operands, ")"),
            TruncF(Some(rounding)) => put!(self, " ", operands, " ", rounding.name()),
            ClampF => put!(self, " ", operands[0], " to [", operands[1..], "]"),
            LlvmSMin | LlvmSMax | LlvmUMin | LlvmUMax => return self.call(op, operands),
            _ => put!(self, " ", operands),
        }
        self.flags(flags);
        match compute {
            _ if compute.is_cast() => self.conversion(op, " to "),
            _ if compute.name().starts_with("index.") => self.attributes(&op.attributes),
            Select if *self.names.values.ty(operands[0]) == Type::Int(1) => self.types(op, &op.results),
            Select | FPowI => self.types(op, &operands[..2]),
            AddUIExtended => self.types(op, &op.results),
            _ => self.types(op, &operands[..1]),
        }
    }

    pub(super) fn flags(&mut self, flags: Flags) {
        if flags == Flags::NONE {
            return;
        }
        put!(self, if flags.contains(Flags::EXACT) { " exact" } else { "" });
        self.flag_list(" overflow<", flags, OVERFLOW_FLAGS);
        self.flag_list(" fastmath<", flags, FASTMATH_FLAGS);
    }

    pub(super) fn flag_list(&mut self, open: &str, flags: Flags, spellings: &[(&str, Flags)]) {
        let set: Vec<_> =
            spellings.iter().filter(|(_, flag)| flags.contains(*flag)).map(|&(name, _)| name).collect();
        match set[..] {
            [] => {}
            ["fast", ..] => put!(self, open, "fast>"),
            _ => put!(self, open, set[..], ">"),
        }
    }

    fn func_op(&mut self, op: &Op, kind: &FuncOp) {
        match kind {
            FuncOp::Return => self.terminator(op),
            FuncOp::Call(callee) => {
                put!(self, " @", Word(callee));
                self.call(op, &op.operands);
            }
            FuncOp::CallIndirect => {
                put!(self, " ", op.operands[0]);
                self.call(op, &op.operands[1..]);
            }
            FuncOp::Constant(function) => {
                self.attributes(&op.attributes);
                put!(self, " @", Word(function), " : ", TypeOf(op.results[0]));
            }
        }
    }

    fn call(&mut self, op: &Op, arguments: &[Value]) {
        put!(self, "(", arguments, ")");
        self.attributes(&op.attributes);
        self.signature(arguments, &op.results);
    }

    fn scf_op(&mut self, op: &'a Op, kind: &ScfOp) {
        let operands = &op.operands[..];
        match kind {
            ScfOp::For { unsigned } => {
                put!(self, if *unsigned { " unsigned " } else { " " });
                self.define(op.body().arguments[0]);
                put!(
                    self,
                    op.body().arguments[0],
                    " = ",
                    operands[0],
                    " to ",
                    operands[1],
                    " step ",
                    operands[2]
                );
                self.iter_args(op, &operands[3..]);
                if *self.names.values.ty(operands[0]) != Type::Index {
                    put!(self, " : ", TypeOf(operands[0]));
                }
                self.body(op);
            }
            ScfOp::If => {
                put!(self, " ", operands[0]);
                self.branches(op);
            }
            ScfOp::While => self.scf_while(op),
            ScfOp::Condition => {
                put!(self, "(", operands[0], ")");
                self.attributes(&op.attributes);
                self.typed_operands(" ", &operands[1..], "");
            }
            ScfOp::Parallel => self.scf_parallel(op),
            ScfOp::Reduce | ScfOp::InParallel => {
                self.typed_operands("(", operands, ")");
                put!(self, if op.regions.is_empty() { "" } else { " " });
                let omit = if operands.is_empty() { Omit::Arguments } else { Omit::Nothing };
                self.separated(&op.regions, |printer, region| printer.region(region, omit));
                self.attributes(&op.attributes);
            }
            ScfOp::ReduceReturn => {
                put!(self, " ", operands);
                self.types(op, operands);
            }
            ScfOp::Forall(ranges) => {
                self.induction_variables(op);
                let mut dynamic = operands;
                for (separator, part) in
                    [(" = ", &ranges.offsets), (" to ", &ranges.sizes), (" step ", &ranges.strides)]
                {
                    put!(self, separator);
                    self.mixed("()", part, &mut dynamic);
                }
                self.body(op);
            }
            ScfOp::ExecuteRegion => {
                self.arrow_results(op);
                put!(self, " ");
                self.region(&op.regions[0], Omit::Nothing);
                self.attributes(&op.attributes);
            }
            ScfOp::IndexSwitch(cases) => self.scf_index_switch(op, cases),
            ScfOp::Yield => self.terminator(op),
        }
    }

    fn scf_while(&mut self, op: &'a Op) {
        self.scoped(|printer| {
            if !op.operands.is_empty() {
                put!(printer, " ");
                printer.assignments(&op.body().arguments, &op.operands);
            }
            printer.signature(&op.operands, &op.results);
            put!(printer, " ");
            printer.region(&op.regions[0], Omit::Arguments);
        });
        put!(self, " do ");
        self.region(&op.regions[1], Omit::Nothing);
        self.keyword_attributes(&op.attributes);
    }

    fn scf_parallel(&mut self, op: &'a Op) {
        let rank = op.body().arguments.len();
        let (ranges, initial) = op.operands.split_at(3 * rank);
        self.induction_variables(op);
        for (separator, part) in [" = (", " to (", " step ("].into_iter().zip(ranges.chunks(rank)) {
            put!(self, separator, part, ")");
        }
        if !initial.is_empty() {
            put!(self, " init (", initial, ")");
        }
        self.arrow_results(op);
        self.body(op);
    }

    fn scf_index_switch(&mut self, op: &'a Op, cases: &[i64]) {
        put!(self, " ", op.operands[0]);
        self.attributes(&op.attributes);
        if !op.results.is_empty() {
            put!(self, " -> ", TypesOf(&op.results));
        }
        for (case, region) in cases.iter().zip(&op.regions[1..]) {
            put!(self, " case ", case, " ");
            self.region(region, Omit::Arguments);
        }
        put!(self, " default ");
        self.region(&op.regions[0], Omit::Arguments);
    }

    fn cf_op(&mut self, op: &Op, kind: &CfOp) {
        let mut rest = op.operands.get(1..).unwrap_or_default();
        let mut successor = |printer: &mut Self, successor: &Successor| {
            put!(printer, successor.block);
            printer.typed_operands(
                "(",
                rest.split_off(..successor.operands as usize).unwrap_or_default(),
                ")",
            );
        };
        match kind {
            CfOp::Br(block) => {
                put!(self, " ", block);
                self.typed_operands("(", &op.operands, ")");
            }
            CfOp::CondBr(arms) => {
                put!(self, " ", op.operands[0], ", ");
                self.separated(arms, successor);
            }
            CfOp::Switch(switch) => {
                let ty = self.names.values.ty(op.operands[0]);
                put!(self, " ", op.operands[0], " : ", ty, ", [default: ");
                successor(self, &switch.default);
                for (case, target) in &switch.cases {
                    put!(self, ", ", if *ty == Type::Int(1) { *case as i64 } else { ty.signed(*case) }, ": ");
                    successor(self, target);
                }
                put!(self, "]");
            }
            CfOp::Assert(message) => put!(self, " ", op.operands[0], ", ", Quoted(message)),
        }
        self.attributes(&op.attributes);
    }

    /// ` {attributes} : type, type`.
    pub(super) fn types(&mut self, op: &Op, values: &[Value]) {
        self.attributes(&op.attributes);
        put!(self, " : ", TypesOf(values));
    }

    /// ` {attributes} : type separator type`, of the first operand and the result.
    pub(super) fn conversion(&mut self, op: &Op, separator: &str) {
        self.types(op, &op.operands[..1]);
        put!(self, separator, TypeOf(op.results[0]));
    }

    /// ` : (types) -> types`.
    pub(super) fn signature(&mut self, inputs: &[Value], results: &[Value]) {
        put!(self, " : (", TypesOf(inputs), ") -> ");
        let values = self.names.values;
        match *results {
            [only] if only.index() < values.len() => self.result_types(std::slice::from_ref(values.ty(only))),
            _ => put!(self, "(", TypesOf(results), ")"),
        }
    }

    /// `%a, %b : type, type` between two texts, unless there are no operands.
    fn typed_operands(&mut self, open: &str, operands: &[Value], close: &str) {
        if !operands.is_empty() {
            put!(self, open, operands, " : ", TypesOf(operands), close);
        }
    }

    pub(super) fn terminator(&mut self, op: &Op) {
        self.attributes(&op.attributes);
        self.typed_operands(" ", &op.operands, "");
    }

    /// `[1, %n]`: each `?` takes the next of `dynamic`.
    pub(super) fn mixed(&mut self, brackets: &str, extents: &[Extent], dynamic: &mut &[Value]) {
        put!(self, brackets[..1]);
        self.separated(extents, |printer, extent| match extent {
            Some(extent) => put!(printer, extent),
            None => put!(printer, dynamic.split_off(..1).unwrap_or_default()),
        });
        put!(self, brackets[1..]);
    }

    pub(super) fn arrow_results(&mut self, op: &Op) {
        if !op.results.is_empty() {
            put!(self, " -> (", TypesOf(&op.results), ")");
        }
    }

    fn assignments(&mut self, arguments: &[Value], initial: &[Value]) {
        put!(self, "(");
        self.separated(arguments.iter().zip(initial), |printer, (&argument, initial)| {
            printer.argument(argument);
            put!(printer, " = ", initial);
        });
        put!(self, ")");
    }

    pub(super) fn iter_args(&mut self, op: &Op, initial: &[Value]) {
        if !initial.is_empty() {
            put!(self, " iter_args");
            self.assignments(&op.body().arguments[1..], initial);
            self.arrow_results(op);
        }
    }

    pub(super) fn induction_variables(&mut self, op: &Op) {
        put!(self, " (");
        self.separated(&op.body().arguments, |printer, &argument| printer.argument(argument));
        put!(self, ")");
    }

    /// ` { ops } {attributes}`.
    pub(super) fn body(&mut self, op: &'a Op) {
        put!(self, " ");
        self.region(&op.regions[0], Omit::ArgumentsAndTerminator);
        self.attributes(&op.attributes);
    }

    pub(super) fn branches(&mut self, op: &'a Op) {
        self.arrow_results(op);
        for (separator, region) in [" ", " else "].into_iter().zip(&op.regions) {
            if !region.blocks.is_empty() {
                put!(self, separator);
                self.region(region, Omit::ArgumentsAndTerminator);
            }
        }
        self.attributes(&op.attributes);
    }
}
