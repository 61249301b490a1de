//! Random pipelines at real sizes: maps, stencils, transposes, reductions, products, resampling and copies.

use std::fmt::Write;

use fastrand::Rng;

const SIDES: [usize; 20] =
    [4, 8, 16, 24, 32, 48, 56, 64, 100, 128, 200, 256, 384, 500, 512, 768, 1000, 1024, 2048, 4096];
/// The most cells of a buffer, and the most iterations of a nest.
const MAX_CELLS: usize = 1 << 22;
const MAX_ITERATIONS: usize = 1 << 25;

/// The text of pipeline number `index` of a seed: one function, `@kernel`.
pub fn pipeline(seed: u64, index: u64) -> String {
    let mut random = Rng::with_seed(seed << 32 | index);
    let element = ["f32", "f32", "f32", "f32", "f64", "i32"][random.usize(..6)];
    let mut writer = Writer { random, element, buffers: Vec::new(), text: String::new(), values: 0 };
    let shape = writer.first_shape();
    let mut last = writer.buffer(&shape);
    for _ in 0..writer.random.usize(2..=6) {
        let is_sibling = writer.random.u8(..6) == 0;
        let input = if is_sibling { writer.alike(last) } else { last };
        last = std::iter::repeat_with(|| writer.stage(input)).flatten().next().expect("a map always fits");
        writer.buffers[input].is_read = true;
    }
    writer.finish()
}

struct Buffer {
    shape: Vec<usize>,
    is_written: bool,
    is_read: bool,
}

struct Writer {
    random: Rng,
    element: &'static str,
    buffers: Vec<Buffer>,
    text: String,
    values: usize,
}

/// A buffer and its subscripts.
type Cell = (usize, Vec<String>);

fn ivs(rank: usize) -> Vec<String> {
    (0..rank).map(|dim| format!("%i{dim}")).collect()
}

fn with<T: Clone>(items: &[T], at: usize, item: T) -> Vec<T> {
    [&items[..at], &[item], &items[at + 1..]].concat()
}

fn without<T: Clone>(items: &[T], at: usize) -> Vec<T> {
    [&items[..at], &items[at + 1..]].concat()
}

impl Writer {
    fn side(&mut self) -> usize {
        SIDES[self.random.usize(..SIDES.len())]
    }

    fn first_shape(&mut self) -> Vec<usize> {
        loop {
            let shape = match self.random.u8(..8) {
                0 => vec![self.side() * self.side()],
                1 | 2 => vec![self.side(), self.side(), self.side()],
                _ => vec![self.side(), self.side()],
            };
            if (1 << 16..=MAX_CELLS).contains(&shape.iter().product()) {
                return shape;
            }
        }
    }

    fn buffer(&mut self, shape: &[usize]) -> usize {
        self.buffers.push(Buffer { shape: shape.into(), is_written: false, is_read: false });
        self.buffers.len() - 1
    }

    /// Any buffer of the same shape.
    fn alike(&mut self, buffer: usize) -> usize {
        let alike = |&other: &usize| self.buffers[other].shape == self.buffers[buffer].shape;
        let all: Vec<usize> = (0..self.buffers.len()).filter(alike).collect();
        all[self.random.usize(..all.len())]
    }

    fn ty(&self, buffer: usize, layout: &str) -> String {
        let sizes: String = self.buffers[buffer].shape.iter().map(|size| format!("{size}x")).collect();
        format!("memref<{sizes}{}{layout}>", self.element)
    }

    fn line(&mut self, line: &str) {
        let _infallible = writeln!(self.text, "  {line}");
    }

    fn value(&mut self, op: &str) -> String {
        self.values += 1;
        let name = format!("%v{}", self.values);
        self.line(&format!("{name} = {op}"));
        name
    }

    fn load(&mut self, (buffer, at): &Cell) -> String {
        self.value(&format!("affine.load %m{buffer}[{}] : {}", at.join(", "), self.ty(*buffer, "")))
    }

    fn store(&mut self, value: &str, (buffer, at): &Cell) {
        self.buffers[*buffer].is_written = true;
        self.line(&format!("affine.store {value}, %m{buffer}[{}] : {}", at.join(", "), self.ty(*buffer, "")));
    }

    /// One of two ops, for floats and for integers.
    fn binary(&mut self, [float, integer]: [&str; 2], left: &str, right: &str) -> String {
        let op = if self.element == "i32" { integer } else { float };
        self.value(&format!("arith.{op} {left}, {right} : {}", self.element))
    }

    /// Up to `most` more ops on a value, which keep it finite.
    fn arithmetic(&mut self, mut x: String, most: usize) -> String {
        for _ in 0..self.random.usize(..=most) {
            x = match self.random.u8(..24) {
                0 | 1 if self.element != "i32" => {
                    let op = ["math.sqrt", "math.sqrt", "math.exp", "math.tanh"][self.random.usize(..4)];
                    let small = self.binary(["minimumf", ""], &x, "%c");
                    let size = self.value(&format!("math.absf {small} : {}", self.element));
                    self.value(&format!("{op} {size} : {}", self.element))
                }
                2 | 3 => self.binary(["divf", "xori"], &x, "%c"),
                4..=6 => self.binary(["maximumf", "maxsi"], &x, "%zero"),
                7..=14 => self.binary(["mulf", "muli"], &x, "%c"),
                _ => self.binary(["addf", "addi"], &x, "%c"),
            };
        }
        x
    }

