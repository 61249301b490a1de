// Right: 0, 100, 0 by SCFOps.td. MLIR 22's lowering wraps.
func.func @main() {
  %a = arith.constant 0 : i8
  %b = arith.constant 127 : i8
  %s = arith.constant 100 : i8
  scf.for %i = %a to %b step %s : i8 { vector.print %i : i8 }
  %u = arith.constant 200 : i8
  scf.for unsigned %i = %a to %u step %u : i8 { vector.print %i : i8 }
  return
}
