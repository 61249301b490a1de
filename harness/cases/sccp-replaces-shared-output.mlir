// cause: The shared output of a forall is replaced by its constant initial value.
// pipeline: builtin.module(sccp)
// mlir-22: invalid-ir
// mlir-19: correct
func.func @kernel(%9: tensor<1x4xi8>) -> tensor<4x4xi8> {
  %0 = arith.constant dense<[[0, 126, 0, -1], [0, -128, 126, -1], [-8, -128, 8, -128], [127, 8, -127, 126]]> : tensor<4x4xi8>
  %10 = scf.forall (%1) = (0) to (4) step (1) shared_outs(%2 = %0) -> (tensor<4x4xi8>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %9 into %2[%1, 0] [1, 4] [1, 1] : tensor<1x4xi8> into tensor<4x4xi8>
    }
  }
  return %10 : tensor<4x4xi8>
}
