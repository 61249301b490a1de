// `main` prints what a caller can see: each external call, the results, the arguments and the globals.
// Floats are printed as their bits, and `?` stands for a value that the program leaves undefined.
module {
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
  func.func private @exchange(%operand0: memref<2xf32>) {
    vector.print str "call exchange: "
    %cast_1 = memref.cast %operand0 : memref<2xf32> to memref<?xf32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_f32(%cast_1) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
    %cell_2 = memref.get_global @affirun.kept : memref<index>
    %kept_3 = memref.load %cell_2[] : memref<index>
    %cell_4 = memref.get_global @affirun.calls : memref<index>
    %calls_5 = memref.load %cell_4[] : memref<index>
    %c_6 = arith.constant 0 : index
    %c_7 = arith.constant 1 : index
    scf.for %place = %c_6 to %kept_3 step %c_7 {
      %c_8 = arith.constant 1 : index
      %index_9 = arith.minui %place, %c_8 : index
      %table_10 = memref.get_global @affirun.gone_at : memref<2xindex>
      %gone_at_11 = memref.load %table_10[%index_9] : memref<2xindex>
      %live_12 = arith.cmpi ult, %calls_5, %gone_at_11 : index
      scf.if %live_12 {
        %list_13 = memref.get_global @affirun.kept_1d_f32 : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
        %buffer_14 = memref.load %list_13[%place] : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
        func.call @affirun.print_1d_f32(%buffer_14) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
      }
    }
    vector.print str "\0A"
    %cell_15 = memref.get_global @affirun.kept : memref<index>
    %kept_16 = memref.load %cell_15[] : memref<index>
    %cell_17 = memref.get_global @affirun.calls : memref<index>
    %calls_18 = memref.load %cell_17[] : memref<index>
    %c_19 = arith.constant 0 : index
    %c_20 = arith.constant 1 : index
    scf.for %place = %c_19 to %kept_16 step %c_20 {
      %c_21 = arith.constant 1 : index
      %index_22 = arith.minui %place, %c_21 : index
      %table_23 = memref.get_global @affirun.gone_at : memref<2xindex>
      %gone_at_24 = memref.load %table_23[%index_22] : memref<2xindex>
      %live_25 = arith.cmpi ult, %calls_18, %gone_at_24 : index
      scf.if %live_25 {
        %list_26 = memref.get_global @affirun.kept_1d_f32 : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
        %buffer_27 = memref.load %list_26[%place] : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
        %c_28 = arith.constant 775028838342465438 : index
        func.call @affirun.overwrite_1d_f32(%buffer_27, %c_28) : (memref<?xf32, strided<[?], offset: ?>>, index) -> ()
      }
    }
    %cast_29 = memref.cast %operand0 : memref<2xf32> to memref<?xf32, strided<[?], offset: ?>>
    %c_30 = arith.constant -6014286455627248926 : index
    func.call @affirun.overwrite_1d_f32(%cast_29, %c_30) : (memref<?xf32, strided<[?], offset: ?>>, index) -> ()
    %cell_31 = memref.get_global @affirun.kept : memref<index>
    %kept_32 = memref.load %cell_31[] : memref<index>
    %c_33 = arith.constant 1 : index
    %next_34 = arith.addi %kept_32, %c_33 : index
    memref.store %next_34, %cell_31[] : memref<index>
    %c_35 = arith.constant 1 : index
    %place_36 = arith.minui %kept_32, %c_35 : index
    %list_37 = memref.get_global @affirun.kept_1d_f32 : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
    memref.store %cast_29, %list_37[%place_36] : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
    %cell_38 = memref.get_global @affirun.calls : memref<index>
    %calls_39 = memref.load %cell_38[] : memref<index>
    %c_40 = arith.constant 1 : index
    %next_41 = arith.addi %calls_39, %c_40 : index
    memref.store %next_41, %cell_38[] : memref<index>
    return
  }
  func.func private @exchange1() {
    vector.print str "call exchange1: "
    %cell_1 = memref.get_global @affirun.kept : memref<index>
    %kept_2 = memref.load %cell_1[] : memref<index>
    %cell_3 = memref.get_global @affirun.calls : memref<index>
    %calls_4 = memref.load %cell_3[] : memref<index>
    %c_5 = arith.constant 0 : index
    %c_6 = arith.constant 1 : index
    scf.for %place = %c_5 to %kept_2 step %c_6 {
      %c_7 = arith.constant 1 : index
      %index_8 = arith.minui %place, %c_7 : index
      %table_9 = memref.get_global @affirun.gone_at : memref<2xindex>
      %gone_at_10 = memref.load %table_9[%index_8] : memref<2xindex>
      %live_11 = arith.cmpi ult, %calls_4, %gone_at_10 : index
      scf.if %live_11 {
        %list_12 = memref.get_global @affirun.kept_1d_f32 : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
        %buffer_13 = memref.load %list_12[%place] : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
        func.call @affirun.print_1d_f32(%buffer_13) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
      }
    }
    vector.print str "\0A"
    %cell_14 = memref.get_global @affirun.kept : memref<index>
    %kept_15 = memref.load %cell_14[] : memref<index>
    %cell_16 = memref.get_global @affirun.calls : memref<index>
    %calls_17 = memref.load %cell_16[] : memref<index>
    %c_18 = arith.constant 0 : index
    %c_19 = arith.constant 1 : index
    scf.for %place = %c_18 to %kept_15 step %c_19 {
      %c_20 = arith.constant 1 : index
      %index_21 = arith.minui %place, %c_20 : index
      %table_22 = memref.get_global @affirun.gone_at : memref<2xindex>
      %gone_at_23 = memref.load %table_22[%index_21] : memref<2xindex>
      %live_24 = arith.cmpi ult, %calls_17, %gone_at_23 : index
      scf.if %live_24 {
        %list_25 = memref.get_global @affirun.kept_1d_f32 : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
        %buffer_26 = memref.load %list_25[%place] : memref<2xmemref<?xf32, strided<[?], offset: ?>>>
        %c_27 = arith.constant -8455831262966711869 : index
        func.call @affirun.overwrite_1d_f32(%buffer_26, %c_27) : (memref<?xf32, strided<[?], offset: ?>>, index) -> ()
      }
    }
    %cell_28 = memref.get_global @affirun.calls : memref<index>
    %calls_29 = memref.load %cell_28[] : memref<index>
    %c_30 = arith.constant 1 : index
    %next_31 = arith.addi %calls_29, %c_30 : index
    memref.store %next_31, %cell_28[] : memref<index>
    return
  }
  func.func @main() {
    %argument_1 = memref.get_global @affirun.argument0 : memref<2xf32>
    %argument_2 = memref.get_global @affirun.argument1 : memref<2xf32>
    %argument_3 = memref.get_global @affirun.argument2 : memref<1xf32>
    func.call @kernel(%argument_1, %argument_2, %argument_3) : (memref<2xf32>, memref<2xf32>, memref<1xf32>) -> ()
    vector.print str "argument 0: "
    %cast_4 = memref.cast %argument_1 : memref<2xf32> to memref<?xf32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_f32(%cast_4) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 1: "
    %cast_5 = memref.cast %argument_2 : memref<2xf32> to memref<?xf32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_f32(%cast_5) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    vector.print str "argument 2: "
    %cast_6 = memref.cast %argument_3 : memref<1xf32> to memref<?xf32, strided<[?], offset: ?>>
    func.call @affirun.print_1d_f32(%cast_6) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
    vector.print str "\0A"
    return
  }
  memref.global "private" @affirun.argument0 : memref<2xf32> = dense<[-1.0237061e+00, 1.5307779e+00]>
  memref.global "private" @affirun.argument1 : memref<2xf32> = dense<[7.323049e-01, 6.016509e-01]>
  memref.global "private" @affirun.argument2 : memref<1xf32> = dense<1.706579e+00>
  memref.global "private" @affirun.calls : memref<index> = dense<0>
  func.func private @affirun.draw_f32(%base: index, %position: index) -> f32 {
    %cell_1 = memref.get_global @affirun.calls : memref<index>
    %calls_2 = memref.load %cell_1[] : memref<index>
    %c_3 = arith.constant -3335678366873096957 : index
    %x_4 = arith.muli %calls_2, %c_3 : index
    %c_5 = arith.constant -7046029254386353131 : index
    %x_6 = arith.muli %position, %c_5 : index
    %x_7 = arith.addi %x_4, %x_6 : index
    %x_8 = arith.addi %x_7, %base : index
    %c_9 = arith.constant 32 : index
    %x_10 = arith.shrui %x_8, %c_9 : index
    %x_11 = arith.xori %x_8, %x_10 : index
    %c_12 = arith.constant -2960836687051489901 : index
    %x_13 = arith.muli %x_11, %c_12 : index
    %c_14 = arith.constant 56 : index
    %x_15 = arith.shrui %x_13, %c_14 : index
    %c_16 = arith.constant 1 : index
    %x_17 = arith.addi %x_15, %c_16 : index
    %x_18 = arith.index_cast %x_17 : index to i32
    %x_19 = arith.sitofp %x_18 : i32 to f32
    %c_20 = arith.constant 6.250000e-02 : f32
    %value_21 = arith.mulf %x_19, %c_20 : f32
    return %value_21 : f32
  }
  memref.global "private" @affirun.gone_at : memref<2xindex> = dense<[-1, 0]>
  memref.global "private" @affirun.kept : memref<index> = dense<0>
  memref.global "private" @affirun.kept_1d_f32 : memref<2xmemref<?xf32, strided<[?], offset: ?>>> = uninitialized
  func.func private @affirun.overwrite_1d_f32(%buffer: memref<?xf32, strided<[?], offset: ?>>, %base: index) {
    %c_1 = arith.constant 0 : index
    %c_2 = arith.constant 1 : index
    %size_3 = memref.dim %buffer, %c_1 : memref<?xf32, strided<[?], offset: ?>>
    scf.for %i0 = %c_1 to %size_3 step %c_2 {
      %value_4 = func.call @affirun.draw_f32(%base, %i0) : (index, index) -> f32
      memref.store %value_4, %buffer[%i0] : memref<?xf32, strided<[?], offset: ?>>
    }
    return
  }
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
