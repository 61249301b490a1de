//! What fusion is measured by: the nests and temporaries of a module.

use std::iter::Sum;

use affirun_ir::{AffineExpr, AffineOp, FuncOp, MemRefOp, Module, Op, OpKind};

/// What a dynamic size counts as.
const DYNAMIC_SIZE: i64 = 8;

/// The loop nests and temporaries of a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Census {
    /// The affine loops that stand in no other. A loop of one iteration around others counts as those.
    pub nests: usize,
    /// The bytes of every `alloc` and `alloca`, each counted once.
    pub temporary_bytes: u64,
}

impl Census {
    /// Counts in every function of the module and of those nested in it.
    pub fn of(module: &Module) -> Self {
        let parts = module.ops.iter().map(|op| match &op.kind {
            OpKind::Module(inner) => Self::of(inner),
            OpKind::Func(func) => {
                let mut temporary_bytes = 0;
                func.body.walk(&mut |op| {
                    if is_allocation(op) {
                        temporary_bytes +=
                            func.values.ty(op.results[0]).bytes(Some(DYNAMIC_SIZE)).unwrap_or(0);
                    }
                });
                Self {
                    nests: func.body.blocks.iter().flat_map(|block| &block.ops).map(nests).sum(),
                    temporary_bytes,
                }
            }
            _ => Self::default(),
        });
        parts.sum()
    }
}

impl Sum for Census {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            nests: sum.nests + part.nests,
            temporary_bytes: sum.temporary_bytes.saturating_add(part.temporary_bytes),
        })
    }
}

fn nests(op: &Op) -> usize {
    let inner = || {
        op.regions
            .iter()
            .flat_map(|region| &region.blocks)
            .flat_map(|block| &block.ops)
            .map(nests)
            .sum::<usize>()
    };
    match &op.kind {
        OpKind::Affine(AffineOp::For(range)) => match (&range.lower.results[..], &range.upper.results[..]) {
            ([AffineExpr::Const(lower)], [AffineExpr::Const(upper)])
                if (1..=range.step).contains(&upper.saturating_sub(*lower)) =>
            {
                inner().max(1)
            }
            _ => 1,
        },
        OpKind::Affine(AffineOp::Parallel(_)) => 1,
        _ => inner(),
    }
}

fn is_allocation(op: &Op) -> bool {
    matches!(op.kind, OpKind::MemRef(MemRefOp::Alloc | MemRefOp::Alloca))
}

/// The module with the buffers that its uncalled functions allocate at their top level made arguments.
/// Tests of compilers often compute into local buffers, and so have nothing to observe until then.
pub fn lift_allocations(module: &Module) -> Module {
    let mut called = Vec::new();
    for func in module.funcs() {
        func.body.walk(&mut |op| {
            if let OpKind::Call(FuncOp::Call(name) | FuncOp::Constant(name)) = &op.kind {
                called.push(name.clone());
            }
        });
    }
    let mut lifted = module.clone();
    for func in lifted.funcs_mut().filter(|func| func.has_body() && !called.contains(&func.name)) {
        let entry = &mut func.body.blocks[0];
        for buffer in entry.ops.extract_if(.., |op| is_allocation(op)).map(|op| op.results[0]) {
            entry.arguments.push(buffer);
            func.ty.inputs.push(func.values.ty(buffer).clone());
        }
        if !func.argument_attributes.is_empty() {
            func.argument_attributes.resize(func.ty.inputs.len(), Vec::new());
        }
    }
    lifted
}
