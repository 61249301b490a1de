//! What the text of a program says about the inputs that are worth trying.

use affirun_interp::{Interpreter, StubKind, Stubs};
use affirun_ir::{
    AffineBinary, AffineExpr, AffineMap, AffineOp, CfOp, Compute, Extent, FloatType, Func, FuncOp, Global,
    Literal, MemRefOp, Op, OpKind, ScfOp, TensorOp, Text, Type, Value, VectorOp, Visibility,
};
use rustc_hash::FxHashSet;

use crate::number::{Number, integer};

/// How a function uses its arguments.
pub(super) struct Uses {
    /// For each argument, whether it may bound a loop, choose a branch or a cell, divide or shift.
    pub steers: Vec<bool>,
    /// For each argument, whether it may do more than feed arithmetic and choose a branch.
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
        let is_unranked = |ty: &Type| matches!(ty, Type::MemRef(_) | Type::Tensor(_)) && ty.shape().is_none();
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
            measuring |= match &op.kind {
                OpKind::Compute(..) | OpKind::Cf(_) | OpKind::Scf(ScfOp::If | ScfOp::IndexSwitch(_)) => 0,
                OpKind::Call(FuncOp::Call(_) | FuncOp::CallIndirect) | OpKind::Scf(ScfOp::While) => {
                    steered_by
                }
                OpKind::Scf(ScfOp::For { .. }) => from(&op.operands[..3]),
                _ => steering_operands(op)
                    .iter()
                    .filter(|&&it| *func.values.ty(it) == Type::Index)
                    .fold(0, |set, it| set | origins[it.index()]),
            };
            let all = from(&op.operands);
            used |= all;
            match &op.kind {
                OpKind::Compute(..) => op.results.iter().for_each(|result| origins[result.index()] = all),
                OpKind::MemRef(MemRefOp::Cast) | OpKind::Tensor(TensorOp::Cast) => {
                    let shape = func.values.ty(op.results[0]).shape().map(<[_]>::to_vec);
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
        OpKind::Tensor(TensorOp::Insert | TensorOp::Splat) => &op.operands[1..],
        OpKind::Structured(_) | OpKind::Tensor(TensorOp::Yield) => &[],
        OpKind::Vector(VectorOp::Broadcast) => &[],
        _ => &op.operands,
    }
}

/// The numbers that programs mention. Behaviour changes at these, so inputs are drawn near them.
#[derive(Default)]
pub(crate) struct Constants {
    /// Those that something is compared with, and then those that bound a loop. None comes twice.
    pub(super) sizes: Vec<i64>,
    /// Every scalar constant, and the first of each dense one.
    pub(super) scalars: Vec<Number>,
    /// The sizes at which a tile, a vector, a buffer or a narrow type ends, from the least up.
    pub tiles: Vec<i64>,
    /// The steps of loops.
    pub steps: Vec<i64>,
}

/// The functions that a call of one may run, that one first, each with the prefix of its module's names.
pub(crate) fn reachable<'a>(
    program: &'a Interpreter<'a>,
    name: &'a str,
    func: &'a Func,
) -> Vec<(&'a str, &'a Func)> {
    let (mut found, mut visited) = (vec![(name.rfind("::").map_or("", |end| &name[..end + 2]), func)], 0);
    while let Some(&(prefix, func)) = found.get(visited) {
        func.body.walk(&mut |op| {
            if let OpKind::Call(FuncOp::Call(callee) | FuncOp::Constant(callee)) = &op.kind
                && found.iter().all(|(_, known)| known.name != *callee)
                && let Some((_, callee)) =
                    program.functions().find(|(name, _)| name.strip_prefix(prefix) == Some(callee))
            {
                found.push((prefix, callee));
            }
        });
        visited += 1;
    }
    found
}

/// The globals that some functions use, each with its full name and whether its first contents are an input.
pub(crate) fn globals<'a>(
    program: &'a Interpreter<'a>,
    functions: &[(&str, &Func)],
) -> Vec<(&'a Text, &'a Global, bool)> {
    let mut names = FxHashSet::default();
    for (prefix, func) in functions {
        func.body.walk(&mut |op| {
            if let OpKind::MemRef(MemRefOp::GetGlobal(name)) = &op.kind {
                names.insert(format!("{prefix}{name}"));
            }
        });
    }
    program.globals().filter(|(name, ..)| names.contains(&***name)).collect()
}

