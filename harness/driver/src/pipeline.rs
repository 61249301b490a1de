//! The text of `--pass-pipeline`.

use std::fmt;

/// One pass of a pipeline. It prints as a value for `--pass-pipeline` that runs it alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    name: String,
    #[doc(hidden)]
    pub options: Vec<String>,
    /// The ops that it is nested under, outermost first.
    #[doc(hidden)]
    pub anchors: Vec<String>,
}

/// Why a text is no pipeline.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PipelineError {
    /// A bracket is left open.
    #[error("a `{0}` is never closed")]
    Open(char),
    /// There is a `)` too many.
    #[error("a `)` closes nothing")]
    Closed,
    /// Something follows a pass without a comma.
    #[error("expected `,` or `)` after a pass, and found `{0}`")]
    Unexpected(char),
}

impl Pass {
    /// Its name, such as `affine-loop-fusion`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The passes of a pipeline, in order.
    #[doc(hidden)]
    pub fn parse_all(text: &str) -> Result<Vec<Self>, PipelineError> {
        let (mut passes, mut anchors, mut rest) = (Vec::new(), Vec::new(), text.trim());
        while !rest.is_empty() {
            let (name, mut after) = rest.split_at(rest.find(['(', ')', '{', ',']).unwrap_or(rest.len()));
            let name = name.trim().to_owned();
            if let Some(inside) = after.strip_prefix('(') {
                anchors.push(name);
                rest = inside;
                continue;
            }
            let mut options = Vec::new();
            if let Some(inside) = after.strip_prefix('{') {
                let list =
                    split_outside_brackets(inside, '}').next().filter(|list| list.len() < inside.len());
                let list = list.ok_or(PipelineError::Open('{'))?;
                let words = split_outside_brackets(list, ' ').map(str::trim);
                options.extend(words.filter(|word| !word.is_empty()).map(Into::into));
                after = &inside[list.len() + 1..];
            }
            if !name.is_empty() {
                passes.push(Self { name, options, anchors: anchors.clone() });
            }
            let mut after = after.trim_start().chars();
            match after.next() {
                Some(')') => drop(anchors.pop().ok_or(PipelineError::Closed)?),
                Some(',') | None => {}
                Some(other) => return Err(PipelineError::Unexpected(other)),
            }
            rest = after.as_str().trim_start();
        }
        if anchors.is_empty() { Ok(passes) } else { Err(PipelineError::Open('(')) }
    }

    /// The value for `--pass-pipeline` that runs these passes in turn.
    #[doc(hidden)]
    pub fn join(passes: &[Self]) -> String {
        let inner =
            |pass: &Self| Self { anchors: pass.anchors.iter().skip(1).cloned().collect(), ..pass.clone() };
        let list: Vec<_> = passes.iter().map(|pass| inner(pass).to_string()).collect();
        format!("builtin.module({})", list.join(","))
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.anchors.iter().try_for_each(|anchor| write!(f, "{anchor}("))?;
        f.write_str(&self.name)?;
        if !self.options.is_empty() {
            write!(f, "{{{}}}", self.options.join(" "))?;
        }
        f.write_str(&")".repeat(self.anchors.len()))
    }
}

/// The pieces between the separators that stand outside all brackets and quotes.
pub(crate) fn split_outside_brackets(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut depth, mut quoted) = (0, false);
    text.split(move |character| {
        let is_separator = character == separator && depth == 0 && !quoted;
        match character {
            '"' => quoted = !quoted,
            '(' | '{' if !quoted => depth += 1,
            ')' | '}' if !quoted => depth -= 1,
            _ => {}
        }
        is_separator
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_keeps_its_anchors_and_options() {
        let text = "builtin.module(\n  cse,\n  func.func(\n tile{ sizes={2,3} x=1},inline{p=f(a,b)}\n ))";
        let alone: Vec<_> = Pass::parse_all(text).unwrap().iter().map(Pass::to_string).collect();
        let expected = ["cse", "func.func(tile{sizes={2,3} x=1})", "func.func(inline{p=f(a,b)})"];
        assert_eq!(alone, expected.map(|pass| format!("builtin.module({pass})")));
        assert_eq!(Pass::parse_all("m(a{b={1})"), Err(PipelineError::Open('{')));
    }
}
