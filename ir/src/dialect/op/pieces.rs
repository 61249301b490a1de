//! The pieces that custom forms are made of, for formats and for the ops whose syntax is code.

use std::ops::Range;

use super::*;

pub(crate) type Arguments<'a> = SmallVec<[Argument<'a>; 1]>;

impl<'a> Parser<'a> {
    #[inline]
    pub fn push(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.operand().map(|value| op.operands.push(value))
    }

    pub fn push_index(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.operand_of(&Type::Index).map(|value| op.operands.push(value))
    }

    /// Indices in brackets, and how many there are.
    pub fn push_indices(&mut self, brackets: &str, op: &mut Draft<'a>) -> Parsed<usize> {
        let before = op.operands.len();
        self.each(brackets, |p| p.push_index(op))?;
        Ok(op.operands.len() - before)
    }

    /// `[1, %n]`: integers, and indices that go to the operands.
    pub fn mixed(&mut self, brackets: &str, op: &mut Draft<'a>) -> Parsed<Vec<Extent>> {
        self.list(brackets, |p| {
            if p.peek() == b'%' { p.push_index(op).map(|()| None) } else { p.integer().map(Some) }
        })
    }

    /// `(dims)[symbols]`.
    pub fn map_operands(&mut self, dims: u32, symbols: u32, op: &mut Draft<'a>) -> Parsed {
        let start = self.at;
        let found = self.push_indices("()", op)?;
        let more = if self.peek() == b'[' { self.push_indices("[]", op)? } else { 0 };
        if (found, more) == (dims as usize, symbols as usize) {
            return Ok(());
        }
        self.error_at(
            start,
            format!("expected {dims} dimensions and {symbols} symbols, found {found} and {more}"),
        )
    }

    #[inline]
    pub fn attributes(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.optional_dictionary(&mut op.entries)
    }

    /// `{attributes} :`.
    #[inline]
    pub fn colon(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.attributes(op)?;
        self.expect(":")
    }

    /// `attributes {...}`, if that is next.
    pub fn keyword_attributes(&mut self, op: &mut Draft<'a>) -> Parsed {
        if self.eat("attributes") { self.dictionary(&mut op.entries, false) } else { Ok(()) }
    }

    /// The type of the operand at `place`.
    #[inline]
    pub fn type_of(&mut self, op: &Draft<'a>, place: usize) -> Parsed<Type> {
        let ty = self.ty()?;
        self.check_type(op.operands[place], &ty)?;
        Ok(ty)
    }

    /// `type, type`, for the operands at `places`.
    #[inline(always)]
    pub fn listed_types(&mut self, op: &Draft<'a>, places: Range<usize>) -> Parsed {
        for place in places.clone() {
            if place > places.start {
                self.expect(",")?;
            }
            self.type_of(op, place)?;
        }
        Ok(())
    }

    /// `%a, %b : type, type`, or nothing.
    pub fn push_typed(&mut self, op: &mut Draft<'a>) -> Parsed {
        let before = op.operands.len();
        if self.peek() == b'%' {
            self.commas(|p| p.push(op))?;
            self.expect(":")?;
        }
        self.listed_types(op, before..op.operands.len())
    }

    /// `{attributes} : type`, for the result.
    pub fn typed_result(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.colon(op)?;
        self.ty().map(|ty| op.types.push(ty))
    }

    /// `type, type`, for the results.
    pub fn results(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.commas(|p| p.ty().map(|ty| op.types.push(ty)))
    }

    /// `-> types`, if that is next.
    pub fn arrow_results(&mut self, op: &mut Draft<'a>) -> Parsed {
        if self.eat("->") {
            op.types.extend(self.result_types()?);
        }
        Ok(())
    }

    /// `(%a = %initial, ...)`. The arguments' types are set by [`Parser::bind`].
    pub fn assignments(&mut self, op: &mut Draft<'a>, arguments: &mut Arguments<'a>) -> Parsed {
        self.each("()", |p| {
            arguments.push(p.argument(Type::Index)?);
            p.expect("=")?;
            p.push(op)
        })
    }

