// expect: no-agree
// why: another module may read the constant
memref.global constant @g : memref<i32> = dense<1>
func.func @f(%x: i32) -> i32 {
  return %x : i32
}

// -----
memref.global constant @g : memref<i32> = dense<2>
func.func @f(%x: i32) -> i32 {
  return %x : i32
}

