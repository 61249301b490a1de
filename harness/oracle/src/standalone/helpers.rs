//! The small functions that print and overwrite values. Each is written once, when it is first needed.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use affirun_interp::{Datum, Environment, Havoc, Source};
use affirun_ir::{FloatType, Text, Type};

use super::link::{symbol, without_space};
use super::transcript::{NAN, Transcript, label};
use super::{Result, StandaloneError, Trial};
use crate::Inputs;
use crate::number::{integer, joined};

/// The ops of a function body, as text.
#[derive(Default)]
pub(super) struct Body {
    text: String,
    names: usize,
}

impl Body {
    pub fn op(&mut self, op: impl Display) {
        writeln!(self.text, "{op}").expect("a string takes all text");
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("%{stem}_{}", self.names)
    }

    /// Adds an op with one result, and gives its name.
    pub fn value(&mut self, stem: &str, op: impl Display) -> String {
        let name = self.name(stem);
        self.op(format_args!("{name} = {op}"));
        name
    }

    pub fn constant(&mut self, number: impl Display, ty: impl Display) -> String {
        self.value("c", format_args!("arith.constant {number} : {ty}"))
    }

    pub fn cast(&mut self, value: &str, from: impl Display, to: impl Display) -> String {
        let (from, to) = (from.to_string(), to.to_string());
        if from == to {
            value.into()
        } else {
            self.value("cast", format_args!("memref.cast {value} : {from} to {to}"))
        }
    }

    /// Loads the counter of this name, and adds `step` to it.
    pub fn count(&mut self, counter: &str, step: i64) -> String {
        let cell = self.value("cell", format_args!("memref.get_global @affirun.{counter} : memref<index>"));
        let before = self.value(counter, format_args!("memref.load {cell}[] : memref<index>"));
        if step != 0 {
            let step = self.constant(step, "index");
            let after = self.value("next", format_args!("arith.addi {before}, {step} : index"));
            self.op(format_args!("memref.store {after}, {cell}[] : memref<index>"));
        }
        before
    }

    pub fn start_line(&mut self, label: impl Display) {
        self.op(format_args!("vector.print str \"{label}: \""));
    }

    pub fn end_line(&mut self) {
        // MLIR prints a lone newline as a bare `vector.print`, which it cannot read back before a `%`.
        self.op("vector.print str \"\\0A\"");
    }

    /// Whether two memrefs lie in one allocation.
    pub fn same_memory(&mut self, memrefs: [(&str, String); 2]) -> String {
        let [left, right] = memrefs.map(|(memref, ty)| {
            self.value(
                "pointer",
                format_args!("memref.extract_aligned_pointer_as_index {memref} : {ty} -> index"),
            )
        });
        self.value("same", format_args!("arith.cmpi eq, {left}, {right} : index"))
    }

    /// Opens a loop for each dimension of `%buffer`, and gives the subscripts and their row-major position.
    fn visit_cells(&mut self, view: &View) -> (String, String) {
        let (zero, one) = (self.constant(0, "index"), self.constant(1, "index"));
        let mut position = zero.clone();
        for dimension in 0..view.rank {
            let number = if dimension == 0 { zero.clone() } else { self.constant(dimension, "index") };
            let size = self.value("size", format_args!("memref.dim %buffer, {number} : {view}"));
            self.op(format_args!("scf.for %i{dimension} = {zero} to {size} step {one} {{"));
            position = if dimension == 0 || !view.positions {
                "%i0".into()
            } else {
                let row = self.value("row", format_args!("arith.muli {position}, {size} : index"));
                self.value("position", format_args!("arith.addi {row}, %i{dimension} : index"))
            };
        }
        (joined((0..view.rank).map(|dimension| format!("%i{dimension}")), ", "), position)
    }

    pub fn into_function(self, header: impl Display, results: impl Display) -> String {
        format!("func.func {header} {{\n{}return {results}\n}}\n", self.text)
    }
}

/// The memref type that every strided memref of one rank and element type can be cast to.
#[derive(Clone, PartialEq)]
pub(super) struct View {
    pub rank: usize,
    pub element: Type,
    /// Whether a visit to its cells needs their positions.
    positions: bool,
}

impl View {
    pub fn new(rank: usize, element: &Type) -> Result<Self> {
        number(element).map(|element| Self { rank, element: element.clone(), positions: false })
    }

    pub fn name(&self) -> String {
        format!("{}d_{}", self.rank, label(&self.element.to_string()))
    }
}

impl Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sizes, strides) = ("?x".repeat(self.rank), vec!["?"; self.rank].join(", "));
        write!(f, "memref<{sizes}{}, strided<[{strides}], offset: ?>>", self.element)
    }
}

