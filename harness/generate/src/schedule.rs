//! Programs that carry a schedule for `--transform-interpreter`: a program of another family, perhaps a step on one
//! of its ops, and perhaps sets of patterns. Each step is one that may not change what a program does.

use affirun_ir::{Attribute, IteratorKind, Op, OpKind};
use itertools::Itertools;

use crate::choices::Choices;
use crate::{Family, Feature, Features, Generated, general};

/// How many of the first bytes choose the schedule.
const BYTES: usize = Choices::SWARM + 48;
const HANDLE: &str = "!transform.any_op";

/// The start of the names of the ops to which a step applies, and its text. `$` starts a part that is drawn:
///
/// | Part | Becomes |
/// |---|---|
/// | `$any`, `$parallel`, `$reduced` | A size for each loop of the op, or 0 for one that is left alone or of another kind |
/// | `$whole` | A size for each loop that covers it |
/// | `$order`, `$dim` | A permutation of the loops, and one of them |
/// | `$small` | A number from 2 to 4 |
/// | `$(a,b)` | One of the texts |
/// | `$op`, `$1` to `$4`, `$loops` | The op's handle type, so many others, and one more than the last sizes made loops |
const STEPS: &[(&str, &str)] = &[
    (STRUCTURED, "structured.tile_using_for %op tile_sizes $any interchange = $order : ($op) -> ($loops)"),
    (STRUCTURED, "structured.tile_using_forall %op $(tile_sizes,num_threads) $parallel : ($op) -> ($2)"),
    (STRUCTURED, "structured.fuse %op tile_sizes $any $(,{apply_cleanup}) : ($op) -> ($loops)"),
    (STRUCTURED, "structured.fuse %op tile_sizes $any interchange $order : ($op) -> ($loops)"),
    (STRUCTURED, "structured.tile_reduction_using_for %op by tile_sizes = $reduced : ($op) -> ($4)"),
    (STRUCTURED, "structured.tile_reduction_using_forall %op by num_threads = $reduced : ($op) -> ($4)"),
    (STRUCTURED, "structured.split_reduction %op {$(,inner_parallel;)split_factor = 2} : ($op) -> ($4)"),
    (STRUCTURED, "structured.split %op after $(1,2,3) {dimension = $dim} : $op"),
    (STRUCTURED, "structured.pack %op packed_sizes = $parallel : ($op) -> $1"),
    (STRUCTURED, "structured.vectorize %op : $op"),
    (STRUCTURED, "structured.vectorize %op vector_sizes $whole : $op"),
    (STRUCTURED, "structured.$(generalize,decompose,flatten_elementwise) %op : ($op) -> $1"),
    ("linalg.generic", "structured.interchange %op iterator_interchange = $order : ($op) -> $1"),
    ("linalg.generic", "structured.specialize %op : ($op) -> $1"),
    ("linalg.generic", "structured.promote %op {$(,use_full_tiles_by_default)} : ($op) -> $1"),
    ("linalg.matmul", "structured.transpose_matmul %op $(,<rhs>) : ($op) -> $1"),
    ("linalg.conv_2d_", "structured.convert_conv2d_to_img2col %op : ($op) -> ($2)"),
    ("linalg.pack", "structured.vectorize %op : $op"),
    ("linalg.unpack", "structured.vectorize %op : $op"),
    ("tensor.pad", "structured.$(vectorize,bufferize_to_allocation) %op : $op"),
    ("tensor.pad", "structured.tile_using_for %op tile_sizes [$small] : ($op) -> ($2)"),
    ("tensor.", "structured.rewrite_in_destination_passing_style %op : ($op) -> $1"),
    ("tensor.insert_slice", "structured.vectorize %op : $op"),
    ("scf.for", "loop.unroll %op {factor = $small} : $op"),
    ("scf.for", "loop.peel %op {peel_front = $(false,true)} : ($op) -> ($2)"),
    ("scf.for", "loop.coalesce %op : ($op) -> $1"),
    ("scf.for", "loop.$(promote_if_one_iteration,hoist_loop_invariant_subsets) %op : $op"),
    ("scf.forall", "loop.forall_to_parallel %op : ($op) -> $1"),
    ("vector.transfer", "structured.hoist_redundant_vector_transfers %function : ($1) -> $1"),
    ("vector.broadcast", "structured.hoist_redundant_vector_broadcasts %function : ($1) -> $1"),
    ("memref.alloc", "memref.erase_dead_alloc_and_stores %function : ($1) -> ()"),
];
/// Stands for any `linalg` op that has loops.
const STRUCTURED: &str = "linalg.";

