// Ops that move the lanes of vectors, and those that move them to and from memory by a mask.
func.func private @printMemrefI32(memref<*xi32>)
memref.global @grid : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, -12]]> : vector<3x4xi32>
  %b = arith.constant dense<[-1, -2]> : vector<2xi32>
  %v = arith.constant dense<[10, 20, 30, 40]> : vector<4xi32>
  %0 = vector.extract_strided_slice %a {offsets = [1, 2], sizes = [2, 2], strides = [1, 1]} : vector<3x4xi32> to vector<2x2xi32>
  vector.print %0 : vector<2x2xi32>
  %1 = vector.extract_strided_slice %a {offsets = [2], sizes = [1], strides = [1]} : vector<3x4xi32> to vector<1x4xi32>
  vector.print %1 : vector<1x4xi32>
  %2 = vector.insert_strided_slice %b, %a {offsets = [1, 1], strides = [1]} : vector<2xi32> into vector<3x4xi32>
  vector.print %2 : vector<3x4xi32>
  %3 = vector.insert_strided_slice %0, %a {offsets = [0, 1], strides = [1, 1]} : vector<2x2xi32> into vector<3x4xi32>
  vector.print %3 : vector<3x4xi32>
  %4 = vector.interleave %a, %3 : vector<3x4xi32> -> vector<3x8xi32>
  vector.print %4 : vector<3x8xi32>
  %5, %6 = vector.deinterleave %a : vector<3x4xi32> -> vector<3x2xi32>
  vector.print %5 : vector<3x2xi32>
  vector.print %6 : vector<3x2xi32>
  %7, %8 = vector.to_elements %b : vector<2xi32>
  vector.print %7 : i32
  vector.print %8 : i32

  %10 = vector.bitcast %a : vector<3x4xi32> to vector<3x2xi64>
  vector.print %10 : vector<3x2xi64>
  %11 = vector.bitcast %b : vector<2xi32> to vector<8xi8>
  vector.print %11 : vector<8xi8>
  %bytes = arith.constant dense<[33, -121, 5]> : vector<3xi8>
  %nibbles = vector.bitcast %bytes : vector<3xi8> to vector<6xi4>
  %12 = arith.extsi %nibbles : vector<6xi4> to vector<6xi32>
  vector.print %12 : vector<6xi32>
  %floats = arith.constant dense<[1.5, -2.0]> : vector<2xf32>
  %14 = vector.bitcast %floats : vector<2xf32> to vector<4xi16>
  vector.print %14 : vector<4xi16>
  %15 = vector.bitcast %floats : vector<2xf32> to vector<1xf64>
  vector.print %15 : vector<1xf64>

  %m = memref.get_global @grid : memref<2x4xi32>
  %mask = arith.constant dense<[true, false, true, true]> : vector<4xi1>
  %offsets = arith.constant dense<[2, 100, -1, 0]> : vector<4xi8>
  %20 = vector.gather %m[%c1, %c1] [%offsets], %mask, %v : memref<2x4xi32>, vector<4xi8>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %20 : vector<4xi32>
  %21 = vector.expandload %m[%c0, %c1], %mask, %v : memref<2x4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  vector.print %21 : vector<4xi32>
  vector.scatter %m[%c1, %c1] [%offsets], %mask, %v : memref<2x4xi32>, vector<4xi8>, vector<4xi1>, vector<4xi32>
  vector.compressstore %m[%c0, %c1], %mask, %v : memref<2x4xi32>, vector<4xi1>, vector<4xi32>
  %whole = vector.type_cast %m : memref<2x4xi32> to memref<vector<2x4xi32>>
  %22 = memref.load %whole[] : memref<vector<2x4xi32>>
  vector.print %22 : vector<2x4xi32>

  %other = memref.alloc() : memref<2x4xi32>
  %from, %to = memref.distinct_objects %m, %other : memref<2x4xi32>, memref<2x4xi32>
  memref.copy %from, %to : memref<2x4xi32> to memref<2x4xi32>
  %old = memref.generic_atomic_rmw %to[%c1, %c0] : memref<2x4xi32> {
  ^bb0(%x: i32):
    %square = arith.muli %x, %x : i32
    memref.atomic_yield %square : i32
  }
  vector.print %old : i32
  %any = memref.cast %other : memref<2x4xi32> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}
