//! `func.func`.

use super::*;

/// A `func.func`. It has its own values, since its body sees none from outside.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Func {
    /// Its symbol name, without `@`.
    pub name: Text,
    /// Who may call it.
    pub visibility: Visibility,
    /// Its signature.
    pub ty: FunctionType,
    /// Its body; no blocks for a declaration.
    pub body: Region,
    /// The values that the body defines.
    pub values: Values,
    /// The attributes of each argument; empty when none has any.
    pub argument_attributes: Vec<Attributes>,
    /// The attributes of each result; empty when none has any.
    pub result_attributes: Vec<Attributes>,
}

impl Func {
    /// A function that has no body yet.
    pub fn new(name: impl Into<Text>, visibility: Visibility, ty: FunctionType) -> Self {
        Self {
            name: name.into(),
            visibility,
            ty,
            body: Region::default(),
            values: Values::default(),
            argument_attributes: Vec::new(),
            result_attributes: Vec::new(),
        }
    }

    /// Whether it is defined here, and not only declared.
    pub fn has_body(&self) -> bool {
        !self.body.blocks.is_empty()
    }
}

pub(crate) static FUNC: Definition = definition! { OpKind::Func(func) => "func.func" {
    signature: "", effects: [Unknown], is_isolated: true,
    read: |p, op| p.func(op), write: |op, printer| printer.func(op, func),
    read_generic: |p, op| {
        let (body, values) = p.isolated_body(op)?;
        let (name, ty) = (p.required(op, "sym_name", Parser::text)?, p.required(op, "function_type", Parser::signature)?);
        let mut func = Func { body, values, ..Func::new(name, p.generic_visibility(op)?, ty) };
        p.signature_attributes(&mut func, op).map(|()| func.into())
    },
    write_generic: |op, printer| printer.func_properties(op, func),
    check: |op| check_func(op, func), check_context: builtin::check_in_module,
}};

fn check_func(op: &Op, func: &Func) -> Rule {
    if let Some(fault) = func.ty.inputs.iter().chain(&func.ty.results).find_map(Type::fault) {
        return Err(format!("has an invalid type: {fault}"));
    }
    for (attributes, types) in
        [(&func.argument_attributes, &func.ty.inputs), (&func.result_attributes, &func.ty.results)]
    {
        ensure!(
            attributes.is_empty() || attributes.len() == types.len(),
            "needs attributes for each argument and result, or for none"
        );
    }
    match func.body.blocks.first() {
        Some(entry) => View::new(op, &func.values).same_types(
            &entry.arguments,
            &func.ty.inputs,
            "has the arguments",
            "its type says",
        )?,
        None => ensure!(
            func.visibility != Visibility::Public,
            "`@{}` has no body, so it cannot be public",
            func.name
        ),
    }
    check_terminated(&func.body)
}

impl<'a> Parser<'a> {
    fn func(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let (mut func, arguments) = self.func_header(op)?;
        if self.peek() == b'{' && !self.sees("{-#") {
            if arguments.len() != func.ty.inputs.len() && !arguments.is_empty() {
                return self.op_error("either all of a function's arguments have names, or none has");
            }
            (func.body, func.values) = self.isolated(|p| p.region(arguments))?;
            if !func.has_body() {
                return self.op_error("a function's body must not be empty");
            }
        }
        Ok(OpKind::Func(func))
    }

    fn func_header(&mut self, op: &mut Draft<'a>) -> Parsed<(Box<Func>, Vec<Argument<'a>>)> {
        let visibility = if self.peek() == b'@' { Visibility::Public } else { self.stated_visibility(op)? };
        let mut func = Box::new(Func::new(self.symbol()?, visibility, FunctionType::default()));
        let mut arguments = Vec::new();
        self.each("()", |p| {
            let argument = if p.peek() == b'%' { Some(p.typed_argument()?) } else { None };
            func.ty
                .inputs
                .push(argument.as_ref().map_or_else(|| p.ty(), |argument| Ok(argument.ty.clone()))?);
            func.argument_attributes.push(p.kept_dictionary()?);
            let location = p.location()?;
            arguments.extend(argument.map(|argument| Argument { location, ..argument }));
            Ok(())
        })?;
        if self.eat("->") {
            if self.peek() == b'(' {
                func.result_attributes = self.list("()", |p| {
                    func.ty.results.push(p.ty()?);
                    p.kept_dictionary()
                })?;
            } else {
                func.ty.results.push(self.ty()?);
            }
        }
        self.keyword_attributes(op)?;
        self.signature_attributes(&mut func, op)?;
        Ok((func, arguments))
    }

