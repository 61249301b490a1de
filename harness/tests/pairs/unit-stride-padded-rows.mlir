// expect: miscompile
// why: a fast path for inner stride 1 assumes that rows are contiguous, which is wrong for padded rows
func.func @f(%a: memref<4x4xf32, strided<[?, ?]>>) -> f32 {
  %r = affine.load %a[1, 0] : memref<4x4xf32, strided<[?, ?]>>
  return %r : f32
}
// -----
func.func @f(%a: memref<4x4xf32, strided<[?, ?]>>) -> f32 {
  %b, %o, %s:2, %t:2 = memref.extract_strided_metadata %a : memref<4x4xf32, strided<[?, ?]>> -> memref<f32>, index, index, index, index, index
  %c1 = arith.constant 1 : index
  %unit = arith.cmpi eq, %t#1, %c1 : index
  %r = scf.if %unit -> f32 {
    %v = memref.reinterpret_cast %b to offset: [0], sizes: [16], strides: [1] : memref<f32> to memref<16xf32>
    %x = affine.load %v[4] : memref<16xf32>
    scf.yield %x : f32
  } else {
    %x = affine.load %a[1, 0] : memref<4x4xf32, strided<[?, ?]>>
    scf.yield %x : f32
  }
  return %r : f32
}
