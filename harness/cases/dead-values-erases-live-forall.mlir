// cause: A forall whose result is returned is erased as dead, and poison takes its place.
// pipeline: builtin.module(remove-dead-values)
// mlir-22: miscompile
// mlir-19: crash
func.func @kernel(%26: tensor<1xi8>) -> tensor<1xi8> {
  %10 = scf.forall (%1) = (0) to (1) step (1) shared_outs(%2 = %26) -> (tensor<1xi8>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %26 into %2[%1] [1] [1] : tensor<1xi8> into tensor<1xi8>
    }
  }
  %27 = scf.forall (%19) = (0) to (1) step (1) shared_outs(%20 = %10) -> (tensor<1xi8>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %26 into %20[%19] [1] [1] : tensor<1xi8> into tensor<1xi8>
    }
  }
  return %27 : tensor<1xi8>
}
