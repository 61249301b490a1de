//! The inputs of a run: those that a user asks for, and those that are made up.

mod aim;
mod dictionary;
mod draft;
mod fill;
mod maker;
mod npy;
mod pattern;
mod recipe;
mod repair;
mod slot;
mod spec;
mod survey;
mod vary;

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU32;

use affirun_interp::{Argument, Environment, Run};
use affirun_ir::{Module, Text, Type};
pub(crate) use aim::{Comparison, Hints, Site};
pub(crate) use draft::Draft;
use fill::Fill;
pub(crate) use maker::{Conditioning, Maker};
pub use npy::write_npy;
pub(crate) use pattern::Pattern;
use pattern::mix;
pub(crate) use recipe::Recipe;
pub use spec::Spec;
use survey::Constants;
pub(crate) use survey::{elided, globals, is_steered, reachable, returned, returns_constants};
pub(crate) use vary::EXACT;

use crate::number::{Number, joined};

/// Everything that a run starts from. It prints as the flags that make `affirun run` repeat it.
#[derive(Clone, Debug, PartialEq)]
pub struct Inputs {
    entry: Text,
    seed: u64,
    arguments: Box<[Input]>,
    /// The scalars that the source ignores, which are not worth naming.
    unused: Box<[usize]>,
    /// The globals and stubs that do not give what the seed alone would.
    outside: Box<[(Supplier, Array)]>,
    /// The calls that come first.
    earlier: Box<[Self]>,
    pub(crate) vscale: Option<NonZeroU32>,
}

/// Where an input comes from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Supplier {
    Argument(usize),
    Global(Text),
    /// All scalars of one type that a built-in stub writes or returns.
    Stub(Text, Type),
    /// The sizes and strides of a built-in stub's result of this number.
    Returned(Text, usize),
}

/// One argument.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Input {
    /// An integer, index or float.
    Scalar(Number),
    /// A vector; its lanes are the cells.
    Vector(Array),
    /// A memref or a tensor.
    Buffer(Array),
}

/// The layout and first contents of a buffer or vector.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    element: Type,
    shape: Vec<i64>,
    /// The strides and offset, where the type leaves some of them open.
    layout: Option<(Vec<i64>, i64)>,
    fill: Fill,
    seed: u64,
    /// Whether the type leaves any of the shape or layout open.
    dynamic: bool,
}

/// Why an argument cannot be as it was asked for.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The text is no [`Spec`].
    #[error(
        "`{0}` is not a number, iota, random, positive, dominant, wide, special, edges, a range like 0..4 \
         or a .npy file (a shape may come first, as in 8x16:iota)"
    )]
    Syntax(String),
    /// A [`Spec`] does not fit its argument.
    #[error("argument {argument} of @{func} has type {ty}: {why}")]
    Unfit {
        /// The function.
        func: Text,
        /// The argument's number.
        argument: usize,
        /// Its type.
        ty: Type,
        /// What does not fit.
        why: String,
    },
    /// A [`Spec`] is for an argument that is not there.
    #[error("there is no argument {argument}: there are {count}, counted from 0")]
    NoArgument {
        /// The number that was given.
        argument: usize,
        /// How many arguments there are.
        count: usize,
    },
    /// The function to run was not named, or is not there.
    #[error("{}; {}", .wanted.as_ref().map_or("there is no @main and no single public function".into(),
        |name| format!("there is no function @{name} with a body")),
        if .choices.is_empty() { "no function has a body".into() }
        else { format!("--entry takes one of: {}", joined(.choices.iter().take(20), ", ")) })]
    NoEntry {
        /// The name that was given.
        wanted: Option<String>,
        /// The functions that have a body.
        choices: Vec<String>,
    },
    /// A global, a stub or an earlier call cannot be as it was asked for.
    #[error("{flag} {name}: {why}")]
    #[non_exhaustive]
    Outside {
        /// The flag that asks for it.
        flag: &'static str,
        /// The global, stub or function.
        name: String,
        /// What does not fit.
        why: String,
    },
    /// No value of this type can be made.
    #[error("argument {argument} has the unsupported type {ty}")]
    Unsupported {
        /// The argument's number.
        argument: usize,
        /// Its type.
        ty: Type,
    },
}

impl Inputs {
    /// The function that is run, without `@`.
    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// The seed of the made-up contents and of the stubs.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The arguments, in order.
    pub fn arguments(&self) -> &[Input] {
        &self.arguments
    }

    /// The arguments as the interpreter takes them.
    pub fn to_arguments(&self) -> Vec<Argument> {
        let convert = |input: &Input| match input {
            Input::Scalar(number) => Argument::Scalar(number.bits().unwrap_or(0)),
            Input::Vector(array) => Argument::Vector(
                (0..array.shape.iter().product::<i64>() as usize).map(|lane| array.cell(lane)).collect(),
            ),
            Input::Buffer(array) => array.to_buffer().into(),
        };
        self.arguments.iter().map(convert).collect()
    }

