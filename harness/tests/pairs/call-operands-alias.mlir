// expect: miscompile
// why: the callee gets one buffer twice
func.func private @g(memref<4xf32>, memref<4xf32>)
func.func @f(%m: memref<4xf32>) {
  %n = memref.alloc() : memref<4xf32>
  %o = memref.alloc() : memref<4xf32>
  memref.copy %m, %n : memref<4xf32> to memref<4xf32>
  memref.copy %m, %o : memref<4xf32> to memref<4xf32>
  func.call @g(%n, %o) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// -----
func.func private @g(memref<4xf32>, memref<4xf32>)
func.func @f(%m: memref<4xf32>) {
  %n = memref.alloc() : memref<4xf32>
  %o = memref.alloc() : memref<4xf32>
  memref.copy %m, %n : memref<4xf32> to memref<4xf32>
  memref.copy %m, %o : memref<4xf32> to memref<4xf32>
  func.call @g(%n, %n) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

