// A tall nest and a wide one do not become a square one.
// options: maximal
// remark: more iterations than the two together
// with: affine.for %j = 0 to 4 {
func.func @f(%a: memref<200x4xf32>, %b: memref<4x200xf32>, %s: memref<200xf32>) {
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 4 {
      %x = affine.load %a[%i, %j] : memref<200x4xf32>
      %y = affine.load %s[%i] : memref<200xf32>
      %z = arith.mulf %x, %y : f32
      affine.store %z, %a[%i, %j] : memref<200x4xf32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 200 {
      %x = affine.load %b[%i, %j] : memref<4x200xf32>
      %y = affine.load %s[%i] : memref<200xf32>
      %z = arith.mulf %x, %y : f32
      affine.store %z, %b[%i, %j] : memref<4x200xf32>
    }
  }
  return
}

// -----

// Two loops that vectorise do not become one that does not.
// options: compute-tolerance=0
// nests: 2
// remark: the fused loop would not vectorise
func.func @f(%a: memref<2002xf32>, %c: memref<2000xf32>) {
  %t = memref.alloc() : memref<2002xf32>
  affine.for %i = 0 to 2002 {
    %x = affine.load %a[%i] : memref<2002xf32>
    %y = arith.mulf %x, %x : f32
    affine.store %y, %t[%i] : memref<2002xf32>
  }
  affine.for %i = 0 to 2000 {
    %x = affine.load %t[%i] : memref<2002xf32>
    %y = affine.load %t[%i + 2] : memref<2002xf32>
    %z = arith.addf %x, %y : f32
    affine.store %z, %c[%i] : memref<2000xf32>
  }
  return
}

// -----

// Unless the cost model is off.
// options: maximal
// nests: 1
func.func @f(%a: memref<2002xf32>, %c: memref<2000xf32>) {
  %t = memref.alloc() : memref<2002xf32>
  affine.for %i = 0 to 2002 {
    %x = affine.load %a[%i] : memref<2002xf32>
    %y = arith.mulf %x, %x : f32
    affine.store %y, %t[%i] : memref<2002xf32>
  }
  affine.for %i = 0 to 2000 {
    %x = affine.load %t[%i] : memref<2002xf32>
    %y = affine.load %t[%i + 2] : memref<2002xf32>
    %z = arith.addf %x, %y : f32
    affine.store %z, %c[%i] : memref<2000xf32>
  }
  return
}

// -----

// A nest over many buffers is not turned to walk down their columns.
// options: schedule=false mode=producer cache-bytes=512
// nests: 2
// remark: would cost strided accesses
func.func @f(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>, %d: memref<64x64xf32>) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %x = affine.load %a[%i, %j] : memref<64x64xf32>
      affine.store %x, %b[%i, %j] : memref<64x64xf32>
    }
  }
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %x = affine.load %b[%j, %i] : memref<64x64xf32>
      %y = affine.load %c[%i, %j] : memref<64x64xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %d[%i, %j] : memref<64x64xf32>
    }
  }
  return
}

// -----

// A stack buffer that each iteration of a parallel loop needs goes to the heap, where it is freed.
// nests: 1
// without: alloca
// with: memref.dealloc
func.func @f(%a: memref<4x6xf32>, %c: memref<4x4xf32>) {
  %t = memref.alloca() : memref<4x6xf32>
  affine.parallel (%i) = (0) to (4) {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %t[%i, %j] : memref<4x6xf32>
    }
  }
  affine.parallel (%i) = (0) to (4) {
    affine.for %j = 0 to 4 {
      %x = affine.load %t[%i, %j] : memref<4x6xf32>
      %y = affine.load %t[%i, %j + 2] : memref<4x6xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %c[%i, %j] : memref<4x4xf32>
    }
  }
  return
}

// -----

// LLVM vectorises across short rows only while their loop holds no other.
// nests: 2
// remark: the fused loop would not vectorise
func.func @f(%a: memref<512x64xf32>, %b: memref<512x8xf32>, %c: memref<512x8xf32>) {
  affine.for %i = 0 to 512 {
    affine.for %k = 0 to 8 {
      affine.for %j = 0 to 64 {
        %x = affine.load %a[%i, %j] : memref<512x64xf32>
        %y = affine.load %b[%i, %k] : memref<512x8xf32>
        %z = arith.addf %x, %y : f32
        affine.store %z, %a[%i, %j] : memref<512x64xf32>
      }
    }
  }
  affine.for %i = 0 to 512 {
    affine.for %k = 0 to 8 {
      %x = affine.load %b[%i, %k] : memref<512x8xf32>
      %y = math.sqrt %x : f32
      %z = arith.divf %x, %y : f32
      affine.store %z, %c[%i, %k] : memref<512x8xf32>
    }
  }
  return
}

// -----

// A stencil does not read a short row that is still being stored.
// nests: 2
// remark: a stencil would wait for the short row
func.func @f(%a: memref<200x66xf32>, %t: memref<200x66xf32>, %c: memref<200x64xf32>) {
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 66 {
      %x = affine.load %a[%i, %j] : memref<200x66xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %t[%i, %j] : memref<200x66xf32>
    }
  }
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 64 {
      %x = affine.load %t[%i, %j] : memref<200x66xf32>
      %y = affine.load %t[%i, %j + 2] : memref<200x66xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %c[%i, %j] : memref<200x64xf32>
    }
  }
  return
}

// -----

