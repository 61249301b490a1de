//! Types.

use std::sync::Arc;

use super::Printer;
use crate::{Extent, FunctionType, Layout, MemRefType, Type, VectorType};

impl Printer<'_> {
    pub fn ty(&mut self, ty: &Type) {
        if let Some(&alias) = self.aliases.and_then(|aliases| aliases.types.get(ty)) {
            return put!(self, alias);
        }
        match ty {
            Type::Index => put!(self, "index"),
            Type::Int(bits) => put!(self, "i", u32::from(*bits)),
            Type::Signed(bits) => put!(self, "si", u32::from(*bits)),
            Type::Unsigned(bits) => put!(self, "ui", u32::from(*bits)),
            Type::Float(float) => put!(self, float.name()),
            Type::Complex(part) => put!(self, "complex<", Type::Float(*part), ">"),
            Type::Vector(vector) => self.vector_type(vector, &[]),
            Type::Scalable(vector) => self.vector_type(&vector.base, &vector.scalable),
            Type::Tensor(tensor) => {
                self.shaped("tensor<", tensor.shape.as_deref(), &tensor.element);
                tensor.encoding.iter().for_each(|encoding| put!(self, ", ", *encoding.0));
                put!(self, ">");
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

    fn vector_type(&mut self, vector: &VectorType, scalable: &[bool]) {
        put!(self, "vector<");
        for (dim, size) in vector.shape.iter().enumerate() {
            if scalable.get(dim) == Some(&true) { put!(self, "[", size, "]x") } else { put!(self, size, "x") }
        }
        put!(self, vector.element, ">");
    }

    fn shaped(&mut self, open: &str, shape: Option<&[Extent]>, element: &Type) {
        put!(self, open, if shape.is_none() { "*x" } else { "" });
        shape.into_iter().flatten().for_each(|size| put!(self, size, "x"));
        put!(self, element);
    }

    pub fn memref_type(&mut self, memref: &MemRefType) {
        self.shaped("memref<", memref.shape.as_deref(), &memref.element);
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
