// expect: no-alarm
// why: partial sums start from +0, which shows for an accumulator of -0
module {
  func.func @f(%arg0: tensor<?x?xf16>, %arg1: tensor<?x?xf16>, %arg2: tensor<?x?xf16>) -> tensor<?x?xf16> {
    %0 = linalg.matmul ins(%arg0, %arg1 : tensor<?x?xf16>, tensor<?x?xf16>) outs(%arg2 : tensor<?x?xf16>) -> tensor<?x?xf16>
    return %0 : tensor<?x?xf16>
  }
}
// -----
module {
  func.func @f(%arg0: tensor<?x?xf16>, %arg1: tensor<?x?xf16>, %arg2: tensor<?x?xf16>) -> tensor<?x?xf16> {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf16>
    %c1 = arith.constant 1 : index
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?xf16>
    %c0_1 = arith.constant 0 : index
    %dim_2 = tensor.dim %arg1, %c0_1 : tensor<?x?xf16>
    %c1_3 = arith.constant 1 : index
    %dim_4 = tensor.dim %arg1, %c1_3 : tensor<?x?xf16>
    %c0_5 = arith.constant 0 : index
    %dim_6 = tensor.dim %arg2, %c0_5 : tensor<?x?xf16>
    %c1_7 = arith.constant 1 : index
    %dim_8 = tensor.dim %arg2, %c1_7 : tensor<?x?xf16>
    %0 = tensor.empty(%dim, %dim_4) : tensor<?x?x3xf16>
    %cst = arith.constant 0.000000e+00 : f16
    %1 = linalg.fill ins(%cst : f16) outs(%0 : tensor<?x?x3xf16>) -> tensor<?x?x3xf16>
    %c0_9 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %2 = scf.for %arg3 = %c0_9 to %dim_0 step %c3 iter_args(%arg4 = %1) -> (tensor<?x?x3xf16>) {
      %3 = affine.min affine_map<(d0)[s0] -> (-d0 + s0, 3)>(%arg3)[%dim_0]
      %4 = affine.apply affine_map<()[s0] -> (s0 - 1)>()[%dim]
      %5 = affine.apply affine_map<()[s0] -> (s0 - 1)>()[%dim_4]
      %6 = affine.apply affine_map<(d0) -> (d0 - 1)>(%3)
      %7 = affine.apply affine_map<()[s0] -> (s0 - 1)>()[%dim]
      %8 = affine.apply affine_map<(d0) -> (d0 - 1)>(%3)
      %9 = affine.apply affine_map<(d0) -> (d0 - 1)>(%3)
      %10 = affine.apply affine_map<()[s0] -> (s0 - 1)>()[%dim_4]
      %extracted_slice = tensor.extract_slice %arg0[0, %arg3] [%dim, %3] [1, 1] : tensor<?x?xf16> to tensor<?x?xf16>
      %extracted_slice_10 = tensor.extract_slice %arg1[%arg3, 0] [%3, %dim_4] [1, 1] : tensor<?x?xf16> to tensor<?x?xf16>
      %extracted_slice_11 = tensor.extract_slice %arg4[0, 0, 0] [%dim, %dim_4, %3] [1, 1, 1] : tensor<?x?x3xf16> to tensor<?x?x?xf16>
      %11 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice, %extracted_slice_10 : tensor<?x?xf16>, tensor<?x?xf16>) outs(%extracted_slice_11 : tensor<?x?x?xf16>) {
      ^bb0(%in: f16, %in_12: f16, %out: f16):
        %12 = arith.mulf %in, %in_12 : f16
        %13 = arith.addf %out, %12 : f16
        linalg.yield %13 : f16
      } -> tensor<?x?x?xf16>
      %inserted_slice = tensor.insert_slice %11 into %arg4[0, 0, 0] [%dim, %dim_4, %3] [1, 1, 1] : tensor<?x?x?xf16> into tensor<?x?x3xf16>
      scf.yield %inserted_slice : tensor<?x?x3xf16>
    }
    %reduced = linalg.reduce ins(%2 : tensor<?x?x3xf16>) outs(%arg2 : tensor<?x?xf16>) dimensions = [2] (%in: f16, %init: f16) {
      %3 = arith.addf %in, %init : f16
      linalg.yield %3 : f16
    }
    return %reduced : tensor<?x?xf16>
  }
}
