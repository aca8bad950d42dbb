#include "X86/Interpreter.h"

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/Evaluate.h"
#include "Runtime/Cpu/Isa/TileCode.h"

#include <cstring>
#include <map>

namespace postfuse::cpu::test {
namespace {

/// Uses the builder's folding of constants.
float toFloat(uint64_t carrier, ElementType type) {
  if (type == ElementType::F32)
    return bitsToFloat(carrier);
  static std::map<std::pair<uint64_t, ElementType>, float> known;
  const auto [entry, added] = known.try_emplace({carrier, type});
  if (added) {
    ProgramBuilder builder;
    entry->second = bitsToFloat(*builder.constantBits(
        decodeToFloat(builder.constant(carrierOf(type), carrier), type)));
  }
  return entry->second;
}

float roundTo(float value, ElementType type) {
  if (type == ElementType::F32)
    return value;
  ProgramBuilder builder;
  return toFloat(*builder.constantBits(encodeFloat(builder.f32(value), type)),
                 type);
}

class Interpreter {
public:
  Interpreter(const Kernel &kernel, std::vector<Bytes> &buffers)
      : kernel(kernel), buffers(buffers),
        kept(kernel.loops.size() - kernel.reducedAxes),
        index(kernel.loops.size()), values(kernel.program.size()) {
    for (const Size &extent : kernel.loops)
      extents.push_back(extent.constant());
  }

  void run() {
    forEachIndex(extents, 0, kept, index, [&] {
      if (kernel.contraction)
        sumProducts(*kernel.contraction);
      for (ValueId id = 0; id < values.size(); ++id)
        if (isReduction(kernel.program[id].primitive))
          reduce(id);
      const auto storeAll = [&](bool perReducedIndex) {
        evaluateBefore(values.size());
        for (const auto &[access, value] : kernel.stores)
          if (const auto offset = access.map.at(index);
              offset && usesReduced(access.map) == perReducedIndex)
            writeElement(buffers[access.buffer].data(), access.type, *offset,
                         values[value]);
      };
      if (kernel.kind() == Kernel::Kind::Reduce)
        forEachReduced([&] { storeAll(true); });
      storeAll(false);
    });
  }

private:
  void forEachReduced(const std::function<void()> &visit) {
    forEachIndex(extents, kept, extents.size(), index, visit);
  }

  bool usesReduced(const IndexMap &map) const {
    for (size_t axis = kept; axis < extents.size(); ++axis)
      if (map.uses(axis))
        return true;
    return false;
  }

  uint64_t read(const Access &access, int64_t picked = 0) const {
    std::optional<int64_t> offset = access.map.at(index);
    if (access.buffer == Access::noBuffer)
      return offset.value_or(0) & allOnes(carrierOf(access.type));
    const auto [stride, extent] =
        access.indirection.value_or(Indirection{0, 1});
    if (!offset || extent == 0 || buffers[access.buffer].empty())
      return 0;
    *offset += stride.constant() *
               std::clamp<int64_t>(picked, 0, extent.constant() - 1);
    return readElement(buffers[access.buffer].data(), access.type, *offset);
  }

  void sumProducts(const Contraction &contraction) {
    const auto real = [&](const Access &access) {
      return toFloat(read(access), access.type);
    };
    uint32_t integerSum = 0;
    double floatSum = sourceSum = weightsSum = 0;
    forEachReduced([&] {
      if (contraction.accumulator == ScalarType::I32) {
        const uint32_t x = read(contraction.source);
        const uint32_t w = read(contraction.weights);
        integerSum += x * w, sourceSum += x, weightsSum += w;
        return;
      }
      float weight = real(contraction.weights);
      if (contraction.weightsZeroPoint)
        weight -= real(*contraction.weightsZeroPoint);
      if (contraction.weightsScale)
        weight *= real(*contraction.weightsScale);
      floatSum += double(real(contraction.source)) *
                  roundTo(weight, contraction.dequantizedType);
    });
    accumulator = contraction.accumulator == ScalarType::I32
                      ? integerSum
                      : floatToBits(floatSum);
  }

  void reduce(ValueId id) {
    const auto [primitive, type, operands, immediate] = kernel.program[id];
    uint64_t total = identityOf(primitive, type);
    forEachReduced([&] {
      evaluateBefore(id);
      total = evaluate({combinerOf(primitive, type), type}, type,
                       {total, values[operands[0]]});
    });
    values[id] = total;
  }

  void evaluateBefore(ValueId end) {
    for (ValueId id = 0; id < end; ++id) {
      const Instruction &step = kernel.program[id];
      const auto [a, b, c] = step.operands;
      if (step.primitive == Primitive::Load)
        values[id] = read(kernel.loads[step.immediate]);
      else if (step.primitive == Primitive::Gather)
        values[id] = read(kernel.loads[step.immediate],
                          bitsToSigned(values[a], kernel.program[a].type));
      else if (step.primitive == Primitive::Accumulator)
        values[id] = accumulator;
      else if (step.primitive == Primitive::SourceSum)
        values[id] = sourceSum;
      else if (step.primitive == Primitive::WeightsSum)
        values[id] = weightsSum;
      else if (!isReduction(step.primitive))
        values[id] = evaluate(step, kernel.program[a].type,
                              {values[a], values[b], values[c]});
    }
  }

  const Kernel &kernel;
  std::vector<Bytes> &buffers;
  size_t kept;
  Index extents, index;
  std::vector<uint64_t> values;
  uint32_t accumulator = 0, sourceSum = 0, weightsSum = 0;
};

} // namespace

void forEachIndex(const Index &extents, size_t first, size_t last, Index &index,
                  const std::function<void()> &visit) {
  if (first == last)
    return visit();
  for (index[first] = 0; index[first] < extents[first]; ++index[first])
    forEachIndex(extents, first + 1, last, index, visit);
  index[first] = 0;
}

uint64_t readElement(const std::byte *buffer, ElementType type,
                     int64_t offset) {
  const int bits = bitWidth(type);
  uint64_t value = 0;
  std::memcpy(&value, buffer + offset * bits / 8, byteSize(type, 1));
  value = value >> (offset * bits % 8) << (64 - bits);
  value = isSignedInteger(type) ? int64_t(value) >> (64 - bits)
                                : value >> (64 - bits);
  return value & allOnes(carrierOf(type));
}

void writeElement(std::byte *buffer, ElementType type, int64_t offset,
                  uint64_t bits) {
  std::byte *place = buffer + offset * bitWidth(type) / 8;
  if (bitWidth(type) == 4) {
    const int shift = offset % 2 * 4;
    bits = (uint8_t(*place) & ~(15 << shift)) | (bits & 15) << shift;
  }
  std::memcpy(place, &bits, byteSize(type, 1));
}

void interpret(const Kernel &kernel, std::vector<Bytes> &buffers) {
  Interpreter(kernel, buffers).run();
}

} // namespace postfuse::cpu::test
