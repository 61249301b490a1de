// Right: prints -5 (AffineOps.td: with `disjoint`, "%idx_0 may be negative").
func.func @main() {
  %a = arith.constant -2 : index
  %b = arith.constant 3 : index
  %r = affine.linearize_index disjoint [%a, %b] by (8, 4) : index
  %i = arith.index_cast %r : index to i64
  vector.print %i : i64
  return
}
