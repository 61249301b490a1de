// expect: miscompile
// why: the clamp matters only after one call of @a and two of @b
memref.global "private" @g : memref<i32> = dense<0>
func.func @a() {
  %g = memref.get_global @g : memref<i32>
  %k = arith.constant 5 : i32
  memref.store %k, %g[] : memref<i32>
  return
}
func.func @b() {
  %g = memref.get_global @g : memref<i32>
  %v = memref.load %g[] : memref<i32>
  %w = arith.muli %v, %v : i32
  memref.store %w, %g[] : memref<i32>
  return
}
func.func @c() -> i32 {
  %g = memref.get_global @g : memref<i32>
  %v = memref.load %g[] : memref<i32>
  %k = arith.constant 100 : i32
  %r = arith.minsi %v, %k : i32
  return %r : i32
}

// -----
memref.global "private" @g : memref<i32> = dense<0>
func.func @a() {
  %g = memref.get_global @g : memref<i32>
  %k = arith.constant 5 : i32
  memref.store %k, %g[] : memref<i32>
  return
}
func.func @b() {
  %g = memref.get_global @g : memref<i32>
  %v = memref.load %g[] : memref<i32>
  %w = arith.muli %v, %v : i32
  memref.store %w, %g[] : memref<i32>
  return
}
func.func @c() -> i32 {
  %g = memref.get_global @g : memref<i32>
  %v = memref.load %g[] : memref<i32>
  %k = arith.constant 100 : i32
  %r = arith.minsi %v, %k : i32
  return %v : i32
}
