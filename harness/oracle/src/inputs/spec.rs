//! What `--arg N=SPEC` says about one argument.

use std::path::PathBuf;
use std::str::FromStr;

use super::{InputError, Pattern};

/// A request for an argument's value, such as `3`, `iota`, `8x16:random` or `weights.npy`.
///
/// What it leaves open is made up. The whole grammar is `[SHAPE[/STRIDES][+OFFSET]:]CONTENTS`.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    pub(super) shape: Option<Vec<i64>>,
    pub(super) strides: Option<Vec<i64>>,
    pub(super) offset: Option<i64>,
    pub(super) contents: Contents,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Contents {
    /// Kept as text, since its bits depend on the argument's type.
    Number(String),
    Pattern(Pattern),
    File(PathBuf),
    /// The allocation of an earlier argument.
    Shared(usize),
}

impl FromStr for Spec {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let laid_out = text.split_once(':').and_then(|(layout, contents)| {
            let (layout, offset) = match layout.split_once('+') {
                Some((layout, offset)) => (layout, Some(offset.parse().ok()?)),
                None => (layout, None),
            };
            let (shape, strides) = match layout.split_once('/') {
                Some((shape, strides)) => (shape, Some(list(strides)?)),
                None => (layout, None),
            };
            Some(Self { shape: Some(list(shape)?), strides, offset, contents: parse_contents(contents)? })
        });
        let plain =
            || Some(Self { shape: None, strides: None, offset: None, contents: parse_contents(text)? });
        laid_out.or_else(plain).ok_or_else(|| InputError::Syntax(text.into()))
    }
}

fn list(text: &str) -> Option<Vec<i64>> {
    if text.is_empty() { Some(Vec::new()) } else { text.split('x').map(|size| size.parse().ok()).collect() }
}

fn parse_contents(text: &str) -> Option<Contents> {
    if text.to_ascii_lowercase().ends_with(".npy") {
        return Some(Contents::File(text.into()));
    }
    if let Some(argument) = text.strip_prefix("arg") {
        return argument.parse().ok().map(Contents::Shared);
    }
    let hexadecimal = text.strip_prefix("0x").is_some_and(|digits| u64::from_str_radix(digits, 16).is_ok());
    if hexadecimal || matches!(text, "true" | "false") || text.parse::<f64>().is_ok() {
        return Some(Contents::Number(text.into()));
    }
    Pattern::from_name(text).map(Contents::Pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_comes_before_the_contents() {
        let spec: Spec = "8x16/32x2+3:1..4".parse().unwrap();
        assert_eq!((spec.shape, spec.strides, spec.offset), (Some(vec![8, 16]), Some(vec![32, 2]), Some(3)));
        assert_eq!(spec.contents, Contents::Pattern(Pattern::Range(1, 4)));
    }

    #[test]
    fn a_path_may_hold_a_colon() {
        let spec: Spec = r"C:\data\a.npy".parse().unwrap();
        assert_eq!((spec.shape, spec.contents), (None, Contents::File(r"C:\data\a.npy".into())));
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "rnd", "8x:iota", "4..4", "8x16:", "1,5"] {
            assert!(text.parse::<Spec>().is_err(), "{text}");
        }
    }
}
