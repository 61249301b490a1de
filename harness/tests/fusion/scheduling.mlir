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
