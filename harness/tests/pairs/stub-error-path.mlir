// expect: miscompile
// why: the branch taken when an external call returns a negative status is dropped
func.func private @step() -> i32
func.func private @fail()
func.func @f() {
  %z = arith.constant 0 : i32
  %s = func.call @step() : () -> i32
  %c = arith.cmpi slt, %s, %z : i32
  scf.if %c {
    func.call @fail() : () -> ()
  }
  return
}
// -----
func.func private @step() -> i32
func.func private @fail()
func.func @f() {
  %z = arith.constant 0 : i32
  %s = func.call @step() : () -> i32
  return
}
