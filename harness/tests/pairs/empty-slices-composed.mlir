// expect: agree
// why: two slices are one, though an empty one at the end of the first then starts past the end
func.func @f(%t: tensor<7xf32>, %start: index, %size: index) -> tensor<?xf32> {
  %even = tensor.extract_slice %t[0] [4] [2] : tensor<7xf32> to tensor<4xf32>
  %part = tensor.extract_slice %even[%start] [%size] [1] : tensor<4xf32> to tensor<?xf32>
  return %part : tensor<?xf32>
}

// -----
func.func @f(%t: tensor<7xf32>, %start: index, %size: index) -> tensor<?xf32> {
  %first = arith.addi %start, %start : index
  %part = tensor.extract_slice %t[%first] [%size] [2] : tensor<7xf32> to tensor<?xf32>
  return %part : tensor<?xf32>
}
