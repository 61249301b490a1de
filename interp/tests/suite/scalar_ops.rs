//! Every scalar op over its edge values, against `mlir-runner`.
//!
//! The operands are loaded from globals, so that LLVM cannot fold the op. Operands for which the interpreter
//! gives poison or a stop are left out, since compiled code may do anything there; `values` pins those.

use std::collections::BTreeMap;
use std::fmt::Write;

use affirun_interp::{Argument, Interpreter, Openness, Run, Stubs};
use affirun_ir::{Compute, FloatPredicate, FloatType, IntPredicate, Type};

use crate::support::{Idle, bits, mlir_runner, module};

const INTEGERS: [Type; 6] =
    [Type::Int(1), Type::Int(8), Type::Int(13), Type::Int(32), Type::Int(64), Type::Index];
const FLOATS: [Type; 4] = [Type::Float(FloatType::F16), Type::Float(FloatType::BF16), Type::F32, Type::F64];

/// One op at one signature. Its text defines `%r` from `%a0`, `%a1` and `%a2`.
struct Case {
    text: String,
    operands: Vec<Type>,
    result: Type,
}

fn cases(op: Compute) -> Vec<Case> {
    use Compute::*;
    let (name, bool) = (op.name(), Type::Int(1));
    let over = |types: &[Type], arity: usize, result: Option<&Type>, text: &str| -> Vec<Case> {
        let operands = ["%a0", "%a1", "%a2"][..arity].join(", ");
        let case = |ty: &Type| Case {
            text: text.replace("OP", name).replace("ARGS", &operands).replace("TYPE", &ty.to_string()),
            operands: vec![ty.clone(); arity],
            result: result.unwrap_or(ty).clone(),
        };
        types.iter().map(case).collect()
    };
    let plain = |types: &[Type], arity| over(types, arity, None, "%r = OP ARGS : TYPE");
    let casts = |from: &[Type], to: &[Type], fits: fn(u32, u32) -> bool| -> Vec<Case> {
        let to_each =
            to.iter().flat_map(|to| over(from, 1, Some(to), &format!("%r = OP ARGS : TYPE to {to}")));
        to_each.filter(|case| fits(case.operands[0].bits().unwrap(), case.result.bits().unwrap())).collect()
    };
    let both = |first: Vec<Case>, second: Vec<Case>| first.into_iter().chain(second).collect();
    let (sized, index) = INTEGERS.split_at(5);
    match op {
        CmpI(predicate) => {
            over(&INTEGERS, 2, Some(&bool), &format!("%r = OP {}, ARGS : TYPE", predicate.name()))
        }
        CmpF(predicate) => {
            over(&FLOATS, 2, Some(&bool), &format!("%r = OP {}, ARGS : TYPE", predicate.name()))
        }
        IndexCmp(predicate) => over(index, 2, Some(&bool), &format!("%r = OP {}(ARGS)", predicate.name())),
        AddUIExtended => both(
            over(sized, 2, None, "%r, %s = OP ARGS : TYPE, i1"),
            over(sized, 2, Some(&bool), "%s, %r = OP ARGS : TYPE, i1"),
        ),
        MulSIExtended | MulUIExtended => both(
            over(sized, 2, None, "%r, %s = OP ARGS : TYPE"),
            over(sized, 2, None, "%s, %r = OP ARGS : TYPE"),
        ),
        SinCos => both(
            over(&FLOATS[2..], 1, None, "%r, %s = OP ARGS : TYPE"),
            over(&FLOATS[2..], 1, None, "%s, %r = OP ARGS : TYPE"),
        ),
        Select => (plain(&[Type::Int(8), Type::F32], 3).into_iter())
            .map(|case| Case {
                operands: vec![bool.clone(), case.result.clone(), case.result.clone()],
                ..case
            })
            .collect(),
        FPowI => (over(&FLOATS[2..], 2, None, "%r = OP ARGS : TYPE, i8").into_iter())
            .map(|case| Case { operands: vec![case.result.clone(), Type::Int(8)], ..case })
            .collect(),
        ExtSI | ExtUI => casts(sized, sized, |from, to| from < to),
        TruncI => casts(sized, sized, |from, to| from > to),
        ExtF => casts(&FLOATS, &FLOATS, |from, to| from < to),
        TruncF(_) => casts(&FLOATS, &FLOATS, |from, to| from > to),
        SIToFP | UIToFP => casts(sized, &FLOATS, |_, _| true),
        FPToSI | FPToUI => casts(&FLOATS, sized, |_, _| true),
        IndexCast | IndexCastUI | IndexCastS | IndexCastU => {
            both(casts(sized, index, |_, _| true), casts(index, sized, |_, _| true))
        }
        Bitcast => {
            both(casts(sized, &FLOATS, |from, to| from == to), casts(&FLOATS, sized, |from, to| from == to))
        }
        IndexSizeOf => over(index, 0, None, "%r = OP"),
        LlvmSMin | LlvmSMax | LlvmUMin | LlvmUMax => {
            over(sized, 2, None, "%r = OP(ARGS) : (TYPE, TYPE) -> TYPE")
        }
        // MLIR cannot lower these for the runner; `values` pins them.
        IsInf | IsNormal => Vec::new(),
        IsNaN | IsFinite => over(&FLOATS, 1, Some(&bool), "%r = OP ARGS : TYPE"),
        AbsI | Ctlz | Cttz | CtPop => plain(sized, 1),
        IPowI => plain(&sized[1..], 2),
        Fma => plain(&FLOATS, 3),
        ClampF => over(&FLOATS, 3, None, "%r = OP %a0 to [%a1, %a2] : TYPE"),
        CopySign | PowF | Atan2 => plain(&FLOATS, 2),
        NegF => plain(&FLOATS, 1),
        _ if name.starts_with("index.") => over(index, 2, None, "%r = OP ARGS"),
        _ if name.starts_with("math.") => plain(&FLOATS, 1),
        _ if name.ends_with('f') => plain(&FLOATS, 2),
        _ => plain(&INTEGERS, 2),
    }
}

