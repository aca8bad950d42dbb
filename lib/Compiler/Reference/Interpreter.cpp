#include "Compiler/Reference/Interpreter.h"

#include "Compiler/Reference/ControlFlow.h"
#include "Compiler/Reference/ErrorBounds.h"
#include "Compiler/Reference/Semantics.h"
#include "Core/Support/Error.h"
#include "Graph/Constraints.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cstring>

using namespace mlir;

namespace postfuse::reference {

using namespace graph;

static void checkIsTensor(Type type) {
  if (!isa<RankedTensorType>(type) || !findElementType(type))
    fail("expected a ranked tensor of a supported element type, got ",
         debugString(type));
}

/// The bytes of a constant that is neither a splat nor packed in bits.
static ArrayRef<char> bytesOf(Attribute constant) {
  if (auto dense = dyn_cast<DenseElementsAttr>(constant))
    return dense.getRawData();
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant);
  if (!resource)
    fail("expected a dense, sparse or dense_resource constant, got another "
         "kind");
  if (!resource.getRawHandle().getBlob())
    fail("expected the data of the resource '",
         resource.getRawHandle().getKey().str(), "', got none");
  return resource.getData();
}

static Element toElement(Attribute scalar, ElementType type) {
  APInt bits = isFloat(type)
                   ? cast<FloatAttr>(scalar).getValue().bitcastToAPInt()
                   : cast<IntegerAttr>(scalar).getValue();
  return Element::wrap(type, bits.getZExtValue());
}

static Array readSparse(SparseElementsAttr sparse, ElementType type) {
  Array array = zeros(type, sparse.getType().getShape());
  auto values = sparse.getValues().getValues<Attribute>();
  auto coordinates = sparse.getIndices().getValues<int64_t>();
  size_t rank = array.shape.size();
  // Of two values for one index, the first counts.
  for (size_t entry = sparse.getValues().size(); entry-- > 0;) {
    Index index(rank);
    for (size_t axis = 0; axis < rank; ++axis)
      index[axis] = coordinates[entry * rank + axis];
    store(array, positionOf(index, array.shape),
          toElement(values[entry], type));
  }
  return array;
}

static Array readConstant(arith::ConstantOp op) {
  ElementType type = elementTypeOf(op);
  Shape shape = tensorTypeOf(op).getShape();
  if (elementCount(shape) == 0)
    return zeros(type, shape);
  if (auto sparse = dyn_cast<SparseElementsAttr>(op.getValue()))
    return readSparse(sparse, type);

  auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
  if (dense && type == ElementType::Bool) {
    auto next = dense.value_begin<bool>();
    return generate(type, shape, [&](const Index &) {
      return Element::wrap(type, *next++);
    });
  }

  Array stored = zeros(type, dense && dense.isSplat() ? Shape() : shape);
  ArrayRef<char> bytes = bytesOf(op.getValue());
  if (bytes.size() != stored.data.size())
    fail("expected a constant of ", stored.data.size(), " bytes, got ",
         bytes.size());
  std::memcpy(stored.data.data(), bytes.data(), bytes.size());
  return generate(type, shape, [&](const Index &index) {
    return alignedAt(stored, index, shape);
  });
}

/// The scalar of `type` that an array of rank 0 holds. An index comes as s64.
static Attribute toScalar(const Array &array, Type type) {
  auto expected = type.isIndex() ? ElementType::S64 : findElementType(type);
  if (array.type != expected || !array.shape.empty() ||
      std::ssize(array.data) != elementBytes(array.type))
    fail("expected one ", debugString(type), ", got ", nameOf(array.type),
         " of the shape ", describeShape(array.shape));
  APInt bits(valueWidth(array.type), load(array, 0).bits());
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}

static Array gatherScalars(tensor::FromElementsOp op, const Frame &frame) {
  ElementType type = elementTypeOf(op);
  auto next = op.getElements().begin();
  return generate(type, op.getType().getShape(), [&](const Index &) {
    return toElement(frame.scalar(*next++), type);
  });
}

static Attribute readExtent(tensor::DimOp op, const Frame &frame) {
  const Shape &shape = frame[op.getSource()].shape;
  int64_t axis = frame.index(op.getIndex());
  if (axis < 0 || axis >= std::ssize(shape))
    fail("expected an axis below the rank (", shape.size(), "), got ", axis);
  return IntegerAttr::get(op.getType(), shape[axis]);
}

static Attribute readElement(tensor::ExtractOp op, const Frame &frame) {
  const Array &array = frame[op.getTensor()];
  Index index;
  for (auto [coordinate, extent] : llvm::zip(op.getIndices(), array.shape))
    if (int64_t at = index.emplace_back(frame.index(coordinate));
        at < 0 || at >= extent)
      fail("expected an index within ", describeShape(array.shape), ", got ",
           at);
  return toScalar(
      generate(array.type, {}, [&](const Index &) { return at(array, index); }),
      op.getType());
}

static bool isScalarArithmetic(Operation *op) {
  auto isScalar = [](Type type) { return type.isIntOrIndexOrFloat(); };
  return op->getNumResults() == 1 && op->getNumRegions() == 0 &&
         isMemoryEffectFree(op) && isScalar(op->getResult(0).getType()) &&
         llvm::all_of(op->getOperandTypes(), isScalar);
}

/// The result of scalar arithmetic, which MLIR's own folder computes.
static Attribute foldScalars(Operation *op, const Frame &frame) {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return frame.scalar(operand); });
  // A folder may change its op, so it is given a copy.
  OwningOpRef<Operation *> copy = op->clone();
  SmallVector<OpFoldResult> results;
  Attribute value;
  if (succeeded(copy->fold(operands, results)) && !results.empty())
    value = isa<Value>(results[0]) ? frame.scalar(cast<Value>(results[0]))
                                   : cast<Attribute>(results[0]);
  if (!isa_and_present<IntegerAttr, FloatAttr>(value))
    fail("expected scalar arithmetic with a defined result, got none");
  return value;
}

