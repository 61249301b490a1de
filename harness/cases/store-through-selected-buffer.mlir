// cause: The result of an arith.select counts as a buffer of its own, so a loop is moved past a store to what it reads.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=producer maximal}))
// mlir-22: miscompile
// mlir-19: correct
func.func @kernel(%left: memref<2xi32>, %right: memref<2xi32>, %res: memref<2xi32>, %flag: i1, %mark: i32) {
  affine.for %i = 0 to 2 {
    %v = affine.load %left[%i] : memref<2xi32>
    affine.store %v, %res[%i] : memref<2xi32>
  }
  %either = arith.select %flag, %left, %right : memref<2xi32>
  affine.store %mark, %either[0] : memref<2xi32>
  affine.for %i = 0 to 2 {
    %v = affine.load %res[%i] : memref<2xi32>
    affine.store %v, %res[%i] : memref<2xi32>
  }
  return
}
