//! The custom forms of modules, functions and globals.

use super::{Argument, Draft, Parsed, Parser};
use crate::{
    Attributes, Func, FunctionType, Global, GlobalInit, Module, OpKind, Region, Text, Values, Visibility,
};

impl<'a> Parser<'a> {
    pub(super) fn module(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let name = if self.peek() == b'@' { Some(self.symbol()?) } else { None };
        if self.eat("attributes") {
            self.dictionary(&mut op.entries, false)?;
        }
        let (body, values) = self.isolated(|p| p.region([]))?;
        self.module_of(name, body, values, op)
    }

    pub(in crate::parse) fn module_of(
        &mut self,
        name: Option<Text>,
        mut body: Region,
        values: Values,
        op: &mut Draft<'a>,
    ) -> Parsed<OpKind> {
        let name = self.optional(op, "sym_name", Self::text)?.or(name);
        let block = body.blocks.pop().unwrap_or_default();
        if !body.blocks.is_empty() || !block.arguments.is_empty() {
            return self.op_error("a module must have one block, without arguments");
        }
        Ok(Module { name, ops: block.ops, values, ..Module::default() }.into())
    }

    pub(super) fn func(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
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
        if self.eat("attributes") {
            self.dictionary(&mut op.entries, false)?;
        }
        self.signature_attributes(&mut func, op)?;
        Ok((func, arguments))
    }

    /// Takes `arg_attrs` and `res_attrs`, and clears lists that say nothing.
    pub(in crate::parse) fn signature_attributes(&mut self, func: &mut Func, op: &mut Draft<'a>) -> Parsed {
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

    /// MLIR tells a stated `public` from an implied one, so that is noted in the draft.
    pub(in crate::parse) fn stated_visibility(&mut self, op: &mut Draft<'a>) -> Parsed<Visibility> {
        op.spelling.states_visibility = true;
        let all = [Visibility::Public, Visibility::Private, Visibility::Nested];
        self.spelled("a symbol such as `@name`, or its visibility", |word| {
            all.into_iter().find(|known| known.name() == word)
        })
    }

    pub(super) fn global(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let visibility = if self.peek() == b'"' { self.stated_visibility(op)? } else { Visibility::Public };
        let constant = self.eat("constant");
        let name = self.symbol()?;
        self.expect(":")?;
        let ty = self.ty()?;
        let init = match self.eat("=") {
            false => GlobalInit::External,
            true if self.eat("uninitialized") => GlobalInit::Uninitialized,
            true => self.global_init(&ty)?,
        };
        self.attributes(op)?;
        Ok(Global { name, visibility, ty, constant, init }.into())
    }
}
