#include "Core/Plan/Validate.h"

#include "Core/Index/Range.h"
#include "Core/Index/Syntax.h"
#include "Core/Plan/Accesses.h"
#include "Core/Plan/AxisKernel.h"
#include "Core/Plan/Checks.h"
#include "Core/Plan/Describe.h"
#include "Core/Plan/ReducePasses.h"
#include "Core/Plan/Symbols.h"

#include <algorithm>
#include <cmath>

namespace postfuse {
namespace {

using namespace checks;

/// Whether the operands of a primitive that computes fit its result.
bool hasValidTypes(Primitive primitive, ScalarType result,
                   std::span<const ScalarType> operands) {
  using enum Primitive;
  using enum ScalarType;
  ScalarType input = operands.back();
  auto isInteger = [](ScalarType type) { return type == I32 || type == I64; };
  if (primitive == Gather)
    return isInteger(input);
  if (primitive == Select)
    return operands[0] == I1 && operands[1] == result && input == result;
  if (std::ranges::count(operands, input) != std::ssize(operands))
    return false;

  switch (primitive) {
  case FEqual:
  case FLess:
  case FLessEqual:
    return isFloat(input) && result == I1;
  case Equal:
  case LessSigned:
    return isInteger(input) && result == I1;
  case And:
  case Or:
  case Xor:
    return !isFloat(input) && result == input;
  case DivUnsigned:
    return input == I64 && result == I64;
  case Bitcast:
    return isFloat(input) != isFloat(result) &&
           bitWidth(input) == bitWidth(result);
  case Extend:
    return input == I32 && result == I64;
  case Truncate:
    return input == I64 && result == I32;
  case IntToFloat:
    return isInteger(input) && isFloat(result);
  case FloatToInt:
    return isFloat(input) && isInteger(result);
  case FloatToDouble:
    return input == F32 && result == F64;
  case DoubleToFloat:
    return input == F64 && result == F32;
  case FMulAdd:
  case FFusedMulAdd:
    return input == F32 && result == F32;
  case HalfToFloat:
    return input == I32 && result == F32;
  case FloatToHalf:
    return input == F32 && result == I32;
  default:
    if (isReduction(primitive))
      return input != I1 && result == input;
    return result == input &&
           (primitive < Add ? isFloat(input) : isInteger(input));
  }
}

class StructureChecker {
public:
  StructureChecker(const Kernel &kernel, size_t bufferCount, size_t symbolCount)
      : kernel(kernel), bufferCount(bufferCount), symbolCount(symbolCount) {}

  void check() const {
    if (kernel.reducedAxes > kernel.loops.size())
      fail("expected at most ", kernel.loops.size(), " reduced loops, got ",
           kernel.reducedAxes);
    for (const Size &loop : kernel.loops)
      checkCount(loop, symbolCount, "an extent");
    forEachAccess(kernel, [&](const Access &access) { checkAccess(access); });
    auto isSpecial = [](const Access &access) {
      return access.indirection || access.buffer == Access::noBuffer;
    };
    ptrdiff_t special = 0;
    forEachAccess(kernel,
                  [&](const Access &access) { special += isSpecial(access); });
    if (special != std::ranges::count_if(kernel.loads, isSpecial))
      fail("expected a buffer and no indirection in each store and each "
           "operand of a contraction");
    for (const Access *read : readsOf(kernel))
      if (read->isFlag)
        fail("expected no load of a flag, got one of buffer ", read->buffer);
    if (kernel.algorithm)
      validateAxisStructure(kernel);
    if (kernel.contraction)
      checkContraction(*kernel.contraction);
    for (ValueId id = 0; id < kernel.program.size(); ++id)
      checkInstruction(id);
    for (const Store &store : kernel.stores) {
      if (kernel.algorithm)
        break;
      checkIndex(store.value, kernel.program.size(), "values");
      checkCarrier(kernel.program[store.value].type, store.access.type);
    }
    for (const ClearedBytes &bytes : kernel.cleared) {
      checkIndex(bytes.buffer, bufferCount, "buffers");
      checkCount(bytes.offset, symbolCount, "an offset");
      checkCount(bytes.count, symbolCount, "a count of bytes");
    }
  }

private:
  void checkField(const Field &field) const {
    checkIndex(field.axis, kernel.loops.size(), "loops");
    checkCount(field.extent, symbolCount, "an extent");
    checkSymbols(field.unit, symbolCount);
    if (field.unit.isConstant() && field.unit.constant() < 1)
      fail("expected to divide an index by at least 1, got ", field.unit.str());
  }