    fn loops(&mut self, order: &[usize], sizes: &[usize], body: impl FnOnce(&mut Self)) {
        order.iter().for_each(|&dim| self.line(&format!("affine.for %i{dim} = 0 to {} {{", sizes[dim])));
        body(self);
        self.line(&"}".repeat(order.len()));
    }

    /// A nest that makes each cell of a new buffer from some others.
    fn map(&mut self, shape: &[usize], reads: &[Cell], ops: usize) -> usize {
        let (output, mut order) = (self.buffer(shape), Vec::from_iter(0..shape.len()));
        if self.random.u8(..16) == 0 {
            self.random.shuffle(&mut order);
        }
        self.loops(&order, shape, |this| {
            let mut value = reads.first().map_or("%zero".into(), |first| this.load(first));
            for read in reads.iter().skip(1) {
                let (next, op) = (this.load(read), this.random.usize(..4));
                let op = [["addf", "addi"], ["addf", "addi"], ["subf", "subi"], ["mulf", "muli"]][op];
                value = this.binary(op, &value, &next);
            }
            let value = this.arithmetic(value, ops);
            this.store(&value, &(output, ivs(shape.len())));
        });
        output
    }

    /// Folds the products of some cells over the last of the loops, in one of the usual ways of writing that.
    fn reduce(&mut self, sizes: &[usize], order: &[usize], reads: &[Cell]) -> usize {
        let (rank, shape) = (sizes.len() - 1, &sizes[..sizes.len() - 1]);
        let is_maximum = reads.len() == 1 && self.random.u8(..4) == 0;
        let op = if is_maximum { ["maximumf", "maxsi"] } else { ["addf", "addi"] };
        let step = |this: &mut Self, total: &str| {
            let factors: Vec<String> = reads.iter().map(|read| this.load(read)).collect();
            let term = factors.into_iter().reduce(|a, b| this.binary(["mulf", "muli"], &a, &b));
            this.binary(op, total, &term.expect("something is read"))
        };
        let update = |this: &mut Self, cell: &Cell| {
            let old = this.load(cell);
            let new = step(this, &old);
            this.store(&new, cell);
        };
        let form = if order[rank] == rank { self.random.u8(..4) } else { 3 };
        let cell = (if form < 2 { self.buffer(shape) } else { self.map(shape, &[], 0) }, ivs(rank));
        match form {
            0 => self.loops(&order[..rank], sizes, |this| {
                let (end, ty) = (sizes[rank], this.element);
                let total = this
                    .value(&format!("affine.for %i{rank} = 0 to {end} iter_args(%sum = %zero) -> {ty} {{"));
                let next = step(this, "%sum");
                this.line(&format!("affine.yield {next} : {ty} }}"));
                this.store(&total, &cell);
            }),
            1 => self.loops(&order[..rank], sizes, |this| {
                this.store("%zero", &cell);
                this.loops(&[rank], sizes, |this| update(this, &cell));
            }),
            _ => self.loops(order, sizes, |this| update(this, &cell)),
        }
        cell.0
    }

