#ifndef POSTFUSE_TOSPIRV_GENERATORS_EPILOGUE_H
#define POSTFUSE_TOSPIRV_GENERATORS_EPILOGUE_H

#include "ToSPIRV/Emitter/Emitter.h"
#include "ToSPIRV/Emitter/Words.h"
#include "ToSPIRV/Generators/ContractionSpace.h"

namespace postfuse::shader {

/// The sum along the depth of each row of the source, or each column of the
/// weights, of one workgroup's tile.
class LineSums {
public:
  /// Has a barrier.
  LineSums(Shader &shader, unsigned lines);

  void add(const Value &line, const Value &amount) const {
    words.word(line).update("AtomicIAdd", amount);
  }
  Value get(const Value &line) const { return words.word(line).load(); }

private:
  SharedWords words;
};

/// Runs a contraction's program and stores on sums of products, which a shader
/// puts in shared memory one slice of rows at a time. If the depth is split, it
/// saves the sums of its part, and adds up those of all parts in the final
/// round.
class Epilogue {
public:
  /// If `flipped[side]`, the products were taken of that factor minus 128.
  Epilogue(const Space &space, const Part &part, unsigned rows,
           unsigned columns, std::array<bool, 2> flipped = {});

  /// Where the shader has to add up the factor on `side`, or null if it need
  /// not.
  const LineSums *sums(ProductDimension side) const {
    return lineSums[side] ? &*lineSums[side] : nullptr;
  }

  /// Whether a slice is laid out by rows, which it is unless the main store is
  /// contiguous along them.
  bool byRows() const { return along == Column; }
  /// The words from one row, or else column, of a slice to the next.
  unsigned pitch(unsigned sliceRows) const;
  unsigned layerWords(unsigned sliceRows) const;
  unsigned sliceWords(unsigned sliceRows) const {
    return layers * layerWords(sliceRows);
  }
  /// The rows of the largest slice that fits in `words`, or else `leastRows`.
  unsigned sliceWithin(unsigned words, unsigned leastRows) const;
  /// The word of a slice that holds a sum.
  Value offsetOf(const Value &row, const Value &column,
                 unsigned sliceRows) const;

  /// For each slice of the tile at `corner`, has `deposit` write the slice with
  /// a given number to `shared`, and finishes it. `depthTaken` is the count of
  /// products in each sum, padding included. In a round that does not walk the
  /// depth, it and the sums are 0.
  void run(const Point &corner, const SharedWords &shared, unsigned sliceRows,
           const Value &depthTaken,
           const std::function<void(unsigned)> &deposit) const;

  /// A slice is the sum of so many layers, which follow each other.
  unsigned layers = 1;
  /// If set, gives what is added for a sum that a part saved, from that sum,
  /// the number of the part, and the row in the tile.
  using Adjustment =
      std::function<Value(const Value &, const Value &, const Value &)>;
  Adjustment adjustSaved;

private:
  /// Adds up the layers of `count` sums from `offset` on.
  Values readSums(const SharedWords &shared, const Value &offset,
                  unsigned count, unsigned sliceRows) const;
  Value supply(Primitive primitive, const Value &sum, const Value &row,
               const Value &column, const Value &depthTaken) const;
  // `words` has the place of each run in a part's scratch memory.
  void save(const Results &sums, const Values &words) const;
  void addSaved(Results &sums, const Values &words,
                const Values &rowOfLane) const;
  /// Calls `visit` with each access that moves `sums`: their place in the
  /// scratch memory of part `number`, and the lanes that lie there.
  template <typename Sums>
  void forEachPiece(Sums &sums, const Values &words, const Value &number,
                    auto visit) const;

  const Space &space;
  const Part &part;
  Emitter emitter;
  unsigned rows;
  unsigned columns;
  std::array<bool, 2> flipped;
  ProductDimension along = Column;
  std::array<std::optional<LineSums>, 2> lineSums;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_EPILOGUE_H
