// cause: What was inferred of an erased block argument is applied to a new one at the same address.
// pipeline: builtin.module(int-range-optimizations)
// mlir-22: miscompile
// mlir-19: miscompile
// flaky: It depends on the allocator reusing an address.
func.func @kernel(%first: i1, %second: i1) -> (i32, i32) {
  %five = arith.constant 5 : i32
  %idle = arith.constant 6 : i32
  cf.cond_br %first, ^left, ^right
^left:
  cf.br ^joined(%five, %idle : i32, i32)
^right:
  cf.br ^joined(%five, %idle : i32, i32)
^joined(%kept: i32, %dropped: i32):
  cf.cond_br %second, ^low, ^high
^low:
  %ten = arith.constant 10 : i32
  cf.br ^end(%ten : i32)
^high:
  %twenty = arith.constant 20 : i32
  cf.br ^end(%twenty : i32)
^end(%picked: i32):
  return %kept, %picked : i32, i32
}
