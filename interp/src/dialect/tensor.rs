//! The `tensor` dialect, and constants and elementwise ops on tensors.

use affirun_ir::{AffineMap, Compute, Flags, Literal, Op, Padding, TensorOp, Value};
use smallvec::SmallVec;

use crate::dialect::prelude::*;
use crate::domain::Supply;
use crate::input::mix_name;
use crate::{Distribution, Fill};

pub(super) fn lower<'m>(lowering: &mut Lowering<'_, 'm>, op: &'m Op, tensor: &TensorOp) {
    match tensor {
        TensorOp::Generate | TensorOp::Pad(_) => {
            let (indices, yielded) =
                (&op.body().arguments, op.body().ops.last().and_then(|end| end.operands.first()));
            let before = |lowering: &mut Lowering, nest: Nest| {
                for (from, &index) in nest.variables().zip(indices) {
                    lowering.emit(Instruction::Copy { from, to: lowering.code.register(index), len: 1 });
                }
            };
            lowering.nest(op, indices.len() as u32, before, |lowering, nest| {
                let element = |&value| Element {
                    value,
                    shaped: op.results[0],
                    map: AffineMap::identity(nest.rank),
                    nest,
                };
                yielded.map(element).into_iter().for_each(|it| lowering.access(Instruction::Store, it));
            });
        }
        TensorOp::Yield => lowering.leave(&[]),
        _ => lowering.emit(Instruction::Op),
    }
}

