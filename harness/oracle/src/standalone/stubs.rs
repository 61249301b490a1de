//! The built-in stubs as MLIR functions, with the values and the order of effects of the interpreter's.

use affirun_interp::{Buffer, Datum, Environment, Havoc, Input, Stream, StubKind};
use affirun_ir::{Layout, MemRefType, Type, Visibility};

use super::entry::allocate;
use super::helpers::{Body, Draw, Helpers, View, lanes, number};
use super::link::{Additions, Callee, symbol, without_space};
use super::tensors::as_buffer;
use super::transcript::label;
use super::{Result, StandaloneError, Trial};
use crate::number::joined;

/// The functions to be written.
pub(super) struct Callees<'a> {
    trial: &'a Trial<'a>,
    callees: Vec<Callee>,
    /// The buffers that `retain` stubs keep in the source's run, in order.
    kept: Vec<Kept<'a>>,
}

struct Kept<'a> {
    buffer: &'a Buffer,
    /// The number of the first call that no longer sees it. Nothing under the runner tells that it was freed.
    gone_at: u64,
}

impl<'a> Callees<'a> {
    pub fn new(trial: &'a Trial<'a>, additions: &Additions) -> Self {
        let program = affirun_interp::Program::new(trial.module, trial.stubs);
        let mut kept: Vec<Kept> = Vec::new();
        for (number, call) in (0..).zip(trial.calls()) {
            let (handed, seen) =
                call.operands.split_at(program.op(call.op).operands.len().min(call.operands.len()));
            let mut seen = seen.iter().filter_map(Datum::as_buffer).peekable();
            for entry in kept.iter_mut().filter(|entry| entry.gone_at > number) {
                if seen.next_if(|buffer| same_view(buffer, entry.buffer)).is_none() {
                    entry.gone_at = number;
                }
            }
            if trial.stubs.kind(&call.name) == Some(StubKind::Retain) {
                let buffers = handed.iter().filter_map(Datum::as_buffer).filter(|buffer| !buffer.is_tensor());
                kept.extend(buffers.map(|buffer| Kept { buffer, gone_at: u64::MAX }));
            }
        }
        Self { trial, callees: additions.callees().to_vec(), kept }
    }

    pub fn write(&self, helpers: &mut Helpers) -> Result<String> {
        self.callees.iter().map(|callee| self.function(callee, helpers)).collect()
    }

    fn function(&self, callee: &Callee, helpers: &mut Helpers) -> Result<String> {
        let stream = |stream| Draw {
            callee: &callee.name,
            havoc: Havoc::new(self.trial.inputs.seed(), &callee.name, stream),
        };
        let [inputs, outputs] =
            [&callee.ty.inputs, &callee.ty.results].map(|it| Vec::from_iter(it.iter().map(as_buffer)));
        let operands =
            || inputs.iter().enumerate().map(|(number, ty)| (number, format!("%operand{number}"), ty));
        let mut body = Body::default();
        body.start_line(format_args!("call {}", label(&callee.name)));
        for (number, operand, ty) in operands() {
            if ty.as_memref().is_none() {
                helpers.print(&mut body, &operand, ty)?;
            }
            self.as_view(callee, number, &mut body, |body, buffer, view| {
                helpers.print_buffer(body, buffer, view)
            })?;
        }
        self.each_kept(&mut body, helpers, |helpers, body, buffer, view| {
            helpers.print_buffer(body, buffer, view)
        })?;
        let mut globals = Vec::new();
        for global in
            self.trial.module.globals().filter(|it| it.visibility == Visibility::Public && !it.constant)
        {
            let (ty, view) = (without_space(&global.ty), view_of(&global.ty)?);
            let buffer =
                body.value("global", format_args!("memref.get_global {} : {ty}", symbol(&global.name)));
            let buffer = body.cast(&buffer, ty, &view);
            helpers.print_buffer(&mut body, &buffer, &view);
            globals.push((&global.name, buffer, view));
        }
        body.end_line();
        if callee.kind != StubKind::Read {
            self.each_kept(&mut body, helpers, |helpers, body, buffer, view| {
                helpers.overwrite(body, buffer, view, stream(Stream::Retained));
            })?;
            for (name, buffer, view) in globals {
                helpers.overwrite(&mut body, &buffer, &view, stream(Stream::Global(name)));
            }
            for number in (0..inputs.len()).filter(|&number| callee.ty.inputs[number].as_tensor().is_none()) {
                self.as_view(callee, number, &mut body, |body, buffer, view| {
                    helpers.overwrite(body, buffer, view, stream(Stream::Operand(number)));
                    if callee.kind == StubKind::Retain {
                        self.keep(body, helpers, buffer, view);
                    }
                })?;
            }
        }
        let results = outputs.iter().enumerate();
        let results = results.map(|(number, ty)| {
            let given = self.trial.inputs.returned(&callee.name, number, ty.shape().map(<[_]>::len));
            fresh(&mut body, helpers, ty, given, stream(Stream::Result(number)))
        });
        let results = results.collect::<Result<Vec<_>>>()?;
        helpers.count(&mut body, "calls", 1);
        let parameters = joined(operands().map(|(_, operand, ty)| format!("{operand}: {ty}")), ", ");
        let types = joined(&outputs, ", ");
        let results =
            if results.is_empty() { String::new() } else { format!("{} : {types}", results.join(", ")) };
        Ok(body.into_function(
            format_args!("private {}({parameters}) -> ({types})", symbol(&callee.symbol)),
            results,
        ))
    }

