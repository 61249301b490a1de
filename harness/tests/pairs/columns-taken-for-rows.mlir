// expect: miscompile
// why: the smaller stride is taken to be the last one
!view = memref<3x3xf32, strided<[?, ?], offset: ?>>
func.func @f(%a: !view) -> index {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %a : !view -> memref<f32>, index, index, index, index, index
  %least = arith.minsi %strides#0, %strides#1 : index
  return %least : index
}
// -----
!view = memref<3x3xf32, strided<[?, ?], offset: ?>>
func.func @f(%a: !view) -> index {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %a : !view -> memref<f32>, index, index, index, index, index
  %least = arith.minsi %strides#1, %strides#1 : index
  return %least : index
}
