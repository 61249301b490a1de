// Stencils fuse by shifting, and their temporaries become rings.
// nests: 1
// bytes: 24
func.func @stencil_chain(%a: memref<20xi32>, %o: memref<20xi32>) {
  %t = memref.alloc() : memref<20xi32>
  %u = memref.alloc() : memref<20xi32>
  affine.for %i = 1 to 19 {
    %v0 = affine.load %a[%i - 1] : memref<20xi32>
    %v1 = affine.load %a[%i + 1] : memref<20xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<20xi32>
  }
  affine.for %i = 2 to 18 {
    %v4 = affine.load %t[%i - 1] : memref<20xi32>
    %v5 = affine.load %t[%i + 1] : memref<20xi32>
    %v6 = arith.addi %v4, %v4 : i32
    %v7 = arith.subi %v6, %v5 : i32
    affine.store %v7, %u[%i] : memref<20xi32>
  }
  affine.for %i = 3 to 17 {
    %v8 = affine.load %u[%i - 1] : memref<20xi32>
    %v9 = affine.load %u[%i + 1] : memref<20xi32>
    %v10 = arith.addi %v8, %v8 : i32
    %v11 = arith.subi %v10, %v9 : i32
    affine.store %v11, %o[%i] : memref<20xi32>
  }
  memref.dealloc %t : memref<20xi32>
  memref.dealloc %u : memref<20xi32>
  return
}

// -----

// A two-dimensional stencil keeps three rows.
// nests: 1
// bytes: 96
// remark: shifted by 1
func.func @rows(%a: memref<10x8xi32>, %o: memref<10x8xi32>) {
  %t = memref.alloc() : memref<10x8xi32>
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 8 {
      %v0 = affine.load %a[%i, %j] : memref<10x8xi32>
      %v1 = affine.load %a[%i, %j] : memref<10x8xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      affine.store %v3, %t[%i, %j] : memref<10x8xi32>
    }
  }
  affine.for %i = 1 to 9 {
    affine.for %j = 0 to 8 {
      %v4 = affine.load %t[%i - 1, %j] : memref<10x8xi32>
      %v5 = affine.load %t[%i + 1, %j] : memref<10x8xi32>
      %v6 = arith.addi %v4, %v4 : i32
      %v7 = arith.subi %v6, %v5 : i32
      affine.store %v7, %o[%i, %j] : memref<10x8xi32>
    }
  }
  return
}

// -----

// The consumer overwrites what the producer reads two iterations later.
// nests: 1
// remark: shifted by 2
func.func @overwrites_input(%a: memref<12xi32>, %t: memref<12xi32>) {
  affine.for %i = 2 to 12 {
    %v0 = affine.load %a[%i - 2] : memref<12xi32>
    affine.store %v0, %t[%i] : memref<12xi32>
  }
  affine.for %i = 2 to 12 {
    %v1 = affine.load %t[%i] : memref<12xi32>
    affine.store %v1, %a[%i] : memref<12xi32>
  }
  return
}

// -----

