// Every op of `tensor` that MLIR can lower, and updates of tensors that something else still holds.

func.func private @set_first(%t: tensor<3xi32>, %x: i32) -> tensor<3xi32> {
  %c0 = arith.constant 0 : index
  %r = tensor.insert %x into %t[%c0] : tensor<3xi32>
  return %r : tensor<3xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %i32 = arith.constant -1 : i32
  %seven = arith.constant 7 : i32
  %a = tensor.generate %c3 {
  ^bb0(%i: index, %j: index):
    %ten = arith.constant 10 : index
    %tens = arith.muli %i, %ten : index
    %n = arith.addi %tens, %j : index
    %x = arith.index_cast %n : index to i32
    tensor.yield %x : i32
  } : tensor<?x4xi32>
  %m = tensor.cast %a : tensor<?x4xi32> to tensor<3x4xi32>
  %v1 = vector.transfer_read %m[%c0, %c0], %i32 : tensor<3x4xi32>, vector<3x4xi32>
  vector.print %v1 : vector<3x4xi32>
  %unranked = tensor.cast %a : tensor<?x4xi32> to tensor<*xi32>
  %rank = tensor.rank %unranked : tensor<*xi32>
  %dim = tensor.dim %a, %c0 : tensor<?x4xi32>
  %cell = tensor.extract %a[%c2, %c1] : tensor<?x4xi32>
  vector.print %rank : index
  vector.print %dim : index
  vector.print %cell : i32

  %corners = tensor.extract_slice %m[0, %c1] [2, 2] [2, %c2] : tensor<3x4xi32> to tensor<2x2xi32>
  %column = tensor.extract_slice %m[0, 2] [3, 1] [1, 1] : tensor<3x4xi32> to tensor<3xi32>
  %changed = tensor.insert %seven into %column[%c1] : tensor<3xi32>
  %put = tensor.insert_slice %changed into %m[1, 1] [1, 3] [1, 1] : tensor<3xi32> into tensor<3x4xi32>
  %v2 = vector.transfer_read %corners[%c0, %c0], %i32 : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %v2 : vector<2x2xi32>
  %v3 = vector.transfer_read %column[%c0], %i32 : tensor<3xi32>, vector<3xi32>
  vector.print %v3 : vector<3xi32>
  %v4 = vector.transfer_read %put[%c0, %c0], %i32 : tensor<3x4xi32>, vector<3x4xi32>
  vector.print %v4 : vector<3x4xi32>

  %flat = tensor.collapse_shape %corners [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %cube = tensor.expand_shape %m [[0], [1, 2]] output_shape [3, 2, 2] : tensor<3x4xi32> into tensor<3x2x2xi32>
  %sizes = arith.constant dense<[2, 6]> : tensor<2xi32>
  %wide = tensor.reshape %put(%sizes) : (tensor<3x4xi32>, tensor<2xi32>) -> tensor<2x6xi32>
  %v5 = vector.transfer_read %flat[%c0], %i32 : tensor<4xi32>, vector<4xi32>
  vector.print %v5 : vector<4xi32>
  %v6 = vector.transfer_read %cube[%c0, %c0, %c0], %i32 : tensor<3x2x2xi32>, vector<3x2x2xi32>
  vector.print %v6 : vector<3x2x2xi32>
  %v7 = vector.transfer_read %wide[%c0, %c0], %i32 : tensor<2x6xi32>, vector<2x6xi32>
  vector.print %v7 : vector<2x6xi32>

  %padded = tensor.pad %corners low[1, 0] high[0, 2] {
  ^bb0(%i: index, %j: index):
    %n = arith.subi %i, %j : index
    %x = arith.index_cast %n : index to i32
    tensor.yield %x : i32
  } : tensor<2x2xi32> to tensor<3x4xi32>
  %sevens = tensor.splat %seven : tensor<2x1xi32>
  %listed = tensor.from_elements %cell, %seven, %i32, %cell : tensor<2x2xi32>
  %joined = tensor.concat dim(1) %corners, %sevens, %listed
    : (tensor<2x2xi32>, tensor<2x1xi32>, tensor<2x2xi32>) -> tensor<2x5xi32>
  %v8 = vector.transfer_read %padded[%c0, %c0], %i32 : tensor<3x4xi32>, vector<3x4xi32>
  vector.print %v8 : vector<3x4xi32>
  %v9 = vector.transfer_read %joined[%c0, %c0], %i32 : tensor<2x5xi32>, vector<2x5xi32>
  vector.print %v9 : vector<2x5xi32>

  %less = arith.cmpi slt, %corners, %listed : tensor<2x2xi32>
  %product = arith.muli %corners, %listed : tensor<2x2xi32>
  %chosen = arith.select %less, %product, %corners : tensor<2x2xi1>, tensor<2x2xi32>
  %floats = arith.sitofp %chosen : tensor<2x2xi32> to tensor<2x2xf32>
  %roots = math.sqrt %floats : tensor<2x2xf32>
  %bits = arith.bitcast %roots : tensor<2x2xf32> to tensor<2x2xi32>
  %v10 = vector.transfer_read %bits[%c0, %c0], %i32 : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %v10 : vector<2x2xi32>

  // Each trip updates one tensor, reads the other, and swaps them.
  %swapped:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %column, %q = %column) -> (tensor<3xi32>, tensor<3xi32>) {
    %x = tensor.extract %q[%c0] : tensor<3xi32>
    %y = arith.addi %x, %seven : i32
    %is_middle = arith.cmpi eq, %i, %c1 : index
    %next = scf.if %is_middle -> tensor<3xi32> {
      %set = func.call @set_first(%p, %y) : (tensor<3xi32>, i32) -> tensor<3xi32>
      scf.yield %set : tensor<3xi32>
    } else {
      %set = tensor.insert %y into %p[%i] : tensor<3xi32>
      scf.yield %set : tensor<3xi32>
    }
    scf.yield %q, %next : tensor<3xi32>, tensor<3xi32>
  }
  %v11 = vector.transfer_read %swapped#0[%c0], %i32 : tensor<3xi32>, vector<3xi32>
  vector.print %v11 : vector<3xi32>
  %v12 = vector.transfer_read %swapped#1[%c0], %i32 : tensor<3xi32>, vector<3xi32>
  vector.print %v12 : vector<3xi32>

  %pair = arith.constant dense<[8, 9]> : vector<2xi32>
  %written = vector.transfer_write %pair, %m[%c2, %c3] : vector<2xi32>, tensor<3x4xi32>
  %rows = scf.forall (%i) in (2) shared_outs(%out = %written) -> tensor<3x4xi32> {
    %part = tensor.extract_slice %out[%i, 2] [1, 2] [1, 1] : tensor<3x4xi32> to tensor<2xi32>
    %twice = arith.addi %part, %part : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %twice into %out[%i, 2] [1, 2] [1, 1] : tensor<2xi32> into tensor<3x4xi32>
    }
  }
  %v13 = vector.transfer_read %rows[%c0, %c0], %i32 : tensor<3x4xi32>, vector<3x4xi32>
  vector.print %v13 : vector<3x4xi32>
  %v14 = vector.transfer_read %written[%c0, %c0], %i32 : tensor<3x4xi32>, vector<3x4xi32>
  vector.print %v14 : vector<3x4xi32>
  %v15 = vector.transfer_read %m[%c0, %c0], %i32 : tensor<3x4xi32>, vector<3x4xi32>
  vector.print %v15 : vector<3x4xi32>
  return
}
