// cause: A contraction with a transposed operand becomes a plain matmul.
// pipeline: builtin.module(func.func(linalg-specialize-generic-ops))
// mlir-22: miscompile
// mlir-19: correct
func.func @kernel(%a: tensor<2x2xi32>, %b: tensor<2x2xi32>, %c: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %d = linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<2x2xi32>, tensor<2x2xi32>) outs(%c : tensor<2x2xi32>) {
  ^bb0(%x: i32, %y: i32, %total: i32):
    %product = arith.muli %x, %y : i32
    %sum = arith.addi %total, %product : i32
    linalg.yield %sum : i32
  } -> tensor<2x2xi32>
  return %d : tensor<2x2xi32>
}