    /// Runs `action` on an operand if it is a memref; if it is unranked, for each rank that it was seen with.
    fn as_view(
        &self,
        callee: &Callee,
        number: usize,
        body: &mut Body,
        mut action: impl FnMut(&mut Body, &str, &View),
    ) -> Result<()> {
        let (operand, ty) = (format!("%operand{number}"), &as_buffer(&callee.ty.inputs[number]));
        let Some(memref) = ty.as_memref() else { return Ok(()) };
        let calls = self.trial.calls().filter(|call| call.name == callee.name);
        let seen = calls.filter_map(|call| Some(call.operands.get(number)?.as_buffer()?.shape().len()));
        let mut ranks: Vec<usize> =
            memref.shape.as_ref().map_or_else(|| seen.collect(), |shape| vec![shape.len()]);
        ranks.sort_unstable();
        ranks.dedup();
        for &rank in &ranks {
            if ranks.len() > 1 {
                let actual = body.value("rank", format_args!("memref.rank {operand} : {ty}"));
                open_if_equal(body, &actual, rank);
            }
            let view = View::new(rank, &memref.element)?;
            let buffer = body.cast(&operand, ty, &view);
            action(body, &buffer, &view);
            body.op(if ranks.len() > 1 { "}" } else { "" });
        }
        Ok(())
    }

    /// The kinds of buffer that are kept, each once.
    fn kept_views(&self) -> Result<Vec<View>> {
        let mut views = Vec::new();
        for Kept { buffer, .. } in &self.kept {
            let view = View::new(buffer.shape().len(), &buffer.element())?;
            if !views.contains(&view) {
                views.push(view);
            }
        }
        Ok(views)
    }

    /// The list for kept buffers of one kind. All lists are numbered together, and the last place is spare.
    fn list(&self, body: &mut Body, helpers: &mut Helpers, view: &View) -> (String, String) {
        let ty = format!("memref<{}x{view}>", self.kept.len() + 1);
        let global = helpers.global(&format!("kept_{}", view.name()), &ty, "uninitialized");
        (body.value("list", format_args!("memref.get_global {global} : {ty}")), ty)
    }

    fn keep(&self, body: &mut Body, helpers: &mut Helpers, buffer: &str, view: &View) {
        let (count, spare) = (helpers.count(body, "kept", 1), body.constant(self.kept.len(), "index"));
        let place = body.value("place", format_args!("arith.minui {count}, {spare} : index"));
        let (list, ty) = self.list(body, helpers, view);
        body.op(format_args!("memref.store {buffer}, {list}[{place}] : {ty}"));
    }

