// expect: miscompile
// why: 32 lanes are not all of 4 times vscale
module {
  func.func @f() -> vector<[4]xi1> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = arith.constant 32 : index
    %r = vector.create_mask %n : vector<[4]xi1>
    return %r : vector<[4]xi1>
  }
}
// -----
module {
  func.func @f() -> vector<[4]xi1> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = arith.constant 32 : index
    %r = vector.constant_mask [4] : vector<[4]xi1>
    return %r : vector<[4]xi1>
  }
}
