// expect: no-agree
// why: the points of a parallel dimension update one cell
module {
  func.func @f(%a: tensor<4x8xi32>, %c: tensor<4xi32>) -> tensor<4xi32> {
    %r = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<4x8xi32>) outs(%c : tensor<4xi32>) {
    ^bb0(%x: i32, %y: i32):
      %s = arith.addi %x, %y : i32
      linalg.yield %s : i32
    } -> tensor<4xi32>
    return %r : tensor<4xi32>
  }
}
// -----
module {
  func.func @f(%a: tensor<4x8xi32>, %c: tensor<4xi32>) -> tensor<4xi32> {
    %r = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<4x8xi32>) outs(%c : tensor<4xi32>) {
    ^bb0(%x: i32, %y: i32):
      %s = arith.addi %x, %y : i32
      linalg.yield %s : i32
    } -> tensor<4xi32>
    return %r : tensor<4xi32>
  }
}
