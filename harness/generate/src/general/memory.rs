//! Buffers, and accesses to them. A temporary is filled when it is made, so every cell is defined.

use super::function::Value;
use super::loops::Bounds;
use super::types::{Element, Kind, Layout, Ty, commas, dims_to};
use super::{Builder, Family, Memory, Statement};
use crate::Feature;

pub(super) const ACCESSES: &[Statement] = &[
    (Feature::LooseAccesses, Memory::Read, |this| this.load()),
    (Feature::LooseAccesses, Memory::Written, |this| this.store()),
    (Feature::Sweeps, Memory::Written, |this| this.sweep_statement()),
    (Feature::Copies, Memory::Written, |this| this.copy()),
    (Feature::Atomics, Memory::Written, |this| this.atomic()),
    (Feature::Calls, Memory::Written, |this| this.external_call()),
];

impl Builder<'_> {
    /// A filled buffer of this shape and element, on the heap, on the stack or in a global.
    pub(super) fn temporary(&mut self, ty: &Ty) -> Value {
        // In a parallel loop a global would be shared, and in any loop the stack would grow.
        let is_outermost = self.context.depth == 0;
        let buffer = if is_outermost && ty.count() <= 16 && self.choices.takes(Feature::Globals, 60) {
            let (name, cells) =
                (format!("@table{}", self.symbols.len()), self.nested_literal(&ty.shape, ty.element));
            self.symbols.push(format!("memref.global \"private\" {name} : {ty} = dense<{cells}>\n"));
            self.function.op(ty.clone(), format!("memref.get_global {name} : {ty}")).allocated()
        } else {
            let on_stack = is_outermost && self.choices.takes(Feature::Allocas, 80);
            let name = if on_stack { "alloca" } else { "alloc" };
            let buffer = self.function.op(ty.clone(), format!("memref.{name}() : {ty}")).allocated();
            self.fill(&buffer);
            if is_outermost && !on_stack && ty.layout == Layout::Identity && self.choices.chance(60) {
                self.leaves.push(buffer.clone());
            }
            buffer
        };
        self.keep(buffer.clone());
        buffer
    }

    /// Gives the cells values that differ from each other.
    fn fill(&mut self, buffer: &Value) {
        let ty = &buffer.ty;
        let start = self.operand(&ty.element.into());
        self.sweep(&ty.shape, |this, counters, dialect| {
            let value = counters.iter().fold(start.clone(), |value, counter| {
                let counter = this.convert(counter.clone(), ty.element);
                this.mix(&value, &counter)
            });
            this.function.line(format!("{dialect}.store {value}, {buffer}[{}] : {ty}", commas(counters)));
        });
    }

    /// A nest over a whole shape. `body` gets the counters, and the dialect of the loads and stores that suit.
    fn sweep(&mut self, shape: &[i64], mut body: impl FnMut(&mut Self, &[Value], &str)) {
        let is_affine = self.family == Family::Views && self.choices.chance(50);
        self.scoped(&[], |this| {
            this.context.counters.clear();
            if is_affine {
                let counters: Vec<_> = shape
                    .iter()
                    .map(|size| this.function.fresh(Element::Index).within(0, size - 1))
                    .collect();
                counters.iter().zip(shape).for_each(|(counter, size)| {
                    this.function.line(format!("affine.for {counter} = 0 to {size} {{"))
                });
                this.function.scope.extend_from_slice(&counters);
                this.context.counters.clone_from(&counters);
                body(this, &counters, "affine");
                return this.function.line("}".repeat(shape.len()));
            }
            let bounds = |&size| Bounds {
                lower: this.function.index(0),
                upper: this.function.index(size),
                step: this.function.index(1),
            };
            let nest: Vec<_> = shape.iter().map(bounds).collect();
            this.nest(&nest, &[], &mut |this, _| {
                body(this, &this.context.counters.clone(), "memref");
                Vec::new()
            });
        });
    }

    fn sweep_statement(&mut self) {
        let buffer = self.any(Kind::Buffer);
        self.update_all(&buffer);
    }

    pub(super) fn update_all(&mut self, buffer: &Value) {
        self.sweep(&buffer.ty.shape, |this, counters, dialect| {
            if this.choices.chance(60) {
                this.load();
            }
            this.update(buffer, &commas(counters), dialect);
        });
    }

    pub(super) fn load_from(&mut self, buffer: &Value) -> Value {
        let indices = self.indices(&buffer.ty.shape);
        self.function.op(buffer.ty.element, format!("memref.load {buffer}[{indices}] : {}", buffer.ty))
    }

    pub(super) fn load(&mut self) {
        let buffer = self.any(Kind::Buffer);
        let percent = if self.family == Family::Vector { 100 } else { 60 };
        let value = match buffer.ty.has_rows() && self.choices.takes(Feature::Vectors, percent) {
            true => self.load_row(&buffer),
            false => self.load_from(&buffer),
        };
        self.keep(value);
    }

    pub(super) fn store(&mut self) {
        let buffer = self.any(Kind::Buffer);
        let indices = self.indices(&buffer.ty.shape);
        self.update(&buffer, &indices, "memref");
    }

    /// Stores to a cell, as a rule something that depends on what it held.
    pub(super) fn update(&mut self, buffer: &Value, indices: &str, dialect: &str) {
        let (ty, cell) = (buffer.ty.element, format!("{buffer}[{indices}] : {}", buffer.ty));
        let old = if self.choices.chance(25) {
            self.value(&ty.into())
        } else {
            self.function.op(ty, format!("{dialect}.load {cell}"))
        };
        let new = self.absorb(&old);
        self.function.line(format!("{dialect}.store {new}, {cell}"));
    }

    fn copy(&mut self) {
        let one = self.pick_or_make(Kind::Buffer, |ty| ty.strides().is_some());
        let like = |other: &Value| other.ty.shape == one.ty.shape && other.ty.element == one.ty.element;
        let fits =
            |other: &Value| other.ty.kind == Kind::Buffer && other.ty.strides().is_some() && like(other);
        let other = self.pick(|other| fits(other) && !other.may_alias(&one));
        let other = other.unwrap_or_else(|| self.make(&one.ty.shaped(one.ty.shape.clone())));
        let [from, to] = if self.choices.chance(50) { [one, other] } else { [other, one] };
        self.function.line(format!("memref.copy {from}, {to} : {} to {}", from.ty, to.ty));
    }

    fn atomic(&mut self) {
        let buffer = self.any(Kind::Buffer);
        let (ty, element) = (&buffer.ty, buffer.ty.element);
        let kind = match element {
            Element::Index => return self.store(),
            Element::Float(_) => self.choices.one_of(&["addf", "assign", "maximumf", "minimumf", "mulf"]),
            Element::Int(_) => self
                .choices
                .one_of(&["addi", "assign", "maxs", "maxu", "mins", "minu", "ori", "andi", "muli"]),
        };
        let (value, indices) = (self.operand(&element.into()), self.indices(&ty.shape));
        let op =
            format!("memref.atomic_rmw {kind} {value}, {buffer}[{indices}] : ({element}, {ty}) -> {element}");
        let old = self.function.op(element, op);
        self.keep(old);
    }

    fn external_call(&mut self) {
        let buffer = self.pick_or_make(Kind::Buffer, |ty| ty.strides().is_some());
        let (name, mut ty, mut operand) =
            (format!("@exchange{}", self.symbols.len()), buffer.ty.to_string(), buffer.clone());
        if self.choices.takes(Feature::Casts, 60) {
            ty = format!("memref<*x{}>", buffer.ty.element);
            operand =
                self.function.op(buffer.ty.clone(), format!("memref.cast {buffer} : {} to {ty}", buffer.ty));
        }
        self.symbols.push(format!("func.func private {name}({ty})\n"));
        self.function.line(format!("func.call {name}({operand}) : ({ty}) -> ()"));
        self.calls_out = true;
    }

    /// A temporary whose cells are transposed or tiled in memory.
    pub(super) fn mapped_temporary(&mut self) {
        let mut ty = Ty::new(Kind::Buffer, [self.size(), self.size()], self.element());
        let tile = self.choices.within(2..=3);
        let results = match self.choices.below(3) {
            0 => vec!["d1".into(), "d0".into()],
            1 => vec!["d0".into(), format!("d1 floordiv {tile}"), format!("d1 mod {tile}")],
            _ => vec![format!("d0 * {} + d1 + {tile}", ty.shape[1] + 1)],
        };
        ty.layout = Layout::Map(format!("affine_map<{}>", dims_to(2, results)));
        let buffer = self.function.op(ty.clone(), format!("memref.alloc() : {ty}")).allocated();
        self.fill(&buffer);
        let value = self.load_from(&buffer);
        self.function.scope.extend([buffer, value]);
    }
}
