// cause: Coalescing erases an inner counter that the loop still yields.
// pipeline: builtin.module(func.func(affine-loop-coalescing))
// mlir-22: crash
// mlir-19: crash
func.func @kernel(%0: memref<1x1xi32>, %3: index, %x: i32) {
  %c1 = arith.constant 1 : i32
  %21 = arith.constant 0 : i32
  %7 = memref.atomic_rmw minu %x, %0[%3, %3] : (i32, memref<1x1xi32>) -> i32
  %42, %43, %44 = scf.for %26 = %x to %c1 step %c1 iter_args(%27 = %x, %28 = %x, %29 = %x) -> (i32, i32, i32) : i32 {
    %39, %40, %41 = scf.for %30 = %21 to %x step %c1 iter_args(%31 = %27, %32 = %28, %33 = %29) -> (i32, i32, i32) : i32 {
      scf.yield %31, %32, %30 : i32, i32, i32
    }
    scf.yield %39, %40, %41 : i32, i32, i32
  }
  return
}
