//! The `main` function: it makes the arguments, calls the entry and prints what there is to see.

use affirun_interp::{Argument, Buffer, Datum, Environment, Input};
use affirun_ir::{Layout, Type, row_major_strides};

use super::helpers::{Body, Helpers, View, dense, literal, scalar};
use super::link::{renamed, symbol, without_space};
use super::stubs::view_of;
use super::tensors::as_buffer;
use super::transcript::label;
use super::{MOST_VALUES, Result, StandaloneError, Trial};
use crate::number::joined;

/// Values by name, each with its type.
type Named = (Vec<String>, Vec<Type>);

/// Makes the arguments of a call and the call, and gives those and its results. `keeps` says which buffers outlive it.
fn call(
    trial: &Trial,
    (name, arguments): (&str, &[Argument]),
    keeps: &dyn Fn(usize) -> bool,
    body: &mut Body,
    helpers: &mut Helpers,
) -> Result<[Named; 2]> {
    let nested = || StandaloneError::Unsupported(format!("@{name} stands in a nested module"));
    let signature = &trial.module.func(name).ok_or_else(nested)?.ty;
    let [inputs, outputs] = [&signature.inputs, &signature.results]
        .map(|types| types.iter().map(|ty| as_buffer(&without_space(ty))).collect::<Vec<_>>());
    let arguments = make_arguments(arguments, &inputs, keeps, body, helpers)?;
    let results: Vec<String> = outputs.iter().map(|_| body.name("result")).collect();
    body.op(format_args!(
        "{}{}func.call {}({}) : ({}) -> ({})",
        results.join(", "),
        if results.is_empty() { "" } else { " = " },
        symbol(renamed(name)),
        arguments.join(", "),
        joined(&inputs, ", "),
        joined(&outputs, ", "),
    ));
    Ok([(arguments, inputs), (results, outputs)])
}

pub(super) fn write(trial: &Trial, helpers: &mut Helpers) -> Result<String> {
    let mut body = Body::default();
    for (name, arguments) in trial.inputs.earlier_calls() {
        call(trial, (name, &arguments), &|_| false, &mut body, helpers)?;
    }
    // A target may free what its source does not, but then it goes wrong either way.
    let keeps = |wanted| trial.live_arguments().any(|(number, _)| number == wanted);
    let [(arguments, inputs), (results, outputs)] =
        call(trial, (trial.entry, trial.arguments), &keeps, &mut body, helpers)?;
    for (number, datum) in trial.outcome.results.iter().enumerate() {
        let (label, result, ty) = (format!("result {number}"), &results[number], &outputs[number]);
        match datum {
            Datum::Buffer(buffer) if buffer.is_freed() => {}
            Datum::Buffer(buffer) => {
                print_buffer(&mut body, helpers, &label, result, ty, buffer)?;
                for argument in trial.possible_aliases(buffer) {
                    let same = body.same_memory([
                        (result, ty.to_string()),
                        (&arguments[argument], inputs[argument].to_string()),
                    ]);
                    let label = format!("{label} lies in argument {argument}");
                    print_value(&mut body, helpers, &label, &same, &Type::Int(1))?;
                }
                for (other, _) in trial.earlier_buffers(number) {
                    let same =
                        body.same_memory([number, other].map(|at| (&*results[at], outputs[at].to_string())));
                    print_value(
                        &mut body,
                        helpers,
                        &format!("{label} lies in result {other}"),
                        &same,
                        &Type::Int(1),
                    )?;
                }
            }
            _ => print_value(&mut body, helpers, &label, result, ty)?,
        }
    }
    for (number, buffer) in trial.live_arguments() {
        let label = format!("argument {number}");
        print_buffer(&mut body, helpers, &label, &arguments[number], &inputs[number], buffer)?;
    }
    for (name, buffer) in &trial.outcome.globals {
        let global = trial.module.globals().find(|global| global.name == *name);
        let foreign = || StandaloneError::Unsupported(format!("@{name} is a global of another module"));
        let ty = without_space(&global.ok_or_else(foreign)?.ty);
        let value = body.value("global", format_args!("memref.get_global {} : {ty}", symbol(name)));
        print_buffer(&mut body, helpers, &format!("global {}", label(name)), &value, &ty, buffer)?;
    }
    Ok(body.into_function("@main()", ""))
}

