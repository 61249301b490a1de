// expect: miscompile
// why: a row-major position is worked out in 16 bits, which holds each subscript but not their product
func.func @f(%a: memref<?xf32>, %n: index, %m: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %m step %c1 {
      %row = arith.muli %i, %m : index
      %at = arith.addi %row, %j : index
      memref.store %x, %a[%at] : memref<?xf32>
    }
  }
  return
}
// -----
func.func @f(%a: memref<?xf32>, %n: index, %m: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %m step %c1 {
      %row = arith.muli %i, %m : index
      %at = arith.addi %row, %j : index
      %short = arith.index_castui %at : index to i16
      %back = arith.index_castui %short : i16 to index
      memref.store %x, %a[%back] : memref<?xf32>
    }
  }
  return
}
