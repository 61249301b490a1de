//! The rules that need nothing but the op, and the pieces that they are made of.

use super::Rule;
use crate::print::Listed;
use crate::shape::element_count;
use crate::{
    ConstantOp, Elements, Extent, Func, Global, GlobalInit, Literal, MemRefType, Op, OpKind, Type, Value,
    Values, Visibility,
};

/// Checks an op's operands, results and regions, as far as their arguments and terminators.
pub(crate) fn check_op(op: &Op, values: &Values) -> Rule {
    let check = Check { op, values };
    let is_own = |value: &Value| value.index() < values.len();
    ensure!(
        op.operands.iter().all(is_own) && op.results.iter().all(is_own),
        "names a value of another function"
    );
    let regions = match &op.kind {
        OpKind::Unknown(_) => return Ok(()),
        OpKind::Affine(kind) => check.affine(kind)?,
        OpKind::Scf(kind) => check.scf(kind)?,
        OpKind::MemRef(kind) => check.memref(kind)?,
        OpKind::Vector(kind) => check.vector(kind)?,
        OpKind::Compute(compute, flags) => check.compute(*compute, *flags).map(|()| 0)?,
        OpKind::Constant(constant, literal) => check.constant(*constant, literal).map(|()| 0)?,
        OpKind::Poison | OpKind::Undef => check.counts(0, 1).map(|()| 0)?,
        OpKind::Cf(kind) => check.cf(kind).map(|()| 0)?,
        OpKind::Call(kind) => check.call(kind).map(|()| 0)?,
        OpKind::Module(_) => check.counts(0, 0).map(|()| 0)?,
        OpKind::Func(func) => check.counts(0, 0).and_then(|()| check_func(op, func)).map(|()| 0)?,
        OpKind::Global(global) => check.counts(0, 0).and_then(|()| check_global(global)).map(|()| 0)?,
    };
    ensure!(op.regions.len() == regions, "must have {regions} regions, not {}", op.regions.len());
    Ok(())
}

pub(super) fn describe(value: Value, values: &Values) -> String {
    values.name(value).map_or_else(|| format!("value {}", value.index()), |name| format!("`%{name}`"))
}

/// The rules of a dialect with regions give the number of regions that the op must have.
pub(super) type Regions = Rule<usize>;

#[derive(Clone, Copy)]
pub(super) struct Check<'a> {
    pub op: &'a Op,
    pub values: &'a Values,
}

