// The complex dialect.
func.func @show(%z: complex<f64>) {
  %re = complex.re %z : complex<f64>
  %im = complex.im %z : complex<f64>
  %both = vector.from_elements %re, %im : vector<2xf64>
  vector.print %both : vector<2xf64>
  return
}

func.func @all(%z: complex<f64>, %w: complex<f64>) {
  %abs = complex.abs %z : complex<f64>
  vector.print %abs : f64
  %angle = complex.angle %z : complex<f64>
  vector.print %angle : f64
  %eq = complex.eq %z, %w : complex<f64>
  vector.print %eq : i1
  %neq = complex.neq %z, %w : complex<f64>
  vector.print %neq : i1
  %neg = complex.neg %z : complex<f64>
  call @show(%neg) : (complex<f64>) -> ()
  %conj = complex.conj %z : complex<f64>
  call @show(%conj) : (complex<f64>) -> ()
  %sign = complex.sign %z : complex<f64>
  call @show(%sign) : (complex<f64>) -> ()
  %sqrt = complex.sqrt %z : complex<f64>
  call @show(%sqrt) : (complex<f64>) -> ()
  %rsqrt = complex.rsqrt %z : complex<f64>
  call @show(%rsqrt) : (complex<f64>) -> ()
  %exp = complex.exp %z : complex<f64>
  call @show(%exp) : (complex<f64>) -> ()
  %expm1 = complex.expm1 %z : complex<f64>
  call @show(%expm1) : (complex<f64>) -> ()
  %log = complex.log %z : complex<f64>
  call @show(%log) : (complex<f64>) -> ()
  %log1p = complex.log1p %z : complex<f64>
  call @show(%log1p) : (complex<f64>) -> ()
  %sin = complex.sin %z : complex<f64>
  call @show(%sin) : (complex<f64>) -> ()
  %cos = complex.cos %z : complex<f64>
  call @show(%cos) : (complex<f64>) -> ()
  %tan = complex.tan %z : complex<f64>
  call @show(%tan) : (complex<f64>) -> ()
  %tanh = complex.tanh %z : complex<f64>
  call @show(%tanh) : (complex<f64>) -> ()
  %add = complex.add %z, %w : complex<f64>
  call @show(%add) : (complex<f64>) -> ()
  %sub = complex.sub %z, %w : complex<f64>
  call @show(%sub) : (complex<f64>) -> ()
  %mul = complex.mul %z, %w : complex<f64>
  call @show(%mul) : (complex<f64>) -> ()
  %div = complex.div %z, %w : complex<f64>
  call @show(%div) : (complex<f64>) -> ()
  %pow = complex.pow %z, %w : complex<f64>
  call @show(%pow) : (complex<f64>) -> ()
  %atan2 = complex.atan2 %z, %w : complex<f64>
  call @show(%atan2) : (complex<f64>) -> ()
  %three = arith.constant -3 : i32
  %powi = complex.powi %z, %three : complex<f64>, i32
  call @show(%powi) : (complex<f64>) -> ()
  return
}

func.func @main() {
  %a = complex.constant [1.5, -2.25] : complex<f64>
  %b = complex.constant [-0.125, 0.3] : complex<f64>
  %c = complex.constant [-3.0, -0.5] : complex<f64>
  call @all(%a, %b) : (complex<f64>, complex<f64>) -> ()
  call @all(%b, %c) : (complex<f64>, complex<f64>) -> ()
  call @all(%c, %c) : (complex<f64>, complex<f64>) -> ()

  %x = arith.constant 1.0 : f32
  %y = arith.constant -2.0 : f32
  %z = complex.create %x, %y : complex<f32>
  %cell = memref.alloca() : memref<complex<f32>>
  memref.store %z, %cell[] : memref<complex<f32>>
  %back = memref.load %cell[] : memref<complex<f32>>
  %root = complex.sqrt %back : complex<f32>
  %im = complex.im %root : complex<f32>
  vector.print %im : f32
  return
}
