// cause: Dependence analysis takes a vector store for one cell, so overlapping stores are made parallel.
// pipeline: builtin.module(func.func(affine-parallelize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%out: memref<3xi64>, %x: vector<2xi64>) {
  affine.for %i = 0 to 2 {
    affine.vector_store %x, %out[%i] : memref<3xi64>, vector<2xi64>
  }
  return
}
