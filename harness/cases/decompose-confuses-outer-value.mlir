// cause: When a body is split in two, a value from outside it and the output are replaced by the same operand.
// pipeline: builtin.module(func.func(test-linalg-decompose-ops))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%2: index, %7: tensor<1x?xi32>) -> tensor<1x?xi32> {
  %13 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%7 : tensor<1x?xi32>) {
  ^bb0(%8: i32):
    %9 = arith.index_cast %2 : index to i32
    %12 = arith.addi %8, %9 : i32
    linalg.yield %12 : i32
  } -> tensor<1x?xi32>
  return %13 : tensor<1x?xi32>
}
