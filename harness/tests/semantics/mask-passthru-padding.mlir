// Right: ( 2, 3, -1, 9 ): lane 2 is enabled and out of bounds, so it is padding; only lane 3 is masked off.
memref.global "private" constant @g : memref<3xf32> = dense<[1.0, 2.0, 3.0]>
func.func @main() {
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1.0 : f32
  %pass = arith.constant dense<9.0> : vector<4xf32>
  %k = vector.constant_mask [3] : vector<4xi1>
  %m = memref.get_global @g : memref<3xf32>
  %v = vector.mask %k, %pass { vector.transfer_read %m[%c1], %pad : memref<3xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.print %v : vector<4xf32>
  return
}
