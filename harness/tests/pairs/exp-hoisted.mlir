// expect: agree
// why: an inexact op that leaves a loop runs even when the loop does not, and then nothing sees it
func.func @f(%a: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    %y = math.exp %x : f32
    affine.store %y, %a[%i] : memref<?xf32>
  }
  return
}
// -----
func.func @f(%a: memref<?xf32>, %n: index, %x: f32) {
  %y = math.exp %x : f32
  affine.for %i = 0 to %n {
    affine.store %y, %a[%i] : memref<?xf32>
  }
  return
}