/// A type that compiled arithmetic takes.
pub(super) fn scalar(ty: &Type) -> Result<&Type> {
    match ty {
        Type::Index | Type::Int(_) => Ok(ty),
        Type::Float(float) if float.is_native() => Ok(ty),
        _ => Err(StandaloneError::Type(ty.clone())),
    }
}

/// A [`scalar`], or a complex number of such.
pub(super) fn number(ty: &Type) -> Result<&Type> {
    scalar(if let Type::Complex(_) = ty { ty.lane() } else { ty }).map(|_| ty)
}

/// A scalar as MLIR reads it back exactly.
pub(super) fn literal(ty: &Type, bits: u64) -> String {
    match ty {
        Type::Float(float) => format!("0x{bits:0digits$X}", digits = float.bits() as usize / 4),
        Type::Int(1) => (bits & 1 == 1).to_string(),
        _ => integer(ty, bits).to_string(),
    }
}

/// A `dense<...>` attribute.
pub(super) fn dense(element: &Type, shape: &[i64], cells: &[u64]) -> String {
    fn nested(element: &Type, shape: &[i64], cells: &[u64]) -> String {
        match shape {
            [size, inner @ ..] => {
                let rows = cells.chunks(cells.len() / *size as usize);
                format!("[{}]", joined(rows.map(|row| nested(element, inner, row)), ", "))
            }
            [] if let Type::Complex(_) = element => {
                format!("({}, {})", literal(element.lane(), cells[0]), literal(element.lane(), cells[1]))
            }
            [] => literal(element, cells[0]),
        }
    }
    let splat = cells.iter().all(|&cell| cell == cells[0]);
    format!("dense<{}>", nested(element, if splat { &[] } else { shape }, cells))
}

/// The subscripts of each lane of a vector, in row-major order.
pub(super) fn lanes(shape: &[i64]) -> impl Iterator<Item = String> {
    let shape: Vec<usize> = shape.iter().map(|&size| size as usize).collect();
    ndarray::indices(shape).into_iter().map(|lane| joined(ndarray::Dimension::slice(&lane), ", "))
}

/// One stream of a stub.
#[derive(Clone, Copy)]
pub(super) struct Draw<'a> {
    pub callee: &'a str,
    pub havoc: Havoc,
}

pub(super) struct Helpers {
    inputs: Inputs,
    /// As [`Trial::given`], and one more, so that the table is not empty.
    given: Vec<u64>,
    /// The text of each function and global, by name.
    written: BTreeMap<String, String>,
    /// For each value that is printed, whether it is defined; empty if all are.
    defined: Vec<bool>,
    /// The constant globals that reach a stub, which must not write them.
    constants: Vec<(Text, Type)>,
}

impl Helpers {
    pub fn new(trial: &Trial, transcript: &Transcript) -> Self {
        let defined =
            if transcript.defined.contains(&false) { transcript.defined.clone() } else { Vec::new() };
        let handed = |name: &Text| {
            let mut buffers = trial.calls().flat_map(|call| &call.operands).filter_map(Datum::as_buffer);
            buffers.any(|buffer| matches!(buffer.source(), Source::Global(source) if source == name))
        };
        let constants = trial.module.globals().filter(|global| global.constant && handed(&global.name));
        let constants = constants.map(|global| (global.name.clone(), without_space(&global.ty))).collect();
        let given = [&trial.given[..], &[0]].concat();
        Self { inputs: trial.inputs.clone(), given, written: BTreeMap::new(), defined, constants }
    }

    pub fn finish(self) -> String {
        self.written.into_values().collect()
    }

    /// The symbol for `name`, which `write` defines if nothing has yet.
    fn once(&mut self, name: &str, write: impl FnOnce(&mut Self, &str) -> String) -> String {
        let name = format!("@affirun.{name}");
        if !self.written.contains_key(&name) {
            let text = write(self, &name);
            self.written.insert(name.clone(), text);
        }
        name
    }

    pub fn global(&mut self, name: &str, ty: impl Display, contents: impl Display) -> String {
        self.once(name, |_, name| format!("memref.global \"private\" {name} : {ty} = {contents}\n"))
    }

    /// As [`Body::count`], of a counter that starts at 0.
    pub fn count(&mut self, body: &mut Body, counter: &str, step: i64) -> String {
        self.global(counter, "memref<index>", "dense<0>");
        body.count(counter, step)
    }

    /// The entry of a constant table at `index`, or its last one if `index` is past the end.
    pub fn look_up(
        &mut self,
        body: &mut Body,
        name: &str,
        element: &Type,
        table: &[u64],
        index: &str,
    ) -> String {
        let ty = format!("memref<{}x{element}>", table.len());
        let global = self.global(name, &ty, dense(element, &[table.len() as i64], table));
        let last = body.constant(table.len() - 1, "index");
        let index = body.value("index", format_args!("arith.minui {index}, {last} : index"));
        let table = body.value("table", format_args!("memref.get_global {global} : {ty}"));
        body.value(name, format_args!("memref.load {table}[{index}] : {ty}"))
    }

