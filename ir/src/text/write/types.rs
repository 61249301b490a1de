//! Types.

use std::sync::Arc;

use super::Printer;
use crate::{FloatType, FunctionType, Layout, MemRefType, Type};

impl Printer<'_> {
    pub fn ty(&mut self, ty: &Type) {
        if !self.type_aliases.is_empty()
            && let Some(&alias) = self.type_aliases.get(ty)
        {
            return put!(self, alias);
        }
        match ty {
            Type::Index => put!(self, "index"),
            Type::Int(bits) => put!(self, "i", u32::from(*bits)),
            Type::Float(FloatType::F16) => put!(self, "f16"),
            Type::Float(FloatType::BF16) => put!(self, "bf16"),
            Type::Float(FloatType::F32) => put!(self, "f32"),
            Type::Float(FloatType::F64) => put!(self, "f64"),
            Type::Vector(vector) => {
                put!(self, "vector<");
                vector.shape.iter().for_each(|size| put!(self, size, "x"));
                put!(self, vector.element, ">");
            }
            // Neighbouring ops mostly name the same memref type.
            Type::MemRef(memref) => match &self.last_memref {
                (Some(last), text) if Arc::ptr_eq(last, memref) => self.out.push_str(text),
                _ => {
                    let start = self.out.len();
                    self.memref_type(memref);
                    self.last_memref.0 = Some(memref.clone());
                    self.out[start..].clone_into(&mut self.last_memref.1);
                }
            },
            Type::Function(function) => self.function_type(function),
            Type::Opaque(text) => put!(self, **text),
        }
    }

    pub fn memref_type(&mut self, memref: &MemRefType) {
        put!(self, "memref<");
        match &memref.shape {
            Some(shape) => shape.iter().for_each(|size| put!(self, size, "x")),
            None => put!(self, "*x"),
        }
        put!(self, memref.element);
        match &memref.layout {
            Layout::Identity => {}
            Layout::Strided { strides, offset: Some(0) } => put!(self, ", strided<", strides, ">"),
            Layout::Strided { strides, offset } => {
                put!(self, ", strided<", strides, ", offset: ", offset, ">")
            }
            Layout::Map(map) => put!(self, ", ", map),
        }
        if let Some(space) = &memref.space {
            put!(self, ", ", *space.0);
        }
        put!(self, ">");
    }

    pub fn function_type(&mut self, function: &FunctionType) {
        put!(self, "(", function.inputs[..], ") -> ");
        self.result_types(&function.results);
    }

    /// One type, or any number in parentheses.
    pub fn result_types(&mut self, types: &[Type]) {
        match types {
            [only] if !matches!(only, Type::Function(_)) => put!(self, only),
            _ => put!(self, "(", types, ")"),
        }
    }
}
