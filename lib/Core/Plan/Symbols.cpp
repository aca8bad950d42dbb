#include "Core/Plan/Symbols.h"

#include "Core/Index/Padding.h"
#include "Core/Plan/Accesses.h"
#include "Core/Plan/Unmet.h"
#include "Core/Support/Error.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace postfuse {

std::string formatShape(std::span<const Size> shape) {
  std::string text;
  for (const Size &extent : shape) {
    text += text.empty() ? "" : "x";
    text += extent.isConstant() ? std::to_string(extent.constant()) : "?";
  }
  return shape.empty() ? "scalar" : text;
}

std::string formatShape(std::span<const int64_t> extents) {
  return formatShape(Shape(extents.begin(), extents.end()));
}

bool BoundSymbols::settles(const Size &size) const {
  for (const Size::Monomial &monomial : size.monomials())
    for (unsigned symbol : monomial.symbols)
      if (!settled[symbol])
        return false;
  return true;
}

bool BoundSymbols::settles(const IndexMap &map) const {
  auto settlesField = [&](const Field &field) {
    return settles(field.unit) && settles(field.extent);
  };
  auto settlesDigit = [&](const Digit &digit) {
    return settlesField(digit.field) && settles(digit.stride);
  };
  auto settlesGuard = [&](const Guard &guard) {
    return settlesField(guard.field) && settles(guard.begin) &&
           settles(guard.end);
  };
  return settles(map.base) && std::ranges::all_of(map.digits, settlesDigit) &&
         std::ranges::all_of(map.guards, settlesGuard);
}

bool BoundSymbols::settles(const Kernel &kernel) const {
  bool all = true;
  forEachSize(kernel, [&](const Size &size) { all &= settles(size); });
  return all;
}

namespace {

/// The least value under which a loop is still a loop.
constexpr int64_t standIn = 2;

/// Works out the symbols from the arguments whose extents are given.
class Solver {
public:
  Solver(const Plan &plan, std::span<const Extents> arguments,
         const Observations &observed, bool constantsOnly)
      : plan(plan), arguments(arguments), observed(observed),
        constantsOnly(constantsOnly),
        symbols{std::vector(plan.symbols.size(), standIn),
                std::vector(plan.symbols.size(), false)} {}

  BoundSymbols solve() {
    if (arguments.size() != plan.arguments.size())
      fail("expected ", plan.arguments.size(), " arguments, got ",
           arguments.size());
    checkArguments();
    while (applyDefinitions() || applyEqualities())
      ;
    // Requirements first: they know the reason, and which argument to blame.
    checkRequirements();
    checkArguments();
    return std::move(symbols);
  }

private:
  const Buffer &bufferOf(size_t argument) const {
    return plan.buffers[plan.arguments[argument]];
  }

  bool isGiven(size_t argument) const {
    return !constantsOnly || bufferOf(argument).constant;
  }

  std::optional<int64_t> valueOf(const Size &size) const {
    if (!symbols.settles(size))
      return std::nullopt;
    return size.evaluate(symbols.values);
  }

  std::optional<int64_t> define(const ArgumentExtent &extent,
                                std::optional<int64_t>) const {
    if (!isGiven(extent.argument))
      return std::nullopt;
    return arguments[extent.argument][extent.axis];
  }

  std::optional<int64_t> define(const Quotient &quotient,
                                std::optional<int64_t>) const {
    std::optional<int64_t> dividend = valueOf(quotient.dividend);
    std::optional<int64_t> divisor = valueOf(quotient.divisor);
    if (!dividend || !divisor)
      return std::nullopt;
    // An empty tensor divides 0 by 0. Where the operands are senseless, a
    // requirement has the better message.
    return *dividend > 0 && *divisor > 0 ? *dividend / *divisor : 0;
  }

  static std::optional<int64_t> define(const ArgumentValue &value,
                                       std::optional<int64_t> element) {
    if (!element)
      return std::nullopt;
    int64_t number = std::max(*element, -std::numeric_limits<int64_t>::max());
    return std::max<int64_t>(value.negated ? -number : number, 0);
  }

  /// One that is not given steps over the axes whose strides are fixed, and
  /// over those that follow it.
  std::optional<int64_t> define(const TensorStride &stride,
                                std::optional<int64_t> given) const {
    if (given || constantsOnly)
      return given;
    const Buffer &buffer = postfuse::bufferOf(plan, stride);
    Size span = 1;
    for (unsigned axis = 0; axis < buffer.shape.size(); ++axis) {
      const Size &other = buffer.layout.strides[axis];
      if (!other.isConstant() && axis <= stride.axis)
        continue;
      std::optional<int64_t> extent = valueOf(buffer.shape[axis]);
      std::optional<int64_t> step = valueOf(other);
      if (!extent || !step)
        return std::nullopt;
      span = span + Size(std::max<int64_t>(*extent, 1) - 1) * *step;
    }
    return span.constant();
  }

  /// Returns whether that is news.
  bool settle(unsigned symbol, std::optional<int64_t> value) {
    if (!value || symbols.settled[symbol])
      return false;
    symbols.values[symbol] = *value;
    symbols.settled[symbol] = true;
    return true;
  }

  bool applyDefinitions() {
    bool progress = false;
    for (unsigned symbol = 0; symbol < plan.symbols.size(); ++symbol) {
      auto apply = [&](const auto &rule) {
        return define(rule, symbol < observed.size() ? observed[symbol]
                                                     : std::nullopt);
      };
      progress |= settle(symbol, std::visit(apply, plan.symbols[symbol]));
    }
    return progress;
  }

