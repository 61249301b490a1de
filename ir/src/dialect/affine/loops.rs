//! `affine.for` and `affine.parallel`.

use super::super::arith::Reduction;
use super::*;

/// The range of an `affine.for`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineFor {
    /// It starts at the largest result.
    pub lower: AffineMap,
    /// It stays below the smallest result.
    pub upper: AffineMap,
    /// A positive step.
    pub step: i64,
}

payload!(AffineFor { lower, upper, step });

impl AffineFor {
    /// Splits the op's operands into the lower bound's, the upper bound's and the initial `iter_args`.
    pub fn split<'a>(&self, operands: &'a [Value]) -> [&'a [Value]; 3] {
        let (lower, rest) = operands.split_at(self.lower.inputs());
        let (upper, inits) = rest.split_at(self.upper.inputs());
        [lower, upper, inits]
    }

    pub(super) fn check(&self, op: &View) -> Rule {
        ensure!(self.step > 0, "needs a positive step, not {}", self.step);
        ensure!(
            !self.lower.results.is_empty() && !self.upper.results.is_empty(),
            "has a bound without results"
        );
        op.loop_body(&Type::Index, self.split(&op.op.operands)[2], "affine.yield")
    }

    pub(super) fn write<'a>(&self, op: &'a Op, printer: &mut Printer<'a>) {
        let [lower, upper, initial] = self.split(&op.operands);
        printer.scoped(|printer| {
            put!(printer, " ");
            printer.argument(op.body().arguments[0]);
            put!(printer, " = ");
            write_bound(printer, "max ", &self.lower, lower);
            put!(printer, " to ");
            write_bound(printer, "min ", &self.upper, upper);
            if self.step != 1 {
                put!(printer, " step ", self.step);
            }
            printer.iter_args(op, initial);
            printer.body(op);
        });
    }
}

pub(super) fn read_for<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let mut arguments: Arguments = smallvec![p.argument(Type::Index)?];
    p.expect("=")?;
    let lower = read_bound(p, "max", op)?;
    p.expect("to")?;
    let upper = read_bound(p, "min", op)?;
    let step = if p.eat("step") { p.through_aliases(Parser::integer)? } else { 1 };
    p.iter_args(op, &mut arguments)?;
    p.body(op, arguments, AffineOp::Yield)?;
    p.attributes(op)?;
    Ok(AffineOp::For(AffineFor { lower, upper, step }).into())
}

fn read_bound<'a>(p: &mut Parser<'a>, keyword: &str, op: &mut Draft<'a>) -> Parsed<AffineMap> {
    let (start, has_keyword) = (p.at, p.eat(keyword));
    match p.revisit(p.at, |p| p.through_aliases(|p| Ok(p.peek())))? {
        b'-' | b'0'..=b'9' => p.through_aliases(Parser::integer).map(|constant| p.constant_map(constant)),
        b'%' => p.push_index(op).map(|()| AffineMap::new(0, 1, [AffineExpr::Symbol(0)])),
        b'#' | b'a' => {
            let map = p.map()?;
            if map.results.len() > 1 && !has_keyword {
                return p
                    .error_at(start, format!("a bound with several results needs `{keyword}` before it"));
            }
            p.map_operands(map.dims, map.symbols, op).map(|()| map)
        }
        _ => p.expected("a loop bound"),
    }
}

fn write_bound(printer: &mut Printer, keyword: &str, map: &AffineMap, operands: &[Value]) {
    match (&*map.results, operands) {
        ([AffineExpr::Const(constant)], []) => put!(printer, constant),
        ([AffineExpr::Symbol(0)], [symbol]) => put!(printer, symbol),
        (results, _) => {
            put!(printer, if results.len() > 1 { keyword } else { "" }, map);
            printer.map_operands(map.dims, operands);
        }
    }
}

/// The ranges and reductions of an `affine.parallel`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineParallel {
    /// The lower bounds of all dimensions, one group after another.
    pub lower: AffineMap,
    /// How many results of `lower` belong to each dimension, which starts at their maximum.
    pub lower_groups: Vec<u32>,
    /// The upper bounds of all dimensions, one group after another.
    pub upper: AffineMap,
    /// How many results of `upper` belong to each dimension, which stays below their minimum.
    pub upper_groups: Vec<u32>,
    /// The step of each dimension.
    pub steps: Vec<i64>,
    /// How each result is formed from the yielded values.
    pub reductions: Vec<Reduction>,
}

payload!(AffineParallel { lower_groups, lower, upper_groups, upper, steps, reductions });

