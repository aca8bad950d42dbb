#include "ToSPIRV/Emitter/Shader.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace postfuse::shader {

Value Shader::parameter(ShaderParameter wanted) {
  size_t position = std::ranges::find(variant.parameters, wanted) -
                    variant.parameters.begin();
  if (position == parameters.size()) {
    constexpr unsigned pushed = ShaderParameter::pushed;
    variant.parameters.push_back(wanted);
    parameters.push_back(atStart([&] {
      if (position < pushed)
        return pushConstant(position, pushed + 1);
      Value others = bitcast(pushConstant(pushed, pushed + 1), Kind::Address);
      return at(others + (position - pushed) * sizeof(int64_t), Kind::I64)
          .load();
    }));
  }
  return parameters[position];
}

Value Shader::smallParameter(ShaderParameter::Kind kind) {
  return atStart([&] { return resizeSigned(parameter({kind}), Kind::I32); });
}

Value Shader::address(ShaderParameter wanted) {
  return atStart([&] { return bitcast(parameter(wanted), Kind::Address); });
}

Value Shader::index(const Size &size) {
  Kind kind = generality.wide ? Kind::I64 : Kind::I32;
  return atStart([&] {
    Value sum = constant(kind, size.constant());
    for (const Size::Monomial &monomial : size.monomials()) {
      Value term = constant(kind, monomial.coefficient);
      for (unsigned symbol : monomial.symbols)
        term = term *
               resizeSigned(parameter({ShaderParameter::Kind::Symbol, symbol}),
                            kind);
      sum = sum + term;
    }
    return sum;
  });
}

Value Shader::buffer(unsigned number) {
  return address({ShaderParameter::Kind::Buffer, number});
}

Value Shader::lookUp(const std::vector<int64_t> &table, const Value &position) {
  auto [start, isNew] = tableStarts.try_emplace(table, variant.tables.size());
  if (isNew)
    variant.tables.insert(variant.tables.end(), table.begin(), table.end());
  Value last = constant(position.kind(), table.size() - 1);
  Value entry = apply("GL.UMin", last.type, {position, last}) + start->second;
  Value tables = address({ShaderParameter::Kind::Tables});
  return at(tables + entry * sizeof(int64_t), Kind::I64).load();
}

Value Shader::hideInteger(const Value &value) {
  // A dispatch has only two sides.
  if (!hiddenZero)
    hiddenZero = atStart([&] { return extract(builtIn("WorkgroupId", 3), 2); });
  return value | resizeUnsigned(*hiddenZero, value.kind());
}

Value Shader::hide(const Value &value) {
  if (!isFloat(value.kind()))
    return value;
  Kind bits = value.kind() == Kind::F64 ? Kind::I64 : Kind::I32;
  return bitcast(hideInteger(bitcast(value, bits)), value.kind());
}

void Shader::assume(const Assumption &assumption) {
  std::vector<Assumption> &made = variant.assumptions;
  if (std::ranges::find(made, assumption) == made.end())
    made.push_back(assumption);
}

unsigned Shader::commonDivisor(std::span<const Size> sizes, unsigned limit) {
  unsigned divisor = limit;
  for (const Size &size : sizes) {
    Size certain = generality.unaligned ? size : Size(size.constant());
    while (!isMultiple(certain, divisor))
      divisor /= 2;
  }
  for (const Size &size : sizes)
    if (!isMultiple(size, divisor))
      assume({.size = size, .multipleOf = divisor});
  return divisor;
}

void Shader::assumeAtMost(const Size &size, int64_t bound) {
  if (!size.isConstant())
    assume({.size = size, .atMost = bound});
}

void Shader::launch(unsigned invocations, std::vector<GridAxis> grid,
                    const std::function<void(const Values &)> &body) {
  variant.needs.invocations = invocations;
  variant.grid = std::move(grid);
  localIndex = builtIn("LocalInvocationIndex");

  Values counts;
  Value total = index(1);
  for (const GridAxis &axis : variant.grid) {
    counts.push_back((index(axis.extent) + (axis.tile - 1)) / axis.tile);
    total = total * counts.back();
  }
  if (total.known == 0)
    return;

  Value position = builtIn("WorkgroupId", 3);
  Value width = extract(builtIn("NumWorkgroups", 3), 0);
  Value group = resizeSigned(extract(position, 1), total.kind()) * width +
                extract(position, 0);
  tileCount = total;
  tileIndex = group;
  partIndex = i32(0);
  Value isInGrid = group < total;
  // The fewer the tiles, the shorter the parts.
  std::optional<Split> &split = variant.split;
  if (split && split->extent.isConstant() &&
      split->extent.constant() <=
          split->partLength(split->extent.constant(), total.known.value_or(1)))
    split.reset();
  if (split) {
    tileIndex = group % total;
    partIndex = resizeSigned(group / total, Kind::I32);
    Value isFinal =
        equal(smallParameter(ShaderParameter::Kind::Round), split->passes);
    isInGrid = partIndex < select(isFinal, i32(1),
                                  smallParameter(ShaderParameter::Kind::Parts));
  }
  when(isInGrid, [&] {
    group = tileIndex;
    Values origins;
    for (size_t axis = 0; axis < counts.size(); ++axis) {
      origins.push_back(group % counts[axis] * variant.grid[axis].tile);
      group = group / counts[axis];
    }
    body(origins);
  });
}

bool isMultiple(const Size &size, int64_t step) {
  return size.constant() % step == 0 &&
         std::ranges::all_of(size.monomials(), [&](const auto &monomial) {
           return monomial.coefficient % step == 0;
         });
}

int64_t typical(const Size &size) {
  constexpr double symbol = 1024;
  // Leaves room for a schedule's own arithmetic.
  constexpr double largest = 0x1p48;
  double sum = size.constant();
  for (const Size::Monomial &monomial : size.monomials())
    sum += monomial.coefficient * std::pow(symbol, monomial.symbols.size());
  return int64_t(std::clamp(sum, -largest, largest));
}

unsigned powerOfTwoFor(int64_t count, unsigned least, unsigned most) {
  return std::bit_ceil(unsigned(std::clamp<int64_t>(count, least, most)));
}

} // namespace postfuse::shader
