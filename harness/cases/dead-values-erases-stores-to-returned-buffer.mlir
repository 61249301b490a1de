// cause: A loop that stores to a returned buffer is erased where the metadata of that buffer is read.
// pipeline: builtin.module(remove-dead-values)
// mlir-22: miscompile
// mlir-19: correct
func.func @kernel(%x: i32) -> (index, memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out = memref.alloc() : memref<2xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    memref.store %x, %out[%i] : memref<2xi32>
  }
  %base, %offset, %size, %stride = memref.extract_strided_metadata %out : memref<2xi32> -> memref<i32>, index, index, index
  return %offset, %out : index, memref<2xi32>
}
