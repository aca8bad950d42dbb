#ifndef POSTFUSE_GRAPH_NAMES_H
#define POSTFUSE_GRAPH_NAMES_H

#include "llvm/ADT/StringRef.h"

namespace postfuse::graph {

/// A string on an argument or a result of a function: what a module's signature
/// calls it.
inline constexpr llvm::StringLiteral nameAttrName = "postfuse.name";

/// A dictionary of affine sets on a function: conditions on the dynamic extents
/// of its arguments.
inline constexpr llvm::StringLiteral requiresAttrName = "postfuse.requires";

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_NAMES_H