impl<'a> Check<'a> {
    /// Values in regions are not known to be in the table yet. The walk reports one that is not.
    #[inline]
    pub fn ty(&self, value: Value) -> &'a Type {
        if value.index() < self.values.len() { self.values.ty(value) } else { &Type::Int(0) }
    }

    pub fn types(&self, values: &'a [Value]) -> impl Iterator<Item = &'a Type> + Clone + use<'a> {
        let check = *self;
        values.iter().map(move |&value| check.ty(value))
    }

    pub fn operand(&self, place: usize) -> Rule<Value> {
        self.op
            .operands
            .get(place)
            .copied()
            .ok_or_else(|| format!("needs more than {} operands", self.op.operands.len()))
    }

    #[inline]
    pub fn counts(&self, operands: usize, results: usize) -> Rule {
        ensure!(
            self.op.operands.len() == operands,
            "must have {operands} operands, not {}",
            self.op.operands.len()
        );
        self.result_count(results)
    }

    #[inline]
    pub fn result_count(&self, results: usize) -> Rule {
        ensure!(
            self.op.results.len() == results,
            "must have {results} results, not {}",
            self.op.results.len()
        );
        Ok(())
    }

    #[inline]
    pub fn is(&self, value: Value, ty: &Type) -> Rule {
        if self.ty(value).matches(ty) { Ok(()) } else { self.wrong_type(value, &format!("of type `{ty}`")) }
    }

    #[cold]
    pub fn wrong_type<T>(&self, value: Value, needed: &str) -> Rule<T> {
        Err(format!("needs {} to be {needed}, but it is `{}`", describe(value, self.values), self.ty(value)))
    }

    pub fn all_are(&self, values: &[Value], ty: &Type) -> Rule {
        values.iter().try_for_each(|&value| self.is(value, ty))
    }

    pub fn indices(&self, values: &[Value]) -> Rule {
        values.iter().try_for_each(|&value| {
            if matches!(self.ty(value), Type::Index) { Ok(()) } else { self.is(value, &Type::Index) }
        })
    }

    /// Fails with "`does` (types), but `whereas` (types)".
    pub fn same_types<'t>(
        &self,
        values: &[Value],
        types: impl IntoIterator<Item = &'t Type, IntoIter: Clone>,
        does: &str,
        whereas: &str,
    ) -> Rule {
        let types = types.into_iter();
        if types.clone().count() == values.len()
            && values.iter().zip(types.clone()).all(|(&value, ty)| self.ty(value).matches(ty))
        {
            return Ok(());
        }
        let found: Vec<_> = values.iter().map(|&value| self.ty(value)).collect();
        Err(format!("{does} ({}), but {whereas} ({})", Listed(&found), Listed(&types.collect::<Vec<_>>())))
    }

    pub fn any_memref(&self, value: Value) -> Rule<&'a MemRefType> {
        self.ty(value).as_memref().map_or_else(|| self.wrong_type(value, "a memref"), Ok)
    }

    /// A ranked memref's type and shape.
    pub fn ranked(&self, value: Value) -> Rule<(&'a MemRefType, &'a [Extent])> {
        match self.ty(value).as_memref() {
            Some(memref @ MemRefType { shape: Some(shape), .. }) => Ok((memref, shape)),
            _ => self.wrong_type(value, "a ranked memref"),
        }
    }

    fn constant(&self, constant: ConstantOp, literal: &Literal) -> Rule {
        self.counts(0, 1)?;
        let (result, ty) = (self.op.results[0], self.ty(self.op.results[0]));
        match (constant, literal, ty) {
            (ConstantOp::Index, _, Type::Index) | (ConstantOp::IndexBool, _, Type::Int(1)) => {}
            (ConstantOp::Index | ConstantOp::IndexBool, ..) => {
                return self.wrong_type(result, "of the op's own type");
            }
            (ConstantOp::Arith, Literal::Opaque(_), ty) if ty.bits().is_some() => {
                return Err("needs a number".into());
            }
            _ => {}
        }
        match (literal, ty) {
            (Literal::Scalar(_), ty) if ty.bits().is_none() => self.wrong_type(result, "a scalar"),
            (Literal::Scalar(bits), ty) if bits & !ty.mask() != 0 => {
                Err(format!("has bits beyond those of `{ty}`"))
            }
            (Literal::Dense(elements), Type::Vector(vector)) => check_elements(
                elements,
                element_count(vector.shape.iter().copied().map(Some)),
                &vector.element,
            ),
            (Literal::Dense(_), _) => self.wrong_type(result, "a vector"),
            _ => Ok(()),
        }
    }
}

fn check_elements(Elements { bits, .. }: &Elements, count: usize, element: &Type) -> Rule {
    ensure!(bits.len() == 1 || bits.len() == count, "has {} elements, but its type has {count}", bits.len());
    let mask = element.mask();
    ensure!(
        element.bits().is_some() && bits.iter().all(|bits| bits & !mask == 0),
        "has elements that are no `{element}`"
    );
    Ok(())
}

fn check_global(global: &Global) -> Rule {
    let (Some(memref), None) = (global.ty.as_memref(), global.ty.fault()) else {
        return Err(format!("needs a valid memref type, not `{}`", global.ty));
    };
    ensure!(
        memref.shape.is_some() && memref.dynamic_sizes() == 0,
        "needs a static shape, not `{}`",
        global.ty
    );
    match &global.init {
        GlobalInit::Dense(elements) => {
            check_elements(elements, element_count(memref.shape.iter().flatten().copied()), &memref.element)
        }
        GlobalInit::Opaque(attribute) => {
            ensure!(
                attribute.0.starts_with(['d', 's', '#']) && attribute.0.ends_with('>'),
                "needs elements as its initial value"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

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
        Some(entry) => Check { op, values: &func.values }.same_types(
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
    super::control::check_terminated(&func.body)
}
