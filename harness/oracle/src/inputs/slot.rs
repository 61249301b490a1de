//! One input of a function: what its type and the user fix, and what is left to make up.

use affirun_ir::{Extent, Layout, Type};
use fastrand::Rng;

use super::spec::Contents;
use super::{Array, Fill, Spec, Supplier, npy};
use crate::number::{Number, joined};

/// The widest vector argument. Unlike a buffer, it is made whole.
const MOST_LANES: i64 = 1 << 24;

/// The fixed parts of an input. A scalar has the shape of rank 0.
pub(super) struct Slot {
    pub supplier: Supplier,
    pub ty: Type,
    /// The type of a cell, or the scalar's own.
    pub element: Type,
    pub shape: Vec<Extent>,
    /// Strides and offset, if the type has a strided layout.
    pub layout: Option<(Vec<Extent>, Extent)>,
    /// Whether the type leaves any of those open.
    has_open_layout: bool,
    pub fill: Option<Fill>,
}

/// How the strides and offset that a type leaves open are chosen.
#[derive(Clone, Copy)]
pub(super) enum Spacing {
    /// In row-major order, with so many cells between neighbours in every dimension.
    Even(i64),
    /// Below 16, four bits that say whether cells are padded, rows are, the order is reversed and there is an
    /// offset. From there on, a seed.
    Style(u64),
}

impl Spacing {
    /// The dimensions from the innermost, each with its padding, and the offset.
    fn resolve(self, rank: usize) -> (Vec<(usize, i64)>, i64) {
        let (mut order, mut gaps): (Vec<_>, _) = ((0..rank).rev().collect(), vec![0; rank]);
        let offset = match self {
            Self::Even(gap) => {
                gaps.fill(gap);
                3 * gap
            }
            Self::Style(bits @ ..16) => {
                gaps.iter_mut()
                    .enumerate()
                    .for_each(|(at, gap)| *gap = (bits & if at == 0 { 1 } else { 2 }) as i64);
                order.sort_by_key(|&dimension| if bits & 4 == 0 { rank - dimension } else { dimension });
                (bits & 8) as i64 / 8 * 3
            }
            Self::Style(seed) => {
                let mut rng = Rng::with_seed(seed);
                gaps.fill_with(|| if rng.bool() { 0 } else { rng.i64(1..9) });
                if rng.bool() {
                    rng.shuffle(&mut order);
                }
                if rng.bool() { 0 } else { rng.i64(1..17) }
            }
        };
        (order.into_iter().zip(gaps).collect(), offset)
    }
}

impl Slot {
    /// `cast` is the shape that the program expects of an unranked memref or tensor.
    pub fn new(supplier: Supplier, ty: &Type, cast: Option<&[Extent]>) -> Option<Self> {
        let (element, shape) = match ty {
            Type::MemRef(_) | Type::Tensor(_) => {
                (ty.element()?, ty.shape().or(cast).unwrap_or(&[None]).to_vec())
            }
            Type::Vector(vector) => (&vector.element, vector.shape.iter().copied().map(Some).collect()),
            Type::Complex(_) => (ty.lane(), vec![Some(2)]),
            _ => (ty, Vec::new()),
        };
        let lanes = ty
            .as_vector()
            .map(|vector| vector.shape.iter().fold(1_i64, |all, &size| all.saturating_mul(size)));
        element.lane().bits().filter(|_| lanes.is_none_or(|lanes| lanes <= MOST_LANES))?;
        let (element, layout) = (element.clone(), None);
        Some(
            Self { supplier, ty: ty.clone(), element, shape, layout, has_open_layout: false, fill: None }
                .stored_as(ty),
        )
    }

