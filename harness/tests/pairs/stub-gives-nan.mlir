// expect: miscompile
// why: a test for NaN of what a call returns is folded away
func.func private @measure() -> f64
func.func @f() -> i1 {
  %x = func.call @measure() : () -> f64
  %ordered = arith.cmpf ord, %x, %x : f64
  return %ordered : i1
}
// -----
func.func private @measure() -> f64
func.func @f() -> i1 {
  %x = func.call @measure() : () -> f64
  %ordered = arith.constant true
  return %ordered : i1
}
