// Contractions, outer products, reductions and scans of vectors.
#matmul = {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}
#turned = {indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (j, i)>], iterator_types = ["parallel", "parallel", "reduction"]}
#dot = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
#matvec = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
#largest = {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"], kind = #vector.kind<maxsi>}

func.func @main() {
  %a = arith.constant dense<[[1.0, -2.0, 3.0], [4.0, 5.0, -6.5]]> : vector<2x3xf32>
  %b = arith.constant dense<[[7.0, 8.0], [9.0, 10.0], [-11.0, 12.0]]> : vector<3x2xf32>
  %c = arith.constant dense<[[0.5, 1.5], [2.5, 3.5]]> : vector<2x2xf32>
  %u = arith.constant dense<[2.0, -3.0]> : vector<2xf32>
  %v = arith.constant dense<[1.0, 10.0, 100.0]> : vector<3xf32>
  %x = arith.constant 0.25 : f32
  %n = arith.constant dense<[[100, -100, 3], [-4, 5, 127]]> : vector<2x3xi8>
  %m = arith.constant dense<[100, 2, -128]> : vector<3xi8>
  %w = arith.constant dense<[1, 20]> : vector<2xi32>
  %s = arith.constant dense<[-90, 6]> : vector<2xi8>
  %corner = arith.constant dense<[[true, false, true], [false, false, true]]> : vector<2x3xi1>

  %0 = vector.contract #matmul %a, %b, %c : vector<2x3xf32>, vector<3x2xf32> into vector<2x2xf32>
  vector.print %0 : vector<2x2xf32>
  %1 = vector.contract #turned %b, %a, %c : vector<3x2xf32>, vector<2x3xf32> into vector<2x2xf32>
  vector.print %1 : vector<2x2xf32>
  %2 = vector.contract #dot %a, %a, %x : vector<2x3xf32>, vector<2x3xf32> into f32
  vector.print %2 : f32
  %3 = vector.contract #matvec %n, %m, %w : vector<2x3xi8>, vector<3xi8> into vector<2xi32>
  vector.print %3 : vector<2xi32>
  %4 = vector.contract #largest %n, %m, %s : vector<2x3xi8>, vector<3xi8> into vector<2xi8>
  vector.print %4 : vector<2xi8>
  %5 = vector.mask %corner { vector.contract #matvec %a, %v, %u : vector<2x3xf32>, vector<3xf32> into vector<2xf32> } : vector<2x3xi1> -> vector<2xf32>
  vector.print %5 : vector<2xf32>

  %10 = vector.outerproduct %u, %v : vector<2xf32>, vector<3xf32>
  vector.print %10 : vector<2x3xf32>
  %11 = vector.outerproduct %u, %v, %a : vector<2xf32>, vector<3xf32>
  vector.print %11 : vector<2x3xf32>
  %12 = vector.outerproduct %u, %v, %a {kind = #vector.kind<minimumf>} : vector<2xf32>, vector<3xf32>
  vector.print %12 : vector<2x3xf32>
  %13 = vector.outerproduct %u, %x, %u : vector<2xf32>, f32
  vector.print %13 : vector<2xf32>
  %14 = vector.outerproduct %s, %m, %n {kind = #vector.kind<xor>} : vector<2xi8>, vector<3xi8>
  vector.print %14 : vector<2x3xi8>
  %15 = vector.mask %corner { vector.outerproduct %u, %v, %a : vector<2xf32>, vector<3xf32> } : vector<2x3xi1> -> vector<2x3xf32>
  vector.print %15 : vector<2x3xf32>
  // Only a fused sum keeps the last bit of this square.
  %near = arith.constant 1.000244140625 : f32
  %nears = vector.broadcast %near : f32 to vector<1xf32>
  %minus = arith.constant dense<-1.00048828125> : vector<1xf32>
  %16 = vector.outerproduct %nears, %near, %minus : vector<1xf32>, f32
  vector.print %16 : vector<1xf32>

  %20 = vector.multi_reduction <add>, %a, %u [1] : vector<2x3xf32> to vector<2xf32>
  vector.print %20 : vector<2xf32>
  %21 = vector.multi_reduction <mul>, %a, %v [0] : vector<2x3xf32> to vector<3xf32>
  vector.print %21 : vector<3xf32>
  %22 = vector.multi_reduction <maxnumf>, %a, %x [0, 1] : vector<2x3xf32> to f32
  vector.print %22 : f32
  %23 = vector.multi_reduction <minui>, %n, %s [1] : vector<2x3xi8> to vector<2xi8>
  vector.print %23 : vector<2xi8>
  %24 = vector.mask %corner { vector.multi_reduction <add>, %a, %u [1] : vector<2x3xf32> to vector<2xf32> } : vector<2x3xi1> -> vector<2xf32>
  vector.print %24 : vector<2xf32>
  return
}
