// The names by which explanations and profiles call the parts of a plan.

#ifndef POSTFUSE_RUNTIME_EXPLANATION_WORDS_H
#define POSTFUSE_RUNTIME_EXPLANATION_WORDS_H

#include "Core/Plan/Symbols.h"

namespace postfuse::runtime {

/// As MLIR spells it.
std::string elementTypeName(ElementType type, bool signless);

/// Such as `4x?xf32`.
template <typename Shape>
std::string typeName(const Shape &shape, ElementType type, bool signless) {
  return (shape.empty() ? "" : formatShape(shape) + "x") +
         elementTypeName(type, signless);
}

/// Such as `?x3072 over 768`, with the reduced loops last.
std::string describeLoops(const Kernel &kernel);

/// Such as `inner_product, binary add (2), eltwise relu`.
std::string listOps(std::span<const std::string> ops);

/// `text` with a space for each control character, so that a name from a model
/// neither breaks a line nor steers a terminal.
std::string onOneLine(std::string text);

/// Names the buffers of a plan, and what refers to them.
class PlanWords {
public:
  explicit PlanWords(const Plan &plan);

  /// Each once, such as `argument 0 (?x2xui8)`.
  std::vector<std::string> describeReads(const Kernel &kernel) const;
  std::vector<std::string> describeWrites(const Kernel &kernel) const;

  /// Such as `loop of ? iterations`.
  std::string describe(const StepGroup &group) const;
  /// Each such as `temporary 4 to temporary 3`.
  std::vector<std::string> describeCarries(const StepGroup &group) const;

private:
  std::vector<std::string> describe(std::vector<unsigned> buffers) const;

  const Plan &plan;
  std::vector<std::string> names;
};

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXPLANATION_WORDS_H
