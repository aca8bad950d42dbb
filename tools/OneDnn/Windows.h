#ifndef POSTFUSE_ONEDNN_WINDOWS_H
#define POSTFUSE_ONEDNN_WINDOWS_H

#include "OneDnn/Problem.h"

namespace postfuse::onednn {

/// Sets the shapes, the windows and the groups of a convolution, a
/// deconvolution or a pooling from a text such as `g2mb1ic4oc6ih8kh3ph1`.
/// Throws Error.
void setWindowShapes(Problem &problem, std::string_view descriptor);

/// Such as `k3x3 s2x2 p1x1`, without what has its default.
std::string summarizeWindows(const Problem &problem);

/// Reads the algorithm of a pooling, as a log or a list names it.
Pooling parsePooling(std::string_view name);
/// The name in a list, such as `avg_np`.
std::string_view nameOf(Pooling pooling);

} // namespace postfuse::onednn

#endif // POSTFUSE_ONEDNN_WINDOWS_H
