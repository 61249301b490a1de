//! The `affine` dialect.

mod loops;

pub use loops::{AffineFor, AffineParallel};

use super::memref::Prefetch;
use super::*;

const APPLIED: &str = "map: applied -> %result: index";

ops! {
    /// An op of the `affine` dialect.
    AffineOp in Affine;

    /// `affine.for`: lower bound's operands, upper bound's, initial `iter_args`.
    /// The body's arguments are the induction variable and the `iter_args`.
    For(range: AffineFor) = "affine.for" {
        signature: "lowerBoundMap: applied, upperBoundMap: applied, step: index, %initial*, ^body -> %results*",
        effects: [Forward], segments: true,
        read: loops::read_for, write: |op, printer| range.write(op.op, printer), check: |op| range.check(op),
    }
    /// `affine.parallel`: the lower bounds' operands, then the upper bounds'.
    Parallel(ranges: Arc<AffineParallel>) = "affine.parallel" {
        signature: "lowerBoundsGroups: dense, lowerBoundsMap: applied, upperBoundsGroups: dense, \
            upperBoundsMap: applied, steps, reductions: i64, ^body -> %results*",
        effects: [Forward],
        read: loops::read_parallel, write: |op, printer| ranges.write(op.op, printer), check: |op| ranges.check(op),
        needs_generic: |op| op.spelling.generic && !ranges.survives_inlining(op),
    }
    /// `affine.if`: the set's operands. It has two regions; the second may have no block.
    If(set: IntegerSet) = "affine.if" {
        signature: "condition: applied, ^then, ^else -> %results*", effects: [Forward],
        read: |p, op| {
            let set = p.set()?;
            p.map_operands(set.dims, set.symbols, op)?;
            p.branches(op, AffineOp::Yield.into()).map(|()| AffineOp::If(set).into())
        },
        write: |op, printer| {
            put!(printer, " ", set);
            printer.map_operands(set.dims, &op.operands);
            printer.branches(op.op);
        },
        check: |op| match set.constraints.iter().find_map(|one| one.expr.has_dims(set.dims, set.symbols).err()) {
            Some(fault) => Err(format!("has a set that {fault}")),
            None => op.branches("affine.yield"),
        },
    }
    /// `affine.yield`.
    Yield = "affine.yield" { signature: "%values*", effects: [], format: YIELD, ends: OpKind::Affine(_), }
    /// `affine.apply`: the map's operands.
    Apply(map: AffineMap) = "affine.apply" {
        signature: APPLIED, effects: [], format: " $map attr-dict", check: |op| check_results(map, 1),
    }
    /// `affine.min`: the map's operands.
    Min(map: AffineMap) = "affine.min" {
        signature: APPLIED, effects: [], format: " $map attr-dict", check: |op| check_results(map, usize::MAX),
        read: |p, op| read_extremum(p, op).map(|map| AffineOp::Min(map).into()),
    }
    /// `affine.max`: the map's operands.
    Max(map: AffineMap) = "affine.max" {
        signature: APPLIED, effects: [], format: " $map attr-dict", check: |op| check_results(map, usize::MAX),
        read: |p, op| read_extremum(p, op).map(|map| AffineOp::Max(map).into()),
    }
    /// `affine.load`: memref, the map's operands.
    Load(map: AffineMap) = "affine.load" {
        signature: "%memref: memref, map: subscripts -> %result: element(memref)", effects: [Read("memref")],
        format: " %memref$map attr-dict : type(memref)",
    }
    /// `affine.store`: value, memref, the map's operands.
    Store(map: AffineMap) = "affine.store" {
        signature: "%value: element(memref), %memref: memref, map: subscripts",
        effects: [Write("memref"), Escape("value")],
        format: " %value, %memref$map attr-dict : type(memref)",
    }
    /// `affine.vector_load`: memref, the map's operands.
    VectorLoad(map: AffineMap) = "affine.vector_load" {
        signature: "%memref: memref, map: subscripts -> %result: vector", effects: [Read("memref")],
        format: " %memref$map attr-dict : type(memref, result)",
        check: |op| check_lanes(op, op.results[0], op.operand(0)),
    }
    /// `affine.vector_store`: value, memref, the map's operands.
    VectorStore(map: AffineMap) = "affine.vector_store" {
        signature: "%value: vector, %memref: memref, map: subscripts", effects: [Write("memref")],
        format: " %value, %memref$map attr-dict : type(memref, value)",
        check: |op| check_lanes(op, op.operands[0], op.operand(1)),
    }
    /// `affine.prefetch`: memref, the map's operands.
    Prefetch(map: AffineMap, hints: Prefetch) = "affine.prefetch" {
        signature: "%memref: memref, map: subscripts, isDataCache: data/instr, isWrite: write/read, localityHint: i32",
        effects: [],
        format: " %memref$map, $isWrite, locality<$localityHint>, $isDataCache attr-dict : type(memref)",
        check: |op| hints.check(),
        write_generic: |op, printer| {
            printer.properties(op, |place| place > 0);
            printer.properties(op, |place| place == 0);
        },
    }
    /// `affine.dma_start`: source, destination and tag, each followed by its map's operands;
    /// the number of elements; optionally the stride and the elements per stride.
    DmaStart(maps: Arc<DmaMaps>) = "affine.dma_start" {
        signature: "%source: memref, src_map: subscripts, %target: memref, dst_map: subscripts, \
            %tag: memref, tag_map: subscripts, %count: index, %strides*: index",
        effects: [Unknown], predates_properties: true,
        format: " %source$src_map, %target$dst_map, %tag$tag_map, %count{, %strides} attr-dict \
            : type(source, target, tag)",
        check: memref::check_dma_strides, needs_generic: |op| !op.attributes.is_empty(),
    }
    /// `affine.dma_wait`: tag, the map's operands, the number of elements.
    DmaWait(map: AffineMap) = "affine.dma_wait" {
        signature: "%tag: memref, tag_map: subscripts, %count: index", effects: [Unknown], predates_properties: true,
        format: " %tag$tag_map, %count attr-dict : type(tag)", needs_generic: |op| !op.attributes.is_empty(),
    }
    /// `affine.linearize_index`: the indices, then the dynamic entries of the basis.
    Linearize {
        /// One entry for each index, or one fewer when the outer bound is left out.
        basis: Arc<[Extent]>,
        /// Whether the indices are promised to lie within the basis.
        disjoint: bool,
    } = "affine.linearize_index" {
        signature: "%indices*: index, static_basis: mixed(), disjoint: unit -> %result: index",
        effects: [], segments: true,
        format: "{ $disjoint} [%indices] by $static_basis attr-dict : type(result)",
        check: |op| check_basis(basis, op.group("indices").len()),
    }
    /// `affine.delinearize_index`: the index, then the dynamic entries of the basis.
    Delinearize {
        /// One entry for each result, or one fewer when the outer bound is left out.
        basis: Arc<[Extent]>,
    } = "affine.delinearize_index" {
        signature: "%index: index, static_basis: mixed() -> %results*: index", effects: [],
        format: " %index into $static_basis attr-dict : type(results)",
        // Releases before 20 have no static basis.
        read_generic: |p, op| match op.entries.iter().any(|entry| entry.name == "static_basis") {
            true => p.generic_kind(op),
            false => Ok(AffineOp::Delinearize { basis: vec![None; op.types.len()].into() }.into()),
        },
        check: |op| {
            ensure!(basis.iter().flatten().all(|&size| size > 0), "needs a positive basis");
            check_basis(basis, op.results.len())
        },
    }
}