static std::vector<Array> asResults(std::vector<Array> arrays) {
  return arrays;
}

static std::vector<Array> asResults(Array array) {
  std::vector<Array> results;
  results.push_back(std::move(array));
  return results;
}

/// The results of `op`, if it is one of `Ops` and Semantics.h defines it.
template <typename... Ops>
static std::optional<std::vector<Array>> evaluateAny(Operation *op,
                                                     const Frame &frame) {
  std::optional<std::vector<Array>> results;
  auto evaluateIf = [&]<typename Op>(Op typed) {
    if constexpr (requires { evaluate(typed, frame); })
      if (typed)
        results = asResults(evaluate(typed, frame));
  };
  (evaluateIf(dyn_cast<Ops>(op)), ...);
  return results;
}

static std::vector<Array> computeTensors(Operation *op, const Frame &frame) {
  if (auto results = evaluateAny<
#define GET_OP_LIST
#include "Graph/Ops.cpp.inc"
          >(op, frame))
    return std::move(*results);
  return TypeSwitch<Operation *, std::vector<Array>>(op)
      .Case([&](arith::ConstantOp op) { return asResults(readConstant(op)); })
      .Case([&](tensor::CastOp op) { return asResults(frame[op.getSource()]); })
      .Case([&](tensor::FromElementsOp op) {
        return asResults(gatherScalars(op, frame));
      })
      .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp>(
          [&](auto op) { return asResults(evaluate(op, frame)); })
      .Case([&](tensor::InsertOp op) {
        return asResults(evaluate(
            op, toElement(frame.scalar(op.getScalar()), elementTypeOf(op)),
            frame));
      })
      .Case([&](tensor::EmptyOp op) {
        return asResults(
            zeros(elementTypeOf(op), frame.shapeOf(op, op.getDynamicSizes())));
      })
      .Default([](Operation *) -> std::vector<Array> {
        fail("expected a graph op, a constant or index arithmetic, got an op "
             "that the reference interpreter does not run");
      });
}

static void runOp(Operation *op, Frame &frame) {
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return frame.define(dim, readExtent(dim, frame));
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return frame.define(extract, readElement(extract, frame));
  if (op->getName().getStringRef() == "cf.assert") {
    if (!cast<BoolAttr>(frame.scalar(op->getOperand(0))).getValue())
      fail(op->getAttrOfType<StringAttr>("msg").str());
    return;
  }
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return frame.define(extract,
                        toScalar(evaluate(extract, frame), extract.getType()));
  if (isScalarArithmetic(op))
    return frame.define(op->getResult(0), foldScalars(op, frame));
  for (Type type : op->getResultTypes())
    checkIsTensor(type);
  std::vector<Array> arrays = computeTensors(op, frame);
  if (frame.errorModel)
    boundErrors(op, frame, arrays, [&] { return computeTensors(op, frame); });
  for (auto [result, array] : llvm::zip(op->getResults(), arrays))
    frame.define(result, std::move(array));
}

static std::string describeLocation(Location location) {
  auto file = location->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "";
  return file.getFilename().str() + ':' + std::to_string(file.getLine()) + ':' +
         std::to_string(file.getColumn()) + ": ";
}

static std::vector<Array> runBlock(Block &block, Frame &frame);

/// Runs the ops of `block` before its terminator.
static void runOps(Block &block, Frame &frame) {
  for (Operation &op : block.without_terminator()) {
    if (runControlFlow(&op, frame, [&](Block &body) { runOps(body, frame); }))
      continue;
    if (auto chain = dyn_cast<ChainOp>(op)) {
      std::vector<Array> arrays = runBlock(chain.getRegion().front(), frame);
      for (auto [result, array] : llvm::zip(chain.getResults(), arrays))
        frame.define(result, std::move(array));
      continue;
    }
    try {
      runOp(&op, frame);
    } catch (const Error &error) {
      fail(describeLocation(op.getLoc()), op.getName().getStringRef().str(),
           ": ", error.what());
    }
    for (Value operand : op.getOperands())
      frame.release(operand);
  }
}

/// Runs the ops of `block`, and gives the operands of its terminator.
static std::vector<Array> runBlock(Block &block, Frame &frame) {
  runOps(block, frame);
  std::vector<Array> results;
  for (Value operand : block.getTerminator()->getOperands()) {
    checkIsTensor(operand.getType());
    results.push_back(frame[operand]);
    frame.release(operand);
  }
  return results;
}

static void defineArgument(Value argument, const Array &array, Frame &frame) {
  if (argument.getType().isIntOrIndexOrFloat())
    return frame.define(argument, toScalar(array, argument.getType()));
  checkIsTensor(argument.getType());
  frame.define(argument, array);
}

std::vector<Array> interpret(func::FuncOp function,
                             std::span<const Array> arguments,
                             std::optional<ErrorModel> errorModel) {
  if (!function.getBody().hasOneBlock())
    fail("expected a function with one block, got ",
         function.getBody().getBlocks().size());
  if (arguments.size() != function.getNumArguments())
    fail("expected ", function.getNumArguments(), " arguments, got ",
         arguments.size());

  Frame frame;
  frame.errorModel = errorModel;
  for (BlockArgument argument : function.getArguments()) {
    try {
      defineArgument(argument, arguments[argument.getArgNumber()], frame);
    } catch (const Error &error) {
      fail("argument ", argument.getArgNumber(), ": ", error.what());
    }
  }
  return runBlock(function.getBody().front(), frame);
}

} // namespace postfuse::reference
