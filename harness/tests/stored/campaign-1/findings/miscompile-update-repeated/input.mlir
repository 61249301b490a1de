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
}
