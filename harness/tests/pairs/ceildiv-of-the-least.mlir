// expect: miscompile
// why: a ceiling division by negating its dividend is wrong for the least integer alone
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = arith.ceildivsi %a, %b : i32
  return %r : i32
}
// -----
func.func @f(%a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %n = arith.subi %zero, %a : i32
  %q = arith.floordivsi %n, %b : i32
  %r = arith.subi %zero, %q : i32
  return %r : i32
}
