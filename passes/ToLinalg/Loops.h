// The loops of a `linalg.generic`, and coordinates in terms of them.
//
// A coordinate is an I64 of the body's program, so it can be anything, even an
// element of another tensor. Most are *linear* in the loops, and those can
// become indexing maps. A division keeps them linear if it falls between two
// loops; where it falls inside one, the nest is built again with that split:
//
//   i0 < 96:           i0 / 32,  i0 % 32
//   i0 < 3, i1 < 32:   i0,       i1

#ifndef POSTFUSE_TOLINALG_LOOPS_H
#define POSTFUSE_TOLINALG_LOOPS_H

#include "ToLinalg/Tensors.h"

#include <map>

namespace postfuse::structured {

/// An element of a tensor.
struct Position {
  llvm::SmallVector<Scalar> coordinates;
  /// An I1. Where it is false, the coordinates and the element are arbitrary.
  Scalar inside;
  /// Whether the loops may reach only a part of some dynamic axis.
  bool isPartial = false;

  /// The same, but at `others`.
  Position at(llvm::ArrayRef<Scalar> others) const {
    return {llvm::to_vector(others), inside, isPartial};
  }
  /// The same, but inside only where `condition` holds too.
  Position where(Scalar condition) const;
};

/// `offset` plus the sum of each loop's index times its stride.
struct Linear {
  int64_t offset = 0;
  std::map<unsigned, int64_t> strides;
};

struct Loop {
  mlir::OpFoldResult extent;
  /// The axis that it runs over, or over a digit of.
  unsigned axis = 0;
};

class Loops {
public:
  /// `loops` are in the order of their axes, the outer digits first.
  Loops(Body &body, llvm::ArrayRef<Loop> loops);

  llvm::ArrayRef<Loop> all() const { return loops; }
  /// Where the loops stand in the shape that they run over.
  const Position &position() const { return own; }

  Scalar number(int64_t value) { return body.program.i64(value); }
  Scalar extent(mlir::OpFoldResult value);

  /// `coordinate * stride + offset`.
  Scalar scale(Scalar coordinate, Scalar stride, Scalar offset);
  /// The quotient and the remainder of a coordinate that is not negative.
  std::pair<Scalar, Scalar> divide(Scalar coordinate, Scalar divisor);
  /// The number, in row-major order, of the element of `shape` at
  /// `coordinates`; and the inverse.
  Scalar flatten(llvm::ArrayRef<Scalar> coordinates,
                 llvm::ArrayRef<mlir::OpFoldResult> shape);
  llvm::SmallVector<Scalar> unflatten(Scalar flat,
                                      llvm::ArrayRef<mlir::OpFoldResult> shape);

  std::optional<Linear> findLinear(Scalar coordinate) const;
  /// Whether `coordinate` is the index of a loop of extent 1. That is 0, but
  /// upstream's patterns expect to find the loop in an indexing map.
  bool isUnitLoop(Scalar coordinate) const;
  /// The same loops with one split in two, if a division has asked for that.
  const std::optional<llvm::SmallVector<Loop>> &findFinerLoops() const {
    return finer;
  }

private:
  Scalar build(const Linear &linear);
  std::optional<int64_t> findNumber(Scalar value) const;
  bool staysBelow(const Linear &linear, int64_t limit) const;
  void askForSplit(const Linear &linear, int64_t divisor);

  Body &body;
  llvm::SmallVector<Loop> loops;
  llvm::SmallVector<Scalar> indices;
  Position own;
  llvm::DenseMap<mlir::Value, Scalar> extents;
  llvm::DenseMap<ValueId, Linear> forms;
  std::optional<llvm::SmallVector<Loop>> finer;
};

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_LOOPS_H
