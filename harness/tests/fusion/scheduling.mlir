// A product gets a unit-stride innermost loop and is jammed.
// options: negligible-cycles=2 unroll-threshold=20
// nests: 1
// remark: %j made innermost
// remark: unrolled and jammed
func.func @f(%a: memref<10x12xf32>, %b: memref<12x32xf32>, %c: memref<10x32xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<10x32xf32>
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 32 {
      affine.store %zero, %t[%i, %j] : memref<10x32xf32>
    }
  }
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 32 {
      affine.for %k = 0 to 12 {
        %x = affine.load %a[%i, %k] : memref<10x12xf32>
        %y = affine.load %b[%k, %j] : memref<12x32xf32>
        %p = arith.mulf %x, %y : f32
        %s = affine.load %t[%i, %j] : memref<10x32xf32>
        %z = arith.addf %s, %p : f32
        affine.store %z, %t[%i, %j] : memref<10x32xf32>
      }
    }
  }
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 32 {
      %x = affine.load %t[%i, %j] : memref<10x32xf32>
      %y = arith.maximumf %x, %zero : f32
      affine.store %y, %c[%i, %j] : memref<10x32xf32>
    }
  }
  return
}

// -----

// Not without scheduling.
// options: negligible-cycles=2 unroll-threshold=20 schedule=false
// no remark: scheduled
func.func @f(%a: memref<10x12xf32>, %b: memref<12x32xf32>, %c: memref<10x32xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<10x32xf32>
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 32 {
      affine.store %zero, %t[%i, %j] : memref<10x32xf32>
    }
  }
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 32 {
      affine.for %k = 0 to 12 {
        %x = affine.load %a[%i, %k] : memref<10x12xf32>
        %y = affine.load %b[%k, %j] : memref<12x32xf32>
        %p = arith.mulf %x, %y : f32
        %s = affine.load %t[%i, %j] : memref<10x32xf32>
        %z = arith.addf %s, %p : f32
        affine.store %z, %t[%i, %j] : memref<10x32xf32>
      }
    }
  }
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 32 {
      %x = affine.load %t[%i, %j] : memref<10x32xf32>
      %y = arith.maximumf %x, %zero : f32
      affine.store %y, %c[%i, %j] : memref<10x32xf32>
    }
  }
  return
}

// -----

// An entry of `iter_args` becomes a row of accumulators.
// options: negligible-cycles=2 unroll-threshold=20 vector-bytes=128 cache-bytes=256
// remark: %j split around its inner loop
// remark: contracted %row
func.func @f(%a: memref<10x12xf32>, %b: memref<12x32xf32>, %c: memref<10x32xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<10x32xf32>
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 32 {
      %r = affine.for %k = 0 to 12 iter_args(%s = %zero) -> f32 {
        %x = affine.load %a[%i, %k] : memref<10x12xf32>
        %y = affine.load %b[%k, %j] : memref<12x32xf32>
        %p = arith.mulf %x, %y : f32
        %z = arith.addf %s, %p : f32
        affine.yield %z : f32
      }
      affine.store %r, %t[%i, %j] : memref<10x32xf32>
    }
  }
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 32 {
      %x = affine.load %t[%i, %j] : memref<10x32xf32>
      %y = arith.maximumf %x, %zero : f32
      affine.store %y, %c[%i, %j] : memref<10x32xf32>
    }
  }
  return
}

// -----

// Sums of rows are jammed, though they fill no whole group, and kept in registers.
// options: negligible-cycles=2 unroll-threshold=20
// remark: %i unrolled and jammed
// with: iter_args
func.func @f(%a: memref<11x64xf32>, %s: memref<11xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 11 {
    affine.store %zero, %s[%i] : memref<11xf32>
  }
  affine.for %i = 0 to 11 {
    affine.for %j = 0 to 64 {
      %x = affine.load %a[%i, %j] : memref<11x64xf32>
      %y = affine.load %s[%i] : memref<11xf32>
      %z = arith.addf %y, %x : f32
      affine.store %z, %s[%i] : memref<11xf32>
    }
  }
  return
}

// -----

// A walk down the columns is interchanged.
// options: negligible-cycles=2 unroll-threshold=20 cache-bytes=256
// remark: %j made innermost
func.func @f(%a: memref<34x34xf32>, %s: memref<34xf32>) {
  affine.for %j = 1 to 33 {
    affine.for %i = 1 to 33 {
      %x = affine.load %a[%i - 1, %j] : memref<34x34xf32>
      %y = arith.addf %x, %x : f32
      affine.store %y, %a[%i, %j] : memref<34x34xf32>
    }
  }
  affine.for %i = 0 to 34 {
    %x = affine.load %a[%i, 1] : memref<34x34xf32>
    affine.store %x, %s[%i] : memref<34xf32>
  }
  return
}

// -----

