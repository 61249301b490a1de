// A 3x3 convolution over an input that is padded with one ring of zeros.
func.func @convolve(%image: tensor<1x5x5x2xf32>, %weights: tensor<3x3x3x2xf32>, %bias: tensor<3xf32>) -> tensor<1x5x5x3xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %out = tosa.conv2d %image, %weights, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
    : (tensor<1x5x5x2xf32>, tensor<3x3x3x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x5x3xf32>
  return %out : tensor<1x5x5x3xf32>
}
