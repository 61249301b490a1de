// expect: miscompile
// why: a maximum in tiles of 64 leaves out the last cell of each whole tile
func.func @f(%a: memref<?xf32>, %r: memref<f32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  affine.for %t = 0 to %n step 64 {
    affine.for %i = affine_map<(d) -> (d)>(%t) to min affine_map<(d)[s] -> (d + 64, s)>(%t)[%n] {
      %x = affine.load %a[%i] : memref<?xf32>
      %m = affine.load %r[] : memref<f32>
      %next = arith.maximumf %x, %m : f32
      affine.store %next, %r[] : memref<f32>
    }
  }
  return
}
// -----
func.func @f(%a: memref<?xf32>, %r: memref<f32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  affine.for %t = 0 to %n step 64 {
    affine.for %i = affine_map<(d) -> (d)>(%t) to min affine_map<(d)[s] -> (d + 63, s)>(%t)[%n] {
      %x = affine.load %a[%i] : memref<?xf32>
      %m = affine.load %r[] : memref<f32>
      %next = arith.maximumf %x, %m : f32
      affine.store %next, %r[] : memref<f32>
    }
  }
  return
}