// Not if that reverses a dependence.
// options: negligible-cycles=2 unroll-threshold=20 cache-bytes=256
// no remark: scheduled
func.func @f(%a: memref<34x34xf32>, %s: memref<34xf32>) {
  affine.for %j = 1 to 33 {
    affine.for %i = 1 to 33 {
      %x = affine.load %a[%i + 1, %j - 1] : memref<34x34xf32>
      %y = arith.addf %x, %x : f32
      affine.store %y, %a[%i, %j] : memref<34x34xf32>
    }
  }
  affine.for %i = 0 to 34 {
    %x = affine.load %a[%i, 1] : memref<34x34xf32>
    affine.store %x, %s[%i] : memref<34xf32>
  }
  return
}

// -----

// The short loop over a filter is unrolled, so that its sum needs no buffer.
// options: negligible-cycles=2 unroll-threshold=20
// nests: 1
// bytes: 0
// remark: %k unrolled
func.func @f(%a: memref<66xf32>, %w: memref<3xf32>, %c: memref<64xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<64xf32>
  affine.for %i = 0 to 64 {
    affine.store %zero, %t[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 64 {
    affine.for %k = 0 to 3 {
      %x = affine.load %a[%i + %k] : memref<66xf32>
      %y = affine.load %w[%k] : memref<3xf32>
      %p = arith.mulf %x, %y : f32
      %s = affine.load %t[%i] : memref<64xf32>
      %z = arith.addf %s, %p : f32
      affine.store %z, %t[%i] : memref<64xf32>
    }
  }
  affine.for %i = 0 to 64 {
    %x = affine.load %t[%i] : memref<64xf32>
    affine.store %x, %c[%i] : memref<64xf32>
  }
  return
}

// -----

// A row that does not stay in the cache is tiled.
// options: negligible-cycles=2 unroll-threshold=20 vector-bytes=16 cache-bytes=64
// remark: %j tiled by
func.func @f(%a: memref<7x200xf32>, %w: memref<200xf32>, %s: memref<200xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %j = 0 to 200 {
    affine.store %zero, %s[%j] : memref<200xf32>
  }
  affine.for %i = 0 to 7 {
    affine.for %j = 0 to 200 {
      %x = affine.load %a[%i, %j] : memref<7x200xf32>
      %y = affine.load %s[%j] : memref<200xf32>
      %v = affine.load %w[%j] : memref<200xf32>
      %p = arith.mulf %x, %v : f32
      %z = arith.addf %y, %p : f32
      affine.store %z, %s[%j] : memref<200xf32>
    }
  }
  return
}

// -----

// Guards around loops over arguments are peeled off.
// options: negligible-cycles=2 unroll-threshold=20 cache-bytes=256
// remark: shifted by 2
// without: affine.if
func.func @f(%a: memref<12x64xf32>, %b: memref<12x64xf32>, %c: memref<10x64xf32>) {
  affine.for %i = 0 to 12 {
    affine.for %j = 0 to 64 {
      %x = affine.load %a[%i, %j] : memref<12x64xf32>
      affine.store %x, %b[%i, %j] : memref<12x64xf32>
    }
  }
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 64 {
      %x = affine.load %b[%i, %j] : memref<12x64xf32>
      %y = affine.load %b[%i + 2, %j] : memref<12x64xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %c[%i, %j] : memref<10x64xf32>
    }
  }
  return
}

// -----

// LLVM would unroll rows of 32 and gather across them. Jammed, they are too long to unroll.
// remark: unrolled and jammed by
// options: negligible-cycles=10
func.func @short_rows(%X: memref<64x32xf32>, %O: memref<64x32xf32>) {
  %c0 = arith.constant 2.000000e+00 : f32
  %c1 = arith.constant 1.000000e+00 : f32
  %A = memref.alloc() : memref<64x32xf32>
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 32 {
      %v1 = affine.load %X[%i, %j] : memref<64x32xf32>
      %v2 = arith.mulf %v1, %c0 : f32
      affine.store %v2, %A[%i, %j] : memref<64x32xf32>
    }
  }
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 32 {
      %v3 = affine.load %A[%i, %j] : memref<64x32xf32>
      %v4 = arith.addf %v3, %c1 : f32
      affine.store %v4, %O[%i, %j] : memref<64x32xf32>
    }
  }
  memref.dealloc %A : memref<64x32xf32>
  return
}

// -----

// LLVM would pack four or more sums that are stored side by side, and gather their terms.
// remark: unrolled and jammed by 3
// options: negligible-cycles=10
func.func @stored_sums(%W: memref<24x200xf32>, %X: memref<200xf32>, %O: memref<24xf32>) {
  %c0 = arith.constant 0.000000e+00 : f32
  affine.for %i = 0 to 24 {
    affine.store %c0, %O[%i] : memref<24xf32>
  }
  affine.for %i = 0 to 24 {
    affine.for %k = 0 to 200 {
      %v1 = affine.load %O[%i] : memref<24xf32>
      %v2 = affine.load %W[%i, %k] : memref<24x200xf32>
      %v3 = affine.load %X[%k] : memref<200xf32>
      %v4 = arith.mulf %v2, %v3 : f32
      %v5 = arith.addf %v1, %v4 : f32
      affine.store %v5, %O[%i] : memref<24xf32>
    }
  }
  return
}

