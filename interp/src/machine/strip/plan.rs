//! Plans for running a long innermost loop in strips: each op for many trips at once, on columns of values.
//!
//! A loop has a plan if its body is only scalar arithmetic, and accesses that move by a fixed stride.
//! Whether a plan may be followed is known only when the loop runs.

use affirun_ir::{
    AffineBinary, AffineExpr, AffineMap, AffineOp, Literal, MemRefOp, Op, OpKind, ScfOp, Value, Values,
};
use rustc_hash::FxHashMap;

use crate::format::Format;
use crate::scalar::Operation;

/// The most trips in one strip.
pub(super) const STRIP: usize = 256;
const MOST_OPS: usize = 256;
const MOST_STREAMS: usize = 32;

/// One value of the body, for each trip of a strip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Column(usize);

#[derive(Debug)]
pub(super) struct Plan<'m> {
    pub variable: Value,
    /// The steps of one trip.
    pub steps: u32,
    /// Where each column starts in one array of values. A value that is carried from trip to trip starts one
    /// place before the column that computes its successor, so that no copying is needed to carry it.
    starts: Vec<usize>,
    pub inputs: Vec<(Input, Column)>,
    pub streams: Vec<Stream<'m>>,
    pub iter_args: Vec<IterArg>,
    /// The ops that need nothing from an earlier trip.
    pub independent: Vec<Computation>,
    pub recurrent: Vec<Computation>,
}

/// A value that no load and no computation of the body gives.
#[derive(Clone, Copy, Debug)]
pub(super) enum Input {
    Variable,
    Outside(Value),
    Constant(u64),
}

/// The accesses of the body that spell their cell alike.
#[derive(Debug)]
pub(super) struct Stream<'m> {
    /// The memref, and then the indices or the inputs of the map.
    pub operands: &'m [Value],
    pub map: Option<&'m AffineMap>,
    /// Whether the loop's variable is among its subscripts.
    pub moves: bool,
    /// What the cell holds as a trip begins, if that is read; and as the trip ends, if it is written.
    pub before: Option<Column>,
    pub after: Option<Column>,
}

#[derive(Debug)]
pub(super) struct IterArg {
    pub value: Value,
    pub before: Column,
    pub after: Column,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Computation {
    pub operation: Operation,
    /// An op with fewer than three operands repeats its last.
    pub operands: [Column; 3],
    pub result: Column,
}

impl Plan<'_> {
    #[inline(always)]
    pub fn start(&self, column: Column) -> usize {
        self.starts[column.0]
    }

    /// How many values the array of columns holds.
    pub fn room(&self) -> usize {
        self.starts.len() * (STRIP + 1)
    }
}

struct Planner<'m> {
    values: &'m Values,
    plan: Plan<'m>,
    columns: FxHashMap<Value, Column>,
    /// The values that the body defines, its variable aside.
    local: Vec<Value>,
    computations: Vec<Computation>,
}

/// The plan of a sequential loop, if it can have one.
pub(super) fn plan<'m>(values: &'m Values, op: &'m Op) -> Option<Plan<'m>> {
    let body = op.body();
    let ((&variable, carried), (last, ops)) = (body.arguments.split_first()?, body.ops.split_last()?);
    let is_fit = ops.len() <= MOST_OPS
        && matches!(last.kind, OpKind::Affine(AffineOp::Yield) | OpKind::Scf(ScfOp::Yield))
        && Format::of_scalar(values.ty(variable)) == Some(Format::Index)
        && carried.iter().all(|&value| Format::of_scalar(values.ty(value)).is_some());
    if !is_fit {
        return None;
    }
    let (starts, inputs, streams, iter_args, independent, recurrent) = Default::default();
    let steps = body.ops.len() as u32;
    let plan = Plan { variable, steps, starts, inputs, streams, iter_args, independent, recurrent };
    let (columns, local, computations) = Default::default();
    let mut planner = Planner { values, plan, columns, local, computations };
    let before: Vec<Column> = carried.iter().map(|&value| planner.define(value)).collect();
    ops.iter().try_for_each(|op| planner.op(op))?;
    for ((&value, before), &next) in carried.iter().zip(before).zip(&last.operands) {
        let after = planner.column(next);
        planner.plan.iter_args.push(IterArg { value, before, after });
    }
    planner.finish()
}

impl<'m> Planner<'m> {
    fn new_column(&mut self) -> Column {
        self.plan.starts.push(self.plan.room() + 1);
        Column(self.plan.starts.len() - 1)
    }

    fn bind(&mut self, value: Value, column: Column) {
        self.local.push(value);
        self.columns.insert(value, column);
    }

    fn define(&mut self, value: Value) -> Column {
        let column = self.new_column();
        self.bind(value, column);
        column
    }

    /// The column of an operand.
    fn column(&mut self, value: Value) -> Column {
        if let Some(&column) = self.columns.get(&value) {
            return column;
        }
        let column = self.new_column();
        let input = if value == self.plan.variable { Input::Variable } else { Input::Outside(value) };
        self.plan.inputs.push((input, column));
        self.columns.insert(value, column);
        column
    }

