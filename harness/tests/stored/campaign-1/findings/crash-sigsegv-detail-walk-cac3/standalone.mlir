// `main` prints what a caller can see: each external call, the results, the arguments and the globals.
// Floats are printed as their bits, and `?` stands for a value that the program leaves undefined.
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
  func.func @main() {
    %c_1 = arith.constant 7 : index
    %c_2 = arith.constant 9 : index
    %argument_3 = memref.get_global @affirun.argument0 : memref<6x4xf32>
    %argument_4 = memref.get_global @affirun.argument1 : memref<6xf32>
    %argument_5 = memref.get_global @affirun.argument3 : memref<6xf32>
    %argument_6 = memref.get_global @affirun.argument4 : memref<6xf32>
    %argument_7 = memref.get_global @affirun.argument5 : memref<6xf32>
    %argument_8 = memref.get_global @affirun.argument7 : memref<4x4xf32>
    %argument_9 = memref.get_global @affirun.argument8 : memref<4xf32>
    %argument_10 = memref.get_global @affirun.argument9 : memref<4x5xf32>
    %result0 = func.call @kernel(%argument_3, %argument_4, %c_1, %argument_5, %argument_6, %argument_7, %c_2, %argument_8, %argument_9, %argument_10) : (memref<6x4xf32>, memref<6xf32>, index, memref<6xf32>, memref<6xf32>, memref<6xf32>, index, memref<4x4xf32>, memref<4xf32>, memref<4x5xf32>) -> f32
    vector.print str "result 0: "
    func.call @affirun.print_f32(%result0) : (f32) -> ()
    vector.print str "\0A"
    vector.print str "argument 0: "
    %cast_11 = memref.cast %argument_3 : memref<6x4xf32> to memref<?x?xf32, strided<[?, ?], offset: ?>>
    func.call @affirun.print_2d_f32(%cast_11) : (memref<?x?xf32, strided<[?, ?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 1: "
    %cast_12 = memref.cast %argument_4 : memref<6xf32> to memref<?xf32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_f32(%cast_12) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 3: "
    %cast_13 = memref.cast %argument_5 : memref<6xf32> to memref<?xf32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_f32(%cast_13) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 4: "
    %cast_14 = memref.cast %argument_6 : memref<6xf32> to memref<?xf32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_f32(%cast_14) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 5: "
    %cast_15 = memref.cast %argument_7 : memref<6xf32> to memref<?xf32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_f32(%cast_15) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 7: "
    %cast_16 = memref.cast %argument_8 : memref<4x4xf32> to memref<?x?xf32, strided<[?, ?], offset: ?>>
    func.call @affirun.print_2d_f32(%cast_16) : (memref<?x?xf32, strided<[?, ?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 8: "
    %cast_17 = memref.cast %argument_9 : memref<4xf32> to memref<?xf32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_f32(%cast_17) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 9: "
    %cast_18 = memref.cast %argument_10 : memref<4x5xf32> to memref<?x?xf32, strided<[?, ?], offset: ?>>
    func.call @affirun.print_2d_f32(%cast_18) : (memref<?x?xf32, strided<[?, ?], offset: ?>>) -> ()
    vector.print str "\0A"
    return
  }
  memref.global "private" @affirun.argument0 : memref<6x4xf32> = dense<[[-7.8245515e-01, 1.4585901e+00, 1.1503582e+00, 5.889082e-01], [-9.774122e-01, -1.9304329e+00, -1.0091538e+00, 1.630215e+00], [-1.4312929e-01, 8.1517965e-01, -1.9567747e-01, -2.099361e-01], [-1.591583e+00, -1.4733759e+00, 1.7731453e+00, 1.7106603e+00], [-1.872116e+00, 7.5655645e-01, -1.9865745e+00, 7.1961266e-01], [-1.8636566e+00, -1.2633264e+00, -1.9561844e+00, 1.3193437e-01]]>
  memref.global "private" @affirun.argument1 : memref<6xf32> = dense<[1.5723548e+00, -9.8577857e-01, -1.6271536e+00, 1.5802335e+00, 1.5779037e+00, -1.9008989e+00]>
  memref.global "private" @affirun.argument3 : memref<6xf32> = dense<[1.3050545e+00, 8.6921674e-01, 6.7120326e-01, -1.4878241e+00, 1.0508162e+00, 1.3744489e+00]>
  memref.global "private" @affirun.argument4 : memref<6xf32> = dense<[1.2652212e+00, -1.5874003e+00, 1.3023512e-01, 1.0524502e+00, -1.3222971e+00, 1.4986628e+00]>
  memref.global "private" @affirun.argument5 : memref<6xf32> = dense<[-1.8767889e-01, -1.4990319e+00, 1.2772487e+00, 1.1315489e+00, 3.7051237e-01, -1.6853884e+00]>
  memref.global "private" @affirun.argument7 : memref<4x4xf32> = dense<[[-1.3514491e+00, -1.5647953e+00, 1.9928542e+00, 1.8560567e-01], [1.7454569e+00, 1.8588086e+00, 1.3656218e+00, -1.7748626e+00], [-1.2796457e+00, 1.5476563e+00, -1.674988e+00, -8.7556404e-01], [1.8936281e+00, 6.6232663e-01, 3.7568855e-01, 6.6100335e-01]]>
  memref.global "private" @affirun.argument8 : memref<4xf32> = dense<[-1.7875514e+00, -1.2026807e+00, 1.5964049e+00, 3.2893115e-01]>
  memref.global "private" @affirun.argument9 : memref<4x5xf32> = dense<[[-1.9203099e+00, 1.3784844e+00, 1.5352817e+00, -1.3823088e-01, -1.360743e+00], [-1.9511883e+00, 1.4925829e+00, -1.5423288e+00, -1.463488e+00, -6.544684e-01], [1.7135153e+00, 7.484571e-01, 5.168739e-01, -1.1561182e+00, -1.6901882e+00], [1.8560853e+00, -4.157774e-01, 1.6215975e+00, 1.4398963e+00, 1.9520215e+00]]>
  func.func private @affirun.print_1d_f32(%buffer: memref<?xf32, strided<[?], offset: ?>>) {
    %c_1 = arith.constant 0 : index
    %c_2 = arith.constant 1 : index
    %size_3 = memref.dim %buffer, %c_1 : memref<?xf32, strided<[?], offset: ?>>
    scf.for %i0 = %c_1 to %size_3 step %c_2 {
      %value = memref.load %buffer[%i0] : memref<?xf32, strided<[?], offset: ?>>
      func.call @affirun.print_f32(%value) : (f32) -> ()
    }
    return
  }
  func.func private @affirun.print_2d_f32(%buffer: memref<?x?xf32, strided<[?, ?], offset: ?>>) {
    %c_1 = arith.constant 0 : index
    %c_2 = arith.constant 1 : index
    %size_3 = memref.dim %buffer, %c_1 : memref<?x?xf32, strided<[?, ?], offset: ?>>
    scf.for %i0 = %c_1 to %size_3 step %c_2 {
      %c_4 = arith.constant 1 : index
      %size_5 = memref.dim %buffer, %c_4 : memref<?x?xf32, strided<[?, ?], offset: ?>>
      scf.for %i1 = %c_1 to %size_5 step %c_2 {
        %value = memref.load %buffer[%i0, %i1] : memref<?x?xf32, strided<[?, ?], offset: ?>>
        func.call @affirun.print_f32(%value) : (f32) -> ()
      }
    }
    return
  }
  func.func private @affirun.print_f32(%value: f32) {
    %bits_1 = arith.bitcast %value : f32 to i32
    %bits_2 = arith.extui %bits_1 : i32 to i64
    %is_nan_3 = arith.cmpf uno, %value, %value : f32
    %c_4 = arith.constant -1 : i64
    %number_5 = arith.select %is_nan_3, %c_4, %bits_2 : i64
    vector.print %number_5 : i64 punctuation <comma>
    return
  }
}
