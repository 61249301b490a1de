//! The custom forms of the `memref` dialect.

use std::sync::Arc;

use super::{Draft, Parsed, Parser};
use crate::{MemRefOp, OpKind, Reduction, Reshape, Slice, Type};

impl<'a> Parser<'a> {
    pub(super) fn memref_op(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<OpKind> {
        let kind = match name {
            "memref.global" => return self.global(op),
            "memref.alloc" => self.allocation(op).map(|()| MemRefOp::Alloc)?,
            "memref.alloca" => self.allocation(op).map(|()| MemRefOp::Alloca)?,
            "memref.alloca_scope.return" => self.terminator(op).map(|()| MemRefOp::AllocaScopeReturn)?,
            "memref.get_global" => {
                let global = self.symbol()?;
                self.result(":", op)?;
                self.attributes(op).map(|()| MemRefOp::GetGlobal(global))?
            }
            "memref.load" => {
                self.push_access(op)?;
                let element = self.element_of(op, 0)?;
                op.types.push(element);
                MemRefOp::Load
            }
            "memref.store" => {
                self.push_stored(op)?;
                let element = self.element_of(op, 1)?;
                self.check_type(op.operands[0], &element).map(|()| MemRefOp::Store)?
            }
            "memref.atomic_rmw" => {
                let reduction = self.spelled("a kind such as `addf`", Reduction::from_name)?;
                self.push_stored(op)?;
                self.functional(op, 2).map(|()| MemRefOp::AtomicRmw(reduction))?
            }
            "memref.prefetch" => {
                self.push_access(op).and_then(|_| self.prefetch(op)).map(MemRefOp::Prefetch)?
            }
            "memref.dma_start" => self.memref_dma_start(op).map(|()| MemRefOp::DmaStart)?,
            "memref.dma_wait" => {
                self.push_access(op)?;
                self.push_next(op)?;
                self.types_of(op, &[0]).map(|()| MemRefOp::DmaWait)?
            }
            "memref.dim" => {
                self.attributes(op)?;
                self.push(op)?;
                self.push_next(op)?;
                op.types.push(Type::Index);
                self.types_of(op, &[0]).map(|()| MemRefOp::Dim)?
            }
            _ => match AFTER_MEMREF.contains(&name) {
                true => self.push(op).and_then(|()| self.after_memref(name, op))?,
                false => return self.unknown_op(name),
            },
        };
        Ok(kind.into())
    }

    /// The rest of an op that starts with one memref.
    fn after_memref(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<MemRefOp> {
        Ok(match name {
            "memref.dealloc" => self.types_of(op, &[0]).map(|()| MemRefOp::Dealloc)?,
            "memref.rank" => {
                op.types.push(Type::Index);
                self.types_of(op, &[0]).map(|()| MemRefOp::Rank)?
            }
            "memref.copy" => {
                self.push_next(op)?;
                self.types_of(op, &[0])?;
                self.expect("to")?;
                self.type_of(op, 1).map(|_| MemRefOp::Copy)?
            }
            "memref.expand_shape" | "memref.collapse_shape" => {
                let expands = name == "memref.expand_shape";
                let mut reshape = Reshape { groups: self.groups()?, output_shape: Vec::new() };
                if expands {
                    self.expect("output_shape")?;
                    reshape.output_shape = self.mixed("[]", op)?;
                }
                self.conversion("into", op)?;
                (if expands { MemRefOp::ExpandShape } else { MemRefOp::CollapseShape })(Arc::new(reshape))
            }
            "memref.reshape" => {
                self.within("()", |p| p.push(op))?;
                self.functional(op, 2).map(|()| MemRefOp::Reshape)?
            }
            "memref.extract_strided_metadata" => {
                self.extraction(op).map(|()| MemRefOp::ExtractStridedMetadata)?
            }
            "memref.extract_aligned_pointer_as_index" => {
                self.extraction(op).map(|()| MemRefOp::ExtractAlignedPointer)?
            }
            "memref.assume_alignment" => {
                self.expect(",")?;
                let alignment = self.integer()?;
                self.colon(op)?;
                let ty = self.type_of(op, 0)?;
                op.types.push(ty);
                MemRefOp::AssumeAlignment(alignment)
            }
            _ => {
                let kind = self.view(name, op)?;
                self.conversion("to", op).map(|()| kind)?
            }
        })
    }

    /// What stands between the memref and `: type to type`.
    fn view(&mut self, name: &str, op: &mut Draft<'a>) -> Parsed<MemRefOp> {
        let mut part = |p: &mut Self, before: &[&str]| p.expect_all(before).and_then(|()| p.mixed("[]", op));
        Ok(match name {
            "memref.cast" => MemRefOp::Cast,
            "memref.memory_space_cast" => MemRefOp::MemorySpaceCast,
            "bufferization.clone" => MemRefOp::Clone,
            "memref.transpose" => MemRefOp::Transpose(self.bare_map()?),
            "memref.subview" => {
                let slice =
                    Slice { offsets: part(self, &[])?, sizes: part(self, &[])?, strides: part(self, &[])? };
                MemRefOp::SubView(Arc::new(slice))
            }
            "memref.reinterpret_cast" => MemRefOp::ReinterpretCast(Arc::new(Slice {
                offsets: part(self, &["to", "offset", ":"])?,
                sizes: part(self, &[",", "sizes", ":"])?,
                strides: part(self, &[",", "strides", ":"])?,
            })),
            "memref.view" => {
                self.within("[]", |p| p.push_index(op))?;
                self.push_indices("[]", op).map(|_| MemRefOp::View)?
            }
            _ => {
                if self.peek() == b'(' {
                    self.push_indices("()", op)?;
                }
                MemRefOp::Realloc
            }
        })
    }

    /// `%value, %memref[indices]`.
    pub(super) fn push_stored(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.push(op)?;
        self.expect(",")?;
        self.push_access(op).map(drop)
    }

    fn allocation(&mut self, op: &mut Draft<'a>) -> Parsed {
        let sizes = self.push_indices("()", op)?;
        if self.peek() == b'[' {
            self.push_indices("[]", op)?;
        }
        self.typed_result(op)?;
        match op.types[0].as_memref().map(|memref| memref.dynamic_sizes()) {
            Some(dynamic) if dynamic != sizes => {
                self.op_error(format!("expected {dynamic} dynamic sizes, found {sizes}"))
            }
            _ => Ok(()),
        }
    }

    fn memref_dma_start(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.push_access(op)?;
        self.expect(",")?;
        let destination = self.push_access(op)?;
        self.push_next(op)?;
        self.expect(",")?;
        let tag = self.push_access(op)?;
        while self.eat(",") && self.peek() == b'%' {
            self.push_index(op)?;
        }
        self.types_of(op, &[0, destination, tag])
    }

    fn extraction(&mut self, op: &mut Draft<'a>) -> Parsed {
        self.types_of(op, &[0])?;
        self.expect("->")?;
        self.results(op)?;
        self.attributes(op)
    }

    /// `[[0, 1], [2]]`.
    pub(in crate::parse) fn groups(&mut self) -> Parsed<Vec<Vec<u32>>> {
        self.list("[]", |p| p.list("[]", Self::typed_integer))
    }

    pub(super) fn alloca_scope(&mut self, op: &mut Draft<'a>) -> Parsed<OpKind> {
        self.arrow_results(op)?;
        self.body(op, [], MemRefOp::AllocaScopeReturn)?;
        self.attributes(op).map(|()| MemRefOp::AllocaScope.into())
    }
}

const AFTER_MEMREF: &[&str] = &[
    "memref.dealloc",
    "memref.cast",
    "memref.copy",
    "memref.subview",
    "memref.view",
    "memref.reinterpret_cast",
    "memref.expand_shape",
    "memref.collapse_shape",
    "memref.reshape",
    "memref.transpose",
    "memref.realloc",
    "memref.rank",
    "memref.memory_space_cast",
    "memref.extract_strided_metadata",
    "memref.extract_aligned_pointer_as_index",
    "memref.assume_alignment",
    "bufferization.clone",
];
