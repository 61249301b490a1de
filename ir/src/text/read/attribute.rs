//! Attributes that are kept as text, aliases and locations.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::{Parsed, Parser};
use crate::{Attribute, Attributes, Limit, Text};

/// An entry of a dictionary, whose value has only been skipped.
pub(crate) struct Entry<'a> {
    pub name: Cow<'a, str>,
    /// The span of the value; empty for a name that stands alone.
    pub span: (usize, usize),
    /// Whether it stood in `<{...}>`.
    pub is_property: bool,
}

impl<'a> Parser<'a> {
    fn alias_at(&self, offset: usize) -> Option<(&'a str, (usize, usize))> {
        if !matches!(self.byte(offset), b'#' | b'!') {
            return None;
        }
        let end = self.name_end(offset);
        let name = &self.text[offset..end];
        self.aliases.get(name).filter(|_| self.byte(end) != b'<').map(|&span| (name, span))
    }

    /// The alias that is next, and the span of its definition.
    pub fn alias_here(&self) -> Option<(&'a str, (usize, usize))> {
        self.alias_at(self.at)
    }

    pub fn charge_alias(&mut self, bytes: usize) -> Parsed {
        self.alias_bytes += bytes;
        if self.alias_bytes > self.limits.alias_bytes { self.past_limit(Limit::AliasBytes) } else { Ok(()) }
    }

