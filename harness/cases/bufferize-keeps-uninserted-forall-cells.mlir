// cause: A tile of a forall's shared output is updated in place, though only part of it is inserted.
// pipeline: builtin.module(one-shot-bufferize{bufferize-function-boundaries})
// mlir-22: miscompile
// mlir-19: correct
func.func @kernel(%x: i32, %into: tensor<4xi32>) -> tensor<4xi32> {
  %evens = scf.forall (%i) = (0) to (4) step (2) shared_outs(%shared = %into) -> tensor<4xi32> {
    %tile = tensor.extract_slice %shared[%i] [2] [1] : tensor<4xi32> to tensor<2xi32>
    %filled = linalg.fill ins(%x : i32) outs(%tile : tensor<2xi32>) -> tensor<2xi32>
    %cell = tensor.extract_slice %filled[0] [1] [1] : tensor<2xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %cell into %shared[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %evens : tensor<4xi32>
}