  void checkAccess(const Access &access) const {
    checkElementType(access.type);
    if (access.buffer != Access::noBuffer)
      checkIndex(access.buffer, bufferCount, "buffers");
    else if (access.indirection || (access.type != ElementType::S32 &&
                                    access.type != ElementType::S64))
      fail("expected offsets to be loaded as s32 or s64 with no indirection, "
           "got ",
           nameOf(access.type));
    if (access.isFlag &&
        (access.buffer == Access::noBuffer || access.type != ElementType::S64))
      fail("expected a flag to be a buffer of s64, got ", nameOf(access.type));
    if (const auto &indirection = access.indirection) {
      checkSymbols(indirection->stride, symbolCount);
      checkCount(indirection->extent, symbolCount, "an extent");
    }
    checkSymbols(access.map.base, symbolCount);
    for (const Digit &digit : access.map.digits) {
      checkField(digit.field);
      checkSymbols(digit.stride, symbolCount);
      if (!digit.table.empty() && digit.field.extent != std::ssize(digit.table))
        fail("expected a table of ", digit.field.extent.str(), " entries, got ",
             digit.table.size());
    }
    for (const Guard &guard : access.map.guards) {
      checkField(guard.field);
      checkSymbols(guard.begin, symbolCount);
      checkSymbols(guard.end, symbolCount);
    }
  }

  static void checkCarrier(ScalarType type, ElementType element) {
    if (type != carrierOf(element))
      fail("expected ", nameOf(element), " elements to travel as ",
           nameOf(carrierOf(element)), ", got ", nameOf(type));
  }

  void checkContraction(const Contraction &contraction) const {
    checkEnum(contraction.accumulator, lastScalarType, "scalar types");
    bool integer = contraction.accumulator == ScalarType::I32;
    if (!integer && contraction.accumulator != ScalarType::F32)
      fail("expected to sum in i32 or f32, got ",
           nameOf(contraction.accumulator));
    for (ElementType type : {contraction.source.type, contraction.weights.type})
      if (bitWidth(type) > 32 || (integer && isFloat(type)))
        fail("expected ", integer ? "integer " : "",
             "operands of at most 32 bits, got ", nameOf(type));
    checkDequantization(contraction);

    auto checkUsesKeptLoops = [&](const Access &access) {
      if (usesReducedLoops(kernel, access))
        fail("expected the loads and stores of a contraction to use no reduced "
             "loop, got ",
             toString(access.map, kernel.loops));
    };
    std::ranges::for_each(kernel.loads, checkUsesKeptLoops);
    std::ranges::for_each(kernel.stores, checkUsesKeptLoops, &Store::access);
  }

  static void checkDequantization(const Contraction &contraction) {
    ElementType rounded = contraction.dequantizedType;
    checkElementType(rounded);
    if (!isFloat(rounded) || bitWidth(rounded) < 16 || bitWidth(rounded) > 32)
      fail("expected to dequantize to f32, f16 or bf16, got ", nameOf(rounded));
    ElementType weights = contraction.weights.type;
    if ((contraction.weightsZeroPoint || contraction.weightsScale) &&
        (contraction.accumulator != ScalarType::F32 || isFloat(weights) ||
         bitWidth(weights) > 8))
      fail("expected a scale or a zero point only for integer weights of 4 or "
           "8 bits summed in f32, got ",
           nameOf(weights), " summed in ", nameOf(contraction.accumulator));
  }

  void checkLoad(const Instruction &instruction) const {
    checkIndex(instruction.immediate, kernel.loads.size(), "loads");
    const Access &load = kernel.loads[instruction.immediate];
    checkCarrier(instruction.type, load.type);
    if (load.indirection.has_value() !=
        (instruction.primitive == Primitive::Gather))
      fail("expected just the gathers to have an indirection, got a ",
           nameOf(instruction.primitive),
           load.indirection ? " with" : " without", " one");
  }

  /// Checks an instruction that has no operands.
  void checkInput(const Instruction &instruction) const {
    Primitive primitive = instruction.primitive;
    if (primitive == Primitive::Constant || primitive == Primitive::Load)
      return;
    if (!kernel.contraction)
      fail("expected ", nameOf(primitive), " only in a contraction");
    ScalarType accumulator = kernel.contraction->accumulator;
    if (primitive != Primitive::Accumulator && accumulator != ScalarType::I32)
      fail("expected ", nameOf(primitive), " only in an integer contraction");
    if (instruction.type != accumulator)
      fail("expected ", nameOf(primitive), " to give ", nameOf(accumulator),
           ", got ", nameOf(instruction.type));
  }

