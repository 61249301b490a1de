//! The small things that `put!` prints.

use std::fmt::{self, Write};

use super::Printer;
use crate::text::{continues_word, starts_word};
use crate::{Attribute, BlockId, Extent, Text, Type, Value};

pub(crate) trait Piece {
    fn print(&self, printer: &mut Printer<'_>);
}

/// Implements [`Piece`] for each `[generics] type => |value, printer| expression`.
macro_rules! pieces {
    ($([$($generics:tt)*] $ty:ty => |$value:pat_param, $printer:ident| $print:expr,)*) => {$(
        impl<$($generics)*> Piece for $ty {
            #[inline]
            fn print(&self, $printer: &mut Printer<'_>) {
                let $value = self;
                $print;
            }
        }
    )*};
}

pieces! {
    [T: Piece + ?Sized] &T => |piece, printer| (**piece).print(printer),
    [] str => |text, printer| match *text.as_bytes() {
        [] => {}
        [byte @ ..0x80] => printer.out.push(byte.into()),
        _ => printer.out.push_str(text),
    },
    [] u64 => |number, printer| printer.out.push_str(itoa::Buffer::new().format(*number)),
    [] i64 => |number, printer| printer.out.push_str(itoa::Buffer::new().format(*number)),
    [] u32 => |number, printer| u64::from(*number).print(printer),
    [] usize => |number, printer| (*number as u64).print(printer),
    [] bool => |truth, printer| put!(printer, if *truth { "true" } else { "false" }),
    [] Extent => |extent, printer| if let Some(size) = extent { size.print(printer) } else { "?".print(printer) },
    [] BlockId => |BlockId(block), printer| put!(printer, "^bb", block),
    [] Type => |ty, printer| printer.ty(ty),
    // A slice is its items with commas between them, and a vector is that in square brackets.
    [T: Piece] [T] => |items, printer| printer.separated(items, |printer, item| item.print(printer)),
    [T: Piece] Vec<T> => |items, printer| put!(printer, "[", items[..], "]"),
    [] (Text, Attribute) => |(name, Attribute(value)), printer| match &**value {
        "unit" => put!(printer, Word(name)),
        value => put!(printer, Word(name), " = ", value),
    },
    [] TypeOf => |TypeOf(value), printer| match printer.names.values {
        values if value.index() < values.len() => printer.ty(values.ty(*value)),
        _ => put!(printer, "<<no such value>>"),
    },
    [] TypesOf<'_> => |TypesOf(values), printer| printer.separated(*values, |printer, &value| TypeOf(value).print(printer)),
    [] Quoted<'_> => |quoted, printer| format_args!("{quoted}").print(printer),
    [] Word<'_> => |word, printer| format_args!("{word}").print(printer),
    // Writing to a string cannot fail.
    [] fmt::Arguments<'_> => |arguments, printer| _ = printer.out.write_fmt(*arguments),
}

pub(crate) struct TypeOf(pub Value);

pub(crate) struct TypesOf<'v>(pub &'v [Value]);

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
