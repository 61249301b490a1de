// expect: no-agree
// why: the target never ends for a rare value
func.func @f(%x: i32) -> i32 {
  %k = arith.constant 1515870810 : i32
  %t = arith.muli %x, %k : i32
  %u = arith.xori %t, %x : i32
  %k2 = arith.constant 987654321 : i32
  %c = arith.cmpi eq, %u, %k2 : i32
  cf.br ^bb1
^bb1:
  return %x : i32
^bb2:
  cf.br ^bb2
}

// -----
func.func @f(%x: i32) -> i32 {
  %k = arith.constant 1515870810 : i32
  %t = arith.muli %x, %k : i32
  %u = arith.xori %t, %x : i32
  %k2 = arith.constant 987654321 : i32
  %c = arith.cmpi eq, %u, %k2 : i32
  cf.cond_br %c, ^bb2, ^bb1
^bb1:
  return %x : i32
^bb2:
  cf.br ^bb2
}

