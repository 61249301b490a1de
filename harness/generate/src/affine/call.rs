//! Calls: of external functions, of unknown ops, and of functions in the module.

use affirun_ir::{
    Func, FuncOp, FunctionType, Layout, MemRefOp, MemRefType, Op, OpKind, Text, Type, UnknownOp, Value,
    ValueList, Visibility,
};

use super::Generator;
use super::access::Touch;
use super::alias::reinterpret;
use super::function::{BufferId, Function, Place, Storage};
use super::index::{Index, sizes};
use crate::Feature;

impl Generator<'_> {
    /// Hands a buffer, or nothing, to an external function or an unknown op.
    pub(super) fn call_between_nests(&mut self, way: Feature) {
        self.choices.note(way);
        // A call without buffers matters once an earlier one may have kept some.
        let bare = self.choices.chance(if self.calls_out { 45 } else { 8 });
        let buffer = self.pick(|this, id| this[id].filled).filter(|_| !bare);
        let mut operands: ValueList =
            buffer.map(|id| self.perhaps_alias(id, 60)).map(|id| self[id].value).into_iter().collect();
        if let Some(id) = buffer.filter(|_| self.choices.wants(Feature::Casts, 15)) {
            self.choices.note(Feature::Casts);
            let unranked = MemRefType { shape: None, layout: Layout::Identity, ..self.memref(id).clone() };
            operands[0] =
                self.function.define(Place::Here, "cast", MemRefOp::Cast, &operands, unranked.into());
        }
        if let Some(&scalar) = self.function.scalars.last().filter(|_| self.choices.chance(30)) {
            operands.push(scalar);
        }
        self.call_out(&operands, way == Feature::UnknownOps);
    }

    /// Hands a buffer, or the place in the nest, to an external function or an unknown op.
    pub(super) fn call_in_loop(&mut self, coordinates: &[Index]) {
        let buffer = self.pick(|this, id| this[id].filled).filter(|_| self.choices.chance(60));
        let operand = match (buffer, coordinates.last()) {
            (Some(id), _) => Some(self[id].value),
            (None, index) => index.map(|index| self.function.evaluate(Place::Here, index.expr())),
        };
        let unknown = self.choices.takes(Feature::UnknownOps, 50);
        self.call_out(operand.as_slice(), unknown);
    }

    fn call_out(&mut self, operands: &[Value], unknown: bool) {
        let result = self.choices.chance(20).then(|| self.element.clone());
        let inputs = operands.iter().map(|&operand| self.function.ty(operand)).collect();
        let ty = FunctionType { inputs, results: result.iter().cloned().collect() };
        let kind: OpKind = if unknown {
            UnknownOp::new("vendor.touch").into()
        } else {
            FuncOp::Call(self.declare(ty)).into()
        };
        let result = result.map(|ty| self.function.values.add_named(ty, "got"));
        self.function.push(Place::Here, Op::new(kind, operands, result.as_slice()));
        self.function.scalars.extend(result);
        self.touches.push(Touch::anything());
        self.calls_out = true;
    }

    /// The name of the external function of this type.
    fn declare(&mut self, ty: FunctionType) -> Text {
        if let Some(known) = self.module.funcs().find(|func| !func.has_body() && func.ty == ty) {
            return known.name.clone();
        }
        let name = self.symbol_name(if ty.inputs.iter().any(|ty| ty.as_memref().is_some()) {
            "exchange"
        } else {
            "signal"
        });
        self.module.ops.push(Op::new(Func::new(name.clone(), Visibility::Private, ty), &[], &[]));
        name
    }

    /// Builds a private function with `body`, and calls it on the last buffer written and on what else it needs.
    pub(super) fn call_helper(&mut self, overlap: bool, body: impl FnOnce(&mut Self)) {
        self.choices.note(Feature::Helpers);
        let handed = self.function.last_written.or(self.function.last_read);
        let handed = handed
            .filter(|&id| self[id].live && self[id].writable)
            .and_then(|id| Some((id, self.whole_shape(id)?)));
        let mut helper = Function::new();
        (helper.is_helper, helper.arguments_overlap) = (true, overlap);
        let caller = std::mem::replace(&mut self.function, helper);
        if let Some((id, shape)) = &handed {
            let argument = self.function.argument(caller.ty(caller.buffers[id.0].value), "in");
            self.function.last_read = Some(self.register_root(argument, Storage::Argument, &sizes(shape)));
        }
        body(self);
        self.release_scope();
        let name = self.symbol_name("helper");
        let helper = std::mem::replace(&mut self.function, caller).finish(&name, Visibility::Private);

        let mut bound: Vec<BufferId> = handed.iter().map(|&(id, _)| id).collect();
        let mut operands: ValueList = bound.iter().map(|&id| self[id].value).collect();
        for ty in &helper.ty.inputs[operands.len()..] {
            let shared = bound.iter().filter(|_| overlap).find_map(|&id| self.reshaped(id, ty));
            operands.push(shared.unwrap_or_else(|| self.pass_through(ty, &mut bound)));
        }
        self.function.last_written = bound.last().copied().or(self.function.last_written);
        let results: ValueList =
            helper.ty.results.iter().map(|ty| self.function.values.add_named(ty.clone(), "total")).collect();
        self.function.push(Place::Here, Op::new(FuncOp::Call(name), &operands, &results));
        self.function.scalars.extend(&results);
        if self.function.scope == 0 {
            self.function.results.extend(results);
        }
        self.module.ops.push(Op::new(helper, &[], &[]));
    }

    /// The memory of `id` as a value of type `ty`, if it is large enough and the caller sees it.
    fn reshaped(&mut self, id: BufferId, ty: &Type) -> Option<Value> {
        let (have, want) = (self.memref(id), ty.as_memref()?);
        let shape = static_shape(ty).filter(|shape| !shape.is_empty())?;
        let room = self.whole_shape(id)?.iter().product::<i64>() >= shape.iter().product();
        let alike = have.element == want.element && have.layout == want.layout && have.space == want.space;
        let same = have == want;
        if !(room && alike && self[id].observed) {
            return None;
        }
        self.choices.note(Feature::OverlappingArguments);
        let value = self[id].value;
        Some(if same {
            value
        } else {
            self.function.define(Place::Here, "view", reinterpret(&shape), &[value], ty.clone())
        })
    }

    /// A new argument for a helper's. It joins `bound` if it is a buffer that nests can use.
    fn pass_through(&mut self, ty: &Type, bound: &mut Vec<BufferId>) -> Value {
        let argument =
            self.function.argument(ty.clone(), if ty.as_memref().is_some() { "data" } else { "size" });
        bound.extend(
            static_shape(ty).map(|shape| self.register_root(argument, Storage::Argument, &sizes(&shape))),
        );
        argument
    }
}

fn static_shape(ty: &Type) -> Option<Vec<i64>> {
    ty.as_memref()?.shape.as_ref()?.iter().copied().collect()
}