// Every iteration of the consumer needs the last one of the producer.
// nests: 2
// remark: the dependence on %s
func.func @needs_total(%a: memref<12xi32>, %s: memref<1xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %s[0] : memref<1xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %s[0] : memref<1xi32>
  }
  affine.for %i = 0 to 12 {
    %v4 = affine.load %a[%i] : memref<12xi32>
    %v5 = affine.load %s[0] : memref<1xi32>
    %v6 = arith.addi %v4, %v4 : i32
    %v7 = arith.subi %v6, %v5 : i32
    affine.store %v7, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// A recurrence keeps every step, though only each third is read.
// nests: 1
// bytes: 16
func.func @recurrence(%a: memref<13xi32>, %x: i32, %o: memref<5xi32>) {
  %t = memref.alloc() : memref<13xi32>
  affine.store %x, %t[0] : memref<13xi32>
  affine.for %i = 1 to 13 {
    %v0 = affine.load %t[%i - 1] : memref<13xi32>
    %v1 = affine.load %a[%i] : memref<13xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<13xi32>
  }
  affine.for %i = 1 to 5 {
    %v4 = affine.load %t[%i * 3] : memref<13xi32>
    affine.store %v4, %o[%i] : memref<5xi32>
  }
  return
}

// -----

// A long loop is peeled, and its ring has a size that a mask can take.
// nests: 1
// bytes: 16
// without: affine.if
func.func @long_loop(%a: memref<200xi32>, %o: memref<200xi32>) {
  %t = memref.alloc() : memref<200xi32>
  affine.for %i = 0 to 200 {
    %v0 = affine.load %a[%i] : memref<200xi32>
    %v1 = affine.load %a[%i] : memref<200xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<200xi32>
  }
  affine.for %i = 1 to 199 {
    %v4 = affine.load %t[%i - 1] : memref<200xi32>
    %v5 = affine.load %t[%i + 1] : memref<200xi32>
    %v6 = arith.addi %v4, %v4 : i32
    %v7 = arith.subi %v6, %v5 : i32
    affine.store %v7, %o[%i] : memref<200xi32>
  }
  return
}

// -----

// Long rows are not shifted against each other.
// nests: 1
// bytes: 400
// options: negligible-cycles=100
// remark: the fused loop would not vectorise
func.func @long_rows(%a: memref<4x100xi32>, %o: memref<4x100xi32>) {
  %t = memref.alloc() : memref<4x100xi32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 100 {
      %v0 = affine.load %a[%i, %j] : memref<4x100xi32>
      %v1 = affine.load %a[%i, %j] : memref<4x100xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      affine.store %v3, %t[%i, %j] : memref<4x100xi32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 1 to 99 {
      %v4 = affine.load %t[%i, %j - 1] : memref<4x100xi32>
      %v5 = affine.load %t[%i, %j + 1] : memref<4x100xi32>
      %v6 = arith.addi %v4, %v4 : i32
      %v7 = arith.subi %v6, %v5 : i32
      affine.store %v7, %o[%i, %j] : memref<4x100xi32>
    }
  }
  return
}

// -----

// With `maximal` they are.
// options: maximal
// nests: 1
// bytes: 16
func.func @long_rows_maximal(%a: memref<4x100xi32>, %o: memref<4x100xi32>) {
  %t = memref.alloc() : memref<4x100xi32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 100 {
      %v0 = affine.load %a[%i, %j] : memref<4x100xi32>
      %v1 = affine.load %a[%i, %j] : memref<4x100xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      affine.store %v3, %t[%i, %j] : memref<4x100xi32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 1 to 99 {
      %v4 = affine.load %t[%i, %j - 1] : memref<4x100xi32>
      %v5 = affine.load %t[%i, %j + 1] : memref<4x100xi32>
      %v6 = arith.addi %v4, %v4 : i32
      %v7 = arith.subi %v6, %v5 : i32
      affine.store %v7, %o[%i, %j] : memref<4x100xi32>
    }
  }
  return
}

// -----

// A temporary that each time step fills anew shrinks, though it is allocated outside.
// nests: 1
// bytes: 12
func.func @time_steps(%a: memref<12xi32>) {
  %t = memref.alloc() : memref<12xi32>
  affine.for %s = 0 to 3 {
    affine.for %i = 0 to 12 {
      %v0 = affine.load %a[%i] : memref<12xi32>
      %v1 = affine.load %a[%i] : memref<12xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      affine.store %v3, %t[%i] : memref<12xi32>
    }
    affine.for %i = 1 to 11 {
      %v4 = affine.load %t[%i - 1] : memref<12xi32>
      %v5 = affine.load %t[%i + 1] : memref<12xi32>
      %v6 = arith.addi %v4, %v4 : i32
      %v7 = arith.subi %v6, %v5 : i32
      affine.store %v7, %a[%i] : memref<12xi32>
    }
  }
  return
}

// -----

// One that a step leaves to the next does not.
// nests: 2
// bytes: 48
func.func @kept_across_steps(%a: memref<12xi32>, %x: i32) {
  %t = memref.alloc() : memref<12xi32>
  affine.for %i = 0 to 12 {
    affine.store %x, %t[%i] : memref<12xi32>
  }
  affine.for %s = 0 to 3 {
    affine.for %i = 0 to 12 {
      %v0 = affine.load %t[%i] : memref<12xi32>
      %v1 = affine.load %a[%i] : memref<12xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      affine.store %v3, %t[%i] : memref<12xi32>
    }
    affine.for %i = 1 to 11 {
      %v4 = affine.load %t[%i - 1] : memref<12xi32>
      %v5 = affine.load %t[%i + 1] : memref<12xi32>
      %v6 = arith.addi %v4, %v4 : i32
      %v7 = arith.subi %v6, %v5 : i32
      affine.store %v7, %a[%i] : memref<12xi32>
    }
  }
  return
}

// -----

// A small private buffer goes to the fast memory space.
// options: fast-mem-space=2 local-buf-threshold=1
// nests: 1
// with: memref<1xi32, 2>
func.func @fast_memory(%a: memref<12xi32>, %o: memref<12xi32>) {
  %t = memref.alloc() : memref<12xi32>
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v4 = affine.load %t[%i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  memref.dealloc %t : memref<12xi32>
  return
}
