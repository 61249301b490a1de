//! The generic form, which can say anything about any op, valid or not.

use super::piece::Quoted;
use super::{Omit, Piece, Printer, Word};
use crate::syntax::{DYNAMIC, FASTMATH_FLAGS, OVERFLOW_FLAGS, survives_inlining};
use crate::*;

/// Whether custom form cannot stand for the op.
pub(super) fn is_needed(op: &Op, values: &Values) -> bool {
    let takes_no_attributes = || match &op.kind {
        OpKind::Affine(AffineOp::DmaStart(_) | AffineOp::DmaWait(_)) => true,
        OpKind::MemRef(MemRefOp::DmaStart | MemRefOp::Prefetch(_)) => true,
        OpKind::Poison => op.attributes.iter().any(|(name, _)| &**name == "value"),
        _ => false,
    };
    matches!(op.kind, OpKind::Unknown(_))
        || verify::check_op(op, values).is_err()
        || (!op.attributes.is_empty() && takes_no_attributes())
        || (op.spelling.generic && (!maps_survive_inlining(op) || has_located_counter(op, values)))
}

/// The custom form of `scf.for` has no place for the location of its induction variable.
fn has_located_counter(op: &Op, values: &Values) -> bool {
    matches!(op.kind, OpKind::Scf(ScfOp::For { .. })) && values.location(op.body().arguments[0]).is_some()
}

fn maps_survive_inlining(op: &Op) -> bool {
    let OpKind::Affine(kind) = &op.kind else { return true };
    let mut rest = &op.operands[..];
    let mut survives = |skipped: usize, map: &AffineMap| {
        survives_inlining(map, &rest.split_off(..skipped + map.inputs()).unwrap_or_default()[skipped..])
    };
    match kind {
        AffineOp::Load(map)
        | AffineOp::VectorLoad(map)
        | AffineOp::Prefetch(map, _)
        | AffineOp::DmaWait(map) => survives(1, map),
        AffineOp::Store(map) | AffineOp::VectorStore(map) => survives(2, map),
        AffineOp::DmaStart(maps) => {
            [&maps.source, &maps.destination, &maps.tag].into_iter().all(|map| survives(1, map))
        }
        AffineOp::Parallel(parallel) => survives(0, &parallel.lower) && survives(0, &parallel.upper),
        _ => true,
    }
}

/// `array<i64: 1, 2>`.
struct Array<'i, T>(&'static str, &'i [T]);

impl<T: Piece> Piece for Array<'_, T> {
    fn print(&self, printer: &mut Printer<'_>) {
        put!(printer, "array<", self.0, if self.1.is_empty() { "" } else { ": " }, self.1, ">");
    }
}

struct Extents<'e>(&'e [Extent]);

impl Piece for Extents<'_> {
    fn print(&self, printer: &mut Printer<'_>) {
        put!(
            printer,
            Array("i64", &self.0.iter().map(|extent| extent.unwrap_or(DYNAMIC)).collect::<Vec<_>>())
        );
    }
}

/// `dense<[1, 2]> : tensor<2xi32>`.
struct Groups<'g>(&'g [u32]);

impl Piece for Groups<'_> {
    fn print(&self, printer: &mut Printer<'_>) {
        put!(printer, "dense<[", self.0, "]> : tensor<", self.0.len(), "xi32>");
    }
}

/// Prints `name = value, `. The last comma is taken back.
macro_rules! property {
    ($printer:expr, $name:expr, $($piece:expr),+) => { put!($printer, $name, " = ", $($piece),+, ", ") };
}

impl<'a> Printer<'a> {
    pub(super) fn generic_op(&mut self, op: &'a Op) {
        put!(self, Quoted(op.name()), "(", op.operands[..], ")");
        if let successors @ [_, ..] = &op.kind.successors()[..] {
            put!(self, "[", successors, "]");
        }
        // These ops predate properties, and keep everything among their attributes.
        let has_properties = !matches!(op.kind, OpKind::Affine(AffineOp::DmaStart(_) | AffineOp::DmaWait(_)));
        if has_properties {
            self.enclosed(" <{", "}>", |printer| printer.properties(op));
        }
        self.enclosed(" (", ")", |printer| printer.generic_regions(op));
        self.enclosed(" {", "}", |printer| {
            if !has_properties {
                printer.properties(op);
            }
            op.attributes.iter().for_each(|attribute| put!(printer, attribute, ", "));
        });
        self.signature(&op.operands, &op.results);
    }

    /// Puts brackets around items that each end in a comma, unless there are none.
    fn enclosed(&mut self, open: &str, close: &str, items: impl FnOnce(&mut Self)) {
        let before = self.out.len();
        put!(self, open);
        items(self);
        if self.out.len() == before + open.len() {
            return self.out.truncate(before);
        }
        self.out.truncate(self.out.len() - ", ".len());
        put!(self, close);
    }

