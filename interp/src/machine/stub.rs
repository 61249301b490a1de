//! Calls of functions that have no body, and the trace that records them.

use affirun_ir::{Op, Text, Type, Value};

use super::*;
use crate::execution::Overlap;
use crate::openness::Liberty;
use crate::stub::runner::Builtin;
use crate::stub::{Closure, Named};
use crate::{Call, Havoc, Input, Stream, StubKind};

/// One stream of one call of a built-in stub.
#[derive(Clone, Copy)]
struct Draw<'a> {
    callee: &'a Text,
    havoc: Havoc,
    /// How many calls came before.
    calls: u64,
    /// Which retained buffer it is for. Only a proof gives them different values.
    retained: usize,
}

impl<'p, D: Domain> Machine<'p, D> {
    pub fn call_stub(&mut self, op: &'p Op, name: &Text, arguments: &[Value]) -> Fallible {
        let stubs = self.program.stubs;
        let body = self.program.function(Scope::STUBS, name).map(|number| &self.program.functions[number]);
        match (stubs.named(name), body.filter(|body| body.func.has_body())) {
            (Some(Named::Kind(kind)), _) => self.built_in_stub(op, name, arguments, *kind),
            (Some(Named::Closure(closure)), _) => self.closure_stub(op, name, arguments, &**closure),
            (None, Some(body)) => {
                let are = |values: &[Value], types: &[Type]| {
                    values.iter().map(|&value| self.stack.ty(value)).eq(types)
                };
                if !are(arguments, &body.func.ty.inputs) || !are(&op.results, &body.func.ty.results) {
                    let ty = Type::Function(body.func.ty.clone().into());
                    return Err(Halt::bad_input(format!(
                        "the stub @{name} has the type `{ty}`, which is not that of the call"
                    )));
                }
                self.record_call(op, name, arguments)?;
                self.enter(body, arguments)
            }
            (None, None) => {
                match Builtin::named(name).filter(|builtin| self.suits(*builtin, arguments, &op.results)) {
                    Some(builtin) => self.runner_function(op, name, builtin, arguments),
                    None => self.built_in_stub(op, name, arguments, stubs.default_kind()),
                }
            }
        }
    }

    /// Adds a call of a stub to the trace, and gives how many came before it.
    fn record_call(&mut self, op: &Op, name: &Text, arguments: &[Value]) -> Fallible<u64> {
        self.retained.retain(|cells| self.memory.is_live(cells.allocation));
        self.record(op, name, arguments, false)?;
        self.stub_calls += 1;
        Ok(self.stub_calls - 1)
    }

    pub fn record(&mut self, op: &Op, name: &Text, arguments: &[Value], is_print: bool) -> Fallible {
        if self.races.has_concurrency() || self.stack.is_past_first_point() {
            let order = self.leave_open(D::known(0), Openness::ParallelOrder);
            self.note_use(order);
            self.take_liberty(Liberty::UnorderedEvent(self.seen.trace.len()));
        }
        let mut operands = Vec::new();
        for (number, &argument) in arguments.iter().enumerate() {
            match self.stack.shaped(argument) {
                Some(_) => {
                    let cells = self.observable_cells(argument)?;
                    let mut seen = self.hand_over(cells)?;
                    if let (Some(Seen::Buffer(unread)), Some("write" | "none")) =
                        (&mut seen, self.access_of(name, number))
                    {
                        unread.contents = Contents::new(unread.contents.bytes, unread.format, None).into();
                    }
                    operands.extend(seen);
                }
                _ => operands.push(self.see_lanes(argument)),
            }
        }
        for retained in 0..if is_print { 0 } else { self.retained.len() } {
            operands.extend(self.hand_over(self.retained[retained].clone())?);
        }
        let handed = operands.len();
        for (_, cells) in if is_print { Vec::new() } else { self.exposed_globals() } {
            operands.extend(self.hand_over(cells)?);
        }
        let number = self.seen.trace.len();
        let tell =
            |this: &mut Self| this.observer.iter_mut().for_each(|it| it.event(number, &this.stack.here()));
        tell(self);
        self.announce(tell);
        if self.run.keeps_trace {
            let lanes: usize = arguments.iter().map(|&argument| self.stack.lanes(argument).len()).sum();
            let bytes =
                3 * size_of::<SeenEvent<D>>() + operands.capacity() * size_of::<Seen<D>>() + 32 * lanes;
            self.memory.budget.spend(bytes as u64)?;
            let (name, id, position) = (name.clone(), self.stack.top.op(), op.position);
            let attributes = self.program.call_attributes.get(&id).cloned().unwrap_or_default();
            let (globals, overlaps) = (operands.len() - handed, Vec::new());
            self.seen.trace.push(SeenEvent {
                name,
                is_print,
                op: id,
                position,
                operands,
                globals,
                attributes,
                overlaps,
            });
        }
        Ok(())
    }

