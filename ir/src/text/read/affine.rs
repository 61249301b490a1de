//! Affine expressions, maps and sets.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::text::starts_word;
use crate::{AffineBinary, AffineExpr, AffineMap, Constraint, IntegerSet, Limit, Type, Value, ValueList};

/// What the identifiers of an expression stand for.
pub(crate) enum Inputs<'a> {
    /// Names that a map or set declares.
    Declared(FxHashMap<&'a str, AffineExpr>),
    /// Values written in place, as in subscripts.
    Inline(Inline),
}

#[derive(Default)]
pub(crate) struct Inline {
    dims: ValueList,
    symbols: ValueList,
    /// Within one list of expressions, a value stays what its first mention made it.
    mentioned: SmallVec<[(Value, bool); 4]>,
}

impl Inline {
    fn mention(&mut self, value: Value, as_symbol: bool) -> AffineExpr {
        let first = self.mentioned.iter().find(|(known, _)| *known == value).map(|&(_, symbol)| symbol);
        if first.is_none() {
            self.mentioned.push((value, as_symbol));
        }
        let symbol = first.unwrap_or(as_symbol);
        let list = if symbol { &mut self.symbols } else { &mut self.dims };
        let position = list.iter().position(|&known| known == value).unwrap_or_else(|| {
            list.push(value);
            list.len() - 1
        }) as u32;
        if symbol { AffineExpr::Symbol(position) } else { AffineExpr::Dim(position) }
    }
}

/// An expression, with what would otherwise take a walk to find out.
struct Term {
    expr: AffineExpr,
    depth: usize,
    has_dims: bool,
}

impl From<AffineExpr> for Term {
    fn from(expr: AffineExpr) -> Self {
        Self { has_dims: matches!(expr, AffineExpr::Dim(_)), depth: 1, expr }
    }
}

impl<'a> Parser<'a> {
    /// `affine_map<...>`, or an alias of one.
    pub fn map(&mut self) -> Parsed<AffineMap> {
        let Some((_, (start, end))) = self.alias_here() else {
            if !self.eat("affine_map") {
                return self.undefined_alias_or("an affine map");
            }
            return self.within("<>", Self::bare_map);
        };
        if let Some(map) = self.aliased_maps.get(&start).cloned() {
            self.charge_alias(end - start)?;
            self.advance_to(self.name_end(self.at));
            return Ok(map);
        }
        let map = self.through_aliases(Self::map)?;
        self.aliased_maps.insert(start, map.clone());
        Ok(map)
    }

    /// `(d0)[s0] -> (results)`.
    pub fn bare_map(&mut self) -> Parsed<AffineMap> {
        let (dims, symbols, mut inputs) = self.declarations()?;
        self.expect("->")?;
        let results = self.list("()", |p| Ok(p.sum(&mut inputs)?.expr))?;
        Ok(AffineMap::new(dims, symbols, results))
    }

    /// `affine_set<...>`, or an alias of one.
    pub fn set(&mut self) -> Parsed<IntegerSet> {
        self.through_aliases(|p| {
            if !p.eat("affine_set") {
                return p.undefined_alias_or("an integer set");
            }
            p.within("<>", |p| {
                let (dims, symbols, mut inputs) = p.declarations()?;
                p.expect(":")?;
                let constraints = p.list("()", |p| p.constraint(&mut inputs))?.into();
                Ok(IntegerSet { dims, symbols, constraints })
            })
        })
    }

    fn constraint(&mut self, inputs: &mut Inputs<'a>) -> Parsed<Constraint> {
        let left = self.sum(inputs)?;
        let relation = self.peek();
        if !(self.eat(">") || self.eat("<") || self.eat("=")) || !self.eat("=") {
            return self.expected("`>=`, `<=` or `==`");
        }
        let right = self.sum(inputs)?;
        let (large, small) = if relation == b'<' { (right, left) } else { (left, right) };
        let difference =
            if small.expr == AffineExpr::Const(0) { large } else { self.subtract(large, small)? };
        Ok(Constraint { expr: difference.expr, equality: relation == b'=' })
    }

    fn declarations(&mut self) -> Parsed<(u32, u32, Inputs<'a>)> {
        let mut names = FxHashMap::default();
        let mut declare = |p: &mut Self, brackets, leaf: fn(u32) -> AffineExpr| {
            let mut count = 0;
            p.each(brackets, |p| {
                let (start, name) = (p.at, p.word("an identifier")?);
                count += 1;
                match names.insert(name, leaf(count - 1)) {
                    None => Ok(()),
                    Some(_) => p.error_at(start, format!("`{name}` is declared twice")),
                }
            })
            .map(|()| count)
        };
        let dims = declare(self, "()", AffineExpr::Dim)?;
        let symbols = if self.peek() == b'[' { declare(self, "[]", AffineExpr::Symbol)? } else { 0 };
        Ok((dims, symbols, Inputs::Declared(names)))
    }

    pub fn constant_map(&mut self, constant: i64) -> AffineMap {
        self.constant_maps.entry(constant).or_insert_with(|| AffineMap::constant(constant)).clone()
    }

    /// `[%i + 1, symbol(%n)]`. The values go to `operands`.
    pub fn subscripts(&mut self, operands: &mut ValueList) -> Parsed<AffineMap> {
        let mut inputs = Inputs::Inline(Inline::default());
        let mut results = SmallVec::<[_; 4]>::new();
        self.each("[]", |p| p.sum(&mut inputs).map(|term| results.push(term.expr)))?;
        Ok(self.inline_map(&inputs, &results, operands))
    }

