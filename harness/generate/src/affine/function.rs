//! The function under construction: where ops go, and the values that they can use.

use affirun_ir::{
    AffineExpr, AffineMap, AffineOp, Block, Compute, ConstantOp, Func, FuncOp, FunctionType, Literal,
    MemRefOp, Op, OpKind, Region, Text, Type, Value, ValueList, Values, Visibility,
};
use smallvec::SmallVec;

use super::index::{Index, Span, Symbol};

#[derive(Default)]
pub(super) struct Function {
    pub values: Values,
    pub arguments: ValueList,
    /// The ops at the top of the function, whose results every later op can use.
    prologue: Vec<Op>,
    constants: Vec<(u64, Value)>,
    symbols: [Option<Value>; 3],
    /// The blocks that are open, outermost first.
    blocks: Vec<Vec<Op>>,
    /// Which of them the nests stand in.
    pub scope: usize,
    /// The induction variable of each numbered loop, once it is open.
    pub loops: Vec<Option<Value>>,
    /// The loops around the current scope.
    pub enclosing: Vec<Index>,
    /// Loop results and loaded values that are in sight.
    pub scalars: Vec<Value>,
    pub results: Vec<Value>,
    pub buffers: Vec<Buffer>,
    pub last_written: Option<BufferId>,
    pub last_read: Option<BufferId>,
    /// Whether its caller may pass overlapping buffers.
    pub arguments_overlap: bool,
    /// Whether it is called from inside the module.
    pub is_helper: bool,
}

/// A buffer's place in its function's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BufferId(pub usize);

/// A set of allocations. Two may share a bit, which only makes the generator more careful.
pub(super) type Roots = u64;

/// One span for each dimension.
pub(super) type Cells = SmallVec<[Span; 3]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Argument,
    /// Allocated in the scope of this depth, and not yet freed or returned.
    Heap(usize),
    Stack,
    Global(Text),
    /// Memory that the buffer has no say over.
    Borrowed,
}

/// A memref value, with what is known of the memory behind it.
#[derive(Clone)]
pub(super) struct Buffer {
    pub value: Value,
    pub element: Type,
    pub storage: Storage,
    pub roots: Roots,
    /// The cells that exist and are defined. All later accesses stay inside.
    pub defined: Cells,
    /// Whether no cell is undefined, so that it may be copied, viewed or handed out.
    pub filled: bool,
    pub writable: bool,
    /// Whether the caller sees what is written to it.
    pub observed: bool,
    /// Whether it was written and nothing has read it since.
    pub unread: bool,
    /// Whether the value is defined in the prologue.
    pub early: bool,
    /// The depth of the scope at whose end it goes out of use.
    pub scope: usize,
    pub live: bool,
}

/// Where an op is put.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// At the top of the function.
    Prologue,
    /// Before the nest that is being built.
    Scope,
    /// In the innermost open block.
    Here,
}

impl Function {
    pub fn new() -> Self {
        Self { blocks: vec![Vec::with_capacity(16)], ..Self::default() }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values.ty(value).clone()
    }

    pub fn argument(&mut self, ty: Type, name: &str) -> Value {
        let argument = self.values.add_named(ty, name);
        self.arguments.push(argument);
        argument
    }

    pub fn push(&mut self, place: Place, op: Op) {
        match place {
            Place::Prologue => self.prologue.push(op),
            Place::Scope => self.blocks[self.scope].push(op),
            Place::Here => self.blocks.last_mut().expect("the body is always open").push(op),
        }
    }

    /// Adds an op with one result.
    pub fn define(
        &mut self,
        place: Place,
        name: &str,
        kind: impl Into<OpKind>,
        operands: &[Value],
        ty: Type,
    ) -> Value {
        let result = self.values.add_named(ty, name);
        self.push(place, Op::new(kind, operands, &[result]));
        result
    }

    /// Adds an op without results.
    pub fn effect(&mut self, kind: impl Into<OpKind>, operands: &[Value]) {
        self.push(Place::Here, Op::new(kind, operands, &[]));
    }

    /// How many blocks are open inside the body.
    pub fn nesting(&self) -> usize {
        self.blocks.len() - 1
    }

    /// Makes the innermost open block the one that nests stand in, and gives the scope that was.
    pub fn enter_scope(&mut self) -> usize {
        let inner = self.nesting();
        std::mem::replace(&mut self.scope, inner)
    }

    /// Opens a block, and gives what [`Function::close`] needs to put the scalars out of sight again.
    pub fn open(&mut self) -> usize {
        self.blocks.push(Vec::with_capacity(8));
        self.scalars.len()
    }

    pub fn close(&mut self, opened: usize, arguments: &[Value], terminator: Op) -> Region {
        self.scalars.truncate(opened);
        let mut ops = self.blocks.pop().expect("a block is open");
        ops.push(terminator);
        Block { arguments: ValueList::from_slice(arguments), ops }.into()
    }

    /// Puts the open nest aside, so that [`Place::Here`] is before it until [`Function::resume`].
    pub fn suspend(&mut self) -> Vec<Vec<Op>> {
        self.blocks.split_off(self.scope + 1)
    }

    pub fn resume(&mut self, nest: Vec<Vec<Op>>) {
        self.blocks.extend(nest);
    }

    /// A scalar constant, shared by the whole function.
    pub fn constant(&mut self, ty: &Type, number: f64) -> Value {
        let bits = encode(ty, number);
        let known =
            self.constants.iter().find(|&&(other, value)| other == bits && self.values.ty(value) == ty);
        if let Some(&(_, value)) = known {
            return value;
        }
        let kind = OpKind::Constant(ConstantOp::Arith, Literal::Scalar(bits));
        let name = match ty {
            Type::Float(_) => "cst".into(),
            _ => format!("c{bits}"),
        };
        let value = self.define(Place::Prologue, &name, kind, &[], ty.clone());
        self.constants.push((bits, value));
        value
    }

