// expect: no-agree
// why: the buffer of a returned tensor is written after to_tensor
module {
  func.func @f(%t: tensor<4xi32>, %v: i32) -> (tensor<4xi32>, tensor<4xi32>) {
    %c = arith.constant 1 : index
    %r = tensor.insert %v into %t[%c] : tensor<4xi32>
    return %r, %t : tensor<4xi32>, tensor<4xi32>
  }
}
// -----
module {
  func.func @f(%a: tensor<4xi32>, %v: i32) -> (tensor<4xi32>, tensor<4xi32>) {
    %t = bufferization.to_buffer %a read_only : tensor<4xi32> to memref<4xi32>
    %m = memref.alloc() : memref<4xi32>
    memref.copy %t, %m : memref<4xi32> to memref<4xi32>
    %o = bufferization.to_tensor %m : memref<4xi32> to tensor<4xi32>
    %c = arith.constant 1 : index
    memref.store %v, %m[%c] : memref<4xi32>
    %r = bufferization.to_tensor %m : memref<4xi32> to tensor<4xi32>
    return %r, %o : tensor<4xi32>, tensor<4xi32>
  }
}
