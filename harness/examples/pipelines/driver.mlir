func.func private @rtclock() -> f64
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %side = arith.constant 2048 : index
  %calls = arith.constant 25 : index
  %period = arith.constant 251 : index
  %unit = arith.constant 0.004 : f32
  %never = arith.constant 1.0e9 : f64
  %nothing = arith.constant 0 : i32
  %mixer = arith.constant 31 : i32
  %in = memref.alloc() : memref<2048x2048xf32>
  %out = memref.alloc() : memref<2048x2048xf32>
  scf.for %i = %c0 to %side step %c1 {
    scf.for %j = %c0 to %side step %c1 {
      %product = arith.muli %i, %j : index
      %rest = arith.remui %product, %period : index
      %level = arith.addi %rest, %c1 : index
      %whole = arith.index_cast %level : index to i32
      %real = arith.sitofp %whole : i32 to f32
      %x = arith.mulf %real, %unit : f32
      memref.store %x, %in[%i, %j] : memref<2048x2048xf32>
      memref.store %x, %out[%i, %j] : memref<2048x2048xf32>
    }
  }
  %shortest = scf.for %call = %c0 to %calls step %c1 iter_args(%best = %never) -> (f64) {
    %start = func.call @rtclock() : () -> f64
    func.call @kernel(%in, %out) : (memref<2048x2048xf32>, memref<2048x2048xf32>) -> ()
    %end = func.call @rtclock() : () -> f64
    %time = arith.subf %end, %start : f64
    %better = arith.minimumf %best, %time : f64
    scf.yield %better : f64
  }
  %checksum = scf.for %i = %c0 to %side step %c1 iter_args(%above = %nothing) -> (i32) {
    %row = scf.for %j = %c0 to %side step %c1 iter_args(%hash = %above) -> (i32) {
      %x = memref.load %out[%i, %j] : memref<2048x2048xf32>
      %bits = arith.bitcast %x : f32 to i32
      %moved = arith.muli %hash, %mixer : i32
      %next = arith.addi %moved, %bits : i32
      scf.yield %next : i32
    }
    scf.yield %row : i32
  }
  vector.print %shortest : f64
  vector.print %checksum : i32
  return
}
