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
}
