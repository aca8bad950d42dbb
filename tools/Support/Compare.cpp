#include "Support/Compare.h"

#include "Core/Plan/Symbols.h"
#include "Support/Elements.h"

#include <cfloat>
#include <cmath>
#include <sstream>

namespace postfuse::tools {
namespace {

enum class Agreement : uint8_t { Close, OneStepOff, Wrong };

double meanFiniteMagnitude(const Array &array) {
  double sum = 0;
  size_t count = 0;
  for (size_t index = 0; index < elementCount(array); ++index) {
    if (double value = valueAt(array, index); std::isfinite(value)) {
      sum += std::abs(value);
      ++count;
    }
  }
  return count ? sum / count : 0;
}

class Comparison {
public:
  Comparison(const Array &found, const Array &expected, double tolerance)
      : found(found), expected(expected), tolerance(tolerance),
        mean(meanFiniteMagnitude(expected)) {}

  Agreement at(size_t index) const {
    if (bitsAt(found, index) == bitsAt(expected, index))
      return Agreement::Close;
    double wanted = valueAt(expected, index);
    double value = valueAt(found, index);
    double distance = std::abs(value - wanted);
    double allowed = tolerance * (std::abs(wanted) + mean);
    if (isFloat(expected.type)) {
      // A GPU may flush subnormals.
      bool isClose = std::isfinite(wanted)
                         ? distance <= allowed + FLT_MIN
                         : std::isnan(wanted) && std::isnan(value);
      return isClose ? Agreement::Close : Agreement::Wrong;
    }
    if (tolerance == 0 || distance > allowed + 1)
      return Agreement::Wrong;
    return distance <= allowed ? Agreement::Close : Agreement::OneStepOff;
  }

  std::string describe(std::span<const size_t> indices,
                       std::string_view fault) const {
    std::string coordinates;
    size_t rest = indices.front();
    for (size_t axis = found.shape.size(); axis-- > 0;
         rest /= found.shape[axis])
      coordinates.insert(0, (axis ? ", " : "") +
                                std::to_string(rest % found.shape[axis]));
    std::ostringstream text;
    text << indices.size() << " of " << elementCount(found) << " elements are "
         << fault << "; at [" << coordinates << "] expected "
         << formatElement(expected, indices.front()) << ", got "
         << formatElement(found, indices.front());
    return text.str();
  }

private:
  const Array &found;
  const Array &expected;
  double tolerance;
  double mean;
};

} // namespace

std::optional<std::string>
findMismatch(const Array &found, const Array &expected, double tolerance) {
  if (found.type != expected.type || found.shape != expected.shape)
    return (std::ostringstream()
            << "expected " << formatShape(expected.shape) << " of "
            << nameOf(expected.type) << ", got " << formatShape(found.shape)
            << " of " << nameOf(found.type))
        .str();

  Comparison comparison(found, expected, tolerance);
  std::vector<size_t> wrong;
  std::vector<size_t> oneStepOff;
  for (size_t index = 0; index < elementCount(found); ++index)
    if (Agreement agreement = comparison.at(index);
        agreement != Agreement::Close)
      (agreement == Agreement::Wrong ? wrong : oneStepOff).push_back(index);

  constexpr size_t elementsPerStep = 100;
  if (!wrong.empty())
    return comparison.describe(wrong, "wrong");
  if (oneStepOff.size() > 1 + elementCount(found) / elementsPerStep)
    return comparison.describe(oneStepOff, "a step off");
  return std::nullopt;
}

} // namespace postfuse::tools
