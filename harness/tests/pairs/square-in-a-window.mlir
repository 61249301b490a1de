// expect: miscompile
// why: wrong only where the square of an argument lies in a narrow range
func.func @f(%x: f32, %y: f32) -> f32 {
  %k = arith.constant 6.0 : f32
  %l = arith.constant 6.001 : f32
  %s = arith.mulf %x, %x : f32
  %a = arith.cmpf ogt, %s, %k : f32
  %b = arith.cmpf olt, %s, %l : f32
  %g = arith.andi %a, %b : i1
  %r = arith.select %g, %y, %x : f32
  return %r : f32
}

// -----
func.func @f(%x: f32, %y: f32) -> f32 {
  %k = arith.constant 6.0 : f32
  %l = arith.constant 6.001 : f32
  %s = arith.mulf %x, %x : f32
  %a = arith.cmpf ogt, %s, %k : f32
  %b = arith.cmpf olt, %s, %l : f32
  %g = arith.andi %a, %b : i1
  %r = arith.select %g, %y, %x : f32
  return %x : f32
}
