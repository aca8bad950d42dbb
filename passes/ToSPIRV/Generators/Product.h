// What the three contraction shaders have in common: a contraction seen as
// batches of matrix products, and the way from its sums to its stores.

#ifndef POSTFUSE_TOSPIRV_GENERATORS_PRODUCT_H
#define POSTFUSE_TOSPIRV_GENERATORS_PRODUCT_H

#include "ToSPIRV/Emitter/Emitter.h"
#include "ToSPIRV/Emitter/Words.h"

namespace postfuse::shader {

/// The dimensions of a contraction. Only the source varies along rows, and only
/// the weights along columns.
enum ProductDimension : unsigned { Row, Column, Batch, Depth };

/// The loops of each ProductDimension.
std::vector<Loops> productLoops(const Kernel &kernel);

/// The extents of each ProductDimension.
Shape productShape(const Kernel &kernel);

/// The source or the weights.
struct Factor {
  /// The elements, then their zero point and their scale where present.
  std::vector<Access> loads;
  /// Computes the number that is multiplied, as an element of some type.
  Program program;
  ValueId result = 0;
  /// The instruction that loads the elements.
  ValueId element = 0;
};

/// The source of a kernel if `side` is Row, or else its weights, converted to
/// `type`. That has to hold their values exactly.
Factor factorOf(const Kernel &kernel, ProductDimension side, ElementType type);

/// The elements of `access` as F32.
Factor asFloats(const Access &access);

/// The type that holds the factors' values as they are summed: F32 or S32.
ElementType sumType(const Kernel &kernel);

/// The space of a contraction, with zeros past the end of its depth.
Space productSpace(Shader &shader, const Kernel &kernel);

/// Launches a workgroup for each tile of `rows` by `columns`.
void launchProduct(const Space &space, unsigned invocations, unsigned rows,
                   unsigned columns,
                   const std::function<void(const Point &)> &body);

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
/// puts in shared memory one slice of rows at a time.
class Epilogue {
public:
  /// If `flipped[side]`, the products were taken of that factor minus 128.
  Epilogue(const Space &space, unsigned rows, unsigned columns,
           std::array<bool, 2> flipped = {});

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
  unsigned sliceWords(unsigned sliceRows) const;
  /// The word of a slice that holds a sum.
  Value offsetOf(const Value &row, const Value &column,
                 unsigned sliceRows) const;

  /// For each slice of the tile at `corner`, has `deposit` write the slice with
  /// a given number to `shared`, and finishes it. `depthTaken` is the count of
  /// products in each sum, padding included.
  void run(const Point &corner, const SharedWords &shared, unsigned sliceRows,
           const Value &depthTaken,
           const std::function<void(unsigned)> &deposit) const;

private:
  Value supply(Primitive primitive, const Value &sum, const Value &row,
               const Value &column, const Value &depthTaken) const;

  const Space &space;
  Emitter emitter;
  unsigned rows;
  unsigned columns;
  std::array<bool, 2> flipped;
  ProductDimension along = Column;
  std::array<std::optional<LineSums>, 2> lineSums;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_GENERATORS_PRODUCT_H
