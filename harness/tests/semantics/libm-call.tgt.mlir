func.func private @tanhf(f32) -> f32 attributes {llvm.readnone}
func.func @f(%x: f32) -> f32 {
  %r = call @tanhf(%x) : (f32) -> f32
  return %r : f32
}
