// cause: Subtracting a complex -0 is folded away, though it turns -0 into +0.
// pipeline: builtin.module(canonicalize)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%x: f32) -> f32 {
  %10 = arith.constant -0.000000e+00 : f32
  %12 = complex.create %10, %x : complex<f32>
  %13 = complex.constant [-0.000000e+00 : f32, 0.000000e+00 : f32] : complex<f32>
  %14 = complex.sub %12, %13 : complex<f32>
  %15 = complex.re %14 : complex<f32>
  return %15 : f32
}
