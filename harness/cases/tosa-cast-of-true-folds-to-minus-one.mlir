// cause: A constant true cast to an integer is sign-extended.
// report: https://github.com/llvm/llvm-project/issues/129530
// pipeline: builtin.module(func.func(tosa-layerwise-constant-fold))
// mlir-22: correct
// mlir-19: miscompile
// lower-with: builtin.module(func.func(tosa-to-linalg,tosa-to-arith))
func.func @kernel(%v: tensor<3xi32>) -> tensor<3xi32> {
  %same = tosa.equal %v, %v : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
  %ones = tosa.cast %same : (tensor<3xi1>) -> tensor<3xi32>
  %r = tosa.add %v, %ones : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}