/// The most telling values come first, since ops of more operands take fewer.
fn edge_values(ty: &Type) -> Vec<u64> {
    let width = ty.bits().unwrap();
    let (mask, sign) = (u64::MAX >> (64 - width), 1u64 << (width - 1));
    let Type::Float(float) = ty else {
        let small = [0, 1, -1, 2, -2, 3, -7, i64::from(width) - 1, width.into()].map(|n| n as u64);
        let ties = [257, 2049, 65520, (1 << 24) + 1, (1 << 53) + 1, (1 << 62) + (1 << 38) + 1];
        let all = small.into_iter().chain([sign, sign - 1, sign + 1, 0x5a5a_5a5a_5a5a_5a5a]).chain(ties);
        let mut seen = std::collections::BTreeSet::new();
        return all.map(|bits| bits & mask).filter(|bits| seen.insert(*bits)).collect();
    };
    let infinity = float.encode(f64::INFINITY);
    let least_normal = infinity & infinity.wrapping_neg();
    let first = [0, float.encode(1.1), infinity, float.encode(f64::NAN), 1, infinity - 1, least_normal];
    let numbers =
        [1.0, 0.5, 2.5, 3.0, 1.5, 0.49999997, 0.1, 1e-3, 10.0, 127.5, 128.0, 255.9, 256.0, 2049.0, 65520.0];
    let large = [31, 32, 63, 64].map(|power| 2f64.powi(power));
    let ties = [1.0 + 2f64.powi(-11) + 2f64.powi(-40), 1.0 + 2f64.powi(-8), 1.0 + 2f64.powi(-24)];
    let rest = numbers.into_iter().chain(large).chain(ties).map(|number| float.encode(number));
    first.into_iter().chain(rest).flat_map(|bits| [bits, bits | sign]).collect()
}

fn tuples(operands: &[Type]) -> Vec<Vec<u64>> {
    let each = [0, usize::MAX, 22, 8][operands.len()];
    operands.iter().fold(vec![vec![]], |tuples, ty| {
        let values = edge_values(ty);
        let longer =
            |tuple: Vec<u64>| values.iter().take(each).map(move |&value| [&tuple[..], &[value]].concat());
        tuples.into_iter().flat_map(longer).collect()
    })
}

impl Case {
    fn function(&self, name: &str) -> String {
        let parameters: Vec<_> =
            self.operands.iter().enumerate().map(|(i, ty)| format!("%a{i}: {ty}")).collect();
        let Self { text, result, .. } = self;
        format!(
            "func.func @{name}({}) -> {result} {{\n{text}\nreturn %r : {result}\n}}\n",
            parameters.join(", ")
        )
    }

    /// Whether MLIR's lowering of the op departs from its documentation on these operands.
    fn is_lowered_wrongly(&self, tuple: &[u64]) -> bool {
        let is = |names: [&str; 2]| names.iter().any(|name| self.text.contains(name));
        match self.result {
            // They become `exp(x) - 1` and `log(1 + x)`, which lose small operands.
            Type::Float(float) => is(["math.expm1", "math.log1p"]) && float.decode(tuple[0]).abs() < 0.25,
            // Their expansions overflow on the largest magnitudes.
            _ => {
                is(["index.ceildivs", "index.floordivs"])
                    && (tuple[0] as i64).unsigned_abs() >= i64::MAX as u64
            }
        }
    }

