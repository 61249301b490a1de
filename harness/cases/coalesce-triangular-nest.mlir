// cause: Coalescing makes a symbol of a bound that depends on a coalesced loop.
// pipeline: builtin.module(func.func(affine-loop-coalescing))
// mlir-22: invalid-ir
// mlir-19: invalid-ir
func.func @kernel(%in: memref<1xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      affine.for %k = 0 to affine_map<(d0) -> (d0)>(%i) {
      }
    }
  }
  affine.store %x, %in[0] : memref<1xi32>
  return
}