    fn each_kept(
        &self,
        body: &mut Body,
        helpers: &mut Helpers,
        action: impl Fn(&mut Helpers, &mut Body, &str, &View),
    ) -> Result<()> {
        let views = self.kept_views()?;
        if views.is_empty() {
            return Ok(());
        }
        let (count, calls) = (helpers.count(body, "kept", 0), helpers.count(body, "calls", 0));
        let (zero, one) = (body.constant(0, "index"), body.constant(1, "index"));
        body.op(format_args!("scf.for %place = {zero} to {count} step {one} {{"));
        let gone_at: Vec<u64> = self.kept.iter().map(|kept| kept.gone_at).chain([0]).collect();
        let gone_at = helpers.look_up(body, "gone_at", &Type::Index, &gone_at, "%place");
        let live = body.value("live", format_args!("arith.cmpi ult, {calls}, {gone_at} : index"));
        body.op(format_args!("scf.if {live} {{"));
        for (number, view) in views.iter().enumerate() {
            if views.len() > 1 {
                let is = |view: &View, buffer: &Buffer| {
                    view.rank == buffer.shape().len() && view.element == buffer.element()
                };
                let kinds =
                    self.kept.iter().filter_map(|kept| views.iter().position(|view| is(view, kept.buffer)));
                let kinds: Vec<u64> = kinds.map(|kind| kind as u64).collect();
                let kind = helpers.look_up(body, "kind", &Type::Index, &kinds, "%place");
                open_if_equal(body, &kind, number);
            }
            let (list, ty) = self.list(body, helpers, view);
            let buffer = body.value("buffer", format_args!("memref.load {list}[%place] : {ty}"));
            action(helpers, body, &buffer, view);
            body.op(if views.len() > 1 { "}" } else { "" });
        }
        body.op("}}");
        Ok(())
    }
}

fn open_if_equal(body: &mut Body, index: &str, number: usize) {
    let number = body.constant(number, "index");
    let equal = body.value("equal", format_args!("arith.cmpi eq, {index}, {number} : index"));
    body.op(format_args!("scf.if {equal} {{"));
}

fn same_view(left: &Buffer, right: &Buffer) -> bool {
    let corners =
        |buffer: &Buffer| [0, 1, buffer.len() - 1].map(|cell| buffer.address(cell.min(buffer.len() - 1)));
    left.shape() == right.shape()
        && left.element() == right.element()
        && (left.is_empty() || corners(left) == corners(right))
}

/// The view of a ranked memref type.
pub(super) fn view_of(ty: &Type) -> Result<View> {
    match ty.as_memref() {
        Some(MemRefType {
            shape: Some(shape),
            element,
            layout: Layout::Identity | Layout::Strided { .. },
            ..
        }) => View::new(shape.len(), element),
        _ => Err(StandaloneError::Type(ty.clone())),
    }
}

/// A stub's result.
fn fresh(
    body: &mut Body,
    helpers: &mut Helpers,
    ty: &Type,
    given: Option<Input>,
    stream: Draw,
) -> Result<String> {
    if let Some(memref) = ty.as_memref() {
        let sizes = Havoc::sizes(ty.shape(), given.as_ref());
        let view = View::new(sizes.len(), &memref.element)?;
        let (buffer, allocated) = match given
            .filter(|given| given.layout().is_some() && given.shape() == sizes)
        {
            Some(given) => allocate(body, &given, ty)?,
            None => {
                let allocated = Type::memref(sizes.into_iter().map(Some), memref.element.clone());
                (body.value("buffer", format_args!("memref.alloc() : {allocated}")), allocated.to_string())
            }
        };
        let cells = body.cast(&buffer, &allocated, &view);
        helpers.overwrite(body, &cells, &view, stream);
        return Ok(body.cast(&buffer, allocated, ty));
    }
    let (base, element) = (body.constant(stream.havoc.base().cast_signed(), "index"), number(ty.scalar())?);
    let count = ty.as_vector().map_or(1, |vector| lanes(&vector.shape).count());
    let mut values: Vec<String> = Vec::new();
    for lane in 0..count {
        let position = body.constant(lane, "index");
        values.push(helpers.draw_number(
            body,
            element,
            helpers.is_given(stream, element.lane()),
            &base,
            &position,
        ));
    }
    Ok(match ty.as_vector() {
        Some(_) => body.value("vector", format_args!("vector.from_elements {} : {ty}", values.join(", "))),
        None => values.concat(),
    })
}