/// The start of the name of an op that a set of patterns rewrites, and the set.
const PATTERNS: &[(&str, &str)] = &[
    ("linalg.", "linalg.$(erase_unnecessary_inputs,tiling_canonicalization,fold_add_into_dest)"),
    ("linalg.", "linalg.fold_unit_extent_dims_via_$(reshapes,slices)"),
    ("linalg.pack", "linalg.$(decompose_pack_unpack,fold_pack_unpack_into_empty)"),
    ("linalg.pack", "tensor.fold_into_pack_and_unpack"),
    ("tensor.pad", "linalg.$(decompose_pad,pad_vectorization)"),
    ("tensor.concat", "tensor.decompose_concat"),
    ("tensor.extract_slice", "tensor.$(bubble_up_extract_slice,merge_consecutive_insert_extract_slice)"),
    ("tensor.", "tensor.$(fold_tensor_empty,reassociative_reshape_folding,rewrite_as_constant aggressive)"),
    ("tensor.insert_slice", "tensor.$(drop_redundant_insert_slice_rank_expansion,fold_tensor_subset_ops)"),
    ("memref.", "memref.$(extract_address_computations,alloc_to_alloca,expand_ops)"),
    ("vector.", "vector.$(cast_away_vector_leading_one_dim,drop_unit_dims_with_shape_cast)"),
    ("vector.", "vector.$(sink_ops,sink_mem_ops,elementwise_to_vector,reduction_to_contract)"),
    ("vector.bitcast", "vector.$(lower_bitcast,rewrite_narrow_types)"),
    ("vector.broadcast", "vector.lower_broadcast"),
    ("vector.contract", "vector.lower_contraction lowering_strategy = $(dot,outerproduct,parallelarith)"),
    ("vector.create_mask", "vector.$(lower_create_mask,lower_masks,materialize_masks)"),
    ("vector.from_elements", "vector.unroll_from_elements"),
    ("vector.gather", "vector.lower_gather"),
    ("vector.interleave", "vector.$(lower_interleave,interleave_to_shuffle)"),
    ("vector.multi_reduction", "vector.lower_multi_reduction lowering_strategy = inner$(parallel,reduction)"),
    ("vector.outerproduct", "vector.lower_outerproduct"),
    ("vector.scan", "vector.lower_scan"),
    ("vector.shape_cast", "vector.lower_shape_cast"),
    ("vector.transpose", "vector.lower_transpose lowering_strategy = $(eltwise,shuffle_1d)"),
    ("vector.transfer", "vector.$(lower_transfer,transfer_permutation_patterns,materialize_masks)"),
    ("vector.transfer", "vector.$(rank_reducing_subview_patterns,drop_inner_most_unit_dims_from_xfer_ops)"),
    (
        "vector.transfer",
        "vector.split_transfer_full_partial split_transfer_strategy = \"$(linalg-copy,vector-transfer)\"",
    ),
    ("vector.transfer", "vector.transfer_to_scf max_transfer_rank = 1 full_unroll = $(false,true)"),
];

pub(crate) fn program(bytes: &[u8], allowed: Features, favoured: Features) -> Generated {
    use Family::{Control, Tensor, Vector, Views};
    let (own, rest) = bytes.split_at(BYTES.min(bytes.len()));
    let mut choices = Choices::new(own, &[], allowed, favoured);
    let family = choices.one_of(&[Tensor, Tensor, Tensor, Tensor, Tensor, Vector, Vector, Control, Views]);
    let mut program = general::program(family, Choices::new(rest, Feature::ALL, allowed, favoured));
    let kernel = program.module.funcs_mut().last().expect("a program has a kernel");
    let mut ops = Vec::new();
    kernel.body.walk(&mut |op| ops.push(op.clone()));
    let mut lines = vec![find("function", "ops{[\"func.func\"]}", HANDLE)];
    let step = choices.chance(if family == Tensor { 80 } else { 40 });
    if let Some((op, text)) = draw(STEPS, &ops, &mut choices).filter(|_| step) {
        let (tag, mut parts) = (("target".into(), Attribute("unit".into())), Parts::of(op, &mut choices));
        lines.extend([
            find("op", "attributes {target}", &parts.handle),
            format!("transform.{}", parts.fill(text)),
        ]);
        kernel.body.walk_mut(&mut |other| {
            other
                .attributes
                .extend((other.position == op.position && other.name() == op.name()).then(|| tag.clone()))
        });
    }
    if lines.len() == 1 || choices.chance(25) {
        lines.extend(draw(PATTERNS, &ops, &mut choices).map(|(op, text)| {
            let patterns = Parts::of(op, &mut choices).fill(text);
            format!(
                "transform.apply_patterns to %function {{ transform.apply_patterns.{patterns} }} : {HANDLE}"
            )
        }));
    }
    // A step that finds its op unfit leaves the program as it is, and the command is not to fail for that.
    let text = format!(
        "module attributes {{transform.with_named_sequence}} {{\n\
         transform.named_sequence @__transform_main(%module: {HANDLE}) {{\n\
         transform.sequence %module : {HANDLE} failures(suppress) {{\n^bb0(%root: {HANDLE}):\n{}\n}}\n\
         transform.yield\n}}\n}}",
        lines.join("\n")
    );
    let holder = affirun_ir::parse(&format!("module {{\n{text}\n}}"));
    program
        .module
        .ops
        .extend(holder.unwrap_or_else(|error| panic!("{error} in a generated schedule:\n{text}")).ops);
    program
}

