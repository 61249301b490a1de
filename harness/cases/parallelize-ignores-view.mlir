// cause: Dependence analysis takes a view for another buffer, so a loop with a dependence is made parallel.
// report: https://github.com/llvm/llvm-project/pull/197081
// pipeline: builtin.module(func.func(affine-parallelize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%in: memref<3xi8>) {
  %view_2 = memref.subview %in[1] [2] [1] : memref<3xi8> to memref<2xi8, strided<[1], offset: 1>>
  affine.for %i = 0 to 2 {
    %v = affine.load %view_2[0] : memref<2xi8, strided<[1], offset: 1>>
    affine.store %v, %in[%i] : memref<3xi8>
  }
  return
}
