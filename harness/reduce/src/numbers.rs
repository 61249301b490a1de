//! Edits to the whole numbers of a module, made in its text.
//!
//! A size stands in types, slices, paddings, bounds, constants and attributes, also those of ops that we do not
//! know. The text is the one place in which all of them can be changed in step.

use std::collections::BTreeSet;
use std::ops::Range;

use affirun_ir::Module;

use crate::tree;

/// The whole numbers in a text that are no part of a name, a float or a string, and whether each is a type's size.
fn numbers(text: &str) -> Vec<(Range<usize>, i64, bool)> {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.%#^@!$".contains(letter);
    let (mut found, mut at, mut is_quoted) = (Vec::new(), 0, false);
    for piece in text.split_inclusive(|letter| !is_in_word(letter)) {
        let word = piece.trim_end_matches(|letter| !is_in_word(letter));
        let is_bits = word.starts_with("0x") && !text[..at].ends_with('<');
        let mut start = at;
        // In `4x8xf32`, and in the `x8xf32` that follows a `?`.
        for part in word.split('x').take_while(|_| !is_quoted && !is_bits) {
            match part.parse() {
                Ok(number) => found.push((start..start + part.len(), number, part != word)),
                Err(_) if part.is_empty() => {}
                Err(_) => break,
            }
            start += part.len() + 1;
        }
        is_quoted ^= piece.ends_with('"');
        at += piece.len();
    }
    found
}

/// The sizes that stand in the module's types, the largest first.
pub(crate) fn sizes(module: &Module) -> Vec<i64> {
    let sizes = numbers(&module.to_string()).into_iter().filter(|&(.., is_size)| is_size);
    sizes.map(|(_, size, _)| size).collect::<BTreeSet<_>>().into_iter().rev().collect()
}

/// The module with other numbers, if that is well formed. Its ops keep their ids.
pub(crate) fn change(module: &Module, change: impl Fn(i64) -> i64) -> Option<Module> {
    let (old, mut text, mut end) = (module.to_string(), String::new(), 0);
    for (range, number, _) in numbers(&old) {
        text.extend([&old[end..range.start], &change(number).to_string()]);
        end = range.end;
    }
    respelt(module, &(text + &old[end..]))
}

/// The module that `text` spells, with the ids of the ops of `module`.
pub(crate) fn respelt(module: &Module, text: &str) -> Option<Module> {
    let mut changed = affirun_ir::parse(text).ok()?;
    let mut ids = Vec::new();
    tree::each_op(module, &mut |op| ids.push(op.position));
    let mut ids = ids.into_iter();
    tree::each_op_mut(&mut changed, &mut |op| op.position = ids.next().unwrap_or_default());
    Some(changed)
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_floats_bits_and_strings_hold_no_number() {
        let text = r#"%c8 = "a.8"(%8) {n = [8, -9], s = "7 x", f = 6.5, b = 0x7F} : tensor<3x?x5xf32>"#;
        let found: Vec<_> =
            super::numbers(text).into_iter().map(|(at, _, is_size)| (&text[at], is_size)).collect();
        assert_eq!(found, [("8", false), ("9", false), ("3", true), ("5", true)]);
    }
}
