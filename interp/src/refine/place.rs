//! Which memory a returned buffer is. A caller sees that by writing to it, or by freeing it.

use std::fmt;

use affirun_ir::Text;

use crate::Provenance;
use crate::domain::Domain;
use crate::execution::{Observations, Seen};
use crate::memory::Snapshot;

#[derive(PartialEq)]
pub(super) enum Place {
    /// An allocation that nothing else refers to, in which no two cells lie at one address.
    Own,
    /// A constant global. Which one makes no difference.
    Constant,
    /// Memory that can also be reached through `owner`. The offset and strides are in cells, and 0 where they do
    /// not matter.
    Shared { owner: Owner, offset: i64, strides: Vec<i64> },
}

#[derive(PartialEq)]
pub(super) enum Owner {
    Argument(usize),
    /// A mutable global. It has no name here if the other program lacks it, since a private one may be renamed.
    Global(Option<Text>),
    /// The allocation of these results, whose offsets count from that of the first.
    Results(Vec<usize>),
}

impl Place {
    /// That of `buffer`, which is the result of this number in `run`.
    pub fn of<D: Domain>(
        result: usize,
        buffer: &Snapshot<D>,
        run: &Observations<D>,
        other_run: &Observations<D>,
    ) -> Self {
        let is_mutable_in =
            |run: &Observations<D>, name: &Text| run.globals.iter().any(|global| global.0 == *name);
        let (owner, start) = match &buffer.source {
            Provenance::Argument(argument) => (Owner::Argument(*argument), 0),
            Provenance::Global(name) if !is_mutable_in(run, name) => return Self::Constant,
            Provenance::Global(name) => {
                (Owner::Global(is_mutable_in(other_run, name).then(|| name.clone())), 0)
            }
            _ => {
                let sharers = run.results.iter().enumerate().filter_map(|(number, seen)| match seen {
                    Seen::Buffer(it) if it.allocation == buffer.allocation => {
                        Some((number, it.geometry.offset))
                    }
                    _ => None,
                });
                let (results, offsets): (Vec<_>, Vec<_>) = sharers.unzip();
                let has_own_cells = buffer.geometry.len() == 0 || buffer.geometry.inverse().is_exact();
                if results == [result] && has_own_cells {
                    return Self::Own;
                }
                (Owner::Results(results), offsets[0])
            }
        };
        let is_empty = buffer.geometry.len() == 0;
        let in_cells = |bytes: i64| if is_empty { 0 } else { bytes / i64::from(buffer.format.width().bytes) };
        let strides =
            buffer.geometry.dims.iter().map(|dim| if dim.size > 1 { in_cells(dim.stride) } else { 0 });
        let offset = in_cells(buffer.geometry.offset.wrapping_sub(start));
        Self::Shared { owner, offset, strides: strides.collect() }
    }

    /// Whether the target's result may lie at `target` if the source's lies here. A caller can only read a
    /// constant, so a copy serves as well.
    pub fn admits(&self, target: &Self) -> bool {
        let is_new = matches!(target, Self::Own | Self::Shared { owner: Owner::Results(_), .. });
        self == target || *self == Self::Constant && is_new
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (owner, offset, strides) = match self {
            Self::Own => return f.write_str("has memory of its own"),
            Self::Constant => return f.write_str("lies in a constant global"),
            Self::Shared { owner, offset, strides } => (owner, offset, strides),
        };
        match owner {
            Owner::Argument(argument) => write!(f, "lies in argument {argument}"),
            Owner::Global(Some(name)) => write!(f, "lies in the global @{name}"),
            Owner::Global(None) => f.write_str("lies in a private global"),
            Owner::Results(results) if results.len() == 1 => f.write_str("has cells that may overlap"),
            Owner::Results(results) => write!(f, "lies in the memory that the results {results:?} share"),
        }?;
        if *offset != 0 || !strides.is_empty() {
            write!(f, " at offset {offset} with strides {strides:?}")?;
        }
        Ok(())
    }
}