    /// Prints a number or the lanes of a vector.
    pub fn print(&mut self, body: &mut Body, value: &str, ty: &Type) -> Result<()> {
        let Some(vector) = ty.as_vector() else {
            self.print_number(body, value, number(ty)?);
            return Ok(());
        };
        lanes(&vector.shape).try_for_each(|at| {
            let lane = body
                .value("lane", format_args!("vector.extract {value}[{at}] : {} from {ty}", vector.element));
            self.print(body, &lane, &vector.element)
        })
    }

    fn print_number(&mut self, body: &mut Body, value: &str, ty: &Type) {
        if let Type::Complex(_) = ty {
            for part in ["re", "im"] {
                let part = body.value(part, format_args!("complex.{part} {value} : {ty}"));
                self.print_number(body, &part, ty.lane());
            }
            return;
        }
        let print = self.once(&format!("print_{ty}"), |this, name| {
            let mut body = Body::default();
            let number = as_number(&mut body, ty);
            let print = format!("vector.print {number} : i64 punctuation <comma>");
            if this.defined.is_empty() {
                body.op(print);
            } else {
                let table: Vec<u64> = this.defined.iter().map(|&defined| defined.into()).chain([1]).collect();
                let printed = this.count(&mut body, "printed", 1);
                let entry = this.look_up(&mut body, "defined", &Type::Int(8), &table, &printed);
                let defined = body.value("flag", format_args!("arith.trunci {entry} : i8 to i1"));
                body.op(format_args!(
                    "scf.if {defined} {{\n{print}\n}} else {{\nvector.print str \"?, \"\n}}"
                ));
            }
            body.into_function(format_args!("private {name}(%value: {ty})"), "")
        });
        body.op(format_args!("func.call {print}({value}) : ({ty}) -> ()"));
    }

    pub fn print_buffer(&mut self, body: &mut Body, buffer: &str, view: &View) {
        let print = self.once(&format!("print_{}", view.name()), |this, name| {
            let mut body = Body::default();
            let (subscripts, _) = body.visit_cells(view);
            body.op(format_args!("%value = memref.load %buffer[{subscripts}] : {view}"));
            this.print_number(&mut body, "%value", &view.element);
            body.op("}".repeat(view.rank));
            body.into_function(format_args!("private {name}(%buffer: {view})"), "")
        });
        body.op(format_args!("func.call {print}({buffer}) : ({view}) -> ()"));
    }

    /// Whether the inputs choose a stream's values of this type.
    pub fn is_given(&self, stream: Draw, ty: &Type) -> bool {
        self.inputs.stub(stream.callee, ty, 1, 0).is_some()
    }

    /// As [`Helpers::draw`]. A complex number takes two positions.
    pub fn draw_number(
        &mut self,
        body: &mut Body,
        ty: &Type,
        is_given: bool,
        base: &str,
        position: &str,
    ) -> String {
        let Type::Complex(_) = ty else { return self.draw(body, ty, is_given, base, position) };
        let (one, first) = (
            body.constant(1, "index"),
            body.value("position", format_args!("arith.addi {position}, {position} : index")),
        );
        let second = body.value("position", format_args!("arith.addi {first}, {one} : index"));
        let [re, im] = [first, second].map(|position| self.draw(body, ty.lane(), is_given, base, &position));
        body.value("value", format_args!("complex.create {re}, {im} : {ty}"))
    }

    /// The next value that is given, or else that of [`Havoc::bits`] for the current call.
    /// `base` and `position` name values.
    fn draw(&mut self, body: &mut Body, ty: &Type, is_given: bool, base: &str, position: &str) -> String {
        let draw = self.once(&format!("{}_{ty}", if is_given { "next" } else { "draw" }), |this, name| {
            let mut body = Body::default();
            let value = if is_given {
                let (count, given) = (this.count(&mut body, "drawn", 1), this.given.clone());
                let bits = this.look_up(&mut body, "given", &Type::Int(64), &given, &count);
                from_bits(&mut body, bits, ty)
            } else {
                let calls = this.count(&mut body, "calls", 0);
                havoc_formula(&mut body, &calls, ty)
            };
            body.into_function(
                format_args!("private {name}(%base: index, %position: index) -> {ty}"),
                format_args!("{value} : {ty}"),
            )
        });
        body.value("value", format_args!("func.call {draw}({base}, {position}) : (index, index) -> {ty}"))
    }

