//! Plans for vectorizing a loop: each value of its body becomes a column, with a row for each trip of a batch.
//!
//! A loop has a plan if its body is only scalar arithmetic, and accesses that move by a fixed stride.
//! Whether a plan may be followed is known only when the loop runs.

use affirun_ir::{AffineBinary, AffineExpr, Compute, Flags};
use rustc_hash::FxHashMap;

use super::formula::Formula;
use super::quicken::{Access, Computation, Quick, Subscript};
use crate::OpId;
use crate::code::{Register, Repeat};

/// The most trips in one batch.
pub(super) const BATCH: usize = 256;
pub(super) const MOST_OPS: usize = 256;
const MOST_STREAMS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Column(usize);

/// How a trip ends.
#[derive(Clone, Copy)]
pub(super) enum Latch {
    Repeat(Repeat),
    /// With `step` added to the variable, by a jump to a block that tests it against `bound`.
    Jump {
        header: usize,
        step: Register,
        bound: Register,
    },
}

pub(super) struct Plan {
    pub latch: Latch,
    pub variable: Register,
    /// What a trip costs.
    pub steps: u32,
    /// Where each column starts in one array of values. A value that is carried from trip to trip starts one
    /// place before the column that computes its successor, so that no copying is needed to carry it.
    starts: Vec<usize>,
    /// The ops whose results change by a fixed amount from trip to trip. A few trips show them all.
    /// Those that do not change are left in their registers by the trip before.
    pub linear: Vec<Quick>,
    /// The registers that are read, and that no load and no op on columns has given their value.
    pub inputs: Vec<(Register, Column)>,
    pub streams: Vec<Stream>,
    /// The registers that a trip leaves for the next, with their values at its end.
    pub carried: Vec<(Register, Column)>,
    /// The ops that need nothing from an earlier trip.
    pub independent: Vec<Computation<Column>>,
    pub recurrent: Vec<Computation<Column>>,
}

/// The accesses of the body that spell their cell alike.
pub(super) struct Stream {
    pub access: Access,
    /// Whether its subscripts depend on the loop's variable.
    pub moves: bool,
    /// What the cell holds as a trip begins, if that is read; and as the trip ends, if it is written.
    pub before: Option<Column>,
    pub after: Option<Column>,
    /// The last op that writes it, or else the first that reads it.
    pub op: OpId,
}

impl Plan {
    /// The plan of a sequential loop with this body, if it can have one.
    pub fn new(latch: Latch, variable: Register, steps: u32, body: Vec<(Quick, OpId)>) -> Option<Self> {
        let (starts, linear, inputs, streams, carried, independent, recurrent) = Default::default();
        let plan =
            Plan { latch, variable, steps, starts, linear, inputs, streams, carried, independent, recurrent };
        let copied = body
            .iter()
            .filter_map(|it| if let Quick::Copy { to, .. } = it.0 { Some((to, None)) } else { None });
        let motions = copied.chain([(variable, Some(true))]).collect();
        let (written, computations, linear, twins) = Default::default();
        let mut planner = Planner { plan, motions, written, computations, linear, twins };
        body.into_iter().try_for_each(|(instruction, op)| planner.add(instruction, op))?;
        planner.finish()
    }

    #[inline(always)]
    pub fn start(&self, column: Column) -> usize {
        self.starts[column.0]
    }

    /// How many values the array of columns holds.
    pub fn room(&self) -> usize {
        self.starts.len() * (BATCH + 1)
    }

    fn column(&mut self) -> Column {
        self.starts.push(self.room() + 1);
        Column(self.starts.len() - 1)
    }

    fn input(&self, register: Register) -> Option<Column> {
        Some(self.inputs.iter().find(|input| input.0 == register)?.1)
    }
}

/// Whether a value depends on the loop's variable; `None` if it changes in any way but linearly.
type Motion = Option<bool>;

struct Planner {
    plan: Plan,
    /// Those of the registers that the loop writes.
    motions: FxHashMap<Register, Motion>,
    /// What the body has so far put in each register that is not linear.
    written: FxHashMap<Register, Column>,
    computations: Vec<Computation<Column>>,
    /// The linear ops, each with its result and whether that moves.
    linear: Vec<(Quick, Register, bool)>,
    /// For a linear op that repeats an earlier one, the result of that. Lowering spells a subscript anew for each access.
    twins: FxHashMap<Register, Register>,
}

impl Planner {
    fn read(&mut self, register: Register) -> Column {
        self.written.get(&register).copied().or_else(|| self.plan.input(register)).unwrap_or_else(|| {
            let column = self.plan.column();
            self.plan.inputs.push((register, column));
            column
        })
    }

    fn motion(&self, register: Register) -> Motion {
        self.motions.get(&register).copied().unwrap_or(Some(false))
    }

    fn motion_of(&self, expr: &AffineExpr, formula: &Formula) -> Motion {
        match expr {
            AffineExpr::Const(_) => Some(false),
            AffineExpr::Dim(dim) => self.motion(formula.inputs[*dim as usize]),
            AffineExpr::Symbol(symbol) => self.motion(formula.inputs[(formula.dims + symbol) as usize]),
            AffineExpr::Binary(operator, operands) => combined(
                *operator,
                self.motion_of(&operands[0], formula)?,
                self.motion_of(&operands[1], formula)?,
            ),
        }
    }

