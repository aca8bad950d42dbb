#include "ToSPIRV/Generators/MatrixUnits.h"

#include "ToSPIRV/Generators/Generators.h"

#include <algorithm>

namespace postfuse::shader {

std::optional<ElementType> matrixType(const Contraction &contraction) {
  ElementType source = contraction.source.type;
  ElementType weights = contraction.weights.type;
  if (contraction.accumulator == ScalarType::I32) {
    if (bitWidth(source) > 8 || bitWidth(weights) > 8)
      return std::nullopt;
    return ElementType::S8;
  }
  if (contraction.weightsZeroPoint || contraction.weightsScale)
    weights = contraction.dequantizedType;
  for (ElementType type : {ElementType::F16, ElementType::BF16}) {
    auto fits = [&](ElementType held) {
      return held == type || bitWidth(held) <= 8;
    };
    if (fits(source) && fits(weights))
      return type;
  }
  return std::nullopt;
}

Type fragmentType(const MatrixShape &shape, Fragment::Role role) {
  bool isInteger = shape.type == ElementType::S8;
  if (role == Fragment::Role::Sum)
    return {isInteger ? Kind::I32 : Kind::F32,
            {role, shape.rows, shape.columns}};
  Kind real = shape.type == ElementType::F16 ? Kind::F16 : Kind::BF16;
  Kind kind = isInteger ? Kind::I8 : real;
  if (role == Fragment::Role::Left)
    return {kind, {role, shape.rows, shape.depth}};
  return {kind, {role, shape.depth, shape.columns}};
}

unsigned cellWordsOf(const MatrixShape &shape) {
  return std::min<unsigned>(wordsPerAccess,
                            shape.depth * bitWidth(shape.type) / wordBits);
}

std::string nameOf(std::string_view stem, const MatrixUnit &unit) {
  const MatrixShape &shape = unit.shape;
  return variantName(stem, {shape.rows, shape.columns, shape.depth});
}

} // namespace postfuse::shader
