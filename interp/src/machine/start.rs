//! The start and the end of a run: arguments and globals in, observations out.

use std::sync::Arc;

use affirun_ir::{Attribute, Global, GlobalInit, MemRefType, Position, Type, Value};
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::call::frame_bytes;
use super::*;
use crate::input::{elided_name, mix_name};
use crate::{Argument, Distribution, Fill, Input};

/// A value at the end of a run, before the contents of buffers are taken.
enum Final<D: Domain> {
    Seen(Seen<D>),
    Cells(Cells),
}

impl<'p, D: Domain> Machine<'p, D> {
    pub fn new(
        program: &'p Executable<'p>,
        run: &'p Run<'p>,
        domain: &'p mut D,
        observer: Option<&'p mut dyn Observer>,
    ) -> Fallible<Self> {
        let missing = || Halt::bad_input(format!("there is no function @{} with a body", run.entry));
        let top =
            Activation { function: program.entry(run.entry).ok_or_else(missing)?, base: 0, at: 0, next: 0 };
        let granted = PROGRESS_INTERVAL.min(run.limits.steps);
        Ok(Self {
            program,
            run,
            domain,
            observer,
            watch: None,
            stack: Stack { program, top, callers: Vec::new(), registers: Vec::new() },
            memory: Memory::new(run.limits.memory),
            races: Races::default(),
            parallels: Vec::new(),
            allocas: Vec::new(),
            scopes: Vec::new(),
            first_global: 0,
            retained: Vec::new(),
            backings: FxHashMap::default(),
            stored_memrefs: Vec::new(),
            stub_calls: 0,
            granted,
            fuel: granted as i64,
            cannot_finish: false,
            steps_not_taken: 0,
            finished: false,
            tracer: None,
            seen: Observations {
                blocks: FixedBitSet::with_capacity(program.sites.len() + 1),
                ..Default::default()
            },
        })
    }

    /// Sets up the run, has `execute` take it to its end or to a stop, and gives what was observed.
    pub fn complete(&mut self, execute: impl Fn(&mut Self) -> Fallible) -> Observations<D> {
        match self.begin() {
            Ok(arguments) => {
                let results = self.make_earlier_calls(&execute).and_then(|()| execute(self)).and_then(|()| {
                    let returned = &self.program.op(self.stack.top.op()).operands;
                    returned.iter().map(|&value| self.settle(value)).collect()
                });
                let results = results.unwrap_or_else(|halt| {
                    self.seen.stop = Some(halt.at(self.stack.here().location()));
                    Vec::new()
                });
                self.observe_end(results, arguments);
            }
            Err(halt) => self.seen.stop = Some(halt.at(Location::default())),
        }
        (self.seen.steps, self.seen.work) = (self.steps(), self.work());
        std::mem::take(&mut self.seen)
    }