impl<'p, D: Domain> Machine<'p, D> {
    pub(super) fn tensor(&mut self, op: &Op, tensor: &TensorOp) -> Fallible {
        let operands = &op.operands[..];
        let Some(&result) = op.results.first() else {
            let TensorOp::ParallelInsertSlice(slice) = tensor else { return Err(unsupported(op)) };
            return self.parallel_insert_slice(op, slice);
        };
        match tensor {
            TensorOp::Empty => self.empty(result, operands).map(drop),
            TensorOp::Splat => {
                let cells = self.empty(result, &operands[1..])?.cells();
                self.fill_with(&cells, operands[0])
            }
            TensorOp::FromElements => {
                let cells = self.empty(result, &[])?.cells();
                self.for_each_point(
                    &cells.geometry.shape().collect::<Indices>(),
                    |this, position, indices| {
                        let (position, lanes) = (position as usize, this.stack.lanes(operands[0]).len());
                        this.write(
                            &cells,
                            indices,
                            this.stack.lanes(operands[position / lanes])[position % lanes],
                        )
                    },
                )
            }
            TensorOp::Generate => self.empty(result, operands).and_then(|view| self.size_nest(&view.shape())),
            TensorOp::Pad(padding) => {
                let (source, [low, high]) = (self.view(operands[0])?, self.padding(op, padding)?);
                let padded = (source.shape().into_iter().zip(low).zip(high))
                    .map(|((size, low), high)| size.saturating_add(low).saturating_add(high));
                self.new_tensor(result, &padded.collect::<Indices>())
                    .and_then(|view| self.size_nest(&view.shape()))
            }
            TensorOp::Dim => {
                let (shape, dim) = (self.view(operands[0])?.shape(), self.index(operands[1], Use::Size)?);
                let missing =
                    || Halt::broken(format!("a tensor of rank {} has no dimension {dim}", shape.len()));
                shape.get(dim as usize).ok_or_else(missing).map(|&size| self.set_index(result, size))
            }
            TensorOp::Rank => {
                self.view(operands[0]).map(|view| self.set_index(result, view.dims.len() as i64))
            }
            TensorOp::Cast | TensorOp::Convert | TensorOp::ToExtents
                if self.stack.ty(operands[0]).element() == self.stack.ty(result).element() =>
            {
                self.view(operands[0]).and_then(|view| self.set_tensor(result, &view))
            }
            TensorOp::ShapeOf => {
                let shape = self.view(operands[0])?.shape();
                let cells = self.new_tensor(result, &[shape.len() as i64])?.cells();
                (0..).zip(shape).try_for_each(|(dim, size)| {
                    self.write(&cells, &[dim], D::known(size as u64 & cells.format.mask()))
                })
            }
            TensorOp::Bitcast => self.compute_tensors(op, Compute::Bitcast, Flags::NONE),
            TensorOp::Extract => {
                let indices = self.indices(&operands[1..], Use::Address)?;
                self.load_value(result, operands[0], &indices)
            }
            TensorOp::Insert => {
                let (view, indices) = (self.view(operands[1])?, self.indices(&operands[2..], Use::Address)?);
                self.check_inside(&view, &indices)?;
                self.update(result, operands[1], true)?;
                self.store_value(operands[0], result, &indices)
            }
            TensorOp::ExtractSlice(slice) => {
                let source = self.view(operands[0])?;
                let part = self.part(source, slice, &operands[1..], result)?;
                self.set_tensor(result, &part)
            }
            TensorOp::InsertSlice(slice) => {
                let (source, whole) = (self.view(operands[0])?, self.update(result, operands[1], true)?);
                let part = self.part(whole, slice, &operands[2..], operands[0])?;
                check_shape("the inserted tensor", &source.shape(), &part.shape())?;
                self.copy(&source.cells(), &part.cells())
            }
            TensorOp::Concat(dim) => self.concat(op, *dim as usize),
            TensorOp::Reshape => {
                let (shape, mut sizes) = (self.cells(operands[1])?, Indices::new());
                self.for_each_point(&[shape.geometry.len() as i64], |this, _, dim| {
                    let size = this.read(&shape, dim)?;
                    this.require(size, Use::Size).map(|size| sizes.push(shape.format.signed(size)))
                })?;
                self.reshape_tensor(op, &sizes)
            }
            TensorOp::ExpandShape(reshape) => {
                let (source, sizes) = (
                    self.view(operands[0])?,
                    self.mixed(&reshape.output_shape, &mut operands[1..].iter(), Use::Size)?,
                );
                check_sizes(&sizes)?;
                check_shape("the expanded tensor", &source.shape(), &joined(&reshape.groups, &sizes))?;
                self.reshape_tensor(op, &sizes)
            }
            TensorOp::CollapseShape(reshape) => {
                let sizes = joined(&reshape.groups, &self.view(operands[0])?.shape());
                self.reshape_tensor(op, &sizes)
            }
            TensorOp::Gather { dims, unique } => {
                let (source, places) = (self.view(operands[0])?, self.view(operands[1])?);
                let outer = &places.shape()[..places.dims.len() - 1];
                let keeps_rank = self.rank_of(result)? == outer.len() + source.dims.len();
                let inner = source.shape().into_iter().enumerate().filter_map(|(dim, size)| {
                    if dims.contains(&(dim as u32)) { keeps_rank.then_some(1) } else { Some(size) }
                });
                let slices =
                    self.new_tensor(result, &outer.iter().copied().chain(inner).collect::<Indices>())?;
                self.for_each_slice([source, places, slices], dims, *unique, |this, of_whole, slice| {
                    this.copy(of_whole, slice)
                })
            }
            TensorOp::Scatter { dims, .. } => {
                let (slices, places) = (self.view(operands[0])?, self.view(operands[2])?);
                let whole = self.update(result, operands[1], true)?;
                self.for_each_slice([whole, places, slices], dims, true, |this, of_whole, slice| {
                    this.copy(slice, of_whole)
                })
            }
            _ => Err(unsupported(op)),
        }
    }

    /// The region of a `tensor.pad` has filled all of the result, as in MLIR's lowering. The source goes on top.
    pub(super) fn resume_tensor(&mut self, op: &Op, tensor: &TensorOp) -> Fallible {
        let TensorOp::Pad(padding) = tensor else { return Ok(()) };
        let (source, padded, [low, _]) =
            (self.view(op.operands[0])?, self.view(op.results[0])?, self.padding(op, padding)?);
        self.copy(&source.cells(), &padded.window(&low, &source.shape()).cells())
    }

    fn padding(&mut self, op: &Op, Padding { low, high, .. }: &Padding) -> Fallible<[Indices; 2]> {
        let dynamic = &mut op.operands[1..].iter();
        let padding = [self.mixed(low, dynamic, Use::Size)?, self.mixed(high, dynamic, Use::Size)?];
        match padding.iter().flatten().find(|&&amount| amount < 0) {
            Some(amount) => Err(Halt::broken(format!("the padding {amount} is negative"))),
            None => Ok(padding),
        }
    }

