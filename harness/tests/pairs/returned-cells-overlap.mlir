// expect: no-agree
// why: all cells of the returned buffer are one
func.func @f(%x: i32) -> memref<2x2xi32, strided<[?, ?]>> {
  %m = memref.alloc() : memref<2x2xi32>
  affine.store %x, %m[0, 0] : memref<2x2xi32>
  %c = memref.cast %m : memref<2x2xi32> to memref<2x2xi32, strided<[?, ?]>>
  return %c : memref<2x2xi32, strided<[?, ?]>>
}

// -----
func.func @f(%x: i32) -> memref<2x2xi32, strided<[?, ?]>> {
  %m = memref.alloc() : memref<2x2xi32>
  affine.store %x, %m[0, 0] : memref<2x2xi32>
  %z = arith.constant 0 : index
  %c = memref.reinterpret_cast %m to offset: [0], sizes: [2, 2], strides: [%z, %z] : memref<2x2xi32> to memref<2x2xi32, strided<[?, ?]>>
  return %c : memref<2x2xi32, strided<[?, ?]>>
}

