// expect: no-agree
// why: a fastmath licence does not let a clamp go
func.func @f(%a: f32, %b: f32) -> f32 {
  %k = arith.constant 1.000000e+04 : f32
  %s = arith.addf %a, %b fastmath<contract> : f32
  %t = arith.minimumf %s, %k : f32
  return %t : f32
}

// -----
func.func @f(%a: f32, %b: f32) -> f32 {
  %k = arith.constant 1.000000e+04 : f32
  %s = arith.addf %a, %b fastmath<contract> : f32
  %t = arith.minimumf %s, %k : f32
  return %s : f32
}

