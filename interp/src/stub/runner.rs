//! The functions of MLIR's runner libraries, and how they write numbers.

use affirun_ir::{FloatType, Punctuation};

use crate::format::Format;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Builtin {
    /// `printNewline` and its kin.
    Punctuation(Punctuation),
    /// `printF32` and its kin.
    Number { unsigned: bool },
    /// `printMemrefF32` and its kin.
    MemRef { with_data: bool },
    /// `verifyMemRefF32` and its kin, which count the cells that differ.
    Verify,
    /// `rtclock` and `nanoTime`. The clock stands at 0, so that runs can be repeated.
    Clock,
    /// `printFlops`, which writes to standard error and so is left out.
    Flops,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("_mlir_ciface_").unwrap_or(name);
        let is_type =
            |suffix: &str| ["F16", "BF16", "F32", "F64", "I8", "I16", "I32", "I64", "Ind"].contains(&suffix);
        if let Some(rest) = name.strip_prefix("printMemref") {
            let ranked = rest.split_once('d').filter(|(rank, _)| rank.parse::<u8>().is_ok());
            let shape_only = rest.strip_prefix("Shape");
            let suffix = shape_only.or(ranked.map(|(_, suffix)| suffix)).unwrap_or(rest);
            return (is_type(suffix) || rest == "Vector4x4xf32")
                .then_some(Self::MemRef { with_data: shape_only.is_none() });
        }
        Some(match name {
            "printNewline" => Self::Punctuation(Punctuation::NewLine),
            "printComma" => Self::Punctuation(Punctuation::Comma),
            "printOpen" => Self::Punctuation(Punctuation::Open),
            "printClose" => Self::Punctuation(Punctuation::Close),
            "printI64" | "printF16" | "printBF16" | "printF32" | "printF64" => {
                Self::Number { unsigned: false }
            }
            "printU64" => Self::Number { unsigned: true },
            "rtclock" | "nanoTime" => Self::Clock,
            "printFlops" => Self::Flops,
            _ if name.strip_prefix("verifyMemRef").is_some_and(is_type) => Self::Verify,
            _ => return None,
        })
    }
}

pub(crate) fn punctuation(mark: Punctuation) -> &'static str {
    match mark {
        Punctuation::NewLine => "\n",
        Punctuation::Comma => ", ",
        Punctuation::Open => "( ",
        Punctuation::Close => " )",
        _ => "",
    }
}

/// A number as the runner writes it. An `index` and an `i1` are unsigned.
pub(crate) fn number(format: Format, bits: Option<u64>) -> String {
    match (format, bits) {
        (_, None) => "undefined".into(),
        (Format::Float(float), Some(bits)) => {
            let sign = if float.is_negative(bits) { "-" } else { "" };
            format!("{sign}{}", six_digits(float.decode(bits).abs()))
        }
        (Format::Index | Format::Int(1) | Format::Unsigned(_), Some(bits)) => bits.to_string(),
        (Format::Int(_) | Format::Signed(_), Some(bits)) => format.signed(bits).to_string(),
    }
}

/// C's `%g` of a number that is not negative.
fn six_digits(number: f64) -> String {
    let scientific = format!("{number:.5e}");
    let Some((digits, Ok(exponent))) =
        scientific.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>()))
    else {
        return scientific.to_lowercase();
    };
    let trim = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    match exponent {
        -4..6 => trim(&format!("{number:.*}", (5 - exponent) as usize)),
        _ => format!("{}e{exponent:+03}", trim(digits)),
    }
}

/// How many of the innermost dimensions begin at a point, and how many end there.
pub(crate) fn edges(point: &[i64], shape: &[i64]) -> (usize, usize) {
    let inward = || point.iter().zip(shape).rev();
    (
        inward().take_while(|(index, _)| **index == 0).count(),
        inward().take_while(|(index, size)| **index + 1 == **size).count(),
    )
}

/// A cell with the brackets and separators around it. Dimensions past `rank` are the lanes of an element.
pub(crate) fn cell_in_brackets(cell: &str, point: &[i64], shape: &[i64], rank: usize) -> String {
    let (dims, (opened, closed)) = (shape.len(), edges(point, shape));
    let bracket = |dim: usize, [memref, vector]: [char; 2]| if dim < rank { memref } else { vector };
    let mut text = String::from(if rank == 0 && opened == dims { "[" } else { "" });
    text.extend((dims - opened..dims).map(|dim| bracket(dim, ['[', '('])));
    text.push_str(cell);
    text.extend((dims - closed..dims).rev().map(|dim| bracket(dim, [']', ')'])));
    match (dims - closed).checked_sub(1) {
        None if rank == 0 => text.push(']'),
        None => {}
        Some(dim) => {
            let (inner, is_last) = (dims - dim - 1, point[dim] + 2 == shape[dim]);
            let (breaks_line, indent) = match dim < rank {
                true => (dim + 1 < rank, dim + 1),
                false => (inner > 1, if is_last { inner } else { 2 * inner }),
            };
            text.push_str(if breaks_line { ", \n" } else { ", " });
            text.extend(std::iter::repeat_n(' ', indent));
        }
    }
    text
}

pub(crate) fn is_close(format: Format, found: u64, wanted: u64) -> bool {
    let Format::Float(float @ (FloatType::F32 | FloatType::F64)) = format else { return found == wanted };
    let (found, wanted) = (float.decode(found), float.decode(wanted));
    let tolerance = if float == FloatType::F32 { 1e-6 } else { 1e-12 };
    wanted.is_finite() && (found - wanted).abs() <= tolerance * wanted.abs()
}