fn find(name: &str, filter: &str, handle: &str) -> String {
    format!("%{name} = transform.structured.match {filter} in %root : ({HANDLE}) -> {handle}")
}

/// One of the rows that applies to some op, and such an op.
fn draw<'a>(
    rows: &[(&str, &'static str)],
    ops: &'a [Op],
    choices: &mut Choices,
) -> Option<(&'a Op, &'static str)> {
    let fits = |prefix: &str, op: &Op| match prefix {
        STRUCTURED => !loops(op).is_empty(),
        "scf.for" => op.name() == prefix,
        _ => op.name().starts_with(prefix),
    };
    let rows = rows.iter().filter(|(prefix, _)| ops.iter().any(|op| fits(prefix, op))).collect_vec();
    let (prefix, text) = rows.get(choices.below(rows.len()))?;
    // The last is the one that has most producers.
    let fitting = ops.iter().rev().filter(|op| fits(prefix, op)).collect_vec();
    Some((fitting[choices.below(fitting.len()).min(choices.below(fitting.len()))], text))
}

fn loops(op: &Op) -> &[IteratorKind] {
    if let OpKind::Structured(structured) = &op.kind { &structured.iterators } else { &[] }
}

/// Draws the parts of a step's text.
struct Parts<'a, 'b> {
    choices: &'a mut Choices<'b>,
    loops: &'a [IteratorKind],
    handle: String,
    /// How many of the last sizes were not 0.
    tiled: usize,
}

impl<'a, 'b> Parts<'a, 'b> {
    fn of(op: &'a Op, choices: &'a mut Choices<'b>) -> Self {
        // Only `loop.peel` asks for a type of its own, and a result of that type must be such an op again.
        let handle = if op.name() == "scf.for" { "!transform.op<\"scf.for\">" } else { HANDLE }.into();
        Self { choices, loops: loops(op), handle, tiled: 0 }
    }

    fn fill(&mut self, template: &str) -> String {
        let Some((before, rest)) = template.split_once('$') else { return template.into() };
        let (part, after) = match rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            Some((options, after)) => {
                (self.choices.one_of(&options.split(',').collect_vec()).replace(';', ", "), after)
            }
            None => {
                let (name, after) =
                    rest.split_at(rest.find(|it: char| !it.is_alphanumeric()).unwrap_or(rest.len()));
                (self.part(name), after)
            }
        };
        format!("{before}{part}{}", self.fill(after))
    }

    fn part(&mut self, name: &str) -> String {
        let count = self.loops.len();
        match name {
            "any" => self.sizes(None),
            "parallel" => self.sizes(Some(IteratorKind::Parallel)),
            "reduced" => self.sizes(Some(IteratorKind::Reduction)),
            "whole" => format!("{:?}", vec![if count < 4 { 8 } else { 3 }; count]),
            "order" => format!("{:?}", self.choices.permutation(count)),
            "dim" => self.choices.below(count).to_string(),
            "small" => self.choices.within(2..=4).to_string(),
            "op" => self.handle.clone(),
            _ => vec![HANDLE; name.parse().unwrap_or(self.tiled + 1)].join(", "),
        }
    }

    fn sizes(&mut self, only: Option<IteratorKind>) -> String {
        let size = |kind: &IteratorKind| match only {
            Some(only) if only != *kind => 0,
            _ => self.choices.one_of(&[2, 2, 3, 1, 4, 0]),
        };
        let sizes = self.loops.iter().map(size).collect_vec();
        self.tiled = sizes.iter().filter(|&&size| size > 0).count();
        format!("{sizes:?}")
    }
}
