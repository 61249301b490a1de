// cause: Two memref.get_global of one global count as different buffers, so a loop is moved past a load of what it writes.
// pipeline: builtin.module(func.func(affine-loop-fusion{mode=greedy}))
// mlir-22: miscompile
// mlir-19: miscompile
memref.global "private" @table : memref<2xi32> = dense<[3, 10]>
func.func @kernel(%vals: memref<2xi32>, %res: memref<2xi32>) {
  %table = memref.get_global @table : memref<2xi32>
  %again = memref.get_global @table : memref<2xi32>
  affine.for %i = 0 to 2 {
    %v = affine.load %vals[%i] : memref<2xi32>
    affine.store %v, %table[%i] : memref<2xi32>
  }
  %head = affine.load %again[0] : memref<2xi32>
  affine.store %head, %res[0] : memref<2xi32>
  affine.for %i = 0 to 2 {
    %v = affine.load %vals[%i] : memref<2xi32>
    affine.store %v, %again[%i] : memref<2xi32>
  }
  return
}
