// expect: miscompile
// why: the buffer that stands for a tensor is taken to be contiguous
func.func @f(%a: tensor<2x2xf32>) -> f32 {
  %i = arith.constant 1 : index
  %r = tensor.extract %a[%i, %i] : tensor<2x2xf32>
  return %r : f32
}

// -----
func.func @f(%a: memref<2x2xf32, strided<[?, ?], offset: ?>>) -> f32 {
  %b = memref.cast %a : memref<2x2xf32, strided<[?, ?], offset: ?>> to memref<2x2xf32>
  %r = affine.load %b[1, 1] : memref<2x2xf32>
  return %r : f32
}

