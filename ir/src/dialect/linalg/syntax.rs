//! The custom and generic forms of structured ops.

use super::named::{FORMS, Form};
use super::structured::element;
use super::*;

fn row_of(op: &Draft) -> usize {
    STRUCTURED.element_offset(op.definition).expect("only the rows of the table are read so")
}

pub(super) fn read<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let (structured, short_body) = read_header(p, op)?;
    let region = match (structured.form(), short_body) {
        (Form::Generic, _) => p.region([])?,
        (_, Some(draft)) => build_short_body(p, op, &structured, *draft)?.into(),
        (Form::Map | Form::Reduce, _) => {
            let argument = |p: &mut Parser<'a>| {
                let argument = p.typed_argument()?;
                Ok(Argument { location: p.location()?, ..argument })
            };
            let arguments = p.list("()", argument)?;
            p.region(arguments)?
        }
        _ => match structured.implied_body(op.operands.iter().map(|&operand| p.scope.values.ty(operand))) {
            Ok(body) => body.build(&mut p.scope.values, op.position).into(),
            Err(fault) => return p.op_error(format!("`{}` {fault}", op.definition.name)),
        },
    };
    op.regions.push(region);
    if infers_results(structured.form()) {
        let outputs = op.operands[structured.inputs..].iter().map(|&output| p.scope.values.ty(output));
        op.types.extend(outputs.filter(|output| output.as_tensor().is_some()).cloned());
    } else {
        p.arrow_results(op)?;
    }
    Ok(finish(p, op, structured))
}

/// These ops do not write their result types, nor how their operands are grouped.
fn infers_results(form: Form) -> bool {
    matches!(form, Form::Map | Form::Reduce | Form::Transpose | Form::Broadcast)
}

/// `name = attribute`, if that is next. It is read later, as if it stood in a dictionary.
fn keyed<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>, name: &'static str) -> Parsed {
    if p.eat(name) {
        p.expect("=")?;
        let span = p.span(|p| p.skip_untyped_attribute().map(drop))?;
        op.entries.push(Entry { name: name.into(), span, is_property: true });
    }
    Ok(())
}

/// All before the body, and the one op of a body that is written `{ arith.addf }`.
#[inline(never)]
fn read_header<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<(Structured, Option<Box<Draft<'a>>>)> {
    let (row, mut short_body) = (row_of(op), None);
    match FORMS[row].0 {
        Form::Generic => p.through_aliases(|p| p.dictionary(&mut op.entries, false))?,
        Form::Map | Form::Reduce if p.eat("{") => {
            let name = p.word("an op")?;
            let definition = definition_of(name).filter(|known| !known.row.is_isolated);
            let definition = definition.map_or_else(|| p.unknown_op(name), Ok)?;
            let draft = short_body.insert(Box::new(Draft { definition, ..Draft::default() }));
            p.attributes(draft)?;
            p.expect("}")?;
        }
        _ => ["kind", "indexing_maps"].into_iter().try_for_each(|name| keyed(p, op, name))?,
    }
    if p.peek() == b'<' {
        p.within("<>", |p| p.dictionary(&mut op.entries, true))?;
    }
    p.attributes(op)?;
    let mut counts = [0; 2];
    for (keyword, count) in ["ins", "outs"].into_iter().zip(&mut counts) {
        if p.eat(keyword) {
            p.within("()", |p| p.push_typed(op).map(|()| _ = p.eat(":")))?;
        }
        *count = op.operands.len();
    }
    ["dimensions", "permutation"].into_iter().try_for_each(|name| keyed(p, op, name))?;
    if FORMS[row].0 != Form::Generic || (p.eat("attrs") && p.expect("=").map(|()| true)?) {
        p.attributes(op)?;
    }
    op.take("operandSegmentSizes");
    let mut names = FxHashSet::default();
    if let Some(entry) = op.entries.iter().find(|entry| !names.insert(&entry.name)) {
        return p.op_error(format!("the attribute name {:?} is given twice", entry.name));
    }
    Ok((Structured::read(p, op, row, counts[0])?, short_body))
}

/// A map's op takes the inputs. A reduction's takes the accumulator, then the input.
fn build_short_body<'a>(
    p: &mut Parser<'a>,
    op: &Draft<'a>,
    structured: &Structured,
    mut inner: Draft<'a>,
) -> Parsed<Block> {
    let values = &mut p.scope.values;
    let arguments: ValueList =
        op.operands.iter().map(|&operand| values.add(element(values.ty(operand)).clone())).collect();
    let Some((&output, inputs)) = arguments.split_last() else {
        return p.op_error("this op needs an output");
    };
    inner.operands.extend((structured.form() == Form::Reduce).then_some(output));
    inner.operands.extend_from_slice(inputs);
    inner.types.push(values.ty(output).clone());
    let result = values.add(inner.types[0].clone());
    let kind = (inner.definition.row.read_generic)(p, &mut inner)?;
    let attributes = p.keep(inner.entries)?;
    let mut ops = vec![
        Op { attributes, ..Op::new(kind, &inner.operands, &[result]) },
        Op::new(LinalgOp::Yield, &[result], &[]),
    ];
    ops.iter_mut().for_each(|inner| inner.position = op.position);
    Ok(Block { arguments, ops })
}

