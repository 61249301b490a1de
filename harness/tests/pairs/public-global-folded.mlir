// expect: miscompile
// why: a public global is taken to hold its initial value, though anyone may have written it
memref.global @scale : memref<f32> = dense<2.0>
func.func @f(%x: f32) -> f32 {
  %g = memref.get_global @scale : memref<f32>
  %s = memref.load %g[] : memref<f32>
  %y = arith.mulf %x, %s : f32
  return %y : f32
}
// -----
memref.global @scale : memref<f32> = dense<2.0>
func.func @f(%x: f32) -> f32 {
  %g = memref.get_global @scale : memref<f32>
  %s = arith.constant 2.0 : f32
  %y = arith.mulf %x, %s : f32
  return %y : f32
}
