#include "Core/Plan/Describe.h"

#include "Core/Index/Syntax.h"
#include "Core/Plan/AxisKernel.h"
#include "Core/Scalar/Evaluate.h"

#include <limits>
#include <sstream>

namespace postfuse {
namespace {

class Printer {
public:
  explicit Printer(const Kernel &kernel) : kernel(kernel) {
    out.precision(std::numeric_limits<float>::max_digits10);
  }

  std::string print() && {
    printLoops();
    if (kernel.contraction)
      printContraction(*kernel.contraction);
    for (ValueId id = 0; id < kernel.program.size(); ++id)
      printInstruction(id);
    for (size_t i = 0; kernel.algorithm && i < kernel.loads.size(); ++i) {
      out << "  load ";
      printAccess(kernel.loads[i]);
    }
    for (const Store &store : kernel.stores) {
      out << "  store";
      if (!kernel.algorithm) {
        out << ' ';
        printValue(store.value);
      }
      out << " to ";
      printAccess(store.access);
    }
    for (const ClearedBytes &bytes : kernel.cleared)
      out << "  clear " << bytes.count.str() << " bytes of buffer "
          << bytes.buffer << " from " << bytes.offset.str() << '\n';
    return std::move(out).str();
  }

private:
  void printLoops() {
    out << (kernel.algorithm ? nameOf(*kernel.algorithm)
                             : nameOf(kernel.kind()));
    size_t kept = kernel.loops.size() - kernel.reducedAxes;
    for (size_t axis = 0; axis < kernel.loops.size(); ++axis) {
      const char *separator = axis == 0 ? " for " : ", ";
      out << (axis == kept ? " over " : separator) << 'i' << axis << " < "
          << kernel.loops[axis].str();
    }
    out << '\n';
  }

  void printAccess(const Access &access) {
    if (access.buffer == Access::noBuffer)
      out << "the offset";
    else
      out << (access.isFlag ? "the flag in buffer " : "buffer ")
          << access.buffer;
    out << " as " << nameOf(access.type) << " at "
        << toString(access.map, kernel.loops);
    if (const auto &indirection = access.indirection)
      out << ", stride " << indirection->stride.str() << ", extent "
          << indirection->extent.str();
    out << '\n';
  }

  void printContraction(const Contraction &contraction) {
    auto printOperand = [&](const char *name,
                            const std::optional<Access> &access) {
      if (!access)
        return;
      out << "  " << name << ' ';
      printAccess(*access);
    };
    printOperand("source", contraction.source);
    printOperand("weights", contraction.weights);
    printOperand("zero point", contraction.weightsZeroPoint);
    printOperand("scale", contraction.weightsScale);
    if (contraction.precision != Precision::Full)
      out << "  precision " << nameOf(contraction.precision) << '\n';
    if (contraction.dequantizedType != ElementType::F32)
      out << "  dequantized to " << nameOf(contraction.dequantizedType) << '\n';
  }

  /// Constants are shown where they are used.
  void printValue(ValueId id) {
    const Instruction &instruction = kernel.program[id];
    auto low = static_cast<uint32_t>(instruction.immediate);
    if (instruction.primitive != Primitive::Constant)
      out << '%' << id;
    else if (isFloat(instruction.type))
      out << bitsToReal(instruction.immediate, instruction.type);
    else if (instruction.type == ScalarType::I64)
      out << static_cast<int64_t>(instruction.immediate);
    else
      out << static_cast<int32_t>(low);
  }

  void printInstruction(ValueId id) {
    const Instruction &instruction = kernel.program[id];
    if (instruction.primitive == Primitive::Constant)
      return;
    out << "  %" << id << ": " << nameOf(instruction.type) << " = "
        << nameOf(instruction.primitive);

    for (unsigned i = 0; i < operandCount(instruction.primitive); ++i) {
      out << (i == 0 ? " " : ", ");
      printValue(instruction.operands[i]);
    }
    if (isLoad(instruction.primitive)) {
      out << (instruction.primitive == Primitive::Gather ? " in " : " ");
      return printAccess(kernel.loads[instruction.immediate]);
    }
    out << '\n';
  }

  const Kernel &kernel;
  std::ostringstream out;
};

} // namespace

std::string_view nameOf(Kernel::Kind kind) {
  constexpr std::array names = {"map",  "contraction", "reduce",
                                "scan", "scatter",     "sort"};
  return names.at(static_cast<size_t>(kind));
}

std::string_view nameOf(ScalarType type) {
  constexpr std::array names = {"i1", "i32", "i64", "f32", "f64"};
  return names.at(static_cast<size_t>(type));
}

std::string describe(const Kernel &kernel) { return Printer(kernel).print(); }

} // namespace postfuse
