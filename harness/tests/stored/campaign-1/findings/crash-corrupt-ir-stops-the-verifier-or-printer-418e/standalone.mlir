// `main` prints what a caller can see: each external call, the results, the arguments and the globals.
// Floats are printed as their bits, and `?` stands for a value that the program leaves undefined.
module {
  func.func @kernel(%in: memref<2xi32>, %either_6: memref<2xi32>, %tmp: memref<2xi32>, %x: i32, %x_1: i32, %x_2: i32, %x_3: i32) {
    %total = affine.for %i = 0 to 2 iter_args(%acc = %x_2) -> (i32) {
      %v = affine.load %in[%i] : memref<2xi32>
      affine.store %v, %tmp[%i] : memref<2xi32>
      affine.yield %acc : i32
    }
    affine.for %j = 0 to 2 {
      %v = affine.load %in[%j] : memref<2xi32>
      %6 = arith.xori %x_1, %v : i32
      %7 = arith.muli %6, %x_3 : i32
      %8 = arith.xori %7, %total : i32
      %11 = arith.xori %8, %x : i32
      affine.store %11, %either_6[%j] : memref<2xi32>
    }
    return
  }
  func.func @main() {
    %c_1 = arith.constant 942 : i32
    %c_2 = arith.constant 813 : i32
    %c_3 = arith.constant 9 : i32
    %c_4 = arith.constant 434 : i32
    %argument_5 = memref.get_global @affirun.argument0 : memref<2xi32>
    %argument_6 = memref.get_global @affirun.argument1 : memref<2xi32>
    %argument_7 = memref.get_global @affirun.argument2 : memref<2xi32>
    func.call @kernel(%argument_5, %argument_6, %argument_7, %c_1, %c_2, %c_3, %c_4) : (memref<2xi32>, memref<2xi32>, memref<2xi32>, i32, i32, i32, i32) -> ()
    vector.print str "argument 0: "
    %cast_8 = memref.cast %argument_5 : memref<2xi32> to memref<?xi32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_i32(%cast_8) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 1: "
    %cast_9 = memref.cast %argument_6 : memref<2xi32> to memref<?xi32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_i32(%cast_9) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 2: "
    %cast_10 = memref.cast %argument_7 : memref<2xi32> to memref<?xi32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_i32(%cast_10) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    return
  }
  memref.global "private" @affirun.argument0 : memref<2xi32> = dense<[-41, 500]>
  memref.global "private" @affirun.argument1 : memref<2xi32> = dense<[-352, -492]>
  memref.global "private" @affirun.argument2 : memref<2xi32> = dense<[687, 631]>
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
