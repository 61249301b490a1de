#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> (d0 + 2)>
module {
  func.func @kernel(%arg0: memref<3xi32>, %arg1: memref<3xi32>, %arg2: memref<2xi32>) {
    affine.for %arg3 = 0 to 2 {
      affine.for %arg4 = #map(%arg3) to #map1(%arg3) {
        %3 = affine.load %arg0[%arg4] : memref<3xi32>
        %4 = affine.load %arg1[%arg4] : memref<3xi32>
        %5 = arith.xori %4, %3 : i32
        affine.store %5, %arg1[%arg4] : memref<3xi32>
      }
      %0 = affine.load %arg0[%arg3] : memref<3xi32>
      %1 = affine.load %arg0[%arg3 + 1] : memref<3xi32>
      %2 = arith.xori %0, %1 : i32
      affine.store %2, %arg2[%arg3] : memref<2xi32>
    }
    return
  }
}

