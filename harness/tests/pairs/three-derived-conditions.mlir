// expect: miscompile
// why: wrong only where 3x + 5 is 1004, y mod 64 is 17 and z is y + 1000
func.func @f(%x: i32, %y: i32, %z: i32) -> i32 {
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %c17 = arith.constant 17 : i32
  %c64 = arith.constant 64 : i32
  %c1000 = arith.constant 1000 : i32
  %c1004 = arith.constant 1004 : i32
  %t = arith.muli %x, %c3 : i32
  %u = arith.addi %t, %c5 : i32
  %a = arith.cmpi eq, %u, %c1004 : i32
  %m = arith.remui %y, %c64 : i32
  %b = arith.cmpi eq, %m, %c17 : i32
  %d = arith.subi %z, %y : i32
  %c = arith.cmpi eq, %d, %c1000 : i32
  %ab = arith.andi %a, %b : i1
  %abc = arith.andi %ab, %c : i1
  %r = arith.select %abc, %x, %y : i32
  return %r : i32
}
// -----
func.func @f(%x: i32, %y: i32, %z: i32) -> i32 {
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %c17 = arith.constant 17 : i32
  %c64 = arith.constant 64 : i32
  %c1000 = arith.constant 1000 : i32
  %c1004 = arith.constant 1004 : i32
  %t = arith.muli %x, %c3 : i32
  %u = arith.addi %t, %c5 : i32
  %a = arith.cmpi eq, %u, %c1004 : i32
  %m = arith.remui %y, %c64 : i32
  %b = arith.cmpi eq, %m, %c17 : i32
  %d = arith.subi %z, %y : i32
  %c = arith.cmpi eq, %d, %c1000 : i32
  %ab = arith.andi %a, %b : i1
  %abc = arith.andi %ab, %c : i1
  %r = arith.select %abc, %z, %y : i32
  return %r : i32
}
