// cause: A dynamic dimension that another operand shows to be 1 is expanded again with the size 0.
// pipeline: builtin.module(linalg-fold-unit-extent-dims)
// mlir-22: miscompile
// mlir-19: miscompile
#all = affine_map<(i, j, k) -> (i, j, k)>
func.func @kernel(%row: tensor<1x1x4xi32>, %into: tensor<?x1x4xi32>) -> tensor<?x1x4xi32> {
  %squares = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%row : tensor<1x1x4xi32>) outs(%into : tensor<?x1x4xi32>) {
  ^bb0(%a: i32, %unused: i32):
    %square = arith.muli %a, %a : i32
    linalg.yield %square : i32
  } -> tensor<?x1x4xi32>
  return %squares : tensor<?x1x4xi32>
}
