//! The attributes of calls and unknown ops, in a form that does not depend on how they were spelled.

use std::hash::BuildHasher;
use std::sync::Arc;

use affirun_ir::{FloatType, FuncOp, Module, Op, OpKind, Text};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::OpId;

/// An alias with a longer form than this stands for its digest, since aliases of aliases can double at each step.
const LONGEST_ALIAS: usize = 1024;

/// The attributes and properties of one op.
#[derive(Clone, Debug, Default)]
pub(crate) struct CallAttributes(Option<Arc<[(Text, AttributeValue)]>>);

#[derive(Debug)]
pub(crate) struct AttributeValue {
    pub written: Text,
    /// Values that have the same are equal.
    pub canonical: String,
    /// Whether all spellings of this value have the same canonical form, as those of a number, a string, a symbol
    /// and an array of such do.
    pub has_one_form: bool,
}

impl CallAttributes {
    fn entries(&self) -> impl Iterator<Item = &(Text, AttributeValue)> {
        self.0.as_deref().unwrap_or_default().iter()
    }

    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.entries().map(|entry| &entry.0)
    }

    pub fn get(&self, name: &Text) -> Option<&AttributeValue> {
        self.entries().find(|entry| entry.0 == *name).map(|entry| &entry.1)
    }
}

/// The attributes of each call and unknown op that has any.
pub(crate) fn of_calls<'m>(
    module: &Module,
    ops: impl Iterator<Item = &'m Op>,
) -> FxHashMap<OpId, CallAttributes> {
    let (mut found, aliases) = (FxHashMap::default(), std::cell::LazyCell::new(|| Aliases::of(module)));
    for (id, op) in (0..).zip(ops) {
        let properties = match &op.kind {
            OpKind::Unknown(unknown) => &unknown.properties[..],
            OpKind::Call(FuncOp::Call(_) | FuncOp::CallIndirect) => &[],
            _ => continue,
        };
        if !properties.is_empty() || !op.attributes.is_empty() {
            let all = properties.iter().chain(&op.attributes);
            let all = all.map(|(name, value)| (name.clone(), aliases.value(&value.0)));
            found.insert(OpId(id), CallAttributes(Some(all.collect())));
        }
    }
    found
}

#[derive(Default)]
struct Aliases<'m>(FxHashMap<&'m str, AttributeValue>);

impl<'m> Aliases<'m> {
    fn of(module: &'m Module) -> Self {
        let mut aliases = Self::default();
        for alias in &module.aliases {
            let mut value = aliases.value(&alias.definition);
            if value.canonical.len() > LONGEST_ALIAS {
                value.canonical = format!("#{:x} ", FxBuildHasher.hash_one(&value.canonical));
                value.has_one_form = false;
            }
            aliases.0.insert(&alias.name, value);
        }
        aliases
    }

    fn value(&self, written: &Text) -> AttributeValue {
        let tokens = tokens(written);
        let (mut canonical, mut has_one_form) = (String::new(), true);
        // The type of the numbers in the `array<type: ...>` that is open.
        let (mut rest, mut element) = (&tokens[..], None);
        while let Some(&first) = rest.first() {
            let (taken, form) = match *rest {
                ["array", "<", ty, ..] => (3, Some(format!("array<{}", element.insert(ty)))),
                [">", ..] if element.take().is_some() => (1, Some(first.into())),
                ["[" | "]" | "," | ":" | "unit", ..] => (1, Some(first.into())),
                ["true" | "false", ..] => (1, number(if first == "true" { "1" } else { "0" }, Some("i1"))),
                [_, ..] if first.starts_with('"') => (1, Some(format!("{:?}", unquoted(first)))),
                ["@", name, ..] => (2, Some(format!("@{:?}", unquoted(name)))),
                [_, ":", ty, ..] if let Some(form) = number(first, Some(ty)) => (3, Some(form)),
                _ => (1, number(first, element)),
            };
            match (form, self.0.get(first).filter(|_| rest.get(1) != Some(&"<"))) {
                (Some(form), _) => canonical.extend([&form, " "]),
                (None, Some(alias)) => {
                    canonical += &alias.canonical;
                    has_one_form &= alias.has_one_form;
                }
                (None, None) => {
                    canonical.extend([first, " "]);
                    has_one_form = false;
                }
            }
            rest = &rest[taken..];
        }
        AttributeValue { written: written.clone(), canonical, has_one_form }
    }
}

/// Strings, numbers with their signs, words, and single characters.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let is_number = text.strip_prefix('-').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit());
        let in_word = |c: char| c.is_alphanumeric() || "_.$".contains(c);
        let (mut last, mut is_escaped, mut is_closed) = (first, false, false);
        let mut goes_on = |c: char| match std::mem::replace(&mut last, c) {
            _ if first == '"' => {
                let was_closed = std::mem::replace(&mut is_closed, c == '"' && !is_escaped);
                is_escaped = c == '\\' && !is_escaped;
                !was_closed
            }
            'e' | 'E' if is_number && "+-".contains(c) => true,
            _ => (is_number || in_word(first) || "#!".contains(first)) && in_word(c),
        };
        let end = text.char_indices().skip(1).find(|&(_, c)| !goes_on(c)).map_or(text.len(), |(at, _)| at);
        tokens.extend((!first.is_whitespace()).then(|| &text[..end]));
        text = &text[end..];
    }
    tokens
}

/// The bits and the type of a number, if it is one of a type that is known here.
fn number(text: &str, ty: Option<&str>) -> Option<String> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let whole = digits.strip_prefix("0x").map_or(digits.parse(), |digits| i128::from_str_radix(digits, 16));
    let float = |float: FloatType| match whole {
        Ok(bits) => Some(bits),
        Err(_) => Some(float.encode(text.parse().ok().filter(|_| text.contains('.'))?).into()),
    };
    let ty = ty.unwrap_or(if whole.is_ok() { "i64" } else { "f64" });
    let bits = match FloatType::from_name(ty) {
        Some(format) => float(format)?,
        None => {
            let width =
                if ty == "index" { "64" } else { ty.trim_start_matches(['s', 'u']).strip_prefix('i')? };
            (sign * whole.ok()?) & ((1 << width.parse().ok().filter(|&width: &u32| width <= 64)?) - 1)
        }
    };
    Some(format!("{bits}:{ty}"))
}

/// The bytes that a string or a bare name stands for.
fn unquoted(text: &str) -> Vec<u8> {
    let mut rest = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text).as_bytes();
    let hexadecimal = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let mut bytes = Vec::new();
    while let Some(&first) = rest.first() {
        let (taken, byte) = match *rest {
            [b'\\', b'n', ..] => (2, b'\n'),
            [b'\\', b't', ..] => (2, b'\t'),
            [b'\\', high, low, ..] if let Some(byte) = hexadecimal(&[high, low]) => (3, byte),
            [b'\\', escaped, ..] => (2, escaped),
            _ => (1, first),
        };
        bytes.push(byte);
        rest = &rest[taken..];
    }
    bytes
}
