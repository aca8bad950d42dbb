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
                           Value updates, int64_t axis,
                           graph::ReduceKindAttr kind = {}) {
  return builder.make<graph::ScatterOp>(data.getType(), data, indices, updates,
                                        axis, kind,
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
static Value scatterSlices(GraphBuilder &builder, Operation *op, Value data,
                           Value coordinates, Value updates,
                           ArrayRef<int64_t> axes,
                           graph::ReduceKindAttr kind = {}) {
  Extents &extents = builder.extents;
  Window column = Window::covering(builder, extents.of(coordinates));
  column.sizes.back() = extents.constant(1);

  Value linear;
  Integers order(axes);
  for (auto [position, axis] : llvm::enumerate(order)) {
    column.offsets.back() = extents.constant(position);
    Value index =
        builder.cast(checkIndex(builder, op->getName().getStringRef(), data,
                                axis, readWindow(builder, coordinates, column)),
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
    if (!llvm::is_contained(axes, axis))
      order.push_back(axis);
  Value moved = builder.transpose(data, order);
  Shape shape = extents.of(moved);
  Extent places = extents.product(ArrayRef(shape).take_front(depth));
  Extent width = extents.product(ArrayRef(shape).drop_front(depth));
  Extent count = extents.product(column.sizes);
  Value rows = builder.reshape(moved, {places, width});
  Value indices = builder.reshape(linear, {count, extents.constant(1)});
  rows = createScatter(builder, rows, indices,
                       builder.reshape(updates, {count, width}), 0, kind);
  return builder.transpose(builder.reshape(rows, shape),
                           invertPermutationVector(order));
}

Value translateScatter(GraphBuilder &builder, tensor::ScatterOp op) {
  Values in =
      readOperands(builder, {op.getDest(), op.getIndices(), op.getSource()});
  return scatterSlices(builder, op, in[0], in[1], in[2], op.getScatterDims());
}

/// How the body of a scan or a scatter combines its two arguments.
static ReduceKind readCombination(Operation *op, Value start) {
  Block &body = op->getRegion(0).front();
  if (body.getNumArguments() == 2 && body.getOperations().size() == 2 &&
      body.front().getNumResults() == 1 &&
      llvm::equal(body.back().getOperands(), body.front().getResults()))
    if (auto combiner =
            Combiner::match(&body.front(), body.getArgument(0), start);
        combiner && combiner->term == body.getArgument(1) &&
        combiner->reading == Combiner::Plain && !combiner->factor)
      return combiner->kind;
  fail("its body is no sum, product, minimum or maximum");
}

static Values translateScan(GraphBuilder &builder, Operation *op) {
  auto axis = op->getAttrOfType<IntegerAttr>("dimension");
  auto inclusive = op->getAttrOfType<BoolAttr>("inclusive");
  if (op->getNumOperands() != 3 || op->getNumResults() != 2 || !axis ||
      !inclusive || op->getNumRegions() != 1 || op->getRegion(0).empty())
    fail("expected an input, two outputs, a dimension and a body");
  if (!inclusive.getValue() || !op->getResult(1).use_empty())
    fail("it is exclusive, or its last total is used");
  Value input = readOperand(builder, op->getOperand(0));
  Value start = readOperand(builder, op->getOperand(2));
  return {builder.make<graph::ScanOp>(input.getType(),
                                      readCombination(op, start), input,
                                      axis.getInt(), /*reverse=*/false),
          start};
}

static Value translateScatterWithBody(GraphBuilder &builder, Operation *op) {
  auto map = op->getAttrOfType<DenseI64ArrayAttr>("dimension_map");
  if (op->getNumOperands() != 3 || op->getNumResults() != 1 || !map ||
      op->getNumRegions() != 1 || op->getRegion(0).empty())
    fail("expected updates, indices, data, a dimension_map and a body");
  Values in = readOperands(builder, op->getOperands());
  Value updates = in[0];
  Value data = in[2];
  ArrayRef<int64_t> axes = map.asArrayRef();
  int64_t rest = rankOf(data) - std::ssize(axes);
  if (axes.empty() || rest < 0 || rest > rankOf(updates) ||
      !isPermutationVector(axes) ||
      tensorTypeOf(updates).getShape().take_back(rest) !=
          tensorTypeOf(data).getShape().take_back(rest))
    fail("expected its indices to pick whole slices along the leading axes");
  Extents &extents = builder.extents;
  Extent depth = extents.constant(std::ssize(axes));
  Value coordinates = builder.reshape(
      in[1],
      {extents.floorDivide(extents.product(extents.of(in[1])), depth), depth});
  Block &body = op->getRegion(0).front();
  bool overwrites =
      llvm::hasSingleElement(body) && body.getNumArguments() == 2 &&
      llvm::equal(body.back().getOperands(), body.getArguments().take_front());
  return scatterSlices(builder, op, data, coordinates, updates, axes,
                       overwrites ? nullptr
                                  : builder.getAttr<graph::ReduceKindAttr>(
                                        readCombination(op, data)));
}

bool isLinalgExtension(Operation *op) {
  return llvm::is_contained({"tm_tensor", "iree_linalg_ext"},
                            op->getName().getDialectNamespace());
}

Values translateLinalgExtension(GraphBuilder &builder, Operation *op) {
  if (op->getName().stripDialect() == "scan")
    return translateScan(builder, op);
  if (op->getName().stripDialect() == "scatter")
    return {translateScatterWithBody(builder, op)};
  failUnknown(op);
}

} // namespace postfuse::importer