    fn generic_regions(&mut self, op: &'a Op) {
        let region = |printer: &mut Self, region| {
            printer.region(region, Omit::Nothing);
            put!(printer, ", ");
        };
        match &op.kind {
            OpKind::Func(func) => self.isolated(&func.values, |printer| region(printer, &func.body)),
            OpKind::Module(module) => {
                put!(self, "{");
                self.isolated(&module.values, |printer| printer.ops(&module.ops, Omit::Nothing));
                put!(self, "}, ");
            }
            _ => {}
        }
        op.regions.iter().for_each(|each| region(self, each));
    }

    #[inline(never)]
    fn properties(&mut self, op: &Op) {
        let values = self.names.values;
        let results: Vec<_> = op
            .results
            .iter()
            .filter(|result| result.index() < values.len())
            .map(|&result| values.ty(result).clone())
            .collect();
        match &op.kind {
            OpKind::Unknown(unknown) => {
                unknown.properties.iter().for_each(|property| put!(self, property, ", "))
            }
            OpKind::Module(module) => {
                module.name.iter().for_each(|name| property!(self, "sym_name", Quoted(name)))
            }
            OpKind::Func(func) => self.func_properties(func),
            OpKind::Global(global) => self.global_properties(global),
            OpKind::Constant(_, literal) if op.attributes.iter().all(|(name, _)| &**name != "value") => {
                put!(self, "value = ");
                self.literal(literal, results.first().unwrap_or(&Type::Index));
                put!(self, ", ");
            }
            OpKind::Compute(compute, flags) => self.compute_properties(*compute, *flags),
            OpKind::Affine(kind) => self.affine_properties(kind),
            OpKind::MemRef(kind) => self.memref_properties(kind),
            OpKind::Vector(kind) => self.vector_properties(kind),
            OpKind::Scf(ScfOp::For { unsigned: true }) => put!(self, "unsignedCmp, "),
            OpKind::Scf(ScfOp::IndexSwitch(cases)) => property!(self, "cases", Array("i64", cases)),
            OpKind::Scf(ScfOp::Forall(ranges)) => {
                self.slice_properties(["staticLowerBound", "staticUpperBound", "staticStep"], ranges)
            }
            OpKind::Cf(CfOp::Assert(message)) => property!(self, "msg", Quoted(message)),
            OpKind::Cf(CfOp::Switch(switch)) => {
                let (cases, counts): (Vec<_>, Vec<_>) =
                    switch.cases.iter().map(|(case, target)| (*case, target.operands)).unzip();
                property!(self, "case_operand_segments", Array("i32", &counts));
                if let (Some(&selector), [_, ..]) = (op.operands.first(), &cases[..]) {
                    property!(
                        self,
                        "case_values",
                        "dense<",
                        cases,
                        "> : vector<",
                        cases.len(),
                        "x",
                        super::piece::TypeOf(selector),
                        ">"
                    );
                }
            }
            OpKind::Call(FuncOp::Call(callee)) => property!(self, "callee", "@", Word(callee)),
            OpKind::Call(FuncOp::Constant(function)) => property!(self, "value", "@", Word(function)),
            _ => {}
        }
        if let Some(segments) = op.kind.segments(&op.operands, &results, &op.regions, values) {
            property!(self, "operandSegmentSizes", Array("i32", &segments));
        }
    }

    fn symbol_properties(&mut self, name: &str, visibility: Visibility) {
        property!(self, "sym_name", Quoted(name));
        if visibility != Visibility::Public {
            property!(self, "sym_visibility", Quoted(visibility.name()));
        }
    }

    fn func_properties(&mut self, func: &Func) {
        self.symbol_properties(&func.name, func.visibility);
        property!(self, "function_type", Type::Function(func.ty.clone().into()));
        for (open, list) in
            [("arg_attrs = [", &func.argument_attributes), ("res_attrs = [", &func.result_attributes)]
        {
            self.enclosed(open, "], ", |printer| {
                list.iter().for_each(|attributes| put!(printer, "{", attributes[..], "}, "))
            });
        }
    }

    fn global_properties(&mut self, global: &Global) {
        self.symbol_properties(&global.name, global.visibility);
        property!(self, "type", global.ty);
        put!(self, if global.constant { "constant, " } else { "" });
        match (&global.init, global.ty.as_memref()) {
            (GlobalInit::External, _) => {}
            (GlobalInit::Uninitialized, _) | (_, None) => put!(self, "initial_value, "),
            (_, Some(memref)) => {
                put!(self, "initial_value = ");
                self.global_init(global);
                put!(self, " : tensor<");
                memref.shape.iter().flatten().for_each(|size| put!(self, size, "x"));
                put!(self, memref.element, ">, ");
            }
        }
    }

    fn compute_properties(&mut self, compute: Compute, flags: Flags) {
        match compute {
            Compute::CmpI(predicate) => property!(self, "predicate", predicate as u32),
            Compute::CmpF(predicate) => property!(self, "predicate", predicate as u32),
            Compute::IndexCmp(predicate) => {
                property!(self, "pred", "#index<cmp_predicate ", predicate.name(), ">")
            }
            Compute::TruncF(Some(rounding)) => property!(self, "roundingmode", rounding as u32, " : i32"),
            _ => {}
        }
        self.flag_properties(flags);
    }

