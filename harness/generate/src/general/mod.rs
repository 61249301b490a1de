//! The families other than affine: a row of statements, each of which draws its operands from the values so far.
//!
//! A family is only a choice of tables of statements, so any statement can stand in the regions of any other.
//! Every size is known while the program is written, and every index knows its range, so nothing has to be run.
//! Whatever no statement has used is returned.

mod control;
mod function;
mod linalg;
mod loops;
mod memory;
mod operands;
mod scalar;
mod tensor;
mod types;
mod vector;
mod views;

use affirun_ir::FloatType::{BF16, F16, F32, F64};

use crate::choices::Choices;
use crate::{Family, Feature, Generated};
use function::{Function, Value};
use types::{Element, Kind};

/// What a statement may do to memory where it stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Memory {
    Untouched,
    Read,
    Written,
}

/// A kind of statement: the feature that names it, what it does to memory, and how it is written.
type Statement = (Feature, Memory, fn(&mut Builder<'_>));

/// How deep regions nest, and how many statements a program has at most.
const MOST_DEPTH: usize = 3;
const MOST_STATEMENTS: usize = 14;

impl Family {
    /// Its own statements, and those that it borrows now and then.
    fn statements(self) -> [&'static [&'static [Statement]]; 2] {
        use {control::*, loops::*};
        match self {
            Self::Affine | Self::Scalar | Self::Schedule => [&[], &[]],
            Self::Control => [&[LOOPS, PARALLEL_LOOPS, CONDITIONS, JUMPS], &[memory::ACCESSES]],
            Self::Views => [&[views::VIEWS, memory::ACCESSES], &[LOOPS, PARALLEL_LOOPS, CONDITIONS]],
            Self::Vector => [&[vector::STATEMENTS], &[LOOPS, PARALLEL_LOOPS, CONDITIONS, views::VIEWS]],
            Self::Tensor => [&[tensor::STATEMENTS, linalg::STATEMENTS], &[LOOPS, CONDITIONS]],
        }
    }
}

/// What holds at the place that is being written.
#[derive(Clone)]
struct Context {
    depth: usize,
    memory: Memory,
    /// The buffer that the parallel loop around this place writes, which other iterations may not see.
    private: Option<Value>,
    /// The counters of the innermost loop or nest.
    counters: Vec<Value>,
    /// Whether this is the body of a `linalg` op, or the like.
    scalars_only: bool,
}

/// The state of one program's making. Its methods are spread over this folder by what they add.
struct Builder<'a> {
    choices: Choices<'a>,
    family: Family,
    function: Function,
    context: Context,
    /// The element types and the sizes of the program. They are few, so that values fit each other.
    elements: Vec<Element>,
    sizes: [i64; 3],
    statements_left: usize,
    /// The other functions and globals.
    symbols: Vec<String>,
    /// Values that are returned, and that nothing may use.
    leaves: Vec<Value>,
    /// Whether some value may be undefined, so that none but an argument can be trusted as a divisor.
    may_overflow: bool,
    calls_out: bool,
}

pub(crate) fn program(family: Family, mut choices: Choices) -> Generated {
    // A program with none of its family's statements would be wasted.
    let own = family.statements()[0].iter().copied().flatten().map(|statement| statement.0);
    let own: Vec<_> = own.filter(|&feature| choices.allows(feature)).collect();
    if let Some(&feature) = own.get(choices.below(own.len())) {
        choices.enable(feature);
    }
    let elements = draw_elements(family, &mut choices);
    let sizes = [choices.one_of(&[4, 4, 6, 8]), choices.within(2..=5), choices.within(1..=3)];
    let context = Context {
        depth: 0,
        memory: Memory::Written,
        private: None,
        counters: Vec::new(),
        scalars_only: false,
    };
    let builder = Builder {
        choices,
        family,
        function: Function::default(),
        context,
        elements,
        sizes,
        statements_left: MOST_STATEMENTS,
        symbols: Vec::new(),
        leaves: Vec::new(),
        may_overflow: false,
        calls_out: false,
    };
    builder.program()
}

