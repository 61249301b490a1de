//! A hash of what a module says, which printing it anew does not change.
//!
//! MLIR renames values, folds affine expressions and reorders their operands as it parses. So values count
//! by order of definition, and an affine expression by what it gives at a few points.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

use affirun_ir::{
    AffineExpr, AffineMap, AffineOp, FuncOp, MemRefOp, Module, Op, OpKind, Region, Value, Values,
};
use rustc_hash::FxHasher;

const POINTS: u64 = 3;

pub(crate) fn of(module: &Module) -> u64 {
    let mut shape = Shape::new(&module.values);
    module.ops.iter().for_each(|op| shape.op(op));
    shape.hasher.finish()
}

struct Shape<'a> {
    values: &'a Values,
    numbers: Vec<u64>,
    defined: u64,
    hasher: FxHasher,
}

/// So that any op's data can be hashed, by its `Debug` form.
impl Write for Shape<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.add(text);
        Ok(())
    }
}

impl<'a> Shape<'a> {
    fn new(values: &'a Values) -> Self {
        Self { values, numbers: vec![0; values.len()], defined: 0, hasher: FxHasher::default() }
    }

    fn add(&mut self, part: impl Hash) {
        part.hash(&mut self.hasher);
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values {
            self.defined += 1;
            self.numbers[value.index()] = self.defined;
            self.add(self.values.ty(value));
        }
    }

    fn uses(&mut self, values: &[Value]) {
        values.iter().for_each(|value| self.add(self.numbers[value.index()]));
    }

    fn region(&mut self, region: &Region) {
        for block in &region.blocks {
            self.define(&block.arguments);
            block.ops.iter().for_each(|op| self.op(op));
            self.add(block.ops.len());
        }
    }

    fn op(&mut self, op: &Op) {
        // A schedule is printed anew, or erased once it has run, and neither changes the program.
        if op.name().starts_with("transform.") {
            return;
        }
        self.add(op.name());
        match &op.kind {
            OpKind::Module(module) => self.add(of(module)),
            OpKind::Func(func) => {
                let mut body = Shape::new(&func.values);
                body.region(&func.body);
                self.add((&func.name, body.hasher.finish()));
            }
            OpKind::Constant(_, literal @ affirun_ir::Literal::Scalar(_)) => self.add(literal),
            OpKind::Compute(compute, flags) => self.add((compute, flags)),
            OpKind::Call(FuncOp::Call(name)) | OpKind::MemRef(MemRefOp::GetGlobal(name)) => self.add(name),
            OpKind::Affine(_) | OpKind::Global(_) | OpKind::Constant(..) => {}
            kind => _ = write!(self, "{kind:?}"),
        }
        match &op.kind {
            OpKind::Affine(affine) => self.affine(affine, &op.operands),
            _ => self.uses(&op.operands),
        }
        op.regions.iter().for_each(|region| self.region(region));
        self.define(&op.results);
    }

    fn affine(&mut self, op: &AffineOp, operands: &[Value]) {
        match op {
            AffineOp::For(range) => {
                let [lower, upper, inits] = range.split(operands);
                self.map(&range.lower, lower);
                self.map(&range.upper, upper);
                self.add(range.step);
                self.uses(inits);
            }
            AffineOp::Parallel(ranges) => {
                let (lower, upper) = operands.split_at(ranges.lower.inputs());
                self.map(&ranges.lower, lower);
                self.map(&ranges.upper, upper);
                self.add(&ranges.steps);
            }
            AffineOp::If(set) => {
                set.constraints.iter().for_each(|constraint| self.expr(&constraint.expr, set.dims, operands));
            }
            AffineOp::Apply(map)
            | AffineOp::Min(map)
            | AffineOp::Max(map)
            | AffineOp::Load(map)
            | AffineOp::Store(map)
            | AffineOp::VectorLoad(map)
            | AffineOp::VectorStore(map)
            | AffineOp::Prefetch(map, _) => {
                let (others, inputs) = operands.split_at(operands.len() - map.inputs());
                self.uses(others);
                self.map(map, inputs);
            }
            _ => self.uses(operands),
        }
    }

    fn map(&mut self, map: &AffineMap, operands: &[Value]) {
        map.results.iter().for_each(|expr| self.expr(expr, map.dims, operands));
    }

    fn expr(&mut self, expr: &AffineExpr, dims: u32, operands: &[Value]) {
        for point in 0..POINTS {
            let input = |index: u32| {
                let number = self.numbers[operands[index as usize].index()];
                fastrand::Rng::with_seed(number * POINTS + point).i64(1..1000)
            };
            let result = evaluate(expr, dims, &input);
            self.add(result);
        }
    }
}

fn evaluate(expr: &AffineExpr, dims: u32, input: &impl Fn(u32) -> i64) -> Option<i64> {
    match expr {
        AffineExpr::Const(constant) => Some(*constant),
        AffineExpr::Dim(index) => Some(input(*index)),
        AffineExpr::Symbol(index) => Some(input(dims + index)),
        AffineExpr::Binary(operator, operands) => {
            operator.evaluate(evaluate(&operands[0], dims, input)?, evaluate(&operands[1], dims, input)?)
        }
    }
}
