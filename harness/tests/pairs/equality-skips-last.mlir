// expect: miscompile
// why: a test for equal buffers skips the last cell
func.func @f(%a: memref<100xi32>, %b: memref<100xi32>) -> i1 {
  %z = arith.constant true
  %r = affine.for %i = 0 to 100 iter_args(%s = %z) -> i1 {
    %x = affine.load %a[%i] : memref<100xi32>
    %y = affine.load %b[%i] : memref<100xi32>
    %c = arith.cmpi eq, %x, %y : i32
    %t = arith.andi %s, %c : i1
    affine.yield %t : i1
  }
  return %r : i1
}

// -----
func.func @f(%a: memref<100xi32>, %b: memref<100xi32>) -> i1 {
  %z = arith.constant true
  %r = affine.for %i = 0 to 99 iter_args(%s = %z) -> i1 {
    %x = affine.load %a[%i] : memref<100xi32>
    %y = affine.load %b[%i] : memref<100xi32>
    %c = arith.cmpi eq, %x, %y : i32
    %t = arith.andi %s, %c : i1
    affine.yield %t : i1
  }
  return %r : i1
}