    /// The result of an instruction and whether it moves, if it is linear.
    fn linear(&self, instruction: &Quick) -> Option<(Register, bool)> {
        match instruction {
            Quick::Constant { result, .. } => Some((*result, false)),
            Quick::Apply(formula, result) => Some((*result, self.motion_of(&formula.expr, formula)?)),
            &Quick::Compute(Computation { operation, operands: [a, b, c], result, .. }) => {
                let operator = match (operation.op, operation.result.bits()) {
                    _ if operation.flags.contains(Flags::NUW) => AffineBinary::Mod,
                    (Compute::AddI | Compute::SubI, 64) => AffineBinary::Add,
                    (Compute::MulI, 64) => AffineBinary::Mul,
                    _ => AffineBinary::Mod,
                };
                Some((result, combined(operator, self.motion(a)?, self.motion(b)? | self.motion(c)?)?))
            }
            _ => None,
        }
    }

    fn add(&mut self, mut instruction: Quick, op: OpId) -> Option<()> {
        instruction.visit_operands(|it| *it = self.twins.get(it).copied().unwrap_or(*it));
        if let Some((register, moves)) = self.linear(&instruction) {
            // What does not wrap in the first trip or the last does not between them.
            if let (Quick::Compute(Computation { operation, .. }), true) = (&mut instruction, moves) {
                operation.flags = Flags::NSW;
            }
            self.motions.insert(register, Some(moves));
            match self.linear.iter().find(|earlier| gives_the_same(&earlier.0, &instruction)) {
                Some(earlier) => _ = self.twins.insert(register, earlier.1),
                None => self.linear.push((instruction, register, moves)),
            }
            return Some(());
        }
        let (register, column) = match instruction {
            Quick::Compute(Computation { operation, arity, operands, result: register }) => {
                let (operands, result) = (operands.map(|operand| self.read(operand)), self.plan.column());
                self.computations.push(Computation { operation, arity, operands, result });
                (register, result)
            }
            Quick::Copy { from, to } => {
                let column = self.read(from);
                self.plan.carried.push((to, column));
                (to, column)
            }
            Quick::Load(register, access) => {
                let number = self.stream(*access, op)?;
                let Stream { before, after, .. } = self.plan.streams[number];
                let column = after.or(before).unwrap_or_else(|| self.plan.column());
                self.plan.streams[number].before = before.or(after.is_none().then_some(column));
                (register, column)
            }
            Quick::Store(register, access) => {
                let (number, column) = (self.stream(*access, op)?, self.read(register));
                (self.plan.streams[number].after, self.plan.streams[number].op) = (Some(column), op);
                return Some(());
            }
            _ => return None,
        };
        self.motions.insert(register, None);
        self.written.insert(register, column);
        Some(())
    }

    /// The number of an access's stream.
    fn stream(&mut self, access: Access, op: OpId) -> Option<usize> {
        if let Some(number) = self.plan.streams.iter().position(|stream| stream.access == access) {
            return Some(number);
        }
        let moves = access.subscripts.iter().try_fold(false, |any, subscript| match subscript {
            Subscript::Offset(offset) => Some(any | self.motion(offset.register)?),
            Subscript::Formula(formula) => Some(any | self.motion_of(&formula.expr, formula)?),
        })?;
        self.plan.streams.push(Stream { access, moves, before: None, after: None, op });
        Some(self.plan.streams.len() - 1).filter(|&number| number < MOST_STREAMS)
    }

    /// Ties each carried value to its successor, and sets apart the ops that depend on one.
    fn finish(self) -> Option<Plan> {
        if let Latch::Jump { step, bound, .. } = self.plan.latch
            && [step, bound].map(|it| self.motion(it)) != [Some(false); 2]
        {
            return None;
        }
        let Self { mut plan, computations, linear, .. } = self;
        plan.linear.extend(linear.into_iter().filter_map(|(op, _, moves)| moves.then_some(op)));
        let cells =
            plan.streams.iter().filter(|stream| !stream.moves).map(|stream| (stream.before, stream.after));
        let registers = plan.carried.iter().map(|&(register, after)| (plan.input(register), Some(after)));
        let ties: Vec<_> = cells.chain(registers).filter_map(|(before, after)| before.zip(after)).collect();
        let mut is_recurrent = vec![false; plan.starts.len()];
        for (number, &(before, after)) in ties.iter().enumerate() {
            // The place before the successor's column holds the first value, so it cannot be shared.
            if ties[..number].iter().any(|tie| tie.1 == after)
                || computations.iter().all(|it| it.result != after)
            {
                return None;
            }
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

fn gives_the_same(one: &Quick, other: &Quick) -> bool {
    match (one, other) {
        (Quick::Constant { bits: one, .. }, Quick::Constant { bits: other, .. }) => one == other,
        (Quick::Apply(one, _), Quick::Apply(other, _)) => one == other,
        (Quick::Compute(one), Quick::Compute(other)) => {
            (one.operation, one.operands) == (other.operation, other.operands)
        }
        _ => false,
    }
}

fn combined(operator: AffineBinary, left: bool, right: bool) -> Motion {
    match (operator, left, right) {
        (_, false, false) => Some(false),
        (AffineBinary::Add, ..) | (AffineBinary::Mul, true, false) | (AffineBinary::Mul, false, true) => {
            Some(true)
        }
        _ => None,
    }
}