    /// What a callee is declared to do with an operand.
    fn access_of(&self, callee: &Text, operand: usize) -> Option<&'p str> {
        let declared =
            &self.program.functions[self.program.function(self.stack.top.function.scope, callee)?];
        Some(declared.attribute_of(operand, "bufferization.access")?.trim_matches('"'))
    }

    /// The globals that code outside the module may read and write.
    fn exposed_globals(&self) -> Vec<(&'p Text, Cells)> {
        let exposed = self.program.globals.iter().enumerate().filter(|(_, cell)| cell.is_exposed());
        exposed.filter_map(|(number, cell)| Some((&cell.name, self.global(number).ok()?.cells()))).collect()
    }

    /// Notes in the last event which operands share memory with the one of this number, which the callee may write.
    fn note_overlaps(&mut self, written: usize) {
        let Some(SeenEvent { operands, globals, overlaps, .. }) = self.seen.trace.last_mut() else { return };
        for other in (0..operands.len() - *globals).filter(|&other| other != written) {
            let (earlier, later) = (other.min(written), other.max(written));
            if let (Seen::Buffer(first), Seen::Buffer(second)) = (&operands[earlier], &operands[later])
                && !first.is_constant
                && first.overlaps(second)
            {
                let distance = second.geometry.offset.wrapping_sub(first.geometry.offset);
                overlaps.push(Overlap { earlier, later, distance });
            }
        }
    }

    /// Lets code outside the module read a buffer, and gives what it saw if the trace is kept.
    fn hand_over(&mut self, cells: Cells) -> Fallible<Option<Seen<D>>> {
        self.memory.live(cells.allocation)?;
        if self.needs_no_checks(&cells, Touch::Read) {
            self.afford(cells.geometry.len())?;
            self.charge(cells.geometry.len())?;
        } else {
            self.for_each_point(&cells.geometry.shape().collect::<Indices>(), |this, _, indices| {
                this.read(&cells, indices).map(drop)
            })?;
        }
        if !self.run.keeps_trace {
            return Ok(None);
        }
        let snapshot = self.copy_of(cells);
        self.memory.budget.spend(snapshot.contents.footprint + size_of_val(&*snapshot.contents) as u64)?;
        Ok(Some(Seen::Buffer(snapshot)))
    }

    /// A snapshot of cells that lie inside a live allocation.
    pub fn copy_of(&self, cells: Cells) -> Snapshot<D> {
        let (least, greatest) = cells.geometry.span().filter(|_| cells.geometry.len() > 0).unwrap_or((0, 0));
        let contents =
            self.memory.allocations[cells.allocation.place()].contents.excerpt(least as u64, greatest as u64);
        self.memory.snapshot(cells, contents.into())
    }

    fn built_in_stub(&mut self, op: &'p Op, name: &Text, arguments: &[Value], kind: StubKind) -> Fallible {
        let (calls, seed) = (self.record_call(op, name, arguments)?, self.run.seed);
        let stream =
            |stream| Draw { callee: name, havoc: Havoc::new(seed, name, stream), calls, retained: 0 };
        if kind != StubKind::Read {
            for retained in 0..self.retained.len() {
                self.overwrite(
                    &self.retained[retained].clone(),
                    Draw { retained, ..stream(Stream::Retained) },
                )?;
            }
            for (global, cells) in self.exposed_globals() {
                self.overwrite(&cells, stream(Stream::Global(global)))?;
            }
            for (number, &argument) in arguments.iter().enumerate() {
                if matches!(self.access_of(name, number), Some("read" | "none")) {
                    continue;
                } else if self.stack.is_tensor(argument) {
                    let tensor = self.view(argument)?.allocation;
                    self.clobber_backing(tensor)?;
                } else if self.stack.ty(argument).as_memref().is_some() {
                    let cells = self.cells(argument)?;
                    self.note_overlaps(number);
                    self.overwrite(&cells, stream(Stream::Operand(number)))?;
                    if kind == StubKind::Retain {
                        self.charge(self.retained.len() as u64)?;
                        self.retained.retain(|kept| *kept != cells);
                        self.retained.push(cells);
                    }
                }
            }
        }
        (0..op.results.len()).try_for_each(|number| self.make_up(op, number, stream(Stream::Result(number))))
    }

    /// The value of each cell of a stream in one call.
    fn fresh(&mut self, format: Format, cells: u64, draw: Draw) -> impl Fn(u64) -> D::Scalar + use<D> {
        let Draw { callee, havoc, calls, retained } = draw;
        let symbols =
            self.domain.symbols(Supply::Stub { callee: callee.clone(), havoc, calls, retained }, format);
        let given =
            self.run.environment.and_then(|it| it.stub(callee, &format.ty(), cells, havoc.seed(calls)));
        move |cell| {
            D::arbitrary(symbols, cell, || match &given {
                Some(fill) => fill.at(format, cell),
                None => havoc.at(format, calls, cell),
            })
        }
    }

    fn overwrite(&mut self, cells: &Cells, stream: Draw) -> Fallible {
        if self.memory.live(cells.allocation)?.constant {
            return Ok(());
        }
        let fresh = self.fresh(cells.format, cells.geometry.len(), stream);
        self.write_all(cells, fresh)
    }

    fn make_up(&mut self, op: &Op, number: usize, stream: Draw) -> Fallible {
        let result = op.results[number];
        let ty = self.stack.ty(result);
        let Some(memref) = self.stack.shaped(result) else {
            let lanes = self.stack.lanes(result).len() as u64;
            let fresh = self.fresh(Format::of(ty).unwrap_or(Format::Int(64)), lanes, stream);
            return self.set_lanes(result, |lane| fresh(lane as u64));
        };
        let rank = memref.shape.as_ref().map(Vec::len);
        let given = self.run.environment.and_then(|it| it.returned(stream.callee, number, rank));
        let sizes = Havoc::sizes(memref.shape.as_deref(), given.as_ref());
        let mut view = View::laid_out(memref, &sizes, &[])?;
        if let Some(layout) = given.as_ref().and_then(Input::layout).filter(|_| ty.as_memref().is_some()) {
            view = Some(view.clone().strided(layout)).filter(|view| view.fits(memref)).unwrap_or(view);
        }
        let view = self.allocate_for(view, Provenance::Heap(op.position))?;
        self.set_view(result, &view)?;
        self.observable_cells(result).and_then(|cells| self.overwrite(&cells, stream))
    }

    fn closure_stub(&mut self, op: &Op, name: &Text, arguments: &[Value], closure: &Closure) -> Fallible {
        let calls = self.record_call(op, name, arguments)?;
        let mut operands = Vec::new();
        for &argument in arguments {
            let seen = match self.stack.shaped(argument) {
                Some(_) => Seen::Buffer(self.cells(argument).map(|cells| self.copy_of(cells))?),
                _ => self.see_lanes(argument),
            };
            let concrete = (Box::new(seen) as Box<dyn std::any::Any>).downcast::<Seen<Concrete>>();
            let unprovable =
                |_| Halt::unsupported(format!("a proof through @{name}, whose stub is a closure"));
            operands.push(concrete.map_err(unprovable)?.into_datum());
        }
        let mut call = Call::new(&operands, calls);
        closure(&mut call)
            .map_err(|error| Halt::bad_input(format!("the stub for @{name} failed: {error}")))?;
        for (operand, position, bits) in call.writes {
            if self.stack.is_tensor(arguments[operand]) {
                return Err(Halt::bad_input(format!(
                    "the stub for @{name} changed operand {operand}, which is a tensor"
                )));
            }
            let cells = self.cells(arguments[operand])?;
            let value = bits.map_or(D::UNDEFINED, |bits| D::known(bits & cells.format.mask()));
            self.write(&cells, &cells.geometry.indices_at(position), value)?;
        }
        if call.results.len() != op.results.len() {
            let (given, wanted) = (call.results.len(), op.results.len());
            return Err(Halt::bad_input(format!("the stub for @{name} gave {given} results, not {wanted}")));
        }
        for (number, (&result, given)) in op.results.iter().zip(&call.results).enumerate() {
            self.bind(
                result,
                given,
                Provenance::Heap(op.position),
                &format_args!("result {number} of @{name}"),
            )?;
        }
        Ok(())
    }
}
