// expect: agree
// why: a callee may update a writable tensor in the buffer that it was read from
func.func private @update(tensor<4xf32>)
func.func @f(%m: memref<4xf32>) {
  %t = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
  call @update(%t) : (tensor<4xf32>) -> ()
  return
}

// -----
func.func private @update(memref<4xf32>)
func.func @f(%m: memref<4xf32>) {
  call @update(%m) : (memref<4xf32>) -> ()
  return
}
