// cause: A flattened alloc loses its dynamic size.
// pipeline: builtin.module(flatten-memref)
// mlir-22: invalid-ir
// mlir-19: n/a
func.func @kernel(%x: index, %x_1: i32) -> i32 {
  %tmp_1 = memref.alloc(%x) : memref<?x1xi32>
  affine.store %x_1, %tmp_1[0, 0] : memref<?x1xi32>
  return %x_1 : i32
}