/// The elided tensor constants of some functions, each by its name as an input, with its type of scalar.
pub(crate) fn elided(functions: &[(&str, &Func)]) -> Vec<(Text, Type)> {
    let mut found = Vec::new();
    for (_, func) in functions {
        func.body.walk(&mut |op| {
            if let OpKind::Constant(_, Literal::Opaque(text)) = &op.kind {
                let ty = func.values.ty(op.results[0]);
                add(
                    &mut found,
                    (affirun_interp::elided_name(text, ty).into(), ty.element().unwrap_or(ty).clone()),
                );
            }
        });
    }
    found
}

/// Each built-in stub or clock that some functions call, with each type of scalar that it gives.
pub(crate) fn stubs(
    program: &Interpreter<'_>,
    functions: &[(&str, &Func)],
    stubs: &Stubs,
) -> Vec<(Text, Type)> {
    let exposed = program
        .globals()
        .filter(|(_, global, _)| global.visibility == Visibility::Public && !global.constant);
    let exposed: Vec<&Type> = exposed.map(|(_, global, _)| &global.ty).collect();
    let mut found = Vec::new();
    each_stub_call(functions, stubs, |func, op, name, kind| {
        let handed =
            op.operands.iter().map(|&operand| func.values.ty(operand)).filter(|ty| ty.as_memref().is_some());
        let written = handed.chain(exposed.iter().copied()).filter(|_| kind != StubKind::Read);
        for ty in op.results.iter().map(|&result| func.values.ty(result)).chain(written) {
            let lane = ty.element().unwrap_or(ty).lane();
            lane.bits().into_iter().for_each(|_| add(&mut found, (name.clone(), lane.clone())));
        }
    });
    found
}

/// Each buffer or tensor that a built-in stub returns: the callee, the result's number and its type.
pub(crate) fn returned(functions: &[(&str, &Func)], stubs: &Stubs) -> Vec<(Text, usize, Type)> {
    let mut found = Vec::new();
    each_stub_call(functions, stubs, |func, op, name, _| {
        for (number, ty) in op.results.iter().map(|&result| func.values.ty(result)).enumerate() {
            if matches!(ty, Type::MemRef(_) | Type::Tensor(_)) {
                add(&mut found, (name.clone(), number, ty.clone()));
            }
        }
    });
    found
}

fn each_stub_call(
    functions: &[(&str, &Func)],
    stubs: &Stubs,
    mut visit: impl FnMut(&Func, &Op, &Text, StubKind),
) {
    for (_, func) in functions {
        func.body.walk(&mut |op| {
            let name = match &op.kind {
                OpKind::Call(FuncOp::Call(name)) if functions.iter().all(|(_, it)| it.name != *name) => name,
                OpKind::Unknown(unknown) => &unknown.name,
                _ => return,
            };
            if let Some(kind) = stubs.kind(name).or(stubs.is_clock(name).then_some(StubKind::Read)) {
                visit(func, op, name, kind);
            }
        });
    }
}

/// For each value of a function, whether it is computed from constants alone.
fn constant_values(func: &Func) -> Vec<bool> {
    let mut is_constant = vec![false; func.values.len()];
    func.body.walk(&mut |op| {
        if let OpKind::Constant(..)
        | OpKind::Compute(..)
        | OpKind::Affine(AffineOp::Apply(_) | AffineOp::Min(_) | AffineOp::Max(_)) = op.kind
        {
            let are_constant = op.operands.iter().all(|operand| is_constant[operand.index()]);
            op.results.iter().for_each(|result| is_constant[result.index()] = are_constant);
        }
    });
    is_constant
}

/// Whether a branch or a bound of a function may depend on anything but its constants.
pub(crate) fn is_steered(func: &Func) -> bool {
    let (is_constant, mut is_steered) = (constant_values(func), false);
    func.body.walk(&mut |op| {
        let deciding = match &op.kind {
            _ if measures(op)
                && !op.regions.is_empty()
                && !matches!(op.kind, OpKind::Affine(AffineOp::If(_) | AffineOp::Parallel(_))) =>
            {
                &op.operands[..op.operands.len().saturating_sub(op.results.len())]
            }
            OpKind::Cf(_) | OpKind::Scf(ScfOp::Condition) => &op.operands,
            _ if op.regions.is_empty() => &[][..],
            _ => &op.operands,
        };
        is_steered |= deciding.iter().any(|operand| !is_constant[operand.index()]);
    });
    is_steered
}

