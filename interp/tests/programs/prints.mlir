// The runner's print functions and `vector.print`.
func.func private @printMemrefF64(memref<*xf64>) attributes {llvm.emit_c_interface}
memref.global @cube : memref<2x3x2xf64> = dense<1.2345678e10>
func.func private @printMemrefShapeI32(memref<*xi32>) attributes {llvm.emit_c_interface}
memref.global @outline : memref<2x3xi32> = dense<0>
func.func private @printMemref2dF32(memref<?x?xf32>) attributes {llvm.emit_c_interface}
memref.global @ranked : memref<2x1xf32> = dense<0xFFC00000>
func.func private @printMemrefI8(memref<*xi8>) attributes {llvm.emit_c_interface}
memref.global @letters : memref<3xi8> = dense<[65, 66, 67]>
func.func private @printMemrefBF16(memref<*xbf16>) attributes {llvm.emit_c_interface}
memref.global @single : memref<bf16> = dense<1.3>
func.func private @printMemrefInd(memref<*xindex>) attributes {llvm.emit_c_interface}
memref.global @indices : memref<2xindex> = dense<[-1, 1]>
func.func private @printMemrefI64(memref<*xi64>) attributes {llvm.emit_c_interface}
memref.global @integers : memref<1x2xi64> = dense<-5>
func.func private @printMemrefVector4x4xf32(memref<?x?xvector<4x4xf32>>) attributes {llvm.emit_c_interface}
func.func private @verifyMemRefF64(memref<*xf64>, memref<*xf64>) -> i64 attributes {llvm.emit_c_interface}

func.func @main() {
  %cube = memref.get_global @cube : memref<2x3x2xf64>
  %cube_cast = memref.cast %cube : memref<2x3x2xf64> to memref<*xf64>
  call @printMemrefF64(%cube_cast) : (memref<*xf64>) -> ()
  %outline = memref.get_global @outline : memref<2x3xi32>
  %outline_cast = memref.cast %outline : memref<2x3xi32> to memref<*xi32>
  call @printMemrefShapeI32(%outline_cast) : (memref<*xi32>) -> ()
  %ranked = memref.get_global @ranked : memref<2x1xf32>
  %ranked_cast = memref.cast %ranked : memref<2x1xf32> to memref<?x?xf32>
  call @printMemref2dF32(%ranked_cast) : (memref<?x?xf32>) -> ()
  %letters = memref.get_global @letters : memref<3xi8>
  %letters_cast = memref.cast %letters : memref<3xi8> to memref<*xi8>
  call @printMemrefI8(%letters_cast) : (memref<*xi8>) -> ()
  %single = memref.get_global @single : memref<bf16>
  %single_cast = memref.cast %single : memref<bf16> to memref<*xbf16>
  call @printMemrefBF16(%single_cast) : (memref<*xbf16>) -> ()
  %indices = memref.get_global @indices : memref<2xindex>
  %indices_cast = memref.cast %indices : memref<2xindex> to memref<*xindex>
  call @printMemrefInd(%indices_cast) : (memref<*xindex>) -> ()
  %integers = memref.get_global @integers : memref<1x2xi64>
  %integers_cast = memref.cast %integers : memref<1x2xi64> to memref<*xi64>
  call @printMemrefI64(%integers_cast) : (memref<*xi64>) -> ()
  %tile = arith.constant dense<1.5> : vector<4x4xf32>
  %tiles = memref.alloca() : memref<1x2xvector<4x4xf32>>
  affine.store %tile, %tiles[0, 0] : memref<1x2xvector<4x4xf32>>
  affine.store %tile, %tiles[0, 1] : memref<1x2xvector<4x4xf32>>
  %tiles_cast = memref.cast %tiles : memref<1x2xvector<4x4xf32>> to memref<?x?xvector<4x4xf32>>
  call @printMemrefVector4x4xf32(%tiles_cast) : (memref<?x?xvector<4x4xf32>>) -> ()
  %errors = call @verifyMemRefF64(%cube_cast, %cube_cast) : (memref<*xf64>, memref<*xf64>) -> i64
  vector.print %errors : i64

  %special = arith.constant dense<[[-0.0, 0xFFC00000], [0xFF800000, 0x7FC00000]]> : vector<2x2xf32>
  vector.print %special : vector<2x2xf32>
  %digits = arith.constant dense<[100000.0, 999999.5, 1234565.0, 0.0001, 0.00001234, 1.0e100, 0.1]> : vector<7xf64>
  vector.print %digits : vector<7xf64>
  %halves = arith.constant dense<[1.3, 65504.0]> : vector<2xf16>
  vector.print %halves : vector<2xf16>
  %scalar = arith.constant dense<3.0> : vector<f64>
  vector.print %scalar : vector<f64>
  %true = arith.constant true
  vector.print %true : i1
  %index = arith.constant -1 : index
  vector.print %index : index
  %narrow = arith.constant -1 : i7
  vector.print punctuation <open>
  vector.print %narrow : i7 punctuation <comma>
  vector.print %halves : vector<2xf16> punctuation <no_punctuation>
  vector.print punctuation <close>
  vector.print str "text\n"
  return
}
