// expect: miscompile
// why: wrong only where four scalars equal four constants
func.func @f(%x: i32, %y: i32, %z: i32, %w: i32) -> i32 {
  %k = arith.constant 17 : i32
  %l = arith.constant 290 : i32
  %m = arith.constant -5 : i32
  %n = arith.constant 64 : i32
  %a = arith.cmpi eq, %x, %k : i32
  %b = arith.cmpi eq, %y, %l : i32
  %c = arith.cmpi eq, %z, %m : i32
  %d = arith.cmpi eq, %w, %n : i32
  %e = arith.andi %a, %b : i1
  %f = arith.andi %c, %d : i1
  %g = arith.andi %e, %f : i1
  %r = arith.select %g, %y, %x : i32
  return %r : i32
}

// -----
func.func @f(%x: i32, %y: i32, %z: i32, %w: i32) -> i32 {
  %k = arith.constant 17 : i32
  %l = arith.constant 290 : i32
  %m = arith.constant -5 : i32
  %n = arith.constant 64 : i32
  %a = arith.cmpi eq, %x, %k : i32
  %b = arith.cmpi eq, %y, %l : i32
  %c = arith.cmpi eq, %z, %m : i32
  %d = arith.cmpi eq, %w, %n : i32
  %e = arith.andi %a, %b : i1
  %f = arith.andi %c, %d : i1
  %g = arith.andi %e, %f : i1
  %r = arith.select %g, %y, %x : i32
  return %x : i32
}
