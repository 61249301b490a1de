//! The custom forms of ops, and the pieces that they are made of.

mod affine;
mod compute;
mod control;
mod memref;
mod symbol;
mod vector;

use smallvec::SmallVec;

use super::op::Draft;
use super::scope::Argument;
use super::{Parsed, Parser};
use crate::{ErrorKind, Extent, OpKind, Prefetch, Type};

type Arguments<'a> = SmallVec<[Argument<'a>; 1]>;

impl<'a> Parser<'a> {
    pub(super) fn custom_op(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        // Ops with regions come first, so that recursion does not pass through the dialects' large frames.
        let name = self.word("an op")?;
        match name {
            "affine.for" => self.affine_for(op),
            "affine.if" => self.affine_if(op),
            "affine.parallel" => self.affine_parallel(op),
            "func.func" => self.func(op),
            "module" | "builtin.module" => self.module(op),
            "scf.for" => self.scf_for(op),
            "scf.if" => self.scf_if(op),
            "scf.while" => self.scf_while(op),
            "scf.parallel" => self.scf_parallel(op),
            "scf.reduce" => self.scf_reduce(op),
            "scf.forall" => self.scf_forall(op),
            "scf.forall.in_parallel" => self.scf_in_parallel(op),
            "scf.execute_region" => self.scf_execute_region(op),
            "scf.index_switch" => self.scf_index_switch(op),
            "memref.alloca_scope" => self.alloca_scope(op),
            "vector.mask" => self.vector_mask(op),
            _ => match name.as_bytes() {
                [b'a', b'f', ..] => self.affine_op(name, op),
                [b'm', b'e', ..] | [b'b', ..] => self.memref_op(name, op),
                [b'v', ..] => self.vector_op(name, op),
                [b'a' | b'm' | b'i' | b'l' | b'u', ..] => self.compute_op(name, op),
                _ => self.control_op(name, op),
            },
        }
    }

    #[cold]
    fn unknown_op<T>(&mut self, name: &str) -> Parsed<T> {
        if !name.contains('.') && name != "unrealized_conversion_cast" && name != "yield" {
            return self.op_error(format!("expected an op, found `{name}`"));
        }
        let message = format!(
            "`{name}` is not supported in custom form: lower it to supported ops, \
             or print the file with `mlir-opt --mlir-print-op-generic`"
        );
        Err(self.refuse(ErrorKind::UnknownOp(name.into()), self.op_start, message))
    }

    #[inline]
    fn push(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.operand().map(|value| op.operands.push(value))
    }

    /// `%a, %b`, or nothing.
    fn push_any(&mut self, op: &mut Draft<'a>) -> Parsed {
        if self.peek() == b'%' { self.commas(|p| p.push(op)) } else { Ok(()) }
    }

    /// `, %a`.
    fn push_next(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.expect(",")?;
        self.push(op)
    }

    fn push_index(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.operand_of(&Type::Index).map(|value| op.operands.push(value))
    }

    /// Indices in brackets, and how many there are.
    fn push_indices(&mut self, brackets: &str, op: &mut Draft<'a>) -> Parsed<usize> {
        let before = op.operands.len();
        self.each(brackets, |p| p.push_index(op))?;
        Ok(op.operands.len() - before)
    }

    /// `%memref[indices]`, and the memref's place among the operands.
    fn push_access(&mut self, op: &mut Draft<'a>) -> Parsed<usize> {
        let place = op.operands.len();
        self.push(op)?;
        self.push_indices("[]", op).map(|_| place)
    }

    /// `[1, %n]`: integers, and indices that go to the operands.
    fn mixed(&mut self, brackets: &str, op: &mut Draft<'a>) -> Parsed<Vec<Extent>> {
        self.list(brackets, |p| {
            if p.peek() == b'%' { p.push_index(op).map(|()| None) } else { p.integer().map(Some) }
        })
    }

    #[inline]
    fn attributes(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.optional_dictionary(&mut op.entries)
    }

    /// `{attributes} :`.
    #[inline]
    fn colon(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.attributes(op)?;
        self.expect(":")
    }

    /// The type of the operand at `place`.
    #[inline]
    fn type_of(&mut self, op: &Draft<'a>, place: usize) -> Parsed<Type> {
        let ty = self.ty()?;
        self.check_type(op.operands[place], &ty)?;
        Ok(ty)
    }

    /// `{attributes} : type, type`, for the operands at `places`.
    fn types_of(&mut self, op: &mut Draft<'a>, places: &[usize]) -> Parsed {
        self.attributes(op)?;
        for (turn, &place) in places.iter().enumerate() {
            self.expect(if turn == 0 { ":" } else { "," })?;
            self.type_of(op, place)?;
        }
        Ok(())
    }

