// expect: miscompile
// why: wrong only past 4, 64 and 512 in the three dimensions
func.func @f(%a: memref<?x?x?xf32>, %o: memref<?x?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = memref.dim %a, %c0 : memref<?x?x?xf32>
  %m = memref.dim %a, %c1 : memref<?x?x?xf32>
  %l = memref.dim %a, %c2 : memref<?x?x?xf32>
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %m {
      affine.for %k = 0 to %l {
        %x = affine.load %a[%i, %j, %k] : memref<?x?x?xf32>
        affine.store %x, %o[%i, %j, %k] : memref<?x?x?xf32>
      }
    }
  }
  return
}

// -----
func.func @f(%a: memref<?x?x?xf32>, %o: memref<?x?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = memref.dim %a, %c0 : memref<?x?x?xf32>
  %m = memref.dim %a, %c1 : memref<?x?x?xf32>
  %l = memref.dim %a, %c2 : memref<?x?x?xf32>
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %m {
      affine.for %k = 0 to %l {
        %x = affine.load %a[%i, %j, %k] : memref<?x?x?xf32>
        affine.if affine_set<(i,j,k) : (i floordiv 4 - 1 >= 0, j floordiv 64 - 1 >= 0, k floordiv 512 - 1 >= 0)>(%i,%j,%k) {
        } else {
          affine.store %x, %o[%i, %j, %k] : memref<?x?x?xf32>
        }
      }
    }
  }
  return
}
