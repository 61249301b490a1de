//! The generic form, which can say anything about any op, valid or not.

use super::*;

impl<'a> Parser<'a> {
    pub(super) fn generic_op(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let name = self.string()?;
        if name.is_empty() {
            return self.op_error("an op's name must not be empty");
        }
        op.definition = definition_of(&name).filter(|_| name.contains('.')).unwrap_or_default();
        self.each("()", |p| p.push(op))?;
        if self.peek() == b'[' {
            op.successors = self.list("[]", Self::label)?;
        }
        if self.peek() == b'<' {
            self.within("<>", |p| p.through_aliases(|p| p.dictionary(&mut op.entries, true)))?;
        }
        let regions =
            |p: &mut Self| if p.peek() == b'(' { p.list("()", |p| p.region([])) } else { Ok(Vec::new()) };
        if op.definition.row.is_isolated {
            (op.regions, op.values) =
                self.isolated(regions).map(|(regions, values)| (regions, Some(values)))?;
        } else {
            op.regions = regions(self)?;
        }
        self.generic_rest(&name, op)
    }

    #[inline(never)]
    fn generic_rest(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<OpKind> {
        self.colon(op)?;
        let signature = self.signature()?;
        self.check_types(&op.operands, &signature.inputs)?;
        op.types.extend(signature.results);
        op.spelling.generic = true;
        if op.definition.name.is_empty() {
            let (properties, attributes) = op.entries.drain(..).partition(|entry| entry.is_property);
            op.entries = attributes;
            let (properties, successors) = (self.keep(properties)?, std::mem::take(&mut op.successors));
            return Ok(UnknownOp { properties, successors, ..UnknownOp::new(name) }.into());
        }
        if op.definition.row.segments {
            let sizes: Option<Vec<u32>> = self.optional(op, "operandSegmentSizes", Self::payload)?;
            op.segments = sizes.map(|sizes| sizes.into_iter().map(|size| size as usize).collect());
        }
        let kind = (op.definition.row.read_generic)(self, op)?;
        if kind.successors().len() != op.successors.len() {
            return self.op_error(format!("`{name}` cannot have {} successors", op.successors.len()));
        }
        Ok(kind)
    }

    /// Takes an attribute from the draft, and reads it.
    pub fn optional<T>(
        &mut self,
        op: &mut Draft<'a>,
        name: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        op.take(name).map(|entry| self.revisit(entry.span.0, |p| p.through_aliases(read))).transpose()
    }

    pub fn required<T>(
        &mut self,
        op: &mut Draft<'a>,
        name: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.optional(op, name, read)?.map_or_else(|| self.lacks(name), Ok)
    }

    #[cold]
    pub fn lacks<T>(&mut self, name: &str) -> Parsed<T> {
        self.op_error(format!("this op needs the attribute `{name}`"))
    }

    /// An attribute that is a `T`.
    pub fn payload<T: Payload>(&mut self) -> Parsed<T> {
        let start = self.at;
        T::take_one(self.property()?)
            .map_or_else(|| self.revisit(start, |p| p.expected("another kind of attribute")), Ok)
    }

    /// The body of an isolated op in generic form.
    pub fn isolated_body(&mut self, op: &mut Draft<'a>) -> Parsed<(Region, Values)> {
        match op.regions.pop().zip(op.values.take()) {
            Some(body) if op.regions.is_empty() && op.operands.is_empty() && op.types.is_empty() => Ok(body),
            _ => self.op_error(format!(
                "`{}` must have one region, and no operands or results",
                op.definition.name
            )),
        }
    }
}

impl<'a> Printer<'a> {
    pub(super) fn generic_op(&mut self, op: &View<'a>) {
        let row = &op.definition.row;
        put!(self, Quoted(op.name()), "(", op.operands[..], ")");
        if let successors @ [_, ..] = &op.kind.successors()[..] {
            put!(self, "[", successors, "]");
        }
        if !row.predates_properties {
            self.enclosed(" <{", "}>", |printer| {
                (row.write_generic)(op, printer);
                if row.segments {
                    put!(printer, "operandSegmentSizes = array<i32: ", op.segments()[..], ">, ");
                }
            });
        }
        self.enclosed(" (", ")", |printer| printer.generic_regions(op.op));
        self.enclosed(" {", "}", |printer| {
            printer.properties(op, |_| row.predates_properties);
            op.attributes.iter().for_each(|attribute| put!(printer, attribute, ", "));
        });
        put!(self, " : ");
        self.functional(&op.operands, &op.results);
    }

    fn generic_regions(&mut self, op: &'a Op) {
        let region = |printer: &mut Self, region| {
            printer.region(region, Omit::Nothing);
            put!(printer, ", ");
        };
        match &op.kind {
            OpKind::Func(func) => self.isolated(&func.values, |printer| region(printer, &func.body)),
            OpKind::Module(module) => {
                self.generic_body(module);
                put!(self, ", ");
            }
            _ => {}
        }
        op.regions.iter().for_each(|each| region(self, each));
    }

    pub fn generic_body(&mut self, module: &'a Module) {
        put!(self, if module.ops.is_empty() { "{ ^bb0:" } else { "{" });
        self.isolated(&module.values, |printer| printer.ops(&module.ops, Omit::Nothing));
        self.new_line();
        put!(self, "}");
    }

    /// The properties at the chosen places of the signature, each followed by a comma.
    pub fn properties(&mut self, op: &View, is_chosen: impl Fn(usize) -> bool) {
        for (place, (slot, value)) in op.signature.properties.iter().zip(&op.properties).enumerate() {
            if is_chosen(place) && !(slot.is_optional && value.is_empty()) {
                self.listed_property(slot.name, value, slot.style);
            }
        }
    }
}
