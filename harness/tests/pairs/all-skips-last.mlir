// expect: miscompile
// why: a conjunction over 300 cells skips the last
func.func @f(%a: memref<300xi1>) -> i1 {
  %start = arith.constant true
  %r = affine.for %i = 0 to 300 iter_args(%m = %start) -> i1 {
    %x = affine.load %a[%i] : memref<300xi1>
    %next = arith.andi %x, %m : i1
    affine.yield %next : i1
  }
  return %r : i1
}
// -----
func.func @f(%a: memref<300xi1>) -> i1 {
  %start = arith.constant true
  %r = affine.for %i = 0 to 299 iter_args(%m = %start) -> i1 {
    %x = affine.load %a[%i] : memref<300xi1>
    %next = arith.andi %x, %m : i1
    affine.yield %next : i1
  }
  return %r : i1
}
