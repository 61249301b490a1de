// expect: no-agree
// why: a copy between overlapping buffers may become a memcpy
module {
  func.func @f(%m: memref<9xi32>) {
    %a = memref.subview %m[1] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1], offset: 1>>
    %b = memref.subview %m[0] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1]>>
    %t = memref.alloc() : memref<8xi32>
    memref.copy %a, %t : memref<8xi32, strided<[1], offset: 1>> to memref<8xi32>
    linalg.copy ins(%t : memref<8xi32>) outs(%b : memref<8xi32, strided<[1]>>)
    return
  }
}
// -----
module {
  func.func @f(%m: memref<9xi32>) {
    %a = memref.subview %m[1] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1], offset: 1>>
    %b = memref.subview %m[0] [8] [1] : memref<9xi32> to memref<8xi32, strided<[1]>>
    %t = memref.alloc() : memref<8xi32>
    memref.copy %a, %t : memref<8xi32, strided<[1], offset: 1>> to memref<8xi32>
    memref.copy %a, %b : memref<8xi32, strided<[1], offset: 1>> to memref<8xi32, strided<[1]>>
    return
  }
}
