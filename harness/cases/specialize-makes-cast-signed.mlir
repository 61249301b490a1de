// cause: A contraction that extends its operands with zeros becomes a matmul that extends their signs.
// pipeline: builtin.module(func.func(linalg-specialize-generic-ops))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%a: tensor<2x3xi8>, %b: tensor<3x2xi8>, %c: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %d = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<2x3xi8>, tensor<3x2xi8>) outs(%c : tensor<2x2xi32>) {
  ^bb0(%x: i8, %y: i8, %total: i32):
    %wide_x = arith.extui %x : i8 to i32
    %wide_y = arith.extui %y : i8 to i32
    %product = arith.muli %wide_x, %wide_y : i32
    %sum = arith.addi %total, %product : i32
    linalg.yield %sum : i32
  } -> tensor<2x2xi32>
  return %d : tensor<2x2xi32>
}
