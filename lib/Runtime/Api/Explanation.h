#ifndef POSTFUSE_RUNTIME_API_EXPLANATION_H
#define POSTFUSE_RUNTIME_API_EXPLANATION_H

#include "Core/Plan/Module.h"
#include "Core/Plan/Symbols.h"

#include <iosfwd>

namespace postfuse::runtime {

/// As MLIR spells it.
std::string elementTypeName(ElementType type, bool signless);

/// Such as `4x?xf32`.
template <typename Shape>
std::string typeName(const Shape &shape, ElementType type, bool signless) {
  return (shape.empty() ? "" : formatShape(shape) + "x") +
         elementTypeName(type, signless);
}

/// Prints for people the remarks, and each kernel with what it absorbed.
void explain(std::ostream &stream, const Module &module);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_API_EXPLANATION_H
