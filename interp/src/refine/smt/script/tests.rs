//! Every encoded op against the interpreter, on edge values.
//!
//! The operands are constants, which z3 folds. With `AFFIRUN_SEARCH=1` they are variables that may take those
//! values, which tries the circuits that z3 builds as well, and takes minutes. It has none for a few casts and
//! roundings, and says `unknown`.

use std::io::Write as _;
use std::process::{Command, Stdio};

use affirun_ir::{FloatPredicate, FloatType, IntPredicate, Rounding};

use super::*;
use crate::Openness;
use crate::dialect::Computed;

const BOOL: Format = Format::Int(1);
const INTEGERS: [Format; 4] = [BOOL, Format::Int(5), Format::Int(16), Format::Int(64)];
const FLOATS: [Format; 4] = {
    use FloatType::*;
    [Format::Float(F16), Format::Float(BF16), Format::Float(F32), Format::Float(F64)]
};

/// The op at each of its signatures and with each of its flags, and how many operands it has.
fn operations(op: Compute) -> (Vec<Operation>, usize) {
    use Compute::*;
    let same = |formats: &[Format]| Vec::from_iter(formats.iter().map(|&format| (format, format)));
    let casts = |from: &[Format], to: &[Format], fits: fn(&u32, &u32) -> bool| {
        let pairs = from.iter().flat_map(|&from| to.iter().map(move |&to| (from, to)));
        Vec::from_iter(pairs.filter(|(from, to)| fits(&from.bits(), &to.bits())))
    };
    let (all, any) = ([INTEGERS, FLOATS].concat(), |_: &u32, _: &u32| true);
    let (types, arity) = match op {
        CmpI(_) => (casts(&INTEGERS, &[BOOL], any), 2),
        CmpF(_) => (casts(&FLOATS[1..3], &[BOOL], any), 2),
        IsNaN | IsInf | IsFinite | IsNormal => (casts(&FLOATS, &[BOOL], any), 1),
        ExtSI | ExtUI => (casts(&INTEGERS, &INTEGERS, u32::lt), 1),
        TruncI => (casts(&INTEGERS, &INTEGERS, u32::gt), 1),
        IndexCast | IndexCastUI => (casts(&INTEGERS, &INTEGERS, any), 1),
        ExtF => (casts(&FLOATS, &FLOATS, u32::lt), 1),
        TruncF(_) => (casts(&FLOATS, &FLOATS, u32::gt), 1),
        SIToFP | UIToFP => (casts(&INTEGERS, &FLOATS, any), 1),
        FPToSI | FPToUI => (casts(&FLOATS, &INTEGERS, any), 1),
        Bitcast => (casts(&all, &all, u32::eq), 1),
        Select => (same(&all[3..5]), 3),
        Fma | ClampF => (same(&FLOATS), 3),
        AbsI | Ctlz | Cttz | CtPop => (same(&INTEGERS), 1),
        IPowI => (same(&INTEGERS), 2),
        CopySign => (same(&FLOATS), 2),
        _ if op == NegF || op.name().starts_with("math.") => (same(&FLOATS), 1),
        _ if op.name().ends_with('f') => (same(&FLOATS), 2),
        _ => (same(&INTEGERS), 2),
    };
    let flags = match op {
        AddI | SubI | MulI | ShLI | TruncI => vec![Flags::NSW, Flags::NUW],
        DivSI | DivUI | ShRSI | ShRUI => vec![Flags::EXACT],
        DivF | MaxNumF | TruncF(None) | CmpF(FloatPredicate::Ult) | Sqrt => vec![Flags::NNAN, Flags::NINF],
        _ => Vec::new(),
    };
    let mut operations = Vec::new();
    for (operand, result) in types {
        let plain = Operation::new(op, Flags::NONE, operand, result);
        operations.extend(flags.iter().map(|&flags| Operation { flags, ..plain }).chain([plain]));
        match op {
            AddUIExtended => operations.push(Operation { second: true, result: BOOL, ..plain }),
            MulSIExtended | MulUIExtended => operations.push(Operation { second: true, ..plain }),
            _ => {}
        }
    }
    (operations, arity)
}

/// The values likeliest to show a fault come first, since ops of more operands take fewer.
fn edge_values(format: Format) -> Vec<u64> {
    let (mask, sign) = (format.mask(), 1 << (format.bits() - 1));
    let Format::Float(float) = format else {
        let small =
            [0, 1, -1, 2, -2, 3, -7, i64::from(format.bits()) - 1, format.bits().into()].map(|n| n as u64);
        let ties = [257, 2049, 65519, 65520, (1 << 24) + 1, (1 << 53) + 1, (1 << 62) + (1 << 38) + 1];
        let all = small.into_iter().chain([sign, sign - 1, 0x5a5a_5a5a_5a5a_5a5a]).chain(ties);
        return IndexSet::<u64>::from_iter(all.map(|bits| bits & mask)).into_iter().collect();
    };
    let infinity = float.encode(f64::INFINITY);
    let first = [0, float.encode(1.1), infinity, float.encode(f64::NAN), 1, infinity - 1, float.encode(3.0)];
    let powers = [-150, -149, -25, -24, -14, 4, 5, 15, 16, 63, 64].map(|power| 2f64.powi(power));
    let ties = [1.0 + 2f64.powi(-11) + 2f64.powi(-40), 1.0 + 2f64.powi(-8), 1.0 + 2f64.powi(-24), 65520.0];
    let numbers =
        [0.5, 1.0, 1.5, 2.5, 0.49999997, 15.5, 16.5, 31.9, 32767.5].into_iter().chain(powers).chain(ties);
    let all = first
        .into_iter()
        .chain([infinity & infinity.wrapping_neg()])
        .chain(numbers.map(|it| float.encode(it)));
    all.flat_map(|bits| [bits, bits | sign]).collect()
}

