//! The programs that speed is measured on, as MLIR text.

use std::fmt::Write;

use crate::Source;

/// The most earlier buffers that a nest of [`Workload::Graph`] reads.
const FAN_IN: usize = 8;

/// A family of programs that grows with one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// Functions of two to five nests. Half are elementwise on vectors; the others, on matrices, also have
    /// transposes, stencils, row sums and products.
    Functions,
    /// Elementwise nests, each reading what the one before wrote.
    Chain,
    /// Nests that read one input, and each write an output of their own.
    Siblings,
    /// Nests that update one buffer in place.
    Updates,
    /// Nests that each read up to eight buffers, drawn from all the earlier ones.
    Graph,
}

impl Workload {
    /// Every one.
    pub const ALL: [Self; 5] = [Self::Functions, Self::Chain, Self::Siblings, Self::Updates, Self::Graph];
    /// Those that are one function, whose nests the size counts.
    pub const SHAPES: [Self; 4] = [Self::Chain, Self::Siblings, Self::Updates, Self::Graph];

    /// One word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Functions => "functions",
            Self::Chain => "chain",
            Self::Siblings => "siblings",
            Self::Updates => "updates",
            Self::Graph => "graph",
        }
    }

    /// A size that takes MLIR's pass a few seconds.
    pub fn usual_size(self) -> usize {
        match self {
            Self::Functions | Self::Chain => 1000,
            Self::Siblings => 128,
            Self::Updates => 32,
            Self::Graph => 32,
        }
    }

    /// The member with `size` functions or nests, named like `chain-1000`.
    pub fn source(self, size: usize) -> Source {
        let mut random = fastrand::Rng::with_seed(1);
        let text = match self {
            Self::Functions => (0..size).map(|number| mixed(number, &mut random)).collect(),
            Self::Chain => chain(size),
            Self::Siblings => siblings(size),
            Self::Updates => updates(size),
            Self::Graph => graph(size, &mut random),
        };
        Source::new(format!("{}-{size}", self.name()), text)
    }
}

/// `@matmul`, which adds the product of its first two arguments to the third. All are `size` by `size`.
/// `order` names its loops from the outside in: the product sums over `k`.
pub fn matmul(size: usize, order: [char; 3]) -> String {
    let [outer, middle, inner] = order;
    let ty = format!("memref<{size}x{size}xf32>");
    format!(
        "func.func @matmul(%a: {ty}, %b: {ty}, %c: {ty}) {{
  affine.for %{outer} = 0 to {size} {{
    affine.for %{middle} = 0 to {size} {{
      affine.for %{inner} = 0 to {size} {{
        %x = affine.load %a[%i, %k] : {ty}
        %y = affine.load %b[%k, %j] : {ty}
        %z = affine.load %c[%i, %j] : {ty}
        %p = arith.mulf %x, %y : f32
        %s = arith.addf %z, %p : f32
        affine.store %s, %c[%i, %j] : {ty}
      }}
    }}
  }}
  return
}}
"
    )
}

/// As [`matmul`], in tiles of 32, which must divide `size`. If it `is_wrong`, one cell misses one of its trips.
pub fn tiled_matmul(size: usize, is_wrong: bool) -> String {
    // Of all tiles of all cells, only one has the number at which the first quotient is ahead of the second.
    let (number, wrong) = (format!("(i * {size} + j) * {size} + t"), (size * 3 / 4 * size + 5) * size + 32);
    let missed = format!(" - ({number} + 1) floordiv {0} + ({number}) floordiv {0}", wrong + 1);
    let mut text = matmul(size, ['i', 'j', 'k']).replace("  return", "  }}}\n  return");
    let tiles = ["i", "j", "k"].map(|name| format!("  affine.for %{name}{name} = 0 to {size} step 32 {{\n"));
    text = text.replacen("  affine.for", &(tiles.concat() + "  affine.for"), 1);
    for name in ["i", "j", "k"] {
        let upper = match name {
            "k" if is_wrong => format!("affine_map<(t, i, j) -> (t + 32{missed})>(%kk, %i, %j)"),
            _ => format!("affine_map<(t) -> (t + 32)>(%{name}{name})"),
        };
        text = text.replace(
            &format!("%{name} = 0 to {size}"),
            &format!("%{name} = affine_map<(t) -> (t)>(%{name}{name}) to {upper}"),
        );
    }
    text
}

fn chain(nests: usize) -> String {
    let mut function = Function::default();
    let mut last = function.argument();
    for number in 1..=nests {
        let next = if number == nests { function.argument() } else { function.temporary() };
        function.elementwise(&[last], next);
        last = next;
    }
    function.finish("chain")
}

fn siblings(nests: usize) -> String {
    let mut function = Function::default();
    let input = function.argument();
    for _ in 0..nests {
        let output = function.argument();
        function.elementwise(&[input], output);
    }
    function.finish("siblings")
}

