// cause: A producer slice runs again in each iteration of the consumer, and overwrites what the consumer stored.
// report: https://github.com/llvm/llvm-project/pull/196604
// pipeline: builtin.module(func.func(affine-loop-fusion))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%view: memref<2x2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %view[%i, 0] : memref<2x2xi32>
  }
  affine.for %j = 0 to 2 {
    %v_6 = affine.load %view[0, %j] : memref<2x2xi32>
    %1 = arith.muli %v_6, %x : i32
    affine.store %1, %view[0, %j] : memref<2x2xi32>
  }
  return
}
