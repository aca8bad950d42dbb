#include "Compiler/Reference/Element.h"

#include "Core/Support/Error.h"

#include "llvm/ADT/APFloat.h"

#include <algorithm>
#include <bit>
#include <cmath>

using llvm::APFloat;
using llvm::APInt;

namespace postfuse::reference {

static constexpr auto toEven = APFloat::rmNearestTiesToEven;
/// The width of Integer.
static constexpr unsigned integerWidth = 128;

static const llvm::fltSemantics &semanticsOf(ElementType type) {
  switch (type) {
  case ElementType::F64:
    return APFloat::IEEEdouble();
  case ElementType::F32:
    return APFloat::IEEEsingle();
  case ElementType::F16:
    return APFloat::IEEEhalf();
  case ElementType::BF16:
    return APFloat::BFloat();
  case ElementType::E4M3:
    return APFloat::Float8E4M3FN();
  case ElementType::E5M2:
    return APFloat::Float8E5M2();
  default:
    fail("expected a float type that the reference knows, got ", nameOf(type));
  }
}

int valueWidth(ElementType type) {
  return type == ElementType::Bool ? 1 : bitWidth(type);
}

Element Element::wrap(ElementType type, Integer bits) {
  Integer mask = (Integer{1} << valueWidth(type)) - 1;
  return {type, static_cast<uint64_t>(bits & mask)};
}

Element Element::clamp(ElementType type, Integer value) {
  Integer count = Integer{1} << valueWidth(type);
  Integer least = isSignedInteger(type) ? -count / 2 : 0;
  return wrap(type, std::clamp(value, least, least + count - 1));
}

Element Element::round(ElementType type, float value) {
  Element exact(ElementType::F32, std::bit_cast<uint32_t>(value));
  return exact.convert(type);
}

Element Element::roundDouble(ElementType type, double value) {
  return Element(ElementType::F64, std::bit_cast<uint64_t>(value))
      .convert(type);
}

Integer Element::integer() const {
  Integer count = Integer{1} << valueWidth(type());
  bool isNegative = isSignedInteger(type()) && bits() >= count / 2;
  return isNegative ? bits() - count : bits();
}

double Element::f64() const {
  if (type() == ElementType::F64)
    return std::bit_cast<double>(bits());
  return isFloat(type()) ? f32() : static_cast<double>(integer());
}

float Element::f32() const {
  if (type() == ElementType::F64)
    return static_cast<float>(f64());
  if (type() == ElementType::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits()));
  if (!isFloat(type()))
    return static_cast<float>(integer());
  return real().convertToFloat();
}

APFloat Element::real() const {
  return {semanticsOf(type()), APInt(bitWidth(type()), bits())};
}

/// The value of the integer `type` that is nearest to a `whole` number.
static Element clampWhole(ElementType type, double whole) {
  constexpr double beyondAll = 0x1p65;
  if (std::isnan(whole))
    return Element::wrap(type, 0);
  return Element::clamp(
      type, static_cast<Integer>(std::clamp(whole, -beyondAll, beyondAll)));
}

/// `element` with one rounding to `semantics`.
static APFloat roundTo(const llvm::fltSemantics &semantics, Element element) {
  if (isFloat(element.type())) {
    bool losesInformation = false;
    APFloat value(element.f64());
    value.convert(semantics, toEven, &losesInformation);
    return value;
  }
  APFloat value(semantics);
  APInt integer(integerWidth, static_cast<uint64_t>(element.integer()),
                isSignedInteger(element.type()));
  value.convertFromAPInt(integer, /*IsSigned=*/true, toEven);
  return value;
}

Element Element::convert(ElementType target, bool saturate) const {
  if (target == type() && !saturate)
    return *this;
  if (target == ElementType::Bool)
    return wrap(target, f64() != 0);
  if (!isFloat(target))
    return isFloat(type()) ? clampWhole(target, std::nearbyint(f64()))
                           : clamp(target, integer());

  APFloat value = roundTo(semanticsOf(target), *this);
  if (saturate && !value.isFinite() && !std::isnan(f32()))
    value = APFloat::getLargest(semanticsOf(target), /*Negative=*/f32() < 0);
  return {target, value.bitcastToAPInt().getZExtValue()};
}

Element Element::cast(ElementType target) const {
  if (isFloat(target))
    return convert(target);
  return isFloat(type()) ? clampWhole(target, std::trunc(f64()))
                         : wrap(target, integer());
}

double minimum(double left, double right) {
  if (std::isnan(left) || std::isnan(right))
    return NAN;
  if (left == right)
    return std::signbit(left) ? left : right;
  return left < right ? left : right;
}

double maximum(double left, double right) { return -minimum(-left, -right); }

} // namespace postfuse::reference
