// expect: agree
// why: the callee is declared not to read what it is handed
module {
  func.func private @g(tensor<4xi32> {bufferization.access = "write"}) -> i32
  func.func @f(%t: tensor<4xi32>) -> (i32, tensor<4xi32>) {
    %r = func.call @g(%t) : (tensor<4xi32>) -> i32
    return %r, %t : i32, tensor<4xi32>
  }
}
// -----
module {
  func.func private @g(memref<4xi32, strided<[?], offset: ?>> {bufferization.access = "write"}) -> i32
  func.func @f(%arg0: memref<4xi32, strided<[?], offset: ?>>) -> (i32, memref<4xi32, strided<[?], offset: ?>>) {
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<4xi32>
    %cast = memref.cast %alloc : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
    %0 = func.call @g(%cast) : (memref<4xi32, strided<[?], offset: ?>>) -> i32
    return %0, %arg0 : i32, memref<4xi32, strided<[?], offset: ?>>
  }
}
