// expect: miscompile
// why: CSE merges two returned allocations into one; a write to one shows in the other, and freeing both is a double free
func.func @f(%x: f32) -> (memref<f32>, memref<f32>) {
  %t = memref.alloc() : memref<f32>
  memref.store %x, %t[] : memref<f32>
  %u = memref.alloc() : memref<f32>
  memref.store %x, %u[] : memref<f32>
  return %t, %u : memref<f32>, memref<f32>
}
// -----
func.func @f(%x: f32) -> (memref<f32>, memref<f32>) {
  %t = memref.alloc() : memref<f32>
  memref.store %x, %t[] : memref<f32>
  return %t, %t : memref<f32>, memref<f32>
}