    /// Fills a buffer from a stream, unless it lies in a constant global.
    pub fn overwrite(&mut self, body: &mut Body, buffer: &str, view: &View, stream: Draw) {
        let is_given = self.is_given(stream, view.element.lane());
        let overwrite = self.once(
            &format!("{}_{}", if is_given { "refill" } else { "overwrite" }, view.name()),
            |this, name| {
                let mut body = Body::default();
                for (name, ty) in &this.constants {
                    let global =
                        body.value("constant", format_args!("memref.get_global {} : {ty}", symbol(name)));
                    let same = body.same_memory([(&global, ty.to_string()), ("%buffer", view.to_string())]);
                    body.op(format_args!("scf.if {same} {{\n}} else {{"));
                }
                let (subscripts, position) = body.visit_cells(&View { positions: true, ..view.clone() });
                let value = this.draw_number(&mut body, &view.element, is_given, "%base", &position);
                body.op(format_args!("memref.store {value}, %buffer[{subscripts}] : {view}"));
                body.op("}".repeat(view.rank + this.constants.len()));
                body.into_function(format_args!("private {name}(%buffer: {view}, %base: index)"), "")
            },
        );
        let base = body.constant(stream.havoc.base().cast_signed(), "index");
        body.op(format_args!("func.call {overwrite}({buffer}, {base}) : ({view}, index) -> ()"));
    }
}

/// `%value` as the `i64` that is printed for it.
fn as_number(body: &mut Body, ty: &Type) -> String {
    match ty {
        Type::Int(64) => "%value".into(),
        Type::Int(1) => body.value("number", "arith.extui %value : i1 to i64"),
        Type::Float(float) => {
            let width = float.bits();
            let mut bits = body.value("bits", format_args!("arith.bitcast %value : {ty} to i{width}"));
            if width < 64 {
                bits = body.value("bits", format_args!("arith.extui {bits} : i{width} to i64"));
            }
            let is_nan = body.value("is_nan", format_args!("arith.cmpf uno, %value, %value : {ty}"));
            let nan = body.constant(NAN, "i64");
            body.value("number", format_args!("arith.select {is_nan}, {nan}, {bits} : i64"))
        }
        Type::Index => body.value("number", "arith.index_cast %value : index to i64"),
        _ => body.value("number", format_args!("arith.extsi %value : {ty} to i64")),
    }
}

/// The scalar that has the low bits of an `i64`.
fn from_bits(body: &mut Body, mut bits: String, ty: &Type) -> String {
    let width = ty.bits().unwrap_or(64);
    if width < 64 {
        bits = body.value("bits", format_args!("arith.trunci {bits} : i64 to i{width}"));
    }
    match ty {
        Type::Index => body.value("value", format_args!("arith.index_cast {bits} : i64 to index")),
        Type::Float(_) => body.value("value", format_args!("arith.bitcast {bits} : i{width} to {ty}")),
        _ => bits,
    }
}

/// The formula of [`Havoc`], on `%base` and `%position`.
fn havoc_formula(body: &mut Body, calls: &str, ty: &Type) -> String {
    let with = |body: &mut Body, op: &str, left: &str, right: u64| {
        let right = body.constant(right.cast_signed(), "index");
        body.value("x", format_args!("arith.{op} {left}, {right} : index"))
    };
    let (call, cell) =
        (with(body, "muli", calls, Havoc::CALL_FACTOR), with(body, "muli", "%position", Havoc::CELL_FACTOR));
    let sum = body.value("x", format_args!("arith.addi {call}, {cell} : index"));
    let sum = body.value("x", format_args!("arith.addi {sum}, %base : index"));
    let high = with(body, "shrui", &sum, 32);
    let folded = body.value("x", format_args!("arith.xori {sum}, {high} : index"));
    let mixed = with(body, "muli", &folded, Havoc::MIX_FACTOR);
    let shift = match ty {
        Type::Index => return with(body, "shrui", &mixed, 62),
        Type::Float(_) => 56,
        _ => 58,
    };
    let top = with(body, "shrui", &mixed, shift);
    let count = with(body, "addi", &top, 1);
    let Type::Float(float) = ty else {
        return body.value("value", format_args!("arith.index_cast {count} : index to {ty}"));
    };
    let count = body.value("x", format_args!("arith.index_cast {count} : index to i32"));
    let count = body.value("x", format_args!("arith.sitofp {count} : i32 to f32"));
    let unit = body.constant("0.0625", "f32");
    let value = body.value("value", format_args!("arith.mulf {count}, {unit} : f32"));
    match float {
        FloatType::F32 => value,
        FloatType::F64 => body.value("value", format_args!("arith.extf {value} : f32 to f64")),
        _ => body.value("value", format_args!("arith.truncf {value} : f32 to {ty}")),
    }
}