fn print_value(body: &mut Body, helpers: &mut Helpers, label: &str, value: &str, ty: &Type) -> Result<()> {
    body.start_line(label);
    helpers.print(body, value, ty)?;
    body.end_line();
    Ok(())
}

fn print_buffer(
    body: &mut Body,
    helpers: &mut Helpers,
    label: &str,
    value: &str,
    ty: &Type,
    seen: &Buffer,
) -> Result<()> {
    let ranked = ty.as_memref().is_some_and(|memref| memref.shape.is_some());
    let view = if ranked { view_of(ty)? } else { View::new(seen.shape().len(), &seen.element())? };
    body.start_line(label);
    let cells = body.cast(value, ty, &view);
    helpers.print_buffer(body, &cells, &view);
    body.end_line();
    Ok(())
}

/// Where a buffer argument lies.
struct Placed<'a> {
    number: usize,
    input: &'a Input,
    element: &'a Type,
    /// The first argument in its allocation.
    owner: usize,
    offset: i64,
    strides: Vec<i64>,
}

impl<'a> Placed<'a> {
    fn new(number: usize, input: &'a Input, ty: &'a Type, earlier: &[Self]) -> Result<Self> {
        let memref = ty.as_memref().filter(|memref| !matches!(memref.layout, Layout::Map(_)));
        let memref = memref.ok_or_else(|| StandaloneError::Type(ty.clone()))?;
        let shape = input.shape();
        if shape
            .iter()
            .try_fold(1_i64, |cells, &size| cells.checked_mul(size))
            .is_none_or(|cells| cells > MOST_VALUES as i64)
        {
            return Err(StandaloneError::TooLarge);
        }
        let (mut offset, mut strides) = (0, Vec::from_iter(row_major_strides(shape)));
        if let Layout::Strided { strides: stated, offset: start } = &memref.layout {
            offset = start.unwrap_or(0);
            strides.iter_mut().zip(stated).for_each(|(stride, stated)| *stride = stated.unwrap_or(*stride));
        }
        if let Some(given) = input.layout() {
            (offset, strides) = (given.0, given.1.to_vec());
        }
        let shared = earlier.iter().find(|other| Some(other.number) == input.aliases());
        let owner = shared.map_or(number, |other| other.owner);
        Ok(Self { number, input, element: super::helpers::number(&memref.element)?, owner, offset, strides })
    }

    fn is_row_major(&self) -> bool {
        self.offset == 0 && row_major_strides(self.input.shape()).eq(self.strides.iter().copied())
    }

    /// How many cells its allocation must have.
    fn reach(&self) -> i64 {
        let steps =
            self.input.shape().iter().zip(&self.strides).map(|(size, stride)| ((size - 1) * stride).max(0));
        self.offset + steps.sum::<i64>() + 1
    }

    /// A global that holds its first contents, unless it has no cells.
    fn contents(&self, body: &mut Body, helpers: &mut Helpers) -> Option<(String, Type)> {
        let shape = self.input.shape();
        let cells = 0..shape
            .iter()
            .chain(self.element.lane_shape().unwrap_or_default())
            .product::<i64>()
            .cast_unsigned();
        let cells: Vec<u64> =
            cells.map(|position| self.input.fill().bits(self.element.lane(), position)).collect();
        cells.first()?;
        let ty = Type::memref(shape.iter().copied().map(Some), self.element.clone());
        let global = helpers.global(&body.name("argument")[1..], &ty, dense(self.element, shape, &cells));
        Some((body.value("argument", format_args!("memref.get_global {global} : {ty}")), ty))
    }

