// cause: A contraction to a scalar is unrolled as if it gave a vector.
// pipeline: builtin.module(func.func(test-vector-unrolling-patterns))
// mlir-22: crash
// mlir-19: crash
func.func @kernel(%6: i32, %14: vector<4xi32>) -> i32 {
  %16 = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} %14, %14, %6 : vector<4xi32>, vector<4xi32> into i32
  return %16 : i32
}
