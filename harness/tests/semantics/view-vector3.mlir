// Right: prints 4 (a vector<3xf32> element takes 16 bytes in MLIR's data layout).
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %b = memref.alloc() {alignment = 16} : memref<64xi8>
  %f = memref.view %b[%c0][] : memref<64xi8> to memref<16xf32>
  affine.for %i = 0 to 16 {
    %n = arith.index_cast %i : index to i32
    %x = arith.sitofp %n : i32 to f32
    affine.store %x, %f[%i] : memref<16xf32>
  }
  %v = memref.view %b[%c0][] : memref<64xi8> to memref<2xvector<3xf32>>
  %e = memref.load %v[%c1] : memref<2xvector<3xf32>>
  %x = vector.extract %e[0] : f32 from vector<3xf32>
  vector.print %x : f32
  return
}
