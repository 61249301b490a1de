//! What a program has that could trip a loop transform. In a reduced program, each of these is essential.

use affirun_ir::{
    AffineBinary, AffineExpr, AffineOp, Func, FuncOp, MemRefOp, Module, Op, OpKind, Region, Value, VectorOp,
};
use affirun_reduce::affine_maps;
use enumset::{EnumSet, EnumSetType};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

macro_rules! traits {
    ($($variant:ident = $name:literal, $phrase:literal;)*) => {
        /// In the order in which they are likely to be the cause when a program has several.
        #[derive(Debug, PartialOrd, Ord, Hash, Serialize, Deserialize, EnumSetType)]
        #[enumset(serialize_repr = "list")]
        pub(crate) enum Trait {
            $(#[serde(rename = $name)] $variant),*
        }

        impl Trait {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }

            pub fn phrase(self) -> &'static str {
                match self {
                    $(Self::$variant => $phrase),*
                }
            }
        }
    };
}

traits! {
    AliasedArguments = "aliased-arguments", "arguments that a caller in the module makes overlap";
    CallInLoop = "call-in-loop", "a call inside a loop";
    CallThroughAlias = "call-through-alias", "a call that is handed a cast or view";
    Call = "call", "a call between loops";
    ChosenBuffer = "chosen-buffer", "a buffer that comes out of a select, region or call";
    GlobalTwice = "global-twice", "a global that is fetched twice";
    View = "view", "a buffer reached through a cast or view";
    Copy = "copy", "a memref.copy";
    Free = "free", "a memref.dealloc";
    ReturnedBuffer = "returned-buffer", "a buffer that is returned";
    PlainAccess = "plain-access", "a load or store that is not affine";
    Vector = "vector", "a vector access";
    Scf = "scf", "an scf region";
    Parallel = "parallel", "an affine.parallel";
    IterArgs = "iter-args", "a loop with iter_args";
    SemiAffine = "semi-affine", "a semi-affine subscript";
    Guard = "guard", "an affine.if";
    EmptyLoop = "empty-loop", "a loop that never runs";
    Step = "step", "a loop with a step";
    Symbol = "symbol", "a symbolic bound or subscript";
    VaryingBound = "varying-bound", "a bound that depends on an outer loop";
    Division = "division", "a subscript with a division or mod";
    LooseAccess = "loose-access", "a load or store outside the loops";
    Recurrence = "recurrence", "a nest that reads other cells of the buffer that it writes";
    Reduction = "reduction", "a nest that accumulates in memory";
    Update = "update", "a nest that updates cells in place";
    Overwrite = "overwrite", "a nest that writes what an earlier one read";
    Rewrite = "rewrite", "two nests that write one buffer";
    SeveralStores = "several-stores", "a nest with several stores";
    Stride = "stride", "a strided subscript";
    Imperfect = "imperfect", "an imperfect nest";
}

impl Trait {
    /// Whether it is a way to touch memory that an analysis of affine accesses does not see.
    pub fn hides_an_effect(self) -> bool {
        self <= Self::PlainAccess
    }
}

pub(crate) type Traits = EnumSet<Trait>;

pub(crate) fn traits_of(module: &Module) -> Traits {
    let of_func = |func| {
        let (traits, roots, varying, globals, accesses) = Default::default();
        let mut survey = Survey { module, func, traits, roots, varying, globals, accesses, nest: 0 };
        survey.region(&func.body, 0);
        survey.finish()
    };
    module.funcs().flat_map(of_func).collect()
}

struct Access {
    /// Which run of loops, one inside the other, it stands in.
    nest: usize,
    buffer: Value,
    writes: bool,
    /// Whether some loop around it leaves its subscripts as they are.
    repeats: bool,
    subscripts: Vec<AffineExpr>,
}

