// Right: with vscale 2, prints 8, ( 1, 1, 1, 1, 1, 1, 1, 1 ), ( 0, 1, 2, 3, 9, 9, 6, 7 ), ( 9, 9, 6, 7 ) and 6.
func.func @main() {
  %four = arith.constant 4 : index
  %vscale = vector.vscale
  %lanes = arith.muli %vscale, %four : index
  vector.print %lanes : index
  %all = vector.constant_mask [4] : vector<[4]xi1>
  vector.print %all : vector<[4]xi1>
  %step = vector.step : vector<[4]xindex>
  %nines = arith.constant dense<9> : vector<2xindex>
  %with = vector.scalable.insert %nines, %step[4] : vector<2xindex> into vector<[4]xindex>
  vector.print %with : vector<[4]xindex>
  %half = vector.scalable.extract %with[2] : vector<[2]xindex> from vector<[4]xindex>
  vector.print %half : vector<[2]xindex>
  %least = vector.reduction <minui>, %half : vector<[2]xindex> into index
  vector.print %least : index
  return
}
