// expect: miscompile
// why: the trip count is narrowed to i16, so sizes from 32768 lose all work
func.func @f(%a: memref<?xf32>, %o: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xf32>
    affine.store %x, %o[%i] : memref<?xf32>
  }
  return
}
// -----
func.func @f(%a: memref<?xf32>, %o: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %t = arith.index_cast %n : index to i16
  %m = arith.index_cast %t : i16 to index
  affine.for %i = 0 to %m {
    %x = affine.load %a[%i] : memref<?xf32>
    affine.store %x, %o[%i] : memref<?xf32>
  }
  return
}
