// expect: miscompile
// why: two cells have to hold two constants at once; a solver finds them
func.func @f(%m: memref<8xi32>) -> i32 {
  %a = affine.load %m[2] : memref<8xi32>
  %b = affine.load %m[5] : memref<8xi32>
  %k = arith.constant 404 : i32
  %l = arith.constant 9001 : i32
  %p = arith.cmpi eq, %a, %k : i32
  %q = arith.cmpi eq, %b, %l : i32
  %e = arith.andi %p, %q : i1
  %r = arith.select %e, %b, %a : i32
  return %r : i32
}

// -----
func.func @f(%m: memref<8xi32>) -> i32 {
  %a = affine.load %m[2] : memref<8xi32>
  %b = affine.load %m[5] : memref<8xi32>
  %k = arith.constant 404 : i32
  %l = arith.constant 9001 : i32
  %p = arith.cmpi eq, %a, %k : i32
  %q = arith.cmpi eq, %b, %l : i32
  %e = arith.andi %p, %q : i1
  %r = arith.select %e, %b, %a : i32
  return %a : i32
}

