// expect: miscompile
// why: the callee may read the public global
memref.global @g : memref<i32> = dense<0>
func.func private @e()
func.func @f(%a: i32) {
  %g = memref.get_global @g : memref<i32>
  memref.store %a, %g[] : memref<i32>
  func.call @e() : () -> ()
  return
}

// -----
memref.global @g : memref<i32> = dense<0>
func.func private @e()
func.func @f(%a: i32) {
  %g = memref.get_global @g : memref<i32>
  func.call @e() : () -> ()
  return
}

