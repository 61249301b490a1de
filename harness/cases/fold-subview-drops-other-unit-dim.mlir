// cause: Of two dimensions of size 1 with dynamic strides, the wrong one is taken to be dropped, though a longer one lies between them.
// pipeline: builtin.module(fold-memref-alias-ops)
// mlir-22: miscompile
// mlir-19: miscompile
!whole = memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>
!part = memref<1x3xi32, strided<[?, ?], offset: ?>>
func.func @kernel(%whole: !whole, %i: index) -> i32 {
  %c0 = arith.constant 0 : index
  %part = memref.subview %whole[0, 0, 0] [1, 3, 1] [1, 1, 1] : !whole to !part
  %cell = memref.load %part[%c0, %i] : !part
  return %cell : i32
}
