//! The functions of C's math library, each of which is an op.

use affirun_ir::{Compute, FloatType, FunctionType, Type};

/// The op that a function is, if it has the name and the type of one of C's.
pub(crate) fn op(name: &str, ty: &FunctionType) -> Option<Compute> {
    use Compute::*;
    let stem = match &ty.results[..] {
        [result] if ty.inputs.iter().any(|input| input != result) => return None,
        [Type::Float(FloatType::F32)] => name.strip_suffix('f')?,
        [Type::Float(FloatType::F64)] => name,
        _ => return None,
    };
    Some(match (stem, ty.inputs.len()) {
        ("fabs", 1) => AbsF,
        ("rint" | "nearbyint", 1) => RoundEven,
        (
            "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "ceil" | "cos" | "cosh" | "erf"
            | "erfc" | "exp" | "exp2" | "expm1" | "floor" | "log" | "log10" | "log1p" | "log2" | "round"
            | "roundeven" | "rsqrt" | "sin" | "sinh" | "sqrt" | "tan" | "tanh" | "trunc",
            1,
        ) => Compute::from_name(&format!("math.{stem}"))?,
        ("atan2", 2) => Atan2,
        ("copysign", 2) => CopySign,
        ("fmax", 2) => MaxNumF,
        ("fmin", 2) => MinNumF,
        ("fmod", 2) => RemF,
        ("pow", 2) => PowF,
        ("fma", 3) => Fma,
        _ => return None,
    })
}
