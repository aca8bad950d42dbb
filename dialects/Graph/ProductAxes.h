#ifndef POSTFUSE_GRAPH_PRODUCTAXES_H
#define POSTFUSE_GRAPH_PRODUCTAXES_H

#include <string>

namespace postfuse::graph {

/// The letter of each axis in an inner product: `"mk,kn->mn"`, taken apart.
struct ProductAxes {
  std::string source;
  std::string weights;
  std::string result;

  bool isSummed(char letter) const {
    return result.find(letter) == std::string::npos;
  }

  std::string str() const { return source + ',' + weights + "->" + result; }
};

} // namespace postfuse::graph

#endif // POSTFUSE_GRAPH_PRODUCTAXES_H
