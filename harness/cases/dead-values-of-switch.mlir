// cause: Dead block arguments are removed behind a cf.switch.
// pipeline: builtin.module(remove-dead-values)
// mlir-22: crash
// mlir-19: correct
func.func @kernel(%12: i16, %0: memref<1xi16>, %x: i32, %x_1: i16) {
  %79, %80 = scf.execute_region -> (i16, i16) {
    cf.switch %x : i32, [default: ^bb1(%12 : i16), 2: ^bb2(%12 : i16)]
  ^bb1(%64: i16):
    cf.br ^bb3(%12, %12 : i16, i16)
  ^bb2(%71: i16):
    cf.br ^bb3(%x_1, %12 : i16, i16)
  ^bb3(%56: i16, %57: i16):
    scf.yield %56, %57 : i16, i16
  }
  affine.store %80, %0[0] : memref<1xi16>
  return
}
