//! The structured ops. A row gives the op's loops and its body; all else is the same for all of them.

use super::*;

/// Where an op's indexing maps and iterators come from.
///
/// A pattern such as `"mnk: mk kn -> mn"` has a letter for each loop, outermost first, then the subscripts of each
/// operand, with `_` for none. A loop that the output lacks is a reduction. In the first operand, `d`, `h` and `w`
/// slide over a window if there is a loop `D`, `H` or `W`: `h` is then `h * stride + H * dilation`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// The op states its maps, its iterators and its body.
    Generic,
    /// The op states its maps.
    Contract,
    /// A pattern, whose maps the op may replace.
    Matmul(&'static str),
    Fixed(&'static str),
    /// A pattern, with `strides` and `dilations`.
    Strided(&'static str),
    /// This many inputs, each a scalar or of the output's rank.
    Pointwise(usize),
    /// As `Pointwise`, but the op states its function, and may replace its maps.
    Elementwise,
    /// As `Pointwise`, but the op states its body.
    Map,
    Reduce,
    Transpose,
    Broadcast,
}

// The bodies, in the postfix form of `body.rs`.
const MULTIPLY_ADD: &str = "out %0 cast %1 cast mul add";
const QUANTIZED: &str = "out %0 cast %2 cast sub %1 cast %3 cast sub mul add";
const SUM: &str = "out %0 cast add";
const MAX: &str = "out %0 cast max_signed";
const MIN: &str = "out %0 cast min_signed";
const MAX_UNSIGNED: &str = "out %0 cast_unsigned max_unsigned";
const MIN_UNSIGNED: &str = "out %0 cast_unsigned min_unsigned";
/// Two rounds of a linear congruential generator on the indices and the seed, scaled to the range.
const RANDOM: &str = "2147483647 f64 #1 i32 #0 i32 %2 add 1103515245 i32 mul 12345 i32 add \
    add 1103515245 i32 mul 12345 i32 add f64 add %1 %0 sub 2.3283064e-10 mul mul %0 add cast";

macro_rules! structured {
    ($($name:literal $form:expr, $body:expr;)*) => {
        pub(super) const FORMS: &[(Form, &str)] = {
            use Form::*;
            &[$(($form, $body)),*]
        };

        pub(crate) static STRUCTURED: [Definition; FORMS.len()] = [$(Definition {
            name: $name,
            row: structured::ROW,
            build: |_| None,
            properties: structured::count_inputs,
            compiled: std::sync::OnceLock::new(),
        }),*];
    };
}

structured! {
    "linalg.generic" Generic, "";
    "linalg.map" Map, "";
    "linalg.reduce" Reduce, "";
    "linalg.transpose" Transpose, "";
    "linalg.broadcast" Broadcast, "";
    "linalg.copy" Pointwise(1), "cast";
    "linalg.fill" Pointwise(1), "cast";
    "linalg.fill_rng_2d" Fixed("mn: _ _ _ -> mn"), RANDOM;

    "linalg.elementwise" Elementwise, "";
    "linalg.exp" Pointwise(1), "exp";
    "linalg.log" Pointwise(1), "log";
    "linalg.abs" Pointwise(1), "abs";
    "linalg.ceil" Pointwise(1), "ceil";
    "linalg.floor" Pointwise(1), "floor";
    "linalg.negf" Pointwise(1), "negf";
    "linalg.reciprocal" Pointwise(1), "reciprocal";
    "linalg.round" Pointwise(1), "round";
    "linalg.sqrt" Pointwise(1), "sqrt";
    "linalg.rsqrt" Pointwise(1), "rsqrt";
    "linalg.square" Pointwise(1), "square";
    "linalg.tanh" Pointwise(1), "tanh";
    "linalg.erf" Pointwise(1), "erf";
    "linalg.add" Pointwise(2), "add";
    "linalg.sub" Pointwise(2), "sub";
    "linalg.mul" Pointwise(2), "mul";
    "linalg.div" Pointwise(2), "div";
    "linalg.div_unsigned" Pointwise(2), "div_unsigned";
    "linalg.max" Pointwise(2), "max_signed";
    "linalg.min" Pointwise(2), "min_signed";
    "linalg.powf" Pointwise(2), "powf";
    "linalg.select" Pointwise(3), "select";

    "linalg.contract" Contract, MULTIPLY_ADD;
    "linalg.matmul" Matmul("mnk: mk kn -> mn"), MULTIPLY_ADD;
    "linalg.batch_matmul" Matmul("bmnk: bmk bkn -> bmn"), MULTIPLY_ADD;
    "linalg.batch_reduce_matmul" Matmul("bmnk: bmk bkn -> mn"), MULTIPLY_ADD;
    "linalg.quantized_matmul" Fixed("mnk: mk kn _ _ -> mn"), QUANTIZED;
    "linalg.mmt4d" Fixed("mnkMNK: mkMK nkNK -> mnMN"), MULTIPLY_ADD;
    "linalg.batch_mmt4d" Fixed("bmnkMNK: bmkMK bnkNK -> bmnMN"), MULTIPLY_ADD;
    "linalg.quantized_batch_matmul" Fixed("bmnk: bmk bkn _ _ -> bmn"), QUANTIZED;
    "linalg.matvec" Fixed("mk: mk k -> m"), MULTIPLY_ADD;
    "linalg.vecmat" Fixed("nk: k kn -> n"), MULTIPLY_ADD;
    "linalg.batch_matvec" Fixed("bmk: bmk bk -> bm"), MULTIPLY_ADD;
    "linalg.batch_vecmat" Fixed("bnk: bk bkn -> bn"), MULTIPLY_ADD;
    "linalg.dot" Fixed("k: k k -> _"), MULTIPLY_ADD;

    "linalg.conv_1d" Fixed("wW: w W -> w"), MULTIPLY_ADD;
    "linalg.conv_2d" Fixed("hwHW: hw HW -> hw"), MULTIPLY_ADD;
    "linalg.conv_3d" Fixed("dhwDHW: dhw DHW -> dhw"), MULTIPLY_ADD;
    "linalg.conv_1d_nwc_wcf" Strided("nwfWc: nwc Wcf -> nwf"), MULTIPLY_ADD;
    "linalg.conv_1d_ncw_fcw" Strided("nfwcW: ncw fcW -> nfw"), MULTIPLY_ADD;
    "linalg.conv_2d_nhwc_hwcf" Strided("nhwfHWc: nhwc HWcf -> nhwf"), MULTIPLY_ADD;
    "linalg.conv_2d_nhwc_fhwc" Strided("nhwfHWc: nhwc fHWc -> nhwf"), MULTIPLY_ADD;
    "linalg.conv_2d_nhwc_hwcf_q" Strided("nhwfHWc: nhwc HWcf _ _ -> nhwf"), QUANTIZED;
    "linalg.conv_2d_nhwc_fhwc_q" Strided("nhwfHWc: nhwc fHWc _ _ -> nhwf"), QUANTIZED;
    "linalg.conv_2d_nchw_fchw_q" Strided("nfhwcHW: nchw fcHW _ _ -> nfhw"), QUANTIZED;
    "linalg.conv_2d_nchw_fchw" Strided("nfhwcHW: nchw fcHW -> nfhw"), MULTIPLY_ADD;
    "linalg.conv_2d_ngchw_fgchw" Strided("ngfhwcHW: ngchw fgcHW -> ngfhw"), MULTIPLY_ADD;
    "linalg.conv_2d_ngchw_gfchw" Strided("ngfhwcHW: ngchw gfcHW -> ngfhw"), MULTIPLY_ADD;
    "linalg.conv_2d_nhwgc_gfhwc" Strided("nhwgfHWc: nhwgc gfHWc -> nhwgf"), MULTIPLY_ADD;
    "linalg.conv_2d_nhwgc_gfhwc_q" Strided("nhwgfHWc: nhwgc gfHWc _ _ -> nhwgf"), QUANTIZED;
    "linalg.conv_2d_ngchw_gfchw_q" Strided("ngfhwcHW: ngchw gfcHW _ _ -> ngfhw"), QUANTIZED;
    "linalg.conv_3d_ndhwc_dhwcf" Strided("ndhwfDHWc: ndhwc DHWcf -> ndhwf"), MULTIPLY_ADD;
    "linalg.conv_3d_ndhwc_dhwcf_q" Strided("ndhwfDHWc: ndhwc DHWcf _ _ -> ndhwf"), QUANTIZED;
    "linalg.conv_3d_ncdhw_fcdhw" Strided("nfdhwcDHW: ncdhw fcDHW -> nfdhw"), MULTIPLY_ADD;
    "linalg.depthwise_conv_1d_nwc_wc" Strided("nwcW: nwc Wc -> nwc"), MULTIPLY_ADD;
    "linalg.depthwise_conv_1d_ncw_cw" Strided("nwcW: ncw cW -> ncw"), MULTIPLY_ADD;
    "linalg.depthwise_conv_1d_nwc_wcm" Strided("nwcmW: nwc Wcm -> nwcm"), MULTIPLY_ADD;
    "linalg.depthwise_conv_2d_nhwc_hwc" Strided("nhwcHW: nhwc HWc -> nhwc"), MULTIPLY_ADD;
    "linalg.depthwise_conv_2d_nchw_chw" Strided("nhwcHW: nchw cHW -> nchw"), MULTIPLY_ADD;
    "linalg.depthwise_conv_2d_nhwc_hwc_q" Strided("nhwcHW: nhwc HWc _ _ -> nhwc"), QUANTIZED;
    "linalg.depthwise_conv_2d_nhwc_hwcm" Strided("nhwcmHW: nhwc HWcm -> nhwcm"), MULTIPLY_ADD;
    "linalg.depthwise_conv_2d_nhwc_hwcm_q" Strided("nhwcmHW: nhwc HWcm _ _ -> nhwcm"), QUANTIZED;
    "linalg.depthwise_conv_3d_ndhwc_dhwc" Strided("ndhwDHWc: ndhwc DHWc -> ndhwc"), MULTIPLY_ADD;
    "linalg.depthwise_conv_3d_ncdhw_cdhw" Strided("ndhwDHWc: ncdhw cDHW -> ncdhw"), MULTIPLY_ADD;
    "linalg.depthwise_conv_3d_ndhwc_dhwcm" Strided("ndhwmDHWc: ndhwc DHWcm -> ndhwcm"), MULTIPLY_ADD;

    "linalg.pooling_nhwc_sum" Strided("nhwcHW: nhwc HW -> nhwc"), SUM;
    "linalg.pooling_nchw_sum" Strided("nchwHW: nchw HW -> nchw"), SUM;
    "linalg.pooling_nhwc_max" Strided("nhwcHW: nhwc HW -> nhwc"), MAX;
    "linalg.pooling_nhwc_max_unsigned" Strided("nhwcHW: nhwc HW -> nhwc"), MAX_UNSIGNED;
    "linalg.pooling_nchw_max" Strided("nchwHW: nchw HW -> nchw"), MAX;
    "linalg.pooling_nhwc_min" Strided("nhwcHW: nhwc HW -> nhwc"), MIN;
    "linalg.pooling_nhwc_min_unsigned" Strided("nhwcHW: nhwc HW -> nhwc"), MIN_UNSIGNED;
    "linalg.pooling_nwc_sum" Strided("nwcW: nwc W -> nwc"), SUM;
    "linalg.pooling_ncw_sum" Strided("ncwW: ncw W -> ncw"), SUM;
    "linalg.pooling_nwc_max" Strided("nwcW: nwc W -> nwc"), MAX;
    "linalg.pooling_nwc_max_unsigned" Strided("nwcW: nwc W -> nwc"), MAX_UNSIGNED;
    "linalg.pooling_ncw_max" Strided("ncwW: ncw W -> ncw"), MAX;
    "linalg.pooling_nwc_min" Strided("nwcW: nwc W -> nwc"), MIN;
    "linalg.pooling_nwc_min_unsigned" Strided("nwcW: nwc W -> nwc"), MIN_UNSIGNED;
    "linalg.pooling_ndhwc_sum" Strided("ndhwcDHW: ndhwc DHW -> ndhwc"), SUM;
    "linalg.pooling_ndhwc_max" Strided("ndhwcDHW: ndhwc DHW -> ndhwc"), MAX;
    "linalg.pooling_ndhwc_min" Strided("ndhwcDHW: ndhwc DHW -> ndhwc"), MIN;

    // Only releases before 22 have these.
    "linalg.matmul_transpose_a" Fixed("mnk: km kn -> mn"), MULTIPLY_ADD;
    "linalg.matmul_transpose_b" Fixed("mnk: mk nk -> mn"), MULTIPLY_ADD;
    "linalg.batch_matmul_transpose_a" Fixed("bmnk: bkm bkn -> bmn"), MULTIPLY_ADD;
    "linalg.batch_matmul_transpose_b" Fixed("bmnk: bmk bnk -> bmn"), MULTIPLY_ADD;
}

/// The maps of a pattern. `window` gives the stride and the dilation of the n-th dimension that slides.
pub(super) fn pattern_maps(pattern: &str, window: impl Fn(usize) -> [i64; 2]) -> Vec<AffineMap> {
    let (loops, operands) = pattern.split_once(": ").unwrap_or_default();
    let dim = |letter: char| loops.find(letter).map(|dim| AffineExpr::Dim(dim as u32));
    let map = |(place, letters): (usize, &str)| {
        let subscript = |letter| {
            Some(
                match windows(pattern).position(|window| window == letter).filter(|_| place == 0).map(&window)
                {
                    Some([stride, dilation]) => {
                        dim(letter)? * stride + dim(letter.to_ascii_uppercase())? * dilation
                    }
                    None => dim(letter)?,
                },
            )
        };
        AffineMap::new(loops.len() as u32, 0, letters.chars().filter_map(subscript))
    };
    operands.split(' ').filter(|&word| word != "->").enumerate().map(map).collect()
}

/// The letters of a pattern's dimensions that slide.
pub(super) fn windows(pattern: &str) -> impl Iterator<Item = char> {
    "dhw".chars().filter(|letter| pattern.contains(letter.to_ascii_uppercase()))
}
