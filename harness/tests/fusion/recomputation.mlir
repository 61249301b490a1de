// A copy costs nothing to repeat.
// nests: 1
// bytes: 0
// remark: by recomputing %t
func.func @copy(%a: memref<8x8xi32>, %o: memref<8x8xi32>) {
  %t = memref.alloc() : memref<8x8xi32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v0 = affine.load %a[%i, %j] : memref<8x8xi32>
      affine.store %v0, %t[%i, %j] : memref<8x8xi32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v1 = affine.load %o[%i, %j] : memref<8x8xi32>
      %v2 = affine.load %t[%i, %j] : memref<8x8xi32>
      %v3 = arith.addi %v1, %v1 : i32
      %v4 = arith.subi %v3, %v2 : i32
      %v5 = affine.load %t[%j, %i] : memref<8x8xi32>
      %v6 = arith.addi %v4, %v4 : i32
      %v7 = arith.subi %v6, %v5 : i32
      affine.store %v7, %o[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// -----

// This producer is over the tolerance.
// nests: 2
// remark: compute-tolerance
func.func @costly(%a: memref<8x8xi32>, %o: memref<8x8xi32>) {
  %t = memref.alloc() : memref<8x8xi32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v0 = affine.load %a[%i, %j] : memref<8x8xi32>
      %v1 = affine.load %a[%j, %i] : memref<8x8xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      %v4 = affine.load %a[%i, %i] : memref<8x8xi32>
      %v5 = arith.addi %v3, %v3 : i32
      %v6 = arith.subi %v5, %v4 : i32
      %v7 = affine.load %a[%j, %j] : memref<8x8xi32>
      %v8 = arith.addi %v6, %v6 : i32
      %v9 = arith.subi %v8, %v7 : i32
      affine.store %v9, %t[%i, %j] : memref<8x8xi32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v10 = affine.load %o[%i, %j] : memref<8x8xi32>
      %v11 = affine.load %t[%i, %j] : memref<8x8xi32>
      %v12 = arith.addi %v10, %v10 : i32
      %v13 = arith.subi %v12, %v11 : i32
      %v14 = affine.load %t[%j, %i] : memref<8x8xi32>
      %v15 = arith.addi %v13, %v13 : i32
      %v16 = arith.subi %v15, %v14 : i32
      affine.store %v16, %o[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// -----

// It fits a larger one.
// options: compute-tolerance=1
// nests: 1
// bytes: 0
func.func @costly_but_allowed(%a: memref<8x8xi32>, %o: memref<8x8xi32>) {
  %t = memref.alloc() : memref<8x8xi32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v0 = affine.load %a[%i, %j] : memref<8x8xi32>
      %v1 = affine.load %a[%j, %i] : memref<8x8xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      %v4 = affine.load %a[%i, %i] : memref<8x8xi32>
      %v5 = arith.addi %v3, %v3 : i32
      %v6 = arith.subi %v5, %v4 : i32
      %v7 = affine.load %a[%j, %j] : memref<8x8xi32>
      %v8 = arith.addi %v6, %v6 : i32
      %v9 = arith.subi %v8, %v7 : i32
      affine.store %v9, %t[%i, %j] : memref<8x8xi32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v10 = affine.load %o[%i, %j] : memref<8x8xi32>
      %v11 = affine.load %t[%i, %j] : memref<8x8xi32>
      %v12 = arith.addi %v10, %v10 : i32
      %v13 = arith.subi %v12, %v11 : i32
      %v14 = affine.load %t[%j, %i] : memref<8x8xi32>
      %v15 = arith.addi %v13, %v13 : i32
      %v16 = arith.subi %v15, %v14 : i32
      affine.store %v16, %o[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// -----

// `maximal` has none.
// options: maximal
// nests: 1
// bytes: 0
func.func @costly_but_maximal(%a: memref<8x8xi32>, %o: memref<8x8xi32>) {
  %t = memref.alloc() : memref<8x8xi32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v0 = affine.load %a[%i, %j] : memref<8x8xi32>
      %v1 = affine.load %a[%j, %i] : memref<8x8xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      %v4 = affine.load %a[%i, %i] : memref<8x8xi32>
      %v5 = arith.addi %v3, %v3 : i32
      %v6 = arith.subi %v5, %v4 : i32
      %v7 = affine.load %a[%j, %j] : memref<8x8xi32>
      %v8 = arith.addi %v6, %v6 : i32
      %v9 = arith.subi %v8, %v7 : i32
      affine.store %v9, %t[%i, %j] : memref<8x8xi32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v10 = affine.load %o[%i, %j] : memref<8x8xi32>
      %v11 = affine.load %t[%i, %j] : memref<8x8xi32>
      %v12 = arith.addi %v10, %v10 : i32
      %v13 = arith.subi %v12, %v11 : i32
      %v14 = affine.load %t[%j, %i] : memref<8x8xi32>
      %v15 = arith.addi %v13, %v13 : i32
      %v16 = arith.subi %v15, %v14 : i32
      affine.store %v16, %o[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// -----

// The consumer overwrites what the slice would read.
// options: maximal
// nests: 2
func.func @input_changes(%o: memref<8x8xi32>) {
  %t = memref.alloc() : memref<8x8xi32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v0 = affine.load %o[%i, %j] : memref<8x8xi32>
      affine.store %v0, %t[%i, %j] : memref<8x8xi32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v1 = affine.load %o[%i, %j] : memref<8x8xi32>
      %v2 = affine.load %t[%i, %j] : memref<8x8xi32>
      %v3 = arith.addi %v1, %v1 : i32
      %v4 = arith.subi %v3, %v2 : i32
      %v5 = affine.load %t[%j, %i] : memref<8x8xi32>
      %v6 = arith.addi %v4, %v4 : i32
      %v7 = arith.subi %v6, %v5 : i32
      affine.store %v7, %o[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// -----

// The consumer also reads cells that the producer left undefined, and the slice would leave its input.
// options: maximal
// bytes: 48
func.func @partly_filled(%a: memref<6xi32>, %o: memref<12xi32>, %p: memref<12xi32>) {
  %t = memref.alloc() : memref<12xi32>
  affine.for %i = 0 to 6 {
    %v0 = affine.load %a[%i] : memref<6xi32>
    affine.store %v0, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v1 = affine.load %o[%i] : memref<12xi32>
    %v2 = affine.load %a[0] : memref<6xi32>
    %v3 = arith.addi %v1, %v1 : i32
    %v4 = arith.subi %v3, %v2 : i32
    affine.store %v4, %o[%i] : memref<12xi32>
    %v5 = affine.load %t[(%i * 5) mod 12] : memref<12xi32>
    affine.store %v5, %p[%i] : memref<12xi32>
  }
  return
}
