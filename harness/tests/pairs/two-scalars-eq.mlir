// expect: miscompile
// why: wrong only for mode == 3 and kind == 7
func.func @f(%mode: i32, %kind: i32, %x: f32) -> f32 {
  %c3 = arith.constant 3 : i32
  %c7 = arith.constant 7 : i32
  %a = arith.cmpi eq, %mode, %c3 : i32
  %b = arith.cmpi eq, %kind, %c7 : i32
  %d = arith.andi %a, %b : i1
  %r = scf.if %d -> f32 {
    %y = arith.addf %x, %x : f32
    scf.yield %y : f32
  } else {
    scf.yield %x : f32
  }
  return %r : f32
}
// -----
func.func @f(%mode: i32, %kind: i32, %x: f32) -> f32 {
  %c3 = arith.constant 3 : i32
  %c7 = arith.constant 7 : i32
  %a = arith.cmpi eq, %mode, %c3 : i32
  %b = arith.cmpi eq, %kind, %c7 : i32
  %d = arith.andi %a, %b : i1
  %r = scf.if %d -> f32 {
    %y = arith.mulf %x, %x : f32
    scf.yield %y : f32
  } else {
    scf.yield %x : f32
  }
  return %r : f32
}