    fn flag_properties(&mut self, flags: Flags) {
        put!(self, if flags.contains(Flags::EXACT) { "isExact, " } else { "" });
        for (open, spellings) in [
            ("overflowFlags = #arith.overflow<", OVERFLOW_FLAGS),
            ("fastmath = #arith.fastmath<", FASTMATH_FLAGS),
        ] {
            let before = self.out.len();
            self.flag_list(open, flags, spellings);
            put!(self, if self.out.len() > before { ", " } else { "" });
        }
    }

    fn prefetch_properties(&mut self, hints: &Prefetch) {
        property!(self, "isDataCache", hints.data);
        property!(self, "isWrite", hints.write);
        property!(self, "localityHint", u32::from(hints.locality), " : i32");
    }

    fn slice_properties(&mut self, names: [&str; 3], slice: &Slice) {
        for (name, part) in names.into_iter().zip([&slice.offsets, &slice.sizes, &slice.strides]) {
            property!(self, name, Extents(part));
        }
    }

    fn affine_properties(&mut self, kind: &AffineOp) {
        use AffineOp::*;
        match kind {
            Apply(map) | Min(map) | Max(map) | Load(map) | Store(map) | VectorLoad(map)
            | VectorStore(map) => property!(self, "map", map),
            Prefetch(map, hints) => {
                self.prefetch_properties(hints);
                property!(self, "map", map);
            }
            For(range) => {
                property!(self, "lowerBoundMap", range.lower);
                property!(self, "upperBoundMap", range.upper);
                property!(self, "step", range.step, " : index");
            }
            Parallel(parallel) => {
                property!(self, "lowerBoundsGroups", Groups(&parallel.lower_groups));
                property!(self, "lowerBoundsMap", parallel.lower);
                property!(self, "upperBoundsGroups", Groups(&parallel.upper_groups));
                property!(self, "upperBoundsMap", parallel.upper);
                property!(self, "steps", parallel.steps);
                property!(
                    self,
                    "reductions",
                    parallel.reductions.iter().map(|&kind| kind as u32).collect::<Vec<_>>()
                );
            }
            If(set) => property!(self, "condition", set),
            DmaStart(maps) => {
                property!(self, "src_map", maps.source);
                property!(self, "dst_map", maps.destination);
                property!(self, "tag_map", maps.tag);
            }
            DmaWait(map) => property!(self, "tag_map", map),
            Linearize { basis, disjoint: true } => property!(self, "disjoint, static_basis", Extents(basis)),
            Linearize { basis, .. } | Delinearize { basis } => {
                property!(self, "static_basis", Extents(basis))
            }
            Yield => {}
        }
    }

    fn memref_properties(&mut self, kind: &MemRefOp) {
        match kind {
            MemRefOp::GetGlobal(global) => property!(self, "name", "@", Word(global)),
            MemRefOp::AtomicRmw(reduction) => property!(self, "kind", *reduction as u32),
            MemRefOp::Prefetch(hints) => self.prefetch_properties(hints),
            MemRefOp::SubView(slice) | MemRefOp::ReinterpretCast(slice) => {
                self.slice_properties(["static_offsets", "static_sizes", "static_strides"], slice);
            }
            MemRefOp::ExpandShape(reshape) => {
                property!(self, "reassociation", reshape.groups);
                property!(self, "static_output_shape", Extents(&reshape.output_shape));
            }
            MemRefOp::CollapseShape(reshape) => property!(self, "reassociation", reshape.groups),
            MemRefOp::Transpose(permutation) => property!(self, "permutation", permutation),
            MemRefOp::AssumeAlignment(alignment) => property!(self, "alignment", alignment, " : i32"),
            _ => {}
        }
    }

    fn vector_properties(&mut self, kind: &VectorOp) {
        match kind {
            VectorOp::Print(print) => {
                property!(self, "punctuation", "#vector.punctuation<", print.punctuation.name(), ">");
                print.text.iter().for_each(|text| property!(self, "stringLiteral", Quoted(text)));
            }
            VectorOp::TransferRead(transfer) | VectorOp::TransferWrite(transfer) => {
                property!(self, "in_bounds", transfer.in_bounds);
                property!(self, "permutation_map", transfer.permutation);
            }
            VectorOp::Extract(position) | VectorOp::Insert(position) => {
                property!(self, "static_position", Extents(position))
            }
            VectorOp::Transpose(permutation) => property!(self, "permutation", Array("i64", permutation)),
            VectorOp::Shuffle(mask) => property!(self, "mask", Array("i64", mask)),
            VectorOp::ConstantMask(sizes) => property!(self, "mask_dim_sizes", Array("i64", sizes)),
            VectorOp::Reduction(combiner, flags) => {
                property!(self, "kind", "#vector.kind<", combiner.name(), ">");
                self.flag_properties(*flags);
            }
            _ => {}
        }
    }
}
