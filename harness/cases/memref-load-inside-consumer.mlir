// cause: A memref.load in the consumer is left out of the dependence check, so it runs before the producer has written its cell.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=producer}))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%line: memref<2xi32>, %fill: i32) {
  %last = arith.constant 1 : index
  affine.for %i = 0 to 2 {
    affine.store %fill, %line[%i] : memref<2xi32>
  }
  affine.for %i = 0 to 2 {
    %v = affine.load %line[%i] : memref<2xi32>
    %end = memref.load %line[%last] : memref<2xi32>
    %s = arith.addi %v, %end : i32
    affine.store %s, %line[%i] : memref<2xi32>
  }
  return
}
