// Right: undefined behaviour (scf.for has AutomaticAllocationScope, so the buffer dies with the body).
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = arith.constant 1.0 : f32
  %a = memref.alloca() : memref<f32>
  %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%m = %a) -> memref<f32> {
    %n = memref.alloca() : memref<f32>
    memref.store %x, %n[] : memref<f32>
    scf.yield %n : memref<f32>
  }
  %y = memref.load %r[] : memref<f32>
  vector.print %y : f32
  return
}
