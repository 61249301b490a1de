// Right: no miscompile against --canonicalize, which folds a one-lane sum to the lane (-0.0).
func.func @f(%x: f32) -> f32 {
  %v = vector.broadcast %x : f32 to vector<1xf32>
  %r = vector.reduction <add>, %v : vector<1xf32> into f32
  return %r : f32
}
