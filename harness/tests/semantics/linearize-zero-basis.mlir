// Right: prints 3, then 0 and 3 (the outer bound "is not used in computation"; a linearize basis need only be non-negative).
func.func @f(%n: index) {
  %a = arith.constant 0 : index
  %b = arith.constant 3 : index
  %r = affine.linearize_index [%a, %b] by (%n, 4) : index
  vector.print %r : index
  %s = affine.linearize_index [%a, %a] by (4, %n) : index
  vector.print %s : index
  %t = affine.linearize_index [%b, %b] by (4, %n) : index
  vector.print %t : index
  return
}
func.func @main() {
  %z = arith.constant 0 : index
  call @f(%z) : (index) -> ()
  return
}