// -----

// Merging the rows of a channel would keep the channels' sums from being jammed.
// remark: %c unrolled and jammed by 3
// remark: the sums of neighbouring rows would no longer overlap
// options: negligible-cycles=10
func.func @channel_sums(%X: memref<3x80x80xf32>, %O: memref<3xf32>) {
  %c0 = arith.constant 0.000000e+00 : f32
  %R = memref.alloc() : memref<3x80x80xf32>
  affine.for %c = 0 to 3 {
    affine.for %i = 0 to 80 {
      affine.for %j = 0 to 80 {
        %v1 = affine.load %X[%c, %i, %j] : memref<3x80x80xf32>
        %v2 = arith.maximumf %v1, %c0 : f32
        affine.store %v2, %R[%c, %i, %j] : memref<3x80x80xf32>
      }
    }
  }
  affine.for %c = 0 to 3 {
    affine.for %i = 0 to 80 {
      affine.for %j = 0 to 80 {
        %v3 = affine.load %O[%c] : memref<3xf32>
        %v4 = affine.load %R[%c, %i, %j] : memref<3x80x80xf32>
        %v5 = arith.addf %v3, %v4 : f32
        affine.store %v5, %O[%c] : memref<3xf32>
      }
    }
  }
  memref.dealloc %R : memref<3x80x80xf32>
  return
}

// -----

// Under a guard the rows of the product could not be jammed.
// remark: the fused loop would need guards
// remark: %i unrolled and jammed
// options: negligible-cycles=10
func.func @guarded_product(%A: memref<8x64xf32>, %B: memref<64x64xf32>, %O: memref<10x64xf32>) {
  %c0 = arith.constant 0.000000e+00 : f32
  %T = memref.alloc() : memref<8x64xf32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 64 {
      affine.store %c0, %T[%i, %j] : memref<8x64xf32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 64 {
      affine.for %k = 0 to 64 {
        %v1 = affine.load %T[%i, %j] : memref<8x64xf32>
        %v2 = affine.load %A[%i, %k] : memref<8x64xf32>
        %v3 = affine.load %B[%j, %k] : memref<64x64xf32>
        %v4 = arith.mulf %v2, %v3 : f32
        %v5 = arith.addf %v1, %v4 : f32
        affine.store %v5, %T[%i, %j] : memref<8x64xf32>
      }
    }
  }
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 64 {
      %v6 = affine.load %T[%i, %j] : memref<8x64xf32>
      %v7 = affine.load %T[%i - 1, %j] : memref<8x64xf32>
      %v8 = arith.addf %v6, %v7 : f32
      affine.store %v8, %O[%i, %j] : memref<10x64xf32>
    }
  }
  memref.dealloc %T : memref<8x64xf32>
  return
}

// -----

// Short rows do not make up for checking two outputs against every other argument.
// remark: not fused with the inner loop
// options: negligible-cycles=10
func.func @two_outputs(%X: memref<16x64xf32>, %Y: memref<16x64xf32>, %Z: memref<16x64xf32>, %U: memref<16x64xf32>, %V: memref<16x64xf32>) {
  %c0 = arith.constant 5.000000e-01 : f32
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 64 {
      %v1 = affine.load %U[%i, %j] : memref<16x64xf32>
      %v2 = affine.load %X[%i, %j] : memref<16x64xf32>
      %v3 = affine.load %Z[%i, %j] : memref<16x64xf32>
      %v4 = arith.mulf %v2, %v3 : f32
      %v5 = affine.load %X[%i, %j] : memref<16x64xf32>
      %v6 = arith.mulf %v5, %c0 : f32
      %v7 = arith.subf %v4, %v6 : f32
      %v8 = affine.load %Z[%i, %j] : memref<16x64xf32>
      %v9 = arith.addf %v7, %v8 : f32
      %v10 = arith.addf %v1, %v9 : f32
      affine.store %v10, %U[%i, %j] : memref<16x64xf32>
    }
  }
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 64 {
      %v11 = affine.load %V[%i, %j] : memref<16x64xf32>
      %v12 = affine.load %Y[%i, %j] : memref<16x64xf32>
      %v13 = affine.load %Z[%i, %j] : memref<16x64xf32>
      %v14 = arith.mulf %v12, %v13 : f32
      %v15 = affine.load %Y[%i, %j] : memref<16x64xf32>
      %v16 = arith.mulf %v15, %c0 : f32
      %v17 = arith.subf %v14, %v16 : f32
      %v18 = affine.load %Z[%i, %j] : memref<16x64xf32>
      %v19 = arith.addf %v17, %v18 : f32
      %v20 = arith.addf %v11, %v19 : f32
      affine.store %v20, %V[%i, %j] : memref<16x64xf32>
    }
  }
  return
}