    /// Adds a stage that reads `input`, unless the one that is drawn does not fit. Gives what it writes.
    fn stage(&mut self, input: usize) -> Option<usize> {
        let shape = self.buffers[input].shape.clone();
        let (rank, cells) = (shape.len(), shape.iter().product::<usize>());
        let (at, dim, last) = (ivs(rank), self.random.usize(..rank), rank - 1);
        let here = (input, at.clone());
        let moved = |index: String| (input, with(&at, dim, index));
        Some(match self.random.u8(..20) {
            0..=2 => self.map(&shape, &[here], 8),
            3..=5 => {
                let other = Some(self.alike(input))
                    .filter(|&other| other != input)
                    .unwrap_or_else(|| self.buffer(&shape));
                self.buffers[other].is_read = true;
                self.map(&shape, &[here, (other, at)], 3)
            }
            6..=8 if shape.iter().all(|&size| size > 8) => {
                let (width, is_star) = (self.random.usize(1..=4), self.random.bool());
                let dims = if is_star { rank.saturating_sub(2)..rank } else { dim..dim + 1 };
                let along = |dim| (1..=width).map(move |by| (dim, format!("%i{dim} + {by}")));
                let others = dims.clone().flat_map(along).map(|(dim, index)| (input, with(&at, dim, index)));
                let reads: Vec<Cell> = others.chain([here]).collect();
                let smaller = (0..rank).map(|dim| shape[dim] - if dims.contains(&dim) { width } else { 0 });
                self.map(&smaller.collect::<Vec<_>>(), &reads, 2)
            }
            9 if dim != last => {
                let (mut shape, mut at) = (shape, at);
                shape.swap(dim, last);
                at.swap(dim, last);
                self.map(&shape, &[(input, at)], 1)
            }
            10..=12 if rank > 1 => {
                let dim = if self.random.bool() { last } else { dim };
                let sizes = [without(&shape, dim), vec![shape[dim]]].concat();
                let mut order = Vec::from_iter(0..last);
                order.insert(if self.random.bool() { dim } else { last }, last);
                let mut from = ivs(last);
                from.insert(dim, format!("%i{last}"));
                let weights =
                    self.random.bool().then(|| (self.buffer(&[shape[dim]]), vec![from[dim].clone()]));
                let reads: Vec<Cell> = [(input, from)].into_iter().chain(weights).collect();
                let totals = self.reduce(&sizes, &order, &reads);
                if self.random.u8(..4) == 0 {
                    return Some(totals);
                }
                self.buffers[totals].is_read = true;
                self.map(&shape, &[here, (totals, without(&at, dim))], 3)
            }
            13 | 14 if rank > 1 => {
                let width = self.side();
                (cells * width <= MAX_ITERATIONS && cells / shape[last] * width <= MAX_CELLS).then_some(())?;
                let (j, k) = (at[last].clone(), format!("%i{rank}"));
                let weights = match self.random.u8(..4) {
                    0 => (self.buffer(&[width, shape[last]]), vec![j, k.clone()]),
                    _ => (self.buffer(&[shape[last], width]), vec![k.clone(), j]),
                };
                let mut order = Vec::from_iter(0..=rank);
                if self.random.u8(..3) == 0 {
                    order.swap(last, rank);
                }
                let sizes = [with(&shape, last, width), vec![shape[last]]].concat();
                self.reduce(&sizes, &order, &[(input, with(&at, last, k)), weights])
            }
            15 => match self.random.u8(..3) {
                0 if shape[dim] >= 8 => {
                    let reads = [0, 1].map(|by| moved(format!("%i{dim} * 2 + {by}")));
                    self.map(&with(&shape, dim, shape[dim] / 2), &reads, 1)
                }
                1 if 2 * cells <= MAX_CELLS => {
                    self.map(&with(&shape, dim, shape[dim] * 2), &[moved(format!("%i{dim} floordiv 2"))], 2)
                }
                _ => self.map(&shape, &[moved(format!("{} - %i{dim}", shape[dim] - 1))], 2),
            },
            16 => {
                let (bias, index) = (self.buffer(&[shape[dim]]), at[dim].clone());
                self.map(&shape, &[here, (bias, vec![index])], 2)
            }
            // A running sum, in place.
            17 if self.buffers[input].is_written => {
                let (next, order) = (moved(format!("%i{dim} + 1")), Vec::from_iter(0..rank));
                self.loops(&order, &with(&shape, dim, shape[dim] - 1), |this| {
                    let (a, b) = (this.load(&here), this.load(&next));
                    let sum = this.binary(["addf", "addi"], &a, &b);
                    this.store(&sum, &next);
                });
                self.map(&shape, &[here], 2)
            }
            18 => {
                let output = self.buffer(&shape);
                self.buffers[output].is_written = true;
                self.line(&format!("memref.copy %m{input}, %m{output} : {0} to {0}", self.ty(input, "")));
                output
            }
            // Padding, as bufferization writes it.
            19 if self.random.bool() => {
                let padded: Vec<usize> = shape.iter().map(|size| size + 2).collect();
                let output = self.map(&padded, &[], 0);
                let strides: Vec<usize> = (1..=rank).map(|dim| padded[dim..].iter().product()).collect();
                let layout = format!(", strided<{strides:?}, offset: {}>", strides.iter().sum::<usize>());
                let (ones, whole, part) = (vec![1; rank], self.ty(output, ""), self.ty(input, &layout));
                let view = self.value(&format!(
                    "memref.subview %m{output}{ones:?} {shape:?} {ones:?} : {whole} to {part}"
                ));
                self.line(&format!("memref.copy %m{input}, {view} : {} to {part}", self.ty(input, "")));
                output
            }
            _ => return None,
        })
    }

    /// Most buffers that are written and then read are temporaries. The others are arguments.
    fn finish(mut self) -> String {
        let (mut arguments, mut allocations, mut frees) = (Vec::new(), String::new(), String::new());
        for (number, buffer) in self.buffers.iter().enumerate() {
            let ty = self.ty(number, "");
            if buffer.is_written && buffer.is_read && self.random.u8(..6) > 0 {
                allocations += &format!("  %m{number} = memref.alloc() : {ty}\n");
                frees += &format!("  memref.dealloc %m{number} : {ty}\n");
            } else {
                arguments.push(format!("%m{number}: {ty}"));
            }
        }
        let (arguments, ty, text) = (arguments.join(", "), self.element, self.text);
        let [zero, c] = if ty == "i32" { ["0", "3"] } else { ["0.0", "0.75"] };
        format!(
            "func.func @kernel({arguments}) {{\n  %zero = arith.constant {zero} : {ty}\n  \
             %c = arith.constant {c} : {ty}\n{allocations}{text}{frees}  return\n}}\n"
        )
    }
}
