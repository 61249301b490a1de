// expect: miscompile
// why: a maximum by compare and select starts from 0
module {
  func.func @f(%x: tensor<4x8xf32>) -> tensor<4xf32> {
    %z = arith.constant 0xFF800000 : f32
    %e = tensor.empty() : tensor<4xf32>
    %i = linalg.fill ins(%z : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
    %s = linalg.reduce ins(%x : tensor<4x8xf32>) outs(%i : tensor<4xf32>) dimensions = [1] (%a: f32, %b: f32) {
      %c = arith.cmpf ogt, %a, %b : f32
      %t = arith.select %c, %a, %b : f32
      linalg.yield %t : f32
    }
    return %s : tensor<4xf32>
  }
}
// -----
module {
  func.func @f(%x: tensor<4x8xf32>) -> tensor<4xf32> {
    %z = arith.constant 0.000000e+00 : f32
    %e = tensor.empty() : tensor<4xf32>
    %i = linalg.fill ins(%z : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
    %s = linalg.reduce ins(%x : tensor<4x8xf32>) outs(%i : tensor<4xf32>) dimensions = [1] (%a: f32, %b: f32) {
      %c = arith.cmpf ogt, %a, %b : f32
      %t = arith.select %c, %a, %b : f32
      linalg.yield %t : f32
    }
    return %s : tensor<4xf32>
  }
}
