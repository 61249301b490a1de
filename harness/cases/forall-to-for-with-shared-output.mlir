// cause: A forall with a shared output is converted as if it had none.
// pipeline: builtin.module(func.func(scf-forall-to-for))
// mlir-22: invalid-ir
// mlir-19: crash
// flaky: The verifier reads an erased value, and crashes on it in about one run of fifteen.
func.func @kernel(%cell: tensor<1xi32>, %into: tensor<3xi32>) -> tensor<3xi32> {
  %filled = scf.forall (%i) in (3) shared_outs(%shared = %into) -> tensor<3xi32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %cell into %shared[%i] [1] [1] : tensor<1xi32> into tensor<3xi32>
    }
  }
  return %filled : tensor<3xi32>
}