/// The subscripts of an `affine.dma_start`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DmaMaps {
    /// Where the transfer starts in the source.
    pub source: AffineMap,
    /// Where it starts in the destination.
    pub destination: AffineMap,
    /// The cell of the tag.
    pub tag: AffineMap,
}

payload!(DmaMaps { source, destination, tag });

/// MLIR does not mind here which operands stand in which brackets.
fn read_extremum<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<AffineMap> {
    let map = p.map()?;
    p.push_indices("()", op)?;
    if p.peek() == b'[' {
        p.push_indices("[]", op)?;
    }
    op.types.push(Type::Index);
    p.attributes(op).map(|()| map)
}

fn check_results(map: &AffineMap, most: usize) -> Rule {
    ensure!((1..=most).contains(&map.results.len()), "cannot have a map of {} results", map.results.len());
    Ok(())
}

fn check_lanes(op: &View, vector: Value, memref: &Type) -> Rule {
    match (op.ty(vector).element(), memref.element()) {
        (Some(lane), Some(cell)) if lane != cell => op.wrong_type(vector, format!("a vector of `{cell}`")),
        _ => Ok(()),
    }
}

fn check_basis(basis: &[Extent], indices: usize) -> Rule {
    let fits = indices > 0 && (indices == basis.len() || indices == basis.len() + 1);
    ensure!(fits, "needs a basis with one entry for each index, or one fewer");
    Ok(())
}
