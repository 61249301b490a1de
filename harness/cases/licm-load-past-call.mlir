// cause: A load is hoisted out of a loop in which a call is handed its buffer.
// pipeline: builtin.module(func.func(affine-loop-invariant-code-motion))
// mlir-22: miscompile
// mlir-19: miscompile
func.func private @exchange(memref<1xi32>, i32)
func.func @kernel(%cell: memref<1xi32>) {
  affine.for %i = 0 to 2 {
    %v = affine.load %cell[0] : memref<1xi32>
    func.call @exchange(%cell, %v) : (memref<1xi32>, i32) -> ()
  }
  return
}
