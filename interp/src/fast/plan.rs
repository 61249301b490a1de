//! Plans for vectorizing a loop: each value of its body becomes a column, with a row for each trip of a batch.
//!
//! A loop has a plan if its body is only scalar arithmetic, and accesses that move by a fixed stride.
//! Whether a plan may be followed is known only when the loop runs.

use affirun_ir::{AffineBinary, AffineExpr};
use rustc_hash::FxHashMap;

use super::quicken::{Access, Computation, Formula, Quick, Subscript};
use crate::code::{Register, Repeat};

/// The most trips in one batch.
pub(super) const BATCH: usize = 256;
pub(super) const MOST_OPS: usize = 256;
const MOST_STREAMS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Column(usize);

pub(super) struct Plan {
    pub repeat: Repeat,
    /// Where each column starts in one array of values. A value that is carried from trip to trip starts one
    /// place before the column that computes its successor, so that no copying is needed to carry it.
    starts: Vec<usize>,
    pub inputs: Vec<(Input, Column)>,
    pub streams: Vec<Stream>,
    /// The registers that a trip leaves for the next, with their values at its end.
    pub carried: Vec<(Register, Column)>,
    /// The ops that need nothing from an earlier trip.
    pub independent: Vec<Computation<Column>>,
    pub recurrent: Vec<Computation<Column>>,
}

/// A value that no load and no computation of the body gives.
#[derive(Clone, Copy)]
pub(super) enum Input {
    Register(Register),
    Constant(u64),
}

/// The accesses of the body that spell their cell alike.
pub(super) struct Stream {
    pub access: Access,
    /// Whether the loop's variable is among its subscripts.
    pub moves: bool,
    /// What the cell holds as a trip begins, if that is read; and as the trip ends, if it is written.
    pub before: Option<Column>,
    pub after: Option<Column>,
}

impl Plan {
    /// The plan of a sequential loop with this body, if it can have one.
    pub fn new(repeat: Repeat, mut body: impl Iterator<Item = Quick>) -> Option<Self> {
        let (starts, inputs, streams, carried, independent, recurrent) = Default::default();
        let plan = Plan { repeat, starts, inputs, streams, carried, independent, recurrent };
        let mut planner = Planner { plan, written: FxHashMap::default(), computations: Vec::new() };
        body.try_for_each(|instruction| planner.add(instruction))?;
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

    fn input(&mut self, input: Input) -> Column {
        let column = self.column();
        self.inputs.push((input, column));
        column
    }

    /// The column of a register as a trip begins, if that is read.
    fn before(&self, register: Register) -> Option<Column> {
        Some(self.inputs.iter().find(|input| matches!(input.0, Input::Register(it) if it == register))?.1)
    }
}

struct Planner {
    plan: Plan,
    /// What the body has so far put in each register.
    written: FxHashMap<Register, Column>,
    computations: Vec<Computation<Column>>,
}

impl Planner {
    fn read(&mut self, register: Register) -> Column {
        let known = self.written.get(&register).copied().or_else(|| self.plan.before(register));
        known.unwrap_or_else(|| self.plan.input(Input::Register(register)))
    }

    fn add(&mut self, instruction: Quick) -> Option<()> {
        let (register, column) = match instruction {
            Quick::Constant { result, bits } => (result, self.plan.input(Input::Constant(bits))),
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
                let number = self.stream(*access)?;
                let Stream { before, after, .. } = self.plan.streams[number];
                let column = after.or(before).unwrap_or_else(|| self.plan.column());
                self.plan.streams[number].before = before.or(after.is_none().then_some(column));
                (register, column)
            }
            Quick::Store(register, access) => {
                let number = self.stream(*access)?;
                self.plan.streams[number].after = Some(self.read(register));
                return Some(());
            }
            _ => return None,
        };
        self.written.insert(register, column);
        Some(())
    }

    /// The number of an access's stream.
    fn stream(&mut self, access: Access) -> Option<usize> {
        let streams = &mut self.plan.streams;
        let number = streams.iter().position(|stream| stream.access == access).unwrap_or_else(|| {
            streams.push(Stream { access, moves: false, before: None, after: None });
            streams.len() - 1
        });
        (number < MOST_STREAMS).then_some(number)
    }

    /// Ties each carried value to its successor, and sets apart the ops that depend on one.
    fn finish(self) -> Option<Plan> {
        let Self { mut plan, written, computations } = self;
        let variable = plan.repeat.variable;
        let is_variable = |register| (!written.contains_key(&register)).then_some(register == variable);
        for stream in &mut plan.streams {
            for subscript in &stream.access.subscripts {
                stream.moves |= match subscript {
                    Subscript::Offset(offset) => is_variable(offset.register)?,
                    Subscript::Formula(formula) => moves(&formula.expr, formula, &is_variable)?,
                };
            }
        }
        let cells =
            plan.streams.iter().filter(|stream| !stream.moves).map(|stream| (stream.before, stream.after));
        let registers = plan.carried.iter().map(|&(register, after)| (plan.before(register), Some(after)));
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

/// Whether a subscript depends on the loop's variable; `None` if it changes in any way but linearly.
fn moves(expr: &AffineExpr, of: &Formula, is_variable: &impl Fn(Register) -> Option<bool>) -> Option<bool> {
    let (operator, operands) = match expr {
        AffineExpr::Const(_) => return Some(false),
        AffineExpr::Dim(dim) => return is_variable(of.inputs[*dim as usize]),
        AffineExpr::Symbol(symbol) => return is_variable(of.inputs[(of.dims + symbol) as usize]),
        AffineExpr::Binary(operator, operands) => (operator, operands),
    };
    match (operator, moves(&operands[0], of, is_variable)?, moves(&operands[1], of, is_variable)?) {
        (_, false, false) => Some(false),
        (AffineBinary::Add, ..) | (AffineBinary::Mul, true, false) | (AffineBinary::Mul, false, true) => {
            Some(true)
        }
        _ => None,
    }
}