  /// Settles a symbol of a varying argument that has to equal something known,
  /// as the source's K has to equal that of constant weights.
  bool applyEqualities() {
    bool progress = false;
    auto equate = [&](const Size &unknown, const Size &known) {
      if (unknown.isConstant())
        return;
      unsigned symbol = unknown.monomials()[0].symbols[0];
      if (unknown == Size::symbol(symbol))
        progress |= settle(symbol, valueOf(known));
    };
    for (size_t argument = 0; argument < arguments.size(); ++argument)
      for (size_t axis = 0;
           isGiven(argument) && axis < arguments[argument].size(); ++axis)
        equate(bufferOf(argument).shape[axis], arguments[argument][axis]);
    for (const Requirement &requirement : plan.requirements) {
      if (!requirement.exact)
        continue;
      equate(requirement.left, requirement.right);
      equate(requirement.right, requirement.left);
    }
    return progress;
  }

  /// Compares the given extents with the signature, as far as it is settled.
  void checkArguments() const {
    for (size_t argument = 0; argument < arguments.size(); ++argument) {
      if (!isGiven(argument))
        continue;
      Shape expected = bufferOf(argument).shape;
      for (Size &extent : expected)
        if (std::optional<int64_t> value = valueOf(extent))
          extent = *value;
      auto fits = [](int64_t found, const Size &extent) {
        return found >= 0 &&
               (!extent.isConstant() || extent.constant() == found);
      };
      if (!std::ranges::equal(arguments[argument], expected, fits))
        fail("argument ", argument, ": expected shape ", formatShape(expected),
             ", got ", formatShape(arguments[argument]));
    }
  }

  void checkRequirements() const {
    for (const Requirement &requirement : plan.requirements) {
      std::optional<int64_t> left = valueOf(requirement.left);
      std::optional<int64_t> right = valueOf(requirement.right);
      if (!left || !right)
        continue;
      if (requirement.exact ? *left != *right : *left > *right)
        fail(describeUnmet(requirement, plan, arguments, observed,
                           symbols.values));
    }
  }

  const Plan &plan;
  std::span<const Extents> arguments;
  const Observations &observed;
  bool constantsOnly;
  BoundSymbols symbols;
};

} // namespace

std::vector<int64_t> solveSymbols(const Plan &plan,
                                  std::span<const Extents> arguments,
                                  const Observations &observed) {
  return Solver(plan, arguments, observed, /*constantsOnly=*/false)
      .solve()
      .values;
}

std::vector<int64_t> solveSymbols(const Plan &plan,
                                  std::span<const Array> arguments) {
  std::vector<Extents> extents;
  for (const Array &array : arguments)
    extents.push_back(array.shape);
  Observations observed;
  for (const Symbol &symbol : plan.symbols) {
    std::optional<int64_t> &element = observed.emplace_back();
    const auto *value = std::get_if<ArgumentValue>(&symbol);
    if (!value || value->argument >= arguments.size())
      continue;
    const Array &array = arguments[value->argument];
    requireElement(*value, array.shape);
    element = readInteger(array.data.data(), array.type, value->element);
  }
  return solveSymbols(plan, extents, observed);
}

void requireElement(const ArgumentValue &value, const Extents &shape) {
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 1; }) ||
      value.element >= product(Shape(shape.begin(), shape.end())).constant())
    fail("argument ", value.argument, ": expected it to have element ",
         value.element, ", got shape ", formatShape(shape));
}

BoundSymbols solveConstantSymbols(const Plan &plan,
                                  std::span<const Extents> arguments,
                                  const Observations &observed) {
  return Solver(plan, arguments, observed, /*constantsOnly=*/true).solve();
}

int64_t readInteger(const std::byte *elements, ElementType type,
                    int64_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, elements + byteSize(type, index), byteSize(type, 1));
  if (!isSignedInteger(type))
    return std::min<uint64_t>(bits, std::numeric_limits<int64_t>::max());
  int unused = 64 - bitWidth(type);
  return static_cast<int64_t>(bits << unused) >> unused;
}

const Buffer &bufferOf(const Plan &plan, const TensorStride &symbol) {
  return plan.buffers[(symbol.ofResult ? plan.results
                                       : plan.arguments)[symbol.number]];
}

Extents extentsOf(const Buffer &buffer, std::span<const int64_t> symbols) {
  Extents extents;
  for (const Size &extent : buffer.shape)
    extents.push_back(extent.evaluate(symbols));
  if (std::ranges::any_of(extents, [](int64_t extent) { return extent < 0; }))
    fail("the shapes of the arguments give a tensor the shape ",
         formatShape(extents));
  return extents;
}

int64_t bytesOf(const Buffer &buffer, std::span<const int64_t> symbols) {
  // More than an address space holds, and few enough to count in bits.
  constexpr int64_t mostElements = int64_t{1} << 56;
  Extents extents = extentsOf(buffer, symbols);
  if (std::ranges::count(extents, 0) > 0)
    return 0;
  int64_t elements = buffer.footprint.evaluate(symbols);
  Shape padded =
      paddedShape(buffer.layout, Shape(extents.begin(), extents.end()));
  int64_t needed = buffer.layout.footprint(padded).evaluate(symbols);
  if (elements < needed || elements > mostElements)
    fail("a tensor of shape ", formatShape(extents), " spans ", elements,
         " elements; expected ", needed, " to 2^56");
  // The caller's memory is only known to hold the shape, whatever a plan says.
  bool isCallers = buffer.role == Buffer::Role::Argument ||
                   buffer.role == Buffer::Role::Result;
  return byteSize(buffer.type, isCallers ? needed : elements);
}

} // namespace postfuse
