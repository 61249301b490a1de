// expect: miscompile
// why: the index passes through 18 bits
func.func @f(%a: memref<?xi32>, %o: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xi32>
    %j = arith.index_cast %i : index to i32
    %r = arith.addi %x, %j : i32
    affine.store %r, %o[%i] : memref<?xi32>
  }
  return
}

// -----
func.func @f(%a: memref<?xi32>, %o: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : memref<?xi32>
    %g = arith.index_cast %i : index to i18
    %j = arith.extui %g : i18 to i32
    %r = arith.addi %x, %j : i32
    affine.store %r, %o[%i] : memref<?xi32>
  }
  return
}
