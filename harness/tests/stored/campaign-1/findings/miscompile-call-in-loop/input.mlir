module {
  func.func private @exchange(memref<2xf32>)
  func.func private @exchange1()
  func.func @kernel(%out: memref<2xf32>, %cast_6: memref<2xf32>, %tmp: memref<1xf32>) {
    func.call @exchange(%out) : (memref<2xf32>) -> ()
    affine.for %i = 0 to 2 {
      %v = affine.load %cast_6[%i] : memref<2xf32>
      affine.store %v, %out[%i] : memref<2xf32>
    }
    affine.for %i = 0 to 2 {
      %v_21 = affine.load %cast_6[%i] : memref<2xf32>
      affine.store %v_21, %tmp[0] : memref<1xf32>
      func.call @exchange1() : () -> ()
    }
    return
  }
}
