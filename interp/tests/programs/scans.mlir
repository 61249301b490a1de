// Scans of vectors.

func.func @main() {
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %rows = arith.constant dense<[10, 20]> : vector<2xi32>
  %columns = arith.constant dense<[10, 20, 30]> : vector<3xi32>
  %0, %1 = vector.scan <add>, %a, %rows {inclusive = true, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  vector.print %0 : vector<2x3xi32>
  vector.print %1 : vector<2xi32>
  %2, %3 = vector.scan <add>, %a, %rows {inclusive = false, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  vector.print %2 : vector<2x3xi32>
  vector.print %3 : vector<2xi32>
  %4, %5 = vector.scan <mul>, %a, %columns {inclusive = false, reduction_dim = 0} : vector<2x3xi32>, vector<3xi32>
  vector.print %4 : vector<2x3xi32>
  vector.print %5 : vector<3xi32>
  return
}