    pub fn index_constant(&mut self, number: i64) -> Value {
        self.constant(&Type::Index, number as f64)
    }

    pub fn has_symbol(&self, symbol: Symbol) -> bool {
        self.symbols[symbol as usize].is_some()
    }

    /// The symbol's value; a new scalar argument unless it has one.
    pub fn symbol(&mut self, symbol: Symbol) -> Value {
        self.symbols[symbol as usize].unwrap_or_else(|| {
            let argument = self.argument(Type::Index, if symbol == Symbol::Shift { "shift" } else { "size" });
            self.clamp(symbol, argument)
        })
    }

    /// Makes `symbol` at most a dimension of `memref`.
    pub fn measure(&mut self, symbol: Symbol, memref: Value, dimension: usize) {
        let operands = [memref, self.index_constant(dimension as i64)];
        let size = self.define(Place::Prologue, "dim", MemRefOp::Dim, &operands, Type::Index);
        self.clamp(symbol, size);
    }

    /// The clamp is in `arith`, where a pass does not look for the range of a symbol.
    fn clamp(&mut self, symbol: Symbol, any: Value) -> Value {
        let (op, limit) = match symbol {
            Symbol::Shift => (Compute::RemUI, symbol.most() + 1),
            _ => (Compute::MinUI, symbol.most()),
        };
        let operands = [any, self.index_constant(limit)];
        let value = self.define(Place::Prologue, symbol.name(), op, &operands, Type::Index);
        self.symbols[symbol as usize] = Some(value);
        value
    }

    /// The map and operands that compute expressions over numbered loops and symbols.
    pub fn map(&mut self, exprs: impl IntoIterator<Item = AffineExpr>) -> (AffineMap, ValueList) {
        let (mut dims, mut symbols) = (ValueList::new(), ValueList::new());
        let mut renumber = |leaf: &AffineExpr| match *leaf {
            AffineExpr::Dim(number) => {
                AffineExpr::Dim(place_in(&mut dims, self.loops[number as usize].expect("the loop is open")))
            }
            AffineExpr::Symbol(number) => {
                AffineExpr::Symbol(place_in(&mut symbols, self.symbol(Symbol::ALL[number as usize])))
            }
            _ => leaf.clone(),
        };
        let results: SmallVec<[_; 4]> =
            exprs.into_iter().map(|expr| expr.substitute(&mut renumber)).collect();
        let map =
            AffineMap { dims: dims.len() as u32, symbols: symbols.len() as u32, results: results[..].into() };
        dims.extend(symbols);
        (map, dims)
    }

    /// The expression as a value.
    pub fn evaluate(&mut self, place: Place, expr: AffineExpr) -> Value {
        let (map, operands) = self.map([expr]);
        match map.results[0] {
            AffineExpr::Const(constant) => self.index_constant(constant),
            AffineExpr::Dim(_) | AffineExpr::Symbol(_) => operands[0],
            AffineExpr::Binary(..) => self.define(place, "at", AffineOp::Apply(map), &operands, Type::Index),
        }
    }

    /// Puts the first nest before the prologue, if it needs only constants from there: it gets copies of those.
    pub fn hoist_first_nest(&mut self) -> bool {
        let is_loop = |op: &&mut Op| matches!(op.kind, OpKind::Affine(AffineOp::For(_)));
        let Some(nest) = self.blocks[0].first_mut().filter(is_loop) else { return false };
        let mut used = Vec::<Value>::new();
        nest.walk(&mut |op| used.extend(&op.operands));
        let needed = self.prologue.iter().filter(|op| used.contains(&op.results[0]));
        let can_sink =
            |op: &Op| matches!(op.kind, OpKind::Constant(..)) && !nest.operands.contains(&op.results[0]);
        if !needed.clone().all(can_sink) {
            return false;
        }
        for constant in needed {
            let (old, new) = (constant.results[0], self.values.duplicate(constant.results[0]));
            nest.walk_mut(&mut |op| {
                op.operands.iter_mut().filter(|value| **value == old).for_each(|value| *value = new)
            });
            nest.body_mut().ops.insert(0, Op::new(constant.kind.clone(), &[], &[new]));
        }
        self.prologue.insert(0, self.blocks[0].remove(0));
        true
    }

    pub fn finish(mut self, name: &str, visibility: Visibility) -> Func {
        let types = |values: &[Value]| values.iter().map(|&value| self.ty(value)).collect();
        let ty = FunctionType { inputs: types(&self.arguments), results: types(&self.results) };
        let mut ops = self.prologue;
        ops.append(&mut self.blocks[0]);
        ops.push(Op::new(FuncOp::Return, &self.results, &[]));
        let mut func = Func::new(name, visibility, ty);
        func.body = Block { arguments: self.arguments, ops }.into();
        func.values = self.values;
        func
    }
}

/// The bits of a small number as a scalar of type `ty`.
pub(super) fn encode(ty: &Type, number: f64) -> u64 {
    match ty {
        Type::Float(float) => float.encode(number),
        _ => number as i64 as u64 & u64::MAX >> (64 - ty.bits().unwrap_or(64)),
    }
}

/// Where `value` is in `list`, to which it is added if need be.
fn place_in(list: &mut ValueList, value: Value) -> u32 {
    let place = list.iter().position(|&other| other == value).unwrap_or(list.len());
    if place == list.len() {
        list.push(value);
    }
    place as u32
}
