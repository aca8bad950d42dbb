#include "Kernel/Body.h"

#include "Core/Index/Syntax.h"
#include "Core/Support/Error.h"
#include "Kernel/Encode.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <algorithm>

using namespace mlir;

namespace postfuse::kernel {
namespace {

/// The op that stands for a primitive.
struct Twin {
  Primitive primitive;
  llvm::StringLiteral name;
  /// Of `arith.cmpf` or `arith.cmpi`.
  std::optional<int64_t> predicate;
};

template <typename Op> constexpr Twin twin(Primitive primitive) {
  return {primitive, Op::getOperationName(), std::nullopt};
}

template <typename Op>
constexpr Twin twin(Primitive primitive, auto predicate) {
  return {primitive, Op::getOperationName(), static_cast<int64_t>(predicate)};
}

/// Indexed by Primitive.
constexpr auto twins = [] {
  using enum Primitive;
  using namespace arith;
  return std::array{
      twin<ConstantOp>(Constant),
      twin<LoadOp>(Load),
      twin<AccumulatorOp>(Accumulator),
      twin<SourceSumOp>(SourceSum),
      twin<WeightsSumOp>(WeightsSum),
      twin<AddFOp>(FAdd),
      twin<SubFOp>(FSub),
      twin<MulFOp>(FMul),
      twin<DivFOp>(FDiv),
      twin<math::SqrtOp>(FSqrt),
      twin<MulAddOp>(FMulAdd),
      twin<MinimumFOp>(FMin),
      twin<MaximumFOp>(FMax),
      twin<math::RoundEvenOp>(FRoundEven),
      twin<math::FloorOp>(FFloor),
      twin<math::CeilOp>(FCeil),
      twin<math::TruncOp>(FTrunc),
      twin<CmpFOp>(FEqual, CmpFPredicate::OEQ),
      twin<CmpFOp>(FLess, CmpFPredicate::OLT),
      twin<CmpFOp>(FLessEqual, CmpFPredicate::OLE),
      twin<AddIOp>(Add),
      twin<SubIOp>(Sub),
      twin<MulIOp>(Mul),
      twin<DivSIOp>(DivSigned),
      twin<DivUIOp>(DivUnsigned),
      twin<MinSIOp>(MinSigned),
      twin<MaxSIOp>(MaxSigned),
      twin<AndIOp>(And),
      twin<OrIOp>(Or),
      twin<XOrIOp>(Xor),
      twin<ShLIOp>(ShiftLeft),
      twin<ShRSIOp>(ShiftRightSigned),
      twin<ShRUIOp>(ShiftRightUnsigned),
      twin<CmpIOp>(Equal, CmpIPredicate::eq),
      twin<CmpIOp>(LessSigned, CmpIPredicate::slt),
      twin<SelectOp>(Select),
      twin<BitcastOp>(Bitcast),
      twin<ExtSIOp>(Extend),
      twin<TruncIOp>(Truncate),
      twin<SIToFPOp>(IntToFloat),
      twin<FPToSIOp>(FloatToInt),
      twin<HalfToFloatOp>(HalfToFloat),
      twin<FloatToHalfOp>(FloatToHalf),
      twin<ReduceAddOp>(ReduceAdd),
      twin<ReduceMulOp>(ReduceMul),
      twin<ReduceMinOp>(ReduceMin),
      twin<ReduceMaxOp>(ReduceMax),
      twin<GatherOp>(Gather),
      twin<ExtFOp>(FloatToDouble),
      twin<TruncFOp>(DoubleToFloat),
      twin<math::FmaOp>(FFusedMulAdd),
  };
}();
static_assert(twins.size() == static_cast<size_t>(lastPrimitive) + 1);
static_assert(std::ranges::is_sorted(twins, {}, &Twin::primitive));

constexpr llvm::StringLiteral predicateAttrName = "predicate";

Primitive readPrimitive(Operation &op) {
  if (auto narrow = dyn_cast<arith::TruncFOp>(op);
      narrow && narrow.getRoundingmode())
    fail("expected no rounding mode on arith.truncf in the body");
  if (isa<OffsetOp>(op))
    return Primitive::Load;
  StringRef name = op.getName().getStringRef();
  for (const Twin &twin : twins)
    if (twin.name == name &&
        (!twin.predicate ||
         twin.predicate ==
             op.getAttrOfType<IntegerAttr>(predicateAttrName).getInt()))
      return twin.primitive;
  fail("expected a scalar primitive in the body, got '", name.str(), "'",
       isa<arith::CmpFOp, arith::CmpIOp>(op) ? " with another predicate" : "");
}

TypedAttr encodeConstant(Type type, uint64_t bits) {
  APInt value(type.getIntOrFloatBitWidth(), bits, /*isSigned=*/false,
              /*implicitTrunc=*/true);
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), value));
  return IntegerAttr::get(type, value);
}

