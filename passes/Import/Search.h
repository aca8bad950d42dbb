// Reductions that find where the greatest or least element is: argmax, argmin.

#ifndef POSTFUSE_IMPORT_SEARCH_H
#define POSTFUSE_IMPORT_SEARCH_H

#include "Import/GraphBuilder.h"

namespace postfuse::importer {

/// A scan over terms that keeps the best so far, and its position.
struct Search {
  /// Which of two equally good terms is kept: by their order in the scan, or by
  /// their positions.
  enum class Tie { First, Last, Lowest, Highest };
  enum class NaN {
    Wins,  ///< It is better than any number.
    Loses, ///< It never replaces the best.
    Ends,  ///< It becomes the best, but the position stays from then on.
  };

  /// `Max` or `Min`.
  ReduceKind kind = ReduceKind::Max;
  bool isUnsigned = false;
  Tie tie = Tie::First;
  NaN nan = NaN::Wins;
  /// The tie between two NaN that win.
  Tie nanTie = Tie::First;

  /// Scalars of a loop's body: `next` is either `accumulator` or `term`.
  struct Choice {
    mlir::Value term;
    mlir::Value accumulator;
    mlir::Value next;
  };
  /// Recognises a body by what it does, however it is spelled. `position` may
  /// be all null. The accumulator of `best` begins as the tensor `start`.
  static std::optional<Search> match(mlir::Block &body, const Choice &best,
                                     const Choice &position, mlir::Value start);

  /// Tensors of values and of their positions.
  struct Candidates {
    mlir::Value values;
    mlir::Value positions;
  };
  /// Scans `terms` from `start` along `axes`, the last of them fastest. They
  /// keep the extent 1. The values of `terms` have their full shape. Positions
  /// may be null.
  Candidates run(GraphBuilder &builder, Candidates terms,
                 llvm::ArrayRef<int64_t> axes, Candidates start) const;
};

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_SEARCH_H
