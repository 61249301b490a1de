// expect: no-agree
// why: past 80 the target overflows, which no rounding of exp explains
func.func @f(%a: f32) -> f32 {
  %k = arith.constant 8.000000e+01 : f32
  %t = arith.minimumf %a, %k : f32
  %e = math.exp %t : f32
  return %e : f32
}

// -----
func.func @f(%a: f32) -> f32 {
  %k = arith.constant 8.000000e+01 : f32
  %t = arith.minimumf %a, %k : f32
  %e = math.exp %a : f32
  return %e : f32
}

