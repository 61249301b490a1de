// cause: An unsigned remainder is narrowed because its operands fit as signed numbers.
// pipeline: builtin.module(arith-int-range-narrowing{int-bitwidths-supported=32})
// mlir-22: miscompile
// mlir-19: n/a
func.func @kernel(%x: i32) -> index {
  %9 = arith.constant 41 : index
  %8 = arith.index_cast %x : i32 to index
  %10 = arith.remui %8, %9 : index
  return %10 : index
}
