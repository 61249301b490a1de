// expect: no-agree
// why: the result depends on an address
func.func @f(%a: memref<4xf32>, %x: index) -> index {
  %p = memref.extract_aligned_pointer_as_index %a : memref<4xf32> -> index
  %c = arith.constant 8 : index
  %z = arith.constant 0 : index
  %m = arith.remui %p, %c : index
  %r = arith.addi %m, %x : index
  return %r : index
}

// -----
func.func @f(%a: memref<4xf32>, %x: index) -> index {
  %p = memref.extract_aligned_pointer_as_index %a : memref<4xf32> -> index
  %c = arith.constant 8 : index
  %z = arith.constant 0 : index
  %m = arith.remui %p, %c : index
  %r = arith.addi %z, %x : index
  return %r : index
}

