//! Prints ops and regions: in custom form, except for ops that are unknown or invalid, or that it would change.

use super::*;

impl Op {
    /// The op on one line, with `{...}` for each region. `values` are those of its function.
    pub fn summary(&self, values: &Values) -> String {
        let mut printer = Printer { omits_regions: true, ..Printer::default() };
        printer.isolated(values, |printer| printer.op(self, Omit::Dialect));
        printer.out
    }
}

/// What a region's custom form leaves out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Omit {
    Nothing,
    /// The entry block's arguments, which are printed before the region.
    Arguments,
    /// Those, and a terminator that says nothing.
    ArgumentsAndTerminator,
    /// The arguments, and the dialect of `return`, as in a function's body.
    Dialect,
}

impl<'a> Printer<'a> {
    fn op(&mut self, op: &'a Op, omit: Omit) {
        if op
            .results
            .first()
            .is_some_and(|result| self.silent_results.is_empty() || !self.silent_results.contains(result))
        {
            op.results.iter().for_each(|&result| self.define(result));
            put!(self, op.results[..], " = ");
        }
        let op = View::new(op, self.names.values);
        let row = &op.definition.row;
        if let OpKind::Unknown(unknown) = &op.kind
            && !unknown.lines.is_empty()
        {
            return self.carried_lines(&unknown.lines);
        }
        if self.mode == Mode::Generic
            || (self.mode == Mode::Custom && op.check().is_err())
            || (row.needs_generic)(&op)
            || (op.spelling.generic && !op.subscripts_survive_inlining())
        {
            self.generic_op(&op);
        } else {
            match op.kind {
                OpKind::Module(_) => {}
                OpKind::Call(FuncOp::Return) if omit == Omit::Dialect => put!(self, "return"),
                _ => put!(self, op.definition.name),
            }
            (row.write)(&op, self);
        }
        self.location(op.location.as_deref().filter(|_| !self.omits_regions));
    }

    pub fn region(&mut self, region: &'a Region, omit: Omit) {
        if self.omits_regions {
            return put!(self, "{...}");
        }
        put!(self, "{");
        self.scoped(|printer| {
            for (place, block) in region.blocks.iter().enumerate() {
                let is_needed =
                    omit == Omit::Nothing && (!block.arguments.is_empty() || block.ops.is_empty());
                if place > 0 || is_needed {
                    printer.block_header(place, block);
                }
                let ops = match block.ops.split_last() {
                    Some((last, rest)) if omit == Omit::ArgumentsAndTerminator && is_implied(last, rest) => {
                        rest
                    }
                    _ => &block.ops,
                };
                printer.ops(ops, omit);
            }
        });
        self.new_line();
        put!(self, "}");
    }

    pub fn ops(&mut self, ops: &'a [Op], omit: Omit) {
        self.indent += 2;
        for op in ops {
            self.new_line();
            self.op(op, omit);
        }
        self.indent -= 2;
    }

    fn block_header(&mut self, place: usize, block: &Block) {
        self.new_line();
        put!(self, "^bb", place);
        if !block.arguments.is_empty() {
            put!(self, "(");
            self.separated(&block.arguments, |printer, &argument| printer.typed_argument(argument, None));
            put!(self, ")");
        }
        put!(self, ":");
    }
}

/// Whether a parser would put back just this terminator.
fn is_implied(terminator: &Op, before: &[Op]) -> bool {
    let mut blocks = terminator.regions.iter().flat_map(|region| &region.blocks);
    terminator.kind.is_terminator()
        && blocks.all(|block| block.ops.is_empty())
        && terminator.operands.is_empty()
        && terminator.attributes.is_empty()
        && terminator.location.is_none()
        && !before.last().is_some_and(|op| op.kind.is_terminator())
}
