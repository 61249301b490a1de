// cause: The arguments of a private function are taken to be disjoint although its only caller passes one buffer for both.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=producer}))
// mlir-22: miscompile
// mlir-19: correct
func.func private @fill_and_square(%saved: memref<2xi32>, %squares: memref<2xi32>, %work: memref<2xi32>) {
  %five = arith.constant 5 : i32
  affine.for %i = 0 to 2 {
    affine.store %five, %work[%i] : memref<2xi32>
  }
  memref.copy %work, %saved : memref<2xi32> to memref<2xi32>
  affine.for %i = 0 to 2 {
    %v = affine.load %work[%i] : memref<2xi32>
    %s = arith.muli %v, %v : i32
    affine.store %s, %squares[%i] : memref<2xi32>
  }
  return
}
func.func @kernel(%res: memref<2xi32>, %work: memref<2xi32>) {
  func.call @fill_and_square(%res, %res, %work) : (memref<2xi32>, memref<2xi32>, memref<2xi32>) -> ()
  return
}
