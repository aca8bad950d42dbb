#ifndef POSTFUSE_TOSPIRV_GENERATORS_MATRIXSCHEDULE_H
#define POSTFUSE_TOSPIRV_GENERATORS_MATRIXSCHEDULE_H

#include "ToSPIRV/Generators/MatrixUnits.h"

#include <limits>

namespace postfuse::shader {

/// A workgroup's share of a product, and how it is split among subgroups.
struct MatrixSchedule {
  unsigned rows;
  unsigned columns;
  /// The step along the depth, in bytes of a staged line.
  unsigned depthBytes;
  unsigned subgroupRows;
  unsigned subgroupColumns;
  /// So many subgroups share the depth of the same fragments.
  unsigned subgroupLayers = 1;
  /// As in ProductTiling.
  int64_t groupsWanted = 0;
  /// As walkTiles takes it.
  unsigned lookahead = 1;
  /// The most results, over all batches, for which it is the best.
  int64_t mostResults = std::numeric_limits<int64_t>::max();

  unsigned subgroups() const {
    return subgroupRows * subgroupColumns * subgroupLayers;
  }
  unsigned depthIn(ElementType type) const {
    return depthBytes * 8 / bitWidth(type);
  }
};

/// The schedules for a product with `extents`, by ProductDimension: one if they
/// are static, and else one for each range of sizes, the smallest first.
std::vector<MatrixSchedule> chooseSchedules(const Shape &extents,
                                            const MatrixUnit &unit);

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_MATRIXSCHEDULE_H
