// cause: The folder of vector.bitcast asks for the width of index.
// pipeline: builtin.module(func.func(canonicalize))
// mlir-22: crash
// mlir-19: correct
func.func @kernel() -> vector<2xi64> {
  %sevens = arith.constant dense<7> : vector<2xindex>
  %bits = vector.bitcast %sevens : vector<2xindex> to vector<2xi64>
  return %bits : vector<2xi64>
}
