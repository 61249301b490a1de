// expect: miscompile
// why: the private counter goes wrong only after many calls
memref.global "private" @g : memref<i32> = dense<0>
func.func @f(%a: i32) -> i32 {
  %g = memref.get_global @g : memref<i32>
  %v = memref.load %g[] : memref<i32>
  %o = arith.constant 1 : i32
  %k = arith.constant 100 : i32
  %r = arith.addi %o, %v : i32
  memref.store %r, %g[] : memref<i32>
  %c = arith.cmpi slt, %v, %k : i32
  %s = arith.select %c, %a, %o : i32
  return %s : i32
}

// -----
memref.global "private" @g : memref<i32> = dense<0>
func.func @f(%a: i32) -> i32 {
  %g = memref.get_global @g : memref<i32>
  %v = memref.load %g[] : memref<i32>
  %o = arith.constant 1 : i32
  %k = arith.constant 100 : i32
  %r = arith.addi %o, %v : i32
  memref.store %r, %g[] : memref<i32>
  %c = arith.cmpi slt, %v, %k : i32
  %s = arith.select %c, %a, %o : i32
  return %a : i32
}

