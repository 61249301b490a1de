//! The cells around a difference, as they are in the two runs.

use std::ops::Range;

use affirun_interp::{Datum, Outcome};
use affirun_oracle::{is_close, joined};
use maud::{Markup, html};

use super::counted;
use crate::{Difference, Miscompile, Number, Side, Subject, WrongValue};

const ROWS: u64 = 16;
const COLUMNS: u64 = 8;
/// How many results, arguments and operands are shown.
const SUBJECTS: usize = 4;

/// A pair of grids for each thing that has wrong values, if any has.
pub(super) fn grids(miscompile: &Miscompile, tolerance: f64) -> Option<Markup> {
    let differences = [&miscompile.difference].into_iter().chain(&miscompile.others);
    let wrong = differences.filter_map(|difference| match difference {
        Difference::Value(wrong) => Some(wrong),
        _ => None,
    });
    let grids: Vec<_> = wrong.take(SUBJECTS).filter_map(|it| Grid::new(miscompile, it, tolerance)).collect();
    (!grids.is_empty()).then(|| {
        html! {
            p.legend {
                span.cell.wrong { "wrong" } span.cell.undefined { "undefined" }
                span.cell.expected { "what the source has there" } span.cell.first { "the difference that is reported" }
            }
            @for grid in grids { (grid.pair()) }
        }
    })
}

/// A window on a scalar, vector or buffer, laid out as rows of its last dimension.
struct Grid<'a> {
    wrong: &'a WrongValue,
    data: [Datum; 2],
    tolerance: f64,
    shape: Vec<i64>,
    /// The position at which the plane of the last two dimensions starts.
    plane: u64,
    /// The length of a row. A single dimension is wrapped into rows.
    width: u64,
    rows: Range<u64>,
    columns: Range<u64>,
}

impl<'a> Grid<'a> {
    fn new(miscompile: &Miscompile, wrong: &'a WrongValue, tolerance: f64) -> Option<Self> {
        let data = [datum(&wrong.subject, &miscompile.source)?, datum(&wrong.subject, &miscompile.target)?];
        let shape = match &data[0] {
            Datum::Buffer(buffer) => buffer.shape(),
            Datum::Vector(ty, _) => ty.lane_shape()?.to_vec(),
            _ => Vec::new(),
        };
        let (height, width) = match shape[..] {
            [] => (1, 1),
            [length] => ((length as u64).div_ceil(COLUMNS), COLUMNS.min(length as u64)),
            [.., height, width] => (height as u64, width as u64),
        };
        let within = wrong.position % (height * width);
        let (rows, columns) = (around(within / width, ROWS, height), around(within % width, COLUMNS, width));
        Some(Self { wrong, data, tolerance, shape, plane: wrong.position - within, width, rows, columns })
    }

    fn pair(&self) -> Markup {
        let WrongValue { subject, count, source, .. } = self.wrong;
        let sizes: String = self.shape.iter().map(|size| format!("{size}x")).collect();
        html! {
            h3 { (subject) " " code.quiet { (sizes) (source.ty()) } }
            @if !self.shape.is_empty() {
                p.quiet {
                    (count) " of " (counted(self.len(), "cell")) @if *count == 1 { " differs." } @else { " differ." }
                    @if let Some(slice) = self.slice() { " Shown: " code { "[" (slice) "]" } "." }
                }
            }
            div.pair { (self.table(Side::Source)) (self.table(Side::Target)) }
        }
    }

    fn len(&self) -> u64 {
        self.shape.iter().map(|&size| size as u64).product()
    }

    /// The indices that the window holds, unless it holds them all.
    fn slice(&self) -> Option<String> {
        let Self { rows, columns, width, .. } = self;
        let span = |Range { start, end }: Range<u64>| format!("{start} to {}", end - 1);
        let slice = match &self.wrong.indices[..] {
            [planes @ .., _, _] => {
                let planes = planes.iter().map(i64::to_string);
                joined(planes.chain([span(rows.clone()), span(columns.clone())]), ", ")
            }
            _ => span(rows.start * width..self.len().min(rows.end * width)),
        };
        ((rows.end - rows.start) * (columns.end - columns.start) < self.len()).then_some(slice)
    }

    fn table(&self, side: Side) -> Markup {
        let rank = self.shape.len();
        let is_wrapped = rank == 1 && self.len() > self.width;
        let has_row_heads = rank > 1 || is_wrapped;
        html! {
            figure.pane {
                figcaption { b { @if side == Side::Source { "Source" } @else { "Target" } } }
                div.scroll { table.grid {
                    @if rank > 0 {
                        tr {
                            @if has_row_heads { td {} }
                            @for column in self.columns.clone() { th scope="col" { @if is_wrapped { "+" } (column) } }
                        }
                    }
                    @for row in self.rows.clone() {
                        tr {
                            @if has_row_heads { th scope="row" { (if is_wrapped { row * self.width } else { row }) } }
                            @for column in self.columns.clone() {
                                @let position = self.plane + row * self.width + column;
                                @if position < self.len() { (self.cell(side, position)) }
                            }
                        }
                    }
                } }
            }
        }
    }

    fn cell(&self, side: Side, position: u64) -> Markup {
        let ty = self.wrong.source.ty();
        let [source, target] = self.data.each_ref().map(|datum| bits(datum, position));
        // Where the source is undefined, the target may hold anything.
        let differs = source
            .is_some_and(|ours| target.is_none_or(|theirs| !is_close(ty, ours, theirs, self.tolerance)));
        let own = if side == Side::Source { source } else { target };
        let (is_expected, is_wrong) = (differs && side == Side::Source, differs && side == Side::Target);
        html! {
            td.cell.expected[is_expected].wrong[is_wrong].undefined[own.is_none()].first[position == self.wrong.position] {
                @if own.is_some() { (Number::new(ty, own)) } @else { "undef" }
            }
        }
    }
}

fn datum(subject: &Subject, outcome: &Outcome) -> Option<Datum> {
    match *subject {
        Subject::Result(number) => outcome.results.get(number).cloned(),
        Subject::Operand { event, operand, .. } => outcome.trace.get(event)?.inputs().nth(operand).cloned(),
        _ => subject.buffer(outcome).cloned().map(Datum::Buffer),
    }
}

fn bits(datum: &Datum, position: u64) -> Option<u64> {
    match datum {
        Datum::Scalar(_, bits) => *bits,
        Datum::Vector(_, lanes) => lanes[position as usize],
        _ => datum.as_buffer()?.get(position),
    }
}

/// At most `most` of `0..size`, with `at` near the start, since the differences go on from there.
fn around(at: u64, most: u64, size: u64) -> Range<u64> {
    let start = at.saturating_sub(most / 4).min(size.saturating_sub(most));
    start..size.min(start + most)
}
