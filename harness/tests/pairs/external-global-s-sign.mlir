// expect: miscompile
// why: an external table is extended as unsigned
memref.global "private" constant @table : memref<4xi8>
func.func @f() -> i32 {
  %g = memref.get_global @table : memref<4xi8>
  %x = affine.load %g[2] : memref<4xi8>
  %y = arith.extsi %x : i8 to i32
  return %y : i32
}
// -----
memref.global "private" constant @table : memref<4xi8>
func.func @f() -> i32 {
  %g = memref.get_global @table : memref<4xi8>
  %x = affine.load %g[2] : memref<4xi8>
  %y = arith.extui %x : i8 to i32
  return %y : i32
}
