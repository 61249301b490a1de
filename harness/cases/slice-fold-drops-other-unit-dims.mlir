// cause: When constants are folded into a rank-reducing slice, its type is inferred anew with other dimensions dropped.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: invalid-ir
// mlir-19: n/a
func.func @kernel(%whole: tensor<1x1x6x1xi32>, %from: index) -> tensor<1x2xi32> {
  %first = arith.constant 0 : index
  %pair = tensor.extract_slice %whole[0, %first, %from, 0] [1, 1, 2, 1] [1, 1, 1, 1] : tensor<1x1x6x1xi32> to tensor<1x2xi32>
  return %pair : tensor<1x2xi32>
}
