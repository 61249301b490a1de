// cause: When a cast is folded into a forall, its insertions are matched to the shared outputs by their order.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%a: tensor<1xi32>, %b: tensor<1xi32>, %into: tensor<2xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %open = tensor.cast %into : tensor<2xi32> to tensor<?xi32>
  %both:2 = scf.forall (%i) in (2) shared_outs(%first = %open, %second = %open) -> (tensor<?xi32>, tensor<?xi32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %b into %second[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
      tensor.parallel_insert_slice %a into %first[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
    }
  }
  return %both#0, %both#1 : tensor<?xi32>, tensor<?xi32>
}
