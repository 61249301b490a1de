// cause: The function for ctlz branches on its operand, so poison becomes undefined behaviour.
// pipeline: builtin.module(convert-math-to-funcs{convert-ctlz})
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%0: i32) -> i32 {
  %3 = arith.muli %0, %0 overflow<nsw, nuw> : i32
  %5 = math.ctlz %3 : i32
  return %5 : i32
}
