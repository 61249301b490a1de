// expect: miscompile
// why: the second trip needs two equal sizes above 64, and dimension 0
func.func @f(%a: memref<2048xf32>, %size: index, %rows: index, %dimension: index) {
  %part = memref.subview %a[0] [%size] [1] : memref<2048xf32> to memref<?xf32, strided<[1]>>
  %grid = memref.expand_shape %part [[0, 1]] output_shape [%rows, 1]
    : memref<?xf32, strided<[1]>> into memref<?x1xf32>
  %n = memref.dim %grid, %dimension : memref<?x1xf32>
  affine.for %i = 0 to %n step 64 {
    %x = affine.load %grid[%i, 0] : memref<?x1xf32>
    affine.store %x, %a[%i + 1024] : memref<2048xf32>
  }
  return
}

// -----
func.func @f(%a: memref<2048xf32>, %size: index, %rows: index, %dimension: index) {
  %part = memref.subview %a[0] [%size] [1] : memref<2048xf32> to memref<?xf32, strided<[1]>>
  %grid = memref.expand_shape %part [[0, 1]] output_shape [%rows, 1]
    : memref<?xf32, strided<[1]>> into memref<?x1xf32>
  %n = memref.dim %grid, %dimension : memref<?x1xf32>
  affine.for %i = 0 to %n step 64 {
    %x = affine.load %grid[0, 0] : memref<?x1xf32>
    affine.store %x, %a[%i + 1024] : memref<2048xf32>
  }
  return
}
