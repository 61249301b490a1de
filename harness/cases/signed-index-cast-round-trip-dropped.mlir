// cause: A signed cast from index to a narrow integer and back is removed although it truncates.
// report: https://github.com/llvm/llvm-project/issues/90238
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: miscompile
// args: offset=200
func.func @kernel(%offset: index) -> index {
  %byte = arith.index_cast %offset : index to i8
  %wide = arith.index_cast %byte : i8 to index
  return %wide : index
}
