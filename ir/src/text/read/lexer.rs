//! Tokens. Each method takes one, and the spaces and comments after it.

use std::borrow::Cow;

use super::{Parsed, Parser};
use crate::text::{continues_name, continues_word, starts_word};
use crate::{Position, Text};

impl<'a> Parser<'a> {
    /// The byte at an offset; 0 past the end.
    #[inline]
    pub fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline]
    pub fn scan(&self, from: usize, accept: impl Fn(u8) -> bool) -> usize {
        let mut at = from;
        while self.text.as_bytes().get(at).is_some_and(|&byte| accept(byte)) {
            at += 1;
        }
        at
    }

    /// Ends the current token at `end`, and moves to the next.
    #[inline]
    pub fn advance_to(&mut self, end: usize) {
        let next = end + usize::from(self.byte(end) == b' ');
        (self.end, self.at) = (end, next);
        if matches!(self.byte(next), 0..=b' ' | b'/') {
            self.skip_space();
        }
    }

    fn skip_space(&mut self) {
        loop {
            self.at = self.scan(self.at, |byte| byte == b' ' || matches!(byte, b'\n' | b'\t' | b'\r'));
            if !self.sees("//") {
                return;
            }
            self.at = self.scan(self.at, |byte| byte != b'\n' && byte != b'\r');
        }
    }

    #[inline]
    pub fn take_to(&mut self, end: usize) -> &'a str {
        let token = &self.text[self.at..end];
        self.advance_to(end);
        token
    }

    /// Reads at another place, and comes back.
    pub fn revisit<T>(&mut self, offset: usize, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let here = (self.at, self.end);
        self.at = offset;
        let result = read(self);
        (self.at, self.end) = here;
        result
    }

    /// Counts on from the last offset that was asked for, so that a whole parse stays linear.
    pub fn position(&mut self, offset: usize) -> Position {
        let (from, mut position) = if offset < self.known.0 { (0, self.start) } else { self.known };
        let mut rest = &self.text.as_bytes()[from..offset];
        if let Some(line_end) = rest.iter().rposition(|&byte| byte == b'\n') {
            let lines = 1 + memchr::memchr_iter(b'\n', &rest[..line_end]).count();
            position = Position { line: position.line.wrapping_add(lines as u32), column: 1 };
            rest = &rest[line_end + 1..];
        }
        let columns = if rest.is_ascii() {
            rest.len()
        } else {
            rest.iter().filter(|&byte| byte & 0xc0 != 0x80).count()
        };
        position.column = position.column.wrapping_add(columns as u32);
        self.known = (offset, position);
        position
    }

    #[inline]
    pub fn sees(&self, token: &str) -> bool {
        self.text.as_bytes()[self.at..].starts_with(token.as_bytes())
            && !(starts_word(token.as_bytes()[0]) && continues_word(self.byte(self.at + token.len())))
    }

    /// Takes a keyword or punctuation, if it is next.
    #[inline(always)]
    pub fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.advance_to(self.at + token.len());
        }
        seen
    }

    #[inline(always)]
    pub fn expect(&mut self, token: &str) -> Parsed {
        if self.eat(token) { Ok(()) } else { self.missing(token) }
    }

    #[cold]
    fn missing(&mut self, token: &str) -> Parsed {
        self.expected(&format!("`{token}`"))
    }

    /// Takes several tokens in a row.
    #[inline(always)]
    pub fn expect_all(&mut self, tokens: &[&str]) -> Parsed {
        tokens.iter().try_for_each(|token| match *token.as_bytes() {
            [mark] if mark == self.peek() && !starts_word(mark) => {
                self.advance_to(self.at + 1);
                Ok(())
            }
            _ => self.expect(token),
        })
    }

    pub fn word(&mut self, what: &str) -> Parsed<&'a str> {
        if !starts_word(self.peek()) {
            return self.expected(what);
        }
        Ok(self.take_to(self.scan(self.at, continues_word)))
    }

    /// One of the spellings of an enum, bare or in quotes.
    pub fn spelled<T>(&mut self, what: &str, from_name: impl Fn(&str) -> Option<T>) -> Parsed<T> {
        let start = self.at;
        let name = self.word_or_string(what)?;
        from_name(&name).map_or_else(|| self.revisit(start, |p| p.expected(what)), Ok)
    }

    /// Where the name that follows the `%`, `^`, `#` or `!` at `sigil` ends.
    #[inline]
    pub fn name_end(&self, sigil: usize) -> usize {
        if self.byte(sigil + 1).is_ascii_digit() {
            self.scan(sigil + 1, |byte| byte.is_ascii_digit())
        } else {
            self.scan(sigil + 1, continues_name)
        }
    }

    /// A name, without its sigil.
    #[inline(always)]
    pub fn name(&mut self, sigil: u8, what: &str) -> Parsed<&'a str> {
        let end = self.name_end(self.at);
        if self.peek() != sigil || end == self.at + 1 {
            return self.expected(what);
        }
        self.at += 1;
        Ok(self.take_to(end))
    }

    pub fn symbol(&mut self) -> Parsed<Text> {
        if self.peek() != b'@' {
            return self.expected("a symbol such as `@name`");
        }
        self.at += 1;
        Ok(self.word_or_string("a symbol's name")?.into())
    }

    pub fn word_or_string(&mut self, what: &str) -> Parsed<Cow<'a, str>> {
        if self.peek() == b'"' { self.string() } else { self.word(what).map(Cow::Borrowed) }
    }

    /// Where the string that opens at `quote` ends.
    pub fn string_end(&mut self, quote: usize) -> Parsed<usize> {
        let mut at = quote + 1;
        loop {
            at = self.scan(at, |byte| !matches!(byte, b'"' | b'\\' | b'\n' | b'\r'));
            at += match (self.byte(at), self.byte(at + 1)) {
                (b'"', _) => return Ok(at + 1),
                (b'\\', b'"' | b'\\' | b'n' | b't') => 2,
                (b'\\', high) if high.is_ascii_hexdigit() && self.byte(at + 2).is_ascii_hexdigit() => 3,
                (b'\\', _) => return self.error_at(at, "unknown escape in a string"),
                _ => return self.error_at(quote, "this string is not closed on its line"),
            };
        }
    }

    /// A string, with its escapes resolved.
    pub fn string(&mut self) -> Parsed<Cow<'a, str>> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let end = self.string_end(self.at)?;
        let quoted = self.take_to(end);
        let body = &quoted[1..quoted.len() - 1];
        Ok(if body.contains('\\') { unescape(body.as_bytes()).into() } else { body.into() })
    }

    pub fn text(&mut self) -> Parsed<Text> {
        self.string().map(Text::from)
    }

    /// Where the number that starts here ends, and whether it has a point.
    pub fn number_end(&self) -> (usize, bool) {
        let digits = |from| self.scan(from, |byte| byte.is_ascii_digit());
        if self.sees("0x") && self.byte(self.at + 2).is_ascii_hexdigit() {
            return (self.scan(self.at + 2, |byte| byte.is_ascii_hexdigit()), false);
        }
        let whole = digits(self.at);
        if whole == self.at || self.byte(whole) != b'.' {
            return (whole, false);
        }
        let fraction = digits(whole + 1);
        let exponent = fraction + 1 + usize::from(matches!(self.byte(fraction + 1), b'+' | b'-'));
        let has_exponent = matches!(self.byte(fraction), b'e' | b'E') && self.byte(exponent).is_ascii_digit();
        (if has_exponent { digits(exponent) } else { fraction }, true)
    }

    pub fn unsigned(&mut self) -> Parsed<u64> {
        let start = self.at;
        let (end, has_point) = self.number_end();
        if end == start || has_point {
            return self.expected("an integer");
        }
        let digits = self.take_to(end);
        let value =
            digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
        value.or_else(|_| self.error_at(start, "this integer does not fit in 64 bits"))
    }

    /// A signed integer that fits in `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let start = self.at;
        let sign = if self.eat("-") { -1 } else { 1 };
        T::try_from(sign * i128::from(self.unsigned()?))
            .or_else(|_| self.error_at(start, "this integer is out of range"))
    }

    /// `item, item, ...`: at least one.
    #[inline]
    pub fn commas(&mut self, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        loop {
            item(self)?;
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// Any number of items between two brackets, which are given as `"[]"`.
    #[inline]
    pub fn each(&mut self, brackets: &str, item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        let (open, close) = brackets.split_at(1);
        self.expect(open)?;
        if !self.sees(close) {
            self.commas(item)?;
        }
        self.expect(close)
    }

    /// As [`Parser::each`], and collects the items.
    pub fn list<T>(
        &mut self,
        brackets: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.each(brackets, |p| item(p).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// One item between two brackets.
    pub fn within<T>(&mut self, brackets: &str, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let (open, close) = brackets.split_at(1);
        self.expect(open)?;
        let item = item(self)?;
        self.expect(close)?;
        Ok(item)
    }
}

/// The byte that two hexadecimal digits spell.
pub(crate) fn hex_byte(high: u8, low: u8) -> Option<u8> {
    let digit = |byte| char::from(byte).to_digit(16);
    Some((digit(high)? << 4 | digit(low)?) as u8)
}

fn unescape(mut body: &[u8]) -> String {
    let mut bytes = Vec::with_capacity(body.len());
    loop {
        let (byte, length) = match *body {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', quoted @ (b'"' | b'\\'), ..] => (quoted, 2),
            [b'\\', high, low, ..] => (hex_byte(high, low).unwrap_or_default(), 3),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        body = &body[length..];
    }
}
