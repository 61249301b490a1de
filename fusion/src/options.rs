//! The pass's options, in MLIR's own spelling.

use std::fmt;
use std::num::NonZero;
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
    /// `schedule`: interchange, unroll, jam and tile loops where that makes them faster.
    pub schedule: bool,
    /// `vector-bytes`: the size of the target's vector registers and cache lines.
    pub vector_bytes: u32,
    /// `cache-bytes`: the size of its first cache. The others are taken to be in the usual proportion.
    pub cache_bytes: u64,
    /// `unroll-threshold`: the ops up to which the compiler after this pass unrolls a loop fully.
    pub unroll_threshold: u32,
    /// `negligible-cycles`: what a merge may cost in one call of its function, so that small nests always merge.
    pub negligible_cycles: u64,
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
            schedule: true,
            vector_bytes: 64,
            cache_bytes: 32 * 1024,
            unroll_threshold: 300,
            negligible_cycles: 1000,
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
         fast-mem-space, local-buf-threshold, args-may-alias, schedule, vector-bytes, cache-bytes, \
         unroll-threshold and negligible-cycles"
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
                "schedule" => options.schedule = flag()?,
                "vector-bytes" => {
                    options.vector_bytes =
                        value.parse::<NonZero<u32>>().map_err(|_| bad("a whole number from 1 up"))?.get()
                }
                "cache-bytes" => options.cache_bytes = value.parse().map_err(|_| bad("a whole number"))?,
                "unroll-threshold" => {
                    options.unroll_threshold = value.parse().map_err(|_| bad("a whole number"))?
                }
                "negligible-cycles" => {
                    options.negligible_cycles = value.parse().map_err(|_| bad("a whole number"))?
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
        if !self.schedule {
            write!(f, " schedule=false")?;
        }
        let sizes = |options: &Self| {
            [
                ("vector-bytes", options.vector_bytes.into()),
                ("cache-bytes", options.cache_bytes),
                ("unroll-threshold", options.unroll_threshold.into()),
                ("negligible-cycles", options.negligible_cycles),
            ]
        };
        for ((name, size), _) in
            sizes(self).into_iter().zip(sizes(&default)).filter(|(own, usual)| own != usual)
        {
            write!(f, " {name}={size}")?;
        }
        Ok(())
    }
}
