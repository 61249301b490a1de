// cause: A read of a whole tensor that is written over another is folded to the first tensor, though the write is masked.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%new: tensor<4xi32>, %old: tensor<4xi32>, %mask: vector<4xi1>) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %lanes = vector.transfer_read %new[%c0], %pad {in_bounds = [true]} : tensor<4xi32>, vector<4xi32>
  %mixed = vector.transfer_write %lanes, %old[%c0], %mask {in_bounds = [true]} : vector<4xi32>, tensor<4xi32>
  return %mixed : tensor<4xi32>
}