fn draw_elements(family: Family, choices: &mut Choices) -> Vec<Element> {
    use Element::{Float, Index, Int};
    let scalar = family == Family::Scalar;
    let mut element = |_| match (choices.takes(Feature::Floats, 70), choices.takes(Feature::OtherWidths, 80))
    {
        (true, false) => Float(F32),
        (true, true) => Float(choices.one_of(&[F64, F64, F16, BF16])),
        _ if scalar && choices.wants(Feature::OddWidths, 60) => {
            Int(choices.one_of(&[1, 1, 2, 3, 4, 7, 13, 33, 63]))
        }
        (false, true) => choices.one_of(&[Int(64), Int(64), Int(16), Int(8), Int(8)]),
        _ if matches!(family, Family::Scalar | Family::Control) && choices.chance(25) => Index,
        _ => Int(32),
    };
    (0..if scalar { 3 } else { 1 }).map(&mut element).collect()
}

impl Builder<'_> {
    fn program(mut self) -> Generated {
        let count = if self.family == Family::Scalar {
            self.choices.within(3..=12)
        } else {
            self.choices.within(2..=6)
        };
        (0..count).for_each(|_| self.statement());
        let mut results = self.unused();
        results.append(&mut self.leaves);
        if results.is_empty() {
            let ty = self.element().into();
            results.push(self.outcome(&ty));
        }
        let text = self.symbols.concat() + &self.function.finish("@kernel", &results);
        let module = affirun_ir::parse(&text)
            .unwrap_or_else(|error| panic!("{error} in a generated program:\n{text}"));
        Generated { module, features: self.choices.used, stub: self.calls_out.then_some("havoc") }
    }

    /// The values that nothing has used.
    fn unused(&self) -> Vec<Value> {
        let is_unused = |value: &&Value| value.ty.kind != Kind::Buffer && !self.function.is_used(value);
        self.function.scope.iter().filter(is_unused).cloned().collect()
    }

    fn statement(&mut self) {
        let Some(left) = self.statements_left.checked_sub(1) else { return };
        self.statements_left = left;
        let [own, borrowed] = self.family.statements();
        let tables = self.choices.one_of(&[own, own, own, own, own, borrowed, &[]]);
        let fits = |&&(feature, memory, _): &&Statement| {
            self.choices.enabled(feature) && memory <= self.context.memory
        };
        let fitting: Vec<_> = tables.iter().copied().flatten().filter(fits).collect();
        if fitting.is_empty() || self.context.depth >= MOST_DEPTH || self.context.scalars_only {
            return self.operation();
        }
        let &(feature, _, write) = self.choices.one_of(&fitting);
        self.choices.note(feature);
        write(self);
    }

    /// A few statements, fewer in deeper regions.
    fn statements(&mut self) {
        let count = self.choices.within(0..=if self.context.depth < 2 { 3 } else { 1 });
        (0..count).for_each(|_| self.statement());
    }

    /// Lets later statements use a value.
    fn keep(&mut self, value: Value) {
        self.function.scope.push(value);
    }

    /// Runs `write` one level deeper, with `arguments` in scope. What it defines goes out of scope after it.
    fn scoped<T>(&mut self, arguments: &[Value], write: impl FnOnce(&mut Self) -> T) -> T {
        let (context, outer) = (self.context.clone(), self.function.scope.len());
        self.context.depth += 1;
        self.function.scope.extend_from_slice(arguments);
        let made = write(self);
        self.function.scope.truncate(outer);
        self.context = context;
        made
    }

    /// As [`Builder::scoped`], but gives the text that was written, and does not add it.
    fn region(&mut self, arguments: &[Value], write: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.function.text);
        self.scoped(arguments, write);
        std::mem::replace(&mut self.function.text, outer)
    }
}
