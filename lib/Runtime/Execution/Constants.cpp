#include "Runtime/Execution/Constants.h"

#include "Core/Plan/Validate.h"
#include "Core/Support/Error.h"

#include <algorithm>

namespace postfuse::runtime {

/// The shape counts too: under a stand-in, it could seem to be empty.
static bool settlesBytes(const BoundSymbols &symbols, const Buffer &buffer) {
  auto settles = [&](const Size &size) { return symbols.settles(size); };
  return settles(buffer.footprint) &&
         (buffer.footprint.evaluate(symbols.values) == 0 ||
          std::ranges::all_of(buffer.shape, settles));
}

std::vector<int64_t> constantBytes(const Plan &plan,
                                   const BoundSymbols &symbols) {
  std::vector<int64_t> bytes;
  bytes.reserve(plan.buffers.size());
  for (const Buffer &buffer : plan.buffers) {
    if (buffer.constant && !settlesBytes(symbols, buffer))
      fail("the size of constant buffer ", bytes.size(),
           " depends on an argument that is not constant");
    bytes.push_back(buffer.constant ? bytesOf(buffer, symbols.values) : 0);
  }
  return bytes;
}

void validateBinding(const Plan &plan, const BoundSymbols &symbols) {
  std::vector<int64_t> bytes = constantBytes(plan, symbols);
  for (const Step &step : plan.steps) {
    if (!step.once)
      continue;
    if (!symbols.settles(step.kernel))
      fail("the kernel at ", step.location,
           " runs once, but depends on an argument that is not constant");
    validate(step.kernel.resolve(symbols.values), bytes);
  }
}

} // namespace postfuse::runtime