    /// Sets up the entry function's arguments and the globals, and gives the arguments.
    fn begin(&mut self) -> Fallible<Vec<Final<D>>> {
        let (function, arguments) = (self.stack.top.function, self.run.arguments);
        let parameters = &function.func.body.blocks[0].arguments;
        if parameters.len() != arguments.len() {
            let (name, wanted, given) = (&function.name, parameters.len(), arguments.len());
            return Err(Halt::bad_input(format!("@{name} takes {wanted} arguments, not {given}")));
        }
        self.activate(function)?;
        for (number, (&parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            self.bind(parameter, argument, Provenance::Argument(number), &format_args!("argument {number}"))?;
            if self.stack.is_tensor(parameter)
                && function.attribute_of(number, "bufferization.writable") == Some("false")
            {
                let id = self.view(parameter)?.allocation;
                self.memory.allocations[id.place()].constant = true;
            }
            if !matches!(argument, Argument::Buffer(_)) && !self.domain.keeps_argument(number) {
                let format = Format::of(self.stack.ty(parameter)).unwrap_or(Format::Int(64));
                let symbols = self.domain.symbols(Supply::Argument(number), format);
                self.set_lanes(parameter, |lane| D::arbitrary(symbols, lane as u64, || 0))?;
            }
        }
        self.first_global = self.memory.allocations.len() as u64;
        (0..self.program.globals.len()).try_for_each(|number| self.make_global(number))?;
        parameters.iter().map(|&parameter| self.settle(parameter)).collect()
    }

    /// Runs each earlier call in a frame of its own. Its buffers are no arguments of the run.
    fn make_earlier_calls(&mut self, execute: impl Fn(&mut Self) -> Fallible) -> Fallible {
        let entry = self.stack.top;
        for (name, arguments) in self.run.environment.map(|it| it.earlier_calls()).unwrap_or_default() {
            let function = self.program.entry(name).filter(|it| it.func.ty.inputs.len() == arguments.len());
            let function =
                function.ok_or_else(|| Halt::bad_input(format!("@{name} cannot be called first")))?;
            self.stack.top = self.activate(function)?;
            for (&parameter, argument) in function.func.body.blocks[0].arguments.iter().zip(&arguments) {
                let source = Provenance::Heap(Position::default());
                self.bind(parameter, argument, source, &format_args!("an argument of @{name}"))?;
            }
            execute(self)?;
            self.stack.registers.truncate(self.stack.top.base);
            self.memory.budget.refund(frame_bytes::<D>(function));
            (self.stack.top, self.finished) = (entry, false);
        }
        Ok(())
    }

    /// Gives `value` what comes from outside as `argument`. A buffer is allocated as `source`.
    pub fn bind(
        &mut self,
        value: Value,
        argument: &Argument,
        source: Provenance,
        what: &dyn std::fmt::Display,
    ) -> Fallible {
        let ty = self.stack.ty(value);
        let misfit =
            |given: &str| Halt::bad_input(format!("{what} has the type `{ty}`, but is given {given}"));
        let mask = Format::of(ty).map_or(u64::MAX, Format::mask);
        match (self.stack.shaped(value), argument) {
            (_, Argument::Buffer(input)) if ty.as_tensor().is_some() && input.aliases.is_some() => {
                Err(misfit("an alias"))
            }
            (Some(memref), Argument::Buffer(input)) => {
                // Only the buffer that stands for a tensor has a layout.
                let layout = input.layout.as_ref().filter(|_| ty.as_tensor().is_none());
                let view = input_view(memref, input, layout)?.map_err(|given| misfit(&given))?;
                let view = self
                    .place_input(view, input, source)?
                    .ok_or_else(|| misfit("an alias of no earlier buffer of its element type"))?;
                self.set_view(value, &view)
            }
            (_, Argument::Buffer(_)) => Err(misfit("a buffer")),
            (Some(_), _) => Err(misfit("no buffer")),
            (_, Argument::Scalar(bits)) => self.set_lanes(value, |_| D::known(bits & mask)),
            (_, Argument::Vector(lanes)) if lanes.len() == self.stack.lanes(value).len() => {
                self.set_lanes(value, |lane| D::known(lanes[lane] & mask))
            }
            (_, Argument::Vector(lanes)) => Err(misfit(&format!("{} lanes", lanes.len()))),
        }
    }

    /// Allocates an input, or adds it to the allocation that it aliases, if there is such a one.
    fn place_input(
        &mut self,
        mut view: View<'p>,
        input: &Input,
        source: Provenance,
    ) -> Fallible<Option<View<'p>>> {
        let number = if let Provenance::Argument(number) = source { Some(number) } else { None };
        let symbols = number.map(|number| self.domain.symbols(Supply::Argument(number), view.format));
        let seed = Seed { geometry: view.cells().geometry, fill: input.fill.clone(), symbols };
        let bytes = self.extent(&view)?;
        let Some(earlier) = input.aliases else {
            view.allocation =
                self.memory.allocate(Contents::new(bytes, view.format, Some([seed].into())), source)?;
            return Ok(Some(view));
        };
        let parameters = &self.stack.top.function.func.body.blocks[0].arguments[..number.unwrap_or(0)];
        let has_element = |&&earlier: &&Value| {
            self.stack.ty(earlier).as_memref().is_some_and(|ty| ty.element == *view.element)
        };
        let Some(&earlier) = parameters.get(earlier).filter(has_element) else { return Ok(None) };
        view.allocation = self.view(earlier)?.allocation;
        let contents = &mut self.memory.allocations[view.allocation.place()].contents;
        contents.bytes = contents.bytes.max(bytes);
        contents.seeds =
            Some(contents.seeds.iter().flat_map(|seeds| seeds.iter().cloned()).chain([seed]).collect());
        Ok(Some(view))
    }

    fn make_global(&mut self, number: usize) -> Fallible {
        let cell = &self.program.globals[number];
        // One that cannot be made gets no bytes, and stops only a run that asks for it.
        let made = global_view(cell.global).ok().and_then(|view| Some((view.extent()?, view)));
        let contents = made.map_or(Contents::new(0, Format::Index, None), |(bytes, view)| {
            let given = self.run.environment.filter(|_| cell.is_input()).and_then(|it| it.global(&cell.name));
            // A proof holds whatever earlier calls left.
            let is_state = D::IS_SYMBOLIC && cell.is_observed() && cell.is_written && !cell.is_exposed();
            let fill = match (given, &cell.global.init) {
                _ if is_state || D::IS_SYMBOLIC && cell.is_input() => Fill::constant(0),
                (Some(fill), _) => fill,
                (None, GlobalInit::Uninitialized) => return Contents::new(bytes, view.format, None),
                (None, GlobalInit::Opaque(text)) if let Some(fill) = self.elided(text, &cell.global.ty) => {
                    fill
                }
                (None, GlobalInit::Dense(elements)) => Fill::elements(elements.clone()),
                _ => Fill::random(mix_name(self.run.seed, &cell.name), Distribution::Positive),
            };
            let supply = if is_state { Supply::State } else { Supply::Global }(cell.name.clone());
            let symbols = (is_state || cell.is_input()).then(|| self.domain.symbols(supply, view.format));
            let seed = Seed { geometry: view.cells().geometry, fill, symbols };
            Contents::new(bytes, view.format, Some([seed].into()))
        });
        let id = self.memory.allocate(contents, Provenance::Global(cell.name.clone()))?;
        self.memory.allocations[id.place()].constant = cell.global.constant;
        Ok(())
    }

