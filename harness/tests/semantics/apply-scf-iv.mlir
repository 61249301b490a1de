// Right: valid (mlir-opt-22 and -19 accept it); prints 1 2 3.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %j = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
    vector.print %j : index
  }
  return
}