    /// Gives types to assigned arguments, whose initial values are the op's last operands.
    pub fn bind(&mut self, op: &Draft<'a>, arguments: &mut [Argument<'a>], types: &[Type]) -> Parsed {
        self.check_types(&op.operands[op.operands.len() - arguments.len()..], types)?;
        arguments.iter_mut().zip(types).for_each(|(argument, ty)| argument.ty = ty.clone());
        Ok(())
    }

    /// `iter_args(...) -> types`, if that is next.
    pub fn iter_args(&mut self, op: &mut Draft<'a>, arguments: &mut Arguments<'a>) -> Parsed {
        if self.eat("iter_args") {
            self.assignments(op, arguments)?;
            self.arrow_results(op)?;
            self.bind(op, &mut arguments[1..], &op.types)?;
        }
        Ok(())
    }

    /// `-> types { ... } else { ... } {attributes}`.
    pub fn branches(&mut self, op: &mut Draft<'a>, terminator: OpKind) -> Parsed {
        self.arrow_results(op)?;
        self.body(op, [], terminator.clone())?;
        if self.eat("else") {
            self.body(op, [], terminator)?;
        } else {
            op.regions.push(Default::default());
        }
        self.attributes(op)
    }
}

impl<'a> Printer<'a> {
    /// `(types) -> types`.
    pub fn functional(&mut self, inputs: &[Value], results: &[Value]) {
        put!(self, "(", TypesOf(inputs), ") -> ");
        let values = self.names.values;
        match *results {
            [only] if only.index() < values.len() => self.result_types(std::slice::from_ref(values.ty(only))),
            _ => put!(self, "(", TypesOf(results), ")"),
        }
    }

    /// ` {attributes} : type, type`.
    pub fn types(&mut self, op: &Op, values: &[Value]) {
        self.attributes(&op.attributes);
        put!(self, " : ", TypesOf(values));
    }

    /// `%a, %b : type, type` between two texts, unless there are no operands.
    pub fn typed_operands(&mut self, open: &str, operands: &[Value], close: &str) {
        if !operands.is_empty() {
            put!(self, open, operands, " : ", TypesOf(operands), close);
        }
    }

    /// `[1, %n]`: each `?` takes the next of `dynamic`.
    pub fn mixed(
        &mut self,
        brackets: &str,
        extents: impl IntoIterator<Item = Extent>,
        dynamic: &mut &[Value],
    ) {
        put!(self, brackets[..1]);
        self.separated(extents, |printer, extent| match extent {
            Some(extent) => put!(printer, extent),
            None => put!(printer, dynamic.split_off(..1).unwrap_or_default()),
        });
        put!(self, brackets[1..]);
    }

    pub fn arrow_results(&mut self, op: &Op) {
        if !op.results.is_empty() {
            put!(self, " -> (", TypesOf(&op.results), ")");
        }
    }

    pub fn assignments(&mut self, arguments: &[Value], initial: &[Value]) {
        put!(self, "(");
        self.separated(arguments.iter().zip(initial), |printer, (&argument, initial)| {
            printer.argument(argument);
            put!(printer, " = ", initial);
        });
        put!(self, ")");
    }

    pub fn iter_args(&mut self, op: &Op, initial: &[Value]) {
        if !initial.is_empty() {
            put!(self, " iter_args");
            self.assignments(&op.body().arguments[1..], initial);
            self.arrow_results(op);
        }
    }

    pub fn induction_variables(&mut self, arguments: &[Value]) {
        put!(self, " (");
        self.separated(arguments, |printer, &argument| printer.argument(argument));
        put!(self, ")");
    }

    /// ` { ops } {attributes}`.
    pub fn body(&mut self, op: &'a Op) {
        put!(self, " ");
        self.region(&op.regions[0], Omit::ArgumentsAndTerminator);
        self.attributes(&op.attributes);
    }

    pub fn branches(&mut self, op: &'a Op) {
        self.arrow_results(op);
        for (separator, region) in [" ", " else "].into_iter().zip(&op.regions) {
            if !region.blocks.is_empty() {
                put!(self, separator);
                self.region(region, Omit::ArgumentsAndTerminator);
            }
        }
        self.attributes(&op.attributes);
    }
}
