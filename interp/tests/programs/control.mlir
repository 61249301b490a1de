// Loops, branches, calls and affine arithmetic.
func.func @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %is_small = arith.cmpi sle, %n, %one : i32
  cf.cond_br %is_small, ^done(%one : i32), ^recurse
^recurse:
  %less = arith.subi %n, %one : i32
  %rest = call @factorial(%less) : (i32) -> i32
  %product = arith.muli %n, %rest : i32
  cf.br ^done(%product : i32)
^done(%result: i32):
  return %result : i32
}

func.func @classify(%n: i32) -> i32 {
  %seven = arith.constant 7 : i32
  cf.switch %n : i32, [default: ^done(%n : i32), -1: ^done(%seven : i32), 2: ^square]
^square:
  %square = arith.muli %n, %n : i32
  cf.br ^done(%square : i32)
^done(%result: i32):
  return %result : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index

  affine.for %i = -7 to 8 step 3 {
    %mod = affine.apply affine_map<(i) -> (i mod 4)>(%i)
    %floor = affine.apply affine_map<(i)[n] -> (i floordiv n)>(%i)[%c3]
    %ceil = affine.apply affine_map<(i) -> ((2 * i - 1) ceildiv 5)>(%i)
    %least = affine.min affine_map<(i) -> (i, -i, 2)>(%i)
    %greatest = affine.max affine_map<(i) -> (i, 1 - i)>(%i)
    %x, %y, %z = affine.delinearize_index %i into (2, %c3) : index, index, index
    %linear = affine.linearize_index [%z, %i] by (3, 5) : index
    %guarded = affine.if affine_set<(i) : (i + 4 >= 0, i mod 2 == 0)>(%i) -> index {
      affine.yield %c1 : index
    } else {
      affine.yield %c0 : index
    }
    %all = vector.from_elements %mod, %floor, %ceil, %least, %greatest, %x, %y, %z, %linear, %guarded : vector<10xindex>
    %signed = arith.index_cast %all : vector<10xindex> to vector<10xi32>
    vector.print %signed : vector<10xi32>
  }

  %first, %second, %third = affine.for %i = max affine_map<()[n] -> (n, 0)>()[%c1] to min affine_map<()[n] -> (9, n + 1)>()[%c4]
      iter_args(%a = %c1, %b = %c2, %c = %c3) -> (index, index, index) {
    %sum = arith.addi %c, %i : index
    affine.yield %b, %sum, %a : index, index, index
  }
  %rotated = vector.from_elements %first, %second, %third : vector<3xindex>
  vector.print %rotated : vector<3xindex>
  %untouched = affine.for %i = 3 to 3 iter_args(%a = %c4) -> index {
    affine.yield %i : index
  }
  vector.print %untouched : index

  %sum, %top = affine.parallel (%i, %j) = (0, 1) to (3, min(6, symbol(%c4) * 2)) step (1, 2) reduce ("addi", "maximumf") -> (i64, f32) {
    %product = arith.muli %i, %j : index
    %wide = arith.index_cast %product : index to i64
    %float = arith.sitofp %wide : i64 to f32
    affine.yield %wide, %float : i64, f32
  }
  vector.print %sum : i64
  vector.print %top : f32
  %reduced = scf.parallel (%i, %j) = (%c0, %c1) to (%c4, %c4) step (%c3, %c1) init (%c2) -> index {
    %term = arith.addi %i, %j : index
    scf.reduce(%term : index) {
    ^bb0(%left: index, %right: index):
      %product = arith.muli %left, %right : index
      scf.reduce.return %product : index
    }
  }
  vector.print %reduced : index
  %squares = memref.alloca() : memref<4xindex>
  scf.forall (%i) in (%c4) {
    %square = arith.muli %i, %i : index
    memref.store %square, %squares[%i] : memref<4xindex>
  }
  %loaded = vector.load %squares[%c0] : memref<4xindex>, vector<4xindex>
  vector.print %loaded : vector<4xindex>

  %from = arith.constant -2 : i32
  %to = arith.constant 4 : i32
  %by = arith.constant 1 : i32
  %callee = func.constant @factorial : (i32) -> i32
  scf.for %i = %from to %to step %by : i32 {
    %class = func.call @classify(%i) : (i32) -> i32
    %factorial = func.call_indirect %callee(%class) : (i32) -> i32
    vector.print %factorial : i32
  }
  %low = arith.constant 100 : i8
  %high = arith.constant 200 : i8
  %stride = arith.constant 40 : i8
  scf.for unsigned %i = %low to %high step %stride : i8 {
    vector.print %i : i8
  }

  %previous, %last = scf.while (%a = %c1, %b = %c1) : (index, index) -> (index, index) {
    %limit = arith.constant 50 : index
    %goes_on = arith.cmpi ult, %b, %limit : index
    scf.condition(%goes_on) %b, %a : index, index
  } do {
  ^bb0(%b: index, %a: index):
    %next = arith.addi %a, %b : index
    scf.yield %b, %next : index, index
  }
  vector.print %previous : index
  vector.print %last : index
  scf.for %i = %c0 to %c4 step %c1 {
    %picked = scf.index_switch %i -> index
    case 2 {
      scf.yield %last : index
    }
    case 0 {
      %inner = scf.execute_region -> index {
        cf.br ^next(%c4 : index)
      ^next(%value: index):
        scf.yield %value : index
      }
      scf.yield %inner : index
    }
    default {
      scf.yield %i : index
    }
    %is_odd = arith.index_cast %picked : index to i1
    scf.if %is_odd {
      vector.print str "odd "
    }
    vector.print %picked : index
  }
  return
}
