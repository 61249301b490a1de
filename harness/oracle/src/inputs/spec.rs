//! What `--arg N=SPEC` says about one argument.

use std::path::PathBuf;
use std::str::FromStr;

use super::{InputError, Pattern};

/// A request for an argument's value, such as `3`, `iota`, `8x16:random` or `weights.npy`.
///
/// What it leaves open is made up. The whole grammar is `[SHAPE[/STRIDES][+OFFSET]:]CONTENTS[,POSITION=NUMBER]...`.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    pub(super) shape: Option<Vec<i64>>,
    pub(super) strides: Option<Vec<i64>>,
    pub(super) offset: Option<i64>,
    pub(super) contents: Contents,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Contents {
    /// One number, or any of several in each cell. They are text, since their bits depend on the type.
    Numbers(Vec<String>),
    Pattern(Pattern),
    File(PathBuf),
    /// The allocation of an earlier argument.
    Shared(usize),
    /// Other contents, but for the number at each of some positions.
    Except(Box<Self>, Vec<(i64, String)>),
}

impl Spec {
    pub(crate) fn random(shape: &[i64]) -> Self {
        Self {
            shape: Some(shape.into()),
            strides: None,
            offset: None,
            contents: Contents::Pattern(Pattern::Random),
        }
    }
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
    if let Some((base, cells)) = text.split_once(',') {
        let cell = |text: &str| {
            let (position, number) = text.split_once('=').filter(|(_, number)| is_number(number))?;
            Some((position.parse().ok()?, number.into()))
        };
        let base = parse_contents(base).filter(|base| !matches!(base, Contents::Shared(_)))?;
        return Some(Contents::Except(base.into(), cells.split(',').map(cell).collect::<Option<_>>()?));
    }
    if let Some(argument) = text.strip_prefix("arg") {
        return argument.parse().ok().map(Contents::Shared);
    }
    if text.split('|').all(is_number) {
        return Some(Contents::Numbers(text.split('|').map(String::from).collect()));
    }
    Pattern::from_name(text).map(Contents::Pattern)
}

fn is_number(text: &str) -> bool {
    let hexadecimal = text.strip_prefix("0x").is_some_and(|digits| u64::from_str_radix(digits, 16).is_ok());
    hexadecimal || matches!(text, "true" | "false") || text.parse::<f64>().is_ok()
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
        for text in ["", "rnd", "8x:iota", "4..4", "8x16:", "1,5", "1|", "1,2=", "arg0,1=2"] {
            assert!(text.parse::<Spec>().is_err(), "{text}");
        }
    }
}
