// cause: When a body is split in two, the second half reads the first output in place of its own.
// pipeline: builtin.module(test-linalg-decompose-ops)
// mlir-22: miscompile
// mlir-19: miscompile
#all = affine_map<(i) -> (i)>
func.func @kernel(%x: tensor<3xi32>, %sums: tensor<3xi32>, %products: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>) {
  %both:2 = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel"]}
      ins(%x : tensor<3xi32>) outs(%sums, %products : tensor<3xi32>, tensor<3xi32>) {
  ^bb0(%a: i32, %sum: i32, %product: i32):
    %s = arith.addi %a, %sum : i32
    %p = arith.muli %a, %product : i32
    linalg.yield %s, %p : i32, i32
  } -> (tensor<3xi32>, tensor<3xi32>)
  return %both#0, %both#1 : tensor<3xi32>, tensor<3xi32>
}
