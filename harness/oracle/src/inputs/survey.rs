//! What the text of a program says about the inputs that are worth trying.

use affirun_ir::{
    AffineBinary, AffineExpr, AffineMap, AffineOp, CfOp, Compute, Extent, Func, FuncOp, Literal, MemRefOp,
    Module, Op, OpKind, ScfOp, Type, Value, VectorOp,
};

use crate::number::{Number, integer};

/// How a function uses its arguments.
pub(super) struct Uses {
    /// For each argument, whether it may bound a loop, choose a branch or a cell, divide or shift.
    pub steers: Vec<bool>,
    /// For each argument, whether it may do more than feed arithmetic and choose a branch of an `scf.if`.
    pub measures: Vec<bool>,
    /// The scalars that no op uses.
    pub unused: Vec<usize>,
    /// For each unranked argument, the shape that it is first cast to.
    pub casts: Vec<(usize, Vec<Extent>)>,
}

impl Uses {
    pub fn of(func: &Func) -> Self {
        let none = vec![false; func.ty.inputs.len()];
        let mut uses = Self { steers: none.clone(), measures: none, unused: Vec::new(), casts: Vec::new() };
        let is_unranked = |ty: &Type| ty.as_memref().is_some_and(|memref| memref.shape.is_none());
        if !func.ty.inputs.iter().any(|ty| ty.bits().is_some() || is_unranked(ty)) {
            return uses;
        }
        // Each value's set of the arguments that it is computed from; those past the 64th share bits.
        let mut origins = vec![0_u64; func.values.len()];
        let arguments = &func.body.blocks[0].arguments;
        for (number, argument) in arguments.iter().enumerate() {
            origins[argument.index()] = 1 << (number % 64);
        }
        let (mut steering, mut measuring, mut used) = (0, 0, 0);
        func.body.walk(&mut |op| {
            let from = |values: &[Value]| values.iter().fold(0, |set, value| set | origins[value.index()]);
            let steered_by = from(steering_operands(op));
            steering |= steered_by;
            if !matches!(op.kind, OpKind::Compute(..) | OpKind::Scf(ScfOp::If)) {
                measuring |= steered_by;
            }
            let all = from(&op.operands);
            used |= all;
            match &op.kind {
                OpKind::Compute(..) => op.results.iter().for_each(|result| origins[result.index()] = all),
                OpKind::MemRef(MemRefOp::Cast) => {
                    let shape =
                        func.values.ty(op.results[0]).as_memref().and_then(|memref| memref.shape.clone());
                    uses.casts
                        .extend(arguments.iter().position(|&argument| argument == op.operands[0]).zip(shape));
                }
                _ => {}
            }
        });
        for (number, ty) in func.ty.inputs.iter().enumerate() {
            if ty.bits().is_some() && used >> (number % 64) & 1 == 0 {
                uses.unused.push(number);
            }
            uses.measures[number] = measuring >> (number % 64) & 1 == 1;
            uses.steers[number] = *ty == Type::Index && !uses.unused.contains(&number)
                || is_integer(ty) && steering >> (number % 64) & 1 == 1;
        }
        uses
    }
}

fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Index | Type::Int(_))
}

/// The operands of an op that are more than data passing through it.
fn steering_operands(op: &Op) -> &[Value] {
    use Compute::{CmpI, DivSI, DivUI, IndexCmp, RemSI, RemUI, ShLI, ShRSI, ShRUI};
    match &op.kind {
        OpKind::Compute(CmpI(_) | IndexCmp(_), _) => &op.operands,
        OpKind::Compute(DivSI | DivUI | RemSI | RemUI | ShLI | ShRSI | ShRUI, _) => &op.operands[1..],
        OpKind::Compute(..) | OpKind::Call(FuncOp::Return) | OpKind::Affine(AffineOp::Yield) => &[],
        OpKind::Affine(AffineOp::Store(_)) | OpKind::MemRef(MemRefOp::Store) => &op.operands[1..],
        OpKind::Vector(VectorOp::Broadcast) => &[],
        _ => &op.operands,
    }
}

/// The numbers that programs mention. Behaviour changes at these, so inputs are drawn near them.
#[derive(Default)]
pub(crate) struct Constants {
    /// Those that something is compared with, and then those that bound a loop. None comes twice.
    pub(super) sizes: Vec<i64>,
    /// Every scalar constant.
    pub(super) scalars: Vec<Number>,
    /// The largest static size of a buffer or view, or constant of a subscript. A tile or a ring ends there.
    pub(super) room: i64,
}

impl Constants {
    /// The most that are kept of each kind.
    const MAX: usize = 64;

