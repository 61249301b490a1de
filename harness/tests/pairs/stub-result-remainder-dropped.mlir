// expect: miscompile
// why: only whole fours of a returned buffer are summed
func.func private @read() -> memref<?xi32>
func.func @f() -> i32 {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %m = func.call @read() : () -> memref<?xi32>
  %n = memref.dim %m, %c0 : memref<?xi32>
  %r = affine.for %i = 0 to %n iter_args(%sum = %zero) -> i32 {
    %x = affine.load %m[%i] : memref<?xi32>
    %next = arith.addi %sum, %x : i32
    affine.yield %next : i32
  }
  return %r : i32
}
// -----
func.func private @read() -> memref<?xi32>
func.func @f() -> i32 {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %m = func.call @read() : () -> memref<?xi32>
  %n = memref.dim %m, %c0 : memref<?xi32>
  %r = affine.for %i = 0 to affine_map<()[n] -> (n floordiv 4 * 4)>()[%n] iter_args(%sum = %zero) -> i32 {
    %x = affine.load %m[%i] : memref<?xi32>
    %next = arith.addi %sum, %x : i32
    affine.yield %next : i32
  }
  return %r : i32
}
