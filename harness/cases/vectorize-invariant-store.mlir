// cause: A store that does not depend on the vectorised loop becomes a broadcasting transfer_write.
// report: https://github.com/llvm/llvm-project/pull/184618
// pipeline: builtin.module(func.func(affine-super-vectorize{virtual-vector-size=4}))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%in: memref<1xf32>) {
  affine.for %j = 0 to 2 {
    affine.for %k = affine_map<(d0) -> (d0)>(%j) to 1 {
      %4 = arith.index_cast %k : index to i8
      %5 = arith.sitofp %4 : i8 to f32
      affine.store %5, %in[%k] : memref<1xf32>
    }
  }
  affine.for %j = 0 to 2 {
  }
  return
}