    /// The run on these inputs, given what [`Inputs::to_arguments`] made of them. It has their globals, stub
    /// values and earlier calls too.
    pub fn to_run<'a>(&'a self, arguments: &'a [Argument]) -> Run<'a> {
        let run = Run::new(&self.entry, arguments).seed(self.seed);
        if self.outside.is_empty() && self.earlier.is_empty() { run } else { run.environment(self) }
    }

    /// The module that these inputs are for: one whose scalable vectors have their sizes.
    pub fn module<'m>(&self, module: &'m Module) -> Cow<'m, Module> {
        at_vscale(module, self.vscale)
    }

    /// How many cells the arguments have.
    pub(crate) fn cells(&self) -> u64 {
        self.arguments.iter().filter_map(Input::array).map(Array::len).fold(0, u64::saturating_add)
    }

    /// The numbers of the arguments that are scalars or vectors.
    pub(crate) fn scalars(&self) -> impl Iterator<Item = usize> {
        (0..self.arguments.len()).filter(|&number| !matches!(self.arguments[number], Input::Buffer(_)))
    }

    /// The numbers of the arguments whose types leave some of the shape or layout open.
    pub(crate) fn open_layouts(&self) -> impl Iterator<Item = usize> {
        (0..self.arguments.len())
            .filter(|&number| self.arguments[number].array().is_some_and(|it| it.dynamic))
    }

    pub(crate) fn has_overlap(&self) -> bool {
        self.arguments.iter().filter_map(Input::array).any(|array| array.shares().is_some())
    }

    /// The same inputs, of whose scalars only these are worth naming.
    pub(crate) fn naming_only(&self, scalars: &[usize]) -> Self {
        Self { unused: self.scalars().filter(|number| !scalars.contains(number)).collect(), ..self.clone() }
    }

    /// The scalars and the shapes and layouts that the types leave open, as `N=...` for each.
    pub(crate) fn sizes(&self, with_floats: bool) -> String {
        let size = |(number, input): (usize, &Input)| match input {
            _ if self.unused.contains(&number) => None,
            Input::Scalar(scalar) if with_floats || !matches!(scalar.ty(), Type::Float(_)) => {
                Some(format!("{number}={scalar}"))
            }
            Input::Vector(_) if with_floats => Some(format!("{number}={input}")),
            Input::Buffer(array) if array.shares().is_some() => Some(format!("{number}={input}")),
            Input::Buffer(array) if array.dynamic => Some(format!("{number}={}", array.layout_text())),
            _ => None,
        };
        let returned = self.outside.iter().filter_map(|(supplier, array)| array.as_returned(supplier));
        let vscale = self.vscale.map(|vscale| format!("vscale={vscale}"));
        joined(self.arguments.iter().enumerate().filter_map(size).chain(returned).chain(vscale), " ")
    }

    /// The flags that make `affirun run` repeat this, one word each.
    pub fn flags(&self) -> Vec<String> {
        let mut flags =
            vec!["--entry".into(), self.entry.to_string(), "--seed".into(), self.seed.to_string()];
        for (number, argument) in self.arguments.iter().enumerate() {
            flags.extend(["--arg".into(), format!("{number}={argument}")]);
        }
        flags.extend(self.vscale.iter().flat_map(|vscale| ["--vscale".into(), vscale.to_string()]));
        for (supplier, array) in &self.outside {
            let contents = array.fill.spelling(array.element.lane());
            flags.extend(match supplier {
                Supplier::Global(name) => ["--global".into(), format!("{name}={contents}")],
                Supplier::Stub(name, ty) => ["--stub-values".into(), format!("{name}:{ty}={contents}")],
                _ if let Some(shape) = array.as_returned(supplier) => ["--stub-shape".into(), shape],
                _ => continue,
            });
        }
        for call in &self.earlier {
            let arguments =
                call.arguments.iter().enumerate().map(|(number, input)| format!("{number}={input}"));
            let words = [call.entry.to_string()].into_iter().chain(arguments);
            let quoted = |word: String| {
                if word.contains([' ', '"', '\'', '\\', '#']) {
                    shell_words::quote(&word).into()
                } else {
                    word
                }
            };
            flags.extend(["--after".into(), joined(words.map(quoted), " ")]);
        }
        flags
    }
}

#[doc(hidden)]
impl Environment for Inputs {
    fn global(&self, name: &str) -> Option<affirun_interp::Fill> {
        let (_, array) =
            self.outside.iter().find(|it| matches!(&it.0, Supplier::Global(own) if **own == *name))?;
        Some(array.clone().into_fill())
    }

