module {
  func.func private @exchange()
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
}
