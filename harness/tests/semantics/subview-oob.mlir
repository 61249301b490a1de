// Right: undefined behaviour (MemRefOps.td: "performing an out-of-bounds subview at runtime is undefined behavior").
memref.global "private" constant @g : memref<2x3xf32> = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]>
func.func @f(%o: index) {
  %c0 = arith.constant 0 : index
  %m = memref.get_global @g : memref<2x3xf32>
  %s = memref.subview %m[0, %o][1, 2][1, 1] : memref<2x3xf32> to memref<1x2xf32, strided<[3, 1], offset: ?>>
  %x = memref.load %s[%c0, %c0] : memref<1x2xf32, strided<[3, 1], offset: ?>>
  vector.print %x : f32
  return
}
func.func @main() {
  %o = arith.constant 4 : index
  call @f(%o) : (index) -> ()
  return
}
