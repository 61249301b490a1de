//! The `cf` dialect, and the successors of any op.

use super::*;

ops! {
    /// An op of the `cf` dialect.
    CfOp in Cf;

    /// `cf.br`: the block's arguments.
    Br(block: BlockId) = "cf.br" {
        signature: "%arguments*", effects: [], ends: _,
        read: |p, op| {
            let block = read_successor(p, op)?.block;
            p.attributes(op).map(|()| CfOp::Br(block).into())
        },
        write: |op, printer| {
            put!(printer, " ", block);
            printer.typed_operands("(", &op.operands, ")");
            printer.attributes(&op.attributes);
        },
        read_generic: |p, op| match op.successors[..] {
            [block] => Ok(CfOp::Br(block).into()),
            _ => mismatch(p, op),
        },
    }
    /// `cf.cond_br`: the condition, the true successor's arguments, the false one's.
    CondBr(arms: [Successor; 2]) = "cf.cond_br" {
        signature: "%condition: i1, %arguments*", effects: [], ends: _,
        read: read_cond_br,
        write: |op, printer| {
            let mut rest = &op.operands[1..];
            put!(printer, " ", op.operands[0], ", ");
            printer.separated(arms, |printer, arm| write_successor(printer, arm, &mut rest));
            printer.attributes(&op.attributes);
        },
        read_generic: |p, op| match (&segments(p, op)?[..], &op.successors[..]) {
            (&[1, first, second], &[yes, no]) => {
                let arms = [(yes, first), (no, second)].map(|(block, operands)| Successor { block, operands });
                Ok(CfOp::CondBr(arms).into())
            }
            _ => mismatch(p, op),
        },
        write_generic: |op, printer| write_segments(op, printer, &arms[0]), check: check_passed,
    }
    /// `cf.switch`: the selector, the default's arguments, each case's arguments.
    Switch(switch: Arc<Switch>) = "cf.switch" {
        signature: "%selector, %arguments*", effects: [], ends: _,
        read: read_switch, write: |op, printer| switch.write(op, printer),
        read_generic: read_generic_switch, write_generic: |op, printer| switch.write_generic(op, printer),
        check: |op| match op.operand(0) {
            selector if selector.may_be_integer() => check_passed(op),
            _ => op.wrong_type(op.operands[0], "an integer of a stated width"),
        },
    }
    /// `cf.assert` with its message: the condition.
    Assert(message: Text) = "cf.assert" {
        signature: "%condition: i1, msg", effects: [Ordered], format: " %condition, $msg attr-dict",
    }
}

/// Where a branch goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Successor {
    /// The block.
    pub block: BlockId,
    /// How many of the op's operands it is handed.
    pub operands: u32,
}

/// The arms of a `cf.switch`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Switch {
    /// Where it goes when no case matches.
    pub default: Successor,
    /// The zero-extended bits of each case, and where it goes.
    pub cases: Vec<(u64, Successor)>,
}

impl Payload for BlockId {}
impl Payload for [Successor; 2] {}
impl Payload for Switch {}

impl OpKind {
    pub(crate) fn successors(&self) -> SmallVec<[BlockId; 4]> {
        match self {
            Self::Cf(CfOp::Br(block)) => smallvec![*block],
            Self::Cf(CfOp::CondBr(arms)) => arms.iter().map(|arm| arm.block).collect(),
            Self::Cf(CfOp::Switch(switch)) => [switch.default.block]
                .into_iter()
                .chain(switch.cases.iter().map(|case| case.1.block))
                .collect(),
            Self::Unknown(unknown) => SmallVec::from_slice(&unknown.successors),
            _ => SmallVec::new(),
        }
    }

    pub(crate) fn for_each_successor_mut(&mut self, mut visit: impl FnMut(&mut BlockId)) {
        match self {
            Self::Cf(CfOp::Br(block)) => visit(block),
            Self::Cf(CfOp::CondBr(arms)) => arms.iter_mut().for_each(|arm| visit(&mut arm.block)),
            Self::Cf(CfOp::Switch(switch)) => {
                let switch = Arc::make_mut(switch);
                visit(&mut switch.default.block);
                switch.cases.iter_mut().for_each(|case| visit(&mut case.1.block));
            }
            Self::Unknown(unknown) => Arc::make_mut(unknown).successors.iter_mut().for_each(visit),
            _ => {}
        }
    }
}

/// The blocks that a branch hands operands to.
fn arms(op: &Op) -> Vec<Successor> {
    match &op.kind {
        OpKind::Cf(CfOp::Br(block)) => vec![Successor { block: *block, operands: op.operands.len() as u32 }],
        OpKind::Cf(CfOp::CondBr(arms)) => arms.to_vec(),
        OpKind::Cf(CfOp::Switch(switch)) => {
            iter::once(switch.default).chain(switch.cases.iter().map(|case| case.1)).collect()
        }
        _ => Vec::new(),
    }
}

fn check_passed(op: &View) -> Rule {
    op.count(
        "operands",
        1 + arms(op).iter().map(|arm| arm.operands as usize).sum::<usize>(),
        op.operands.len(),
    )
}

