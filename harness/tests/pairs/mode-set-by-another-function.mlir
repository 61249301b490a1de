// expect: miscompile
// why: the branch for a mode that only another function can set is wrong
memref.global "private" @mode : memref<i32> = dense<0>
func.func @set(%mode: i32) {
  %g = memref.get_global @mode : memref<i32>
  memref.store %mode, %g[] : memref<i32>
  return
}
func.func @f(%x: i32) -> i32 {
  %g = memref.get_global @mode : memref<i32>
  %mode = memref.load %g[] : memref<i32>
  %c42 = arith.constant 42 : i32
  %is = arith.cmpi eq, %mode, %c42 : i32
  %y = arith.select %is, %c42, %x : i32
  return %y : i32
}
// -----
memref.global "private" @mode : memref<i32> = dense<0>
func.func @set(%mode: i32) {
  %g = memref.get_global @mode : memref<i32>
  memref.store %mode, %g[] : memref<i32>
  return
}
func.func @f(%x: i32) -> i32 {
  %g = memref.get_global @mode : memref<i32>
  %mode = memref.load %g[] : memref<i32>
  %c42 = arith.constant 42 : i32
  %is = arith.cmpi eq, %mode, %c42 : i32
  %y = arith.select %is, %x, %x : i32
  return %y : i32
}
