// A contraction whose time goes into reading the weights. Nothing is staged: an
// invocation takes one column and a share of the depth, reads its weights 16
// bytes at a time, and the workgroup adds up the shares at the end.

#ifndef POSTFUSE_TOSPIRV_GENERATORS_FEWROWS_H
#define POSTFUSE_TOSPIRV_GENERATORS_FEWROWS_H

#include "ToSPIRV/Generators/Epilogue.h"
#include "ToSPIRV/Generators/PackWeights.h"

namespace postfuse::shader {

/// What a workgroup takes of a panel of columns in one step.
struct FewRowsTile {
  /// The tile for `rows` that every device can run.
  static FewRowsTile portable(const Kernel &kernel, unsigned rows);
  /// For one row and a short depth, a tile that takes it all in one step, and
  /// so waits for memory only once. Otherwise the portable one.
  static FewRowsTile fitted(const Kernel &kernel);

  unsigned invocations() const { return shares * panelColumns; }
  int64_t step() const { return int64_t(shares) * runs * runLength; }

  unsigned rows;
  unsigned shares;
  /// An invocation's runs of weights, and the weights in each.
  unsigned runs;
  unsigned runLength;
};

/// The sums of one tile, from the first load of weights to their totals.
class FewRowsSums {
public:
  FewRowsSums(const Space &space, const FewRowsTile &tile, Point corner);

  /// Starts to load the weights of the first step.
  void prefetch(const Part &part);
  /// Follows prefetch(). Where `epilogue` needs them, it adds up the factors.
  void walk(const Part &part, const Epilogue *epilogue = nullptr) const;
  /// Puts this invocation's sums in shared memory.
  void deposit() const;
  /// After a barrier, the sum of the tile's result `row * columns + column`.
  Value total(const Value &result) const;

  /// If set, it has a word for each index of the depth, and takes the place of
  /// the one row of the source.
  std::optional<SharedWords> sharedSource;

private:
  Point pointAt(const Value &first, unsigned run) const;
  Values fetch(const Point &point) const;
  Values sourceAt(const Point &point, unsigned row) const;
  Values factorsOf(const Point &point, const Values &words) const;
  void accumulate(const Point &point, const Values &words) const;
  void accumulateBytes(const Point &point, const Values &words) const;
  void addLineSums(const Point &point, const Values &words,
                   const Epilogue &epilogue) const;

  const Space &space;
  Shader &shader;
  const Contraction &contraction;
  FewRowsTile tile;
  Point corner;
  Kind kind;
  FactorReader source, weights;
  Run run;
  /// Whether the weights are nibbles, and a run of them has one scale at most.
  bool expandsNibbles;
  /// This invocation's column of the tile and its share of the depth.
  Value column, share;
  /// By run, what is on its way.
  std::vector<std::vector<Pointer>> fetched;
  /// By row.
  std::vector<Pointer> sums;
  SharedWords partials;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_FEWROWS_H
