module {
  func.func @kernel(%in: memref<6x4xf32>, %out: memref<6xf32>, %shift: index, %in_1: memref<6xf32>, %out_2: memref<6xf32>, %out_3: memref<6xf32>, %size: index, %in_4: memref<4x4xf32>, %in_5: memref<4xf32>, %out_6: memref<4x5xf32>) -> f32 {
    %cast = memref.cast %in : memref<6x4xf32> to memref<?x?xf32>
    %cst = arith.constant 1.000000e+00 : f32
    %cst_7 = arith.constant 1.500000e+00 : f32
    %tmp = memref.alloc() : memref<6x4xf32>
    %cst_8 = arith.constant 2.000000e+00 : f32
    %cst_9 = arith.constant 4.000000e+01 : f32
    %view = memref.reinterpret_cast %out to offset: [0], sizes: [6], strides: [1] : memref<6xf32> to memref<6xf32>
    %cst_10 = arith.constant 7.700000e+01 : f32
    %c3 = arith.constant 3 : index
    %s = arith.remui %shift, %c3 : index
    %cst_11 = arith.constant 7.500000e-01 : f32
    %cst_12 = arith.constant 5.625000e-01 : f32
    %c6 = arith.constant 6 : index
    %m = arith.minui %size, %c6 : index
    %view_13 = memref.reinterpret_cast %in_4 to offset: [0], sizes: [4, 4], strides: [4, 1] : memref<4x4xf32> to memref<4x4xf32>
    %view_14 = memref.subview %out_6[1, 0] [2, 5] [2, 1] : memref<4x5xf32> to memref<2x5xf32, strided<[10, 1], offset: 5>>
    %cst_15 = arith.constant -8.750000e-01 : f32
    affine.for %i = 0 to 6 {
      %total = affine.for %j = 0 to 4 iter_args(%acc = %cst) -> (f32) {
        %v = affine.load %cast[%i, %j] : memref<?x?xf32>
        %0 = arith.addf %v, %cst_7 : f32
        %1 = arith.addf %acc, %0 : f32
        affine.store %0, %tmp[%i, %j] : memref<6x4xf32>
        affine.yield %1 : f32
      }
      affine.store %total, %out[%i] : memref<6xf32>
      affine.store %cst_9, %view[%i] : memref<6xf32>
    }
    affine.store %cst_10, %cast[2, 0] : memref<?x?xf32>
    %cast_16 = memref.cast %view : memref<6xf32> to memref<?xf32>
    %tmp_17 = memref.alloc() : memref<6xf32>
    affine.for %i = 0 to 6 {
      affine.store %cst, %tmp_17[%i] : memref<6xf32>
    }
    affine.for %i = 0 to min affine_map<()[s0] -> (6, s0 + 1)>()[%s] {
      %v = affine.load %cast_16[%i] : memref<?xf32>
      %2 = arith.addf %v, %cst_7 : f32
      affine.store %2, %tmp_17[%i] : memref<6xf32>
    }
    affine.store %cst_10, %cast_16[4] : memref<?xf32>
    %total = affine.for %i = 0 to 6 iter_args(%acc = %cst) -> (f32) {
      %v = affine.load %in_1[%i] : memref<6xf32>
      %v_18 = affine.load %tmp_17[%i] : memref<6xf32>
      %3 = arith.mulf %v_18, %cst_11 : f32
      %4 = arith.addf %3, %v : f32
      %5 = arith.mulf %4, %cst_12 : f32
      %6 = arith.maximumf %acc, %5 : f32
      affine.yield %6 : f32
    }
    %view_19 = memref.subview %tmp_17[1] [3] [2] : memref<6xf32> to memref<3xf32, strided<[2], offset: 1>>
    affine.store %total, %view_19[2] : memref<3xf32, strided<[2], offset: 1>>
    affine.for %i = 0 to 6 {
      %v = affine.load %tmp_17[%i] : memref<6xf32>
      %7 = arith.mulf %v, %cst_11 : f32
      affine.store %7, %out_2[%i] : memref<6xf32>
      %v_20 = affine.load %tmp_17[%i] : memref<6xf32>
      %8 = arith.addf %v_20, %cst_7 : f32
      affine.store %8, %out_3[%i] : memref<6xf32>
    }
    affine.for %i = 0 to min affine_map<()[s0] -> (6, s0 + 1)>()[%m] {
      %v = affine.load %tmp_17[%i] : memref<6xf32>
      %9 = arith.mulf %v, %cst_11 : f32
      %10 = arith.subf %9, %total : f32
      %11 = arith.mulf %10, %cst_12 : f32
      affine.store %11, %cast_16[%i] : memref<?xf32>
    }
    affine.for %i = 0 to 4 {
      %total_21 = affine.for %j = 0 to min affine_map<()[s0] -> (4, s0 + 1)>()[%m] iter_args(%acc = %total) -> (f32) {
        %v = affine.load %in_5[%j] : memref<4xf32>
        %v_22 = affine.load %view_13[%i, %j] : memref<4x4xf32>
        %12 = arith.mulf %v_22, %cst_11 : f32
        %13 = arith.subf %12, %v : f32
        %14 = arith.mulf %13, %cst_12 : f32
        %15 = arith.mulf %14, %cst_11 : f32
        %16 = arith.subf %15, %total : f32
        %17 = arith.mulf %16, %cst_12 : f32
        %18 = arith.index_cast %j : index to i8
        %19 = arith.sitofp %18 : i8 to f32
        %20 = arith.mulf %17, %cst_11 : f32
        %21 = arith.subf %20, %19 : f32
        %22 = arith.mulf %21, %cst_12 : f32
        %23 = arith.addf %acc, %22 : f32
        %v_23 = affine.load %out_6[%i, %j + 1] : memref<4x5xf32>
        %24 = arith.mulf %v_23, %cst_11 : f32
        %25 = arith.addf %24, %23 : f32
        %26 = arith.mulf %25, %cst_12 : f32
        affine.store %26, %out_6[%i, %j] : memref<4x5xf32>
        affine.yield %23 : f32
      }
      affine.store %total_21, %view_14[1, %i] : memref<2x5xf32, strided<[10, 1], offset: 5>>
      %v = affine.load %view_13[0, %i] : memref<4x4xf32>
      %27 = arith.mulf %v, %cst_15 : f32
      affine.store %27, %view_14[0, %i] : memref<2x5xf32, strided<[10, 1], offset: 5>>
    }
    return %total : f32
  }
}
