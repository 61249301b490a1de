// expect: miscompile
// why: an infinity in a lane that is masked off gives NaN
module {
  func.func @f(%v: vector<8xf32>, %n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %k = vector.create_mask %n : vector<8xi1>
    %r = vector.mask %k {
      %0 = vector.reduction <add>, %v : vector<8xf32> into f32
      vector.yield %0 : f32
    } : vector<8xi1> -> (f32)
    return %r : f32
  }
}
// -----
module {
  func.func @f(%v: vector<8xf32>, %n: index) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %k = vector.create_mask %n : vector<8xi1>
    %z = arith.uitofp %k : vector<8xi1> to vector<8xf32>
    %s = arith.mulf %v, %z : vector<8xf32>
    %e, %o = vector.deinterleave %s : vector<8xf32> -> vector<4xf32>
    %h = arith.addf %e, %o : vector<4xf32>
    %r = vector.reduction <add>, %h : vector<4xf32> into f32
    return %r : f32
  }
}
