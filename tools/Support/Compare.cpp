#include "Support/Compare.h"

#include "Core/Plan/Symbols.h"
#include "Support/Elements.h"

#include <cfloat>
#include <cmath>
#include <sstream>

namespace postfuse::tools {
namespace {

enum class Agreement : uint8_t { Close, OneStepOff, Wrong };

Agreement agreementAt(const Array &found, const Array &expected, size_t index) {
  if (bitsAt(found, index) == bitsAt(expected, index))
    return Agreement::Close;
  double wanted = valueAt(expected, index);
  double value = valueAt(found, index);
  double distance = std::abs(value - wanted);
  double bound = expected.errorBoundAt(index);
  if (isFloat(expected.type)) {
    // A GPU may flush subnormals.
    bool isClose = std::isinf(bound) || distance <= bound + FLT_MIN ||
                   (std::isnan(wanted) && std::isnan(value));
    return isClose ? Agreement::Close : Agreement::Wrong;
  }
  if (std::max(distance, 1.0) > bound)
    return Agreement::Wrong;
  return bound < 2 ? Agreement::OneStepOff : Agreement::Close;
}

std::string describeFault(const Array &found, const Array &expected,
                          std::span<const size_t> indices,
                          std::string_view fault) {
  std::string coordinates;
  size_t rest = indices.front();
  for (size_t axis = found.shape.size(); axis-- > 0; rest /= found.shape[axis])
    coordinates.insert(0, (axis ? ", " : "") +
                              std::to_string(rest % found.shape[axis]));
  std::ostringstream text;
  text << indices.size() << " of " << elementCount(found) << " elements are "
       << fault << "; at [" << coordinates << "] expected "
       << formatElement(expected, indices.front()) << ", got "
       << formatElement(found, indices.front());
  return text.str();
}

} // namespace

std::optional<std::string> findMismatch(const Array &found,
                                        const Array &expected) {
  if (found.type != expected.type || found.shape != expected.shape)
    return (std::ostringstream()
            << "expected " << formatShape(expected.shape) << " of "
            << nameOf(expected.type) << ", got " << formatShape(found.shape)
            << " of " << nameOf(found.type))
        .str();

  std::vector<size_t> wrong;
  std::vector<size_t> oneStepOff;
  for (size_t index = 0; index < elementCount(found); ++index)
    if (Agreement agreement = agreementAt(found, expected, index);
        agreement != Agreement::Close)
      (agreement == Agreement::Wrong ? wrong : oneStepOff).push_back(index);

  constexpr size_t elementsPerStep = 10;
  if (!wrong.empty())
    return describeFault(found, expected, wrong, "wrong");
  if (oneStepOff.size() > 1 + elementCount(found) / elementsPerStep)
    return describeFault(found, expected, oneStepOff, "a step off");
  return std::nullopt;
}

double largestDifference(const Array &found, const Array &expected) {
  double largest = 0;
  for (size_t index = 0; index < elementCount(found); ++index)
    if (double difference = valueAt(found, index) - valueAt(expected, index);
        std::isfinite(difference))
      largest = std::max(largest, std::abs(difference));
  return largest;
}

} // namespace postfuse::tools
