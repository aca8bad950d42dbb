#include "Core/Plan/Flag.h"

#include "Core/Scalar/Encoding.h"
#include "Core/Scalar/ScalarOps.h"

#include <bit>
#include <limits>
#include <sstream>

namespace postfuse {

/// Stands for an element whose bits are all 0, and is no likely one itself.
constexpr int64_t raisedZero = std::numeric_limits<int64_t>::min() + 3;

Scalar encodeForFlag(Scalar holds, Scalar element, ElementType type) {
  Scalar bits =
      resize(isFloat(type) ? asBits(decodeToFloat(element, type)) : element,
             ScalarType::I64);
  return select(holds, 0, select(equal(bits, 0), raisedZero, bits));
}

std::string describeFailure(const Check &check, const Flag &raised) {
  if (check.type == ElementType::Bool)
    return check.message;
  uint64_t bits =
      static_cast<int64_t>(raised.value) == raisedZero ? 0 : raised.value;
  std::ostringstream text;
  text << check.message << ", got ";
  if (isFloat(check.type))
    text << std::bit_cast<float>(static_cast<uint32_t>(bits));
  else if (isSignedInteger(check.type))
    text << static_cast<int64_t>(bits);
  else
    text << (bitWidth(check.type) == 64 ? bits : static_cast<uint32_t>(bits));
  return std::move(text).str();
}

} // namespace postfuse
