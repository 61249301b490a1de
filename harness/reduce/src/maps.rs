//! The affine expressions of an op, opened up so that bounds, guards and subscripts are edited alike.

use std::sync::Arc;

use affirun_ir::{
    AffineBinary, AffineExpr, AffineMap, AffineOp, Constraint, IntegerSet, Op, OpKind, Region, Value,
    ValueList,
};

/// One of an op's maps or sets, with its operands.
#[derive(Clone, Debug)]
pub struct Applied {
    /// Its results or constraints.
    pub exprs: Vec<AffineExpr>,
    dims: u32,
    /// The dimensions, then the symbols.
    pub inputs: ValueList,
}

impl Applied {
    /// The value that a dimension or symbol stands for.
    pub fn input(&self, leaf: &AffineExpr) -> Option<Value> {
        match leaf {
            AffineExpr::Dim(index) => Some(self.inputs[*index as usize]),
            AffineExpr::Symbol(index) => Some(self.inputs[(self.dims + index) as usize]),
            _ => None,
        }
    }

    /// Its map and operands, without the inputs that no expression names.
    fn close(&self) -> (AffineMap, ValueList) {
        let (mut dims, mut symbols) = (ValueList::new(), ValueList::new());
        let mut renumber = |leaf: &AffineExpr| {
            let (list, make): (_, fn(u32) -> AffineExpr) = match leaf {
                AffineExpr::Dim(_) => (&mut dims, AffineExpr::Dim),
                _ => (&mut symbols, AffineExpr::Symbol),
            };
            let Some(value) = self.input(leaf) else { return leaf.clone() };
            if !list.contains(&value) {
                list.push(value);
            }
            make(list.iter().take_while(|&&known| known != value).count() as u32)
        };
        let results: Vec<_> = self.exprs.iter().map(|expr| folded(expr).substitute(&mut renumber)).collect();
        (
            AffineMap::new(dims.len() as u32, symbols.len() as u32, results),
            dims.into_iter().chain(symbols).collect(),
        )
    }
}

/// Where the op's first map's operands start, and its maps: a loop's lower and upper bound, or just one.
fn layout(op: &Op) -> Option<(usize, Vec<AffineMap>)> {
    let OpKind::Affine(affine) = &op.kind else { return None };
    Some(match affine {
        AffineOp::For(range) => (0, vec![range.lower.clone(), range.upper.clone()]),
        AffineOp::Parallel(ranges) => (0, vec![ranges.lower.clone(), ranges.upper.clone()]),
        AffineOp::If(set) => {
            let exprs = set.constraints.iter().map(|constraint| constraint.expr.clone());
            (0, vec![AffineMap::new(set.dims, set.symbols, exprs)])
        }
        AffineOp::Apply(map) | AffineOp::Min(map) | AffineOp::Max(map) => (0, vec![map.clone()]),
        AffineOp::Load(map) | AffineOp::VectorLoad(map) => (1, vec![map.clone()]),
        AffineOp::Store(map) | AffineOp::VectorStore(map) => (2, vec![map.clone()]),
        _ => return None,
    })
}

/// The maps and sets of an op, in the order of its operands.
pub fn open(op: &Op) -> Vec<Applied> {
    let (mut start, maps) = layout(op).unwrap_or_default();
    let apply = |map: AffineMap| {
        let inputs = ValueList::from_slice(&op.operands[start..start + map.inputs()]);
        start += map.inputs();
        Applied { exprs: map.results.to_vec(), dims: map.dims, inputs }
    };
    maps.into_iter().map(apply).collect()
}