pub(super) fn read_generic<'a>(p: &mut Parser<'a>, op: &mut Draft<'a>) -> Parsed<OpKind> {
    let (row, total) = (row_of(op), op.operands.len());
    let inputs = match FORMS[row].0 {
        Form::Reduce => total / 2,
        form if infers_results(form) => total.saturating_sub(1),
        _ => match p.required::<Vec<u32>>(op, "operandSegmentSizes", Parser::payload)?[..] {
            [inputs, outputs] if inputs as usize + outputs as usize == total => inputs as usize,
            _ => return p.op_error(format!("expected operand segments of {total} inputs and outputs")),
        },
    };
    let structured = Structured::read(p, op, row, inputs)?;
    Ok(finish(p, op, structured))
}

/// Before release 22, the body of a map has no argument for the output.
fn finish(p: &mut Parser, op: &mut Draft, structured: Structured) -> OpKind {
    if let (Form::Map, Some(&output), [region]) = (structured.form(), op.operands.last(), &mut op.regions[..])
        && let Some(block) =
            region.blocks.first_mut().filter(|block| block.arguments.len() == structured.inputs)
    {
        block.arguments.push(p.scope.values.add(element(p.scope.values.ty(output)).clone()));
    }
    OpKind::Structured(Arc::new(structured))
}

pub(super) fn write<'a>(structured: &Structured, op: &View<'a>, printer: &mut Printer<'a>) {
    let form = structured.form();
    if form == Form::Generic {
        put!(printer, " {indexing_maps = ", structured.maps, ", iterator_types = [");
        printer.separated(&structured.iterators, |printer, kind| put!(printer, Quoted(kind.name())));
        put!(printer, "]}");
    } else if !infers_results(form) {
        if form == Form::Elementwise {
            put!(printer, " kind=#linalg.elementwise_kind<", structured.body, ">");
        }
        if structured.states_maps {
            put!(printer, " indexing_maps = ", structured.maps);
        }
        printer.attributes(&[&structured.written[..], &op.attributes].concat());
    }
    printer.typed_operands(" ins(", op.group("inputs"), ")");
    printer.typed_operands(" outs(", op.group("outputs"), ")");
    if matches!(form, Form::Reduce | Form::Transpose | Form::Broadcast) {
        put!(printer, " ", structured.dims_name(), " = ", structured.dims);
    }
    if form == Form::Generic || infers_results(form) {
        put!(printer, if form == Form::Generic && !op.attributes.is_empty() { " attrs =" } else { "" });
        printer.attributes(&op.attributes);
    }
    if form == Form::Generic {
        put!(printer, " ");
        printer.region(&op.op.regions[0], Omit::Nothing);
    } else if !structured.hides_body() {
        printer.scoped(|printer| {
            put!(printer, " (");
            printer
                .separated(&op.body().arguments, |printer, &argument| printer.typed_argument(argument, None));
            put!(printer, ") ");
            printer.region(&op.op.regions[0], Omit::Arguments);
        });
    }
    match &op.results[..] {
        _ if infers_results(form) => {}
        &[result] => put!(printer, " -> ", TypeOf(result)),
        _ => printer.arrow_results(op),
    }
}

pub(super) fn write_generic(structured: &Structured, op: &View, printer: &mut Printer) {
    let form = structured.form();
    if matches!(form, Form::Generic | Form::Contract | Form::Matmul(_) | Form::Elementwise) {
        put!(printer, "indexing_maps = ", structured.maps, ", ");
    }
    structured.written.iter().for_each(|property| put!(printer, property, ", "));
    let mut lists = Properties::new();
    structured.iterators.give(&mut lists);
    structured.dims.give(&mut lists);
    match form {
        Form::Generic => {
            printer.listed_property("iterator_types", &lists[0], Style::Enum("#linalg.iterator_type"))
        }
        Form::Reduce | Form::Transpose | Form::Broadcast => {
            printer.listed_property(structured.dims_name(), &lists[1], Style::Array)
        }
        Form::Elementwise => put!(printer, "kind = #linalg.elementwise_kind<", structured.body, ">, "),
        _ => {}
    }
    if !infers_results(form) {
        put!(
            printer,
            "operandSegmentSizes = array<i32: ",
            structured.inputs,
            ", ",
            op.group("outputs").len(),
            ">, "
        );
    }
}
