// cause: The sizes of an expanded dimension are worked out as if at most one of them were dynamic.
// pipeline: builtin.module(expand-strided-metadata)
// mlir-22: crash
// mlir-19: crash
func.func @kernel(%flat: memref<?xi32>, %rows: index, %columns: index) -> index {
  %grid = memref.expand_shape %flat [[0, 1]] output_shape [%rows, %columns] : memref<?xi32> into memref<?x?xi32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %grid
      : memref<?x?xi32> -> memref<i32>, index, index, index, index, index
  return %sizes#0 : index
}
