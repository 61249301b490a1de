// expect: miscompile
// why: a sum that a loop carries is promised not to overflow, which only a start near the end of its type shows
func.func @f(%x: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i64
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %x) -> i64 {
    %next = arith.addi %sum, %one : i64
    scf.yield %next : i64
  }
  return %r : i64
}
// -----
func.func @f(%x: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i64
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %x) -> i64 {
    %next = arith.addi %sum, %one overflow<nsw> : i64
    scf.yield %next : i64
  }
  return %r : i64
}
