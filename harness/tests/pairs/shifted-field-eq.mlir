// expect: miscompile
// why: wrong only for one value of the upper bits
func.func @f(%x: i32, %y: i32) -> i32 {
  %k = arith.constant 12 : i32
  %l = arith.constant 777 : i32
  %s = arith.shrui %x, %k : i32
  %g = arith.cmpi eq, %s, %l : i32
  %r = arith.select %g, %y, %x : i32
  return %r : i32
}

// -----
func.func @f(%x: i32, %y: i32) -> i32 {
  %k = arith.constant 12 : i32
  %l = arith.constant 777 : i32
  %s = arith.shrui %x, %k : i32
  %g = arith.cmpi eq, %s, %l : i32
  %r = arith.select %g, %y, %x : i32
  return %x : i32
}
