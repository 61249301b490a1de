// expect: no-agree
// why: the source leaves the order open only in its other loop
func.func private @g(index)
func.func @f(%x: index) {
  affine.parallel (%i) = (0) to (2) {
    func.call @g(%x) : (index) -> ()
  }
  affine.for %i = 0 to 2 {
    func.call @g(%i) : (index) -> ()
  }
  return
}

// -----
func.func private @g(index)
func.func @f(%x: index) {
  affine.parallel (%i) = (0) to (2) {
    func.call @g(%x) : (index) -> ()
  }
  affine.parallel (%i) = (0) to (2) {
    func.call @g(%i) : (index) -> ()
  }
  return
}