    /// What the environment puts in the elided tensor constants of one spelling, or in a global made of one.
    pub fn elided(&self, text: &Attribute, ty: &Type) -> Option<Fill> {
        self.run.environment?.global(&elided_name(text, ty))
    }

    pub fn global(&self, number: usize) -> Fallible<View<'p>> {
        let view = global_view(self.program.globals[number].global)?;
        Ok(View { allocation: AllocationId(self.first_global + number as u64), ..view })
    }

    /// The lanes of a value as they are now. That of a function is the same in every module.
    pub fn see_lanes(&self, value: Value) -> Seen<D> {
        let ty = self.stack.ty(value);
        let mut lanes = SmallVec::from_slice(self.stack.lanes(value));
        if let (Type::Function(_), Some(function)) =
            (ty, D::bits(lanes[0]).and_then(|bits| self.function_value(bits)))
        {
            lanes[0] = D::known(mix_name(0, &function.name));
        }
        Seen::Lanes(ty.clone(), lanes)
    }

    fn settle(&mut self, value: Value) -> Fallible<Final<D>> {
        Ok(match self.stack.shaped(value) {
            Some(_) if D::bits(self.stack.get(value)).is_some() => {
                let cells = self.observable_cells(value)?;
                if self.stack.is_tensor(value) {
                    self.hold(cells.allocation);
                }
                Final::Cells(cells)
            }
            _ => Final::Seen(self.see_lanes(value)),
        })
    }

    /// Moves the pages of every observed buffer out of memory, without copying them.
    fn observe_end(&mut self, results: Vec<Final<D>>, arguments: Vec<Final<D>>) {
        let mut taken: Vec<Option<Arc<Contents<D>>>> = vec![None; self.memory.allocations.len()];
        let mut snapshot = |this: &mut Self, cells: Cells| -> Snapshot<D> {
            let id: AllocationId = cells.allocation;
            let contents = match this.memory.is_live(id) {
                true => taken[id.place()]
                    .get_or_insert_with(|| this.memory.allocations[id.place()].contents.take().into())
                    .clone(),
                false => Contents::new(0, cells.format, None).into(),
            };
            this.memory.snapshot(cells, contents)
        };
        let mut see = |value| match value {
            Final::Seen(seen) => seen,
            Final::Cells(cells) => Seen::Buffer(snapshot(self, cells)),
        };
        let results = results.into_iter().map(&mut see).collect();
        let arguments = arguments.into_iter().map(&mut see).collect();
        (self.seen.results, self.seen.arguments) = (results, arguments);
        for (number, cell) in self.program.globals.iter().enumerate().filter(|(_, cell)| cell.is_observed()) {
            if let Ok(view) = self.global(number) {
                let global = snapshot(self, view.cells());
                self.seen.globals.push((cell.name.clone(), global));
            }
        }
    }
}

/// A global's layout, in an allocation that is yet to be named.
fn global_view(global: &Global) -> Fallible<View<'_>> {
    let unfit = || Halt::unsupported(format!("the global @{} of type `{}`", global.name, global.ty));
    let ty = global.ty.as_memref().filter(|ty| ty.element.as_memref().is_none()).ok_or_else(unfit)?;
    let sizes: Option<Indices> = ty.shape.as_ref().and_then(|shape| shape.iter().copied().collect());
    let view = View::laid_out(ty, &sizes.ok_or_else(unfit)?, &[])?;
    let is_complete = match &global.init {
        GlobalInit::Dense(elements) => {
            [1, view.cells().geometry.len()].contains(&(elements.bits.len() as u64))
        }
        _ => true,
    };
    if is_complete && view.extent().is_some() { Ok(view) } else { Err(unfit()) }
}

/// An input's layout, in an allocation that is yet to be named; or else what is wrong with the input.
fn input_view<'t>(
    ty: &'t MemRefType,
    input: &Input,
    layout: Option<&(i64, Vec<i64>)>,
) -> Fallible<Result<View<'t>, String>> {
    let mut sizes = &input.shape[..];
    if let Some(stands_for) = input.element {
        match sizes.strip_suffix(lane_shape(&ty.element)) {
            Some(outer) if stands_for(ty.element.lane()) => sizes = outer,
            _ => return Ok(Err("an array of another element type".into())),
        }
    }
    let misshapen = || Ok(Err(format!("the shape {sizes:?}")));
    if sizes.iter().any(|&size| size < 0) || ty.shape.as_ref().is_some_and(|shape| shape.len() != sizes.len())
    {
        return misshapen();
    }
    let view = View::laid_out(ty, sizes, &[])?;
    let Some((offset, strides)) = layout else {
        return if view.fits(ty) { Ok(Ok(view)) } else { misshapen() };
    };
    let view = view.strided((*offset, strides));
    Ok(match strides.len() == sizes.len() && view.fits(ty) {
        true => Ok(view),
        false => Err(format!("the shape {sizes:?} with strides {strides:?} and offset {offset}")),
    })
}
