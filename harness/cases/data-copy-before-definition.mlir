// cause: A copy into a fast buffer is placed before the op that gives its buffer.
// pipeline: builtin.module(func.func(affine-data-copy-generate{fast-mem-capacity=1},affine-pipeline-data-transfer))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%cast_23: memref<1xf32>, %x: i1) -> (f32, f32) {
  %v_28 = affine.load %cast_23[0] : memref<1xf32>
  %either_29 = scf.if %x -> (memref<1xf32>) {
    scf.yield %cast_23 : memref<1xf32>
  } else {
    scf.yield %cast_23 : memref<1xf32>
  }
  %v_30 = affine.load %either_29[0] : memref<1xf32>
  return %v_28, %v_30 : f32, f32
}