    /// Reads what is next or, if that is an alias, what it stands for.
    pub fn through_aliases<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mut definition = self.at;
        while let Some((_, (start, end))) = self.alias_at(definition) {
            self.charge_alias(end - start)?;
            definition = start;
        }
        if definition == self.at {
            return read(self);
        }
        self.advance_to(self.name_end(self.at));
        self.revisit(definition, read)
    }

    pub fn undefined_alias_or<T>(&mut self, what: &str) -> Parsed<T> {
        if self.peek() == b'#' {
            self.revisit(self.at, Self::dialect_symbol)?;
        }
        self.expected(what)
    }

    /// `#dialect.name<...>`, `!dialect<...>` or an alias.
    pub fn dialect_symbol(&mut self) -> Parsed {
        let start = self.at;
        self.name(self.peek(), "a name")?;
        let name = &self.text[start..self.end];
        if self.byte(self.end) == b'<' {
            self.skip_brackets()
        } else if name.contains('.') || self.aliases.contains_key(name) {
            Ok(())
        } else {
            self.error_at(start, format!("the alias `{name}` is not defined"))
        }
    }

    /// Skips from an opening bracket to its match.
    pub fn skip_brackets(&mut self) -> Parsed {
        let (mut closers, mut at) = (Vec::new(), self.at);
        loop {
            match self.byte(at) {
                _ if at >= self.text.len() => return self.error_at(self.at, "this bracket is not closed"),
                b'"' => at = self.string_end(at)? - 1,
                b'-' if self.byte(at + 1) == b'>' => at += 1,
                b'/' if self.byte(at + 1) == b'/' => {
                    at = self.scan(at, |byte| byte != b'\n' && byte != b'\r')
                }
                // The relations of an integer set are no brackets.
                b'<' | b'>' if self.byte(at + 1) == b'=' && closers.last() == Some(&b')') => {}
                b'(' => closers.push(b')'),
                open @ (b'<' | b'[' | b'{') => closers.push(open + 2),
                close @ (b'>' | b']' | b'}' | b')') if closers.pop() != Some(close) => {
                    return self.error_at(at, format!("this `{}` matches no bracket", char::from(close)));
                }
                _ => {}
            }
            at += 1;
            if closers.is_empty() {
                self.advance_to(at);
                return Ok(());
            }
        }
    }

    pub fn skip_attribute(&mut self) -> Parsed {
        self.nested(|p| {
            if p.skip_untyped_attribute()? && p.eat(":") {
                p.ty()?;
            }
            Ok(())
        })
    }

    /// Skips an attribute up to its `: type`, and says whether it may have one.
    pub fn skip_untyped_attribute(&mut self) -> Parsed<bool> {
        let bracketed = |p: &mut Self, open| if p.sees(open) { p.skip_brackets() } else { p.expect(open) };
        match self.peek() {
            b'"' => return self.string().map(|_| true),
            b'#' => return self.dialect_symbol().map(|()| true),
            b'-' | b'0'..=b'9' => {
                self.eat("-");
                let (end, _) = self.number_end();
                return if self.take_to(end).is_empty() { self.expected("a number") } else { Ok(true) };
            }
            b'[' => self.each("[]", Self::skip_attribute)?,
            b'{' => self.dictionary(&mut Vec::new(), false)?,
            b'@' => while self.symbol().map(|_| self.eat("::"))? {},
            _ if self.eat("true") || self.eat("false") || self.eat("unit") => {}
            _ if self.eat("dense") || self.eat("dense_resource") || self.eat("sparse") => {
                return bracketed(self, "<").map(|()| true);
            }
            _ if self.eat("array") || self.eat("strided") => bracketed(self, "<")?,
            _ if self.eat("distinct") => bracketed(self, "[").and_then(|()| bracketed(self, "<"))?,
            _ if self.sees("affine_map") => drop(self.map()?),
            _ if self.sees("affine_set") => drop(self.set()?),
            _ if self.sees("loc") => drop(self.location()?),
            b'(' | b'!' | b'a'..=b'z' => drop(self.ty()?),
            _ => return self.expected("an attribute"),
        }
        Ok(false)
    }

    /// `{name = value, name}`, if that is next.
    #[inline]
    pub fn optional_dictionary(&mut self, entries: &mut Vec<Entry<'a>>) -> Parsed {
        if self.peek() == b'{' && !self.sees("{-#") { self.dictionary(entries, false) } else { Ok(()) }
    }

    pub fn dictionary(&mut self, entries: &mut Vec<Entry<'a>>, is_property: bool) -> Parsed {
        let mut seen = FxHashSet::default();
        self.each("{}", |p| {
            let start = p.at;
            let name = p.word_or_string("an attribute's name")?;
            if name.is_empty() || !seen.insert(name.clone()) {
                return p.error_at(start, format!("the attribute name {name:?} is empty or given twice"));
            }
            let span = if p.eat("=") { p.span(Self::skip_attribute)? } else { (start, start) };
            entries.push(Entry { name, span, is_property });
            Ok(())
        })
    }

    /// A dictionary that is only kept, if one is next.
    pub fn kept_dictionary(&mut self) -> Parsed<Attributes> {
        let mut entries = Vec::new();
        self.optional_dictionary(&mut entries)?;
        self.keep(entries)
    }

    pub fn keep(&mut self, entries: Vec<Entry<'a>>) -> Parsed<Attributes> {
        let mut keep = |Entry { name, span, .. }| {
            let text = if span.0 == span.1 { "unit".into() } else { self.text_of(span)? };
            Ok((name.into(), Attribute(text)))
        };
        entries.into_iter().map(&mut keep).collect()
    }

    pub fn span(&mut self, skip: impl FnOnce(&mut Self) -> Parsed) -> Parsed<(usize, usize)> {
        let start = self.at;
        skip(self)?;
        Ok((start, self.end))
    }

    /// The text of a span, on one line and without comments.
    pub fn text_of(&mut self, span: (usize, usize)) -> Parsed<Text> {
        let text = &self.text[span.0..span.1];
        if !text.contains(['\n', '\r']) {
            return Ok(text.into());
        }
        let mut tidy = String::new();
        self.copy(span, false, &mut tidy)?;
        Ok(tidy.into())
    }

    /// The text that `skip` passes over, with aliases replaced, so that it can be compared.
    pub fn expanded(&mut self, skip: impl FnOnce(&mut Self) -> Parsed) -> Parsed<Text> {
        let (span, mut text) = (self.span(skip)?, String::new());
        self.copy(span, true, &mut text)?;
        Ok(text.into())
    }

    fn copy(&mut self, (start, end): (usize, usize), expand: bool, out: &mut String) -> Parsed {
        self.revisit(start, |p| {
            while p.at < end {
                let alias = p.alias_here().filter(|_| expand);
                // Only a location may be defined after its use.
                if let Some((name, _)) =
                    alias.filter(|(_, span)| span.1 > start && !p.text[span.0..].starts_with("loc"))
                {
                    return p
                        .error_at(p.at, format!("the alias `{name}` is used before its definition ends"));
                } else if let Some((_, span)) = alias.filter(|(_, span)| span.1 <= start) {
                    p.charge_alias(span.1 - span.0)?;
                    p.nested(|p| p.copy(span, true, out))?;
                    p.advance_to(p.name_end(p.at));
                } else {
                    let next = if p.peek() == b'"' {
                        p.string_end(p.at)?
                    } else {
                        p.text.ceil_char_boundary(p.at + 1)
                    };
                    out.push_str(p.take_to(next));
                }
                if p.end < p.at && p.at < end {
                    out.push(' ');
                }
            }
            Ok(())
        })
    }

    /// What stands inside `loc(...)`, if that is next.
    #[inline(always)]
    pub fn location(&mut self) -> Parsed<Option<Text>> {
        if self.eat("loc") { self.location_text() } else { Ok(None) }
    }

    fn location_text(&mut self) -> Parsed<Option<Text>> {
        let span = self.within("()", |p| p.span(Self::skip_location))?;
        self.text_of(span).map(Some)
    }

    fn skip_location(&mut self) -> Parsed {
        self.nested(|p| match p.peek() {
            b'#' => {
                let (start, end) = (p.at, p.name_end(p.at));
                if p.byte(end) == b'<' || p.text[start..end].contains('.') {
                    return p.dialect_symbol();
                }
                let name = p.take_to(end);
                p.location_aliases.entry(name).or_insert(start);
                Ok(())
            }
            b'"' => p.skip_named_location(),
            _ if p.eat("unknown") => Ok(()),
            _ if p.eat("callsite") => p.within("()", |p| {
                p.skip_location()?;
                p.expect("at")?;
                p.skip_location()
            }),
            _ if p.eat("fused") => {
                if p.peek() == b'<' {
                    p.within("<>", Self::skip_attribute)?;
                }
                p.each("[]", Self::skip_location)
            }
            _ => p.expected("a location"),
        })
    }

    /// `"file":1:2 to 3:4`, or `"name"(location)`.
    fn skip_named_location(&mut self) -> Parsed {
        self.string()?;
        if self.peek() == b'(' {
            return self.within("()", Self::skip_location);
        }
        while self.eat(":") || self.eat("to") {
            if self.peek() != b':' {
                self.unsigned()?;
            }
        }
        Ok(())
    }
}
