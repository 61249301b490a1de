// cause: A fill is fused into the tiled reduction loop, so each tile starts the sum again.
// report: https://github.com/llvm/llvm-project/issues/58398
// pipeline: builtin.module(transform-interpreter,test-transform-dialect-erase-schedule)
// mlir-22: miscompile
// mlir-19: miscompile
// omit-19: tile_sizes
module attributes {transform.with_named_sequence} {
  func.func @kernel(%m: tensor<2x4xi32>, %v: tensor<4xi32>) -> tensor<2xi32> {
    %zero = arith.constant 0 : i32
    %room = tensor.empty() : tensor<2xi32>
    %init = linalg.fill ins(%zero : i32) outs(%room : tensor<2xi32>) -> tensor<2xi32>
    %r = linalg.matvec ins(%m, %v : tensor<2x4xi32>, tensor<4xi32>) outs(%init : tensor<2xi32>) -> tensor<2xi32>
    return %r : tensor<2xi32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matvec"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l:2 = transform.structured.fuse %op tile_sizes [1, 2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}
