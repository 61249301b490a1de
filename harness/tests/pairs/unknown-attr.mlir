// expect: no-agree
// why: an attribute of an unknown op changes from "add" to "sub"
func.func @f(%a: memref<4xf32>) {
  "npu.run"(%a) {kind = "add"} : (memref<4xf32>) -> ()
  return
}
// -----
func.func @f(%a: memref<4xf32>) {
  "npu.run"(%a) {kind = "sub"} : (memref<4xf32>) -> ()
  return
}