struct Survey<'a> {
    module: &'a Module,
    func: &'a Func,
    traits: Traits,
    /// For each cast or view, the buffer that it is of.
    roots: FxHashMap<Value, Value>,
    /// Induction variables, and what is computed from them.
    varying: Vec<Value>,
    globals: Vec<&'a str>,
    accesses: Vec<Access>,
    nest: usize,
}

impl<'a> Survey<'a> {
    fn add(&mut self, member: Trait, holds: bool) {
        self.traits.extend(holds.then_some(member));
    }

    fn is_buffer(&self, value: Value) -> bool {
        self.func.values.ty(value).as_memref().is_some()
    }

    fn root(&self, buffer: Value) -> Value {
        self.roots.get(&buffer).copied().unwrap_or(buffer)
    }

    fn region(&mut self, region: &'a Region, depth: usize) {
        for block in &region.blocks {
            let is_loop =
                |op: &&Op| matches!(op.kind, OpKind::Affine(AffineOp::For(_) | AffineOp::Parallel(_)));
            let loops = block.ops.iter().filter(is_loop).count();
            self.add(Trait::Imperfect, depth > 0 && loops > 0 && block.ops.len() > 2);
            for op in &block.ops {
                self.op(op, depth);
                let is_nest = is_loop(&op) && (depth == 0 || loops > 1);
                self.nest += usize::from(is_nest);
                op.regions.iter().for_each(|inner| self.region(inner, depth + usize::from(is_loop(&op))));
                self.nest += usize::from(is_nest);
            }
        }
    }

    fn op(&mut self, op: &'a Op, depth: usize) {
        let gives_buffer = op.results.iter().any(|&result| self.is_buffer(result));
        let found = match &op.kind {
            OpKind::Affine(affine) => return self.affine(op, affine, depth),
            OpKind::Call(FuncOp::Return) if op.operands.iter().any(|&used| self.is_buffer(used)) => {
                Trait::ReturnedBuffer
            }
            OpKind::Call(FuncOp::Return) => return,
            OpKind::Compute(..) | OpKind::Scf(_) | OpKind::Call(_) if gives_buffer => Trait::ChosenBuffer,
            OpKind::Call(_) | OpKind::Unknown(_) => self.call(op, depth),
            OpKind::Scf(_) => Trait::Scf,
            OpKind::MemRef(MemRefOp::Alloc | MemRefOp::Alloca) => return,
            OpKind::MemRef(MemRefOp::GetGlobal(name)) if self.globals.contains(&&**name) => {
                Trait::GlobalTwice
            }
            OpKind::MemRef(MemRefOp::GetGlobal(name)) => return self.globals.push(name),
            OpKind::MemRef(MemRefOp::Copy | MemRefOp::Clone) => Trait::Copy,
            OpKind::MemRef(MemRefOp::Dealloc) => Trait::Free,
            OpKind::MemRef(MemRefOp::Load | MemRefOp::Store | MemRefOp::AtomicRmw(_))
            | OpKind::Vector(
                VectorOp::Load | VectorOp::Store | VectorOp::TransferRead(_) | VectorOp::TransferWrite(_),
            ) => Trait::PlainAccess,
            OpKind::MemRef(_) if gives_buffer => {
                self.roots.insert(op.results[0], self.root(op.operands[0]));
                Trait::View
            }
            _ => return,
        };
        self.add(found, true);
    }

    fn call(&self, op: &Op, depth: usize) -> Trait {
        let buffers: Vec<Value> = op.operands.iter().copied().filter(|&used| self.is_buffer(used)).collect();
        let roots: Vec<Value> = buffers.iter().map(|&buffer| self.root(buffer)).collect();
        let has_body = matches!(&op.kind, OpKind::Call(FuncOp::Call(name)) if self.module.func(name).is_some_and(Func::has_body));
        if has_body && (1..roots.len()).any(|at| roots[..at].contains(&roots[at])) {
            Trait::AliasedArguments
        } else if depth > 0 {
            Trait::CallInLoop
        } else if roots != buffers {
            Trait::CallThroughAlias
        } else {
            Trait::Call
        }
    }

