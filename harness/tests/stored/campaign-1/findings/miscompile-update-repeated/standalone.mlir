// `main` prints what a caller can see: each external call, the results, the arguments and the globals.
// Floats are printed as their bits, and `?` stands for a value that the program leaves undefined.
module {
  func.func @kernel(%out_1: memref<3xi32>, %out_2: memref<3xi32>, %out_3: memref<2xi32>) {
    affine.for %i = 0 to 3 {
      %v = affine.load %out_1[%i] : memref<3xi32>
      %v_9 = affine.load %out_2[%i] : memref<3xi32>
      %13 = arith.xori %v_9, %v : i32
      affine.store %13, %out_2[%i] : memref<3xi32>
    }
    affine.for %i = 0 to 2 {
      %v = affine.load %out_1[%i] : memref<3xi32>
      %v_10 = affine.load %out_1[%i + 1] : memref<3xi32>
      %15 = arith.xori %v, %v_10 : i32
      affine.store %15, %out_3[%i] : memref<2xi32>
    }
    return
  }
  func.func @main() {
    %argument_1 = memref.get_global @affirun.argument0 : memref<3xi32>
    %argument_2 = memref.get_global @affirun.argument1 : memref<3xi32>
    %argument_3 = memref.get_global @affirun.argument2 : memref<2xi32>
    func.call @kernel(%argument_1, %argument_2, %argument_3) : (memref<3xi32>, memref<3xi32>, memref<2xi32>) -> ()
    vector.print str "argument 0: "
    %cast_4 = memref.cast %argument_1 : memref<3xi32> to memref<?xi32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_i32(%cast_4) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 1: "
    %cast_5 = memref.cast %argument_2 : memref<3xi32> to memref<?xi32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_i32(%cast_5) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 2: "
    %cast_6 = memref.cast %argument_3 : memref<2xi32> to memref<?xi32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_i32(%cast_6) : (memref<?xi32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    return
  }
  memref.global "private" @affirun.argument0 : memref<3xi32> = dense<[-41, 500, -255]>
  memref.global "private" @affirun.argument1 : memref<3xi32> = dense<[-352, -492, 790]>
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
