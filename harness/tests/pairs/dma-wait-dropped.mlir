// expect: no-agree
// why: the dma_wait is dropped, so the load races with the transfer
func.func @f(%a: memref<16xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %n = arith.constant 16 : index
  %t = memref.alloc() : memref<16xf32, 1>
  %tag = memref.alloc() : memref<1xi32>
  affine.dma_start %a[%c0], %t[%c0], %tag[%c0], %n : memref<16xf32>, memref<16xf32, 1>, memref<1xi32>
  affine.dma_wait %tag[%c0], %n : memref<1xi32>
  %r = affine.load %t[3] : memref<16xf32, 1>
  return %r : f32
}
// -----
func.func @f(%a: memref<16xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %n = arith.constant 16 : index
  %t = memref.alloc() : memref<16xf32, 1>
  %tag = memref.alloc() : memref<1xi32>
  affine.dma_start %a[%c0], %t[%c0], %tag[%c0], %n : memref<16xf32>, memref<16xf32, 1>, memref<1xi32>
  %r = affine.load %t[3] : memref<16xf32, 1>
  return %r : f32
}
