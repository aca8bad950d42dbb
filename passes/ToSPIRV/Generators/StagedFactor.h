#ifndef POSTFUSE_TOSPIRV_GENERATORS_STAGEDFACTOR_H
#define POSTFUSE_TOSPIRV_GENERATORS_STAGEDFACTOR_H

#include "ToSPIRV/Emitter/Sweep.h"
#include "ToSPIRV/Generators/Epilogue.h"
#include "ToSPIRV/Generators/MatrixUnits.h"

namespace postfuse::shader {

/// Brings tiles of one factor to shared memory, converted to the type in which
/// they are multiplied. It does so in two steps, so that the next tile is on
/// its way to registers while this one is multiplied.
class StagedFactor {
public:
  /// A tile has `lines` rows or columns, and `depth` indices of each. Bytes
  /// that are staged as S8 from U8 have their sign bit flipped.
  StagedFactor(const Space &space, ProductDimension side, ElementType type,
               unsigned lines, unsigned depth, const LineSums *sums);

  /// Whether the depth is contiguous in shared memory. It is not only for a
  /// 16-bit type that lies the other way in global memory.
  bool isDepthContiguous() const { return sweep.run.dimension == Depth; }
  /// The words from one contiguous line of a tile to the next.
  unsigned pitch() const;
  unsigned words() const { return pitch() * sweep.lines; }
  /// The word of a tile that starts with an element.
  Value offsetOf(const Value &line, const Value &depth) const;

  /// The fragment of `tile` that starts with an element.
  Value readFragment(const SharedWords &tile, unsigned line, unsigned depth,
                     const MatrixShape &shape) const;

  /// Loads this invocation's runs of the tile at `corner`, as words.
  std::vector<Values> fetch(const Point &corner) const;
  /// Writes what was `fetched` from `corner` to `tile`.
  void commit(const Point &corner, const std::vector<Values> &fetched,
              const SharedWords &tile) const;
  /// Adds up what was committed, if there are sums to keep.
  void finishSums() const;

private:
  Values convert(const Point &point, const Values &words) const;

  Shader &shader;
  ProductDimension side;
  Factor factor;
  Emitter emitter;
  ElementType type;
  Sweep sweep;
  std::vector<Sweep::Position> positions;
  const LineSums *sums;
  /// For each position.
  std::vector<Pointer> partialSums;
};

/// A factor on its way through a `tile` of shared memory.
struct Stream {
  const StagedFactor &factor;
  SharedWords tile;
  /// The corner of the tile for the step that starts at an index.
  std::function<Point(const Value &)> cornerAt;
};

/// Walks `part` in steps of `step` indices. For each it brings a tile of each
/// stream to shared memory, and calls `work` with its first index. Meanwhile
/// the tiles of `lookahead` further steps are on their way to registers.
void walkTiles(Shader &shader, const Part &part, unsigned step,
               unsigned lookahead, std::span<const Stream> streams,
               const std::function<void(const Value &)> &work);

/// Walks a tile of a product along `part` of the depth: it stages both factors,
/// and calls `multiply` with the parts of `shared` that hold them. Returns the
/// depth that it took, which is padded to whole tiles.
///
/// There is one buffer. With two, an H100 took 10 to 60% longer.
Value walkDepth(const Space &space, const Point &corner, const Part &part,
                const StagedFactor &source, const StagedFactor &weights,
                unsigned depth, unsigned lookahead, const SharedWords &shared,
                const std::function<void(const SharedWords &,
                                         const SharedWords &)> &multiply);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_STAGEDFACTOR_H