    fn stub(&self, callee: &str, element: &Type, cells: u64, seed: u64) -> Option<affirun_interp::Fill> {
        let is_it = |supplier: &Supplier| matches!(supplier, Supplier::Stub(own, ty) if **own == *callee && ty == element);
        let (_, array) = self.outside.iter().find(|it| is_it(&it.0))?;
        Some(Array { shape: vec![cells as i64], seed: mix(seed), ..array.clone() }.into_fill())
    }

    fn returned(&self, callee: &str, result: usize, rank: Option<usize>) -> Option<affirun_interp::Input> {
        let (_, array) = self.outside.iter().find(|(supplier, array)| {
            matches!(supplier, Supplier::Returned(own, number) if **own == *callee && *number == result)
                && rank.is_none_or(|rank| rank == array.shape.len())
        })?;
        Some(array.to_buffer())
    }

    fn earlier_calls(&self) -> Vec<(&str, Vec<Argument>)> {
        self.earlier.iter().map(|call| (&*call.entry, call.to_arguments())).collect()
    }
}

impl Input {
    fn array(&self) -> Option<&Array> {
        match self {
            Self::Scalar(_) => None,
            Self::Vector(array) | Self::Buffer(array) => Some(array),
        }
    }
}

impl Array {
    fn into_fill(self) -> affirun_interp::Fill {
        affirun_interp::Fill::from_fn(move |position| self.cell(position as usize))
    }

    fn len(&self) -> u64 {
        self.shape.iter().fold(1, |count, &size| count.saturating_mul(size as u64))
    }

    fn to_buffer(&self) -> affirun_interp::Input {
        let mut buffer = affirun_interp::Input::new(&self.shape[..], self.clone().into_fill());
        if let Some((strides, offset)) = self.strided() {
            buffer = buffer.strided(offset, strides);
        }
        self.shares().into_iter().fold(buffer, affirun_interp::Input::aliasing)
    }

    fn layout_text(&self) -> String {
        match &self.layout {
            Some((strides, offset)) => {
                format!("{}/{}+{offset}", joined(&self.shape, "x"), joined(strides, "x"))
            }
            None => joined(&self.shape, "x"),
        }
    }

    /// `NAME:N=LAYOUT`, if it is what a stub returns.
    fn as_returned(&self, supplier: &Supplier) -> Option<String> {
        let Supplier::Returned(callee, result) = supplier else { return None };
        Some(format!("{callee}:{result}={}", self.layout_text()))
    }

    /// The type of a cell.
    pub fn element(&self) -> &Type {
        &self.element
    }

    /// The sizes, outermost first.
    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    /// The strides and the offset, in cells, if the type has a strided layout.
    pub fn strided(&self) -> Option<(&[i64], i64)> {
        self.layout.as_ref().map(|(strides, offset)| (&strides[..], *offset))
    }

    /// The earlier argument whose allocation this one lies in. Where they overlap, that one's cells hold.
    pub fn shares(&self) -> Option<usize> {
        if let Fill::Shared(argument) = self.fill { Some(argument) } else { None }
    }

    /// The bits of the scalar at a row-major position, where the lanes of a vector cell count one by one.
    #[inline]
    pub fn cell(&self, position: usize) -> u64 {
        self.fill.bits(&self.element, &self.shape, self.seed, position as u64)
    }
}

/// Its [`flags`](Inputs::flags).
impl serde::Serialize for Inputs {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.flags().serialize(serializer)
    }
}

impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `N=SPEC` needs no quotes unless SPEC is a path, though the shell library would add them.
        let plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "=:+-./_,".contains(c));
        let quoted = |word: String| if plain(&word) { word } else { shell_words::quote(&word).into_owned() };
        f.write_str(&joined(self.flags().into_iter().map(quoted), " "))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let array = match self {
            Self::Scalar(number) => {
                return f.write_str(&Number::spelling(number.ty(), number.bits().unwrap_or(0)));
            }
            Self::Vector(array) | Self::Buffer(array) => array,
        };
        if array.dynamic {
            write!(f, "{}:", array.layout_text())?;
        }
        f.write_str(&array.fill.spelling(array.element.lane()))
    }
}

/// The module that is run where `vscale` has this value. If that is invalid, it is the module itself,
/// whose scalable vectors are unsupported.
pub(crate) fn at_vscale(module: &Module, vscale: Option<NonZeroU32>) -> Cow<'_, Module> {
    let fixed = module.is_scalable().then(|| module.at_vscale(vscale.unwrap_or(NonZeroU32::MIN)));
    fixed.filter(|fixed| affirun_ir::verify(fixed).is_ok()).map_or(Cow::Borrowed(module), Cow::Owned)
}
