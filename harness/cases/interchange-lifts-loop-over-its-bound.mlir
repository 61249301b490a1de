// cause: Fusion sinks a sequential loop below an inner loop whose bound uses it, even when nothing is then fused.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=greedy}))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%row: memref<2xi32>, %fill: i32) {
  affine.for %p = 0 to 2 {
  }
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.store %fill, %row[%j] : memref<2xi32>
    }
  }
  return
}
