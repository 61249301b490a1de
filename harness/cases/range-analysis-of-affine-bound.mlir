// cause: Range analysis reads the bounds of an affine.for that has no constant ones.
// report: https://github.com/llvm/llvm-project/issues/180312
// pipeline: builtin.module(arith-unsigned-when-equivalent)
// mlir-22: crash
// mlir-19: correct
// flaky: It reads an empty optional, so whether it crashes depends on what the stack holds.
func.func @kernel(%in: memref<1xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.for %k = affine_map<(d0) -> (d0)>(%i) to 1 {
      affine.store %x, %in[%k] : memref<1xi32>
    }
  }
  return
}
