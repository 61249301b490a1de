//! Every scalar op over its edge values, against `mlir-runner`.
//!
//! The operands are loaded from globals, so that LLVM cannot fold the op. Operands for which the interpreter
//! gives poison or a stop are left out, since compiled code may do anything there; `values` pins those.
//!
//! `scalar_ops.txt` holds what `mlir-runner-22` gave, a line for each signature: a digest of the operands and of the
//! exact results, then each result that need not be correctly rounded. The plain test holds the interpreter to it
//! and the ignored test holds the runner to it; `AFFIRUN_RECORD=1` makes the latter write it.

use std::fmt::Write;

use affirun_interp::{Argument, Interpreter, Openness, Run, Stubs};
use affirun_ir::{Compute, FloatPredicate, FloatType, IntPredicate, Type};

use crate::support::{Idle, bits, mlir_runner, module};

const INTEGERS: [Type; 6] =
    [Type::Int(1), Type::Int(8), Type::Int(13), Type::Int(32), Type::Int(64), Type::Index];
const FLOATS: [Type; 4] = [Type::Float(FloatType::F16), Type::Float(FloatType::BF16), Type::F32, Type::F64];

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scalar_ops.txt");

/// Operands, their result, and whether that may be inexact.
type Row = (Vec<u64>, u64, bool);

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

/// The values likeliest to show a fault come first, since ops of more operands take fewer.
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
            // LLVM leaves the remainder of the least integer by -1 undefined.
            _ if is(["arith.remsi", "index.rems"]) => {
                let spare = 64 - self.result.bits().unwrap();
                [tuple[0] << spare, tuple[1] << spare] == [1 << 63, u64::MAX << spare]
            }
            // Their expansions overflow on the largest magnitudes.
            _ => {
                is(["index.ceildivs", "index.floordivs"])
                    && (tuple[0] as i64).unsigned_abs() >= i64::MAX as u64
            }
        }
    }

    /// The operands on which the interpreter gives a result.
    fn interpret(&self) -> Vec<Row> {
        let (module, stubs) = (module(&self.function("f")), Stubs::new());
        let program = Interpreter::new(&module, &stubs);
        let result = |tuple: Vec<u64>| {
            let arguments: Vec<_> = tuple.iter().copied().map(Argument::Scalar).collect();
            let outcome = program.run(&Run::new("f", &arguments));
            let watched = program.observe(&Run::new("f", &arguments), &mut Idle);
            let [fast, general] =
                [&outcome, &watched].map(|it| Some(canonical(&self.result, bits(it.results.first()?)[0]?)));
            assert_eq!(fast, general, "the fast path of `{}` on {tuple:x?}", self.text);
            let open = outcome.open.first().map(|open| open.0);
            let bits = fast.filter(|_| open != Some(Openness::SignedZeros))?;
            Some((tuple, bits, open == Some(Openness::InexactMath)))
        };
        tuples(&self.operands)
            .into_iter()
            .filter(|tuple| !self.is_lowered_wrongly(tuple))
            .filter_map(result)
            .collect()
    }

    /// A function that prints the bits of the op's result for each tuple.
    fn driver(&self, number: usize, tuples: &[Row]) -> String {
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

/// The bits with all NaNs made one value.
fn canonical(ty: &Type, bits: u64) -> u64 {
    match ty {
        Type::Float(float) if float.decode(bits).is_nan() => float.encode(f64::NAN),
        _ => bits,
    }
}

fn all_cases() -> Vec<(Case, Vec<Row>)> {
    let integer = IntPredicate::ALL.iter().flat_map(|&it| [Compute::CmpI(it), Compute::IndexCmp(it)]);
    let float = FloatPredicate::ALL.iter().map(|&it| Compute::CmpF(it));
    // The runner cannot compile a scale.
    let plain = Compute::PLAIN.iter().copied().filter(|&op| op != Compute::ScalingExtF);
    let ops = plain.chain([Compute::TruncF(None)]).chain(integer).chain(float);
    ops.flat_map(cases).map(|case| (case.interpret(), case)).map(|(rows, case)| (case, rows)).collect()
}

/// A case's line of the table.
fn line(case: &Case, rows: &[Row]) -> String {
    let exact =
        |(tuple, bits, is_inexact): &Row| [&tuple[..], &[if *is_inexact { 0 } else { *bits }]].concat();
    let mix = |digest: u64, bits: u64| (digest.rotate_left(29) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let inexact: String = rows.iter().filter(|row| row.2).map(|row| format!(" {:x}", row.1)).collect();
    format!("{}\t{:x}{inexact}", case.text, rows.iter().flat_map(exact).fold(rows.len() as u64, mix))
}

/// An inexact result may be `slack` units in the last place from the table's.
fn assert_recorded(cases: &[(Case, Vec<Row>)], slack: u64) {
    let table = std::fs::read_to_string(TABLE).unwrap();
    assert_eq!(table.lines().count(), cases.len(), "the table is out of date");
    let numbers = |line: &str| -> Vec<u64> {
        line.split_once('\t').unwrap().1.split(' ').map(|hex| u64::from_str_radix(hex, 16).unwrap()).collect()
    };
    for ((case, rows), recorded) in cases.iter().zip(table.lines()) {
        let (found, recorded) = (numbers(&line(case, rows)), numbers(recorded));
        assert_eq!((found[0], found.len()), (recorded[0], recorded.len()), "`{}`", case.text);
        let apart =
            found.iter().zip(&recorded).position(|(found, recorded)| found.abs_diff(*recorded) > slack);
        assert_eq!(apart.and_then(|at| rows.iter().filter(|row| row.2).nth(at - 1)), None, "`{}`", case.text);
    }
}

#[test]
fn every_scalar_op_gives_what_the_runner_did() {
    assert_recorded(&all_cases(), 2);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn the_runner_gives_the_recorded_scalars() {
    let (mut cases, mut text, mut calls) = (all_cases(), String::new(), String::new());
    for (number, (case, rows)) in cases.iter().enumerate() {
        assert!(!rows.is_empty(), "`{}` never gives a result", case.text);
        text += &case.driver(number, rows);
        writeln!(calls, "call @case{number}() : () -> ()").unwrap();
    }
    let printed = mlir_runner(&format!("{text}func.func @main() {{\n{calls}return\n}}"));
    let mut printed = printed.lines().map(|line| line.parse::<i64>().unwrap() as u64);
    for (case, rows) in &mut cases {
        for (tuple, bits, is_inexact) in rows {
            let ours = std::mem::replace(bits, canonical(&case.result, printed.next().unwrap()));
            assert!(*is_inexact || ours == *bits, "`{}` of {tuple:x?}: {ours:#x}, not {bits:#x}", case.text);
        }
    }
    if std::env::var_os("AFFIRUN_RECORD").is_some() {
        std::fs::write(TABLE, cases.iter().map(|(case, rows)| line(case, rows) + "\n").collect::<String>())
            .unwrap();
    }
    // The runner calls the host's C library, whose last place may differ from machine to machine.
    assert_recorded(&cases, 1);
}
