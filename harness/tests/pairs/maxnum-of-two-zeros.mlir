// expect: no-agree
// why: without NaNs, the two still differ on zeros of both signs
func.func @f(%x: f32, %y: f32) -> f32 {
  %r = arith.maximumf %x, %y fastmath<nnan> : f32
  return %r : f32
}

// -----
func.func @f(%x: f32, %y: f32) -> f32 {
  %r = arith.maxnumf %x, %y fastmath<nnan> : f32
  return %r : f32
}
