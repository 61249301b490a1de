// cause: The completeness check of a slice takes the variable of an inner affine.parallel for that of an affine.for.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=greedy}))
// mlir-22: crash
// mlir-19: correct
func.func @kernel(%vals: memref<1xi32>, %res: memref<1xi32>) {
  affine.for %i = 0 to 2 {
    %sum = affine.parallel (%j) = (0) to (1) reduce ("addi") -> (i32) {
      %v = affine.load %vals[%j] : memref<1xi32>
      affine.yield %v : i32
    }
  }
  affine.for %i = 0 to 2 {
    %v = affine.load %vals[0] : memref<1xi32>
    affine.store %v, %res[0] : memref<1xi32>
  }
  return
}
