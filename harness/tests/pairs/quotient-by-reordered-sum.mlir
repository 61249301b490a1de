// expect: no-alarm
// why: a sum that cancels is a divisor
module {
  func.func @f(%arg0: tensor<3x8xf16>, %arg1: tensor<8x4xf16>, %arg2: tensor<3x4xf16>) -> tensor<3x4xf16> {
    %0 = linalg.matmul ins(%arg0, %arg1 : tensor<3x8xf16>, tensor<8x4xf16>) outs(%arg2 : tensor<3x4xf16>) -> tensor<3x4xf16>
    %1 = arith.divf %arg2, %0 : tensor<3x4xf16>
    return %1 : tensor<3x4xf16>
  }
}
// -----
module {
  func.func @f(%arg0: tensor<3x8xf16>, %arg1: tensor<8x4xf16>, %arg2: tensor<3x4xf16>) -> tensor<3x4xf16> {
    %expanded = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [3, 4, 2] : tensor<3x8xf16> into tensor<3x4x2xf16>
    %expanded_0 = tensor.expand_shape %arg1 [[0, 1], [2]] output_shape [4, 2, 4] : tensor<8x4xf16> into tensor<4x2x4xf16>
    %0 = tensor.empty() : tensor<3x4x4xf16>
    %cst = arith.constant 0.000000e+00 : f16
    %1 = linalg.fill ins(%cst : f16) outs(%0 : tensor<3x4x4xf16>) -> tensor<3x4x4xf16>
    %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d2, d3, d1)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%expanded, %expanded_0 : tensor<3x4x2xf16>, tensor<4x2x4xf16>) outs(%1 : tensor<3x4x4xf16>) {
    ^bb0(%in: f16, %in_1: f16, %out: f16):
      %5 = arith.mulf %in, %in_1 : f16
      %6 = arith.addf %out, %5 : f16
      linalg.yield %6 : f16
    } -> tensor<3x4x4xf16>
    %3 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%2 : tensor<3x4x4xf16>) outs(%arg2 : tensor<3x4xf16>) {
    ^bb0(%in: f16, %out: f16):
      %5 = arith.addf %in, %out : f16
      linalg.yield %5 : f16
    } -> tensor<3x4xf16>
    %4 = arith.divf %arg2, %3 : tensor<3x4xf16>
    return %4 : tensor<3x4xf16>
  }
}
