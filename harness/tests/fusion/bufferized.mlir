// A copy of a temporary is merged with its producer.
// nests: 1
// bytes: 0
// without: memref.copy
func.func @f(%a: memref<4x6xf32>, %c: memref<4x6xf32>) {
  %t = memref.alloc() : memref<4x6xf32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %t[%i, %j] : memref<4x6xf32>
    }
  }
  memref.copy %t, %c : memref<4x6xf32> to memref<4x6xf32>
  return
}

// -----

// A copy that nothing is merged with stays a copy.
// with: memref.copy
func.func @f(%a: memref<4x6xf32>, %c: memref<4x6xf32>, %b: memref<4x6xf32>, %d: memref<4x6xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %c[%i, %j] : memref<4x6xf32>
    }
  }
  memref.copy %b, %d : memref<4x6xf32> to memref<4x6xf32>
  return
}

// -----

// So does one within a buffer.
// with: memref.copy
func.func @f(%a: memref<4x6xf32>, %c: memref<4x6xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %c[%i, %j] : memref<4x6xf32>
    }
  }
  %top = memref.subview %c[0, 0] [3, 6] [1, 1] : memref<4x6xf32> to memref<3x6xf32, strided<[6, 1]>>
  %low = memref.subview %c[1, 0] [3, 6] [1, 1] : memref<4x6xf32> to memref<3x6xf32, strided<[6, 1], offset: 6>>
  memref.copy %low, %top : memref<3x6xf32, strided<[6, 1], offset: 6>> to memref<3x6xf32, strided<[6, 1]>>
  return
}

// -----

// A padded buffer, filled through a view, becomes a ring.
// nests: 1
// remark: contracted %t
// without: memref.subview
func.func @f(%a: memref<8x6xf32>, %c: memref<8x6xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<10x6xf32>
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 6 {
      affine.store %zero, %t[%i, %j] : memref<10x6xf32>
    }
  }
  %v = memref.subview %t[1, 0] [8, 6] [1, 1] : memref<10x6xf32> to memref<8x6xf32, strided<[6, 1], offset: 6>>
  memref.copy %a, %v : memref<8x6xf32> to memref<8x6xf32, strided<[6, 1], offset: 6>>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 6 {
      %x = affine.load %t[%i, %j] : memref<10x6xf32>
      %y = affine.load %t[%i + 2, %j] : memref<10x6xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %c[%i, %j] : memref<8x6xf32>
    }
  }
  return
}

// -----

// A temporary that is read through a collapsed view needs no division afterwards.
// nests: 1
// remark: contracted %t
// without: floordiv
func.func @f(%a: memref<4x2x3xf32>, %c: memref<4x6xf32>) {
  %t = memref.alloc() : memref<4x2x3xf32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 2 {
      affine.for %k = 0 to 3 {
        %x = affine.load %a[%i, %j, %k] : memref<4x2x3xf32>
        affine.store %x, %t[%i, %j, %k] : memref<4x2x3xf32>
      }
    }
  }
  %v = memref.collapse_shape %t [[0], [1, 2]] : memref<4x2x3xf32> into memref<4x6xf32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %v[%i, %j] : memref<4x6xf32>
      %y = affine.load %v[%i, 5 - %j] : memref<4x6xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %c[%i, %j] : memref<4x6xf32>
    }
  }
  return
}

// -----

// Plain loads and stores with affine subscripts count too.
// nests: 1
// bytes: 0
func.func @f(%a: memref<4x6xf32>, %c: memref<4x6xf32>) {
  %t = memref.alloc() : memref<4x6xf32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xf32>
      %y = arith.mulf %x, %x : f32
      memref.store %y, %t[%i, %j] : memref<4x6xf32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = memref.load %t[%i, %j] : memref<4x6xf32>
      affine.store %x, %c[%i, %j] : memref<4x6xf32>
    }
  }
  return
}

// -----

// A subscript that is not affine keeps its buffer whole.
// bytes: 96
func.func @f(%a: memref<4x6xf32>, %c: memref<4x6xf32>) {
  %t = memref.alloc() : memref<4x6xf32>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %x = affine.load %a[%i, %j] : memref<4x6xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %t[%i, %j] : memref<4x6xf32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %k = arith.muli %i, %i : index
      %four = arith.constant 4 : index
      %r = arith.remui %k, %four : index
      %x = memref.load %t[%r, %j] : memref<4x6xf32>
      affine.store %x, %c[%i, %j] : memref<4x6xf32>
    }
  }
  return
}
