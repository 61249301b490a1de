//! Scalars as people write them.

use std::fmt;

use affirun_ir::{FloatType, Type};

/// A scalar with its type. It prints as the shortest text that reads back as the same bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    ty: Type,
    bits: Option<u64>,
}

impl Number {
    pub(crate) fn of_real(real: f64) -> Self {
        Self::new(&Type::F64, Some(real.to_bits()))
    }

    /// The nearest `f64`.
    pub(crate) fn real(&self) -> f64 {
        f64::from_bits(self.to(&Type::F64))
    }

    /// A scalar with these zero-extended bits, or an undefined one.
    pub fn new(ty: &Type, bits: Option<u64>) -> Self {
        Self { ty: ty.clone(), bits }
    }

    pub(crate) fn whole(number: i64) -> Self {
        Self::new(&Type::Index, Some(number as u64))
    }

    /// The bits of the nearest scalar of another type. An integer wraps.
    pub(crate) fn to(&self, ty: &Type) -> u64 {
        let (bits, width) = (self.bits.unwrap_or(0), ty.bits().unwrap_or(64));
        match (&self.ty, ty) {
            (from, to) if from == to => bits,
            (Type::Float(from), Type::Float(to)) => to.encode(from.decode(bits)),
            (Type::Float(from), _) => truncate(from.decode(bits) as i64, width),
            (from, Type::Float(to)) => to.encode(integer(from, bits) as f64),
            (from, _) => truncate(integer(from, bits), width),
        }
    }

    /// The text that [`Number::parse`] reads as exactly these bits, which for some NaNs is hexadecimal.
    pub(crate) fn spelling(ty: &Type, bits: u64) -> String {
        let text = Self::new(ty, Some(bits)).to_string();
        let spellings = [text.clone(), format!("-{text}")];
        spellings
            .into_iter()
            .find(|text| Self::parse(ty, text) == Some(bits))
            .unwrap_or_else(|| format!("{bits:#x}"))
    }

    /// Reads a decimal number, `true`, `false`, or hexadecimal bits, if it is a value of this type.
    pub(crate) fn parse(ty: &Type, text: &str) -> Option<u64> {
        let width = ty.bits()?;
        if let Some(digits) = text.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16).ok().filter(|&bits| truncate(bits as i64, width) == bits);
        }
        let whole = match (ty, text) {
            (Type::Float(FloatType::F32), _) => return Some(text.parse::<f32>().ok()?.to_bits().into()),
            (Type::Float(format), _) => return Some(format.encode(text.parse().ok()?)),
            (_, "true") => 1,
            (_, "false") => 0,
            _ => text.strip_suffix(".0").unwrap_or(text).parse::<i128>().ok()?,
        };
        fitted(ty, whole)
    }

    /// Its type: an integer, index or float.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Its zero-extended bits, unless it is undefined.
    pub fn bits(&self) -> Option<u64> {
        self.bits
    }
}

/// A number; `null` if it is undefined, and a string for NaN and the infinities.
impl serde::Serialize for Number {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match (&self.ty, self.bits) {
            (_, None) => to.serialize_none(),
            (Type::Float(ty), Some(bits)) if ty.decode(bits).is_finite() => to.serialize_f64(ty.decode(bits)),
            (Type::Float(_), _) => to.collect_str(self),
            (Type::Unsigned(_), Some(bits)) => to.serialize_u64(bits),
            (ty, Some(bits)) => to.serialize_i64(integer(ty, bits)),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.ty, self.bits) {
            (_, None) => f.write_str("undefined"),
            (Type::Float(format), Some(bits)) if format.decode(bits).is_nan() => f.write_str("nan"),
            (Type::Float(FloatType::F64), Some(bits)) => write!(f, "{:?}", f64::from_bits(bits)),
            (Type::Float(format), Some(bits)) => write!(f, "{:?}", format.decode(bits) as f32),
            (Type::Unsigned(_), Some(bits)) => write!(f, "{bits}"),
            (ty, Some(bits)) => write!(f, "{}", integer(ty, bits)),
        }
    }
}

/// An integer's value, which is signed but for an `i1` and a type that says otherwise.
pub(crate) fn integer(ty: &Type, bits: u64) -> i64 {
    match (ty, ty.bits().unwrap_or(64)) {
        (Type::Int(1) | Type::Unsigned(_), _) => bits as i64,
        (_, width) => (bits << (64 - width)) as i64 >> (64 - width),
    }
}

/// The bits of a whole number, if it is a value of this integer type. A signless one has those of both readings.
pub(crate) fn fitted(ty: &Type, whole: i128) -> Option<u64> {
    let width = ty.bits()?;
    let values = match (ty, 1 << (width - 1)) {
        (Type::Signed(_), half) => -half..half,
        (Type::Unsigned(_), half) => 0..2 * half,
        (_, half) => -half..2 * half,
    };
    values.contains(&whole).then(|| truncate(whole as i64, width))
}

/// The scalar that is `steps` from another: the next integer, or the float of the next magnitude.
pub(crate) fn beside(ty: &Type, bits: u64, steps: i64) -> u64 {
    let moved = truncate((bits as i64).wrapping_add(steps), ty.bits().unwrap_or(64));
    if matches!(ty, Type::Float(format) if format.decode(moved).is_nan()) { bits } else { moved }
}

/// The low `width` bits of a number.
#[inline]
pub(crate) fn truncate(number: i64, width: u32) -> u64 {
    number as u64 & u64::MAX >> (64 - width)
}

/// Items with a separator between them.
pub fn joined<T: fmt::Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    itertools::join(items, separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_printed_reads_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        let floats: Vec<_> = FloatType::ALL.iter().copied().map(Type::Float).collect();
        let integers = [Type::Int(1), Type::Int(7), Type::Signed(1), Type::Unsigned(64), Type::Index];
        for ty in floats.iter().chain(&integers) {
            for _ in 0..1000 {
                let bits = truncate(rng.i64(..), ty.bits().unwrap());
                let text = Number::new(ty, Some(bits)).to_string();
                assert!(text == "nan" || Number::parse(ty, &text) == Some(bits), "{text}");
            }
        }
    }

    #[test]
    fn an_integer_must_fit() {
        let parse = |text| Number::parse(&Type::Int(8), text);
        assert_eq!([parse("255"), parse("-128"), parse("2.0")], [Some(255), Some(128), Some(2)]);
        assert_eq!([parse("256"), parse("-129"), parse("1.5"), parse("0x100")], [None; 4]);
    }
}
