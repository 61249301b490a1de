// cause: An scf op inside an affine.for is lowered to several blocks.
// report: https://github.com/llvm/llvm-project/pull/65305
// pipeline: builtin.module(convert-scf-to-cf)
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%in: memref<1xi32>, %x: i1, %x_1: i32) {
  affine.store %x_1, %in[0] : memref<1xi32>
  affine.for %i = 0 to 2 {
    scf.if %x {
    }
  }
  return
}
