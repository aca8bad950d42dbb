#include "Import/AxisOps.h"

#include "Import/Checks.h"
#include "Import/Combiner.h"
#include "Import/Indexing.h"
#include "Import/Translations.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace postfuse::importer {

/// The `indices` have been checked.
static Value createScatter(GraphBuilder &builder, Value data, Value indices,
                           Value updates, int64_t axis) {
  return builder.make<graph::ScatterOp>(data.getType(), data, indices, updates,
                                        axis, graph::ReduceKindAttr(),
                                        /*drop=*/true);
}

Value translateTosaScatter(GraphBuilder &builder, Value data, Value indices,
                           Value updates) {
  Shape shape = builder.extents.of(indices);
  shape.push_back(builder.extents.constant(1));
  indices = checkIndex(builder, "tosa.scatter", data, 1, indices);
  return createScatter(builder, data, builder.reshape(indices, shape), updates,
                       1);
}

// The scattered axes come first and are merged, so that each list of
// coordinates is one index.
Value translateScatter(GraphBuilder &builder, tensor::ScatterOp op) {
  Extents &extents = builder.extents;
  Value data = readOperand(builder, op.getDest());
  Value coordinates = readOperand(builder, op.getIndices());
  Window column = Window::covering(builder, extents.of(coordinates));
  column.sizes.back() = extents.constant(1);

  Value linear;
  Integers order(op.getScatterDims());
  for (auto [position, axis] : llvm::enumerate(order)) {
    column.offsets.back() = extents.constant(position);
    Value index =
        builder.cast(checkIndex(builder, op.getOperationName(), data, axis,
                                readWindow(builder, coordinates, column)),
                     builder.getI64Type());
    if (linear) {
      Value extent = readExtent(builder, extents.of(data, axis));
      index = builder.binary(BinaryKind::Add, index,
                             builder.binary(BinaryKind::Mul, linear, extent));
    }
    linear = index;
  }

  size_t depth = order.size();
  for (int64_t axis : llvm::seq(rankOf(data)))
    if (!llvm::is_contained(op.getScatterDims(), axis))
      order.push_back(axis);
  Value moved = builder.transpose(data, order);
  Shape shape = extents.of(moved);
  Extent places = extents.product(ArrayRef(shape).take_front(depth));
  Extent width = extents.product(ArrayRef(shape).drop_front(depth));
  Extent count = extents.product(column.sizes);
  Value rows = builder.reshape(moved, {places, width});
  Value indices = builder.reshape(linear, {count, extents.constant(1)});
  Value updates =
      builder.reshape(readOperand(builder, op.getSource()), {count, width});
  rows = createScatter(builder, rows, indices, updates, 0);
  return builder.transpose(builder.reshape(rows, shape),
                           invertPermutationVector(order));
}

/// How the body of a `tm_tensor.scan` combines its two arguments.
static ReduceKind readScanKind(Operation *op, Value start) {
  Block &body = op->getRegion(0).front();
  if (body.getNumArguments() == 2 && body.getOperations().size() == 2 &&
      llvm::equal(body.back().getOperands(), body.front().getResults()))
    if (auto combiner =
            Combiner::match(&body.front(), body.getArgument(0), start);
        combiner && combiner->term == body.getArgument(1) &&
        combiner->reading == Combiner::Plain && !combiner->factor)
      return combiner->kind;
  fail("its body is no sum, product, minimum or maximum");
}

Values translateScan(GraphBuilder &builder, Operation *op) {
  auto axis = op->getAttrOfType<IntegerAttr>("dimension");
  auto inclusive = op->getAttrOfType<BoolAttr>("inclusive");
  if (op->getNumOperands() != 3 || op->getNumResults() != 2 || !axis ||
      !inclusive || op->getNumRegions() != 1 || op->getRegion(0).empty())
    fail("expected an input, two outputs, a dimension and a body");
  if (!inclusive.getValue() || !op->getResult(1).use_empty())
    fail("it is exclusive, or its last total is used");
  Value input = readOperand(builder, op->getOperand(0));
  Value start = readOperand(builder, op->getOperand(2));
  return {builder.make<graph::ScanOp>(input.getType(), readScanKind(op, start),
                                      input, axis.getInt(), /*reverse=*/false),
          start};
}

} // namespace postfuse::importer