/// Has `change` edit the op's maps, and writes them back.
pub(crate) fn edit(op: &mut Op, change: impl FnOnce(&mut [Applied]) -> Option<()>) -> Option<()> {
    let (start, old) = layout(op)?;
    let mut applied = open(op);
    change(&mut applied)?;
    let (maps, inputs): (Vec<_>, Vec<_>) = applied.iter().map(Applied::close).unzip();
    let end = start + old.iter().map(AffineMap::inputs).sum::<usize>();
    let (before, after) = (&op.operands[..start], &op.operands[end..]);
    op.operands = before.iter().chain(inputs.iter().flatten()).chain(after).copied().collect();
    let OpKind::Affine(affine) = &mut op.kind else { return None };
    let (first, last) = (maps.first()?.clone(), maps.last()?.clone());
    match affine {
        AffineOp::For(range) => (range.lower, range.upper) = (first, last),
        AffineOp::Parallel(ranges) => {
            let same_groups = maps.iter().zip(&old).all(|(new, old)| new.results.len() == old.results.len());
            let ranges = same_groups.then(|| Arc::make_mut(ranges))?;
            (ranges.lower, ranges.upper) = (first, last);
        }
        AffineOp::If(set) => {
            let with_kind =
                |(expr, old): (&AffineExpr, &Constraint)| Constraint { expr: expr.clone(), ..*old };
            let constraints = first.results.iter().zip(set.constraints.iter()).map(with_kind).collect();
            *set = IntegerSet { dims: first.dims, symbols: first.symbols, constraints };
        }
        AffineOp::Apply(map)
        | AffineOp::Min(map)
        | AffineOp::Max(map)
        | AffineOp::Load(map)
        | AffineOp::VectorLoad(map)
        | AffineOp::Store(map)
        | AffineOp::VectorStore(map) => *map = first,
        _ => return None,
    }
    Some(())
}

/// Writes `number` for `value` in every affine expression.
pub(crate) fn fix(region: &mut Region, value: Value, number: i64) {
    region.walk_mut(&mut |op| {
        if !op.operands.contains(&value) {
            return;
        }
        edit(op, |maps| {
            for map in maps {
                let mut leaf = |leaf: &AffineExpr| match map.input(leaf) {
                    Some(input) if input == value => number.into(),
                    _ => leaf.clone(),
                };
                map.exprs = map.exprs.iter().map(|expr| expr.substitute(&mut leaf)).collect();
            }
            Some(())
        });
    });
}

/// What an expression gives when all its inputs are zero.
pub(crate) fn at_origin(expr: &AffineExpr) -> Option<i64> {
    match folded(&expr.substitute(&mut |_| 0.into())) {
        AffineExpr::Const(number) => Some(number),
        _ => None,
    }
}

fn folded(expr: &AffineExpr) -> AffineExpr {
    let AffineExpr::Binary(operator, operands) = expr else { return expr.clone() };
    let (left, right) = (folded(&operands[0]), folded(&operands[1]));
    if let (AffineExpr::Const(left), AffineExpr::Const(right)) = (&left, &right)
        && let Some(number) = operator.evaluate(*left, *right)
    {
        return number.into();
    }
    match (operator, &left) {
        (AffineBinary::Add, AffineExpr::Const(_)) => right + left,
        (AffineBinary::Add, _) => left + right,
        (AffineBinary::Mul, _) if [&left, &right].contains(&&AffineExpr::Const(0)) => 0.into(),
        (AffineBinary::Mul, _) => left * right,
        _ => AffineExpr::binary(*operator, left, right),
    }
}

/// Expressions that are one step simpler: a node gives way to an operand, or a number shrinks.
pub(crate) fn simpler(expr: &AffineExpr) -> Vec<AffineExpr> {
    match expr {
        AffineExpr::Const(number) => {
            let smaller = [2 * number.signum(), number / 2, number - number.signum()];
            let smaller = smaller.into_iter().filter(|small| small.unsigned_abs() < number.unsigned_abs());
            smaller.map(AffineExpr::Const).collect()
        }
        AffineExpr::Dim(_) | AffineExpr::Symbol(_) => Vec::new(),
        AffineExpr::Binary(operator, operands) => {
            let [left, right] = &**operands;
            let is_divisor = !matches!(operator, AffineBinary::Add | AffineBinary::Mul);
            let with_left =
                simpler(left).into_iter().map(|new| AffineExpr::binary(*operator, new, right.clone()));
            let with_right = (simpler(right).into_iter())
                .filter(|new| !is_divisor || !matches!(new, AffineExpr::Const(..=1)))
                .map(|new| AffineExpr::binary(*operator, left.clone(), new));
            [left.clone(), right.clone()].into_iter().chain(with_left).chain(with_right).collect()
        }
    }
}
