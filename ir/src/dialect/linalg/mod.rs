//! The `linalg` dialect. The table here has the ops that are not structured; `named.rs` has those that are.

mod body;
mod named;
mod structured;
mod syntax;
mod winograd;

pub(crate) use named::STRUCTURED;
pub use structured::{IteratorKind, Structured};
pub use winograd::Winograd;

use super::*;

const WINOGRAD: Row = row!(_,
    signature: "fmr: i32, %input: tensor, %output: tensor -> %result: type(output)", effects: [],
    format: " attr-dict fmr($fmr) ins(%input : type(input)) outs(%output : type(output)) -> type(result)",
);

ops! {
    /// An op of the `linalg` dialect that is not [`Structured`].
    LinalgOp in Linalg;

    /// `linalg.index`: the iteration's place in this loop of the structured op around it.
    Index(dim: u32) = "linalg.index" {
        signature: "dim: i64 -> %result: index", effects: [], format: " $dim attr-dict : type(result)",
        check_context: |op, context| match context.parent.map(|parent| &parent.kind) {
            Some(OpKind::Structured(parent)) if (*dim as usize) < parent.iterators.len() => Ok(()),
            Some(OpKind::Unknown(_)) => Ok(()),
            _ => Err(format!("must stand in a structured op of more than {dim} loops")),
        },
    }
    /// `linalg.yield`: an element for each output.
    Yield = "linalg.yield" {
        signature: "%values*", effects: [Escape("values")], format: "{ %values} attr-dict{ : type(values)}",
        ends: OpKind::Structured(_) | OpKind::Unknown(_),
    }
    /// `linalg.softmax` along this dimension: the input, the output. It has a result if they are tensors.
    Softmax(dim: u32) = "linalg.softmax" {
        signature: "%input: ranked, %output: ranked, dimension: i64 -> %result?: type(output)",
        effects: [Read("input"), Read("output"), Write("output")],
        format: " attr-dict dimension($dimension) ins(%input : type(input)) outs(%output : type(output))\
            { -> type(result)}",
        check: |op| {
            let (input, output) = (op.operand(0), op.operand(1));
            op.count("results", output.as_tensor().is_some().into(), op.results.len())?;
            ensure!(input.element() == output.element() && compatible_shapes(input, output), "cannot put `{input}` in `{output}`");
            ensure!((*dim as usize) < op.shape(op.operands[0])?.len(), "names a dimension that `{input}` does not have");
            Ok(())
        },
    }
    /// `linalg.pack`: the source, the destination, perhaps a padding value, and the dynamic tile sizes.
    Pack(packing: Arc<Packing>) = "linalg.pack" {
        signature: "%source: tensor, %target: tensor, %padding?: element(source), outer_dims_perm?: array, \
            inner_dims_pos: array, static_inner_tiles: mixed[] -> %result: type(target)",
        effects: [], segments: true,
        format: " %source{ padding_value(%padding : type(padding))}{ outer_dims_perm = $outer_dims_perm} \
            inner_dims_pos = $inner_dims_pos inner_tiles = $static_inner_tiles into %target attr-dict \
            : type(source) -> type(target)",
        check: |op| packing.check(op, op.operands[0], op.operands[1], !op.group("padding").is_empty()),
    }
    /// `linalg.unpack`: the source, the destination, and the dynamic tile sizes.
    Unpack(packing: Arc<Packing>) = "linalg.unpack" {
        signature: "%source: tensor, %target: tensor, outer_dims_perm?: array, inner_dims_pos: array, \
            static_inner_tiles: mixed[] -> %result: type(target)",
        effects: [],
        format: " %source{ outer_dims_perm = $outer_dims_perm} inner_dims_pos = $inner_dims_pos \
            inner_tiles = $static_inner_tiles into %target attr-dict : type(source) -> type(target)",
        check: |op| packing.check(op, op.operands[1], op.operands[0], true),
    }
    /// `linalg.winograd_filter_transform`: the filter, the output.
    WinogradFilter(sizes: Winograd) = "linalg.winograd_filter_transform" {
        ..WINOGRAD, check: |op| sizes.check(op, Winograd::of_filter),
    }
    /// `linalg.winograd_input_transform`: the input, the output.
    WinogradInput(sizes: Winograd) = "linalg.winograd_input_transform" {
        ..WINOGRAD, check: |op| sizes.check(op, Winograd::of_input),
    }
    /// `linalg.winograd_output_transform`: the value, the output.
    WinogradOutput(sizes: Winograd) = "linalg.winograd_output_transform" {
        ..WINOGRAD, check: |op| sizes.check(op, Winograd::of_output),
    }
}

/// How a tensor is cut into tiles. The packed one has the outer dimensions, then one for each tile size.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packing {
    /// For each outer dimension, the dimension of the unpacked tensor that it is; empty if they keep their order.
    pub outer_permutation: Vec<u32>,
    /// The dimension of the unpacked tensor that each tile size cuts.
    pub inner_dims: Vec<u32>,
    /// The tile sizes. Each `None` takes the op's next dynamic operand.
    pub tiles: Vec<Extent>,
}

payload!(Packing { outer_permutation, inner_dims, tiles });

impl Packing {
    fn check(&self, op: &View, unpacked: Value, packed: Value, is_padded: bool) -> Rule {
        let mut outer = op.shape(unpacked)?.to_vec();
        ensure!(self.inner_dims.len() == self.tiles.len(), "needs one tile size for each inner dimension");
        let mut is_uncut = vec![true; outer.len()];
        for (&dim, &tile) in self.inner_dims.iter().zip(&self.tiles) {
            ensure!(
                is_uncut.get_mut(dim as usize).is_some_and(std::mem::take),
                "needs distinct inner dimensions of its tensor"
            );
            ensure!(tile.is_none_or(|tile| tile > 0), "needs positive tile sizes");
            let sizes = outer[dim as usize].zip(tile).map(|(size, tile)| (size as u64, tile as u64));
            ensure!(
                is_padded || sizes.is_none_or(|(size, tile)| size % tile == 0),
                "needs a padding value, since a tile is not full"
            );
            outer[dim as usize] = sizes.map(|(size, tile)| size.div_ceil(tile) as i64);
        }
        if !self.outer_permutation.is_empty() {
            let permutation: Vec<_> = self.outer_permutation.iter().map(|&dim| dim.into()).collect();
            outer = permuted(&outer, &permutation).ok_or("needs a permutation of its outer dimensions")?;
        }
        outer.extend(&self.tiles);
        op.converts(op.operand(0).element() == op.result().element() && compatible(&outer, op.shape(packed)?))
    }
}