/// A script that has a model if the encoding departs from the interpreter on some edge values.
fn disagreement(operation: Operation, arity: usize, searches: bool) -> String {
    let tuples = (0..arity).fold(vec![vec![]], |tuples: Vec<Vec<u64>>, number| {
        let values =
            edge_values(operand_format(operation, number)).into_iter().take([usize::MAX, 13, 7][arity - 1]);
        values.flat_map(|value| tuples.iter().map(move |tuple| [&tuple[..], &[value]].concat())).collect()
    });
    let mut nodes = Vec::new();
    for tuple in &tuples[..if searches { 1 } else { tuples.len() }] {
        let operands = (nodes.len()..).take(arity).map(|id| TermId(id as u32)).collect();
        nodes.extend(tuple.iter().enumerate().map(|(number, &bits)| match searches {
            true => Node::Variable { format: operand_format(operation, number), may_be_poison: false },
            false => Node::Known(bits),
        }));
        nodes.push(Node::Apply { operation, operands, is_free: false });
    }
    let mut script = Script { nodes: &nodes, ..Script::default() };
    (0..nodes.len()).try_for_each(|id| script.define(TermId(id as u32))).unwrap();
    let mut cases = String::new();
    for (number, tuple) in tuples.iter().enumerate() {
        let id = if searches { 0 } else { number * (arity + 1) } + arity;
        let Node::Apply { operands, .. } = nodes[id] else { unreachable!() };
        let trap = Trap { operation: Some(operation), operands };
        let traps = if operation.may_trap(None) { script.trap(trap).unwrap() } else { "false".into() };
        let is_wrong = match operation.apply(tuple) {
            Computed::DivisionByZero | Computed::DivisionOverflow => format!("(not {traps})"),
            _ if !script.functions.is_empty() => traps,
            Computed::Poison => format!("(or {traps} (not p{id}))"),
            // Any bits will do for a NaN.
            _ if operation.op == Compute::Bitcast && is_nan(operation.operand, tuple[0]) => format!("p{id}"),
            Computed::Open(_, Openness::NanBits) => format!("p{id}"),
            Computed::Exact(bits) | Computed::Open(bits, _) => {
                format!("(or {traps} p{id} (distinct v{id} {}))", constant(operation.result, bits))
            }
            Computed::Unsupported => panic!("{operation:?} has an encoding and no meaning"),
        };
        let equals = |(at, bits)| format!("(= b{at} (_ bv{bits} {})) ", operand_format(operation, at).bits());
        let given: String = tuple.iter().enumerate().filter(|_| searches).map(equals).collect();
        _ = write!(cases, " (and {given}{is_wrong})");
    }
    let logic = if script.functions.is_empty() { "QF_BVFP" } else { "ALL" };
    format!("(set-logic {logic})\n{}(assert (or{cases}))\n(check-sat)\n(reset)\n", script.text)
}

fn is_nan(format: Format, bits: u64) -> bool {
    matches!(format, Format::Float(float) if float.decode(bits).is_nan())
}

#[test]
#[ignore = "needs z3"]
fn every_encoding_gives_what_the_interpreter_gives() {
    let ops = (Compute::PLAIN.iter().copied())
        .chain(IntPredicate::ALL.iter().copied().map(Compute::CmpI))
        .chain(FloatPredicate::ALL.iter().copied().map(Compute::CmpF))
        .chain(Rounding::ALL.iter().copied().map(Some).chain([None]).map(Compute::TruncF));
    let mut cases = IndexSet::<(Operation, usize)>::new();
    for (operations, arity) in ops.filter(|&op| Operation::plain(op, BOOL).op == op).map(operations) {
        let is_encoded = |&operation: &Operation| {
            operation.op == Compute::Select
                || operation.may_trap(None)
                || operation::encode(operation, &[], "").is_some()
        };
        cases.extend(operations.into_iter().filter(is_encoded).map(|operation| (operation, arity)));
    }
    assert!(cases.len() > 500, "only {} are encoded", cases.len());
    let searches = std::env::var_os("AFFIRUN_SEARCH").is_some();
    let mut z3 = Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = z3.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        let scripts = cases.iter().map(|&(operation, arity)| disagreement(operation, arity, searches));
        scope.spawn(move || scripts.into_iter().try_for_each(|script| input.write_all(script.as_bytes())));
        String::from_utf8(z3.wait_with_output().unwrap().stdout).unwrap()
    });
    let wrong = cases
        .iter()
        .zip(output.lines())
        .filter(|(_, answer)| *answer != "unsat" && !(searches && *answer == "unknown"));
    let wrong =
        Vec::from_iter(wrong.take(100).map(|((operation, _), answer)| format!("{operation:?}: {answer}")));
    assert!(wrong.is_empty() && output.lines().count() == cases.len(), "{wrong:#?}");
}
