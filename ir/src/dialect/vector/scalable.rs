//! Fixing `vscale`, which turns a module of scalable vectors into one of ordinary vectors.

use std::num::NonZeroU32;

use super::*;

impl Module {
    /// Whether it has a scalable vector or a `vector.vscale`.
    pub fn is_scalable(&self) -> bool {
        self.ops.iter().any(|op| match &op.kind {
            OpKind::Module(module) => module.is_scalable(),
            OpKind::Global(global) => scales(&global.ty),
            OpKind::Func(func) => {
                let mut asks = false;
                func.body.walk(&mut |op| asks |= matches!(op.kind, OpKind::Vector(VectorOp::VScale)));
                asks || func.values.types().chain(&func.ty.inputs).chain(&func.ty.results).any(scales)
            }
            _ => false,
        })
    }

    /// What a valid module is where `vscale` has this value. The few ops that have no meaning for scalable
    /// vectors, such as `vector.to_elements`, become invalid.
    pub fn at_vscale(&self, vscale: NonZeroU32) -> Self {
        let mut module = self.clone();
        module.fix(vscale.get().into());
        module
    }

    fn fix(&mut self, vscale: i64) {
        for op in &mut self.ops {
            match &mut op.kind {
                OpKind::Module(module) => module.fix(vscale),
                OpKind::Global(global) => fix_type(&mut global.ty, vscale),
                OpKind::Func(func) => {
                    let Func { body, values, ty, .. } = &mut **func;
                    body.walk_mut(&mut |op| fix_op(op, values, vscale));
                    values
                        .types_mut()
                        .chain(&mut ty.inputs)
                        .chain(&mut ty.results)
                        .for_each(|ty| fix_type(ty, vscale));
                }
                _ => {}
            }
        }
    }
}

fn scales(ty: &Type) -> bool {
    match ty {
        Type::Scalable(_) => true,
        Type::Function(function) => function.inputs.iter().chain(&function.results).any(scales),
        _ => ty.element().is_some_and(scales),
    }
}

fn fix_type(ty: &mut Type, vscale: i64) {
    match ty {
        _ if !scales(ty) => {}
        Type::MemRef(memref) => fix_type(&mut Arc::make_mut(memref).element, vscale),
        Type::Tensor(tensor) => fix_type(&mut Arc::make_mut(tensor).element, vscale),
        Type::Function(function) => {
            let FunctionType { inputs, results } = Arc::make_mut(function);
            inputs.iter_mut().chain(results).for_each(|ty| fix_type(ty, vscale));
        }
        _ => {
            let least: Vec<_> = sizes(ty).iter().map(|size| size.least).collect();
            *ty = Type::vector(&*scaled(&least, ty, vscale), ty.any_lane().clone());
        }
    }
}

/// Numbers for the first dimensions of a vector, with those of scalable dimensions multiplied.
fn scaled(numbers: &[i64], vector: &Type, vscale: i64) -> Arc<[i64]> {
    let scales = vector.scalable_dims().iter().chain(iter::repeat(&false));
    numbers
        .iter()
        .zip(scales)
        .map(|(&number, &scales)| if scales { number.saturating_mul(vscale) } else { number })
        .collect()
}

fn fix_op(op: &mut Op, values: &Values, vscale: i64) {
    let (OpKind::Vector(kind), Some(&result)) = (&mut op.kind, op.results.first()) else { return };
    let (result, inserts) = (values.ty(result), matches!(kind, VectorOp::ScalableInsert(_)));
    match kind {
        VectorOp::VScale => op.kind = OpKind::Constant(ConstantOp::Arith, Literal::Scalar(vscale as u64)),
        VectorOp::ConstantMask(sizes) | VectorOp::ExtractStridedSlice { sizes, .. } => {
            *sizes = scaled(sizes, result, vscale)
        }
        &mut (VectorOp::ScalableExtract(position) | VectorOp::ScalableInsert(position)) => {
            let source = values.ty(op.operands[0]);
            let (part, whole) = if inserts { (source, result) } else { (result, source) };
            let [sizes, bound] = [part, whole].map(|ty| scaled(&[lanes(ty).0 as i64], ty, vscale));
            let (offsets, strides) = (scaled(&[position], part, vscale), [1].into());
            if !(0..=bound[0] - sizes[0]).contains(&offsets[0]) {
                (op.kind, op.operands) = (OpKind::Poison, ValueList::new());
            } else if inserts {
                *kind = VectorOp::InsertStridedSlice { offsets, strides };
            } else {
                *kind = VectorOp::ExtractStridedSlice { offsets, sizes, strides };
            }
        }
        _ => {}
    }
}
