//! The small things that `put!` prints.

use std::fmt::{self, Write};

use super::Printer;
use crate::text::{continues_word, starts_word};
use crate::{Attribute, BlockId, Extent, Text, Value};

pub(crate) trait Piece {
    fn print(&self, printer: &mut Printer<'_>);
}

impl<T: Piece + ?Sized> Piece for &T {
    #[inline]
    fn print(&self, printer: &mut Printer<'_>) {
        (**self).print(printer);
    }
}

impl Piece for str {
    #[inline]
    fn print(&self, printer: &mut Printer<'_>) {
        printer.out.push_str(self);
    }
}

impl Piece for u64 {
    fn print(&self, printer: &mut Printer<'_>) {
        if *self >= 10 {
            (self / 10).print(printer);
        }
        printer.out.push(char::from(b'0' + (self % 10) as u8));
    }
}

impl Piece for i64 {
    fn print(&self, printer: &mut Printer<'_>) {
        put!(printer, if *self < 0 { "-" } else { "" }, self.unsigned_abs());
    }
}

impl Piece for u32 {
    fn print(&self, printer: &mut Printer<'_>) {
        u64::from(*self).print(printer);
    }
}

impl Piece for usize {
    fn print(&self, printer: &mut Printer<'_>) {
        (*self as u64).print(printer);
    }
}

impl Piece for bool {
    fn print(&self, printer: &mut Printer<'_>) {
        put!(printer, if *self { "true" } else { "false" });
    }
}

impl Piece for Extent {
    fn print(&self, printer: &mut Printer<'_>) {
        match self {
            Some(extent) => extent.print(printer),
            None => "?".print(printer),
        }
    }
}

impl Piece for BlockId {
    fn print(&self, printer: &mut Printer<'_>) {
        put!(printer, "^bb", self.0);
    }
}

/// A slice is its items with commas between them.
impl<T: Piece> Piece for [T] {
    fn print(&self, printer: &mut Printer<'_>) {
        printer.separated(self, |printer, item| item.print(printer));
    }
}

/// A vector is a list in square brackets.
impl<T: Piece> Piece for Vec<T> {
    fn print(&self, printer: &mut Printer<'_>) {
        put!(printer, "[", self[..], "]");
    }
}

/// An entry of a dictionary.
impl Piece for (Text, Attribute) {
    fn print(&self, printer: &mut Printer<'_>) {
        put!(printer, Word(&self.0));
        if &*self.1.0 != "unit" {
            put!(printer, " = ", *self.1.0);
        }
    }
}

pub(crate) struct TypeOf(pub Value);

impl Piece for TypeOf {
    fn print(&self, printer: &mut Printer<'_>) {
        let values = printer.names.values;
        if self.0.index() < values.len() {
            printer.ty(values.ty(self.0))
        } else {
            put!(printer, "<<no such value>>")
        }
    }
}

pub(crate) struct TypesOf<'v>(pub &'v [Value]);

impl Piece for TypesOf<'_> {
    fn print(&self, printer: &mut Printer<'_>) {
        printer.separated(self.0, |printer, &value| TypeOf(value).print(printer));
    }
}

/// A string in quotes.
pub(crate) struct Quoted<'t>(pub &'t str);

/// A name, in quotes unless it is a bare word.
pub(crate) struct Word<'t>(pub &'t str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for byte in self.0.bytes() {
            match byte {
                b'\\' => f.write_str("\\\\")?,
                b' '..=b'~' if byte != b'"' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    }
}

impl fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare = self.0.bytes().next().is_some_and(starts_word) && self.0.bytes().all(continues_word);
        if is_bare { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}

impl Piece for Quoted<'_> {
    fn print(&self, printer: &mut Printer<'_>) {
        format_args!("{self}").print(printer);
    }
}

impl Piece for Word<'_> {
    fn print(&self, printer: &mut Printer<'_>) {
        format_args!("{self}").print(printer);
    }
}

impl Piece for fmt::Arguments<'_> {
    fn print(&self, printer: &mut Printer<'_>) {
        // Writing to a string cannot fail.
        let _ = printer.out.write_fmt(*self);
    }
}

/// Items with commas between them, for messages.
pub(crate) struct Listed<'i, T>(pub &'i [T]);

impl<T: fmt::Display> fmt::Display for Listed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(place, item)| write!(f, "{}{item}", if place > 0 { ", " } else { "" }))
    }
}
