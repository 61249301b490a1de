// Siblings with unrelated symbolic ends run until the later one.
// options: negligible-cycles=100000
// nests: 1
// with: affine.max
func.func @unrelated_sizes(%a: memref<?xi32>, %o: memref<?xi32>, %p: memref<?xi32>, %n: index, %m: index) {
  affine.for %i = 0 to %n {
    %v0 = affine.load %a[%i] : memref<?xi32>
    affine.store %v0, %o[%i] : memref<?xi32>
  }
  affine.for %i = 0 to %m {
    %v1 = affine.load %a[%i] : memref<?xi32>
    affine.store %v1, %p[%i] : memref<?xi32>
  }
  return
}

// -----

// Sizes that come from `dim` are recognised as equal.
// nests: 1
// bytes: 0
// without: affine.if
func.func @dynamic_shapes(%a: memref<?xi32>, %o: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  %t = memref.alloc(%n) : memref<?xi32>
  affine.for %i = 0 to %n {
    %v0 = affine.load %a[%i] : memref<?xi32>
    %v1 = affine.load %a[%i] : memref<?xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<?xi32>
  }
  %m = memref.dim %t, %c0 : memref<?xi32>
  affine.for %i = 0 to %m {
    %v4 = affine.load %t[%i] : memref<?xi32>
    affine.store %v4, %o[%i] : memref<?xi32>
  }
  memref.dealloc %t : memref<?xi32>
  return
}

// -----

