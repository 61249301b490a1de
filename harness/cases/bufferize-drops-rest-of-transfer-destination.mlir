// cause: A transfer_write of lower rank is taken to overwrite its whole tensor, so the rest is not copied.
// pipeline: builtin.module(one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-parallel-loops)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%2: vector<2xi32>) -> tensor<2x2x1xi32> {
  %0 = arith.constant dense<1024> : tensor<2x2x1xi32>
  %1 = arith.constant 0 : index
  %3 = vector.transfer_write %2, %0[%1, %1, %1] : vector<2xi32>, tensor<2x2x1xi32>
  return %3 : tensor<2x2x1xi32>
}
