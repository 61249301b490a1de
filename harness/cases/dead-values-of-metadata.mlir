// cause: A used result of extract_strided_metadata is erased with the unused ones.
// pipeline: builtin.module(remove-dead-values)
// mlir-22: invalid-ir
// mlir-19: correct
func.func @kernel(%0: memref<1xi8>) -> index {
  %1, %2, %3, %4 = memref.extract_strided_metadata %0 : memref<1xi8> -> memref<i8>, index, index, index
  return %2 : index
}