fn updates(nests: usize) -> String {
    let mut function = Function::default();
    let buffer = function.argument();
    for _ in 0..nests {
        function.elementwise(&[buffer], buffer);
    }
    function.finish("updates")
}

fn graph(nests: usize, random: &mut fastrand::Rng) -> String {
    let mut function = Function::default();
    let mut last = function.argument();
    for number in 1..=nests {
        // Reading the latest buffer keeps every nest alive.
        let mut inputs: Vec<_> = (0..random.usize(..FAN_IN)).map(|_| random.usize(..=last)).collect();
        inputs.push(last);
        inputs.sort_unstable();
        inputs.dedup();
        last = if number == nests { function.argument() } else { function.temporary() };
        function.elementwise(&inputs, last);
    }
    function.finish("graph")
}

fn mixed(number: usize, random: &mut fastrand::Rng) -> String {
    let mut function = Function { on_vectors: number % 2 == 1, ..Function::default() };
    let (input, mut last) = (function.argument(), function.argument());
    let nests = random.usize(2..=5);
    for nest in 1..=nests {
        let next = if nest == nests { function.argument() } else { function.temporary() };
        match random.u8(if function.on_vectors { 4 } else { 0 }..10) {
            0 => function.nest(&["%i = 0 to 64", "%j = 0 to 64"], &[(last, "%j, %i")], (next, "%i, %j")),
            1 if nest == nests => function.nest(
                &["%i = 0 to 64", "%j = 1 to 63"],
                &[(last, "%i, %j - 1"), (last, "%i, %j + 1")],
                (next, "%i, %j"),
            ),
            2 if nest == nests => function.nest(
                &["%i = 0 to 64", "%j = 0 to 64"],
                &[(last, "%i, %j"), (next, "%i, 0")],
                (next, "%i, 0"),
            ),
            3 if nest == nests => function.nest(
                &["%i = 0 to 64", "%j = 0 to 64", "%k = 0 to 64"],
                &[(last, "%i, %k"), (input, "%k, %j"), (next, "%i, %j")],
                (next, "%i, %j"),
            ),
            4..=6 => function.elementwise(&[last, input], next),
            _ => function.elementwise(&[last], next),
        }
        last = next;
    }
    function.finish(&format!("f{number}"))
}

/// A function in the writing. Its buffers all have one type, and are known by their numbers.
#[derive(Default)]
struct Function {
    on_vectors: bool,
    buffers: usize,
    arguments: Vec<String>,
    allocations: String,
    nests: String,
}

/// A buffer and its subscripts.
type Cell<'a> = (usize, &'a str);

impl Function {
    fn ty(&self) -> &'static str {
        if self.on_vectors { "memref<64xf32>" } else { "memref<64x64xf32>" }
    }

    fn argument(&mut self) -> usize {
        self.arguments.push(format!("%m{}: {}", self.buffers, self.ty()));
        self.buffers += 1;
        self.buffers - 1
    }

    fn temporary(&mut self) -> usize {
        self.allocations += &format!("  %m{} = memref.alloc() : {}\n", self.buffers, self.ty());
        self.buffers += 1;
        self.buffers - 1
    }

    fn elementwise(&mut self, inputs: &[usize], output: usize) {
        let (rank, at) = if self.on_vectors { (1, "%i") } else { (2, "%i, %j") };
        let reads: Vec<Cell> = inputs.iter().map(|&input| (input, at)).collect();
        self.nest(&["%i = 0 to 64", "%j = 0 to 64"][..rank], &reads, (output, at));
    }

    /// A perfect nest that folds what it reads into one value, and stores that.
    fn nest(&mut self, loops: &[&str], reads: &[Cell], (output, at): Cell) {
        let ty = self.ty();
        let mut line = |depth: usize, text: &str| {
            let _infallible = writeln!(self.nests, "{:indent$}{text}", "", indent = 2 * depth + 2);
        };
        let depth = loops.len();
        loops.iter().enumerate().for_each(|(depth, range)| line(depth, &format!("affine.for {range} {{")));
        let mut value = "%half".to_owned();
        for (number, (buffer, at)) in reads.iter().enumerate() {
            let op = if number % 2 == 0 { "addf" } else { "mulf" };
            line(depth, &format!("%x{number} = affine.load %m{buffer}[{at}] : {ty}"));
            line(depth, &format!("%y{number} = arith.{op} {value}, %x{number} : f32"));
            value = format!("%y{number}");
        }
        line(depth, &format!("affine.store {value}, %m{output}[{at}] : {ty}"));
        (0..depth).rev().for_each(|depth| line(depth, "}"));
    }

    fn finish(self, name: &str) -> String {
        let Self { arguments, allocations, nests, .. } = self;
        let arguments = arguments.join(", ");
        format!(
            "func.func @{name}({arguments}) {{\n  %half = arith.constant 0.5 : f32\n{allocations}{nests}  return\n}}\n"
        )
    }
}
