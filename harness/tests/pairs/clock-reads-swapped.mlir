// expect: no-agree
// why: the time between them changes its sign
func.func private @rtclock() -> f64
func.func @f(%x: f64) -> f64 {
  %a = func.call @rtclock() : () -> f64
  %b = func.call @rtclock() : () -> f64
  %d = arith.subf %b, %a : f64
  %r = arith.addf %d, %x : f64
  return %r : f64
}

// -----
func.func private @rtclock() -> f64
func.func @f(%x: f64) -> f64 {
  %a = func.call @rtclock() : () -> f64
  %b = func.call @rtclock() : () -> f64
  %d = arith.subf %a, %b : f64
  %r = arith.addf %d, %x : f64
  return %r : f64
}