uint64_t readConstant(Attribute value) {
  if (auto number = dyn_cast<FloatAttr>(value))
    return number.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(value).getValue().getZExtValue();
}

Value createLoad(OpBuilder &builder, Location location, const Kernel &kernel,
                 const Instruction &instruction, ArrayRef<Value> earlier) {
  MLIRContext *context = builder.getContext();
  Type type = encode(context, instruction.type);
  const Access &load = kernel.loads[instruction.immediate];
  if (load.buffer == Access::noBuffer)
    return OffsetOp::create(builder, location, type,
                            toString(load.map, kernel.loops));
  AccessAttr access = encode(context, load, kernel.loops);
  if (!load.indirection)
    return LoadOp::create(builder, location, type, access);
  return GatherOp::create(
      builder, location, type, earlier[instruction.operands[0]], access,
      load.indirection->stride.str(), load.indirection->extent.str());
}

Access readLoad(Operation &op, std::span<const Size> loops) {
  if (auto load = dyn_cast<LoadOp>(op))
    return readAccess(load.getAccess(), loops);
  if (auto offset = dyn_cast<OffsetOp>(op))
    return {Access::noBuffer, readElementType(offset.getType()),
            parseIndexMap(offset.getMap(), loops)};
  auto gather = cast<GatherOp>(op);
  Access access = readAccess(gather.getAccess(), loops);
  access.indirection = {parseSize(gather.getStride()),
                        parseSize(gather.getExtent())};
  return access;
}

Value createInstruction(OpBuilder &builder, Location location,
                        const Kernel &kernel, const Instruction &instruction,
                        ArrayRef<Value> earlier) {
  MLIRContext *context = builder.getContext();
  Type type = encode(context, instruction.type);
  if (instruction.primitive == Primitive::Constant)
    return arith::ConstantOp::create(
        builder, location, encodeConstant(type, instruction.immediate));
  if (isLoad(instruction.primitive))
    return createLoad(builder, location, kernel, instruction, earlier);

  const Twin &twin = twins[static_cast<size_t>(instruction.primitive)];
  OperationState state(location, twin.name);
  state.addTypes(type);
  for (ValueId input : instruction.inputs())
    state.addOperands(earlier[input]);
  if (twin.predicate)
    state.addAttribute(predicateAttrName,
                       builder.getI64IntegerAttr(*twin.predicate));
  return builder.create(state)->getResult(0);
}

} // namespace

void createBody(OpBuilder &builder, Location location, const Kernel &kernel) {
  SmallVector<Value> values;
  for (const Instruction &instruction : kernel.program)
    values.push_back(
        createInstruction(builder, location, kernel, instruction, values));
  for (const Store &store : kernel.stores) {
    AccessAttr access =
        encode(builder.getContext(), store.access, kernel.loops);
    if (store.access.isFlag)
      RaiseOp::create(builder, location, values[store.value], access);
    else
      StoreOp::create(builder, location, values[store.value], access);
  }
}

void readBody(Block &body, Kernel &kernel) {
  DenseMap<Value, ValueId> ids;
  auto idOf = [&](Value value) {
    auto found = ids.find(value);
    if (found == ids.end())
      fail("expected each operand in the body to be defined earlier in it");
    return found->second;
  };
  for (Operation &op : body) {
    if (auto store = dyn_cast<StoreOp>(op)) {
      kernel.stores.push_back({readAccess(store.getAccess(), kernel.loops),
                               idOf(store.getValue())});
      continue;
    }
    if (auto raise = dyn_cast<RaiseOp>(op)) {
      kernel.stores.push_back({readAccess(raise.getAccess(), kernel.loops),
                               idOf(raise.getValue())});
      kernel.stores.back().access.isFlag = true;
      continue;
    }
    Instruction instruction{readPrimitive(op)};
    instruction.type = readScalarType(op.getResult(0).getType());
    for (auto [id, operand] : llvm::zip(instruction.operands, op.getOperands()))
      id = idOf(operand);
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      instruction.immediate = readConstant(constant.getValue());
    } else if (isLoad(instruction.primitive)) {
      instruction.immediate = kernel.loads.size();
      kernel.loads.push_back(readLoad(op, kernel.loops));
    }
    ids[op.getResult(0)] = kernel.program.size();
    kernel.program.push_back(instruction);
  }
}

} // namespace postfuse::kernel
