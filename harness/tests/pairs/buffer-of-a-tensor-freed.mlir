// expect: miscompile
// why: the buffer that the caller passes for a tensor is freed
module {
  func.func @f(%t: tensor<4xi32>, %v: i32) -> tensor<4xi32> {
    %c = arith.constant 1 : index
    %r = tensor.insert %v into %t[%c] : tensor<4xi32>
    return %r : tensor<4xi32>
  }
}
// -----
module {
  func.func @f(%t: memref<4xi32>, %v: i32) -> memref<4xi32> {
    %m = memref.alloc() : memref<4xi32>
    memref.copy %t, %m : memref<4xi32> to memref<4xi32>
    memref.dealloc %t : memref<4xi32>
    %c = arith.constant 1 : index
    memref.store %v, %m[%c] : memref<4xi32>
    return %m : memref<4xi32>
  }
}
