//! A formula in SMT-LIB. It has a model if some input breaks its goal.
//!
//! Each node is a value `vN` and a Boolean `pN` that says whether it is poison. An `i1` is a vector of one bit.

use std::fmt::Write;

use affirun_ir::{Compute, Flags};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::formula::{Formula, Node};
use super::operation::{self, Encoding, constant, from_bits, is_float, sort};
use crate::domain::Operation;
use crate::domain::symbolic::{Operands, TermId, Trap};
use crate::format::Format;
use crate::refine::paths::Goal;

/// The name of a variable's bits.
pub(super) fn bits_of(id: TermId) -> String {
    format!("b{}", id.0)
}

/// The commands up to `check-sat`, or else why there are none.
pub(super) fn of(formula: &Formula) -> Result<String, String> {
    let mut script = Script { nodes: &formula.nodes, ..Script::default() };
    (0..formula.nodes.len()).try_for_each(|number| script.define(TermId(number as u32)))?;
    for &(condition, holds) in &formula.conditions {
        let condition = script.operand(condition, Format::Int(1))?.value;
        script.line(format_args!("(assert (= {condition} #b{}))", u8::from(holds)));
    }
    for &trap in &formula.assumed {
        let trap = script.trap(trap)?;
        script.line(format_args!("(assert (not {trap}))"));
    }
    let is_broken = match formula.goal {
        Goal::Unreachable => "true".into(),
        Goal::Harmless(trap) => script.trap(trap)?,
        Goal::Refines { format, source, target } => {
            let (ours, theirs) = (script.operand(source, format)?, script.operand(target, format)?);
            format!(
                "(and (not {}) (or {} (distinct {} {})))",
                ours.poison, theirs.poison, ours.value, theirs.value
            )
        }
    };
    let has_floats = script.text.contains("to_fp") || is_broken.contains("to_fp");
    let logic = match (script.functions.is_empty(), has_floats) {
        (true, false) => "QF_BV",
        (true, true) => "QF_BVFP",
        (false, _) => "ALL",
    };
    Ok(format!("(set-logic {logic})\n{}(assert {is_broken})\n", script.text))
}

#[derive(Default)]
struct Script<'a> {
    nodes: &'a [Node],
    text: String,
    /// The operations that are uninterpreted. That of number N is `fN`, and `gN` says where it gives poison.
    functions: IndexSet<Operation>,
    /// The choice that an op makes between zeros, by its operands in any order. The source may choose as the target does.
    zeros: FxHashMap<(Compute, Vec<String>), String>,
    /// The bits that a float was made of.
    made_of: FxHashMap<TermId, String>,
}

struct Operand {
    value: String,
    poison: String,
}

