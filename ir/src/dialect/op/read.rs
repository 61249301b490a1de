//! Reads what all ops share: results, regions and blocks.

use std::mem;

use super::*;

/// The parts of an op that is being read.
#[derive(Default)]
pub(crate) struct Draft<'a> {
    pub definition: &'static Definition,
    pub operands: ValueList,
    pub types: SmallVec<[Type; 2]>,
    pub regions: Vec<Region>,
    pub entries: Vec<Entry<'a>>,
    /// Attributes that have no text of their own.
    pub attributes: Attributes,
    /// The sizes that the text gives its groups of operands, which have to be those that the op implies.
    pub segments: Option<Vec<usize>>,
    /// The successors of an op in generic form.
    pub successors: Vec<BlockId>,
    /// The values of an isolated op in generic form.
    pub values: Option<Values>,
    pub position: Position,
    pub spelling: Spelling,
}

impl Default for &Definition {
    fn default() -> Self {
        &UNKNOWN
    }
}

impl<'a> Draft<'a> {
    /// Removes an attribute that the op's kind will stand for.
    pub fn take(&mut self, name: &str) -> Option<Entry<'a>> {
        self.entries.iter().position(|entry| entry.name == name).map(|position| self.entries.remove(position))
    }
}

/// `%name:count`, and its offset.
type ResultGroup<'a> = (&'a str, usize, usize);

impl<'a> Parser<'a> {
    pub fn op(&mut self, ops: &mut Vec<Op>) -> Parsed {
        let outer = mem::replace(&mut self.op_start, self.at);
        let mut draft = Draft { position: self.position(self.at), ..Draft::default() };
        let mut groups = SmallVec::<[ResultGroup; 2]>::new();
        if self.peek() == b'%' {
            self.commas(|p| p.result_group().map(|group| groups.push(group)))?;
            self.expect("=")?;
        }
        let kind =
            if self.peek() == b'"' { self.generic_op(&mut draft)? } else { self.custom_op(&mut draft)? };
        let is_function = matches!(kind, OpKind::Func(_));
        self.finish_op(kind, &mut draft, &groups, ops)?;
        self.op_start = outer;
        if is_function && !mem::replace(&mut self.has_read_function, true) {
            self.functions_ahead(ops);
        }
        Ok(())
    }

    #[inline]
    fn custom_op(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let (has_results, name) = (self.at != self.op_start, self.word("an op")?);
        op.definition = match definition_of(name) {
            Some(definition) => definition,
            None if name.starts_with("transform.") && !has_results => return self.schedule(name),
            None => return self.unknown_op(name),
        };
        (op.definition.row.read)(self, op)
    }

    #[cold]
    pub fn unknown_op<T>(&mut self, name: &str) -> Parsed<T> {
        if !name.contains('.') && name != "yield" {
            return self.op_error(format!("expected an op, found `{name}`"));
        }
        let message = format!(
            "`{name}` is not supported in custom form: name a compiler that lowers it with `--lower-with`, \
             or print the file with `mlir-opt --mlir-print-op-generic`"
        );
        Err(self.refuse(ErrorKind::UnknownOp(name.into()), self.op_start, message))
    }

