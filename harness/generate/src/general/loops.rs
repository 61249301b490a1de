//! Loops of the `scf` dialect. Their bounds are small, so they always end soon and no counter wraps.

use super::function::{Value, assigned, declared, typed, types};
use super::types::{Element, Kind, Layout, commas};
use super::{Builder, Family, Memory, Statement};
use crate::Feature;

pub(super) const LOOPS: &[Statement] = &[
    (Feature::ForLoops, Memory::Untouched, |this| this.for_loop()),
    (Feature::WhileLoops, Memory::Untouched, |this| this.while_loop()),
];

pub(super) const PARALLEL_LOOPS: &[Statement] = &[
    (Feature::ParallelLoops, Memory::Written, |this| this.parallel_row(Builder::parallel)),
    (Feature::ForallLoops, Memory::Written, |this| this.parallel_row(Builder::forall)),
];

pub(super) struct Bounds {
    pub lower: Value,
    pub upper: Value,
    pub step: Value,
}

impl Builder<'_> {
    pub(super) fn bounds(&mut self) -> Bounds {
        let element = match self.choices.one_of(&[None, None, None, Some(self.elements[0])]) {
            Some(Element::Int(bits)) => Element::Int(bits),
            _ => Element::Index,
        };
        self.bounds_of(element)
    }

    fn bounds_of(&mut self, element: Element) -> Bounds {
        let first = self.choices.one_of(&[0, 0, 0, 0, 1, 2, 3, -2]);
        let length =
            match self.choices.first_wanted(&[(Feature::EmptyLoops, 50), (Feature::OneTripLoops, 50)]) {
                Some(feature) => {
                    self.choices.note(feature);
                    if feature == Feature::EmptyLoops { self.choices.within(-2..=0) } else { 1 }
                }
                None => self.size().max(2) + self.choices.one_of(&[0, 0, 0, 1, 3]),
            };
        let step = if self.choices.takes(Feature::Steps, 70) { self.choices.within(2..=4) } else { 1 };
        let mut bound =
            |percent, number: i64, least, most| match self.choices.takes(Feature::Symbols, percent) {
                true => self.unknown_within(element, least, most),
                false => self.function.constant(&element.into(), number),
            };
        Bounds {
            lower: bound(40, first, -2, 4),
            upper: bound(70, first + length, -1, 9),
            step: bound(20, step, 1, 3),
        }
    }

    fn counter(&mut self, bounds: &Bounds) -> Value {
        let (lower, upper) = bounds.lower.range.zip(bounds.upper.range).expect("bounds know their ranges");
        self.function.fresh(bounds.lower.ty.clone()).within(lower.0, (upper.1 - 1).max(lower.0))
    }

    /// The body of a loop, and the values that it carries on.
    pub(super) fn iteration(&mut self, carried: &[Value]) -> Vec<Value> {
        self.statements();
        if carried.is_empty() {
            self.store();
        }
        let next = |value| {
            if self.choices.chance(25) { self.value(&Value::clone(value).ty) } else { self.absorb(value) }
        };
        carried.iter().map(next).collect()
    }

    fn for_loop(&mut self) {
        let mut nest = vec![self.bounds()];
        while nest.len() + self.context.depth < 3 && self.choices.takes(Feature::PerfectNests, 60) {
            nest.push(self.bounds_of(nest[0].lower.ty.element));
        }
        let initial = self.passed_values();
        let results = self.scoped(&[], |this| {
            this.context.depth -= 1;
            this.context.counters.clear();
            this.nest(&nest, &initial, &mut |this, carried| {
                this.scale_counter();
                this.iteration(carried)
            })
        });
        self.function.scope.extend(results);
    }

    /// Loops that hold nothing but each other, and pass their carried values through.
    pub(super) fn nest(
        &mut self,
        nest: &[Bounds],
        initial: &[Value],
        innermost: &mut dyn FnMut(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let [bounds @ Bounds { lower, upper, step }, inner @ ..] = nest else {
            return innermost(self, initial);
        };
        let (counter, carried) = (self.counter(bounds), self.function.like(initial));
        let body = self.region(&[&carried[..], std::slice::from_ref(&counter)].concat(), |this| {
            this.context.counters.push(counter.clone());
            let next = this.nest(inner, &carried, innermost);
            this.function.line(format!("scf.yield {}", typed(&next)));
        });
        let iter_args = match initial {
            [] => String::new(),
            _ => format!("iter_args({}) -> ({})", assigned(&carried, initial), types(initial)),
        };
        let results = self.function.like(initial);
        let header =
            format!("scf.for {counter} = {lower} to {upper} step {step} {iter_args} : {}", counter.ty);
        self.function.bind(&results, format!("{header} {{\n{body}}}"));
        results
    }

    /// Perhaps puts a sum or product with an invariant in the place of the innermost counter.
    fn scale_counter(&mut self) {
        if !self.choices.takes(Feature::ScaledCounters, 70) {
            return;
        }
        let counter = self.function.scope.pop().expect("the counter came last");
        self.context.counters.pop();
        let invariant = if self.choices.chance(50) {
            self.argument(&counter.ty)
        } else {
            self.function.constant(&counter.ty, self.choices.within(-3..=4))
        };
        let scaled =
            self.function.apply(self.choices.one_of(&["arith.muli", "arith.addi"]), &[&counter, &invariant]);
        self.keep(scaled);
    }

    /// A counter that runs up or down. The test may stand among other statements, and pass on more values.
    fn while_loop(&mut self) {
        let Bounds { lower, upper, step } = self.bounds();
        let (predicate, advance, first, last) =
            match self.choices.one_of(&["slt", "slt", "slt", "sle", "sgt"]) {
                "sgt" => ("sgt", "arith.subi", upper, lower),
                predicate => (predicate, "arith.addi", lower, upper),
            };
        let initial = [vec![first], self.passed_values()].concat();
        let tested = self.function.like(&initial);
        let mut passed = tested.clone();
        let before = self.region(&tested, |this| {
            let goes_on = this.function.compare(predicate, &tested[0], &last);
            if this.choices.chance(50) {
                this.keep(goes_on.clone());
                this.statements();
                let extra = |this: &mut Self| this.pick(|value| value.ty.kind == Kind::Scalar);
                passed.extend((0..this.choices.within(0..=3)).filter_map(|_| extra(this)));
            }
            this.function.line(format!("scf.condition({goes_on}) {}", typed(&passed)));
        });
        let (received, results) = (self.function.like(&passed), self.function.like(&passed));
        let after = self.region(&received, |this| {
            let mut next = this.iteration(&received[1..initial.len()]);
            next.insert(0, this.function.apply(advance, &[&received[0], &step]));
            this.function.line(format!("scf.yield {}", typed(&next)));
        });
        let header = format!(
            "scf.while ({}) : ({}) -> ({})",
            assigned(&tested, &initial),
            types(&tested),
            types(&passed)
        );
        self.function.bind(
            &results,
            format!("{header} {{\n{before}}} do {{\n^bb0({}):\n{after}}}", declared(&received)),
        );
        self.function.scope.extend(results);
    }

    /// Up to three parallel loops over one space, each of which writes a buffer that the next may read.
    fn parallel_row(&mut self, write: fn(&mut Self, &[Bounds], &Value)) {
        let first = self.pick_or_make(Kind::Buffer, |ty| (1..=2).contains(&ty.rank()));
        let mut bounds = |&size: &i64| {
            let (start, margin) = (self.choices.one_of(&[0, 0, 0, 1]), self.choices.one_of(&[0, 0, 1]));
            let step = if self.choices.takes(Feature::Steps, 70) { self.choices.within(2..=3) } else { 1 };
            let upper = match self.choices.takes(Feature::Symbols, 60) {
                true => self.unknown_within(Element::Index, 0, size),
                false => self.function.index((size - margin).max(1)),
            };
            Bounds { lower: self.function.index(start.min(size - 1)), upper, step: self.function.index(step) }
        };
        let space: Vec<_> = first.ty.shape.iter().map(&mut bounds).collect();
        let mut ty = first.ty.clone();
        ty.layout = Layout::Identity;
        let others: Vec<_> = (0..self.choices.one_of(&[0, 1, 1, 2])).map(|_| self.value(&ty)).collect();
        for destination in [first].into_iter().chain(others) {
            write(self, &space, &destination);
            self.keep(destination);
        }
    }

    /// Each iteration writes its own cell of `destination`, and reads no other cell of it.
    fn parallel_body(&mut self, counters: &[Value], destination: &Value) {
        (self.context.memory, self.context.private) = (Memory::Read, Some(destination.clone()));
        self.context.counters = counters.to_vec();
        self.load();
        self.statements();
        self.update(destination, &commas(counters), "memref");
    }

    fn parallel(&mut self, space: &[Bounds], destination: &Value) {
        let counters: Vec<_> = space.iter().map(|bounds| self.counter(bounds)).collect();
        // The order of a float reduction is left open.
        let reduces = self.family == Family::Control && self.choices.chance(25);
        let initial: Vec<_> = reduces.then(|| self.operand(&Element::Int(32).into())).into_iter().collect();
        let body = self.region(&counters, |this| {
            this.parallel_body(&counters, destination);
            let Some(ty) = initial.first().map(|initial| &initial.ty) else { return };
            let (term, pair) = (this.outcome(ty), [(); 2].map(|()| this.function.fresh(ty.clone())));
            this.function.line(format!("scf.reduce({term} : {ty}) {{\n^bb0({}):", declared(&pair)));
            let name = this.choices.one_of(&["arith.addi", "arith.muli", "arith.maxsi", "arith.xori"]);
            let both = this.function.apply(name, &[&pair[0], &pair[1]]);
            this.function.line(format!("scf.reduce.return {both} : {ty}\n}}"));
        });
        let init = if reduces {
            format!("init ({}) -> {}", commas(&initial), types(&initial))
        } else {
            String::new()
        };
        let results = self.function.like(&initial);
        self.function
            .bind(&results, format!("scf.parallel {} {init} {{\n{body}}}", ranges(&counters, space)));
        self.function.scope.extend(results);
    }

    fn forall(&mut self, space: &[Bounds], destination: &Value) {
        let counters: Vec<_> = space.iter().map(|bounds| self.counter(bounds)).collect();
        let body = self.region(&counters, |this| this.parallel_body(&counters, destination));
        self.function.line(format!("scf.forall {} {{\n{body}}}", ranges(&counters, space)));
    }
}

fn ranges(counters: &[Value], space: &[Bounds]) -> String {
    let all = |part: fn(&Bounds) -> &Value| commas(space.iter().map(part));
    format!(
        "({}) = ({}) to ({}) step ({})",
        commas(counters),
        all(|it| &it.lower),
        all(|it| &it.upper),
        all(|it| &it.step)
    )
}
