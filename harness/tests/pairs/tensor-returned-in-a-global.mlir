// expect: miscompile
// why: the next call overwrites the result
module {
  func.func @f(%t: tensor<4xi32>, %v: i32) -> tensor<4xi32> {
    %c = arith.constant 1 : index
    %r = tensor.insert %v into %t[%c] : tensor<4xi32>
    return %r : tensor<4xi32>
  }
}
// -----
module {
  memref.global "private" @g : memref<4xi32> = uninitialized
  func.func @f(%t: memref<4xi32>, %v: i32) -> memref<4xi32> {
    %m = memref.get_global @g : memref<4xi32>
    memref.copy %t, %m : memref<4xi32> to memref<4xi32>
    %c = arith.constant 1 : index
    memref.store %v, %m[%c] : memref<4xi32>
    return %m : memref<4xi32>
  }
}
