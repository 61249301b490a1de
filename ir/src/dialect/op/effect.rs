//! What an op may do to memory, and where the buffers that it defines come from.

use super::*;

/// One thing that an op may do. A buffer that an op defines without `Allocate`, `Forward`, `Global`
/// or `Call`, such as a loaded one, may be any buffer that has escaped.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect<'a> {
    /// It reads cells of the buffer.
    Read(Value),
    /// It writes cells of the buffer.
    Write(Value),
    /// It frees the buffer.
    Free(Value),
    /// From now on the buffer can be reached without a value that names it.
    Escape(Value),
    /// The buffers that it defines are new.
    Allocate,
    /// The buffers that it defines, its regions' arguments included, are its operands, what its regions
    /// yield, views of those, or new.
    Forward,
    /// Its result is the global of this name.
    Global(&'a Text),
    /// It does what the function of this name does with its operands.
    Call(&'a Text),
    /// Its place among the ops that have this effect can be observed.
    Ordered,
    /// It may do anything, now or later, to what it and its regions use and to all that has escaped.
    Unknown,
}

/// An [`Effect`] as a row states it, with the name of a group of operands for a buffer.
#[derive(Clone, Copy)]
pub(crate) enum Does {
    Read(&'static str),
    Write(&'static str),
    Free(&'static str),
    Escape(&'static str),
    Allocate,
    Forward,
    Global(fn(&OpKind) -> Option<&Text>),
    Call(fn(&OpKind) -> Option<&Text>),
    Ordered,
    Unknown,
}

impl Does {
    pub fn group(self) -> Option<&'static str> {
        match self {
            Self::Read(name) | Self::Write(name) | Self::Free(name) | Self::Escape(name) => Some(name),
            _ => None,
        }
    }
}

impl Op {
    /// Reports what the op may do, but not what the ops in its regions do. The op must be valid.
    #[doc(hidden)]
    pub fn effects<'a>(&'a self, values: &Values, report: &mut dyn FnMut(Effect<'a>)) {
        let definition = self.kind.definition();
        for (place, does) in definition.row.effects.iter().enumerate() {
            let mut on_buffers = |effect: fn(Value) -> Effect<'a>| {
                let signature = &definition.compiled().0;
                let operands = match signature.affected[place] {
                    group if group < signature.singles => &self.operands[group..=group],
                    group => View::new(self, values).values_of(group),
                };
                let buffers = operands.iter().filter(|&&value| values.ty(value).as_memref().is_some());
                buffers.for_each(|&buffer| report(effect(buffer)));
            };
            match does {
                Does::Read(_) => on_buffers(Effect::Read),
                Does::Write(_) => on_buffers(Effect::Write),
                Does::Free(_) => on_buffers(Effect::Free),
                Does::Escape(_) => on_buffers(Effect::Escape),
                Does::Allocate => report(Effect::Allocate),
                Does::Forward => report(Effect::Forward),
                Does::Global(name) => report(name(&self.kind).map_or(Effect::Unknown, Effect::Global)),
                Does::Call(name) => report(name(&self.kind).map_or(Effect::Unknown, Effect::Call)),
                Does::Ordered => report(Effect::Ordered),
                Does::Unknown => report(Effect::Unknown),
            }
        }
    }
}
