// expect: no-agree
// why: a licence to contract becomes one to reassociate too
func.func @f(%x: f32, %y: f32) -> (f32, f32) {
  %loose = arith.addf %x, %x fastmath<contract> : f32
  %strict = arith.addf %x, %y : f32
  return %loose, %strict : f32, f32
}
// -----
func.func @f(%x: f32, %y: f32) -> (f32, f32) {
  %loose = arith.addf %x, %x fastmath<contract,reassoc> : f32
  %strict = arith.addf %x, %y : f32
  return %loose, %strict : f32, f32
}
