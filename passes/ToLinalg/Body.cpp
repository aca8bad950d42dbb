#include "ToLinalg/Body.h"

#include "Core/Scalar/Evaluate.h"
#include "Core/Scalar/ScalarOps.h"
#include "Expand/Bounds.h"
#include "Expand/Conversions.h"
#include "Kernel/Body.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;

namespace postfuse::structured {

SmallVector<Scalar>
replay(const Program &program,
       function_ref<Scalar(const Instruction &)> translate) {
  SmallVector<Scalar> values;
  for (Instruction instruction : program) {
    for (ValueId &input : instruction.inputs())
      input = values[input].id;
    values.push_back(translate(instruction));
  }
  return values;
}

/// Appends `instruction`. Where it would give "some value", and so its twin in
/// arith poison or a trap, an operand is first replaced with a harmless one.
static Scalar appendGuarded(ProgramBuilder &builder, Instruction instruction) {
  Scalar first{&builder, instruction.operands[0]};
  Scalar second{&builder, instruction.operands[1]};
  auto lastBit = [&] { return bitWidth(instruction.type) - 1; };
  using enum Primitive;
  switch (instruction.primitive) {
  case DivSigned: {
    Scalar least = builder.constant(instruction.type, uint64_t{1} << lastBit());
    Scalar overflows = equal(first, least) & equal(second, -1);
    second = select(overflows | equal(second, 0), 1, second);
    break;
  }
  case DivUnsigned:
    second = select(equal(second, 0), 1, second);
    break;
  case ShiftLeft:
  case ShiftRightSigned:
  case ShiftRightUnsigned:
    if (!boundsOf(second).isWithin(0, lastBit()))
      second = second & lastBit();
    break;
  case FloatToInt: {
    float limit = std::ldexp(1.0F, lastBit());
    Bounds bounds = boundsOf(first);
    if (bounds.mayBeNaN || bounds.low < -limit || bounds.high >= limit)
      first = select((first >= -limit) & (first < limit), first, 0);
    break;
  }
  default:
    break;
  }
  instruction.operands[0] = first.id;
  instruction.operands[1] = second.id;
  return builder.append(instruction);
}

/// The instructions of `source` that `results` need, with guards. Renumbers
/// `results`.
static Program extractGuarded(const ProgramBuilder &source,
                              std::span<ValueId> results) {
  ProgramBuilder guarded;
  SmallVector<Scalar> values =
      replay(source.extract(results), [&](const Instruction &instruction) {
        return appendGuarded(guarded, instruction);
      });
  for (ValueId &result : results)
    result = values[result].id;
  return guarded.extract(results);
}

static Value createBitcast(Builder &builder, Value value, Type type) {
  if (auto earlier = value.getDefiningOp<arith::BitcastOp>())
    value = earlier.getIn();
  return value.getType() == type
             ? value
             : builder.createOrFold<arith::BitcastOp>(type, value);
}

Value createElement(Builder &builder, Value carrier, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (width < carrier.getType().getIntOrFloatBitWidth())
    carrier = builder.createOrFold<arith::TruncIOp>(
        builder.getIntegerType(width), carrier);
  return createBitcast(builder, carrier, type);
}

/// The carrier of an `element` that is narrower than it.
static Value createCarrier(Builder &builder, Value element, bool isSigned) {
  Type carrier = builder.getI32Type();
  if (isSigned)
    return arith::ExtSIOp::create(builder, carrier, element);
  Type bits = builder.getIntegerType(element.getType().getIntOrFloatBitWidth());
  return arith::ExtUIOp::create(builder, carrier,
                                createBitcast(builder, element, bits));
}

/// The F32 value of the float of `type` whose bits are in `carrier`.
static Value createWidening(Builder &builder, Value carrier, Type type) {
  return arith::ExtFOp::create(builder, builder.getF32Type(),
                               createElement(builder, carrier, type));
}

/// What stands for `op`, the twin of `primitive`, in upstream's dialects.
static Value createUpstream(Builder &builder, Operation *op,
                            Primitive primitive) {
  switch (primitive) {
  case Primitive::FMulAdd:
    return math::FmaOp::create(builder, op->getOperand(0), op->getOperand(1),
                               op->getOperand(2),
                               arith::FastMathFlags::contract);
  case Primitive::HalfToFloat:
    return createWidening(builder, op->getOperand(0), builder.getF16Type());
  case Primitive::FloatToHalf:
    return createCarrier(builder,
                         arith::TruncFOp::create(builder, builder.getF16Type(),
                                                 op->getOperand(0)),
                         /*isSigned=*/false);
  case Primitive::Bitcast: {
    // Upstream recognises a contraction of bf16 only by its `arith.extf`.
    auto shift = op->getOperand(0).getDefiningOp<arith::ShLIOp>();
    APInt amount;
    if (shift && shift.getType().isInteger(32) &&
        matchPattern(shift.getRhs(), m_ConstantInt(&amount)) &&
        amount == bitWidth(ElementType::BF16))
      return createWidening(builder, shift.getLhs(), builder.getBF16Type());
    break;
  }
  default:
    break;
  }
  return op->getResult(0);
}

Scalar Body::input(ScalarType type, ArrayRef<Scalar> operands,
                   Creator creator) {
  inputs.push_back({inputOperands.size(), operands.size(), std::move(creator)});
  for (Scalar operand : operands)
    inputOperands.push_back(operand.id);
  return program.input(Primitive::Load, type, inputs.size() - 1);
}

Scalar Body::element(ElementType type, ArrayRef<Scalar> operands,
                     Creator creator) {
  if (type == ElementType::Bool)
    return fromCondition(input(ScalarType::I1, operands, std::move(creator)));
  if (bitWidth(type) == bitWidth(carrierOf(type)))
    return input(carrierOf(type), operands, std::move(creator));
  return input(carrierOf(type), operands,
               [type, creator](Builder &builder, ValueRange values) {
                 return createCarrier(builder, creator(builder, values),
                                      isSignedInteger(type));
               });
}

SmallVector<Value> Body::create(Builder &builder,
                                ArrayRef<Scalar> results) const {
  // Extraction keeps the order, so an input still follows its operands.
  std::vector<ValueId> needed = inputOperands;
  for (Scalar result : results)
    needed.push_back(result.id);
  Kernel kernel;
  kernel.program = extractGuarded(program, needed);
  kernel.loads.resize(inputs.size());

  Block twins;
  OpBuilder twinBuilder(builder.getContext());
  twinBuilder.setInsertionPointToEnd(&twins);
  kernel::createBody(twinBuilder, builder.getLoc(), kernel);

  SmallVector<Value> values;
  auto valuesOf = [&](ArrayRef<ValueId> ids) {
    return llvm::map_to_vector(ids, [&](ValueId id) { return values[id]; });
  };
  for (const Instruction &instruction : kernel.program) {
    Operation *twin = &twins.front();
    Value value;
    if (instruction.primitive == Primitive::Load) {
      const Input &input = inputs[instruction.immediate];
      value = input.creator(
          builder, valuesOf(ArrayRef(needed).slice(input.begin, input.count)));
    } else {
      value = createUpstream(builder, twin, instruction.primitive);
    }
    values.push_back(value);
    if (value == twin->getResult(0)) {
      twin->remove();
      builder.insert(twin);
    } else {
      twin->getResult(0).replaceAllUsesWith(value);
      twin->erase();
    }
  }
  return valuesOf(ArrayRef(needed).take_back(results.size()));
}

} // namespace postfuse::structured
