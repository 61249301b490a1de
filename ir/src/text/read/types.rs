//! Types. Those that are only carried through are respelled, so that equal types have equal text.

use std::sync::Arc;

use super::{Parsed, Parser};
use crate::text::Listed;
use crate::{
    AffineMap, Attribute, Extent, FloatType, FunctionType, Layout, MemRefType, TensorType, Text, Type,
    VectorType,
};

impl Parser<'_> {
    pub fn ty(&mut self) -> Parsed<Type> {
        match self.peek() {
            b'f' if self.eat("f32") => Ok(Type::F32),
            b'i' if self.eat("index") => Ok(Type::Index),
            b'm' | b'v' | b't' if self.syntax_depth == 0 => self.cached_type(),
            _ => self.nested(Self::any_type),
        }
    }

    /// A file spells the same few memref types over and over, so they are looked up by their text.
    fn cached_type(&mut self) -> Parsed<Type> {
        if let Some((spelling, ty)) =
            self.last_type.as_ref().filter(|last| self.text[self.at..].starts_with(last.0))
        {
            let ty = ty.clone();
            self.advance_to(self.at + spelling.len());
            return Ok(ty);
        }
        let spelling = &self.text[self.at..self.guess_type_end()];
        if let Some((ty, alias_bytes)) = self.types.get(spelling).cloned() {
            self.charge_alias(alias_bytes)?;
            self.last_type = (alias_bytes == 0).then(|| (spelling, ty.clone()));
            self.advance_to(self.at + spelling.len());
            return Ok(ty);
        }
        let (end, alias_bytes) = (self.at + spelling.len(), self.alias_bytes);
        let ty = self.nested(Self::any_type)?;
        if self.end == end && spelling.ends_with('>') {
            self.types.insert(spelling, (ty.clone(), self.alias_bytes - alias_bytes));
        }
        Ok(ty)
    }

    fn guess_type_end(&self) -> usize {
        let mut open = 0;
        for (length, &byte) in self.text.as_bytes()[self.at..].iter().take(256).enumerate() {
            match byte {
                b'<' => open += 1,
                b'>' if self.byte(self.at + length - 1) == b'-' => {}
                b'>' if open <= 1 => return self.at + length + 1,
                b'>' => open -= 1,
                _ => {}
            }
        }
        self.at
    }

    fn any_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        match self.peek() {
            b'(' => return Ok(Type::Function(Arc::new(self.signature()?))),
            b'!' if self.alias_here().is_some() => return self.through_aliases(Self::any_type),
            b'!' => return self.spelled_once(Self::dialect_symbol).map(Type::Opaque),
            _ => {}
        }
        let opaque = |text: String| Type::Opaque(text.into());
        Ok(match self.word("a type")? {
            "index" => Type::Index,
            "memref" => self.within("<>", Self::memref_type)?,
            "vector" => self.within("<>", Self::vector_type)?,
            "tensor" => self.within("<>", Self::tensor_type)?,
            "complex" => match self.within("<>", Self::ty)? {
                Type::Float(part) => Type::Complex(part),
                part => opaque(format!("complex<{part}>")),
            },
            "tuple" => opaque(format!("tuple<{}>", Listed(&self.list("<>", Self::ty)?))),
            word => match scalar_type(word) {
                Some(scalar) => scalar,
                None => return self.revisit(start, |p| p.expected("a type")),
            },
        })
    }

    /// The text that `skip` passes over, or an earlier one that differs from it only in spaces.
    fn spelled_once(&mut self, skip: impl FnOnce(&mut Self) -> Parsed) -> Parsed<Text> {
        let text = self.expanded(skip)?;
        let mut quoted = false;
        let significant = |&c: &char| {
            quoted ^= c == '"';
            quoted || c != ' '
        };
        let key = text.chars().filter(significant).collect();
        Ok(self.spellings.entry(key).or_insert(text).clone())
    }

    /// `4x?x`. A size is always decimal: `0xf32` is no hexadecimal number here.
    fn shape(&mut self) -> Parsed<Vec<Extent>> {
        let mut shape = Vec::new();
        while self.peek() == b'?' || self.peek().is_ascii_digit() {
            shape.push(if self.eat("?") { None } else { Some(self.size()?) });
            self.times()?;
        }
        Ok(shape)
    }

    fn size(&mut self) -> Parsed<i64> {
        let start = self.at;
        let digits = self.take_to(self.scan(start, |byte| byte.is_ascii_digit()));
        digits.parse().or_else(|_| self.error_at(start, "expected a size that fits in 63 bits"))
    }

    fn times(&mut self) -> Parsed {
        if self.peek() != b'x' {
            return self.expected("`x` after a size");
        }
        self.advance_to(self.at + 1);
        Ok(())
    }

    fn shape_or_unranked(&mut self) -> Parsed<Option<Vec<Extent>>> {
        if self.eat("*") { self.times().map(|()| None) } else { self.shape().map(Some) }
    }

    fn memref_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        let shape = self.shape_or_unranked()?;
        let mut memref = MemRefType { shape, element: self.ty()?, layout: Layout::Identity, space: None };
        while self.eat(",") {
            self.through_aliases(|p| p.layout_or_space(&mut memref))?;
        }
        self.valid(start, memref.into())
    }

    fn layout_or_space(&mut self, memref: &mut MemRefType) -> Parsed {
        if memref.space.is_some() {
            return self.error_at(self.at, "nothing may follow a memref's memory space");
        }
        if self.eat("strided") {
            memref.layout = self.within("<>", Self::strided)?;
        } else if self.sees("affine_map") {
            let map = self.map()?;
            let rank = memref.shape.as_ref().map(|shape| shape.len() as u32);
            // MLIR takes it for the identity whatever symbols it declares.
            let is_identity = rank == Some(map.dims) && map.results == AffineMap::identity(map.dims).results;
            memref.layout = if is_identity { Layout::Identity } else { Layout::Map(map) };
        } else {
            let text = self.spelled_once(Self::skip_attribute)?;
            memref.space = match text.split_once(':').map_or((&*text, "i64"), |(n, ty)| (n.trim(), ty.trim()))
            {
                ("0", _) => None,
                (number, "i64") => Some(Attribute(number.into())),
                (number, ty) if number.parse::<i64>().is_ok() => {
                    Some(Attribute(format!("{number} : {ty}").into()))
                }
                _ => Some(Attribute(text)),
            };
        }
        Ok(())
    }

    fn strided(&mut self) -> Parsed<Layout> {
        let extent = |p: &mut Self| if p.eat("?") { Ok(None) } else { p.integer().map(Some) };
        let strides = self.list("[]", extent)?;
        let offset = if self.eat(",") {
            self.expect_all(&["offset", ":"]).and_then(|()| extent(self))?
        } else {
            Some(0)
        };
        Ok(Layout::Strided { strides, offset })
    }

    fn vector_type(&mut self) -> Parsed<Type> {
        let start = self.at;
        let mut sizes = Vec::new();
        while self.peek() == b'[' || self.peek().is_ascii_digit() {
            let scalable = self.peek() == b'[';
            sizes.push((if scalable { self.within("[]", Self::size)? } else { self.size()? }, scalable));
            self.times()?;
        }
        let (shape, scalable) = sizes.into_iter().unzip();
        let ty = Type::scalable(VectorType { shape, element: self.ty()? }, scalable);
        self.valid(start, ty)
    }

    fn tensor_type(&mut self) -> Parsed<Type> {
        let (start, shape, element) = (self.at, self.shape_or_unranked()?, self.ty()?);
        let encoding =
            if self.eat(",") { Some(Attribute(self.spelled_once(Self::skip_attribute)?)) } else { None };
        self.valid(start, TensorType { shape, element, encoding }.into())
    }

    fn valid(&mut self, start: usize, ty: Type) -> Parsed<Type> {
        ty.fault().map_or(Ok(ty), |fault| self.error_at(start, fault))
    }

    /// `(inputs) -> results`.
    pub fn signature(&mut self) -> Parsed<FunctionType> {
        if self.peek() == b'!' && self.alias_here().is_some() {
            return self.through_aliases(Self::signature);
        }
        let inputs = self.list("()", Self::ty)?;
        self.expect("->")?;
        Ok(FunctionType { inputs, results: self.result_types()? })
    }

    /// One type, or several in parentheses.
    pub fn result_types(&mut self) -> Parsed<Vec<Type>> {
        if self.peek() == b'(' { self.list("()", Self::ty) } else { Ok(vec![self.ty()?]) }
    }
}

fn scalar_type(word: &str) -> Option<Type> {
    let carried = || Type::Opaque(word.into());
    let (kind, width) = word.split_at(word.find(|c: char| c.is_ascii_digit()).unwrap_or(word.len()));
    Some(match (kind, width.parse::<u32>()) {
        ("i", Ok(bits @ 1..=64)) => Type::Int(bits as u8),
        ("si", Ok(bits @ 1..=64)) => Type::Signed(bits as u8),
        ("ui", Ok(bits @ 1..=64)) => Type::Unsigned(bits as u8),
        ("i" | "si" | "ui", Ok(..0x100_0000)) | ("f", Ok(80 | 128)) => carried(),
        _ if word == "none" => carried(),
        _ => Type::Float(FloatType::from_name(word)?),
    })
}
