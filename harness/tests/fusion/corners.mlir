// A guard that divides by a symbol stays under the loop that protects it.
// nests: 1
module {
  func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
    %c = arith.constant 0 : index
    func.call @g(%a, %b, %c) : (memref<8xf32>, memref<8xf32>, index) -> ()
    return
  }
  func.func private @g(%a: memref<8xf32>, %b: memref<8xf32>, %n: index) {
    affine.for %i = 0 to 8 {
      %v = affine.load %a[%i] : memref<8xf32>
      affine.store %v, %b[%i] : memref<8xf32>
    }
    affine.for %i = 0 to min affine_map<()[s0] -> (s0, 8)>()[%n] {
      affine.if affine_set<(d0)[s0] : (8 floordiv s0 - d0 >= 0)>(%i)[%n] {
        %v = affine.load %b[%i] : memref<8xf32>
        %m = arith.addf %v, %v : f32
        affine.store %m, %b[%i] : memref<8xf32>
      }
    }
    return
  }
}

// -----

// A block may use the result of a loop that stands later in the text.
// nests: 1
module {
  func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) -> f32 {
    %z = arith.constant 0.000000e+00 : f32
    cf.br ^bb2
  ^bb1:
    return %r : f32
  ^bb2:
    affine.for %i = 0 to 8 {
      %v = affine.load %a[%i] : memref<8xf32>
      affine.store %v, %b[%i] : memref<8xf32>
    }
    %r = affine.for %i = 0 to 8 iter_args(%s = %z) -> (f32) {
      %v = affine.load %b[%i] : memref<8xf32>
      %n = arith.addf %s, %v : f32
      affine.yield %n : f32
    }
    cf.br ^bb1
  }
}

// -----

// It may also free a buffer that has shrunk.
// nests: 1
// bytes: 8
module {
  func.func @f(%a: memref<8xf32>, %b: memref<8xf32>) {
    cf.br ^bb2
  ^bb1:
    memref.dealloc %t : memref<8xf32>
    return
  ^bb2:
    %t = memref.alloc() : memref<8xf32>
    affine.for %i = 0 to 8 {
      %v = affine.load %a[%i] : memref<8xf32>
      affine.store %v, %t[%i] : memref<8xf32>
    }
    affine.for %i = 0 to 7 {
      %v = affine.load %t[%i] : memref<8xf32>
      %u = affine.load %t[%i + 1] : memref<8xf32>
      %n = arith.addf %u, %v : f32
      affine.store %n, %b[%i] : memref<8xf32>
    }
    cf.br ^bb1
  }
}

// -----

// A huge shift between loops of unknown length would leave the merged loop idling.
// nests: 2
module {
  func.func @f(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<8xf32>) {
    %n = arith.constant 8 : index
    %m = arith.constant 0 : index
    func.call @g(%a, %b, %c, %n, %m) : (memref<8xf32>, memref<8xf32>, memref<8xf32>, index, index) -> ()
    return
  }
  func.func private @g(%a: memref<8xf32>, %b: memref<8xf32>, %c: memref<8xf32>, %n: index, %m: index) {
    affine.for %i = 0 to %n {
      %v = affine.load %a[%i] : memref<8xf32>
      affine.store %v, %b[%i] : memref<8xf32>
    }
    affine.for %i = 0 to %m {
      %v = affine.load %b[%i + 1000000000000] : memref<8xf32>
      affine.store %v, %c[%i] : memref<8xf32>
    }
    return
  }
}

// -----

// Bounds that `arith` computes are related.
// options: negligible-cycles=100000
// nests: 1
// bytes: 0
module {
  func.func @f(%a: memref<?xf32>, %b: memref<?xf32>) {
    %c0 = arith.constant 0 : index
    %n = memref.dim %a, %c0 : memref<?xf32>
    %m = arith.addi %n, %c0 : index
    %c1 = arith.constant 1 : index
    %n1 = arith.subi %n, %c1 : index
    %t = memref.alloc(%n) : memref<?xf32>
    affine.for %k = 0 to 2 {
      affine.for %i = 0 to %n {
        %v = affine.load %a[%i] : memref<?xf32>
        affine.store %v, %t[%i] : memref<?xf32>
      }
      affine.for %i = 0 to %n1 {
        %v = affine.load %t[%i + 1] : memref<?xf32>
        affine.store %v, %a[%i] : memref<?xf32>
      }
    }
    return
  }
}

// -----

// Subscripts are followed through `delinearize_index`.
// nests: 1
// bytes: 0
module {
  func.func @f(%a: memref<4x4xf32>, %c: memref<16xf32>) {
    %t = memref.alloc() : memref<4x4xf32>
    affine.for %i = 0 to 4 {
      affine.for %j = 0 to 4 {
        %v = affine.load %a[%i, %j] : memref<4x4xf32>
        %w = arith.mulf %v, %v : f32
        affine.store %w, %t[%i, %j] : memref<4x4xf32>
      }
    }
    affine.for %i = 0 to 16 {
      %p_0, %p_1 = affine.delinearize_index %i into (4, 4) : index, index
      %v = affine.load %t[%p_0, %p_1] : memref<4x4xf32>
      affine.store %v, %c[%i] : memref<16xf32>
    }
    return
  }
}
