//! The `scf` dialect.

mod forall;
mod syntax;

use super::*;

ops! {
    /// An op of the `scf` dialect.
    ScfOp in Scf;

    /// `scf.for`: lower bound, upper bound, step, initial `iter_args`.
    For {
        /// Whether the bounds are compared as unsigned.
        unsigned: bool,
    } = "scf.for" {
        signature: "%lower: type(step), %upper: type(step), %step, %initial*, unsignedCmp: unit, ^body -> %results*",
        effects: [Forward],
        read: syntax::read_for, write: |op, printer| printer.scoped(|printer| syntax::write_for(printer, op, *unsigned)),
        // Custom form has no place for the location of the induction variable.
        needs_generic: |op| op.spelling.generic && op.values.location(op.body().arguments[0]).is_some(),
        check: |op| match op.operand(2) {
            counter @ (Type::Index | Type::Int(_) | Type::Opaque(_)) => {
                op.loop_body(counter, &op.op.operands[3..], "scf.yield")
            }
            counter => Err(format!("cannot count in `{counter}`")),
        },
    }
    /// `scf.if`: the condition. It has two regions; the second may have no block.
    If = "scf.if" {
        signature: "%condition: i1, ^then, ^else -> %results*", effects: [Forward],
        read: |p, op| p.push(op).and_then(|()| p.branches(op, ScfOp::Yield.into())).map(|()| ScfOp::If.into()),
        write: |op, printer| {
            put!(printer, " ", op.operands[0]);
            printer.branches(op.op);
        },
        check: |op| op.branches("scf.yield"),
    }
    /// `scf.while`: the initial values. Its regions are "before" and "after".
    While = "scf.while" {
        signature: "%initial*, ^before, ^after -> %results*", effects: [Forward],
        read: syntax::read_while, write: |op, printer| syntax::write_while(printer, op.op),
        check: |op| {
            let (operands, results) = (&op.op.operands, op.types(&op.op.results));
            let forwarded = op.block(0, op.types(operands), "scf.condition")?.operands.get(1..);
            op.same_types(forwarded.unwrap_or_default(), results.clone(), "forwards", "needs")?;
            op.yields(1, results, "scf.yield", operands)
        },
    }
    /// `scf.condition`: the condition, the forwarded values.
    Condition = "scf.condition" {
        signature: "%condition: i1, %values*", effects: [], ends: OpKind::Scf(ScfOp::While),
        format: "(%condition) attr-dict{ %values : type(values)}",
    }
    /// `scf.parallel`: lower bounds, upper bounds and steps (one for each body argument), initial values.
    Parallel = "scf.parallel" {
        signature: "%lower[body]: index, %upper[body]: index, %steps[body]: index, %initial*, ^body -> %results*",
        effects: [Forward], segments: true,
        read: syntax::read_parallel,
        write: |op, printer| printer.scoped(|printer| syntax::write_parallel(printer, op.op)),
        check: |op| {
            let (rank, initial) = (op.group("lower").len(), op.types(op.group("initial")));
            ensure!(rank > 0, "needs at least one dimension");
            op.same_types(&op.results, initial, "has the results", "its initial values are")?;
            op.yields(0, iter::repeat_n(&Type::Index, rank), "scf.reduce", &op.op.results)
        },
    }
    /// `scf.reduce`, which ends a parallel body: the values, each with a region that combines two.
    Reduce = "scf.reduce" {
        signature: "%values*, ^combiners*", effects: [Forward], ends: OpKind::Scf(ScfOp::Parallel),
        read: syntax::read_reduce,
        write: |op, printer| {
            printer.typed_operands("(", &op.operands, ") ");
            printer.separated(&op.op.regions, |printer, region| printer.region(region, Omit::Nothing));
            printer.attributes(&op.attributes);
        },
        check: |op| {
            for (region, one) in op.op.operands.chunks(1).enumerate() {
                op.yields(region, iter::repeat_n(op.ty(one[0]), 2), "scf.reduce.return", one)?;
            }
            op.count("regions", op.operands.len(), op.regions.len())
        },
    }
    /// `scf.reduce.return`.
    ReduceReturn = "scf.reduce.return" {
        signature: "%value", effects: [], format: " %value attr-dict : type(value)", ends: OpKind::Scf(ScfOp::Reduce),
    }
    /// `scf.forall`: the dynamic ones among lower bounds, upper bounds and steps, which stand in the slice's
    /// offsets, sizes and strides; the shared outputs. The body's arguments are the induction variables and those.
    Forall(ranges: Arc<Slice>) = "scf.forall" {
        signature: "staticLowerBound: mixed(), staticUpperBound: mixed(), staticStep: mixed(), \
            %outputs*: tensor, ^body -> %results*",
        effects: [Forward], segments: true,
        read: forall::read, write: |op, printer| printer.scoped(|printer| forall::write(printer, op, ranges)),
        check: |op| forall::check(op, ranges),
    }
    /// `scf.forall.in_parallel`, which ends a `forall` body. Its one block holds the inserts, and has no terminator.
    InParallel = "scf.forall.in_parallel" {
        signature: "^body", effects: [], ends: OpKind::Scf(ScfOp::Forall(_)),
        read: forall::read_in_parallel,
        write: |op, printer| {
            put!(printer, " ");
            printer.region(&op.op.regions[0], Omit::Arguments);
            printer.attributes(&op.attributes);
        },
        check: forall::check_in_parallel,
    }
    /// `scf.execute_region`.
    ExecuteRegion = "scf.execute_region" {
        signature: "^body -> %results*", effects: [Forward],
        format: "{ -> (type(results))} ^body attr-dict", read: syntax::read_execute_region,
        check: |op| {
            let blocks = &op.op.regions[0].blocks;
            ensure!(blocks.first().is_some_and(|entry| entry.arguments.is_empty()), "needs an entry block without arguments");
            check_terminated(&op.regions[0])?;
            let mut exits = blocks.iter().filter_map(|block| block.ops.last()).filter(|op| op.name() == "scf.yield");
            exits.try_for_each(|exit| op.same_types(&exit.operands, op.types(&op.op.results), "yields", "needs"))
        },
    }
    /// `scf.index_switch`: the selector. Its regions are the default, then one for each case.
    IndexSwitch(cases: Arc<[i64]>) = "scf.index_switch" {
        signature: "%selector: index, cases: array, ^regions* -> %results*", effects: [Forward],
        read: syntax::read_index_switch, write: |op, printer| syntax::write_index_switch(printer, op.op, cases),
        check: |op| {
            ensure!(cases.iter().collect::<FxHashSet<_>>().len() == cases.len(), "has the same case twice");
            (0..=cases.len()).try_for_each(|region| op.yields(region, iter::empty(), "scf.yield", &op.op.results))?;
            op.count("regions", 1 + cases.len(), op.regions.len())
        },
    }
    /// `scf.yield`.
    Yield = "scf.yield" { signature: "%values*", effects: [], format: YIELD, ends: OpKind::Scf(_) | OpKind::Unknown(_), }
}
