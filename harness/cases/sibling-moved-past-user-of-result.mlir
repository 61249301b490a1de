// cause: A sibling is fused into a later loop although an op between them uses its result.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=sibling}))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%vals: memref<2xi32>, %res: memref<2xi32>, %start: i32) {
  %first = arith.constant 0 : index
  %last = affine.for %i = 0 to 2 iter_args(%seen = %start) -> (i32) {
    %v = affine.load %vals[%i] : memref<2xi32>
    affine.yield %v : i32
  }
  memref.store %last, %res[%first] : memref<2xi32>
  affine.for %i = 0 to 2 {
    %v = affine.load %vals[%i] : memref<2xi32>
    affine.store %v, %res[%i] : memref<2xi32>
  }
  return
}
