//! The pass's options, in MLIR's own spelling.

use std::fmt;
use std::str::FromStr;

/// Which pairs of nests are candidates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// Any two nests that touch one buffer, producers and their consumers first.
    #[default]
    Greedy,
    /// The first nest writes a buffer that the second reads.
    Producer,
    /// Both nests read one buffer, and the second reads nothing that the first writes.
    Sibling,
}

impl Mode {
    /// Every mode.
    pub const ALL: &[Self] = &[Self::Greedy, Self::Producer, Self::Sibling];

    /// How MLIR spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Greedy => "greedy",
            Self::Producer => "producer",
            Self::Sibling => "sibling",
        }
    }
}

/// What the pass may do. It parses from, and prints as, MLIR's text: `mode=producer maximal`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// `mode`.
    pub mode: Mode,
    /// `maximal`: fuse whatever it costs.
    pub maximal: bool,
    /// `compute-tolerance`: the fraction of extra work that recomputation may add.
    pub compute_tolerance: f64,
    /// `fast-mem-space`: the memory space for small private buffers.
    pub fast_mem_space: Option<u32>,
    /// `local-buf-threshold`: the size in KiB up to which a private buffer counts as small.
    pub local_buf_threshold: u64,
    /// `args-may-alias`: do not assume that buffer arguments from outside the module are distinct.
    pub args_may_alias: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            mode: Mode::Greedy,
            maximal: false,
            compute_tolerance: 0.3,
            fast_mem_space: None,
            local_buf_threshold: 0,
            args_may_alias: false,
        }
    }
}

/// Why a text is no list of options.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionsError {
    /// The pass has no option of this name.
    #[error(
        "affine-loop-fusion has no option `{0}`; it has mode, maximal, compute-tolerance, \
         fast-mem-space, local-buf-threshold and args-may-alias"
    )]
    Unknown(String),
    /// An option has a value that it cannot take.
    #[error("`{option}` takes {expected}, not `{found}`")]
    Value {
        /// The option's name.
        option: String,
        /// What it takes.
        expected: &'static str,
        /// What it was given.
        found: String,
    },
}

impl FromStr for Options {
    type Err = OptionsError;

    fn from_str(text: &str) -> Result<Self, OptionsError> {
        let mut options = Self::default();
        for word in text.trim().trim_start_matches('{').trim_end_matches('}').split_whitespace() {
            let (option, value) = word.split_once('=').unwrap_or((word, ""));
            let value = value.trim_matches(['"', '\'', '{', '}']);
            let bad = |expected| OptionsError::Value { option: option.into(), expected, found: value.into() };
            let flag = || match value {
                "" | "1" | "true" | "True" | "TRUE" => Ok(true),
                "0" | "false" | "False" | "FALSE" => Ok(false),
                _ => Err(bad("true or false")),
            };
            // MLIR 19 puts `fusion-` before its options.
            match option.strip_prefix("fusion-").unwrap_or(option) {
                "mode" => {
                    let mode = Mode::ALL.iter().find(|mode| mode.name() == value);
                    options.mode = *mode.ok_or_else(|| bad("greedy, producer or sibling"))?;
                }
                "maximal" => options.maximal = flag()?,
                "args-may-alias" => options.args_may_alias = flag()?,
                "compute-tolerance" => {
                    let tolerance = value.parse().ok().filter(|&tolerance: &f64| tolerance >= 0.0);
                    options.compute_tolerance = tolerance.ok_or_else(|| bad("a number from 0 up"))?;
                }
                "fast-mem-space" => {
                    options.fast_mem_space = Some(value.parse().map_err(|_| bad("a whole number"))?);
                }
                "local-buf-threshold" => {
                    options.local_buf_threshold = value.parse().map_err(|_| bad("a whole number of KiB"))?;
                }
                _ => return Err(OptionsError::Unknown(option.into())),
            }
        }
        Ok(options)
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let default = Self::default();
        write!(f, "mode={}", self.mode.name())?;
        if self.maximal {
            write!(f, " maximal")?;
        }
        if self.compute_tolerance != default.compute_tolerance {
            write!(f, " compute-tolerance={}", self.compute_tolerance)?;
        }
        if let Some(space) = self.fast_mem_space {
            write!(f, " fast-mem-space={space}")?;
        }
        if self.local_buf_threshold != default.local_buf_threshold {
            write!(f, " local-buf-threshold={}", self.local_buf_threshold)?;
        }
        if self.args_may_alias {
            write!(f, " args-may-alias")?;
        }
        Ok(())
    }
}
