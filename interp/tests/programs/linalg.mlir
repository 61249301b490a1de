// Structured ops on tensors and buffers, and the other ops of `linalg`.

func.func private @count(%t: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%t : tensor<?xi32>) {
  ^bb0(%old: i32):
    %i = linalg.index 0 : index
    %x = arith.index_cast %i : index to i32
    linalg.yield %x : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %i32 = arith.constant -1 : i32
  %f32 = arith.constant 0.0 : f32
  %length = arith.constant 120 : index
  %empty = tensor.empty(%length) : tensor<?xi32>
  %dynamic = call @count(%empty) : (tensor<?xi32>) -> tensor<?xi32>
  %counted = tensor.cast %dynamic : tensor<?xi32> to tensor<120xi32>
  %long = tensor.expand_shape %counted [[0, 1]] output_shape [3, 40] : tensor<120xi32> into tensor<3x40xi32>
  %tall = tensor.empty() : tensor<40x3xi32>
  %turned = linalg.transpose ins(%long : tensor<3x40xi32>) outs(%tall : tensor<40x3xi32>) permutation = [1, 0]
  %square = tensor.empty() : tensor<3x3xi32>
  %start = linalg.fill ins(%i32 : i32) outs(%square : tensor<3x3xi32>) -> tensor<3x3xi32>
  %m = linalg.matmul ins(%long, %turned : tensor<3x40xi32>, tensor<40x3xi32>) outs(%start : tensor<3x3xi32>) -> tensor<3x3xi32>
  %v1 = vector.transfer_read %m[%c0, %c0], %i32 : tensor<3x3xi32>, vector<3x3xi32>
  vector.print %v1 : vector<3x3xi32>
  %v2 = vector.transfer_read %start[%c0, %c0], %i32 : tensor<3x3xi32>, vector<3x3xi32>
  vector.print %v2 : vector<3x3xi32>

  // An output that is also an input, read in another order, and an output of which only a part is written.
  %both:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (2 - j, i)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%m : tensor<3x3xi32>) outs(%m, %start : tensor<3x3xi32>, tensor<3x3xi32>) {
  ^bb0(%x: i32, %old: i32, %diagonal: i32):
    %difference = arith.subi %x, %old : i32
    %sum = arith.addi %x, %diagonal : i32
    linalg.yield %difference, %sum : i32, i32
  } -> (tensor<3x3xi32>, tensor<3x3xi32>)
  %v3 = vector.transfer_read %both#0[%c0, %c0], %i32 : tensor<3x3xi32>, vector<3x3xi32>
  vector.print %v3 : vector<3x3xi32>
  %v4 = vector.transfer_read %both#1[%c0, %c0], %i32 : tensor<3x3xi32>, vector<3x3xi32>
  vector.print %v4 : vector<3x3xi32>

  %three = arith.constant dense<[5, -6, 7]> : tensor<3xi32>
  %sums = linalg.reduce { arith.addi } ins(%long : tensor<3x40xi32>) outs(%three : tensor<3xi32>) dimensions = [1]
  %spread = linalg.broadcast ins(%sums : tensor<3xi32>) outs(%square : tensor<3x3xi32>) dimensions = [0]
  %mapped = linalg.map { arith.xori } ins(%spread, %both#1 : tensor<3x3xi32>, tensor<3x3xi32>) outs(%square : tensor<3x3xi32>)
  %least = linalg.elementwise kind = #linalg.elementwise_kind<min_signed>
    ins(%mapped, %both#0 : tensor<3x3xi32>, tensor<3x3xi32>) outs(%square : tensor<3x3xi32>) -> tensor<3x3xi32>
  %contracted = linalg.contract
    indexing_maps = [affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>]
    ins(%least, %three : tensor<3x3xi32>, tensor<3xi32>) outs(%three : tensor<3xi32>) -> tensor<3xi32>
  %v5 = vector.transfer_read %contracted[%c0], %i32 : tensor<3xi32>, vector<3xi32>
  vector.print %v5 : vector<3xi32>

  %image = tensor.expand_shape %counted [[0, 1, 2, 3]] output_shape [1, 6, 10, 2] : tensor<120xi32> into tensor<1x6x10x2xi32>
  %filter = arith.constant dense<[[[[1], [-2]], [[3], [4]]], [[[-5], [6]], [[7], [-8]]]]> : tensor<2x2x2x1xi8>
  %zeros = arith.constant dense<0> : tensor<1x2x3x1xi32>
  %convolved = linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 3]> : tensor<2xi64>, dilations = dense<[3, 2]> : tensor<2xi64>}
    ins(%image, %filter : tensor<1x6x10x2xi32>, tensor<2x2x2x1xi8>) outs(%zeros : tensor<1x2x3x1xi32>) -> tensor<1x2x3x1xi32>
  %window = tensor.empty() : tensor<3x4xi32>
  %floor = arith.constant dense<50> : tensor<1x2x2x2xi32>
  %pooled = linalg.pooling_nhwc_max {strides = dense<3> : tensor<2xi64>}
    ins(%image, %window : tensor<1x6x10x2xi32>, tensor<3x4xi32>) outs(%floor : tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32>
  %v6 = vector.transfer_read %convolved[%c0, %c0, %c0, %c0], %i32 : tensor<1x2x3x1xi32>, vector<1x2x3x1xi32>
  vector.print %v6 : vector<1x2x3x1xi32>
  %v7 = vector.transfer_read %pooled[%c0, %c0, %c0, %c0], %i32 : tensor<1x2x2x2xi32>, vector<1x2x2x2xi32>
  vector.print %v7 : vector<1x2x2x2xi32>

  %buffer = memref.alloc() : memref<3xi32>
  %total = memref.alloc() : memref<i32>
  linalg.fill ins(%i32 : i32) outs(%buffer : memref<3xi32>)
  linalg.fill ins(%i32 : i32) outs(%total : memref<i32>)
  linalg.add ins(%buffer, %buffer : memref<3xi32>, memref<3xi32>) outs(%buffer : memref<3xi32>)
  linalg.dot ins(%buffer, %buffer : memref<3xi32>, memref<3xi32>) outs(%total : memref<i32>)
  %dot = memref.load %total[] : memref<i32>
  vector.print %dot : i32

  %plain = tensor.extract_slice %long[0, 0] [3, 5] [1, 1] : tensor<3x40xi32> to tensor<3x5xi32>
  %tiles = tensor.empty() : tensor<2x2x3x2xi32>
  %packed = linalg.pack %plain padding_value(%i32 : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2]
    into %tiles : tensor<3x5xi32> -> tensor<2x2x3x2xi32>
  %shape = tensor.empty() : tensor<5x4xi32>
  %unpacked = linalg.unpack %packed inner_dims_pos = [0, 1] inner_tiles = [3, 2] into %shape : tensor<2x2x3x2xi32> -> tensor<5x4xi32>
  %v8 = vector.transfer_read %packed[%c0, %c0, %c0, %c0], %i32 : tensor<2x2x3x2xi32>, vector<2x2x3x2xi32>
  vector.print %v8 : vector<2x2x3x2xi32>
  %v9 = vector.transfer_read %unpacked[%c0, %c0], %i32 : tensor<5x4xi32>, vector<5x4xi32>
  vector.print %v9 : vector<5x4xi32>

  %scores = arith.constant dense<[[1.0, 200.0, -3.0], [2.5, 199.0, -3.0]]> : tensor<2x3xf32>
  %shares = linalg.softmax dimension(0) ins(%scores : tensor<2x3xf32>) outs(%scores : tensor<2x3xf32>) -> tensor<2x3xf32>
  %v10 = vector.transfer_read %shares[%c0, %c0], %f32 : tensor<2x3xf32>, vector<2x3xf32>
  vector.print %v10 : vector<2x3xf32>
  return
}
