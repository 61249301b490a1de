// The vector dialect.
func.func private @printMemrefF32(memref<*xf32>)
memref.global @grid : memref<4x6xf32> = dense<[[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], [10.0, 11.0, 12.0, 13.0, 14.0, 15.0], [20.0, 21.0, 22.0, 23.0, 24.0, 25.0], [30.0, 31.0, 32.0, 33.0, 34.0, 35.0]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %m = memref.get_global @grid : memref<4x6xf32>
  %pad = arith.constant -1.0 : f32
  %v = vector.load %m[%c1, %c2] : memref<4x6xf32>, vector<4xf32>
  vector.print %v : vector<4xf32>
  %w = vector.transfer_read %m[%c2, %c1], %pad {in_bounds = [true, true]} : memref<4x6xf32>, vector<2x3xf32>
  vector.print %w : vector<2x3xf32>
  %affine = affine.vector_load %m[%c1 + 2, 1] : memref<4x6xf32>, vector<4xf32>
  vector.print %affine : vector<4xf32>
  %mask = vector.create_mask %c2 : vector<4xi1>
  vector.print %mask : vector<4xi1>
  %corner = vector.constant_mask [2, 1] : vector<3x2xi1>
  vector.print %corner : vector<3x2xi1>
  %masked = vector.maskedload %m[%c3, %c4], %mask, %v : memref<4x6xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.print %masked : vector<4xf32>

  %padded = vector.transfer_read %m[%c0, %c4], %pad : memref<4x6xf32>, vector<4xf32>
  vector.print %padded : vector<4xf32>
  %block = vector.transfer_read %m[%c3, %c4], %pad : memref<4x6xf32>, vector<2x3xf32>
  vector.print %block : vector<2x3xf32>
  %down = vector.transfer_read %m[%c1, %c2], %pad {permutation_map = affine_map<(i, j) -> (i)>} : memref<4x6xf32>, vector<4xf32>
  vector.print %down : vector<4xf32>
  %same = vector.transfer_read %m[%c1, %c2], %pad {in_bounds = [true], permutation_map = affine_map<(i, j) -> (0)>} : memref<4x6xf32>, vector<4xf32>
  vector.print %same : vector<4xf32>
  %turned = vector.transfer_read %m[%c0, %c1], %pad, %corner {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<4x6xf32>, vector<2x3xf32>
  vector.print %turned : vector<2x3xf32>
  %some = vector.transfer_read %m[%c0, %c1], %pad, %mask : memref<4x6xf32>, vector<4xf32>
  vector.print %some : vector<4xf32>
  %region = vector.mask %mask { vector.transfer_read %m[%c2, %c0], %pad : memref<4x6xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.print %region : vector<4xf32>

  %splat = vector.broadcast %pad : f32 to vector<4xf32>
  vector.print %splat : vector<4xf32>
  %rows = vector.broadcast %v : vector<4xf32> to vector<2x4xf32>
  vector.print %rows : vector<2x4xf32>
  %tall = vector.shape_cast %v : vector<4xf32> to vector<4x1xf32>
  vector.print %tall : vector<4x1xf32>
  %stretched = vector.broadcast %tall : vector<4x1xf32> to vector<4x2xf32>
  vector.print %stretched : vector<4x2xf32>
  %row = vector.extract %w[1] : vector<3xf32> from vector<2x3xf32>
  vector.print %row : vector<3xf32>
  %lane = vector.extract %w[0, %c2] : f32 from vector<2x3xf32>
  vector.print %lane : f32
  %with_row = vector.insert %row, %w[0] : vector<3xf32> into vector<2x3xf32>
  vector.print %with_row : vector<2x3xf32>
  %with_lane = vector.insert %pad, %v[%c3] : f32 into vector<4xf32>
  vector.print %with_lane : vector<4xf32>
  %cube = vector.broadcast %w : vector<2x3xf32> to vector<1x2x3xf32>
  %transposed = vector.transpose %cube, [2, 0, 1] : vector<1x2x3xf32> to vector<3x1x2xf32>
  vector.print %transposed : vector<3x1x2xf32>
  %shuffled = vector.shuffle %v, %row [6, 0, 4] : vector<4xf32>, vector<3xf32>
  vector.print %shuffled : vector<3xf32>
  %step = vector.step : vector<3xindex>
  vector.print %step : vector<3xindex>
  %fma = vector.fma %v, %padded, %splat : vector<4xf32>
  vector.print %fma : vector<4xf32>
  %less = arith.cmpf olt, %v, %down : vector<4xf32>
  vector.print %less : vector<4xi1>
  %chosen = arith.select %less, %v, %splat : vector<4xi1>, vector<4xf32>
  vector.print %chosen : vector<4xf32>

  %integers = arith.constant dense<[6, -3, 14, 7]> : vector<4xi8>
  %zeros = arith.constant dense<-0.0> : vector<4xf32>
  %f_add = vector.reduction <add>, %padded : vector<4xf32> into f32
  vector.print %f_add : f32
  %f_mul = vector.reduction <mul>, %padded : vector<4xf32> into f32
  vector.print %f_mul : f32
  %f_minnumf = vector.reduction <minnumf>, %padded : vector<4xf32> into f32
  vector.print %f_minnumf : f32
  %f_maxnumf = vector.reduction <maxnumf>, %padded : vector<4xf32> into f32
  vector.print %f_maxnumf : f32
  %f_minimumf = vector.reduction <minimumf>, %padded : vector<4xf32> into f32
  vector.print %f_minimumf : f32
  %f_maximumf = vector.reduction <maximumf>, %padded : vector<4xf32> into f32
  vector.print %f_maximumf : f32
  %i_add = vector.reduction <add>, %integers : vector<4xi8> into i8
  vector.print %i_add : i8
  %i_mul = vector.reduction <mul>, %integers : vector<4xi8> into i8
  vector.print %i_mul : i8
  %i_minui = vector.reduction <minui>, %integers : vector<4xi8> into i8
  vector.print %i_minui : i8
  %i_minsi = vector.reduction <minsi>, %integers : vector<4xi8> into i8
  vector.print %i_minsi : i8
  %i_maxui = vector.reduction <maxui>, %integers : vector<4xi8> into i8
  vector.print %i_maxui : i8
  %i_maxsi = vector.reduction <maxsi>, %integers : vector<4xi8> into i8
  vector.print %i_maxsi : i8
  %i_and = vector.reduction <and>, %integers : vector<4xi8> into i8
  vector.print %i_and : i8
  %i_or = vector.reduction <or>, %integers : vector<4xi8> into i8
  vector.print %i_or : i8
  %i_xor = vector.reduction <xor>, %integers : vector<4xi8> into i8
  vector.print %i_xor : i8
  %zero = vector.reduction <add>, %zeros : vector<4xf32> into f32
  vector.print %zero : f32
  %onto = vector.reduction <add>, %v, %lane : vector<4xf32> into f32
  vector.print %onto : f32
  %partial = vector.mask %mask { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  vector.print %partial : f32

  vector.store %splat, %m[%c0, %c0] : memref<4x6xf32>, vector<4xf32>
  affine.vector_store %fma, %m[1, 2] : memref<4x6xf32>, vector<4xf32>
  vector.maskedstore %m[%c3, %c4], %mask, %v : memref<4x6xf32>, vector<4xi1>, vector<4xf32>
  vector.transfer_write %w, %m[%c2, %c0] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x3xf32>, memref<4x6xf32>
  %m_any = memref.cast %m : memref<4x6xf32> to memref<*xf32>
  call @printMemrefF32(%m_any) : (memref<*xf32>) -> ()
  %packed = memref.alloca() : memref<2xvector<4xf32>>
  memref.store %v, %packed[%c1] : memref<2xvector<4xf32>>
  %unpacked = affine.load %packed[1] : memref<2xvector<4xf32>>
  vector.print %unpacked : vector<4xf32>
  return
}