    /// `{attributes} : memref<...>` for the operand at `place`, and the type of its cells.
    fn element_of(&mut self, op: &mut Draft<'a>, place: usize) -> Parsed<Type> {
        self.colon(op)?;
        let start = self.at;
        match self.type_of(op, place)? {
            Type::MemRef(memref) => Ok(memref.element.clone()),
            other => self.error_at(start, format!("expected a memref type, found `{other}`")),
        }
    }

    /// `separator type`, for a result.
    fn result(&mut self, separator: &str, op: &mut Draft<'a>) -> Parsed {
        self.expect(separator)?;
        self.ty().map(|ty| op.types.push(ty))
    }

    /// `{attributes} : type`, for the result.
    fn typed_result(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.attributes(op)?;
        self.result(":", op)
    }

    /// `type, type`, for the results.
    fn results(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.commas(|p| p.ty().map(|ty| op.types.push(ty)))
    }

    /// `-> types`, if that is next.
    fn arrow_results(&mut self, op: &mut Draft<'a>) -> Parsed {
        if self.eat("->") {
            op.types.extend(self.result_types()?);
        }
        Ok(())
    }

    /// `{attributes} : type separator type`, for the first operand and the result.
    fn conversion(&mut self, separator: &str, op: &mut Draft<'a>) -> Parsed {
        self.types_of(op, &[0])?;
        self.result(separator, op)
    }

    /// `{attributes} : (types) -> types`, for the first `count` operands and the results.
    fn functional(&mut self, op: &mut Draft<'a>, count: usize) -> Parsed {
        self.colon(op)?;
        let signature = self.signature()?;
        op.types.extend(signature.results);
        self.check_types(&op.operands[..count], &signature.inputs)
    }

    /// `%a, %b : type, type`, or nothing.
    fn push_typed(&mut self, op: &mut Draft<'a>) -> Parsed {
        let before = op.operands.len();
        self.push_any(op)?;
        for place in before..op.operands.len() {
            self.expect(if place == before { ":" } else { "," })?;
            self.type_of(op, place)?;
        }
        Ok(())
    }

    /// The form of `return` and the yields.
    fn terminator(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.attributes(op)?;
        self.push_typed(op)
    }

    /// `(%a = %initial, ...)`. The arguments' types are set by [`Parser::bind`].
    fn assignments(&mut self, op: &mut Draft<'a>, arguments: &mut Arguments<'a>) -> Parsed {
        self.each("()", |p| {
            arguments.push(p.argument(Type::Index)?);
            p.expect("=")?;
            p.push(op)
        })
    }

    /// Gives types to assigned arguments, whose initial values are the op's last operands.
    fn bind(&mut self, op: &Draft<'a>, arguments: &mut [Argument<'a>], types: &[Type]) -> Parsed {
        self.check_types(&op.operands[op.operands.len() - arguments.len()..], types)?;
        arguments.iter_mut().zip(types).for_each(|(argument, ty)| argument.ty = ty.clone());
        Ok(())
    }

    /// `iter_args(...) -> types`, if that is next.
    fn iter_args(&mut self, op: &mut Draft<'a>, arguments: &mut Arguments<'a>) -> Parsed {
        if self.eat("iter_args") {
            self.assignments(op, arguments)?;
            self.arrow_results(op)?;
            self.bind(op, &mut arguments[1..], &op.types)?;
        }
        Ok(())
    }

    /// `-> types { ... } else { ... } {attributes}`.
    fn branches(&mut self, op: &mut Draft<'a>, terminator: OpKind) -> Parsed {
        self.arrow_results(op)?;
        self.body(op, [], terminator.clone())?;
        if self.eat("else") {
            self.body(op, [], terminator)?;
        } else {
            op.regions.push(Default::default());
        }
        self.attributes(op)
    }

    /// `, read, locality<3>, data {attributes} : type`.
    fn prefetch(&mut self, op: &mut Draft<'a>) -> Parsed<Prefetch> {
        let either = |yes, no| move |word: &str| (word == yes || word == no).then_some(word == yes);
        self.expect(",")?;
        let write = self.spelled("`read` or `write`", either("write", "read"))?;
        self.expect_all(&[",", "locality"])?;
        let locality = self.within("<>", Self::integer)?;
        self.expect(",")?;
        let data = self.spelled("`data` or `instr`", either("data", "instr"))?;
        self.types_of(op, &[0])?;
        Ok(Prefetch { write, locality, data })
    }
}