/// Checks the last op of a block, itself valid, against the blocks that it may branch to.
pub(crate) fn check_branch(op: &Op, region: &Region, values: &Values) -> Rule {
    for BlockId(block) in op.kind.successors() {
        ensure!(block != 0, "cannot branch to the entry block");
        ensure!((block as usize) < region.blocks.len(), "branches to a block that its region does not have");
    }
    let mut rest = &op.operands[..];
    arms(op).iter().rev().try_for_each(|arm| {
        let passed = rest.split_off(rest.len() - arm.operands as usize..).unwrap_or_default();
        let op = View::new(op, values);
        op.same_types(
            passed,
            op.types(&region.blocks[arm.block.0 as usize].arguments),
            "passes",
            "the block takes",
        )
    })
}

fn read_successor<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<Successor> {
    let (block, before) = (p.label()?, op.operands.len());
    if p.peek() == b'(' {
        p.within("()", |p| p.push_typed(op))?;
    }
    Ok(Successor { block, operands: (op.operands.len() - before) as u32 })
}

fn write_successor(printer: &mut Printer, successor: &Successor, operands: &mut &[Value]) {
    put!(printer, successor.block);
    printer.typed_operands("(", operands.split_off(..successor.operands as usize).unwrap_or_default(), ")");
}

fn segments<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<Vec<u32>> {
    p.required(op, "operandSegmentSizes", Parser::payload)
}

fn write_segments(op: &View, printer: &mut Printer, first: &Successor) {
    let rest = op.operands.len().saturating_sub(1 + first.operands as usize);
    put!(printer, "operandSegmentSizes = array<i32: 1, ", first.operands, ", ", rest, ">, ");
}

fn mismatch<T>(p: &mut Parser, op: &Draft) -> Parsed<T> {
    p.op_error(format!("the successors of `{}` do not match its attributes", op.definition.name))
}

fn read_cond_br<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    p.push(op)?;
    if p.eat("weights") {
        let weights = p.within("()", |p| p.list("[]", Parser::integer::<i32>))?;
        let text = format!("array<i32: {}>", Listed(&weights));
        op.attributes.push(("branch_weights".into(), Attribute(text.into())));
    }
    let mut successor = || p.expect(",").and_then(|()| read_successor(p, op));
    let arms = [successor()?, successor()?];
    p.attributes(op).map(|()| CfOp::CondBr(arms).into())
}

fn read_switch<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    p.push(op)?;
    p.expect(":")?;
    let ty = p.type_of(op, 0)?;
    p.expect_all(&[",", "[", "default", ":"])?;
    let mut switch = Switch { default: read_successor(p, op)?, cases: Vec::new() };
    while p.eat(",") && p.peek() != b']' {
        let case = p.integer::<i128>()? as u64 & ty.mask();
        p.expect(":")?;
        switch.cases.push((case, read_successor(p, op)?));
    }
    p.expect("]")?;
    p.attributes(op).map(|()| CfOp::Switch(Arc::new(switch)).into())
}

fn read_generic_switch<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let values: Vec<i128> = p.optional(op, "case_values", Parser::payload)?.unwrap_or_default();
    let counts: Vec<u32> = p.required(op, "case_operand_segments", Parser::payload)?;
    match (&segments(p, op)?[..], &op.operands[..], &op.successors[..]) {
        (&[1, operands, _], &[selector, ..], &[block, ref blocks @ ..])
            if values.len() == blocks.len() && counts.len() == blocks.len() =>
        {
            let mask = p.scope.values.ty(selector).mask();
            let case = |((&value, &operands), &block)| (value as u64 & mask, Successor { block, operands });
            let cases = values.iter().zip(&counts).zip(blocks).map(case).collect();
            Ok(CfOp::Switch(Arc::new(Switch { default: Successor { block, operands }, cases })).into())
        }
        _ => mismatch(p, op),
    }
}

impl Switch {
    fn write(&self, op: &View, printer: &mut Printer) {
        let (ty, mut rest) = (op.operand(0), &op.operands[1..]);
        put!(printer, " ", op.operands[0], " : ", ty, ", [default: ");
        write_successor(printer, &self.default, &mut rest);
        for (case, target) in &self.cases {
            put!(printer, ", ", if ty.bits() == Some(1) { *case as i64 } else { ty.signed(*case) }, ": ");
            write_successor(printer, target, &mut rest);
        }
        put!(printer, "]");
        printer.attributes(&op.attributes);
    }

    fn write_generic(&self, op: &View, printer: &mut Printer) {
        let (cases, counts): (Vec<_>, Vec<_>) =
            self.cases.iter().map(|(case, arm)| (*case, arm.operands)).unzip();
        put!(
            printer,
            "case_operand_segments = array<i32",
            if counts.is_empty() { "" } else { ": " },
            counts[..],
            ">, "
        );
        if let (Some(&selector), [_, ..]) = (op.operands.first(), &cases[..]) {
            put!(
                printer,
                "case_values = dense<",
                cases,
                "> : vector<",
                cases.len(),
                "x",
                TypeOf(selector),
                ">, "
            );
        }
        write_segments(op, printer, &self.default);
    }
}