impl Script<'_> {
    fn line(&mut self, line: std::fmt::Arguments) {
        _ = writeln!(self.text, "{line}");
    }

    /// A node as a value of the type that its use has.
    fn operand(&self, id: TermId, wanted: Format) -> Result<Operand, String> {
        let format = match self.nodes[id.0 as usize] {
            Node::Known(bits) => {
                return Ok(Operand { value: constant(wanted, bits), poison: "false".into() });
            }
            Node::Undefined => return Ok(Operand { value: constant(wanted, 0), poison: "true".into() }),
            Node::Variable { format, .. } | Node::Open { format, .. } => format,
            Node::Apply { operation, .. } => operation.result,
        };
        if sort(format) != sort(wanted) {
            return Err("the solver is not told of memory that is read as another type".into());
        }
        Ok(Operand { value: format!("v{}", id.0), poison: format!("p{}", id.0) })
    }

    fn operands(&self, operation: Operation, operands: Operands) -> Result<Vec<Operand>, String> {
        operands
            .iter()
            .enumerate()
            .map(|(number, id)| self.operand(id, operand_format(operation, number)))
            .collect()
    }

    fn define(&mut self, id: TermId) -> Result<(), String> {
        let (format, value, poison) = match self.nodes[id.0 as usize] {
            Node::Known(_) | Node::Undefined => return Ok(()),
            Node::Variable { format, may_be_poison } => {
                let poison = if may_be_poison { self.choice(id) } else { "false".into() };
                self.made_of.insert(id, bits_of(id));
                (format, from_bits(format, &self.any_bits(id, format)), poison)
            }
            Node::Open { inner, format, is_free } => {
                let Operand { value, poison } = self.operand(inner, format)?;
                (format, if is_free { from_bits(format, &self.any_bits(id, format)) } else { value }, poison)
            }
            Node::Apply { operation, operands, is_free } => {
                return self.apply(id, operation, operands, is_free);
            }
        };
        self.name(id, format, &value, &poison);
        Ok(())
    }

    fn name(&mut self, TermId(id): TermId, format: Format, value: &str, poison: &str) {
        self.line(format_args!(
            "(define-fun v{id} () {} {value})\n(define-fun p{id} () Bool {poison})",
            sort(format)
        ));
    }

    fn any_bits(&mut self, id: TermId, format: Format) -> String {
        self.line(format_args!("(declare-const {} (_ BitVec {}))", bits_of(id), format.bits()));
        bits_of(id)
    }

    fn choice(&mut self, TermId(id): TermId) -> String {
        self.line(format_args!("(declare-const c{id} Bool)"));
        format!("c{id}")
    }

    fn apply(
        &mut self,
        id: TermId,
        operation: Operation,
        ids: Operands,
        is_free: bool,
    ) -> Result<(), String> {
        let operands = self.operands(operation, ids)?;
        let (mut values, poisons): (Vec<_>, Vec<_>) =
            operands.iter().map(|it| (&it.value[..], &it.poison[..])).unzip();
        if let (Compute::Select, [condition, one, other], [p, q, r]) =
            (operation.op, &values[..], &poisons[..])
        {
            let pick = |one, other| format!("(ite (= {condition} #b1) {one} {other})");
            self.name(id, operation.result, &pick(one, other), &format!("(or {p} {})", pick(q, r)));
            return Ok(());
        }
        // A solver finds it very hard to see that these commute.
        if matches!(operation.op, Compute::AddF | Compute::MulF) {
            values.sort_unstable();
        }
        let result = format!("v{}", id.0);
        let has_licence = is_free && is_float(operation.result) && operation.flags.intersects(licences());
        let (value, broken) = match operation::encode(operation, &values, &result).filter(|_| !has_licence) {
            Some(Encoding::Exact { value, poison }) => (value, poison),
            Some(Encoding::Choice { usual, other, is_any }) if is_free || is_any => {
                let mut key = (operation.op, Vec::from_iter(values.iter().map(|&value| value.into())));
                key.1.sort_unstable();
                let earlier = self.zeros.get(&key).filter(|_| !is_any).cloned();
                let choice = earlier.unwrap_or_else(|| self.choice(id));
                self.zeros.insert(key, choice.clone());
                (format!("(ite {choice} {other} {usual})"), "false".into())
            }
            Some(Encoding::Choice { usual, .. }) => (usual, "false".into()),
            Some(Encoding::Bits) => {
                let bits = self.bits(id, operation.operand, ids, values[0], is_free);
                self.made_of.insert(id, bits.clone());
                (from_bits(operation.result, &bits), "false".into())
            }
            None => self.uninterpreted(operation, &values, has_licence),
        };
        let floats =
            values.iter().enumerate().map(|(number, &value)| (value, operand_format(operation, number)));
        let floats = floats.chain([(&result[..], operation.result)]).filter(|float| is_float(float.1));
        let mut poison = format!("(or {broken} {}", poisons.join(" "));
        for (flag, test) in [(Flags::NNAN, "fp.isNaN"), (Flags::NINF, "fp.isInfinite")] {
            for (float, _) in floats.clone().filter(|_| operation.flags.contains(flag)) {
                _ = write!(poison, " ({test} {float})");
            }
        }
        self.name(id, operation.result, &value, &(poison + ")"));
        Ok(())
    }

    /// The bits of what a `bitcast` is given. SMT-LIB has one NaN, so those of a NaN are any that make one, unless
    /// they may be chosen and are those that the float was made of.
    fn bits(&mut self, id: TermId, format: Format, operands: Operands, value: &str, is_free: bool) -> String {
        if !is_float(format) {
            return value.into();
        }
        if let Some(bits) = operands.iter().find_map(|float| self.made_of.get(&float)).filter(|_| !is_free) {
            return bits.clone();
        }
        let bits = self.any_bits(id, format);
        self.line(format_args!("(assert (= {} {value}))", from_bits(format, &bits)));
        bits
    }

    /// The value and the poison of a function of which the solver knows nothing else.
    fn uninterpreted(
        &mut self,
        mut operation: Operation,
        values: &[&str],
        has_licence: bool,
    ) -> (String, String) {
        let is_total = Flags::FAST.contains(operation.flags)
            && (operation.op.name().starts_with("math.") || operation.op == Compute::RemF || has_licence);
        if is_total && !has_licence {
            operation.flags = Flags::NONE;
        }
        if operation.op == Compute::SinCos {
            (operation.op, operation.second) =
                (if operation.second { Compute::Cos } else { Compute::Sin }, false);
        }
        let (number, is_new) = self.functions.insert_full(operation);
        if is_new {
            let sorts =
                Vec::from_iter((0..values.len()).map(|it| sort(operand_format(operation, it)))).join(" ");
            self.line(format_args!("(declare-fun f{number} ({sorts}) {})", sort(operation.result)));
            self.line(format_args!("(declare-fun g{number} ({sorts}) Bool)"));
        }
        let call = |name| format!("({name}{number} {})", values.join(" "));
        (call('f'), if is_total { "false".into() } else { call('g') })
    }

    /// When a trap goes off.
    fn trap(&self, Trap { operation, operands }: Trap) -> Result<String, String> {
        let Some(operation) = operation else {
            return operands
                .iter()
                .map(|condition| Ok(self.operand(condition, Format::Int(1))?.poison))
                .collect();
        };
        let number = |bits| constant(operation.operand, bits);
        let (zero, ones) = (number(0), operation.operand.mask());
        match &self.operands(operation, operands)?[..] {
            [Operand { value: a, poison: p }, Operand { value: b, poison: q }] if operation.divides() => {
                let (least, may_overflow) = (number(ones ^ ones >> 1), operation.may_trap(Some(ones)));
                Ok(format!(
                    "(or {q} (= {b} {zero}) (and {may_overflow} (not {p}) (= {a} {least}) (= {b} {})))",
                    number(ones)
                ))
            }
            [Operand { value: a, poison: p }, Operand { value: b, poison: q }]
                if operation.op == Compute::IPowI =>
            {
                Ok(format!("(and (not {p}) (not {q}) (= {a} {zero}) (bvslt {b} {zero}))"))
            }
            _ => Err(format!("the solver is not told when `{}` traps", operation.op.name())),
        }
    }
}

/// The flags that allow another result.
fn licences() -> Flags {
    Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN | Flags::NSZ
}

fn operand_format(operation: Operation, number: usize) -> Format {
    match (operation.op, number) {
        (Compute::Select, 0) => Format::Int(1),
        (Compute::FPowI, 0) => operation.result,
        _ => operation.operand,
    }
}

#[cfg(test)]
mod tests;
