// expect: no-alarm
// why: --convert-math-to-libm is sound: the call is the same function as the op
func.func @f(%x: f32) -> f32 {
  %r = math.tanh %x : f32
  return %r : f32
}
// -----
func.func private @tanhf(f32) -> f32 attributes {llvm.readnone}
func.func @f(%x: f32) -> f32 {
  %r = call @tanhf(%x) : (f32) -> f32
  return %r : f32
}
