#ifndef POSTFUSE_RUNTIME_CPU_ISA_MICROKERNEL_H
#define POSTFUSE_RUNTIME_CPU_ISA_MICROKERNEL_H

#include "Runtime/Cpu/Isa/TileCode.h"
#include "Runtime/Cpu/Schedule/PanelFormat.h"

namespace postfuse::cpu {

/// The bytes from one row of sums to the next.
inline constexpr int64_t accumulatorPitch = maxPanelColumns * sizeof(float);

/// The inner loop of a contraction: sums products for a few rows and a *strip*
/// of a panel's columns, in registers. The order in which a sum takes its
/// products depends on the format alone, and not on the shape of the tile.
struct Microkernel {
  PanelFormat format;
  int rows;
  int vectors;
  /// If not 0, it also writes the weights that it decodes, as a panel of
  /// `format.decoded(keptColumns)`, so that the next rows need not decode them.
  int64_t keptColumns = 0;
  /// How often a turn of the main loop steps through the prefetched memory.
  int prefetchesPerTurn = 0;
  /// Whether that goes round and round, as `Fetch` says.
  bool combs = false;

  /// Whether the weights have to be fetched into L1 ahead of their use.
  bool fetchesWeights = true;

  /// Whether the source is SourceAccess::Indirect.
  bool isIndirect = false;
  /// The rows of such a source come in bundles, which share an address.
  Bundle bundle;

  /// If present, this runs on the sums where they are, and they are not stored.
  /// It has as many vectors as the strip.
  std::optional<TileCode> chain;

  /// Memory that is brought into the caches on the side.
  struct Fetch {
    /// The routine advances it by `step` for each prefetch.
    const std::byte *address;
    int64_t step;
    /// A comb adds `rewind` after a turn that has reached `end`.
    const std::byte *end;
    int64_t rewind;
  };

  /// The routine takes a pointer to these.
  struct Arguments {
    Cursor source;
    /// An indirect source has these in place of its cursor's step: the bytes to
    /// each row, and the segments that make up `unitCount`.
    const int64_t *rowOffsets;
    const Segment *segments;
    /// Each at the strip's first column.
    const std::byte *units, *parameters;
    std::byte *accumulators, *kept;
    int64_t unitCount;
    /// Whether to go on from the sums that are there, and not from zero.
    int64_t resume;
    Fetch fetch;
    /// The routine takes one tile after the other up to `rowCount`, and keeps
    /// its place in `row`.
    int64_t rowCount, row;
    /// What the chain's code would take as a routine of its own.
    Cursor *cursors;
    int64_t columns;
    std::byte *spillArea;
  };
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_ISA_MICROKERNEL_H