    fn result_group(&mut self) -> Parsed<ResultGroup<'a>> {
        let offset = self.at;
        let name = self.name(b'%', "a result such as `%name`")?;
        match if self.eat(":") { self.integer::<u32>()? } else { 1 } {
            0 => self.error_at(offset, "a name must stand for at least one result"),
            count => Ok((name, count as usize, offset)),
        }
    }

    fn finish_op(
        &mut self,
        kind: OpKind,
        draft: &mut Draft<'a>,
        groups: &[ResultGroup<'a>],
        ops: &mut Vec<Op>,
    ) -> Parsed {
        let Draft { ref types, position, spelling, .. } = *draft;
        let mut results = ValueList::new();
        let named: usize = groups.iter().map(|group| group.1).sum();
        if named == 0 {
            types.iter().for_each(|ty| results.push(self.scope.values.add(ty.clone())));
        } else if named != types.len() {
            return self.op_error(format!(
                "`{}` has {} results here, but {named} are named",
                kind.name(),
                types.len()
            ));
        }
        for &(name, count, offset) in groups {
            self.define(name, offset, &types[results.len()..][..count], &mut results)?;
        }
        let mut attributes = mem::take(&mut draft.attributes);
        if !draft.entries.is_empty() {
            attributes.extend(self.keep(mem::take(&mut draft.entries))?);
        }
        let (operands, regions) = (mem::take(&mut draft.operands), mem::take(&mut draft.regions));
        let location = self.location()?;
        ops.push(Op { kind, operands, results, regions, attributes, position, location, spelling });
        draft.segments.as_ref().map_or(Ok(()), |stated| self.check_segments(&ops[ops.len() - 1], stated))
    }

    /// The data model works out how operands are grouped, so the stated grouping has to agree.
    fn check_segments(&mut self, op: &Op, stated: &[usize]) -> Parsed {
        let view = View::new(op, &self.scope.values);
        let implied = view.segments();
        let mut sizes = view.signature.groups.iter().zip(implied.iter().zip(stated));
        match sizes.find(|(_, (needed, found))| needed != found) {
            _ if implied == stated => Ok(()),
            Some((group, (needed, found))) if !op.spelling.generic => {
                self.op_error(format!("expected {needed} {}, found {found}", group.name))
            }
            _ => self.op_error(format!("expected operand segments {implied:?}, found {stated:?}")),
        }
    }

    /// `{ blocks }`. The entry block has the given arguments, or else may declare its own.
    pub fn region(&mut self, arguments: impl IntoIterator<Item = Argument<'a>>) -> Parsed<Region> {
        // The module around a file is not counted, since printing adds one where there was none.
        if self.region_depth > self.limits.nesting {
            return self.past_limit(Limit::Nesting);
        }
        self.expect("{")?;
        self.region_depth += 1;
        let region = self.scoped(|p| {
            let mut entry = ValueList::new();
            arguments.into_iter().try_for_each(|argument| p.define_argument(argument, &mut entry))?;
            p.blocks(entry)
        })?;
        self.region_depth -= 1;
        Ok(region)
    }

    fn blocks(&mut self, entry: ValueList) -> Parsed<Region> {
        let mut blocks = Vec::with_capacity(1);
        if !entry.is_empty() && self.peek() == b'^' {
            return self.error_at(self.at, "an entry block whose arguments are already named takes no label");
        }
        if !entry.is_empty() || !matches!(self.peek(), b'^' | b'}') {
            blocks.push(Block { arguments: entry, ops: self.block_ops()? });
        }
        while !self.eat("}") {
            let arguments = self.block_header(BlockId(blocks.len() as u32))?;
            blocks.push(Block { arguments, ops: self.block_ops()? });
        }
        self.resolve_labels(&mut blocks)?;
        Ok(Region { blocks })
    }

    fn block_ops(&mut self) -> Parsed<Vec<Op>> {
        // A block that starts with a loop often holds nothing else but its terminator.
        let mut ops = Vec::with_capacity(if self.sees("affine.for") { 2 } else { 6 });
        while !matches!(self.peek(), b'^' | b'}') {
            if self.at == self.text.len() {
                return self.expected("`}`");
            }
            self.op(&mut ops)?;
        }
        Ok(ops)
    }

    fn block_header(&mut self, place: BlockId) -> Parsed<ValueList> {
        let start = self.at;
        let number = self.label()?;
        if self.scope.labels.mentions[number.0 as usize].1.replace(place).is_some() {
            return self.error_at(start, "this block is already defined");
        }
        let mut arguments = ValueList::new();
        if self.peek() == b'(' {
            self.each("()", |p| {
                let argument = p.typed_argument()?;
                let location = p.location()?;
                p.define_argument(Argument { location, ..argument }, &mut arguments)
            })?;
        }
        self.expect(":")?;
        Ok(arguments)
    }

    pub fn resolve_labels(&mut self, blocks: &mut [Block]) -> Parsed {
        if self.scope.labels.mentions.is_empty() {
            return Ok(());
        }
        let mut places = Vec::new();
        for (offset, place) in mem::take(&mut self.scope.labels.mentions) {
            places.push(
                place.map_or_else(|| self.error_at(offset, "this block is not defined in its region"), Ok)?,
            );
        }
        for op in blocks.iter_mut().flat_map(|block| &mut block.ops) {
            op.kind.for_each_successor_mut(|block| *block = places[block.0 as usize]);
        }
        Ok(())
    }

    /// A region whose terminator may be left out. It is added to the draft.
    pub fn body(
        &mut self,
        draft: &mut Draft<'a>,
        arguments: impl IntoIterator<Item = Argument<'a>>,
        terminator: impl Into<OpKind>,
    ) -> Parsed {
        let mut region = self.region(arguments)?;
        if region.blocks.is_empty() {
            region.blocks.push(Block::default());
        }
        if let Some(Block { ops, .. }) = region.blocks.last_mut()
            && !ops.last().is_some_and(|op| op.kind.is_terminator())
        {
            let mut op = Op { position: draft.position, ..Op::new(terminator, &[], &[]) };
            let signature = &op.kind.definition().compiled().0;
            if !signature.has_any_regions {
                op.regions.resize_with(signature.regions.len(), || Block::default().into());
            }
            ops.push(op);
        }
        draft.regions.reserve_exact(1);
        draft.regions.push(region);
        Ok(())
    }
}