// A triangular consumer of a square.
// nests: 1
#same = affine_map<(d0) -> (d0)>
func.func @triangle(%a: memref<8x8xi32>, %o: memref<8x8xi32>) {
  %t = memref.alloc() : memref<8x8xi32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v0 = affine.load %a[%i, %j] : memref<8x8xi32>
      %v1 = affine.load %a[%j, %i] : memref<8x8xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      affine.store %v3, %t[%i, %j] : memref<8x8xi32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to #same(%i) {
      %v4 = affine.load %t[%i, %j] : memref<8x8xi32>
      affine.store %v4, %o[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// -----

// Equal steps are kept.
// nests: 1
// with: step 3
func.func @steps(%a: memref<12xi32>, %o: memref<12xi32>) {
  %t = memref.alloc() : memref<12xi32>
  affine.for %i = 0 to 12 step 3 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    affine.store %v0, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 step 3 {
    %v1 = affine.load %t[%i] : memref<12xi32>
    affine.store %v1, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// The loop with the smaller step is tiled.
// nests: 1
// remark: tiled
func.func @unequal_steps(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 step 3 {
    %v4 = affine.load %t[%i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// A loop without dependences is reversed.
// nests: 1
// remark: reversed
func.func @reversal(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v4 = affine.load %t[11 - %i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// Two recurrences are not.
// nests: 2
func.func @reversal_of_recurrences(%t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 1 to 12 {
    %v0 = affine.load %t[%i - 1] : memref<12xi32>
    %v1 = affine.load %t[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  affine.for %i = 1 to 12 {
    %v4 = affine.load %o[%i - 1] : memref<12xi32>
    %v5 = affine.load %t[12 - %i] : memref<12xi32>
    %v6 = arith.addi %v4, %v4 : i32
    %v7 = arith.subi %v6, %v5 : i32
    affine.store %v7, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// An interchange lines a transposed read up.
// nests: 1
// remark: interchanged
func.func @transpose(%a: memref<6x7xi32>, %t: memref<6x7xi32>, %o: memref<7x6xi32>) {
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 7 {
      %v0 = affine.load %a[%i, %j] : memref<6x7xi32>
      affine.store %v0, %t[%i, %j] : memref<6x7xi32>
    }
  }
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to 6 {
      %v1 = affine.load %t[%j, %i] : memref<6x7xi32>
      affine.store %v1, %o[%i, %j] : memref<7x6xi32>
    }
  }
  return
}

// -----

// Neither nest may be interchanged.
// nests: 2
func.func @transpose_of_skews(%t: memref<8x8xi32>, %o: memref<8x8xi32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 7 {
      %v0 = affine.load %t[%i - 1, %j + 1] : memref<8x8xi32>
      %v1 = affine.load %t[%i, %j] : memref<8x8xi32>
      %v2 = arith.addi %v0, %v0 : i32
      %v3 = arith.subi %v2, %v1 : i32
      affine.store %v3, %t[%i, %j] : memref<8x8xi32>
    }
  }
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 7 {
      %v4 = affine.load %o[%i - 1, %j + 1] : memref<8x8xi32>
      %v5 = affine.load %t[%j + 1, %i - 1] : memref<8x8xi32>
      %v6 = arith.addi %v4, %v4 : i32
      %v7 = arith.subi %v6, %v5 : i32
      affine.store %v7, %o[%i, %j] : memref<8x8xi32>
    }
  }
  return
}

// -----

// A flat producer is tiled to the rows of its consumer.
// nests: 1
// bytes: 0
func.func @reshape(%a: memref<24xi32>, %o: memref<6x4xi32>) {
  %t = memref.alloc() : memref<6x4xi32>
  affine.for %i = 0 to 24 {
    %v0 = affine.load %a[%i] : memref<24xi32>
    affine.store %v0, %t[%i floordiv 4, %i mod 4] : memref<6x4xi32>
  }
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 4 {
      %v1 = affine.load %t[%i, %j] : memref<6x4xi32>
      affine.store %v1, %o[%i, %j] : memref<6x4xi32>
    }
  }
  return
}

// -----

// Tiles of 4 and of 3 meet in tiles of 12, which are not tiled again and again.
// nests: 1
#same = affine_map<(d0) -> (d0)>
#tile = affine_map<(d0) -> (d0 + 4, 36)>
#third = affine_map<(d0) -> (d0 * 3)>
#next = affine_map<(d0) -> (d0 * 3 + 3)>
func.func @unequal_tiles(%a: memref<36xi32>, %t: memref<36xi32>, %o: memref<36xi32>) {
  affine.for %i = 0 to 36 step 4 {
    affine.for %j = #same(%i) to min #tile(%i) {
      %v0 = affine.load %a[%j] : memref<36xi32>
      affine.store %v0, %t[%j] : memref<36xi32>
    }
  }
  affine.for %i = 0 to 12 {
    affine.for %j = #third(%i) to #next(%i) {
      %v1 = affine.load %t[%j] : memref<36xi32>
      affine.store %v1, %o[%j] : memref<36xi32>
    }
  }
  return
}

// -----

// A merged loop of one iteration is inlined.
// nests: 0
func.func @one_trip(%a: memref<1xi32>, %t: memref<1xi32>, %o: memref<1xi32>) {
  affine.for %i = 0 to 1 {
    %v0 = affine.load %a[%i] : memref<1xi32>
    affine.store %v0, %t[%i] : memref<1xi32>
  }
  affine.for %i = 0 to 1 {
    %v1 = affine.load %t[%i] : memref<1xi32>
    affine.store %v1, %o[%i] : memref<1xi32>
  }
  return
}

// -----

// Nests that share no data stay apart.
// nests: 2
func.func @unrelated(%a: memref<12xi32>, %t: memref<12xi32>, %b: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v4 = affine.load %b[%i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// Each iteration of a parallel loop gets its own row.
// nests: 1
// bytes: 24
// with: affine.parallel
func.func @parallel_rows(%a: memref<5x6xi32>, %o: memref<5x6xi32>) {
  %t = memref.alloc() : memref<5x6xi32>
  affine.parallel (%i) = (0) to (5) {
    affine.for %j = 0 to 6 {
      %v0 = affine.load %a[%i, %j] : memref<5x6xi32>
      affine.store %v0, %t[%i, %j] : memref<5x6xi32>
    }
  }
  affine.parallel (%i) = (0) to (5) {
    affine.for %j = 1 to 6 {
      %v1 = affine.load %o[%i, %j - 1] : memref<5x6xi32>
      %v2 = affine.load %t[%i, %j] : memref<5x6xi32>
      %v3 = arith.addi %v1, %v1 : i32
      %v4 = arith.subi %v3, %v2 : i32
      %v5 = affine.load %t[%i, 5] : memref<5x6xi32>
      %v6 = arith.addi %v4, %v4 : i32
      %v7 = arith.subi %v6, %v5 : i32
      affine.store %v7, %o[%i, %j] : memref<5x6xi32>
    }
  }
  memref.dealloc %t : memref<5x6xi32>
  return
}

// -----

// A call does not move into a parallel loop, though only one iteration would make it.
// nests: 2
// remark: could not be parallel
func.func private @log(f32)
func.func @lone_call(%a: memref<14xf32>, %t: memref<14xf32>) {
  affine.parallel (%i) = (0) to (14) {
    %v0 = affine.load %a[%i] : memref<14xf32>
    affine.store %v0, %t[%i] : memref<14xf32>
  }
  affine.for %i = 1 to 2 {
    %v1 = affine.load %t[%i] : memref<14xf32>
    func.call @log(%v1) : (f32) -> ()
  }
  return
}

// -----

// A shift between parallel loops would race.
// nests: 2
// remark: could not be parallel
func.func @parallel_stencil(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.parallel (%i) = (0) to (12) {
    %v0 = affine.load %a[%i] : memref<12xi32>
    affine.store %v0, %t[%i] : memref<12xi32>
  }
  affine.parallel (%i) = (1) to (11) {
    %v1 = affine.load %t[%i - 1] : memref<12xi32>
    %v2 = affine.load %t[%i + 1] : memref<12xi32>
    %v3 = arith.addi %v1, %v1 : i32
    %v4 = arith.subi %v3, %v2 : i32
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// A vector load waits for its last lane.
// nests: 1
// remark: shifted by 3
func.func @vector_width(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<9x4xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 9 {
    %w = affine.vector_load %t[%i] : memref<12xi32>, vector<4xi32>
    affine.vector_store %w, %o[%i, 0] : memref<9x4xi32>, vector<4xi32>
  }
  return
}
