// expect: miscompile
// why: a counter that wraps at 16 does so at 32, which shows in the sixteenth call
memref.global "private" @at : memref<i32> = dense<0>
func.func @next() -> i32 {
  %g = memref.get_global @at : memref<i32>
  %one = arith.constant 1 : i32
  %mask = arith.constant 15 : i32
  %at = memref.load %g[] : memref<i32>
  %next = arith.addi %at, %one : i32
  %wrapped = arith.andi %next, %mask : i32
  memref.store %wrapped, %g[] : memref<i32>
  return %at : i32
}
// -----
memref.global "private" @at : memref<i32> = dense<0>
func.func @next() -> i32 {
  %g = memref.get_global @at : memref<i32>
  %one = arith.constant 1 : i32
  %mask = arith.constant 31 : i32
  %at = memref.load %g[] : memref<i32>
  %next = arith.addi %at, %one : i32
  %wrapped = arith.andi %next, %mask : i32
  memref.store %wrapped, %g[] : memref<i32>
  return %at : i32
}
