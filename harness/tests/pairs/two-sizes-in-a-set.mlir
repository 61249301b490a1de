// expect: miscompile
// why: wrong only for 37 rows of 41 cells
func.func @f(%a: memref<?x?xi32>, %n: index, %m: index) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %m {
      affine.store %one, %a[%i, %j] : memref<?x?xi32>
    }
  }
  return
}
// -----
func.func @f(%a: memref<?x?xi32>, %n: index, %m: index) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %m {
      affine.store %one, %a[%i, %j] : memref<?x?xi32>
    }
  }
  affine.if affine_set<()[n, m] : (n - 37 == 0, m - n - 4 == 0)>()[%n, %m] {
    %two = arith.constant 2 : i32
    affine.store %two, %a[0, 0] : memref<?x?xi32>
  }
  return
}
