#ifndef POSTFUSE_RUNTIME_CPU_SCHEDULE_PRODUCTLOOPS_H
#define POSTFUSE_RUNTIME_CPU_SCHEDULE_PRODUCTLOOPS_H

#include "Runtime/Cpu/Schedule/Tile.h"

namespace postfuse::cpu {

/// A contraction as a batch of matrix products: the source is rows by depth,
/// and the weights are depth by columns.
///
/// The kernel's loops keep their order, so the order of a sum and that of
/// packed weights are the same for any number of rows.
struct Product {
  /// The numbers of the accesses in the loops' terms. The kernel's loads and
  /// stores start at `Chain`.
  enum Role : uint8_t { Source, Weights, ZeroPoint, Scale, Chain };

  /// The batch has the loops that both operands use, and those in `alsoBatch`.
  explicit Product(const Kernel &kernel,
                   std::span<const unsigned> alsoBatch = {});

  /// Indexed by Role. A parameter that is absent has a blank access.
  std::vector<Access> accesses;
  Loop batch, rows, columns, depth;
  /// The kernel's loops that make up the batch.
  std::vector<unsigned> batchAxes;

  /// The source, with the depth as its columns.
  TileOperand source() const;
  /// The weights or a parameter, with the depth as its rows.
  TileOperand weights(Role role) const;
};

} // namespace postfuse::cpu

#endif // POSTFUSE_RUNTIME_CPU_SCHEDULE_PRODUCTLOOPS_H
