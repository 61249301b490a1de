// expect: miscompile
// why: an unsigned minimum over 5000 cells skips the first
func.func @f(%a: memref<5000xi8>) -> i8 {
  %start = arith.constant -1 : i8
  %r = affine.for %i = 0 to 5000 iter_args(%m = %start) -> i8 {
    %x = affine.load %a[%i] : memref<5000xi8>
    %next = arith.minui %x, %m : i8
    affine.yield %next : i8
  }
  return %r : i8
}
// -----
func.func @f(%a: memref<5000xi8>) -> i8 {
  %start = arith.constant -1 : i8
  %r = affine.for %i = 1 to 5000 iter_args(%m = %start) -> i8 {
    %x = affine.load %a[%i] : memref<5000xi8>
    %next = arith.minui %x, %m : i8
    affine.yield %next : i8
  }
  return %r : i8
}
