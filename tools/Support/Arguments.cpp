#include "Support/Arguments.h"

#include "Core/Plan/Symbols.h"
#include "Core/Support/Error.h"
#include "Support/Elements.h"
#include "Support/Inputs.h"
#include "Support/Literals.h"
#include "Support/Physical.h"

#include <algorithm>

namespace postfuse::tools {
namespace {

std::vector<Array> readArguments(const Plan &plan,
                                 std::span<const std::string> paths) {
  return readEachArgument(
      paths, plan.arguments.size(),
      [&](size_t index, const std::string &input) {
        const Buffer &buffer = plan.buffers[plan.arguments[index]];
        return readTensor(input, buffer.type, buffer.signless);
      });
}

/// Symbols under which the dynamic extents are small and fit each other.
std::vector<int64_t> chooseSymbols(const Plan &plan) {
  // With no argument given, only the requirements settle anything.
  Plan unbound = {.symbols = plan.symbols,
                  .requirements = plan.requirements,
                  .buffers = plan.buffers,
                  .arguments = plan.arguments,
                  .results = plan.results};
  for (Buffer &buffer : unbound.buffers)
    buffer.constant = false;
  std::vector<Extents> extents(plan.arguments.size());
  BoundSymbols forced = solveConstantSymbols(unbound, extents);

  // An odd extent shows the most; the others are for reshapes that must divide.
  constexpr std::array candidates = {7, 8, 12, 16, 24, 32, 60, 64, 128, 256};
  std::string reason;
  for (int64_t candidate : candidates) {
    for (size_t index = 0; index < extents.size(); ++index) {
      extents[index].clear();
      for (const Size &extent : plan.buffers[plan.arguments[index]].shape)
        extents[index].push_back(forced.settles(extent)
                                     ? extent.evaluate(forced.values)
                                     : candidate);
    }
    try {
      return solveSymbols(plan, extents);
    } catch (const Error &error) {
      reason = error.what();
    }
  }
  fail("found no dynamic extents for random arguments, so give --input: ",
       reason);
}

/// Whether the integers in some arguments have to lie in a range.
bool hasIndices(const Plan &plan) {
  return !plan.checks.empty() ||
         std::ranges::any_of(plan.symbols, [](const Symbol &symbol) {
           return std::holds_alternative<ArgumentValue>(symbol);
         });
}

std::vector<Array> randomArguments(const Plan &plan, uint64_t seed,
                                   bool takesIndices) {
  std::vector<int64_t> symbols = chooseSymbols(plan);
  std::mt19937_64 generator(seed);
  std::vector<Array> arrays;
  for (unsigned number : plan.arguments) {
    const Buffer &buffer = plan.buffers[number];
    arrays.push_back(
        makeRandomArray(buffer.type, extentsOf(buffer, symbols), generator));
    if (takesIndices)
      shrinkIndices(arrays.back());
  }
  return arrays;
}

/// What is left of `array` after a stay in `buffer`, whose strides may put
/// several elements in one place.
Array passThrough(const Array &array, const Buffer &buffer,
                  std::span<const int64_t> symbols) {
  std::vector<std::byte> memory(bytesOf(buffer, symbols));
  Layout layout = buffer.layout.resolve(symbols);
  scatter(array, layout, memory.data());
  return gather(array.type, array.shape, layout, memory.data());
}

} // namespace

Arguments::Arguments(const Plan &plan, const CommandLine &line,
                     bool takesIndices)
    : arrays(line.inputs.empty()
                 ? randomArguments(plan, line.seed,
                                   takesIndices || hasIndices(plan))
                 : readArguments(plan, line.inputs)),
      symbols(solveSymbols(plan, arrays)) {
  for (size_t index = 0; index < arrays.size(); ++index) {
    const Buffer &buffer = plan.buffers[plan.arguments[index]];
    if (buffer.layout.strides.empty())
      continue;
    Array stored = passThrough(arrays[index], buffer, symbols);
    if (!line.inputs.empty() && stored.data != arrays[index].data)
      fail("argument ", index, " (", line.inputs[index],
           "): its strides put elements that differ in one place");
    arrays[index] = std::move(stored);
  }
}

} // namespace postfuse::tools
