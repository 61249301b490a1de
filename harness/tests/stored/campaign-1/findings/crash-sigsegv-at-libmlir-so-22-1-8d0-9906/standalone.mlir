// `main` prints what a caller can see: each external call, the results, the arguments and the globals.
// Floats are printed as their bits, and `?` stands for a value that the program leaves undefined.
module {
  func.func @kernel(%in: memref<2xi32>, %out: memref<2xi32>) {
    %c1 = arith.constant 1 : i32
    %c1_1 = arith.constant 1 : i32
    %c1_2 = arith.constant 1 : i32
    func.call @exchange() : () -> ()
    %total = affine.for %i = 0 to 2 iter_args(%acc = %c1_2) -> (i32) {
      %v = affine.load %in[%i] : memref<2xi32>
      %0 = arith.muli %v, %c1 : i32
      %1 = arith.addi %acc, %0 : i32
      affine.yield %1 : i32
    }
    affine.for %i = 0 to 2 {
      %v = affine.load %in[%i] : memref<2xi32>
      %2 = arith.muli %v, %c1_1 : i32
      affine.store %2, %out[%i] : memref<2xi32>
    }
    return
  }
  func.func private @exchange() {
    vector.print str "call exchange: "
    vector.print str "\0A"
    %cell_1 = memref.get_global @affirun.calls : memref<index>
    %calls_2 = memref.load %cell_1[] : memref<index>
    %c_3 = arith.constant 1 : index
    %next_4 = arith.addi %calls_2, %c_3 : index
    memref.store %next_4, %cell_1[] : memref<index>
    return
  }
  func.func @main() {
    %argument_1 = memref.get_global @affirun.argument0 : memref<2xi32>
    %argument_2 = memref.get_global @affirun.argument1 : memref<2xi32>
    func.call @kernel(%argument_1, %argument_2) : (memref<2xi32>, memref<2xi32>) -> ()
    vector.print str "argument 0: "
    %cast_3 = memref.cast %argument_1 : memref<2xi32> to memref<?xi32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_i32(%cast_3) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 1: "
    %cast_4 = memref.cast %argument_2 : memref<2xi32> to memref<?xi32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_i32(%cast_4) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    return
  }
  memref.global "private" @affirun.argument0 : memref<2xi32> = dense<[-41, 500]>
  memref.global "private" @affirun.argument1 : memref<2xi32> = dense<[-352, -492]>
  memref.global "private" @affirun.calls : memref<index> = dense<0>
  func.func private @affirun.print_1d_i32(%buffer: memref<?xi32, strided<[?], offset: ?>>) {
    %c_1 = arith.constant 0 : index
    %c_2 = arith.constant 1 : index
    %size_3 = memref.dim %buffer, %c_1 : memref<?xi32, strided<[?], offset: ?>>
    scf.for %i0 = %c_1 to %size_3 step %c_2 {
      %value = memref.load %buffer[%i0] : memref<?xi32, strided<[?], offset: ?>>
      func.call @affirun.print_i32(%value) : (i32) -> ()
    }
    return
  }
  func.func private @affirun.print_i32(%value: i32) {
    %number_1 = arith.extsi %value : i32 to i64
    vector.print %number_1 : i64 punctuation <comma>
    return
  }
}
