// Right: 0 (ArithOps.td makes only a zero divisor undefined for remsi; --canonicalize folds it to 0).
func.func @main() {
  %a = arith.constant -128 : i8
  %b = arith.constant -1 : i8
  %r = arith.remsi %a, %b : i8
  vector.print %r : i8
  return
}
