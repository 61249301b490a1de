// expect: miscompile
// why: wrong only where one call returns 0 and the next -11
func.func private @open() -> i32
func.func private @read() -> i32
func.func @f() -> i1 {
  %zero = arith.constant 0 : i32
  %again = arith.constant -11 : i32
  %opened = func.call @open() : () -> i32
  %is_open = arith.cmpi eq, %opened, %zero : i32
  %retry = scf.if %is_open -> i1 {
    %count = func.call @read() : () -> i32
    %is_again = arith.cmpi eq, %count, %again : i32
    scf.yield %is_again : i1
  } else {
    scf.yield %is_open : i1
  }
  return %retry : i1
}
// -----
func.func private @open() -> i32
func.func private @read() -> i32
func.func @f() -> i1 {
  %zero = arith.constant 0 : i32
  %again = arith.constant -11 : i32
  %opened = func.call @open() : () -> i32
  %is_open = arith.cmpi eq, %opened, %zero : i32
  %retry = scf.if %is_open -> i1 {
    %count = func.call @read() : () -> i32
    %is_again = arith.cmpi eq, %zero, %again : i32
    scf.yield %is_again : i1
  } else {
    scf.yield %is_open : i1
  }
  return %retry : i1
}
