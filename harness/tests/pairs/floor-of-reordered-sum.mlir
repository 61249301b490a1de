// expect: no-alarm
// why: another order of the sum takes a cell across a step
module {
  func.func @f(%arg0: tensor<3x8xbf16>, %arg1: tensor<8x4xbf16>, %arg2: tensor<3x4xbf16>) -> tensor<3x4xbf16> {
    %0 = linalg.matmul ins(%arg0, %arg1 : tensor<3x8xbf16>, tensor<8x4xbf16>) outs(%arg2 : tensor<3x4xbf16>) -> tensor<3x4xbf16>
    %1 = math.floor %0 : tensor<3x4xbf16>
    return %1 : tensor<3x4xbf16>
  }
}
// -----
module {
  func.func @f(%arg0: tensor<3x8xbf16>, %arg1: tensor<8x4xbf16>, %arg2: tensor<3x4xbf16>) -> tensor<3x4xbf16> {
    %0 = tensor.empty() : tensor<3x4x3xbf16>
    %cst = arith.constant 0.000000e+00 : bf16
    %1 = linalg.fill ins(%cst : bf16) outs(%0 : tensor<3x4x3xbf16>) -> tensor<3x4x3xbf16>
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c3 = arith.constant 3 : index
    %2 = scf.for %arg3 = %c0 to %c8 step %c3 iter_args(%arg4 = %1) -> (tensor<3x4x3xbf16>) {
      %c8_0 = arith.constant 8 : index
      %4 = affine.min affine_map<(d0) -> (-d0 + 8, 3)>(%arg3)
      %5 = affine.apply affine_map<(d0) -> (d0 - 1)>(%4)
      %6 = affine.apply affine_map<(d0) -> (d0 - 1)>(%4)
      %7 = affine.apply affine_map<(d0) -> (d0 - 1)>(%4)
      %extracted_slice = tensor.extract_slice %arg0[0, %arg3] [3, %4] [1, 1] : tensor<3x8xbf16> to tensor<3x?xbf16>
      %extracted_slice_1 = tensor.extract_slice %arg1[%arg3, 0] [%4, 4] [1, 1] : tensor<8x4xbf16> to tensor<?x4xbf16>
      %extracted_slice_2 = tensor.extract_slice %arg4[0, 0, 0] [3, 4, %4] [1, 1, 1] : tensor<3x4x3xbf16> to tensor<3x4x?xbf16>
      %8 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice, %extracted_slice_1 : tensor<3x?xbf16>, tensor<?x4xbf16>) outs(%extracted_slice_2 : tensor<3x4x?xbf16>) {
      ^bb0(%in: bf16, %in_3: bf16, %out: bf16):
        %9 = arith.mulf %in, %in_3 : bf16
        %10 = arith.addf %out, %9 : bf16
        linalg.yield %10 : bf16
      } -> tensor<3x4x?xbf16>
      %inserted_slice = tensor.insert_slice %8 into %arg4[0, 0, 0] [3, 4, %4] [1, 1, 1] : tensor<3x4x?xbf16> into tensor<3x4x3xbf16>
      scf.yield %inserted_slice : tensor<3x4x3xbf16>
    }
    %reduced = linalg.reduce ins(%2 : tensor<3x4x3xbf16>) outs(%arg2 : tensor<3x4xbf16>) dimensions = [2] (%in: bf16, %init: bf16) {
      %4 = arith.addf %in, %init : bf16
      linalg.yield %4 : bf16
    }
    %3 = math.floor %reduced : tensor<3x4xbf16>
    return %3 : tensor<3x4xbf16>
  }
}