    /// `(0, max(%i, 2))`: the bounds of an `affine.parallel`, and the size of each group.
    pub fn bound_groups(&mut self, keyword: &str, operands: &mut ValueList) -> Parsed<(AffineMap, Vec<u32>)> {
        let mut inputs = Inputs::Inline(Inline::default());
        let mut results = Vec::new();
        let groups = self.list("()", |p| {
            if let Inputs::Inline(inline) = &mut inputs {
                inline.mentioned.clear();
            }
            let before = results.len();
            let mut bound = |p: &mut Self| p.sum(&mut inputs).map(|term| results.push(term.expr));
            if p.eat(keyword) { p.each("()", bound) } else { bound(p) }?;
            Ok((results.len() - before) as u32)
        })?;
        Ok((self.inline_map(&inputs, &results, operands), groups))
    }

    fn inline_map(
        &mut self,
        inputs: &Inputs<'a>,
        results: &[AffineExpr],
        operands: &mut ValueList,
    ) -> AffineMap {
        let (dims, symbols): (&[Value], &[Value]) = match inputs {
            Inputs::Inline(inline) => (&inline.dims, &inline.symbols),
            Inputs::Declared(_) => (&[], &[]),
        };
        dims.iter().chain(symbols).for_each(|&value| operands.push(value));
        let build =
            || AffineMap { dims: dims.len() as u32, symbols: symbols.len() as u32, results: results.into() };
        if results
            .iter()
            .zip(0..)
            .all(|(result, position)| matches!(*result, AffineExpr::Dim(dim) if dim == position))
        {
            return self.identity_maps.entry(results.len()).or_insert_with(build).clone();
        }
        build()
    }

    fn sum(&mut self, inputs: &mut Inputs<'a>) -> Parsed<Term> {
        let mut left = self.product(inputs)?;
        loop {
            left = if self.eat("+") {
                let right = self.product(inputs)?;
                self.combine(AffineBinary::Add, left, right)?
            } else if self.eat("-") {
                let right = self.product(inputs)?;
                self.subtract(left, right)?
            } else {
                return Ok(left);
            };
        }
    }

    fn product(&mut self, inputs: &mut Inputs<'a>) -> Parsed<Term> {
        let mut left = self.factor(inputs)?;
        loop {
            let start = self.at;
            let operator = match self.peek() {
                b'*' if self.eat("*") => AffineBinary::Mul,
                b'm' if self.eat("mod") => AffineBinary::Mod,
                b'f' if self.eat("floordiv") => AffineBinary::FloorDiv,
                b'c' if self.eat("ceildiv") => AffineBinary::CeilDiv,
                _ => return Ok(left),
            };
            let mut right = self.factor(inputs)?;
            if right.has_dims && (left.has_dims || operator != AffineBinary::Mul) {
                [left, right] = [left, right].map(|term| term.expr.as_leaf().map_or(term, Term::from));
            }
            if right.has_dims && operator != AffineBinary::Mul {
                return self
                    .error_at(start, "this is not affine: a divisor may hold only constants and symbols");
            } else if right.has_dims && left.has_dims {
                return self
                    .error_at(start, "this is not affine: one factor may hold only constants and symbols");
            }
            left = self.combine(operator, left, right)?;
        }
    }

    fn factor(&mut self, inputs: &mut Inputs<'a>) -> Parsed<Term> {
        let start = self.at;
        let leaf = match (self.peek(), &mut *inputs) {
            (b'%', Inputs::Inline(inline)) => inline.mention(self.operand_of(&Type::Index)?, false),
            (b'0'..=b'9', _) => AffineExpr::Const(self.integer()?),
            (b'-', _) if self.byte(start + 1).is_ascii_digit() => AffineExpr::Const(self.integer()?),
            (b'-', _) => {
                self.expect("-")?;
                let operand = self.nested(|p| p.factor(inputs))?;
                return self.negate(operand);
            }
            (b'(', _) => return self.nested(|p| p.within("()", |p| p.sum(inputs))),
            (b's', Inputs::Inline(inline)) if self.eat("symbol") => {
                inline.mention(self.within("()", |p| p.operand_of(&Type::Index))?, true)
            }
            (first, Inputs::Declared(names)) if starts_word(first) => {
                let name = self.word("an identifier")?;
                match names.get(name) {
                    Some(leaf) => leaf.clone(),
                    None => {
                        return self
                            .error_at(start, format!("`{name}` is not a declared dimension or symbol"));
                    }
                }
            }
            _ => return self.expected("an affine expression"),
        };
        Ok(leaf.into())
    }

    fn negate(&mut self, term: Term) -> Parsed<Term> {
        match term.expr {
            AffineExpr::Const(constant) if constant != i64::MIN => Ok(AffineExpr::Const(-constant).into()),
            _ => self.combine(AffineBinary::Mul, term, AffineExpr::Const(-1).into()),
        }
    }

    fn subtract(&mut self, left: Term, right: Term) -> Parsed<Term> {
        let right = self.negate(right)?;
        self.combine(AffineBinary::Add, left, right)
    }

    fn combine(&mut self, operator: AffineBinary, left: Term, right: Term) -> Parsed<Term> {
        // This is how the printer has to spell the least integer for MLIR to read it.
        if let (AffineBinary::Add, AffineExpr::Const(-0x7fff_ffff_ffff_ffff), AffineExpr::Const(-1)) =
            (operator, &left.expr, &right.expr)
        {
            return Ok(AffineExpr::Const(i64::MIN).into());
        }
        let depth = left.depth.max(right.depth) + 1;
        if depth > self.limits.expression_depth {
            return self.past_limit(Limit::ExpressionDepth);
        }
        let has_dims = left.has_dims || right.has_dims;
        Ok(Term { expr: AffineExpr::binary(operator, left.expr, right.expr), depth, has_dims })
    }
}
