// expect: miscompile
// why: no order of a sum rounds it to f32
module {
  func.func @f(%a: tensor<4x8xf64>, %b: tensor<8x4xf64>, %c: tensor<4x4xf64>) -> tensor<4x4xf64> {
    %r = linalg.matmul ins(%a, %b : tensor<4x8xf64>, tensor<8x4xf64>) outs(%c : tensor<4x4xf64>) -> tensor<4x4xf64>
    return %r : tensor<4x4xf64>
  }
}
// -----
module {
  func.func @f(%a: tensor<4x8xf64>, %b: tensor<8x4xf64>, %c: tensor<4x4xf64>) -> tensor<4x4xf64> {
    %r = linalg.matmul ins(%a, %b : tensor<4x8xf64>, tensor<8x4xf64>) outs(%c : tensor<4x4xf64>) -> tensor<4x4xf64>
    %h = arith.truncf %r : tensor<4x4xf64> to tensor<4x4xf32>
    %w = arith.extf %h : tensor<4x4xf32> to tensor<4x4xf64>
    return %w : tensor<4x4xf64>
  }
}
