// expect: miscompile
// why: a test for rising cells skips the last pair
func.func @f(%a: memref<100xf32>) -> i1 {
  %z = arith.constant true
  %r = affine.for %i = 0 to 99 iter_args(%s = %z) -> i1 {
    %x = affine.load %a[%i] : memref<100xf32>
    %y = affine.load %a[%i + 1] : memref<100xf32>
    %c = arith.cmpf olt, %x, %y : f32
    %t = arith.andi %s, %c : i1
    affine.yield %t : i1
  }
  return %r : i1
}

// -----
func.func @f(%a: memref<100xf32>) -> i1 {
  %z = arith.constant true
  %r = affine.for %i = 0 to 98 iter_args(%s = %z) -> i1 {
    %x = affine.load %a[%i] : memref<100xf32>
    %y = affine.load %a[%i + 1] : memref<100xf32>
    %c = arith.cmpf olt, %x, %y : f32
    %t = arith.andi %s, %c : i1
    affine.yield %t : i1
  }
  return %r : i1
}
