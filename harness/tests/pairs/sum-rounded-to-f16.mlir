// expect: miscompile
// why: no order of a sum rounds it to f16
module {
  func.func @f(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
    %r = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
    return %r : tensor<4x4xf32>
  }
}
// -----
module {
  func.func @f(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
    %r = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
    %h = arith.truncf %r : tensor<4x4xf32> to tensor<4x4xf16>
    %w = arith.extf %h : tensor<4x4xf16> to tensor<4x4xf32>
    return %w : tensor<4x4xf32>
  }
}
