// cause: A callee is normalised although the view that it is passed is not.
// pipeline: builtin.module(normalize-memrefs)
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func private @exchange0(memref<1x1xi32, strided<[1, 1]>>)
func.func @kernel(%0: memref<1x1xi32>) {
  %1 = memref.transpose %0 (d0, d1) -> (d0, d1) : memref<1x1xi32> to memref<1x1xi32, strided<[1, 1]>>
  func.call @exchange0(%1) : (memref<1x1xi32, strided<[1, 1]>>) -> ()
  return
}
