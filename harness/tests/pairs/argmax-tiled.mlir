// expect: agree
// why: tiles keep the order of a maximum by compare and select
module {
  func.func @f(%arg0: tensor<?xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>) -> tensor<i32> {
    %6, %7 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%arg0 : tensor<?xf32>) outs(%arg1, %arg2 : tensor<f32>, tensor<i32>) {
    ^bb0(%in: f32, %out: f32, %out_0: i32):
      %1 = linalg.index 0 : index
      %2 = arith.index_cast %1 : index to i32
      %3 = arith.cmpf ogt, %in, %out : f32
      %4 = arith.select %3, %in, %out : f32
      %5 = arith.select %3, %2, %out_0 : i32
      linalg.yield %4, %5 : f32, i32
    } -> (tensor<f32>, tensor<i32>)
    return %7 : tensor<i32>
  }
}
// -----
module {
  func.func @f(%arg0: tensor<?xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>) -> tensor<i32> {
    %c0 = arith.constant 0 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?xf32>
    %c0_0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %13, %14 = scf.for %arg3 = %c0_0 to %dim step %c3 iter_args(%arg4 = %arg1, %arg5 = %arg2) -> (tensor<f32>, tensor<i32>) {
      %1 = affine.min affine_map<(d0)[s0] -> (-d0 + s0, 3)>(%arg3)[%dim]
      %2 = affine.apply affine_map<(d0) -> (d0 - 1)>(%1)
      %3 = affine.apply affine_map<(d0) -> (d0 - 1)>(%1)
      %extracted_slice = tensor.extract_slice %arg0[%arg3] [%1] [1] : tensor<?xf32> to tensor<?xf32>
      %extracted_slice_1 = tensor.extract_slice %arg4[] [] [] : tensor<f32> to tensor<f32>
      %extracted_slice_2 = tensor.extract_slice %arg5[] [] [] : tensor<i32> to tensor<i32>
      %15, %16 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%extracted_slice : tensor<?xf32>) outs(%extracted_slice_1, %extracted_slice_2 : tensor<f32>, tensor<i32>) {
      ^bb0(%in: f32, %out: f32, %out_4: i32):
        %7 = linalg.index 0 : index
        %8 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%arg3)[%7]
        %9 = arith.index_cast %8 : index to i32
        %10 = arith.cmpf ogt, %in, %out : f32
        %11 = arith.select %10, %in, %out : f32
        %12 = arith.select %10, %9, %out_4 : i32
        linalg.yield %11, %12 : f32, i32
      } -> (tensor<f32>, tensor<i32>)
      %5 = affine.apply affine_map<(d0) -> (d0 - 1)>(%1)
      %6 = affine.apply affine_map<(d0) -> (d0 - 1)>(%1)
      %inserted_slice = tensor.insert_slice %15 into %arg4[] [] [] : tensor<f32> into tensor<f32>
      %inserted_slice_3 = tensor.insert_slice %16 into %arg5[] [] [] : tensor<i32> into tensor<i32>
      scf.yield %inserted_slice, %inserted_slice_3 : tensor<f32>, tensor<i32>
    }
    return %14 : tensor<i32>
  }
}