// Nor does it read a temporary's, since a plane of that stays in cache.
// nests: 1
// with: memref<1x40x50xf32>
// remark: a stencil would wait for the short row
func.func @f(%a: memref<300x40x50xf32>, %c: memref<300x40x48xf32>) {
  %t = memref.alloc() : memref<300x40x50xf32>
  affine.for %p = 0 to 300 {
    affine.for %i = 0 to 40 {
      affine.for %j = 0 to 50 {
        %x = affine.load %a[%p, %i, %j] : memref<300x40x50xf32>
        %y = math.sqrt %x : f32
        %z = arith.divf %x, %y : f32
        affine.store %z, %t[%p, %i, %j] : memref<300x40x50xf32>
      }
    }
  }
  affine.for %p = 0 to 300 {
    affine.for %i = 0 to 40 {
      affine.for %j = 0 to 48 {
        %x = affine.load %t[%p, %i, %j] : memref<300x40x50xf32>
        %y = affine.load %t[%p, %i, %j + 2] : memref<300x40x50xf32>
        %z = arith.addf %x, %y : f32
        affine.store %z, %c[%p, %i, %j] : memref<300x40x48xf32>
      }
    }
  }
  memref.dealloc %t : memref<300x40x50xf32>
  return
}

// -----

// The sums of short rows overlap as they stand, and would not under a guard beside another loop.
// options: compute-tolerance=0
// nests: 2
// remark: the sums of neighbouring rows would no longer overlap
func.func @f(%a: memref<201x96xf32>, %b: memref<201x96xf32>, %s: memref<200xf32>) {
  affine.for %i = 0 to 201 {
    affine.for %j = 0 to 96 {
      %x = affine.load %a[%i, %j] : memref<201x96xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %b[%i, %j] : memref<201x96xf32>
    }
  }
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 96 {
      %x = affine.load %b[%i + 1, %j] : memref<201x96xf32>
      %y = affine.load %s[%i] : memref<200xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %s[%i] : memref<200xf32>
    }
  }
  return
}

// -----

// The guard on a tile of two rows is peeled too, or LLVM's check for overlap would cover rows past the end.
// options: compute-tolerance=0
// without: affine.if
// remark: this one tiled
func.func @f(%a: memref<34x256xf32>, %b: memref<64x256xf32>, %c: memref<64x256xf32>) {
  %t = memref.alloc() : memref<34x256xf32>
  affine.for %i = 0 to 34 {
    affine.for %j = 0 to 256 {
      %x = affine.load %a[%i, %j] : memref<34x256xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %t[%i, %j] : memref<34x256xf32>
    }
  }
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 256 {
      %x = affine.load %t[%i floordiv 2, %j] : memref<34x256xf32>
      %y = affine.load %b[%i, %j] : memref<64x256xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %c[%i, %j] : memref<64x256xf32>
    }
  }
  return
}

// -----

// A short nest that would put the row sums under a guard stays out, so that they can be jammed.
// nests: 2
// remark: the sums of neighbouring rows would no longer overlap
// remark: unrolled and jammed
func.func @f(%a: memref<600x100xf32>, %sums: memref<600xf32>, %out: memref<598xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<600x100xf32>
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to 100 {
      %x = affine.load %a[%i, %j] : memref<600x100xf32>
      %y = math.sqrt %x : f32
      affine.store %y, %t[%i, %j] : memref<600x100xf32>
    }
  }
  affine.for %i = 0 to 600 {
    %sum = affine.for %j = 0 to 100 iter_args(%old = %zero) -> f32 {
      %x = affine.load %t[%i, %j] : memref<600x100xf32>
      %new = arith.addf %old, %x : f32
      affine.yield %new : f32
    }
    affine.store %sum, %sums[%i] : memref<600xf32>
  }
  affine.for %i = 0 to 598 {
    %x = affine.load %sums[%i + 2] : memref<600xf32>
    affine.store %x, %out[%i] : memref<598xf32>
  }
  return
}

// -----

// A division that vectorises stays out of a loop over four ordered sums.
// remark: the fused loop would not vectorise
func.func @f(%a: memref<48x500xf32>, %w: memref<500x4xf32>, %out: memref<48x4xf32>, %c: f32) {
  %t = memref.alloc() : memref<48x500xf32>
  affine.for %i = 0 to 48 {
    affine.for %k = 0 to 500 {
      %x = affine.load %a[%i, %k] : memref<48x500xf32>
      %y = arith.divf %x, %c : f32
      %z = arith.mulf %y, %y : f32
      affine.store %z, %t[%i, %k] : memref<48x500xf32>
    }
  }
  affine.for %i = 0 to 48 {
    affine.for %k = 0 to 500 {
      affine.for %j = 0 to 4 {
        %old = affine.load %out[%i, %j] : memref<48x4xf32>
        %x = affine.load %t[%i, %k] : memref<48x500xf32>
        %y = affine.load %w[%k, %j] : memref<500x4xf32>
        %z = arith.mulf %x, %y : f32
        %new = arith.addf %old, %z : f32
        affine.store %new, %out[%i, %j] : memref<48x4xf32>
      }
    }
  }
  return
}

// -----

// A sum beside a call would go through the stack in every iteration, so only the rows are merged.
// nests: 1
// remark: not fused with the inner loop
// options: negligible-cycles=10
func.func @sum_of_exponentials(%a: memref<4x1024xf32>, %out: memref<4xf32>) {
  %e = memref.alloc() : memref<4x1024xf32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 1024 {
      %x = affine.load %a[%i, %j] : memref<4x1024xf32>
      %y = math.exp %x : f32
      affine.store %y, %e[%i, %j] : memref<4x1024xf32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 1024 {
      %y = affine.load %e[%i, %j] : memref<4x1024xf32>
      %old = affine.load %out[%i] : memref<4xf32>
      %new = arith.addf %old, %y : f32
      affine.store %new, %out[%i] : memref<4xf32>
    }
  }
  return
}
