// expect: miscompile
// why: an unranked buffer may have any rank
func.func @f(%a: memref<*xf32>) -> index {
  %r = memref.rank %a : memref<*xf32>
  return %r : index
}

// -----
func.func @f(%a: memref<*xf32>) -> index {
  %r = arith.constant 1 : index
  return %r : index
}
