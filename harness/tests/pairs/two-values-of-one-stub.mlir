// expect: miscompile
// why: the first call has to give 404 and the second -77
func.func private @e() -> i32
func.func @f() -> i32 {
  %a = func.call @e() : () -> i32
  %b = func.call @e() : () -> i32
  %k = arith.constant 404 : i32
  %l = arith.constant -77 : i32
  %c = arith.cmpi eq, %a, %k : i32
  %d = arith.cmpi eq, %b, %l : i32
  %e = arith.andi %c, %d : i1
  %s = arith.select %e, %b, %a : i32
  return %s : i32
}

// -----
func.func private @e() -> i32
func.func @f() -> i32 {
  %a = func.call @e() : () -> i32
  %b = func.call @e() : () -> i32
  %k = arith.constant 404 : i32
  %l = arith.constant -77 : i32
  %c = arith.cmpi eq, %a, %k : i32
  %d = arith.cmpi eq, %b, %l : i32
  %e = arith.andi %c, %d : i1
  %s = arith.select %e, %b, %a : i32
  return %a : i32
}

