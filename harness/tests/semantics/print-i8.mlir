// Right: the data line holds the one byte 0xE9, as mlir-runner prints.
func.func private @printMemrefI8(memref<*xi8>) attributes {llvm.emit_c_interface}
memref.global "private" @a : memref<1xi8> = dense<-23>
func.func @main() {
  %a = memref.get_global @a : memref<1xi8>
  %u = memref.cast %a : memref<1xi8> to memref<*xi8>
  call @printMemrefI8(%u) : (memref<*xi8>) -> ()
  return
}
