// A call blocks nothing that it cannot reach.
// nests: 1
func.func private @use(memref<12xi32>)
func.func private @tick()
func.func @unrelated_call(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>, %b: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  func.call @use(%b) : (memref<12xi32>) -> ()
  affine.for %i = 0 to 12 {
    %v4 = affine.load %t[%i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// A callee may have kept the buffer.
// nests: 2
// remark: has to run between them
func.func private @use(memref<12xi32>)
func.func private @tick()
func.func @retained(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  func.call @use(%t) : (memref<12xi32>) -> ()
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  func.call @tick() : () -> ()
  affine.for %i = 0 to 12 {
    %v4 = affine.load %t[%i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// Calls stay in their order.
// nests: 2
func.func private @use(memref<12xi32>)
func.func private @tick()
func.func @calls_in_both(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    affine.store %v0, %t[%i] : memref<12xi32>
    func.call @tick() : () -> ()
  }
  affine.for %i = 0 to 12 {
    %v1 = affine.load %t[%i] : memref<12xi32>
    affine.store %v1, %o[%i] : memref<12xi32>
    func.call @use(%a) : (memref<12xi32>) -> ()
  }
  return
}

// -----

// A callee in the module that only computes is no obstacle.
// nests: 1
func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @pure_callee(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>, %x: i32) {
  affine.for %i = 0 to 12 {
    %y = func.call @twice(%x) : (i32) -> i32
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = arith.addi %v0, %v0 : i32
    %v2 = arith.subi %v1, %y : i32
    affine.store %v2, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %y = func.call @twice(%x) : (i32) -> i32
    %v3 = affine.load %t[%i] : memref<12xi32>
    %v4 = arith.addi %v3, %v3 : i32
    %v5 = arith.subi %v4, %y : i32
    affine.store %v5, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// A free of the input moves after the fused nest.
// nests: 1
func.func @freed_input(%b: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  %a = memref.alloc() : memref<12xi32>
  memref.copy %b, %a : memref<12xi32> to memref<12xi32>
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  memref.dealloc %a : memref<12xi32>
  affine.for %i = 0 to 12 {
    %v4 = affine.load %t[%i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// Subscripts are followed through a view.
// nests: 1
// remark: shifted by 2
func.func @through_subview(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  %w = memref.subview %t[2] [10] [1] : memref<12xi32> to memref<10xi32, strided<[1], offset: 2>>
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 10 {
    %v4 = affine.load %w[%i] : memref<10xi32, strided<[1], offset: 2>>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// Every index of this view names one cell.
// nests: 2
func.func @zero_stride(%a: memref<12xi32>, %b: memref<12xi32>, %o: memref<12xi32>) {
  %t = memref.reinterpret_cast %b to offset: [0], sizes: [12], strides: [0] : memref<12xi32> to memref<12xi32, strided<[0]>>
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32, strided<[0]>>
  }
  affine.for %i = 0 to 12 {
    %v4 = affine.load %t[%i] : memref<12xi32, strided<[0]>>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// The callee is handed such a view.
// nests: 2
func.func private @through(%a: memref<12xi32>, %t: memref<12xi32, strided<[?]>>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    affine.store %v0, %t[%i] : memref<12xi32, strided<[?]>>
  }
  affine.for %i = 0 to 12 {
    %v1 = affine.load %t[%i] : memref<12xi32, strided<[?]>>
    affine.store %v1, %o[%i] : memref<12xi32>
  }
  return
}
func.func @passes_zero_stride(%a: memref<12xi32>, %b: memref<12xi32>, %o: memref<12xi32>) {
  %zero = arith.constant 0 : index
  %t = memref.reinterpret_cast %b to offset: [0], sizes: [12], strides: [%zero] : memref<12xi32> to memref<12xi32, strided<[?]>>
  func.call @through(%a, %t, %o) : (memref<12xi32>, memref<12xi32, strided<[?]>>, memref<12xi32>) -> ()
  return
}

// -----

// The consumer may write what the producer reads.
// nests: 2
func.func @selected(%a: memref<12xi32>, %t: memref<12xi32>, %b: memref<12xi32>, %c: i1) {
  %o = arith.select %c, %a, %b : memref<12xi32>
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[11 - %i] : memref<12xi32>
    affine.store %v0, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v1 = affine.load %t[%i] : memref<12xi32>
    affine.store %v1, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// Two `get_global`s are one buffer.
// nests: 1
// remark: shifted by 1
memref.global @g : memref<12xi32> = dense<1>
func.func @global_twice(%a: memref<12xi32>, %o: memref<12xi32>) {
  %t = memref.get_global @g : memref<12xi32>
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  %u = memref.get_global @g : memref<12xi32>
  affine.for %i = 0 to 11 {
    %v4 = affine.load %u[%i + 1] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// The caller passes distinct buffers.
// nests: 1
func.func @caller(%x: memref<12xi32>, %y: memref<12xi32>, %z: memref<12xi32>) {
  func.call @callee(%x, %y, %z) : (memref<12xi32>, memref<12xi32>, memref<12xi32>) -> ()
  return
}
func.func @callee(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[11 - %i] : memref<12xi32>
    affine.store %v0, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v1 = affine.load %t[%i] : memref<12xi32>
    affine.store %v1, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// The caller passes one buffer twice.
// nests: 2
func.func @caller(%x: memref<12xi32>, %y: memref<12xi32>, %z: memref<12xi32>) {
  func.call @callee(%x, %y, %x) : (memref<12xi32>, memref<12xi32>, memref<12xi32>) -> ()
  return
}
func.func @callee(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[11 - %i] : memref<12xi32>
    affine.store %v0, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v1 = affine.load %t[%i] : memref<12xi32>
    affine.store %v1, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// The option drops the assumption that arguments are distinct.
// options: args-may-alias
// nests: 2
func.func @aliasing_arguments(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[11 - %i] : memref<12xi32>
    affine.store %v0, %t[%i] : memref<12xi32>
  }
  affine.for %i = 0 to 12 {
    %v1 = affine.load %t[%i] : memref<12xi32>
    affine.store %v1, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// An unknown op that is handed another buffer blocks nothing.
// nests: 1
func.func @unknown_op(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>, %b: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  "test.use"(%b) : (memref<12xi32>) -> ()
  affine.for %i = 0 to 12 {
    %v4 = affine.load %t[%i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// One that is handed the shared buffer does.
// nests: 2
func.func @unknown_op_on_buffer(%a: memref<12xi32>, %t: memref<12xi32>, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %v0 = affine.load %a[%i] : memref<12xi32>
    %v1 = affine.load %a[%i] : memref<12xi32>
    %v2 = arith.addi %v0, %v0 : i32
    %v3 = arith.subi %v2, %v1 : i32
    affine.store %v3, %t[%i] : memref<12xi32>
  }
  "test.use"(%t) : (memref<12xi32>) -> ()
  affine.for %i = 0 to 12 {
    %v4 = affine.load %t[%i] : memref<12xi32>
    affine.store %v4, %o[%i] : memref<12xi32>
  }
  return
}

// -----

// Code that we cannot see may hand one function the view that another made.
// nests: 2
func.func private @put(memref<12xf32, strided<[?]>>)
func.func private @get() -> memref<12xf32, strided<[?]>>
func.func @gives(%m: memref<12xf32>) {
  %c0 = arith.constant 0 : index
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [12], strides: [%c0] : memref<12xf32> to memref<12xf32, strided<[?]>>
  call @put(%v) : (memref<12xf32, strided<[?]>>) -> ()
  return
}
func.func @takes(%in: memref<12xf32>, %out: memref<12xf32>) {
  %v = call @get() : () -> memref<12xf32, strided<[?]>>
  affine.for %i = 0 to 12 {
    %x = affine.load %in[%i] : memref<12xf32>
    affine.store %x, %v[%i] : memref<12xf32, strided<[?]>>
  }
  affine.for %i = 0 to 12 {
    %x = affine.load %v[%i] : memref<12xf32, strided<[?]>>
    affine.store %x, %out[%i] : memref<12xf32>
  }
  return
}
