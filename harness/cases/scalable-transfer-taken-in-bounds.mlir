// cause: A scalable vector is taken to be inside its buffer because its least size is.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: miscompile
// mlir-19: miscompile
func.func @kernel(%cells: memref<2xi32>) -> vector<[2]xi32> {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %lanes = vector.transfer_read %cells[%c0], %pad : memref<2xi32>, vector<[2]xi32>
  return %lanes : vector<[2]xi32>
}
