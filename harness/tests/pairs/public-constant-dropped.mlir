// expect: no-agree
// why: another module may refer to the constant
memref.global constant @g : memref<2xi32> = dense<3>
func.func @f(%a: i32) -> i32 {
  return %a : i32
}

// -----
func.func @f(%a: i32) -> i32 {
  return %a : i32
}

