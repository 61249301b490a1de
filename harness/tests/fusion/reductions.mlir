// Sibling reductions of unequal length share one loop.
// options: mode=sibling
// nests: 1
func.func @siblings(%a: memref<12xi32>, %x: i32) -> (i32, i32) {
  %r = affine.for %i = 0 to 12 iter_args(%run = %x) -> (i32) {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = arith.addi %run, %run : i32
    %v2 = arith.subi %v1, %v0 : i32
    affine.yield %v2 : i32
  }
  %s = affine.for %i = 0 to 9 iter_args(%run = %x) -> (i32) {
    %v3 = affine.load %a[%i + 1] : memref<12xi32>
    %v4 = arith.addi %run, %run : i32
    %v5 = arith.subi %v4, %v3 : i32
    affine.yield %v5 : i32
  }
  return %r, %s : i32, i32
}

// -----

// The second starts from the result of the first.
// nests: 2
// remark: final result
func.func @chained(%a: memref<12xi32>, %x: i32) -> i32 {
  %r = affine.for %i = 0 to 12 iter_args(%run = %x) -> (i32) {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = arith.addi %run, %run : i32
    %v2 = arith.subi %v1, %v0 : i32
    affine.yield %v2 : i32
  }
  %s = affine.for %i = 0 to 12 iter_args(%run = %r) -> (i32) {
    %v3 = affine.load %a[%i] : memref<12xi32>
    %v4 = arith.addi %run, %run : i32
    %v5 = arith.subi %v4, %v3 : i32
    affine.yield %v5 : i32
  }
  return %s : i32
}

// -----

// Carried values run through the peeled parts.
// nests: 1
// without: affine.if
func.func @peeled(%a: memref<100xi32>, %x: i32) -> i32 {
  %t = memref.alloc() : memref<100xi32>
  affine.for %i = 0 to 100 {
    %v0 = affine.load %a[%i] : memref<100xi32>
    %v1 = arith.addi %v0, %v0 : i32
    %v2 = arith.subi %v1, %x : i32
    affine.store %v2, %t[%i] : memref<100xi32>
  }
  %r = affine.for %i = 0 to 98 iter_args(%run = %x) -> (i32) {
    %v3 = affine.load %t[%i] : memref<100xi32>
    %v4 = arith.addi %run, %run : i32
    %v5 = arith.subi %v4, %v3 : i32
    %v6 = affine.load %t[%i + 2] : memref<100xi32>
    %v7 = arith.addi %v5, %v5 : i32
    %v8 = arith.subi %v7, %v6 : i32
    affine.yield %v8 : i32
  }
  return %r : i32
}

// -----

// Producer mode leaves siblings alone.
// options: mode=producer
// nests: 2
func.func @producer_mode(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v4 = affine.load %a[%i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// Sibling mode leaves a consumer alone.
// options: mode=sibling
// nests: 2
func.func @sibling_mode(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v4 = affine.load %a[%i] : memref<12xi32>
    %v5 = affine.load %t[%i] : memref<12xi32>
    %v6 = arith.addi %v4, %v4 : i32
    %v7 = arith.subi %v6, %v5 : i32
    affine.store %v7, %o[%i] : memref<12xi32>
  }
  return
}
