// expect: miscompile
// why: a search never looks at one cell in the middle
func.func @f(%a: memref<300xi32>, %k: i32) -> i1 {
  %z = arith.constant false
  %r = affine.for %i = 0 to 300 iter_args(%s = %z) -> i1 {
    %x = affine.load %a[%i] : memref<300xi32>
    %c = arith.cmpi eq, %x, %k : i32
    %t = arith.ori %s, %c : i1
    affine.yield %t : i1
  }
  return %r : i1
}

// -----
func.func @f(%a: memref<300xi32>, %k: i32) -> i1 {
  %z = arith.constant false
  %r = affine.for %i = 0 to 300 iter_args(%s = %z) -> i1 {
    %x = affine.load %a[%i + ((%i + 85) floordiv 256) * (1) - ((%i + 84) floordiv 256)] : memref<300xi32>
    %c = arith.cmpi eq, %x, %k : i32
    %t = arith.ori %s, %c : i1
    affine.yield %t : i1
  }
  return %r : i1
}
