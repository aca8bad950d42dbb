// The linalg dialect. No other file needs its headers.

#include "Import/LoopNest.h"
#include "Import/Translations.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace postfuse::importer {
namespace {

/// The steps between a plain tensor and its packed form: `padded` is reshaped
/// to `split`, where each tile follows its own axis, and then transposed.
struct Packing {
  Shape padded;
  Shape split;
  Integers permutation;
};

} // namespace

template <typename Op>
static Packing describePacking(GraphBuilder &builder, Op op, Value packed) {
  Shape shape = builder.extents.of(packed);
  ArrayRef<int64_t> tiled = op.getInnerDimsPos();
  int64_t rank = std::ssize(shape) - std::ssize(tiled);
  Integers outerPosition = op.getOuterDimsPerm().empty()
                               ? llvm::to_vector(llvm::seq(rank))
                               : invertPermutationVector(op.getOuterDimsPerm());
  Packing packing;
  packing.permutation.resize(shape.size());
  auto append = [&](int64_t position, Extent extent) {
    packing.permutation[position] = std::ssize(packing.split);
    packing.split.push_back(extent);
  };
  for (int64_t axis : llvm::seq(rank)) {
    Extent extent = shape[outerPosition[axis]];
    append(outerPosition[axis], extent);
    if (const auto *found = llvm::find(tiled, axis); found != tiled.end()) {
      Extent tile = op.getMixedTiles()[found - tiled.begin()];
      append(rank + (found - tiled.begin()), tile);
      extent = builder.extents.multiply(extent, tile);
    }
    packing.padded.push_back(extent);
  }
  return packing;
}

static Value translatePack(GraphBuilder &builder, linalg::PackOp op) {
  Value tensor = readOperand(builder, op.getSource());
  Packing packing =
      describePacking(builder, op, readOperand(builder, op.getDest()));
  if (Value padding = op.getPaddingValue())
    tensor = builder.pad(tensor, readOperand(builder, padding),
                         Integers(rankOf(tensor), 0), packing.padded);
  return builder.transpose(builder.reshape(tensor, packing.split),
                           packing.permutation);
}

static Value translateUnpack(GraphBuilder &builder, linalg::UnPackOp op) {
  Value packed = readOperand(builder, op.getSource());
  Packing packing = describePacking(builder, op, packed);
  Value padded = builder.reshape(
      builder.transpose(packed, invertPermutationVector(packing.permutation)),
      packing.padded);
  return builder.slice(padded, Integers(rankOf(padded), 0),
                       Integers(rankOf(padded), 1),
                       builder.extents.of(op.getDest()));
}

static Value translateSoftmax(GraphBuilder &builder, linalg::SoftmaxOp op) {
  Value input = readOperand(builder, op.getInput());
  int64_t axis = op.getDimension();
  Value largest = builder.reduce(ReduceKind::Max, input, axis);
  Value powers = builder.eltwise(
      Algorithm::Exp, builder.binary(BinaryKind::Sub, input, largest));
  return builder.binary(BinaryKind::Div, powers,
                        builder.reduce(ReduceKind::Sum, powers, axis));
}

Values translateLinalg(GraphBuilder &builder, Operation *op) {
  if (auto pack = dyn_cast<linalg::PackOp>(op))
    return {translatePack(builder, pack)};
  if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
    return {translateUnpack(builder, unpack)};
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
    return {translateSoftmax(builder, softmax)};
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    failUnknown(op);

  StructuredOp description;
  description.body = structured.getBlock();
  description.operands = op->getOperands();
  description.maps = structured.getIndexingMapsArray();
  for (auto counter : description.body->getOps<linalg::IndexOp>())
    description.counters[counter] = counter.getDim();
  return translateStructured(builder, std::move(description));
}

} // namespace postfuse::importer