  void checkInstruction(ValueId id) const {
    const Instruction &instruction = kernel.program[id];
    Primitive primitive = instruction.primitive;
    checkEnum(primitive, lastPrimitive, "primitives");
    checkEnum(instruction.type, lastScalarType, "scalar types");
    if (isReduction(primitive) && kernel.kind() != Kernel::Kind::Reduce)
      fail("expected ", nameOf(primitive), " only in a reduce kernel");

    unsigned count = operandCount(primitive);
    std::array<ScalarType, 3> types{};
    for (unsigned i = 0; i < types.size(); ++i) {
      ValueId operand = instruction.operands[i];
      if (i < count) {
        checkIndex(operand, id, "earlier values");
        types[i] = kernel.program[operand].type;
      } else if (operand != 0) {
        fail("expected ", nameOf(primitive), " to have ", count,
             " operands, got more");
      }
    }
    if (isLoad(primitive))
      checkLoad(instruction);
    if (count == 0)
      checkInput(instruction);
    else if (!hasValidTypes(primitive, instruction.type, {types.data(), count}))
      fail("expected types that ", nameOf(primitive), " takes, got ",
           nameOf(types[count - 1]), " to ", nameOf(instruction.type));
  }

  const Kernel &kernel;
  size_t bufferCount;
  size_t symbolCount;
};

void checkInside(const Access &access, std::span<const Size> loops,
                 std::span<const int64_t> bufferBytes) {
  Range range = reachOf(access, loops); // Throws if an offset overflows.
  if (access.buffer == Access::noBuffer)
    return;
  int64_t bytes = bufferBytes[access.buffer];
  int64_t count = (Size(bytes) * 8).constant() / bitWidth(access.type);
  if (!range.isEmpty() &&
      (range.least.constant() < 0 || range.greatest.constant() >= count))
    fail("expected offsets into the ", count, ' ', nameOf(access.type),
         " elements of buffer ", access.buffer, ", got ", range.least.str(),
         " to ", range.greatest.str());
}

// Back ends multiply extents and add up digits without looking out for an
// overflow, also where a guard fails or a loop is empty. These two leave room.

void checkIterations(std::span<const Size> loops) {
  double iterations = 1;
  for (const Size &loop : loops)
    iterations *= std::max<int64_t>(loop.constant(), 1);
  if (iterations > 0x1p56)
    fail("expected a kernel of at most 2^56 iterations, got ",
         formatShape(loops));
}

void checkMagnitude(const Access &access) {
  // Such a load gives the program a number, which may be any.
  if (access.buffer == Access::noBuffer && access.map.digits.empty())
    return;
  auto magnitude = [](const Size &size) {
    return std::abs(static_cast<double>(size.constant()));
  };
  double sum = magnitude(access.map.base);
  for (const Digit &digit : access.map.digits) {
    double greatest = magnitude(digit.field.extent);
    for (int64_t entry : digit.table)
      if (entry != Digit::outside)
        greatest = std::max(greatest, magnitude(entry));
    sum += magnitude(digit.stride) * greatest;
  }
  if (sum > 0x1p59)
    fail("expected the terms of an offset to add up to at most 2^59, got ",
         sum);
}

/// A scan, a scatter or a sort stores only within the line that the last loop
/// spans, and does nothing if any loop is empty.
void checkLines(const Kernel &kernel, std::span<const int64_t> bufferBytes) {
  if (std::ranges::count(kernel.loops, Size(0)) != 0)
    return;
  forEachAccess(kernel, [&](const Access &access) {
    Shape loops = kernel.loops;
    loops[&access == &kernel.stores.front().access ? LoadLoop : StoreLoop] = 1;
    checkIterations(loops);
    checkMagnitude(access);
    checkInside(access, loops, bufferBytes);
    [[maybe_unused]] LineStrides strides(access.map, kernel.loops);
  });
}

} // namespace

void validateStructure(const Kernel &kernel, size_t bufferCount,
                       size_t symbolCount) {
  StructureChecker(kernel, bufferCount, symbolCount).check();
}

void validate(const Kernel &resolved, std::span<const int64_t> bufferBytes) {
  for (const ClearedBytes &bytes : resolved.cleared) {
    int64_t end = (bytes.offset + bytes.count).constant();
    if (bytes.offset.constant() < 0 || bytes.count.constant() < 0 ||
        end > bufferBytes[bytes.buffer])
      fail("expected to clear some of the ", bufferBytes[bytes.buffer],
           " bytes of buffer ", bytes.buffer, ", got ", bytes.offset.str(),
           " to ", end);
  }

  if (resolved.algorithm)
    return checkLines(resolved, bufferBytes);
  std::span<const Size> loops = resolved.loops;
  if (product(loops.first(loops.size() - resolved.reducedAxes)) == 0)
    return;
  checkIterations(loops);
  forEachAccess(resolved, checkMagnitude);

  auto check = [&](const Access &access) {
    checkInside(access, loops, bufferBytes);
  };
  if (product(loops) != 0) {
    forEachAccess(resolved, check);
    return;
  }
  // With nothing to sum, a contraction reads neither operand.
  std::ranges::for_each(resolved.loads, check);
  std::ranges::for_each(resolved.stores, check, &Store::access);
}

} // namespace postfuse