    /// Those of each function, and of the functions of its module that it calls.
    pub fn of<'a>(functions: impl IntoIterator<Item = (&'a Module, &'a Func)>) -> Self {
        let (mut found, mut bounds) = (Self::default(), Vec::new());
        for (module, func) in functions {
            let (mut callees, mut visited) = (Vec::new(), 0);
            found.visit(func, &mut bounds, &mut callees);
            while let Some(&name) = callees.get(visited) {
                module
                    .func(name)
                    .into_iter()
                    .for_each(|callee| found.visit(callee, &mut bounds, &mut callees));
                visited += 1;
            }
        }
        bounds.into_iter().for_each(|bound| add(&mut found.sizes, bound));
        found
    }

    fn visit<'a>(&mut self, func: &'a Func, bounds: &mut Vec<i64>, callees: &mut Vec<&'a str>) {
        use Compute::{CmpI, DivSI, DivUI, IndexCmp, MaxSI, MaxUI, MinSI, MinUI, RemSI, RemUI};
        let mut known = vec![None; func.values.len()];
        func.body.walk(&mut |op| {
            let constant_operands = op.operands.iter().filter_map(|operand| known[operand.index()]);
            match &op.kind {
                OpKind::Constant(_, Literal::Scalar(bits)) => {
                    let ty = func.values.ty(op.results[0]);
                    known[op.results[0].index()] = is_integer(ty).then(|| integer(ty, *bits));
                    add(&mut self.scalars, Number::new(ty, Some(*bits)));
                }
                OpKind::Compute(CmpI(_) | IndexCmp(_) | MinSI | MaxSI | MinUI | MaxUI, _) => {
                    constant_operands.for_each(|constant| add(&mut self.sizes, constant));
                }
                OpKind::Affine(AffineOp::If(set)) => {
                    set.constraints.iter().for_each(|constraint| add_expr(&mut self.sizes, &constraint.expr));
                    constant_operands.for_each(|constant| add(&mut self.sizes, constant));
                }
                OpKind::Affine(AffineOp::Min(map) | AffineOp::Max(map)) => add_map(&mut self.sizes, map),
                OpKind::Scf(ScfOp::IndexSwitch(cases)) => {
                    cases.iter().for_each(|&case| add(&mut self.sizes, case))
                }
                OpKind::Cf(CfOp::Switch(switch)) => {
                    switch.cases.iter().for_each(|&(case, _)| add(&mut self.sizes, case as i64));
                }
                OpKind::Affine(AffineOp::For(range)) => {
                    [&range.lower, &range.upper].into_iter().for_each(|map| add_map(bounds, map));
                    constant_operands.chain([range.step]).for_each(|constant| add(bounds, constant));
                }
                OpKind::Affine(AffineOp::Parallel(ranges)) => {
                    [&ranges.lower, &ranges.upper].into_iter().for_each(|map| add_map(bounds, map));
                    constant_operands
                        .chain(ranges.steps.iter().copied())
                        .for_each(|constant| add(bounds, constant));
                }
                OpKind::Affine(AffineOp::Load(map) | AffineOp::Store(map)) => {
                    self.room = map.results.iter().map(largest_constant).fold(self.room, i64::max);
                }
                OpKind::MemRef(_) => {
                    let made = op.results.first().and_then(|&result| func.values.ty(result).as_memref());
                    let sizes = made.and_then(|memref| memref.shape.as_ref()).into_iter().flatten().flatten();
                    self.room = sizes.copied().fold(self.room, i64::max);
                }
                OpKind::Call(FuncOp::Call(callee)) => add(callees, callee),
                OpKind::Affine(AffineOp::Apply(map)) => add_map(bounds, map),
                OpKind::Scf(ScfOp::For { .. } | ScfOp::Parallel)
                | OpKind::Compute(DivSI | DivUI | RemSI | RemUI, _) => {
                    constant_operands.for_each(|constant| add(bounds, constant));
                }
                _ => {}
            }
        });
    }
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if list.len() < Constants::MAX && !list.contains(&item) {
        list.push(item);
    }
}

fn add_map(list: &mut Vec<i64>, map: &AffineMap) {
    map.results.iter().for_each(|expr| add_expr(list, expr));
}

fn largest_constant(expr: &AffineExpr) -> i64 {
    match expr {
        AffineExpr::Const(constant) => *constant,
        AffineExpr::Binary(_, operands) => largest_constant(&operands[0]).max(largest_constant(&operands[1])),
        AffineExpr::Dim(_) | AffineExpr::Symbol(_) => 0,
    }
}

/// Adds the sizes of an expression's constants: `s0 - 8 >= 0` turns at 8.
fn add_expr(list: &mut Vec<i64>, expr: &AffineExpr) {
    match expr {
        AffineExpr::Const(constant) => add(list, constant.saturating_abs()),
        AffineExpr::Binary(AffineBinary::Mul, operands) if operands[1] == AffineExpr::Const(-1) => {
            add_expr(list, &operands[0]);
        }
        AffineExpr::Binary(_, operands) => operands.iter().for_each(|operand| add_expr(list, operand)),
        AffineExpr::Dim(_) | AffineExpr::Symbol(_) => {}
    }
}
