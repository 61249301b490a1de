// cause: The expansion of math.ceil gives +0 where -0 is due.
// report: https://github.com/llvm/llvm-project/issues/218111
// pipeline: builtin.module(func.func(math-expand-ops))
// mlir-22: miscompile
// mlir-19: miscompile
// pipeline-19: builtin.module(test-expand-math)
func.func @kernel(%v: memref<3xf32>) {
  affine.for %p = 0 to 3 {
    %x = affine.load %v[%p] : memref<3xf32>
    %up = math.ceil %x : f32
    affine.store %up, %v[%p] : memref<3xf32>
  }
  return
}
