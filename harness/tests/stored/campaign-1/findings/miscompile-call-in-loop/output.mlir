module {
  func.func private @exchange(memref<2xf32>)
  func.func private @exchange1()
  func.func @kernel(%arg0: memref<2xf32>, %arg1: memref<2xf32>, %arg2: memref<1xf32>) {
    call @exchange(%arg0) : (memref<2xf32>) -> ()
    affine.for %arg3 = 0 to 2 {
      %0 = affine.load %arg1[%arg3] : memref<2xf32>
      affine.store %0, %arg0[%arg3] : memref<2xf32>
      %1 = affine.load %arg1[%arg3] : memref<2xf32>
      affine.store %1, %arg2[0] : memref<1xf32>
      func.call @exchange1() : () -> ()
    }
    return
  }
}