    fn op(&mut self, op: &'m Op) -> Option<()> {
        match &op.kind {
            OpKind::Constant(_, Literal::Scalar(bits)) => {
                let constant =
                    Input::Constant(bits & Format::of_scalar(self.values.ty(op.results[0]))?.mask());
                let column = self.define(op.results[0]);
                self.plan.inputs.push((constant, column));
                Some(())
            }
            OpKind::Compute(..) => {
                let operation = Operation::of_scalars(op, self.values)?;
                let operands = [0, 1, 2].map(|i| self.column(op.operands[i.min(op.operands.len() - 1)]));
                let result = self.define(op.results[0]);
                self.computations.push(Computation { operation, operands, result });
                Some(())
            }
            OpKind::Affine(AffineOp::Load(map)) => self.load(op, Some(map)),
            OpKind::MemRef(MemRefOp::Load) => self.load(op, None),
            OpKind::Affine(AffineOp::Store(map)) => self.store(op, Some(map)),
            OpKind::MemRef(MemRefOp::Store) => self.store(op, None),
            _ => None,
        }
    }

    fn load(&mut self, op: &'m Op, map: Option<&'m AffineMap>) -> Option<()> {
        Format::of_scalar(self.values.ty(op.results[0]))?;
        let number = self.stream(&op.operands, map)?;
        let Stream { before, after, .. } = self.plan.streams[number];
        match after.or(before) {
            Some(latest) => self.bind(op.results[0], latest),
            None => self.plan.streams[number].before = Some(self.define(op.results[0])),
        }
        Some(())
    }

    fn store(&mut self, op: &'m Op, map: Option<&'m AffineMap>) -> Option<()> {
        Format::of_scalar(self.values.ty(op.operands[0]))?;
        let number = self.stream(&op.operands[1..], map)?;
        self.plan.streams[number].after = Some(self.column(op.operands[0]));
        Some(())
    }

    /// The number of an access's stream.
    fn stream(&mut self, operands: &'m [Value], map: Option<&'m AffineMap>) -> Option<usize> {
        let streams = &mut self.plan.streams;
        if let Some(number) = streams.iter().position(|it| it.operands == operands && it.map == map) {
            return Some(number);
        }
        if streams.len() == MOST_STREAMS || operands.iter().any(|operand| self.local.contains(operand)) {
            return None;
        }
        let is_variable = |input: u32| operands[1 + input as usize] == self.plan.variable;
        let moves = match map {
            Some(map) => (map.results.iter())
                .try_fold(false, |any, expr| Some(any | moves(expr, map.dims, &is_variable)?))?,
            None => operands.contains(&self.plan.variable),
        };
        streams.push(Stream { operands, map, moves, before: None, after: None });
        Some(streams.len() - 1)
    }

    /// Ties each carried value to its successor, and sets apart the ops that depend on one.
    fn finish(self) -> Option<Plan<'m>> {
        let Self { mut plan, computations, .. } = self;
        let cells = plan.streams.iter().filter(|stream| !stream.moves);
        let cells = cells.filter_map(|stream| stream.before.zip(stream.after));
        let mut is_recurrent = vec![false; plan.starts.len()];
        let mut successors = Vec::new();
        for (before, after) in cells.chain(plan.iter_args.iter().map(|arg| (arg.before, arg.after))) {
            // The place before the successor's column holds the first value, so it cannot be shared.
            if successors.contains(&after) || computations.iter().all(|it| it.result != after) {
                return None;
            }
            successors.push(after);
            plan.starts[before.0] = plan.starts[after.0] - 1;
            is_recurrent[before.0] = true;
        }
        for computation in computations {
            let recurs = computation.operands.iter().any(|operand| is_recurrent[operand.0]);
            is_recurrent[computation.result.0] = recurs;
            if recurs { &mut plan.recurrent } else { &mut plan.independent }.push(computation);
        }
        Some(plan)
    }
}

/// Whether a subscript depends on the loop's variable; `None` if it does so other than linearly.
fn moves(expr: &AffineExpr, dims: u32, is_variable: &impl Fn(u32) -> bool) -> Option<bool> {
    let (operator, operands) = match expr {
        AffineExpr::Const(_) => return Some(false),
        AffineExpr::Dim(dim) => return Some(is_variable(*dim)),
        AffineExpr::Symbol(symbol) => return Some(is_variable(dims + symbol)),
        AffineExpr::Binary(operator, operands) => (operator, operands),
    };
    match (operator, moves(&operands[0], dims, is_variable)?, moves(&operands[1], dims, is_variable)?) {
        (_, false, false) => Some(false),
        (AffineBinary::Add, ..) | (AffineBinary::Mul, true, false) | (AffineBinary::Mul, false, true) => {
            Some(true)
        }
        _ => None,
    }
}