    /// The operands on which the interpreter gives a result, with that result and whether it may be inexact.
    fn interpret(&self) -> Vec<(Vec<u64>, u64, bool)> {
        let (module, stubs) = (module(&self.function("f")), Stubs::new());
        let program = Interpreter::new(&module, &stubs);
        let result = |tuple: Vec<u64>| {
            let arguments: Vec<_> = tuple.iter().copied().map(Argument::Scalar).collect();
            let outcome = program.run(&Run::new("f", &arguments));
            let watched = program.observe(&Run::new("f", &arguments), &mut Idle);
            let [fast, general] = [&outcome, &watched]
                .map(|outcome| outcome.results.first().and_then(|result| bits(result)[0]));
            let apart = fast.zip(general).map(|(fast, general)| distance(&self.result, fast, general));
            assert!(fast == general || apart == Some(0), "the fast path of `{}` on {tuple:x?}", self.text);
            let open = outcome.open.first().map(|open| open.0);
            let bits = bits(outcome.results.first()?)[0].filter(|_| open != Some(Openness::SignedZeros))?;
            Some((tuple, bits, open == Some(Openness::InexactMath)))
        };
        tuples(&self.operands)
            .into_iter()
            .filter(|tuple| !self.is_lowered_wrongly(tuple))
            .filter_map(result)
            .collect()
    }

    /// A function that prints the bits of the op's result for each tuple.
    fn driver(&self, number: usize, tuples: &[(Vec<u64>, u64, bool)]) -> String {
        let (count, arity) = (tuples.len(), self.operands.len().max(1));
        let cells: Vec<_> = tuples
            .iter()
            .map(|(tuple, ..)| (0..arity).map(|i| *tuple.get(i).unwrap_or(&0) as i64).collect::<Vec<_>>())
            .collect();
        let table = format!("memref<{count}x{arity}xi64>");
        let mut text = format!(
            "memref.global @table{number} : {table} = dense<{cells:?}>\nfunc.func @case{number}() {{\n\
             %table = memref.get_global @table{number} : {table}\naffine.for %i = 0 to {count} {{\n"
        );
        for (i, ty) in self.operands.iter().enumerate() {
            let int = Type::Int(ty.bits().unwrap() as u8);
            writeln!(text, "%w{i} = affine.load %table[%i, {i}] : {table}").unwrap();
            text += &convert(&format!("%n{i}"), &format!("%w{i}"), &Type::Int(64), &int);
            text += &convert(&format!("%a{i}"), &format!("%n{i}"), &int, ty);
        }
        let int = Type::Int(self.result.bits().unwrap() as u8);
        let back = convert("%n", "%r", &self.result, &int) + &convert("%w", "%n", &int, &Type::Int(64));
        format!("{text}{}\n{back}vector.print %w : i64\n}}\nreturn\n}}\n", self.text)
    }
}

fn convert(result: &str, operand: &str, from: &Type, to: &Type) -> String {
    let op = match from.bits().cmp(&to.bits()) {
        _ if *from == Type::Index || *to == Type::Index => "index_cast",
        std::cmp::Ordering::Less => "extui",
        std::cmp::Ordering::Equal => "bitcast",
        std::cmp::Ordering::Greater => "trunci",
    };
    format!("{result} = arith.{op} {operand} : {from} to {to}\n")
}

/// How many units in the last place two results are apart. All NaNs are one value.
fn distance(ty: &Type, ours: u64, theirs: u64) -> u64 {
    match ty {
        Type::Float(float) if float.decode(ours).is_nan() && float.decode(theirs).is_nan() => 0,
        _ => ours.abs_diff(theirs),
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn every_scalar_op_agrees_with_the_runner() {
    let ops = (Compute::PLAIN.iter().copied().chain([Compute::TruncF(None)]))
        .chain(
            IntPredicate::ALL
                .iter()
                .flat_map(|&predicate| [Compute::CmpI(predicate), Compute::IndexCmp(predicate)]),
        )
        .chain(FloatPredicate::ALL.iter().map(|&predicate| Compute::CmpF(predicate)));
    let cases: Vec<_> = ops.flat_map(cases).map(|case| (case.interpret(), case)).collect();
    let (mut text, mut calls) = (String::new(), String::new());
    for (number, (results, case)) in cases.iter().enumerate() {
        assert!(!results.is_empty(), "`{}` never gives a result", case.text);
        text += &case.driver(number, results);
        writeln!(calls, "call @case{number}() : () -> ()").unwrap();
    }
    let printed = mlir_runner(&format!("{text}func.func @main() {{\n{calls}return\n}}"));
    let mut printed = printed.lines().map(|line| line.parse::<i64>().unwrap() as u64);

    let (mut wrong, mut last_place, mut compared) = (BTreeMap::new(), BTreeMap::new(), 0);
    for (results, case) in &cases {
        for (tuple, ours, is_inexact) in results {
            let theirs = printed.next().unwrap();
            compared += 1;
            match distance(&case.result, *ours, theirs) {
                0 => {}
                apart @ 1..=2 if *is_inexact => {
                    let worst = last_place.entry(&case.text).or_insert(0);
                    *worst = apart.max(*worst);
                }
                _ => {
                    wrong.entry(&case.text).or_insert(format!("{tuple:x?}: {ours:#x}, not {theirs:#x}"));
                }
            }
        }
    }
    println!("{compared} results of {} signatures; units in the last place: {last_place:#?}", cases.len());
    assert!(wrong.is_empty(), "{wrong:#?}");
}