    /// An elided constant is an input. All of one type and name are the same, as they are to MLIR's passes.
    pub(super) fn tensor_constant(&mut self, op: &Op, literal: &Literal) -> Fallible {
        match literal {
            Literal::Dense(elements) => {
                self.constant_tensor(op.results[0], Fill::elements(elements.clone()), None)
            }
            Literal::Opaque(text) if text.0.starts_with("dense_resource") => {
                let given = self.elided(text, self.stack.ty(op.results[0]));
                let fill = given.unwrap_or_else(|| {
                    Fill::random(mix_name(self.run.seed, &text.0), Distribution::Positive)
                });
                self.constant_tensor(op.results[0], fill, Some(Supply::Global(text.0.clone())))
            }
            _ => Err(Halt::unsupported("a constant whose value cannot be read")),
        }
    }

    /// Executes an elementwise op. A scalar among its operands serves every element.
    pub(super) fn compute_tensors(&mut self, op: &Op, compute: Compute, flags: Flags) -> Fallible {
        if compute == Compute::Select
            && let Some(condition) =
                D::bits(self.stack.get(op.operands[0])).filter(|_| !self.stack.is_tensor(op.operands[0]))
        {
            self.note_use(self.stack.get(op.operands[0]));
            self.assign(op.results[0], op.operands[if condition != 0 { 1 } else { 2 }]);
            return Ok(());
        }
        let last = self.view(*op.operands.last().ok_or_else(|| unsupported(op))?)?;
        op.results.iter().enumerate().try_for_each(|(number, &result)| {
            self.map_tensors(&op.operands, &last.shape(), result, |this, format, scalars| {
                let operation = Operation::new(compute, flags, last.format, format);
                this.apply(Operation { second: number == 1, ..operation }, scalars)
            })
        })
    }

    /// Makes each cell of `result` what `function` gives for the result's format and the operands' cells there.
    pub(super) fn map_tensors(
        &mut self,
        operands: &[Value],
        shape: &[i64],
        result: Value,
        function: impl Fn(&mut Self, Format, &[D::Scalar]) -> Fallible<D::Scalar>,
    ) -> Fallible {
        let mut tensors = SmallVec::<[Option<Cells>; 3]>::new();
        for (number, &operand) in operands.iter().enumerate() {
            let view = self.stack.is_tensor(operand).then(|| self.view(operand)).transpose()?;
            view.iter().try_for_each(|it| check_shape(&format!("operand {number}"), &it.shape(), shape))?;
            tensors.push(view.as_ref().map(View::cells));
        }
        let cells = self.new_tensor(result, shape)?.cells();
        self.for_each_point(&cells.geometry.shape().collect::<Indices>(), |this, _, indices| {
            let mut scalars = SmallVec::<[D::Scalar; 3]>::new();
            for (cells, &operand) in tensors.iter().zip(operands) {
                scalars.push(match cells {
                    Some(cells) => this.read(cells, indices)?,
                    None => this.stack.get(operand),
                });
            }
            let value = function(this, cells.format, &scalars)?;
            this.write(&cells, indices, value)
        })
    }

