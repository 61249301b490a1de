// cause: A producer that reads its output is fused into a broadcast, so its update is applied several times.
// pipeline: builtin.module(linalg-fuse-elementwise-ops)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%8: tensor<2xi32>, %15: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %12 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%8 : tensor<2xi32>) outs(%8 : tensor<2xi32>) {
  ^bb0(%9: i32, %10: i32):
    %11 = arith.muli %10, %9 : i32
    linalg.yield %11 : i32
  } -> tensor<2xi32>
  %26 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%8, %12, %15 : tensor<2xi32>, tensor<2xi32>, tensor<2x2xi32>) outs(%15 : tensor<2x2xi32>) {
  ^bb0(%17: i32, %18: i32, %19: i32, %20: i32):
    linalg.yield %18 : i32
  } -> tensor<2x2xi32>
  return %26 : tensor<2x2xi32>
}
