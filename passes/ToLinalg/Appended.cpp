#include "ToLinalg/Appended.h"

#include "Core/Scalar/ScalarOps.h"
#include "Expand/Sums.h"
#include "Graph/Appended.h"
#include "ToLinalg/Layouts.h"
#include "ToLinalg/Sums.h"

using namespace mlir;

namespace postfuse::structured {

using graph::Appended;
using graph::QuantizeWeightsOp;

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
  return llvm::map_to_vector(expandCompensations(op, sum), [&](Scalar word) {
    if (word.type() == ScalarType::F32)
      word = asBits(word);
    return Term{{word >> (byte * CHAR_BIT), ElementType::S8}};
  });
}

Value createAppended(Builder &builder, Storage &storage, QuantizeWeightsOp op) {
  Extents shape = storage.shapeOf(op.getInput());
  Appended appended = Appended::of(op);
  // The shape may know extents that the type of the input does not.
  Appended::Places places =
      appended.locate(typeOf(shape, op.getInput().getType().getElementType()));
  SmallVector<Value> pieces;
  auto append = [&](ArrayRef<OpFoldResult> loops, Nest::Compute compute) {
    for (const Memory &bytes : Nest::create(builder, loops, {}, compute))
      pieces.push_back(createReshape(builder, bytes.tensor, loops,
                                     multiply(builder, loops)));
  };

  Extents physical = physicalShape(builder, appended.layout, shape);
  append(physical, [&](Nest &nest) -> SmallVector<Term> {
    Elements elements(nest, storage);
    Position position =
        toLogical(nest.loops, appended.layout, shape, nest.loops.position());
    Scalar weight = readQuantized(elements, op, position);
    return {{{select(position.inside, weight, 0), ElementType::S8}}};
  });
  if (places.compensationBegin != places.weightsEnd)
    append(
        evaluate(builder, places.compensationBegin - places.weightsEnd, shape),
        [](Nest &nest) -> SmallVector<Term> {
          return {{{nest.body.program.i32(0), ElementType::S8}}};
        });
  if (appended.compensations > 0) {
    Extents loops;
    for (AffineExpr extent : places.compensationShape)
      loops.push_back(evaluate(builder, extent, shape));
    loops.push_back(builder.getIndexAttr(Appended::compensationBytes));
    append(loops, [&](Nest &nest) {
      return splitCompensations(nest, op, storage.sums.at(op));
    });
  }
  return createConcat(builder, pieces, /*axis=*/0);
}

} // namespace postfuse::structured