/// Whether at least half of what a function returns is the same for every input.
pub(crate) fn returns_constants(func: &Func) -> bool {
    let (is_constant, [block]) = (constant_values(func), &func.body.blocks[..]) else { return false };
    let results = block.ops.last().map_or(&[][..], |end| &end.operands);
    2 * results.iter().filter(|result| is_constant[result.index()]).count() >= results.len().max(1)
}

/// Whether an op has a bound or an affine expression.
pub(crate) fn measures(op: &Op) -> bool {
    matches!(
        op.kind,
        OpKind::Affine(_)
            | OpKind::Vector(VectorOp::CreateMask)
            | OpKind::Scf(ScfOp::For { .. } | ScfOp::Parallel | ScfOp::Forall(_))
    )
}

impl Constants {
    /// The most that are kept of each kind.
    const MAX: usize = 64;

    pub fn of<'a>(functions: impl IntoIterator<Item = &'a Func>) -> Self {
        let (mut found, mut bounds) = (Self::default(), Vec::new());
        functions.into_iter().for_each(|func| found.visit(func, &mut bounds));
        bounds.into_iter().for_each(|bound| add(&mut found.sizes, bound));
        let indices = found.scalars.iter().filter(|number| *number.ty() == Type::Index);
        found.tiles.extend(indices.map(|number| number.to(&Type::Index) as i64));
        found.tiles.extend(found.sizes.iter().chain(&found.steps).chain(&[256]));
        found.tiles.retain(|tile| (4..=1 << 21).contains(tile));
        found.tiles.sort_unstable();
        found.tiles.dedup();
        found
    }

    fn visit(&mut self, func: &Func, bounds: &mut Vec<i64>) {
        use Compute::{CmpI, DivSI, DivUI, IndexCmp, MaxSI, MaxUI, MinSI, MinUI, RemSI, RemUI};
        let mut known = vec![None; func.values.len()];
        func.body.walk(&mut |op| {
            for ty in op.results.iter().map(|&result| func.values.ty(result)) {
                let lanes = ty.as_vector().into_iter().flat_map(|vector| &vector.shape);
                let sizes = ty.shape().into_iter().flatten().flatten();
                // A count that passes through a narrow type breaks past the last whole number of that.
                let ends: &[i64] = match *ty.lane() {
                    Type::Int(width @ 4..=20) => &[1 << (width - 1), 1 << width],
                    Type::Float(FloatType::F16) => &[2048],
                    _ => &[],
                };
                lanes.chain(sizes).chain(ends).for_each(|&size| add(&mut self.tiles, size));
            }
            match &op.kind {
                OpKind::Affine(AffineOp::For(range)) => add(&mut self.steps, range.step),
                OpKind::Affine(AffineOp::Parallel(ranges)) => self.steps.extend(&ranges.steps),
                OpKind::Scf(ScfOp::Forall(ranges)) => self.steps.extend(ranges.strides.iter().flatten()),
                OpKind::Scf(ScfOp::For { .. } | ScfOp::Parallel) => {
                    self.steps
                        .extend(op.operands.iter().skip(2).filter_map(|operand| known[operand.index()]));
                }
                _ => {}
            }
            let constant_operands = op.operands.iter().filter_map(|operand| known[operand.index()]);
            match &op.kind {
                OpKind::Constant(_, Literal::Scalar(bits)) => {
                    let ty = func.values.ty(op.results[0]);
                    known[op.results[0].index()] = is_integer(ty).then(|| integer(ty, *bits));
                    ty.bits().into_iter().for_each(|_| add(&mut self.scalars, Number::new(ty, Some(*bits))));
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
                    map.results.iter().for_each(|expr| add(&mut self.tiles, largest_constant(expr)));
                }
                OpKind::Constant(_, Literal::Dense(elements)) => {
                    let ty = func.values.ty(op.results[0]).scalar();
                    let first = elements.bits.iter().take(2).filter(|_| ty.bits().is_some());
                    first.for_each(|&bits| add(&mut self.scalars, Number::new(ty, Some(bits))));
                }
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