    /// Its part of the allocation `memory`, and the type of that.
    fn carve(&self, body: &mut Body, memory: &str, cells: i64) -> (String, String) {
        let (shape, strides, offset) = (self.input.shape(), joined(&self.strides, ", "), self.offset);
        let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
        let layout = if self.is_row_major() {
            String::new()
        } else {
            format!(", strided<[{strides}], offset: {offset}>")
        };
        let (element, shape) = (self.element, joined(shape, ", "));
        let ty = format!("memref<{sizes}{element}{layout}>");
        let place = format!("offset: [{offset}], sizes: [{shape}], strides: [{strides}]");
        let op = format!("memref.reinterpret_cast {memory} to {place} : memref<{cells}x{element}> to {ty}");
        (body.value("argument", op), ty)
    }
}

/// A new buffer on the heap that is laid out as `input` is, and its type.
pub(super) fn allocate(body: &mut Body, input: &Input, ty: &Type) -> Result<(String, String)> {
    let placed = Placed::new(0, input, ty, &[])?;
    let cells = placed.reach();
    let memory = body.value("memory", format_args!("memref.alloc() : memref<{cells}x{}>", placed.element));
    Ok(placed.carve(body, &memory, cells))
}

fn make_arguments(
    arguments: &[Argument],
    types: &[Type],
    keeps: &dyn Fn(usize) -> bool,
    body: &mut Body,
    helpers: &mut Helpers,
) -> Result<Vec<String>> {
    let (mut values, mut buffers) = (vec![String::new(); types.len()], Vec::new());
    for (number, (argument, ty)) in arguments.iter().zip(types).enumerate() {
        match (argument, ty.as_vector()) {
            (Argument::Scalar(bits), _) if *ty == Type::Int(1) => {
                values[number] =
                    body.value("argument", format_args!("arith.constant {}", literal(ty, *bits)));
            }
            (Argument::Scalar(bits), _) => values[number] = body.constant(literal(scalar(ty)?, *bits), ty),
            (Argument::Vector(lanes), Some(vector)) => {
                values[number] = body.constant(dense(scalar(&vector.element)?, &vector.shape, lanes), ty);
            }
            (Argument::Vector(parts), None) => {
                let part = scalar(ty.lane())?;
                let parts = joined(parts.iter().map(|&bits| body.constant(literal(part, bits), part)), ", ");
                values[number] = body.value("argument", format_args!("complex.create {parts} : {ty}"));
            }
            (Argument::Buffer(input), _) => buffers.push(Placed::new(number, input, ty, &buffers)?),
            _ => return Err(StandaloneError::Type(ty.clone())),
        }
    }
    for owner in buffers.iter().filter(|buffer| buffer.owner == buffer.number) {
        let sharing: Vec<&Placed> = buffers.iter().filter(|buffer| buffer.owner == owner.number).collect();
        let plain = sharing.len() == 1 && owner.is_row_major();
        if let Some((global, ty)) =
            (plain && keeps(owner.number)).then(|| owner.contents(body, helpers)).flatten()
        {
            values[owner.number] = body.cast(&global, ty, &types[owner.number]);
            continue;
        }
        let cells = sharing.iter().map(|buffer| buffer.reach()).max().unwrap_or(1);
        let memory = body.value("memory", format_args!("memref.alloc() : memref<{cells}x{}>", owner.element));
        // Where they overlap, the earlier argument's contents hold.
        for buffer in sharing.iter().rev() {
            let (part, ty) = buffer.carve(body, &memory, cells);
            if let Some((global, from)) = buffer.contents(body, helpers) {
                body.op(format_args!("memref.copy {global}, {part} : {from} to {ty}"));
            }
            values[buffer.number] = body.cast(&part, ty, &types[buffer.number]);
        }
    }
    Ok(values)
}