    /// A new tensor of the result's type, with the first of `dynamic` for each `?`.
    pub(super) fn empty(&mut self, result: Value, dynamic: &[Value]) -> Fallible<View<'p>> {
        let (_, sizes) = self.sized(result, &mut dynamic.iter())?;
        self.new_tensor(result, &sizes)
    }

    pub(super) fn fill_with(&mut self, cells: &Cells, element: Value) -> Fallible {
        self.fill(cells, &SmallVec::<[_; 2]>::from_slice(self.stack.lanes(element)))
    }

    fn rank_of(&self, tensor: Value) -> Fallible<usize> {
        Ok(self.memref_type(tensor)?.shape.as_ref().map_or(0, Vec::len))
    }

    /// Checks indices against the tensor itself, so that a report names that and not a copy of it.
    fn check_inside(&mut self, view: &View, indices: &[i64]) -> Fallible {
        self.locate(&view.cells(), indices, Touch::Read).map(drop)
    }

    fn concat(&mut self, op: &Op, dim: usize) -> Fallible {
        let parts = op.operands.iter().map(|&part| self.view(part)).collect::<Fallible<Vec<_>>>()?;
        let mut sizes = parts[0].shape();
        sizes[dim] = parts.iter().fold(0, |total, part| part.dims[dim].size.saturating_add(total));
        let (whole, mut start) =
            (self.new_tensor(op.results[0], &sizes)?, Indices::from_elem(0, sizes.len()));
        for (number, part) in parts.iter().enumerate() {
            sizes[dim] = part.dims[dim].size;
            check_shape(&format!("operand {number}"), &part.shape(), &sizes)?;
            self.copy(&part.cells(), &whole.window(&start, &sizes).cells())?;
            start[dim] += sizes[dim];
        }
        Ok(())
    }

    /// Gives the first operand other sizes, with its elements in the same order.
    fn reshape_tensor(&mut self, op: &Op, sizes: &[i64]) -> Fallible {
        let source = self.view(op.operands[0])?;
        check_sizes(sizes)?;
        let needed = product(sizes.iter().copied());
        check_size(|| "the number of reshaped elements".into(), product(source.shape()), needed..=needed)?;
        if (Geometry { offset: 0, dims: source.dims.clone() }).is_compact(1) {
            return self.set_tensor(op.results[0], &View { dims: row_major(sizes, 1), ..source });
        }
        let result = self.new_tensor(op.results[0], sizes)?;
        self.copy(&source.cells(), &View { dims: row_major(&source.shape(), 1), ..result }.cells())
    }

    /// Visits the slice of `whole` at each of the `places`, which give indices for `dims`, with its own of `slices`.
    fn for_each_slice(
        &mut self,
        [whole, places, slices]: [View<'p>; 3],
        dims: &[u32],
        unique: bool,
        visit: impl Fn(&mut Self, &Cells, &Cells) -> Fallible,
    ) -> Fallible {
        let (outer, coordinates) = (places.dims.len() - 1, places.cells());
        let mut sizes = whole.shape();
        dims.iter().for_each(|&dim| sizes[dim as usize] = 1);
        let keeps_rank = slices.dims.len() == outer + sizes.len();
        let is_kept = |dim: usize| keeps_rank || !dims.contains(&(dim as u32));
        let needed = (0..sizes.len()).filter(|&dim| is_kept(dim)).map(|dim| sizes[dim]);
        check_shape(
            "the slices",
            &slices.shape(),
            &places.shape()[..outer].iter().copied().chain(needed).collect::<Indices>(),
        )?;
        check_shape("a tuple of coordinates", &[places.dims[outer].size], &[dims.len() as i64])?;
        let mut seen = rustc_hash::FxHashSet::default();
        self.for_each_point(&places.shape()[..outer], |this, _, point| {
            let mut start = Indices::from_elem(0, sizes.len());
            for (number, &dim) in (0..).zip(dims) {
                let index = this.read(&coordinates, &[point, &[number]].concat())?;
                start[dim as usize] = coordinates.format.signed(this.require(index, Use::Address)?);
            }
            if !sizes.contains(&0) {
                this.check_inside(&whole, &start)?;
            }
            let mut of_whole = whole.window(&start, &sizes);
            of_whole.dims =
                (0..sizes.len()).filter(|&dim| is_kept(dim)).map(|dim| of_whole.dims[dim]).collect();
            if unique && !seen.insert(start.clone()) {
                return Err(Halt::broken(format!("the coordinates {start:?} are not unique")));
            }
            let slice = View { dims: slices.dims[outer..].into(), ..slices.window(point, &[]) };
            visit(this, &of_whole.cells(), &slice.cells())
        })
    }
}

fn product(sizes: impl IntoIterator<Item = i64>) -> i64 {
    sizes.into_iter().fold(1, i64::saturating_mul)
}

/// The size of each group of dimensions.
fn joined(groups: &[Vec<u32>], sizes: &[i64]) -> Indices {
    groups.iter().map(|group| product(group.iter().map(|&dim| sizes[dim as usize]))).collect()
}
