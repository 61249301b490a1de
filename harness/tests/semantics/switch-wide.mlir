// Right: 2 by SCFOps.td. MLIR 22's lowering prints 1.
func.func @f(%i: index) {
  %r = scf.index_switch %i -> i32
  case 1 { %a = arith.constant 1 : i32
   scf.yield %a : i32 }
  default { %a = arith.constant 2 : i32
   scf.yield %a : i32 }
  vector.print %r : i32
  return
}
func.func @main() {
  %a = arith.constant 4294967297 : index
  call @f(%a) : (index) -> ()
  return
}