    /// The slot with the layout of a type: its own, or that of the buffer which the target takes for a tensor.
    pub fn stored_as(self, ty: &Type) -> Self {
        let Some(Layout::Strided { strides, offset }) = ty.as_memref().map(|memref| &memref.layout) else {
            return self;
        };
        let has_open_layout = strides.contains(&None) || offset.is_none();
        Self { layout: Some((strides.clone(), *offset)), has_open_layout, ..self }
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.ty, Type::MemRef(_) | Type::Tensor(_))
    }

    /// Whether the type leaves any of the shape or layout open.
    pub fn is_dynamic(&self) -> bool {
        self.has_open_layout || self.is_buffer() && self.ty.shape().is_none_or(|shape| shape.contains(&None))
    }

    /// Fixes what `spec` asks for, or says why it cannot be.
    pub fn pin(&mut self, spec: &Spec, earlier: &[Self], max_bytes: u64) -> Result<(), String> {
        if let Some(shape) = &spec.shape {
            self.pin_shape(shape)?;
        }
        // Strides say nothing of a tensor that no buffer stands for.
        let is_plain_tensor = self.ty.as_tensor().is_some() && self.layout.is_none();
        if (spec.strides.is_some() || spec.offset.is_some()) && !is_plain_tensor {
            let (strides, offset) = self.layout.as_mut().ok_or("it has no strided layout")?;
            if spec.strides.as_ref().is_some_and(|wanted| !settle(strides, wanted)) {
                return Err("it cannot have those strides".into());
            }
            if spec.offset.is_some_and(|wanted| !settle(std::slice::from_mut(offset), &[wanted])) {
                return Err("it cannot have that offset".into());
            }
        }
        self.fill = Some(self.fill_of(&spec.contents, earlier, max_bytes)?);
        Ok(())
    }

    fn fill_of(&mut self, contents: &Contents, earlier: &[Self], max_bytes: u64) -> Result<Fill, String> {
        let lane = self.element.lane().clone();
        let number = |text: &String| Number::parse(&lane, text).ok_or_else(|| format!("{text} is no {lane}"));
        Ok(match contents {
            Contents::Numbers(texts) if let [text] = &texts[..] => Fill::Constant(number(text)?),
            Contents::Numbers(texts) => Fill::OneOf(texts.iter().map(number).collect::<Result<_, _>>()?),
            Contents::Except(base, cells) => {
                let cells = cells.iter().map(|(position, text)| Ok((*position, number(text)?)));
                Fill::Except(
                    self.fill_of(base, earlier, max_bytes)?.into(),
                    cells.collect::<Result<_, String>>()?,
                )
            }
            Contents::Pattern(pattern) => Fill::Pattern(*pattern),
            Contents::File(path) => {
                let array =
                    npy::read(path, &lane, max_bytes).map_err(|why| format!("{}: {why}", path.display()))?;
                let shape: Vec<i64> = array.shape().iter().map(|&size| size as i64).collect();
                let lanes = self.element.lane_shape().unwrap_or_default();
                let cells =
                    shape.strip_suffix(lanes).ok_or("the file's last sizes must be those of a cell")?;
                self.pin_shape(cells).map_err(|why| format!("{}: {why}", path.display()))?;
                Fill::File { path: path.clone(), cells: array.iter().copied().collect() }
            }
            &Contents::Shared(argument) => match earlier.get(argument) {
                Some(owner) if self.may_share(owner) && !matches!(owner.fill, Some(Fill::Shared(_))) => {
                    Fill::Shared(argument)
                }
                _ => return Err("it can share only the own memory of an earlier buffer of such cells".into()),
            },
        })
    }

    fn pin_shape(&mut self, shape: &[i64]) -> Result<(), String> {
        if self.is_buffer() && self.ty.shape().is_none() {
            self.shape = vec![None; shape.len()];
        }
        if shape.iter().all(|&size| size >= 0) && settle(&mut self.shape, shape) {
            return Ok(());
        }
        Err(format!("it cannot have the shape [{}]", joined(shape, ", ")))
    }

    /// Whether the two could lie in one allocation.
    pub fn may_share(&self, other: &Self) -> bool {
        let both = self.ty.as_memref().zip(other.ty.as_memref());
        both.is_some_and(|(one, other)| one.element == other.element && one.space == other.space)
    }

    /// The largest size of a dimension at which it does not run into one with a larger fixed stride.
    pub fn room(&self, dimension: usize) -> i64 {
        let Some((strides, _)) = &self.layout else { return i64::MAX };
        let Some(own) = strides[dimension].map(i64::saturating_abs) else { return i64::MAX };
        let others = strides
            .iter()
            .enumerate()
            .filter(|&(other, _)| other != dimension && self.shape[other] != Some(1));
        let larger =
            others.filter_map(|(_, stride)| stride.map(i64::saturating_abs)).filter(|&stride| stride >= own);
        if own == 0 { 1 } else { larger.map(|stride| stride / own).min().unwrap_or(i64::MAX) }
    }

    /// An array of this shape. No two cells overlap where the strides are open.
    pub fn array(&self, shape: Vec<i64>, spacing: Spacing, fill: Fill, seed: u64) -> Array {
        let layout = self.layout.as_ref().map(|(fixed, offset)| {
            let reach =
                |(stride, size): (&Extent, &i64)| stride.unwrap_or(0).saturating_mul((size - 1).max(0));
            let reaches = || fixed.iter().zip(&shape).map(reach);
            let mut span = reaches().fold(1_i64, |span, reach| span.saturating_add(reach.saturating_abs()));
            let mut strides = vec![0; shape.len()];
            let (order, start) = spacing.resolve(shape.len());
            for (dimension, gap) in order {
                let stride = &mut strides[dimension];
                *stride = fixed[dimension].unwrap_or(span.saturating_add(gap));
                if fixed[dimension].is_none() {
                    span = stride.saturating_mul(shape[dimension].max(1));
                }
            }
            let behind = reaches().fold(0_i64, |behind, reach| behind.saturating_sub(reach.min(0)));
            (strides, offset.unwrap_or(behind.saturating_add(start)))
        });
        Array { element: self.element.clone(), shape, layout, fill, seed, dynamic: self.is_dynamic() }
    }
}

/// Gives every extent its wanted value, if none has another.
fn settle(extents: &mut [Extent], wanted: &[i64]) -> bool {
    extents.len() == wanted.len()
        && extents.iter_mut().zip(wanted).all(|(extent, &size)| *extent.get_or_insert(size) == size)
}
