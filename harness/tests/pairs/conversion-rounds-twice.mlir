// expect: miscompile
// why: a conversion by way of f64 rounds twice
func.func @f(%x: i64) -> f32 {
  %r = arith.sitofp %x : i64 to f32
  return %r : f32
}

// -----
func.func @f(%x: i64) -> f32 {
  %m = arith.sitofp %x : i64 to f64
  %r = arith.truncf %m : f64 to f32
  return %r : f32
}
