// Right: prints 1 (VectorOps.td: vector.load "permits out-of-bounds reads"; only the lanes past the end are unknown).
memref.global "private" constant @g : memref<2x3xf32> = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %m = memref.get_global @g : memref<2x3xf32>
  %v = vector.load %m[%c0, %c0] : memref<2x3xf32>, vector<4xf32>
  %x = vector.extract %v[0] : f32 from vector<4xf32>
  vector.print %x : f32
  return
}
