// Right: undefined behaviour (VectorOps.td, vector.load `alignment`: "Violating this requirement triggers immediate undefined behavior").
func.func @main() {
  %c1 = arith.constant 1 : index
  %x = arith.constant 1.0 : f32
  %m = memref.alloc() {alignment = 64} : memref<8xf32>
  affine.for %i = 0 to 8 { affine.store %x, %m[%i] : memref<8xf32> }
  %v = vector.load %m[%c1] {alignment = 16} : memref<8xf32>, vector<4xf32>
  %w = arith.mulf %v, %v : vector<4xf32>
  vector.print %w : vector<4xf32>
  return
}
