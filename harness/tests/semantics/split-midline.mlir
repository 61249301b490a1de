// Right: with --split-input-file, two valid parts (mlir-opt 19 and 22 split in mid-line).
func.func private @a() // -----
func.func private @a()
