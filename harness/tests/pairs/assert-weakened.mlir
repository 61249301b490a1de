// expect: miscompile
// why: the assertion lets 4096 through
func.func @f(%n: i32) -> i32 {
  %limit = arith.constant 4096 : i32
  %fits = arith.cmpi slt, %n, %limit : i32
  cf.assert %fits, "too large"
  return %n : i32
}
// -----
func.func @f(%n: i32) -> i32 {
  %limit = arith.constant 4096 : i32
  %fits = arith.cmpi sle, %n, %limit : i32
  cf.assert %fits, "too large"
  return %n : i32
}
