// cause: Of the unrolled copies of an scf.parallel body, only the last is reduced.
// pipeline: builtin.module(func.func(test-parallel-loop-unrolling{unroll-factors=2}))
// mlir-22: miscompile
// mlir-19: n/a
func.func @kernel(%87: i32, %x: index) -> i32 {
  %7 = arith.constant 1 : index
  %21 = arith.constant 0 : index
  %22 = arith.constant 2 : index
  %114 = scf.parallel (%85, %86) = (%21, %21) to (%7, %22) step (%7, %7) init (%87) -> (i32) {
    %107 = arith.index_cast %x : index to i32
    scf.reduce(%107 : i32) {
    ^bb0(%111: i32, %112: i32):
      %113 = arith.muli %111, %112 : i32
      scf.reduce.return %113 : i32
    }
  }
  return %114 : i32
}
