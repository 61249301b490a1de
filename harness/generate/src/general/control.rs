//! Conditions, branches and calls.

use std::mem::{replace, take};

use super::function::{Value, declared, typed, types};
use super::types::{Element, Kind, Ty, commas};
use super::{Builder, Family, Memory, Statement};
use crate::Feature;

pub(super) const CONDITIONS: &[Statement] = &[
    (Feature::Conditionals, Memory::Untouched, |this| this.conditional()),
    (Feature::Switches, Memory::Untouched, |this| this.index_switch()),
    (Feature::Helpers, Memory::Untouched, |this| this.helper_call()),
];

pub(super) const JUMPS: &[Statement] = &[
    (Feature::Branches, Memory::Untouched, |this| this.in_blocks(Builder::fork)),
    (Feature::Branches, Memory::Untouched, |this| this.in_blocks(Builder::back_edge)),
];

impl Builder<'_> {
    /// Values for a region to start from, or to take its result types from. There is one at least where a
    /// region could otherwise do nothing that shows.
    pub(super) fn passed_values(&mut self) -> Vec<Value> {
        let least = i64::from(self.context.memory < Memory::Written || self.family == Family::Tensor);
        let value = |this: &mut Self| match this.family {
            Family::Vector if this.choices.chance(70) => this.any(Kind::Vector),
            Family::Tensor if this.choices.chance(60) => this.any(Kind::Tensor),
            _ => this.any(Kind::Scalar),
        };
        (0..self.choices.one_of(&[1, 1, 1, 0, 0, 2, 2, 3]).max(least)).map(|_| value(self)).collect()
    }

    /// Statements, and then values like `results`. With none to give, a store shows that they ran.
    fn arm(&mut self, results: &[Value]) -> Vec<Value> {
        self.statements();
        if results.is_empty() {
            self.store();
        }
        results.iter().map(|result| self.outcome(&result.ty)).collect()
    }

    fn yielding_arm(&mut self, results: &[Value]) -> String {
        self.region(&[], |this| {
            let values = this.arm(results);
            this.function.line(format!("scf.yield {}", typed(&values)));
        })
    }

    fn results(&mut self) -> Vec<Value> {
        let examples = self.passed_values();
        self.function.like(&examples)
    }

    fn conditional(&mut self) {
        let (condition, mut results) = (self.condition(), self.results());
        if self.context.memory == Memory::Written
            && self.family != Family::Tensor
            && self.choices.takes(Feature::ChosenBuffers, 60)
        {
            let ty = self.any(Kind::Buffer).ty;
            results.push(self.function.fresh(ty));
        }
        let then = self.yielding_arm(&results);
        let otherwise = match results.is_empty() && self.choices.chance(50) {
            true => String::new(),
            false => format!("else {{\n{}}}", self.yielding_arm(&results)),
        };
        self.function
            .bind(&results, format!("scf.if {condition} -> ({}) {{\n{then}}} {otherwise}", types(&results)));
        self.function.scope.extend(results);
    }

    /// A selector of this type, and the distinct numbers of up to three cases.
    fn cases(&mut self, element: Element) -> (Value, Vec<i64>) {
        let selector = match self.choices.chance(15) {
            true => self.function.constant(&element.into(), self.choices.within(-1..=3)),
            false => self.unknown_within(element, -1, 3),
        };
        let order = self.choices.permutation(5);
        (selector, order[..self.choices.within(1..=3) as usize].iter().map(|&case| case as i64 - 1).collect())
    }

    fn index_switch(&mut self) {
        let ((selector, cases), results) = (self.cases(Element::Index), self.results());
        let labels = cases.iter().map(|case| format!("case {case}")).chain(["default".into()]);
        let arms: String =
            labels.map(|label| format!("\n{label} {{\n{}}}", self.yielding_arm(&results))).collect();
        let arrow = if results.is_empty() { String::new() } else { format!("-> {}", types(&results)) };
        self.function.bind(&results, format!("scf.index_switch {selector} {arrow}{arms}"));
        self.function.scope.extend(results);
    }

    /// Writes blocks into the function's body, or else into a region that may hold several.
    fn in_blocks(&mut self, write: fn(&mut Self) -> Vec<Value>) {
        let mut results = Vec::new();
        if self.context.depth == 0 && self.choices.chance(75) {
            results = write(self);
        } else {
            let body = self.region(&[], |this| {
                let values = write(this);
                results = this.function.like(&values);
                this.function.line(format!("scf.yield {}", typed(&values)));
            });
            self.function.bind(&results, format!("scf.execute_region -> ({}) {{\n{body}}}", types(&results)));
        }
        self.function.scope.extend(results);
    }

    fn label(&mut self) -> String {
        self.function.fresh(Element::Index).to_string().replace('%', "^bb")
    }

    /// Several ways, each with a block of its own or none, that meet again.
    fn fork(&mut self) -> Vec<Value> {
        let (join, results) = (self.label(), self.results());
        let mut blocks = String::new();
        let mut edge = |this: &mut Self| {
            if this.choices.chance(30) {
                let values: Vec<_> = results.iter().map(|result| this.operand(&result.ty)).collect();
                return successor(&join, &values);
            }
            let (label, passed) = (this.label(), this.passed_values());
            let arguments = this.function.like(&passed);
            blocks += &this.region(&arguments, |this| {
                this.function.line(format!("{label}({}):", declared(&arguments)));
                let values = this.arm(&results);
                this.function.line(format!("cf.br {}", successor(&join, &values)));
            });
            successor(&label, &passed)
        };
        let branch = if self.choices.chance(35) {
            let (selector, cases) = self.cases(Element::Int(32));
            let labels = ["default".into()].into_iter().chain(cases.iter().map(i64::to_string));
            format!(
                "cf.switch {selector} : i32, [{}]",
                commas(labels.map(|case| format!("{case}: {}", edge(self))))
            )
        } else {
            format!("cf.cond_br {}, {}, {}", self.condition(), edge(self), edge(self))
        };
        self.function.line(format!("{branch}\n{blocks}{join}({}):", declared(&results)));
        results
    }

    /// A counted loop that is tested at its head.
    fn back_edge(&mut self) -> Vec<Value> {
        let ([head, body, exit], bounds) = ([(); 3].map(|()| self.label()), self.bounds());
        let initial = [vec![bounds.lower.clone()], self.passed_values()].concat();
        let carried = self.function.like(&initial);
        self.function.line(format!("cf.br {}\n{head}({}):", successor(&head, &initial), declared(&carried)));
        let goes_on = self.function.compare("slt", &carried[0], &bounds.upper);
        self.function.line(format!("cf.cond_br {goes_on}, {body}, {exit}\n{body}:"));
        self.scoped(&carried, |this| {
            let mut next = this.iteration(&carried[1..]);
            next.insert(0, this.function.apply("arith.addi", &[&carried[0], &bounds.step]));
            this.function.line(format!("cf.br {}\n{exit}:", successor(&head, &next)));
        });
        carried
    }

    /// A private function of values, and one or two calls of it.
    fn helper_call(&mut self) {
        let examples = [self.any(Kind::Scalar), self.any(Kind::Scalar)];
        let caller = take(&mut self.function);
        let results = self.scoped(&[], |this| {
            (this.context.memory, this.context.counters) = (Memory::Untouched, Vec::new());
            let count = this.choices.within(1..=2) as usize;
            this.arm(&examples[..count])
        });
        let (helper, name) = (replace(&mut self.function, caller), format!("@helper{}", self.symbols.len()));
        self.symbols.push(helper.finish(&format!("private {name}"), &results));
        for _ in 0..self.choices.within(1..=2) {
            let inputs: Vec<&Ty> = helper.arguments.iter().map(|argument| &argument.ty).collect();
            let operands: Vec<_> = inputs.iter().map(|ty| self.operand(ty)).collect();
            let results = self.function.like(&results);
            let signature = format!("({}) -> ({})", commas(inputs), types(&results));
            self.function.bind(&results, format!("func.call {name}({}) : {signature}", commas(operands)));
            // A result that is dropped is what passes over dead values look for.
            self.function.scope.extend(results.into_iter().take(self.choices.within(1..=2) as usize));
        }
    }
}

fn successor(label: &str, values: &[Value]) -> String {
    if values.is_empty() { label.into() } else { format!("{label}({})", typed(values)) }
}
