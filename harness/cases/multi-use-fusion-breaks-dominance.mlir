// cause: A producer is fused into a later consumer although an earlier op uses its result.
// pipeline: builtin.module(func.func(test-linalg-elementwise-fusion-patterns{fuse-multiuse-producer}))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%7: tensor<1xf32>, %32: tensor<1x1xf32>, %x: i1) -> (tensor<1x1xf32>, tensor<1x1xf32>) {
  %15 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%32, %32, %7 : tensor<1x1xf32>, tensor<1x1xf32>, tensor<1xf32>) outs(%32 : tensor<1x1xf32>) {
  ^bb0(%9: f32, %10: f32, %11: f32, %12: f32):
    linalg.yield %11 : f32
  } -> tensor<1x1xf32>
  %17 = scf.if %x -> (tensor<1x1xf32>) {
    scf.yield %32 : tensor<1x1xf32>
  } else {
    scf.yield %15 : tensor<1x1xf32>
  }
  %62 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1)>, affine_map<(d0, d1, d2) -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d1, d0)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%15, %32 : tensor<1x1xf32>, tensor<1x1xf32>) outs(%32 : tensor<1x1xf32>) {
  ^bb0(%57: f32, %58: f32, %59: f32):
    linalg.yield %59 : f32
  } -> tensor<1x1xf32>
  return %17, %62 : tensor<1x1xf32>, tensor<1x1xf32>
}
