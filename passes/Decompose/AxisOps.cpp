#include "Decompose/AxisOps.h"

#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

namespace {

class AxisOpDecomposer {
public:
  AxisOpDecomposer(Operation *op, PatternRewriter &rewriter)
      : rewriter(rewriter), builder(op->getLoc(), op, rewriter.getListener()) {}

  /// scan(x : f16) -> cast(scan(cast(x) : f32))
  LogicalResult decompose(ScanOp op) {
    Value input = toWorkingType(op.getInput(), op.getKind());
    if (input == op.getInput())
      return failure();
    Value scan = ScanOp::create(builder, withoutLayout(input), op.getKind(),
                                input, op.getAxis(), op.getReverse());
    return replaceFromWorkingType(op, scan, op.getKind());
  }

  /// scatter(x, i, u) -> scatter(x, check(cast(i) : i64), u) drop
  LogicalResult decompose(ScatterOp op) {
    std::optional<ReduceKind> kind = op.getKind();
    Value data = toWorkingType(op.getData(), kind);
    Value indices = cast(op.getIndices(), builder.getI64Type());
    if (!op.getDrop())
      indices = checkIndices(op, indices);
    if (!repeatsEvenly(op))
      indices = BroadcastOp::create(
          builder, withElementType(op.getUpdates(), builder.getI64Type()),
          indices, createDynamicExtents(builder, op.getUpdates()));
    if (data == op.getData() && indices == op.getIndices())
      return failure();
    Value scatter = ScatterOp::create(
        builder, withElementType(op, getElementTypeOrSelf(data)), data, indices,
        toWorkingType(op.getUpdates(), kind), op.getAxisAttr(),
        op.getKindAttr(), builder.getUnitAttr());
    return replaceFromWorkingType(op, scatter, kind);
  }

  /// argsort(x : f32) descending -> argsort(not(key(x)) : i32)
  LogicalResult decompose(ArgsortOp op) {
    Value keys = toWorkingType(op.getInput(), ReduceKind::Min);
    if (isFloat(elementTypeOf(keys)))
      keys = createKeys(keys);
    if (op.getDescending())
      keys = binary(BinaryKind::Xor, keys, -1);
    if (keys == op.getInput())
      return failure();
    rewriter.replaceOp(op, ArgsortOp::create(builder, op.getType(), keys,
                                             op.getAxis(), /*descending=*/false,
                                             op.getExtents()));
    return success();
  }

private:
  Value cast(Value tensor, Type element) {
    if (getElementTypeOrSelf(tensor) == element)
      return tensor;
    return CastOp::create(builder, withElementType(tensor, element), tensor);
  }

  Value number(Value like, int64_t value) {
    return createScalar(
        builder, builder.getLoc(),
        builder.getIntegerAttr(getElementTypeOrSelf(like), value));
  }

  Value binary(BinaryKind kind, Value tensor, int64_t value) {
    return BinaryOp::create(builder, kind, tensor, number(tensor, value));
  }

  /// With the top bit flipped, unsigned numbers compare as signed ones.
  Value flipIfUnsigned(Value wide, ElementType type,
                       std::optional<ReduceKind> kind) {
    bool compares = kind == ReduceKind::Min || kind == ReduceKind::Max;
    return compares && type == ElementType::U64
               ? binary(BinaryKind::Xor, wide, INT64_MIN)
               : wide;
  }

  /// `tensor` in a type that a kernel can combine by `kind`, or else move.
  Value toWorkingType(Value tensor, std::optional<ReduceKind> kind) {
    ElementType type = elementTypeOf(tensor);
    if (!kind && bitWidth(type) >= 8)
      return tensor;
    if (isFloat(type))
      return cast(tensor, builder.getF32Type());
    bool fits32 = bitWidth(type) < 32 || type == ElementType::S32;
    return flipIfUnsigned(
        cast(tensor, builder.getIntegerType(fits32 ? 32 : 64)), type, kind);
  }

  LogicalResult replaceFromWorkingType(Operation *op, Value working,
                                       std::optional<ReduceKind> kind) {
    Value result = op->getResult(0);
    working = flipIfUnsigned(working, elementTypeOf(result), kind);
    if (working.getType() != result.getType())
      working = CastOp::create(builder, result.getType(), working);
    rewriter.replaceOp(op, working);
    return success();
  }

  /// Integers in the order of `floats`, with one for both zeros and one for
  /// every NaN.
  Value createKeys(Value floats) {
    constexpr int32_t infinityBits = 0x7F800000;
    Value bits = BitcastOp::create(
        builder, withElementType(floats, builder.getI32Type()), floats);
    Value magnitude = binary(BinaryKind::And, bits, INT32_MAX);
    Value negated = EltwiseOp::create(builder, Algorithm::Negate, magnitude);
    Value key = SelectOp::create(builder, binary(BinaryKind::Lt, bits, 0),
                                 negated, magnitude);
    Value isNaN = binary(BinaryKind::Gt, magnitude, infinityBits);
    return SelectOp::create(builder, isNaN, number(bits, INT32_MAX), key);
  }

  Value checkIndices(ScatterOp op, Value indices) {
    int64_t axis = op.getAxis();
    Value extent;
    if (op.getData().getType().isDynamicDim(axis)) {
      Value dynamic = tensor::DimOp::create(builder, op.getData(), axis);
      extent = tensor::FromElementsOp::create(
          builder, RankedTensorType::get({}, builder.getI64Type()),
          arith::IndexCastOp::create(builder, builder.getI64Type(), dynamic)
              .getResult());
    } else {
      extent = number(indices, op.getData().getType().getDimSize(axis));
    }
    Value isAbove = binary(BinaryKind::Ge, indices, 0);
    Value isBelow = BinaryOp::create(builder, BinaryKind::Lt, indices, extent);
    return CheckOp::create(
        builder, withoutLayout(indices), indices,
        BinaryOp::create(builder, BinaryKind::And, isAbove, isBelow),
        "postfuse.scatter: expected an index within axis " +
            std::to_string(axis));
  }

  static bool repeatsEvenly(ScatterOp op) {
    ArrayRef<int64_t> own = op.getIndices().getType().getShape();
    ArrayRef<int64_t> whole = op.getUpdates().getType().getShape();
    auto isEven = [&](size_t begin, size_t end) {
      auto axes = llvm::seq(begin, end);
      return llvm::all_of(axes, [&](size_t at) { return own[at] == 1; }) ||
             llvm::none_of(axes, [&](size_t at) {
               return own[at] == 1 && whole[at] != 1;
             });
    };
    return isEven(0, op.getAxis()) && isEven(op.getAxis() + 1, own.size());
  }

  PatternRewriter &rewriter;
  ImplicitLocOpBuilder builder;
};

} // namespace

LogicalResult decomposeAxisOp(AxisOpInterface op, PatternRewriter &rewriter) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ArgsortOp, ScanOp, ScatterOp>([&](auto known) {
        return AxisOpDecomposer(known, rewriter).decompose(known);
      });
}

} // namespace postfuse
