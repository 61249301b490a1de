//! The values of constants and globals.

use std::sync::Arc;

use super::lexer::hex_byte;
use super::{Parsed, Parser};
use crate::core::element_count;
use crate::{Attribute, Elements, GlobalInit, Limit, Literal, Type};

/// A `sparse<...>` of more elements than this is only carried.
const MOST_SPARSE: usize = 1 << 16;

impl Parser<'_> {
    /// An attribute and its type, as in `1.0 : f32` or `dense<0> : vector<4xi8>`.
    pub fn typed_literal(&mut self) -> Parsed<(Literal, Option<Type>)> {
        self.through_aliases(|p| {
            let (start, first) = (p.at, p.peek());
            if p.eat("true") || p.eat("false") {
                return Ok((Literal::Scalar((first == b't').into()), Some(Type::Int(1))));
            }
            let is_number = first == b'-' || first.is_ascii_digit();
            let ty = if p.skip_untyped_attribute()? && p.eat(":") {
                Some(p.ty()?)
            } else {
                is_number.then(|| if p.text[start..p.end].contains('.') { Type::F64 } else { Type::Int(64) })
            };
            let known = match &ty {
                Some(ty) if is_number && ty.bits().is_some() => {
                    Some(Literal::Scalar(p.revisit(start, |p| p.scalar(ty))?))
                }
                Some(ty @ (Type::Vector(_) | Type::Scalable(_) | Type::Tensor(_))) => {
                    p.revisit(start, |p| p.elements(ty))?.map(Literal::Dense)
                }
                _ => None,
            };
            let literal = match known {
                Some(literal) => literal,
                None => Literal::Opaque(Attribute(p.text_of((start, p.end))?)),
            };
            Ok((literal, ty))
        })
    }

    /// The contents of a global of type `ty`. An opaque one is kept without its type.
    pub fn global_init(&mut self, ty: &Type) -> Parsed<GlobalInit> {
        if ty.as_memref().is_none() || ty.static_shape().is_none() {
            return self.op_error(format!("a global needs a memref type of static shape, not `{ty}`"));
        }
        self.through_aliases(|p| {
            let start = p.at;
            if let Some(elements) = p.elements(ty)? {
                return Ok(GlobalInit::Dense(elements));
            }
            p.at = start;
            let span = p.span(|p| p.skip_untyped_attribute().map(drop))?;
            Ok(GlobalInit::Opaque(Attribute(p.text_of(span)?)))
        })
    }

    /// The bits of a number of a type that has a width.
    pub fn scalar(&mut self, ty: &Type) -> Parsed<u64> {
        let (start, first) = (self.at, self.peek());
        if ty.bits() == Some(1) && (self.eat("true") || self.eat("false")) {
            return Ok((first == b't').into());
        }
        let negative = self.eat("-");
        let mask = ty.mask();
        if let Type::Float(float) = ty {
            if let (end, true) = self.number_end() {
                let magnitude: f64 =
                    self.take_to(end).parse().or_else(|_| self.error_at(start, "expected a number"))?;
                return Ok(float.encode(if negative { -magnitude } else { magnitude }));
            } else if negative || !self.sees("0x") {
                return self
                    .error_at(start, format!("an `{ty}` needs a decimal point, or its bits in hexadecimal"));
            }
        }
        let magnitude = self.unsigned()?;
        let most = match ty {
            Type::Unsigned(_) if negative => 0,
            _ if negative => mask / 2 + 1,
            Type::Index | Type::Signed(_) => mask / 2,
            _ => mask,
        };
        if magnitude > most {
            return self.error_at(start, format!("this number does not fit in `{ty}`"));
        }
        Ok(if negative { magnitude.wrapping_neg() & mask } else { magnitude })
    }

    /// `dense<...>`, `sparse<...>` or `dense_resource<...>`; nothing if none is next, or if the elements are only carried.
    fn elements(&mut self, ty: &Type) -> Parsed<Option<Arc<Elements>>> {
        let Some(element) = ty.element().filter(|element| element.parts().is_some()) else { return Ok(None) };
        let Some(shape) = &ty.static_shape() else {
            return self.error_at(self.at, format!("a constant needs a static shape, not `{ty}`"));
        };
        if self.eat("dense_resource") {
            self.uses_resources = true;
            let name = self.within("<>", |p| p.word_or_string("a resource's name"))?;
            return Ok(Some(Arc::new(Elements { resource: Some(name.into()), ..Elements::new(Vec::new()) })));
        }
        let (start, count) = (self.at, element_count(shape.iter().copied().map(Some)));
        if count <= MOST_SPARSE && element.bits().is_some() && self.eat("sparse") {
            self.charge_elements(count)?;
            let bits = self.within("<>", |p| p.sparse_elements(shape, element))?;
            let sparse = Some(self.text_of((start, self.end))?);
            return Ok(Some(Arc::new(Elements { sparse, ..Elements::new(bits) })));
        }
        if !self.eat("dense") {
            return Ok(None);
        }
        Ok(Some(Arc::new(Elements::new(self.within("<>", |p| p.dense_elements(shape, element))?))))
    }

    fn dense_elements(&mut self, shape: &[i64], element: &Type) -> Parsed<Vec<u64>> {
        let mut bits = Vec::new();
        match self.peek() {
            b'>' if shape.contains(&0) => {}
            b'"' => return self.hex_elements(shape, element),
            b'[' => self.listed_elements(shape, element, &mut bits)?,
            _ => self.element(element, &mut bits)?,
        }
        Ok(bits)
    }

    /// The indices of some elements, then their values. The others are 0. Of two at one place, the first holds.
    fn sparse_elements(&mut self, shape: &[i64], element: &Type) -> Parsed<Vec<u64>> {
        let mut bits = vec![0; element_count(shape.iter().copied().map(Some))];
        if self.sees(">") {
            return Ok(bits);
        }
        let position = |p: &mut Self| {
            let start = p.at;
            let indices =
                if p.sees("[") { p.list("[]", Self::unsigned)? } else { vec![p.unsigned()?; shape.len()] };
            let inside = |at: u64, (&index, &size): (&u64, &i64)| {
                (index < size as u64).then(|| at * size as u64 + index)
            };
            let fits = indices.len() == shape.len() && !shape.contains(&0);
            match fits.then(|| indices.iter().zip(shape).try_fold(0, inside)).flatten() {
                Some(position) => Ok(position as usize),
                None => p.error_at(start, "this is no index of the constant's shape"),
            }
        };
        let positions = if self.sees("[") { self.list("[]", position)? } else { vec![position(self)?] };
        self.expect(",")?;
        let values = Elements::new(self.dense_elements(&[positions.len() as i64], element)?);
        positions
            .iter()
            .enumerate()
            .rev()
            .for_each(|(number, &position)| bits[position] = values.get(number));
        Ok(bits)
    }

    /// A number, or `(real, imaginary)`.
    fn element(&mut self, element: &Type, bits: &mut Vec<u64>) -> Parsed {
        let Type::Complex(part) = *element else {
            return self.scalar(element).map(|scalar| bits.push(scalar));
        };
        for before in ["(", ","] {
            self.expect(before)?;
            bits.push(self.scalar(&Type::Float(part))?);
        }
        self.expect(")")
    }

    fn listed_elements(&mut self, shape: &[i64], element: &Type, bits: &mut Vec<u64>) -> Parsed {
        let Some((&size, inner)) = shape.split_first() else {
            self.charge_elements(1)?;
            return self.element(element, bits);
        };
        let (start, mut count) = (self.at, 0);
        self.nested(|p| p.each("[]", |p| p.listed_elements(inner, element, bits).map(|()| count += 1)))?;
        if count != size {
            return self.error_at(start, format!("this list has {count} elements, but its type has {size}"));
        }
        Ok(())
    }

    fn hex_elements(&mut self, shape: &[i64], element: &Type) -> Parsed<Vec<u64>> {
        let start = self.at;
        let bytes = self.hex_string()?;
        let count = element_count(shape.iter().copied().map(Some));
        let is_bool = element.bits() == Some(1);
        if is_bool && bytes.len() == count.div_ceil(8) {
            self.charge_elements(count)?;
            return Ok((0..count)
                .map(|position| (bytes[position / 8] >> (position % 8) & 1).into())
                .collect());
        }
        match self.unpack(&bytes, element)? {
            Some((bits, found)) if found == count || found == 1 => Ok(bits),
            _ => self.error_at(
                start,
                format!("{} bytes do not make {count} elements of `{element}`", bytes.len()),
            ),
        }
    }

    pub fn hex_string(&mut self) -> Parsed<Vec<u8>> {
        let start = self.at;
        let text = self.string()?;
        let digits = text.strip_prefix("0x").filter(|digits| digits.len() % 2 == 0);
        let bytes = digits
            .and_then(|digits| digits.as_bytes().chunks(2).map(|pair| hex_byte(pair[0], pair[1])).collect());
        bytes.map_or_else(|| self.error_at(start, "expected `0x` and pairs of hexadecimal digits"), Ok)
    }

    /// Little-endian elements and their number, unless the bytes do not divide into them.
    pub fn unpack(&mut self, bytes: &[u8], element: &Type) -> Parsed<Option<(Vec<u64>, usize)>> {
        let Some((part, parts)) = element.parts() else { return Ok(None) };
        let width = part.bits().unwrap_or(64).div_ceil(8) as usize;
        let count = bytes.len() / (width * parts);
        self.charge_elements(count)?;
        let read = |chunk: &[u8]| {
            chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) & part.mask()
        };
        Ok((count * width * parts == bytes.len()).then(|| (bytes.chunks(width).map(read).collect(), count)))
    }

    pub fn charge_elements(&mut self, count: usize) -> Parsed {
        self.elements = self.elements.saturating_add(count);
        if self.elements > self.limits.elements { self.past_limit(Limit::Elements) } else { Ok(()) }
    }
}
