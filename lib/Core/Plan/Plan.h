#ifndef POSTFUSE_CORE_PLAN_PLAN_H
#define POSTFUSE_CORE_PLAN_PLAN_H

#include "Core/Index/Layout.h"
#include "Core/Plan/Flag.h"
#include "Core/Plan/Kernel.h"
#include "Core/Plan/StepGroup.h"

#include <cstddef>
#include <memory>
#include <variant>

namespace postfuse {

/// Bytes that stay alive with whatever holds them: a vector or a mapped file.
struct SharedBytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

/// A symbol that is an extent of an argument.
struct ArgumentExtent {
  unsigned argument = 0;
  unsigned axis = 0;
  bool operator==(const ArgumentExtent &) const = default;
};

/// A symbol that is a quotient of earlier symbols, rounded down. It is 0 if the
/// dividend is negative, which is how plans take a minimum or a maximum.
struct Quotient {
  Size dividend;
  Size divisor;
  bool operator==(const Quotient &) const = default;
};

/// A symbol that is an element of a row-major argument of integers, or its
/// negation, and 0 if that is negative. So the element is the difference of two
/// symbols.
struct ArgumentValue {
  unsigned argument = 0;
  int64_t element = 0;
  bool negated = false;
  bool operator==(const ArgumentValue &) const = default;
};

/// A symbol that is a stride of the caller's tensor for an argument or a
/// result.
struct TensorStride {
  bool ofResult = false;
  unsigned number = 0;
  unsigned axis = 0;
  bool operator==(const TensorStride &) const = default;
};

using Symbol =
    std::variant<ArgumentExtent, Quotient, ArgumentValue, TensorStride>;

/// A condition on the symbols that a call has to meet: `left <= right`, or
/// `left == right` if `exact`.
struct Requirement {
  Size left;
  Size right;
  bool exact = true;
  /// What the condition is for, as the user knows it.
  std::string reason;
};

struct Buffer {
  /// A view has no memory of its own: a group places it in another buffer.
  enum class Role : uint8_t {
    Argument,
    Result,
    Literal,
    Temporary,
    View,
    Flag
  };

  Role role = Role::Temporary;
  ElementType type = ElementType::F32;
  /// Whether the type is an integer that was written without a sign.
  bool signless = false;
  /// Whether the contents are the same in every call: a literal, an argument
  /// that is bound once, or what a step that runs once writes.
  bool constant = false;
  Shape shape;
  Layout layout;
  /// The elements that the buffer spans, padding included.
  Size footprint;
  /// A literal's contents.
  SharedBytes literal;
};

/// A kernel, and what is known about it besides its meaning.
struct Step {
  Kernel kernel;
  /// Whether it runs when the constants are bound, and not in each call.
  bool once = false;
  /// The graph ops that it absorbed, such as `eltwise relu`.
  std::vector<std::string> absorbed;
  std::string location;
};

/// A compiled function as plain data: all that a back end needs to run it.
struct Plan {
  std::string name;
  std::vector<Symbol> symbols;
  std::vector<Requirement> requirements;
  std::vector<Buffer> buffers;
  /// Numbers of buffers, in the order of the signature. None appears twice.
  std::vector<unsigned> arguments;
  std::vector<unsigned> results;
  std::vector<Step> steps;
  /// In the order of their first steps, each before those that it contains.
  std::vector<StepGroup> groups;
  /// One for each flag. A call reports the first that fails.
  std::vector<Check> checks;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_PLAN_H