    fn affine(&mut self, op: &Op, affine: &AffineOp, depth: usize) {
        let maps = affine_maps(op);
        let inputs = || maps.iter().flat_map(|map| map.inputs.iter());
        let varies = inputs().any(|input| self.varying.contains(input));
        let has_symbol = inputs().any(|input| !self.varying.contains(input));
        self.add(Trait::Symbol, has_symbol);
        maps.iter().flat_map(|map| &map.exprs).for_each(|expr| self.expr(expr));
        let (buffer, writes) = match affine {
            AffineOp::Load(_) | AffineOp::VectorLoad(_) => (op.operands[0], false),
            AffineOp::Store(_) | AffineOp::VectorStore(_) => (op.operands[1], true),
            AffineOp::For(range) => {
                let bounds = (&range.lower.results[..], &range.upper.results[..]);
                let is_empty = matches!(bounds, ([AffineExpr::Const(lower)], [AffineExpr::Const(upper)]) if lower >= upper);
                self.add(Trait::EmptyLoop, is_empty);
                self.add(Trait::Step, range.step > 1);
                self.add(Trait::VaryingBound, varies);
                self.add(Trait::IterArgs, !op.results.is_empty());
                return self.varying.push(op.body().arguments[0]);
            }
            AffineOp::Parallel(_) => {
                self.add(Trait::Parallel, true);
                return self.varying.extend(&op.body().arguments);
            }
            AffineOp::If(_) => return self.add(Trait::Guard, true),
            _ => return self.varying.extend(op.results.iter().filter(|_| varies)),
        };
        self.add(Trait::Vector, matches!(affine, AffineOp::VectorLoad(_) | AffineOp::VectorStore(_)));
        self.add(Trait::LooseAccess, depth == 0);
        // Each value gets a dimension of its own, so that two accesses' subscripts can be compared.
        let mut by_value =
            |leaf: &AffineExpr| AffineExpr::Dim(maps[0].input(leaf).map_or(0, |input| input.index() as u32));
        let subscripts = maps[0].exprs.iter().map(|expr| expr.substitute(&mut by_value)).collect();
        self.accesses.push(Access {
            nest: self.nest,
            buffer: self.root(buffer),
            writes,
            repeats: inputs().count() < depth,
            subscripts,
        });
    }

    fn expr(&mut self, expr: &AffineExpr) {
        let AffineExpr::Binary(operator, operands) = expr else { return };
        let constant = operands.iter().rev().find_map(|operand| match operand {
            AffineExpr::Const(constant) => Some(constant.unsigned_abs()),
            _ => None,
        });
        match (operator, constant) {
            (AffineBinary::Add, _) => {}
            (_, None) => self.add(Trait::SemiAffine, true),
            (AffineBinary::Mul, Some(factor)) => self.add(Trait::Stride, factor > 1),
            _ => self.add(Trait::Division, true),
        }
        operands.iter().for_each(|operand| self.expr(operand));
    }

    fn finish(mut self) -> Traits {
        for (at, later) in self.accesses.iter().enumerate() {
            for earlier in &self.accesses[..at] {
                let (same_nest, same_buffer) = (earlier.nest == later.nest, earlier.buffer == later.buffer);
                let found = match (earlier.writes, later.writes) {
                    (true, true) if same_nest => Trait::SeveralStores,
                    _ if !same_buffer => continue,
                    (true, true) => Trait::Rewrite,
                    (false, false) => continue,
                    _ if same_nest && earlier.subscripts != later.subscripts => Trait::Recurrence,
                    (false, true) if same_nest && later.repeats => Trait::Reduction,
                    (false, true) if same_nest => Trait::Update,
                    (false, true) => Trait::Overwrite,
                    (true, false) => continue,
                };
                self.traits.insert(found);
            }
        }
        self.traits
    }
}
