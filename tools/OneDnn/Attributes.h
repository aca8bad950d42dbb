// A primitive's attributes, which logs and benchdnn write almost alike. Each
// function throws Error for what it cannot read.

#ifndef POSTFUSE_ONEDNN_ATTRIBUTES_H
#define POSTFUSE_ONEDNN_ATTRIBUTES_H

#include "OneDnn/Problem.h"

namespace postfuse::onednn {

/// Reads a number, or a word such as `per_dim_01`.
Mask parseMask(std::string_view text);

/// An eltwise or a binary algorithm, in its present spelling.
PostOp parseOperation(std::string_view name, float alpha, float beta);

/// Reads the attribute `name`, such as `post-ops`, into a problem whose shapes
/// are set.
void readAttribute(Problem &problem, std::string_view name,
                   std::string_view value);

} // namespace postfuse::onednn

#endif // POSTFUSE_ONEDNN_ATTRIBUTES_H
