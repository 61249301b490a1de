// cause: With more threads than cells, an empty tile starts past the end of its tensor, which the runtime verification rejects.
// pipeline: builtin.module(transform-interpreter,test-transform-dialect-erase-schedule)
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%0: i32, %16: tensor<1x1xi32>) -> tensor<1x1xi32> {
  %20 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%16 : tensor<1x1xi32>) attrs = {target} {
  ^bb0(%17: i32):
    linalg.yield %0 : i32
  } -> tensor<1x1xi32>
  return %20 : tensor<1x1xi32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op) {
    transform.sequence %module : !transform.any_op failures(suppress) {
      ^bb0(%root: !transform.any_op):
      %op = transform.structured.match attributes {target} in %root : (!transform.any_op) -> !transform.any_op
      transform.structured.tile_using_forall %op num_threads [4, 3] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    }
    transform.yield
  }
}
