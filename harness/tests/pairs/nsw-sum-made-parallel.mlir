// expect: no-agree
// why: in another order the sum may wrap
func.func @f(%a: memref<3xi8>) -> i8 {
  %z = arith.constant 0 : i8
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %z) -> (i8) {
    %x = memref.load %a[%i] : memref<3xi8>
    %t = arith.addi %s, %x overflow<nsw> : i8
    scf.yield %t : i8
  }
  return %r : i8
}

// -----
func.func @f(%a: memref<3xi8>) -> i8 {
  %z = arith.constant 0 : i8
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%z) -> (i8) {
    %x = memref.load %a[%i] : memref<3xi8>
    scf.reduce(%x : i8) {
    ^bb0(%s: i8, %y: i8):
      %t = arith.addi %s, %y overflow<nsw> : i8
      scf.reduce.return %t : i8
    }
  }
  return %r : i8
}

