// cause: A slice is pushed through a reduction, whose other operands are padded with poison.
// pipeline: builtin.module(func.func(test-linalg-data-layout-propagation))
// mlir-22: miscompile
// mlir-19: correct
func.func @kernel(%in: tensor<4xi32>, %sum: tensor<i32>) -> tensor<i32> {
  %part = tensor.extract_slice %in[1] [2] [1] : tensor<4xi32> to tensor<2xi32>
  %other = arith.addi %part, %part : tensor<2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]}
      ins(%part, %other : tensor<2xi32>, tensor<2xi32>) outs(%sum : tensor<i32>) {
  ^bb0(%x: i32, %y: i32, %old: i32):
    %product = arith.muli %x, %y : i32
    %new = arith.addi %old, %product : i32
    linalg.yield %new : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}
