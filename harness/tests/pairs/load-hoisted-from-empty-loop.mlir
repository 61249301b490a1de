// expect: miscompile
// why: with no columns, the source never reads %scale, which may then be shorter than the rows
func.func @f(%a: memref<?x?x?xf32>, %scale: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %batch = memref.dim %a, %c0 : memref<?x?x?xf32>
  %rows = memref.dim %a, %c1 : memref<?x?x?xf32>
  %columns = memref.dim %a, %c2 : memref<?x?x?xf32>
  affine.for %b = 0 to %batch {
    affine.for %i = 0 to %rows {
      affine.for %j = 0 to %columns {
        %k = affine.load %scale[%b, %i] : memref<?x?xf32>
        affine.store %k, %a[%b, %i, %j] : memref<?x?x?xf32>
      }
    }
  }
  return
}

// -----
func.func @f(%a: memref<?x?x?xf32>, %scale: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %batch = memref.dim %a, %c0 : memref<?x?x?xf32>
  %rows = memref.dim %a, %c1 : memref<?x?x?xf32>
  %columns = memref.dim %a, %c2 : memref<?x?x?xf32>
  affine.for %b = 0 to %batch {
    affine.for %i = 0 to %rows {
      %k = affine.load %scale[%b, %i] : memref<?x?xf32>
      affine.for %j = 0 to %columns {
        affine.store %k, %a[%b, %i, %j] : memref<?x?x?xf32>
      }
    }
  }
  return
}