impl AffineParallel {
    pub(super) fn check(&self, op: &View) -> Rule {
        let rank = self.steps.len();
        ensure!(self.steps.iter().all(|&step| step > 0), "needs positive steps");
        for (map, groups) in [(&self.lower, &self.lower_groups), (&self.upper, &self.upper_groups)] {
            let total: usize = groups.iter().map(|&size| size as usize).sum();
            let fits = groups.len() == rank && total == map.results.len() && !groups.contains(&0);
            ensure!(fits, "needs a lower bound, an upper bound and a step for each dimension");
        }
        op.count("results", self.reductions.len(), op.results.len())?;
        for (&result, kind) in op.results.iter().zip(&self.reductions) {
            use Reduction::{MaxS, MaxU, MinS, MinU};
            match (kind, op.ty(result)) {
                (MaxS | MinS, Type::Signed(_) | Type::Opaque(_)) => {}
                (MaxU | MinU, Type::Unsigned(_) | Type::Opaque(_)) => {}
                (MaxS | MinS, _) => return op.wrong_type(result, "a signed integer"),
                (MaxU | MinU, _) => return op.wrong_type(result, "an unsigned integer"),
                _ => kind.check(op, result)?,
            }
        }
        op.yields(0, iter::repeat_n(&Type::Index, rank), "affine.yield", &op.op.results)
    }

    pub(super) fn survives_inlining(&self, op: &Op) -> bool {
        let (lower, upper) = op.operands.split_at(self.lower.inputs());
        survives_inlining(&self.lower, lower) && survives_inlining(&self.upper, upper)
    }

    pub(super) fn write<'a>(&self, op: &'a Op, printer: &mut Printer<'a>) {
        let (lower, upper) = op.operands.split_at(self.lower.inputs());
        printer.scoped(|printer| {
            printer.induction_variables(&op.body().arguments);
            put!(printer, " = ");
            write_bounds(printer, "max(", &self.lower, &self.lower_groups, lower);
            put!(printer, " to ");
            write_bounds(printer, "min(", &self.upper, &self.upper_groups, upper);
            if self.steps.iter().any(|&step| step != 1) {
                put!(printer, " step (", self.steps[..], ")");
            }
            if !self.reductions.is_empty() {
                put!(printer, " reduce (");
                printer.separated(&self.reductions, |printer, reduction| {
                    put!(printer, Quoted(reduction.name()))
                });
                put!(printer, ")");
            }
            printer.arrow_results(op);
            printer.body(op);
        });
    }
}

pub(super) fn read_parallel<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let arguments = p.list("()", |p| p.argument(Type::Index))?;
    p.expect("=")?;
    let (lower, lower_groups) = p.bound_groups("max", &mut op.operands)?;
    p.expect("to")?;
    let (upper, upper_groups) = p.bound_groups("min", &mut op.operands)?;
    let steps = if p.eat("step") { read_steps(p)? } else { vec![1; arguments.len()] };
    let reduction = |p: &mut Parser<'a>| p.spelled("a reduction such as \"addf\"", Reduction::from_name);
    let reductions = if p.eat("reduce") { p.list("()", reduction)? } else { Vec::new() };
    p.arrow_results(op)?;
    p.body(op, arguments, AffineOp::Yield)?;
    p.attributes(op)?;
    let parallel = AffineParallel { lower, lower_groups, upper, upper_groups, steps, reductions };
    Ok(AffineOp::Parallel(Arc::new(parallel)).into())
}

fn read_steps(p: &mut Parser) -> Parsed<Vec<i64>> {
    let (start, (steps, _)) = (p.at, p.bound_groups("max", &mut ValueList::new())?);
    let constant = |step: &AffineExpr| {
        if let Some(AffineExpr::Const(step)) = step.as_leaf() { Some(step) } else { None }
    };
    steps
        .results
        .iter()
        .map(constant)
        .collect::<Option<_>>()
        .map_or_else(|| p.error_at(start, "expected constant steps"), Ok)
}

fn write_bounds(printer: &mut Printer, keyword: &str, map: &AffineMap, groups: &[u32], operands: &[Value]) {
    let mut results = &*map.results;
    put!(printer, "(");
    printer.separated(groups, |printer, &size| {
        let (open, close) = if size == 1 { ("", "") } else { (keyword, ")") };
        put!(printer, open);
        printer.inline(results.split_off(..size as usize).unwrap_or_default(), map.dims, operands);
        put!(printer, close);
    });
    put!(printer, ")");
}
