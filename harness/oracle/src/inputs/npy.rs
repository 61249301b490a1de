//! NumPy's `.npy` files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use affirun_ir::{FloatType, Type};
use ndarray::{ArrayD, ShapeBuilder};
use ndarray_npy::npy::header::{Header, Layout};

use crate::number::{Number, fitted, integer};

/// Reads an array as scalars of type `ty`. A float is rounded to fit; an integer must fit as it is.
pub(super) fn read(path: &Path, ty: &Type, max_bytes: u64) -> Result<ArrayD<u64>, String> {
    let mut file = BufReader::new(File::open(path).map_err(|error| error.to_string())?);
    // From version 2 on, the header's length has four bytes, and the library allocates whatever they say.
    if let Ok(&[_, _, _, _, _, _, 2..=u8::MAX, _, _, _, third, fourth, ..]) = file.fill_buf()
        && (third > 15 || fourth > 0)
    {
        return Err("it is no .npy file".into());
    }
    let header = Header::from_reader(&mut file).map_err(|error| format!("it is no .npy file ({error})"))?;
    let unreadable = || format!("its dtype {} is no bool, integer or float", header.type_descriptor);
    let dtype =
        header.type_descriptor.as_string().and_then(|text| Dtype::parse(text)).ok_or_else(unreadable)?;
    let count = header.shape.iter().try_fold(1_u64, |count, &size| count.checked_mul(size as u64));
    let count = count
        .filter(|&count| count <= max_bytes / 8)
        .ok_or("it is too large; --max-memory raises the limit")?;
    let (mut bytes, length) = (Vec::new(), count * dtype.bytes as u64);
    file.take(length + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 != length {
        return Err(format!("its shape calls for {length} bytes of data, and it has another number"));
    }
    let cells =
        bytes.chunks_exact(dtype.bytes).map(|bytes| dtype.convert(bytes, ty)).collect::<Result<_, _>>()?;
    let shape = header.shape.set_f(header.layout.is_fortran());
    ArrayD::from_shape_vec(shape, cells).map_err(|error| error.to_string())
}

/// Writes a file that holds scalars of type `ty`. An undefined float is NaN, an undefined integer 0.
/// A format that NumPy lacks, such as `bf16`, is widened to `float32`.
#[doc(hidden)]
pub fn write_npy(
    file: &mut dyn Write,
    ty: &Type,
    shape: &[usize],
    cells: impl Iterator<Item = Option<u64>>,
) -> io::Result<()> {
    let bytes = ty.bits().unwrap_or(64).div_ceil(8).next_power_of_two();
    let (kind, bytes) = match ty {
        Type::Float(FloatType::F16 | FloatType::F64) => ('f', bytes),
        Type::Float(_) => ('f', 4),
        Type::Int(1) => ('b', 1),
        Type::Unsigned(_) => ('u', bytes),
        _ => ('i', bytes),
    };
    let order = if bytes == 1 { '|' } else { '<' };
    let type_descriptor = format!("'{order}{kind}{bytes}'").parse().expect("a Python string");
    let header = Header { type_descriptor, layout: Layout::Standard, shape: shape.to_vec() };
    file.write_all(&header.to_bytes().map_err(io::Error::other)?)?;
    for cell in cells {
        let bits = match ty {
            Type::Float(format @ (FloatType::F16 | FloatType::F32 | FloatType::F64)) => {
                cell.unwrap_or(format.encode(f64::NAN))
            }
            Type::Float(format) => FloatType::F32.encode(cell.map_or(f64::NAN, |bits| format.decode(bits))),
            _ => integer(ty, cell.unwrap_or(0)) as u64,
        };
        file.write_all(&bits.to_le_bytes()[..bytes as usize])?;
    }
    Ok(())
}

/// The type of a file's elements.
struct Dtype {
    ty: Type,

    bytes: usize,
    big_endian: bool,
}

impl Dtype {
    fn parse(text: &str) -> Option<Self> {
        let code = text.trim_start_matches(['<', '>', '|', '=']);
        let (kind, bytes) = code.split_at_checked(1)?;
        let bytes: u8 = bytes.parse().ok()?;
        let ty = match (kind, bytes) {
            ("f", 2) => Type::Float(FloatType::F16),
            ("f", 4) => Type::F32,
            ("f", 8) => Type::F64,
            ("i", 1 | 2 | 4 | 8) => Type::Signed(bytes * 8),
            ("b", 1) | ("u", 1 | 2 | 4 | 8) => Type::Unsigned(bytes * 8),
            _ => return None,
        };
        Some(Self { ty, bytes: bytes.into(), big_endian: text.starts_with('>') })
    }

    fn convert(&self, bytes: &[u8], to: &Type) -> Result<u64, String> {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
        let whole = match (&self.ty, to) {
            _ if self.ty == *to => return Ok(bits),
            (Type::Float(from), Type::Float(to)) => return Ok(to.encode(from.decode(bits))),
            (Type::Float(from), _) => Some(from.decode(bits)).filter(|x| x.fract() == 0.0).map(|x| x as i128),
            (Type::Signed(_), _) => Some(integer(&self.ty, bits).into()),
            _ => Some(bits.into()),
        };
        let converted = whole.and_then(|whole| match to {
            Type::Float(format) => Some(affirun_interp::from_integer(*format, whole)),
            _ => fitted(to, whole),
        });
        converted.ok_or_else(|| format!("it holds {}, which is no {to}", Number::new(&self.ty, Some(bits))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_is_rounded_once() {
        let bytes = ((1_u64 << 60) + (1 << 36) + 1).to_le_bytes();
        assert_eq!(
            Dtype::parse("<i8").unwrap().convert(&bytes, &Type::F32),
            Ok(1.1529216e18_f32.to_bits().into())
        );
    }
}
