// Views, copies and what describes a memref.
func.func private @printMemrefF32(memref<*xf32>)
memref.global @grid : memref<4x6xf32> = dense<[[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], [10.0, 11.0, 12.0, 13.0, 14.0, 15.0], [20.0, 21.0, 22.0, 23.0, 24.0, 25.0], [30.0, 31.0, 32.0, 33.0, 34.0, 35.0]]>
memref.global constant @shape : memref<2xindex> = dense<[3, 8]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %m = memref.get_global @grid : memref<4x6xf32>
  %sub = memref.subview %m[1, 1] [2, 3] [2, 2] : memref<4x6xf32> to memref<2x3xf32, strided<[12, 2], offset: 7>>
  %sub_any = memref.cast %sub : memref<2x3xf32, strided<[12, 2], offset: 7>> to memref<*xf32>
  call @printMemrefF32(%sub_any) : (memref<*xf32>) -> ()
  %dynamic = memref.subview %sub[%c0, %c1] [%c2, %c2] [%c1, %c1] : memref<2x3xf32, strided<[12, 2], offset: 7>> to memref<?x?xf32, strided<[?, ?], offset: ?>>
  %dynamic_any = memref.cast %dynamic : memref<?x?xf32, strided<[?, ?], offset: ?>> to memref<*xf32>
  call @printMemrefF32(%dynamic_any) : (memref<*xf32>) -> ()
  %column = memref.subview %m[0, 2] [4, 1] [1, 1] : memref<4x6xf32> to memref<4xf32, strided<[6], offset: 2>>
  %column_any = memref.cast %column : memref<4xf32, strided<[6], offset: 2>> to memref<*xf32>
  call @printMemrefF32(%column_any) : (memref<*xf32>) -> ()
  %square = memref.expand_shape %column [[0, 1]] output_shape [2, 2] : memref<4xf32, strided<[6], offset: 2>> into memref<2x2xf32, strided<[12, 6], offset: 2>>
  %square_any = memref.cast %square : memref<2x2xf32, strided<[12, 6], offset: 2>> to memref<*xf32>
  call @printMemrefF32(%square_any) : (memref<*xf32>) -> ()
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
  %turned_any = memref.cast %turned : memref<6x4xf32, strided<[1, 6]>> to memref<*xf32>
  call @printMemrefF32(%turned_any) : (memref<*xf32>) -> ()
  %flat = memref.collapse_shape %m [[0, 1]] : memref<4x6xf32> into memref<24xf32>
  %flat_any = memref.cast %flat : memref<24xf32> to memref<*xf32>
  call @printMemrefF32(%flat_any) : (memref<*xf32>) -> ()
  %cube = memref.expand_shape %m [[0], [1, 2]] output_shape [4, 2, 3] : memref<4x6xf32> into memref<4x2x3xf32>
  %cube_any = memref.cast %cube : memref<4x2x3xf32> to memref<*xf32>
  call @printMemrefF32(%cube_any) : (memref<*xf32>) -> ()
  %again = memref.reinterpret_cast %sub to offset: [1], sizes: [2, 2], strides: [5, 3] : memref<2x3xf32, strided<[12, 2], offset: 7>> to memref<2x2xf32, strided<[5, 3], offset: 1>>
  %again_any = memref.cast %again : memref<2x2xf32, strided<[5, 3], offset: 1>> to memref<*xf32>
  call @printMemrefF32(%again_any) : (memref<*xf32>) -> ()
  %cell = memref.subview %m[2, 3] [1, 1] [1, 1] : memref<4x6xf32> to memref<f32, strided<[], offset: 15>>
  %cell_any = memref.cast %cell : memref<f32, strided<[], offset: 15>> to memref<*xf32>
  call @printMemrefF32(%cell_any) : (memref<*xf32>) -> ()
  %shape = memref.get_global @shape : memref<2xindex>
  %reshaped = memref.reshape %m(%shape) : (memref<4x6xf32>, memref<2xindex>) -> memref<?x?xf32>
  %reshaped_any = memref.cast %reshaped : memref<?x?xf32> to memref<*xf32>
  call @printMemrefF32(%reshaped_any) : (memref<*xf32>) -> ()

  %base, %offset, %rows, %columns, %down, %across = memref.extract_strided_metadata %dynamic
    : memref<?x?xf32, strided<[?, ?], offset: ?>> -> memref<f32>, index, index, index, index, index
  %metadata = vector.from_elements %offset, %rows, %columns, %down, %across : vector<5xindex>
  vector.print %metadata : vector<5xindex>
  %rank = memref.rank %cube_any : memref<*xf32>
  vector.print %rank : index
  %dim = memref.dim %cube_any, %c2 : memref<*xf32>
  vector.print %dim : index

  %copy = memref.alloc() : memref<2x3xf32>
  memref.copy %sub, %copy : memref<2x3xf32, strided<[12, 2], offset: 7>> to memref<2x3xf32>
  %clone = bufferization.clone %copy : memref<2x3xf32> to memref<2x3xf32>
  %clone_any = memref.cast %clone : memref<2x3xf32> to memref<*xf32>
  call @printMemrefF32(%clone_any) : (memref<*xf32>) -> ()
  %long = memref.alloc() : memref<4xf32>
  memref.copy %column, %long : memref<4xf32, strided<[6], offset: 2>> to memref<4xf32>
  %short = memref.realloc %long(%c3) : memref<4xf32> to memref<?xf32>
  %short_any = memref.cast %short : memref<?xf32> to memref<*xf32>
  call @printMemrefF32(%short_any) : (memref<*xf32>) -> ()
  %half = arith.constant 0.5 : f32
  %before = memref.atomic_rmw addf %half, %m[%c1, %c1] : (f32, memref<4x6xf32>) -> f32
  vector.print %before : f32
  %after = memref.load %sub[%c0, %c0] : memref<2x3xf32, strided<[12, 2], offset: 7>>
  vector.print %after : f32

  %bytes = memref.alloca() : memref<16xi8>
  %floats = memref.view %bytes[%c4][] : memref<16xi8> to memref<2xf32>
  %words = memref.view %bytes[%c0][%c4] : memref<16xi8> to memref<?xi16>
  memref.store %half, %floats[%c0] : memref<2xf32>
  %upper = memref.load %words[%c3] : memref<?xi16>
  vector.print %upper : i16
  return
}
