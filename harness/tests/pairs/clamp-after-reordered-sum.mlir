// expect: miscompile
// why: a clamp at 127 is dropped where the sum is also reordered
module {
  func.func @f(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
    %r = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
    %k = arith.constant dense<1.270000e+02> : tensor<4x4xf32>
    %w = arith.minimumf %r, %k : tensor<4x4xf32>
    return %w : tensor<4x4xf32>
  }
}
// -----
module {
  func.func @f(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
    %z = arith.constant dense<0.000000e+00> : tensor<4x4xf32>
    %p = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%z : tensor<4x4xf32>) -> tensor<4x4xf32>
    %r = arith.addf %p, %c : tensor<4x4xf32>
    return %r : tensor<4x4xf32>
  }
}
