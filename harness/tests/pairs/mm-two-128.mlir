// expect: miscompile
// why: a matmul tiled by 128 skips one k in tiles where ii > 0 and kk > 0; shown by --arg 0=130x130:positive --arg 1=130x2:positive --arg 2=130x2:positive
func.func @f(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %M = memref.dim %a, %c0 : memref<?x?xf32>
  %K = memref.dim %a, %c1 : memref<?x?xf32>
  %N = memref.dim %b, %c1 : memref<?x?xf32>
  affine.for %i = 0 to %M {
  affine.for %j = 0 to %N {
  affine.for %k = 0 to %K {
    %x = affine.load %a[%i, %k] : memref<?x?xf32>
    %y = affine.load %b[%k, %j] : memref<?x?xf32>
    %z = affine.load %c[%i, %j] : memref<?x?xf32>
    %m = arith.mulf %x, %y : f32
    %s = arith.addf %z, %m : f32
    affine.store %s, %c[%i, %j] : memref<?x?xf32>
  }}}
  return
}
// -----
func.func @f(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %M = memref.dim %a, %c0 : memref<?x?xf32>
  %K = memref.dim %a, %c1 : memref<?x?xf32>
  %N = memref.dim %b, %c1 : memref<?x?xf32>
  affine.for %ii = 0 to %M step 128 {
  affine.for %jj = 0 to %N step 128 {
  affine.for %kk = 0 to %K step 128 {
  affine.for %i = affine_map<(d) -> (d)>(%ii) to min affine_map<(d)[s] -> (d + 128, s)>(%ii)[%M] {
  affine.for %j = affine_map<(d) -> (d)>(%jj) to min affine_map<(d)[s] -> (d + 128, s)>(%jj)[%N] {
  affine.for %k = max affine_map<(d, e) -> (d, d + (d ceildiv (1000000007)) + (e ceildiv 1000000007) - 1)>(%kk, %ii) to min affine_map<(d)[s] -> (d + 128, s)>(%kk)[%K] {
    %x = affine.load %a[%i, %k] : memref<?x?xf32>
    %y = affine.load %b[%k, %j] : memref<?x?xf32>
    %z = affine.load %c[%i, %j] : memref<?x?xf32>
    %m = arith.mulf %x, %y : f32
    %s = arith.addf %z, %m : f32
    affine.store %s, %c[%i, %j] : memref<?x?xf32>
  }}}}}}
  return
}
