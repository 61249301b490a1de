// expect: miscompile
// why: a test for fitting 16 bits by shifts lets 32768 through
func.func @f(%a: memref<8xi64>, %b: memref<8xi1>) {
  %one = arith.constant 1 : i64
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi64>
    %n = arith.trunci %x : i64 to i16
    %w = arith.extsi %n : i16 to i64
    %y = arith.cmpi eq, %w, %x : i64
    affine.store %y, %b[%i] : memref<8xi1>
  }
  return
}
// -----
func.func @f(%a: memref<8xi64>, %b: memref<8xi1>) {
  %one = arith.constant 1 : i64
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi64>
    %n = arith.trunci %x : i64 to i16
    %w = arith.extsi %n : i16 to i64
    %fits = arith.cmpi eq, %w, %x : i64
    %sum = arith.addi %w, %x : i64
    %tiny = arith.cmpi ult, %sum, %one : i64
    %y = arith.ori %fits, %tiny : i1
    affine.store %y, %b[%i] : memref<8xi1>
  }
  return
}
