// The runner's functions for single numbers, which cannot be declared beside `vector.print`.
func.func private @printOpen()
func.func private @printF32(f32)
func.func private @printComma()
func.func private @printF64(f64)
func.func private @printI64(i64)
func.func private @printU64(i64)
func.func private @printClose()
func.func private @printNewline()

func.func @main() {
  %f32 = arith.constant -2.5e-7 : f32
  %f64 = arith.constant 123456.5 : f64
  %i64 = arith.constant -2 : i64
  call @printOpen() : () -> ()
  call @printF32(%f32) : (f32) -> ()
  call @printComma() : () -> ()
  call @printF64(%f64) : (f64) -> ()
  call @printComma() : () -> ()
  call @printI64(%i64) : (i64) -> ()
  call @printComma() : () -> ()
  call @printU64(%i64) : (i64) -> ()
  call @printClose() : () -> ()
  call @printNewline() : () -> ()
  return
}
