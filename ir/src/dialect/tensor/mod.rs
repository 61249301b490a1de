//! The `tensor` dialect. A tensor is a value, so none of its ops touches memory.

mod shapes;

use super::memref::{COLLAPSE, EXPAND, holds_shape};
use super::*;
use shapes::*;

const CAST: &str = " %source attr-dict : type(source) to type(result)";
const EXTENTS: &str = " %source attr-dict : type(source) -> type(result)";

ops! {
    /// An op of the `tensor` dialect, or one of another that only describes or re-encodes a tensor.
    TensorOp in Tensor;

    /// `tensor.empty`: one size for each `?` of the result.
    Empty = "tensor.empty" {
        signature: "%sizes[result]: index -> %result: tensor", effects: [], format: "(%sizes) attr-dict : type(result)",
    }
    /// `tensor.splat`: the element, one size for each `?` of the result.
    Splat = "tensor.splat" {
        signature: "%value: element(result), %sizes[result]: index -> %result: tensor", effects: [],
        format: " %value{[%sizes]} attr-dict : type(result)",
    }
    /// `tensor.from_elements`: the elements, in row-major order.
    FromElements = "tensor.from_elements" {
        signature: "%elements*: element(result) -> %result: tensor", effects: [],
        format: "{ %elements} attr-dict : type(result)",
        check: |op| op.makes(op.result().dynamic_sizes() == 0 && op.operands.len() == cells(op.result())),
    }
    /// `tensor.generate`: one size for each `?` of the result. Its region yields the element at its arguments.
    Generate = "tensor.generate" {
        signature: "%sizes[result]: index, ^body -> %result: tensor", effects: [],
        format: "{ %sizes} ^body attr-dict : type(result)", check: check_body,
    }
    /// `tensor.pad`: the tensor, then the dynamic amounts. Its region yields the element at a padded position.
    Pad(padding: Arc<Padding>) = "tensor.pad" {
        signature: "%source: tensor, static_low: mixed[], static_high: mixed[], nofold: unit, ^body -> %result: tensor",
        effects: [], segments: true,
        format: " %source{ $nofold} low$static_low high$static_high ^body attr-dict : type(source) to type(result)",
        check: |op| check_body(op).and_then(|()| converts(op, |from, to| padding.gives(from, to))),
    }
    /// `tensor.yield`: the element.
    Yield = "tensor.yield" {
        signature: "%value", effects: [], format: " %value attr-dict : type(value)", ends: OpKind::Tensor(_),
    }
    /// `tensor.dim`: the tensor, the dimension's number.
    Dim = "tensor.dim" {
        signature: "%source: any_tensor, %dimension: index -> %result: index", effects: [],
        format: " attr-dict %source, %dimension : type(source)",
        check: |op| {
            ensure!(op.operand(0).shape() != Some(&[]), "cannot take a tensor of rank 0");
            Ok(())
        },
    }
    /// `tensor.rank`: the tensor.
    Rank = "tensor.rank" {
        signature: "%source: any_tensor -> %result: index", effects: [], format: " %source attr-dict : type(source)",
    }
    /// `tensor.extract`: tensor, indices.
    Extract = "tensor.extract" {
        signature: "%source: tensor, %indices[source]: index -> %result: element(source)", effects: [],
        format: " %source[%indices] attr-dict : type(source)",
    }
    /// `tensor.insert`: value, tensor, indices.
    Insert = "tensor.insert" {
        signature: "%value: element(target), %target: tensor, %indices[target]: index -> %result: type(target)",
        effects: [], format: " %value into %target[%indices] attr-dict : type(target)",
    }
    /// `tensor.extract_slice`: the tensor, then the dynamic offsets, sizes and strides.
    /// The result may leave out dimensions of size 1.
    ExtractSlice(slice: Arc<Slice>) = "tensor.extract_slice" {
        signature: "%source: tensor, static_offsets: mixed[], static_sizes: mixed[], static_strides: mixed[] \
            -> %result: tensor",
        effects: [], segments: true,
        format: " %source$static_offsets $static_sizes $static_strides attr-dict : type(source) to type(result)",
        check: |op| check_slice(op, slice, op.results[0], op.operands[0]),
    }
    /// `tensor.insert_slice`: the part, the whole, then the dynamic offsets, sizes and strides.
    InsertSlice(slice: Arc<Slice>) = "tensor.insert_slice" {
        signature: "%source: tensor, %target: tensor, static_offsets: mixed[], static_sizes: mixed[], \
            static_strides: mixed[] -> %result: type(target)",
        effects: [], segments: true, format: INSERT,
        check: |op| check_slice(op, slice, op.operands[0], op.operands[1]),
    }
    /// `tensor.parallel_insert_slice`: as [`TensorOp::InsertSlice`], into a shared output of its `scf.forall`.
    ParallelInsertSlice(slice: Arc<Slice>) = "tensor.parallel_insert_slice" {
        signature: "%source: tensor, %target: tensor, static_offsets: mixed[], static_sizes: mixed[], \
            static_strides: mixed[]",
        effects: [], segments: true, format: INSERT,
        check: |op| check_slice(op, slice, op.operands[0], op.operands[1]),
        check_context: |op, context| match context.parent.map(|parent| &parent.kind) {
            Some(OpKind::Scf(ScfOp::InParallel) | OpKind::Unknown(_)) => Ok(()),
            _ => Err("must stand in a `scf.forall.in_parallel`".into()),
        },
    }
    /// `tensor.cast`: the tensor.
    Cast = "tensor.cast" {
        signature: "%source: any_tensor -> %result: any_tensor", effects: [], format: CAST,
        check: |op| op.converts(same_elements(op) && compatible_shapes(op.operand(0), op.result())),
    }
    /// `tensor.bitcast`: the tensor.
    Bitcast = "tensor.bitcast" {
        signature: "%source: any_tensor -> %result: any_tensor", effects: [], format: CAST,
        check: |op| op.converts(compatible_shapes(op.operand(0), op.result())),
        check_types: |op| {
            let bits = |ty: &Type| ty.element().filter(|&element| *element != Type::Index)?.bits();
            op.converts(bits(op.result()).is_some() && bits(op.operand(0)) == bits(op.result()))
        },
    }
    /// `tensor.expand_shape`: the tensor, then the dynamic entries of the output shape.
    ExpandShape(reshape: Arc<Reshape>) = "tensor.expand_shape" {
        signature: "%source: tensor, reassociation, static_output_shape: mixed[] -> %result: tensor",
        effects: [], format: EXPAND,
        check: |op| converts(op, |from, to| to.len() == reshape.output_shape.len() && joins(reshape, to, from)),
    }
    /// `tensor.collapse_shape`: the tensor.
    CollapseShape(reshape: Arc<Reshape>) = "tensor.collapse_shape" {
        signature: "%source: tensor, reassociation, static_output_shape?: array -> %result: tensor",
        effects: [], format: COLLAPSE, check: |op| converts(op, |from, to| joins(reshape, from, to)),
    }
    /// `tensor.reshape`: the tensor, and a tensor that holds the new shape.
    Reshape = "tensor.reshape" {
        signature: "%source: any_tensor, %shape: tensor -> %result: any_tensor", effects: [],
        format: " %source(%shape) attr-dict : functional(source, shape)",
        check: |op| {
            let [from, to] = [op.operand(0), op.result()].map(|ty| ty.static_shape().map(|_| cells(ty)));
            let keeps_cells = from.zip(to).is_none_or(|(from, to)| from == to);
            op.converts(same_elements(op) && keeps_cells && holds_shape(op, op.result().shape())?)
        },
    }
    /// `tensor.concat` along this dimension: the tensors.
    Concat(dim: u32) = "tensor.concat" {
        signature: "dim: i64, %inputs*: tensor -> %result: tensor", effects: [],
        format: " dim($dim) %inputs attr-dict : functional(inputs)", check: |op| check_concat(op, *dim as usize),
    }
    /// `tensor.gather`: the tensor, and the coordinates, along the last dimension of a tensor.
    Gather {
        /// The dimensions that the coordinates are in, in rising order.
        dims: Arc<[u32]>,
        /// Whether no coordinates are promised to occur twice.
        unique: bool,
    } = "tensor.gather" {
        signature: "%source: tensor, %indices: tensor, gather_dims: array, unique: unit -> %result: tensor", effects: [],
        format: " %source[%indices] gather_dims($gather_dims){ $unique} attr-dict : functional(source, indices)",
        check: |op| check_gathered(op, dims, op.results[0], op.operands[0]),
    }
    /// `tensor.scatter`: the parts, the whole, and the coordinates as for [`TensorOp::Gather`].
    Scatter {
        /// The dimensions that the coordinates are in, in rising order.
        dims: Arc<[u32]>,
        /// Whether no coordinates are promised to occur twice, as they must be.
        unique: bool,
    } = "tensor.scatter" {
        signature: "%source: tensor, %target: tensor, %indices: tensor, scatter_dims: array, unique: unit \
            -> %result: tensor",
        effects: [],
        format: " %source into %target[%indices] scatter_dims($scatter_dims){ $unique} attr-dict \
            : functional(source, target, indices)",
        check: |op| {
            ensure!(*unique, "needs `unique`");
            let kind = |ty: &Type| (ty.element().cloned(), ty.shape().map(<[_]>::len));
            op.makes(kind(op.operand(1)) == kind(op.result()))?;
            check_gathered(op, dims, op.operands[0], op.operands[1])
        },
    }
    /// `sparse_tensor.convert`: the tensor.
    Convert = "sparse_tensor.convert" {
        signature: "%source: tensor -> %result: tensor", effects: [], format: CAST,
        check: |op| op.converts(compatible_shapes(op.operand(0), op.result())),
    }
    /// `shape.shape_of`: the tensor or memref.
    ShapeOf = "shape.shape_of" {
        signature: "%source -> %result", effects: [], format: EXTENTS,
    }
    /// `shape.to_extent_tensor`: the shape.
    ToExtents = "shape.to_extent_tensor" {
        signature: "%source -> %result: any_tensor", effects: [], format: EXTENTS,
    }
}

const INSERT: &str = " %source into %target$static_offsets $static_sizes $static_strides attr-dict : type(source) into type(target)";

/// What `tensor.pad` adds. Each `None` takes the op's next dynamic operand.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Padding {
    /// How many cells come before those of the source, in each dimension.
    pub low: Vec<Extent>,
    /// How many come after them.
    pub high: Vec<Extent>,
    /// Whether the op is to be kept even if it adds nothing.
    pub nofold: bool,
}

payload!(Padding { low, high, nofold });
