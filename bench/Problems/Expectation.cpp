#include "Problems/Expectation.h"

#include "Support/Elements.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>

namespace postfuse::bench {

/// The distance between the values of `type` around `value`.
static double spacingAt(ElementType type, double value) {
  if (!isFloat(type))
    return 1;
  const std::byte one[sizeof(float)] = {std::byte{1}};
  double leastSubnormal = readElement(type, one, 0);
  return std::max(std::ldexp(tools::epsilonOf(type), std::ilogb(value)),
                  leastSubnormal);
}

void Expectation::add(ElementType type, int64_t offset, double exact,
                      double slack) {
  if (!isFloat(type)) {
    double values = std::ldexp(1, bitWidth(type));
    double least = isSignedInteger(type) ? -values / 2 : 0;
    exact = std::clamp(exact, least, least + values - 1);
  }
  double rounding = spacingAt(type, std::abs(exact) + slack) / 2;
  samples.push_back({type, offset, exact, rounding + slack});
}

std::optional<std::string>
Expectation::findFault(const std::function<void()> &run) const {
  // Both sides write the same memory, so neither may inherit a right answer.
  if (initial)
    std::copy_n(initial->data(), output.bytes(), output.data());
  else
    std::fill_n(output.data(), output.bytes(), std::byte{0xff});
  run();

  auto valueOf = [&](const Sample &sample) {
    return readElement(sample.type, output.data(), sample.offset);
  };
  auto isWrong = [&](const Sample &sample) {
    return !(std::abs(valueOf(sample) - sample.value) <= sample.tolerance);
  };
  auto first = std::ranges::find_if(samples, isWrong);
  if (first == samples.end())
    return std::nullopt;
  std::ostringstream fault;
  fault << std::ranges::count_if(samples, isWrong) << " of " << samples.size()
        << " samples are wrong; at offset " << first->offset << " expected "
        << first->value << ", got " << valueOf(*first);
  return fault.str();
}

std::vector<int64_t> samplePositions(int64_t count, int64_t limit) {
  std::vector<int64_t> positions(std::min(count, limit));
  std::iota(positions.begin(), positions.end(), 0);
  if (count <= limit)
    return positions;
  std::mt19937_64 generator(count);
  std::generate(positions.begin() + 1, positions.end(),
                [&] { return generator() % count; });
  positions.back() = count - 1;
  return positions;
}

} // namespace postfuse::bench
