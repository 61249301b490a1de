// expect: agree
// why: a gather's offsets go on from row to row of a tensor
module {
  func.func @f(%arg0: tensor<?x4xf32>, %arg1: tensor<?xi32>, %arg2: tensor<?x4xf32>) -> tensor<?x4xf32> {
    %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<?xi32>) outs(%arg2 : tensor<?x4xf32>) {
    ^bb0(%in: i32, %out: f32):
      %1 = linalg.index 1 : index
      %2 = arith.index_cast %in : i32 to index
      %extracted = tensor.extract %arg0[%2, %1] : tensor<?x4xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x4xf32>
    return %0 : tensor<?x4xf32>
  }
}
// -----
module {
  func.func @f(%arg0: tensor<?x4xf32>, %arg1: tensor<?xi32>, %arg2: tensor<?x4xf32>) -> tensor<?x4xf32> {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg1, %c0 : tensor<?xi32>
    %c0_0 = arith.constant 0 : index
    %dim_1 = tensor.dim %arg2, %c0_0 : tensor<?x4xf32>
    %c0_2 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %0 = scf.for %arg3 = %c0_2 to %dim step %c2 iter_args(%arg4 = %arg2) -> (tensor<?x4xf32>) {
      %1 = affine.min affine_map<(d0)[s0] -> (-d0 + s0, 2)>(%arg3)[%dim]
      %2 = affine.apply affine_map<(d0) -> (d0 - 1)>(%1)
      %3 = affine.apply affine_map<(d0) -> (d0 - 1)>(%1)
      %4 = affine.apply affine_map<(d0) -> (d0 - 1)>(%1)
      %extracted_slice = tensor.extract_slice %arg1[%arg3] [%1] [1] : tensor<?xi32> to tensor<?xi32>
      %extracted_slice_3 = tensor.extract_slice %arg4[%arg3, 0] [%1, 4] [1, 1] : tensor<?x4xf32> to tensor<?x4xf32>
      %c0_4 = arith.constant 0 : index
      %dim_5 = tensor.dim %extracted_slice, %c0_4 : tensor<?xi32>
      %c4 = arith.constant 4 : index
      %c0_6 = arith.constant 0 : index
      %5 = ub.poison : i32
      %6 = vector.create_mask %dim_5 : vector<2xi1>
      %7 = vector.mask %6 {
        %21 = vector.transfer_read %extracted_slice[%c0_6], %5 {in_bounds = [true, true], permutation_map = affine_map<(d0) -> (d0, 0)>} : tensor<?xi32>, vector<2x4xi32>
        vector.yield %21 : vector<2x4xi32>
      } : vector<2xi1> -> (vector<2x4xi32>)
      %8 = ub.poison : f32
      %9 = vector.create_mask %dim_5, %c4 : vector<2x4xi1>
      %10 = vector.mask %9 {
        %22 = vector.transfer_read %extracted_slice_3[%c0_6, %c0_6], %8 {in_bounds = [true, true]} : tensor<?x4xf32>, vector<2x4xf32>
        vector.yield %22 : vector<2x4xf32>
      } : vector<2x4xi1> -> (vector<2x4xf32>)
      %11 = vector.step : vector<4xindex>
      %12 = arith.index_cast %7 : vector<2x4xi32> to vector<2x4xindex>
      %cst = arith.constant dense<true> : vector<2x4xi1>
      %cst_7 = arith.constant dense<0.000000e+00> : vector<2x4xf32>
      %c0_8 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %dim_9 = tensor.dim %arg0, %c1 : tensor<?x4xf32>
      %13 = vector.broadcast %dim_9 : index to vector<2x4xindex>
      %14 = arith.muli %12, %13 : vector<2x4xindex>
      %15 = vector.broadcast %11 : vector<4xindex> to vector<2x4xindex>
      %16 = arith.addi %15, %14 : vector<2x4xindex>
      %17 = vector.mask %9 {
        %23 = vector.gather %arg0[%c0_8, %c0_8] [%16], %cst, %cst_7 : tensor<?x4xf32>, vector<2x4xindex>, vector<2x4xi1>, vector<2x4xf32> into vector<2x4xf32>
        vector.yield %23 : vector<2x4xf32>
      } : vector<2x4xi1> -> (vector<2x4xf32>)
      %c0_10 = arith.constant 0 : index
      %18 = vector.mask %9 {
        %24 = vector.transfer_write %17, %extracted_slice_3[%c0_10, %c0_10] {in_bounds = [true, true]} : vector<2x4xf32>, tensor<?x4xf32>
        vector.yield %24 : tensor<?x4xf32>
      } : vector<2x4xi1> -> (tensor<?x4xf32>)
      %19 = affine.apply affine_map<(d0) -> (d0 - 1)>(%1)
      %20 = affine.apply affine_map<(d0) -> (d0 - 1)>(%1)
      %inserted_slice = tensor.insert_slice %18 into %arg4[%arg3, 0] [%1, 4] [1, 1] : tensor<?x4xf32> into tensor<?x4xf32>
      scf.yield %inserted_slice : tensor<?x4xf32>
    }
    return %0 : tensor<?x4xf32>
  }
}
