// expect: agree
// why: a parallel sum may be taken backwards
func.func @f(%a: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %r = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addf") -> f32 {
    %x = affine.load %a[%i] : memref<?xf32>
    affine.yield %x : f32
  }
  return %r : f32
}
// -----
func.func @f(%a: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %r = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addf") -> f32 {
    %x = affine.load %a[symbol(%n) - 1 - %i] : memref<?xf32>
    affine.yield %x : f32
  }
  return %r : f32
}
