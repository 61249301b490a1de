// expect: no-agree
// why: a masked load becomes a load of 8 lanes from 5 cells
module {
  func.func @f(%m: memref<5xf32>, %v: vector<8xf32>) -> vector<8xf32> {
    %c0 = arith.constant 0 : index
    %k = vector.constant_mask [5] : vector<8xi1>
    %r = vector.maskedload %m[%c0], %k, %v : memref<5xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
    return %r : vector<8xf32>
  }
}
// -----
module {
  func.func @f(%m: memref<5xf32>, %v: vector<8xf32>) -> vector<8xf32> {
    %c0 = arith.constant 0 : index
    %k = vector.constant_mask [5] : vector<8xi1>
    %l = vector.load %m[%c0] : memref<5xf32>, vector<8xf32>
    %r = arith.select %k, %l, %v : vector<8xi1>, vector<8xf32>
    return %r : vector<8xf32>
  }
}
