//! The syntax of all that ops are made of. The dialects build the syntax of ops from it.

#[macro_use]
mod write;
mod read;

pub use read::Limits;
pub(crate) use read::{Argument, Entry, Parsed, Parser};
pub(crate) use write::{AliasNames, Listed, Mode, Piece, Printer, Quoted, TypeOf, TypesOf, Word};

use crate::{AffineExpr, AffineMap, Value};

#[inline]
pub(crate) fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

/// A table of the bytes that may continue a word, and `more`.
const fn word_bytes(more: u8) -> [bool; 256] {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.') || byte == more;
        byte += 1;
    }
    table
}

#[inline]
pub(crate) fn continues_word(byte: u8) -> bool {
    (const { &word_bytes(b'_') })[usize::from(byte)]
}

/// The names of values, blocks and aliases may also hold `-`, as in `%c-1_i8`.
#[inline]
pub(crate) fn continues_name(byte: u8) -> bool {
    (const { &word_bytes(b'-') })[usize::from(byte)]
}

/// Whether writing the operands into the map, as in `%a[%i + 1, %j]`, and reading that back gives
/// the same map and operands: each is used, is distinct, and first appears in its turn.
pub(crate) fn survives_inlining(map: &AffineMap, operands: &[Value]) -> bool {
    let (mut dims, mut symbols, mut in_turn) = (0, 0, true);
    for result in map.results.iter() {
        result.for_each_leaf(&mut |leaf| {
            let (seen, position) = match *leaf {
                AffineExpr::Dim(position) => (&mut dims, position),
                AffineExpr::Symbol(position) => (&mut symbols, position),
                _ => return,
            };
            in_turn &= position <= *seen;
            *seen += u32::from(position == *seen);
        });
    }
    let mut distinct = operands.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    in_turn && (dims, symbols) == (map.dims, map.symbols) && distinct.len() == operands.len()
}
