// cause: A shift is narrowed to 32 bits although its amount can be 32 or more.
// report: https://github.com/llvm/llvm-project/issues/218191
// pipeline: builtin.module(func.func(arith-int-range-narrowing{int-bitwidths-supported=32}))
// mlir-22: miscompile
// mlir-19: n/a
// args: byte=200 raw=33
func.func @kernel(%byte: i8, %raw: i64) -> i64 {
  %cap = arith.constant 40 : i64
  %by = arith.minui %raw, %cap : i64
  %wide = arith.extui %byte : i8 to i64
  %r = arith.shrui %wide, %by : i64
  return %r : i64
}
