// Front ends spell a flip, a shifted read, a window or a padding as a read at
// computed indices. Where those move in even steps, the read is a view.

#ifndef POSTFUSE_IMPORT_LINEARINDEX_H
#define POSTFUSE_IMPORT_LINEARINDEX_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// A box of positions in a tensor of integers, within which the elements are
/// `first + (position - offsets) . steps`.
struct LinearPiece {
  Integers offsets;
  Integers sizes;
  Integers steps;
  int64_t first = 0;
  /// The extremes of the elements.
  int64_t least = 0;
  int64_t most = 0;
};

/// The piece around the middle of `index`, if that is computed from counters
/// and numbers alone, and has a static shape.
///
///     9 - iota(10)             ->  all of it: first 9, step -1
///     max(iota(10) - 2, 0)     ->  8 from offset 2: first 0, step 1
std::optional<LinearPiece> findLinearPiece(mlir::Value index);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_LINEARINDEX_H
