// cause: A cast is folded into a loop, as if the tensor that it carries kept its first shape.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%start: tensor<2xi32>, %next: tensor<?xi32>, %trips: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %open = tensor.cast %start : tensor<2xi32> to tensor<?xi32>
  %end = scf.for %i = %c0 to %trips step %c1 iter_args(%carried = %open) -> tensor<?xi32> {
    %longer = tensor.concat dim(0) %carried, %next : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %longer : tensor<?xi32>
  }
  return %end : tensor<?xi32>
}