    /// Takes `arg_attrs` and `res_attrs`, and clears lists that say nothing.
    fn signature_attributes(&mut self, func: &mut Func, op: &mut Draft<'a>) -> Parsed {
        for (name, list) in
            [("arg_attrs", &mut func.argument_attributes), ("res_attrs", &mut func.result_attributes)]
        {
            if let Some(given) =
                self.optional(op, name, |p| p.list("[]", |p| p.through_aliases(Self::kept_dictionary)))?
            {
                *list = given;
            }
            if list.iter().all(Attributes::is_empty) {
                *list = Vec::new();
            }
        }
        Ok(())
    }
}

impl<'a> Printer<'a> {
    fn func(&mut self, op: &Op, func: &'a Func) {
        if func.visibility != Visibility::Public || op.spelling.states_visibility {
            put!(self, " ", func.visibility.name());
        }
        put!(self, " @", Word(&func.name), "(");
        self.isolated(&func.values, |printer| {
            printer.separated(func.ty.inputs.iter().enumerate(), |printer, (place, ty)| {
                let attributes = func.argument_attributes.get(place);
                match func.body.blocks.first() {
                    Some(entry) => printer.typed_argument(entry.arguments[place], attributes),
                    None => printer.attributed_type(ty, attributes),
                }
            });
            put!(printer, ")");
            printer.func_results(func);
            printer.keyword_attributes(&op.attributes);
            if func.has_body() {
                put!(printer, " ");
                let outer = std::mem::replace(&mut printer.silent_results, silent_results(func));
                printer.region(&func.body, Omit::Dialect);
                printer.silent_results = outer;
            }
        });
    }

    fn func_results(&mut self, func: &Func) {
        if func.result_attributes.iter().any(|attributes| !attributes.is_empty()) {
            put!(self, " -> (");
            let results = func.ty.results.iter().zip(&func.result_attributes);
            self.separated(results, |printer, (ty, attributes)| {
                printer.attributed_type(ty, Some(attributes))
            });
            put!(self, ")");
        } else if !func.ty.results.is_empty() {
            put!(self, " -> ");
            self.result_types(&func.ty.results);
        }
    }

    fn attributed_type(&mut self, ty: &Type, attributes: Option<&Attributes>) {
        put!(self, ty);
        self.attributes(attributes.map_or(&[], |attributes| attributes));
    }

    fn func_properties(&mut self, op: &Op, func: &Func) {
        self.symbol_properties(op, &func.name, func.visibility);
        put!(self, "function_type = ", Type::Function(func.ty.clone().into()), ", ");
        for (open, list) in
            [("arg_attrs = [", &func.argument_attributes), ("res_attrs = [", &func.result_attributes)]
        {
            self.enclosed(open, "], ", |printer| {
                list.iter().for_each(|attributes| put!(printer, "{", attributes[..], "}, "))
            });
        }
    }
}

/// `memref.assume_alignment` has no result in MLIR 19, so one that is not needed must not be named.
fn silent_results(func: &Func) -> FxHashSet<Value> {
    let mut silent = FxHashSet::default();
    if !func.values.names().any(str::is_empty) {
        return silent;
    }
    func.body.walk(&mut |op| {
        if let (OpKind::MemRef(MemRefOp::AssumeAlignment(_)), &[result]) = (&op.kind, &op.results[..]) {
            silent.extend(
                (result.index() < func.values.len() && func.values.name(result).is_none()).then_some(result),
            );
        }
    });
    if !silent.is_empty() {
        func.body.walk(&mut |op| op.operands.iter().for_each(|operand| _ = silent.remove(operand)));
    }
    silent
}
