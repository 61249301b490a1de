// cause: Tiling changes the order of the calls in a nest.
// pipeline: builtin.module(func.func(affine-loop-tile{tile-size=3 separate}))
// mlir-22: miscompile
// mlir-19: miscompile
func.func private @signal1(index)
func.func @kernel() {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      func.call @signal1(%j) : (index) -> ()
    }
  }
  return
}
