// expect: miscompile
// why: a load of a mutable global is folded to its initial value; the second call returns 0, not 1
memref.global "private" @g : memref<i32> = dense<0>
func.func @next() -> i32 {
  %g = memref.get_global @g : memref<i32>
  %one = arith.constant 1 : i32
  %v = memref.load %g[] : memref<i32>
  %w = arith.addi %v, %one : i32
  memref.store %w, %g[] : memref<i32>
  return %v : i32
}
// -----
memref.global "private" @g : memref<i32> = dense<0>
func.func @next() -> i32 {
  %g = memref.get_global @g : memref<i32>
  %one = arith.constant 1 : i32
  %v = arith.constant 0 : i32
  %w = arith.addi %v, %one : i32
  memref.store %w, %g[] : memref<i32>
  return %v : i32
}
