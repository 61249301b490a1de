// expect: miscompile
// why: a returned buffer is taken to have neighbouring cells
func.func private @read() -> memref<4xi32, strided<[?], offset: ?>>
func.func @f() -> i32 {
  %m = func.call @read() : () -> memref<4xi32, strided<[?], offset: ?>>
  %x = affine.load %m[1] : memref<4xi32, strided<[?], offset: ?>>
  return %x : i32
}
// -----
func.func private @read() -> memref<4xi32, strided<[?], offset: ?>>
func.func @f() -> i32 {
  %m = func.call @read() : () -> memref<4xi32, strided<[?], offset: ?>>
  %dense = memref.cast %m : memref<4xi32, strided<[?], offset: ?>> to memref<4xi32>
  %x = affine.load %dense[1] : memref<4xi32>
  return %x : i32
}
