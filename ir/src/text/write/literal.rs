//! The values of constants and globals.

use super::{Printer, Word};
use crate::{Elements, FloatType, Literal, Type};

/// From this many elements on, a constant is printed as one hexadecimal string.
const LONG: usize = 101;

impl Printer<'_> {
    /// The value and its type.
    pub fn literal(&mut self, literal: &Literal, ty: &Type) {
        match literal {
            Literal::Opaque(attribute) => return put!(self, *attribute.0),
            Literal::Scalar(bits) if *ty == Type::Int(1) => return self.scalar(*bits, ty),
            Literal::Scalar(bits) => self.scalar(*bits, ty),
            Literal::Dense(elements) => self.elements(elements, ty),
        }
        put!(self, " : ", ty);
    }

    pub fn scalar(&mut self, bits: u64, ty: &Type) {
        match ty {
            Type::Int(1) => put!(self, bits != 0),
            Type::Unsigned(_) => put!(self, bits),
            Type::Float(float) => self.float(bits, *float),
            _ => put!(self, ty.signed(bits)),
        }
    }

    /// MLIR's `1.500000e+00`, with more digits where the value needs them.
    fn float(&mut self, bits: u64, float: FloatType) {
        let value = float.decode(bits);
        let shortest =
            if float == FloatType::F64 { format!("{value:e}") } else { format!("{:e}", value as f32) };
        let reads_back = value.is_finite() && shortest.parse().is_ok_and(|read| float.encode(read) == bits);
        let Some((digits, exponent)) = shortest.split_once('e').filter(|_| reads_back) else {
            return put!(self, format_args!("0x{bits:0width$X}", width = float.bits() as usize / 4));
        };
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let (sign, exponent) = exponent.strip_prefix('-').map_or(("+", exponent), |exponent| ("-", exponent));
        put!(
            self,
            whole,
            ".",
            fraction,
            "000000"[fraction.len().min(6)..],
            "e",
            sign,
            "00"[exponent.len().min(2)..],
            exponent
        );
    }

    pub fn elements(&mut self, elements: &Elements, ty: &Type) {
        let mut names = self.resources.iter().flat_map(|group| &group.entries).map(|entry| &entry.0);
        if let Some(name) = elements.resource.as_ref().filter(|&name| names.any(|known| known == name)) {
            return put!(self, "dense_resource<", Word(name), ">");
        }
        if let Some(sparse) = &elements.sparse {
            return put!(self, **sparse);
        }
        put!(self, "dense<");
        let element = ty.element().unwrap_or(ty);
        let (part, parts) = element.parts().unwrap_or((Type::Index, 1));
        match &elements.bits[..] {
            bits if bits.len() == parts => self.element(bits, &part),
            bits if bits.len() >= LONG && part.bits() != Some(1) => self.hex(bits, &part),
            bits => self.lists(bits.chunks(parts), &ty.static_shape().unwrap_or_default(), &part),
        }
        put!(self, ">");
    }

    fn element(&mut self, parts: &[u64], part: &Type) {
        put!(self, if parts.len() > 1 { "(" } else { "" });
        self.separated(parts, |printer, &bits| printer.scalar(bits, part));
        put!(self, if parts.len() > 1 { ")" } else { "" });
    }

    fn hex(&mut self, bits: &[u64], element: &Type) {
        let width = element.bits().unwrap_or(64).div_ceil(8).min(8) as usize;
        let digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
        put!(self, "\"0x");
        for byte in bits.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)) {
            self.out.extend([digit(byte >> 4), digit(byte & 15)]);
        }
        put!(self, "\"");
    }

    fn lists(&mut self, elements: std::slice::Chunks<u64>, shape: &[i64], part: &Type) {
        // How many elements the lists of each depth hold.
        let mut runs = Vec::new();
        for &size in shape.iter().rev() {
            runs.push(runs.last().map_or(1, |&run: &usize| run).saturating_mul(size.max(1) as usize));
        }
        let brackets = |position: usize| runs.iter().take_while(|&&run| position.is_multiple_of(run)).count();
        self.separated(elements.enumerate(), |printer, (position, parts)| {
            printer.out.extend(std::iter::repeat_n('[', brackets(position)));
            printer.element(parts, part);
            printer.out.extend(std::iter::repeat_n(']', brackets(position + 1)));
        });
    }
}
