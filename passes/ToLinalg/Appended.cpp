#include "ToLinalg/Appended.h"

#include "Core/ScalarOps.h"
#include "Lower/Sums.h"
#include "ToLinalg/Layouts.h"
#include "ToLinalg/Sums.h"

using namespace mlir;

namespace postfuse::structured {

using graph::QuantizeWeightsOp;

constexpr int64_t wordBytes = byteSize(ElementType::S32, 1);

namespace {

struct Parts {
  Parts(Builder &builder, QuantizeWeightsOp op, ArrayRef<OpFoldResult> shape)
      : layout(Layout::parse(op.getAppended()->str(), shape.size())),
        weights(physicalShape(builder, layout, shape)),
        weightsEnd(multiply(builder, weights)),
        alignedEnd(roundUp(builder, weightsEnd, wordBytes)) {
    for (auto [axis, extent] : llvm::enumerate(shape))
      if (!llvm::is_contained(op.getAxes(), static_cast<int64_t>(axis)))
        compensation.push_back(
            roundUp(builder, extent, layout.blockExtent(axis)));
    compensation.push_back(builder.getIndexAttr(wordBytes));
  }

  static OpFoldResult roundUp(Builder &builder, OpFoldResult extent,
                              int64_t unit) {
    return multiply(
        builder, {divideUp(builder, extent, unit), builder.getIndexAttr(unit)});
  }

  Layout layout;
  /// The physical shape.
  Extents weights;
  OpFoldResult weightsEnd;
  OpFoldResult alignedEnd;
  /// The padded shape, with an axis for the bytes of each element.
  Extents compensation;
};

} // namespace

OpFoldResult countAppendedBytes(Builder &builder, QuantizeWeightsOp op,
                                ArrayRef<OpFoldResult> shape) {
  Parts parts(builder, op, shape);
  parts.compensation.push_back(
      builder.getIndexAttr(op.getRnn() + op.getS8s8() + op.getZeroPoint()));
  return add(builder, parts.alignedEnd, multiply(builder, parts.compensation));
}

/// One byte of each compensation.
static SmallVector<Term> splitCompensations(Nest &nest, QuantizeWeightsOp op,
                                            const Memory &sums) {
  Position position = nest.loops.position();
  Scalar byte = resize(position.coordinates.pop_back_val(), ScalarType::I32);
  for (auto [coordinate, extent] :
       llvm::zip_equal(position.coordinates, sums.shape))
    position.inside =
        position.inside & (coordinate < nest.loops.extent(extent));
  Scalar sum =
      select(position.inside, nest.load(sums, ElementType::S32, position), 0);
  return llvm::map_to_vector(
      lower::expandCompensations(op, sum), [&](Scalar word) {
        if (word.type() == ScalarType::F32)
          word = asBits(word);
        return Term{{word >> (byte * CHAR_BIT), ElementType::S8}};
      });
}

Value createAppended(Builder &builder, Storage &storage, QuantizeWeightsOp op) {
  Extents shape = storage.shapeOf(op.getInput());
  Parts parts(builder, op, shape);
  SmallVector<Value> pieces;
  auto append = [&](ArrayRef<OpFoldResult> loops, Nest::Compute compute) {
    for (const Memory &bytes : Nest::create(builder, loops, {}, compute))
      pieces.push_back(createReshape(builder, bytes.tensor, loops,
                                     multiply(builder, loops)));
  };

  append(parts.weights, [&](Nest &nest) -> SmallVector<Term> {
    Elements elements(nest, storage);
    Position position =
        toLogical(nest.loops, parts.layout, shape, nest.loops.position());
    Scalar weight = readQuantized(elements, op, position);
    return {{{select(position.inside, weight, 0), ElementType::S8}}};
  });
  if (parts.alignedEnd != parts.weightsEnd)
    append(add(builder, parts.alignedEnd,
               multiply(builder, {parts.weightsEnd, builder.getIndexAttr(-1)})),
           [](Nest &nest) -> SmallVector<Term> {
             return {{{nest.body.program.i32(0), ElementType::S8}}};
           });
  if (op.getRnn() || op.getS8s8() || op.getZeroPoint())
    append(parts.compensation, [&](Nest &nest) {
      return splitCompensations(nest, op, storage.sums.at(op));
    });
  return createConcat(builder, pieces, /*axis=*/0);
}

} // namespace postfuse::structured
