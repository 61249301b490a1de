// expect: miscompile
// why: a cf.assert that guards the input is dropped; the source aborts for x <= 0, the target goes on
func.func @f(%x: i32) -> i32 {
  %z = arith.constant 0 : i32
  %c = arith.cmpi sgt, %x, %z : i32
  cf.assert %c, "x must be positive"
  return %x : i32
}
// -----
func.func @f(%x: i32) -> i32 {
  return %x : i32
}
