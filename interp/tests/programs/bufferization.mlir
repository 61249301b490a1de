// The ops of `bufferization`, and casts that cancel.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %i32 = arith.constant -1 : i32
  %yes = arith.constant true
  %no = arith.constant false
  %constant = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %copy = bufferization.alloc_tensor() copy(%constant) : tensor<3xi32>
  %changed = tensor.insert %i32 into %copy[%c1] : tensor<3xi32>
  %fresh = bufferization.alloc_tensor() : tensor<3xi32>
  %placed = bufferization.materialize_in_destination %changed in %fresh : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %v1 = vector.transfer_read %placed[%c0], %i32 : tensor<3xi32>, vector<3xi32>
  vector.print %v1 : vector<3xi32>
  bufferization.dealloc_tensor %placed : tensor<3xi32>

  %a = memref.alloc() : memref<3xi32>
  bufferization.materialize_in_destination %constant in writable %a : (tensor<3xi32>, memref<3xi32>) -> ()
  %read = bufferization.to_tensor %a restrict : memref<3xi32> to tensor<3xi32>
  %updated = tensor.insert %i32 into %read[%c2] : tensor<3xi32>
  %b = bufferization.to_buffer %updated read_only : tensor<3xi32> to memref<3xi32>
  %v2 = vector.transfer_read %a[%c0], %i32 : memref<3xi32>, vector<3xi32>
  vector.print %v2 : vector<3xi32>
  %v3 = vector.transfer_read %b[%c0], %i32 : memref<3xi32>, vector<3xi32>
  vector.print %v3 : vector<3xi32>

  %c = memref.alloc() : memref<3xi32>
  %d = memref.alloc() : memref<3xi32>
  %owned:2 = bufferization.dealloc (%c, %d, %d : memref<3xi32>, memref<3xi32>, memref<3xi32>) if (%yes, %no, %yes)
    retain (%a, %d : memref<3xi32>, memref<3xi32>)
  vector.print %owned#0 : i1
  vector.print %owned#1 : i1

  %there = builtin.unrealized_conversion_cast %c3 : index to i16
  %back = builtin.unrealized_conversion_cast %there : i16 to index
  vector.print %back : index
  return
}
