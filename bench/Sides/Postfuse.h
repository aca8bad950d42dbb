#ifndef POSTFUSE_BENCH_SIDES_POSTFUSE_H
#define POSTFUSE_BENCH_SIDES_POSTFUSE_H

#include "Harness/Session.h"
#include "Problems/Graph.h"
#include "postfuse/postfuse.h"

namespace postfuse::bench {

using SharedModule = std::shared_ptr<const PostfuseModule>;

/// Compiles MLIR, with a compiler that stays warm between calls.
SharedModule compile(const std::string &text);

/// A compiled graph, bound to its tensors through the public API. Methods throw
/// Error.
class BoundGraph {
public:
  /// Packs the constants. It starts with no machine code for its calls.
  BoundGraph(const PostfuseModule &module, Graph graph, const Machine &machine);

  /// Generates the machine code, as the first run would.
  void prepare() const;
  void run() const {
    check(postfuseRun(function.get(), arguments.data(), arguments.size(),
                      &result, 1));
  }

private:
  static void check(PostfuseError *error) {
    if (error) [[unlikely]]
      raise(error);
  }
  [[noreturn]] static void raise(PostfuseError *error);
  DLTensor describe(Tensor &tensor);

  Graph graph;
  std::vector<Extents> strides;
  std::vector<DLTensor> arguments;
  DLTensor result;
  std::unique_ptr<PostfuseFunction, void (*)(PostfuseFunction *)> function{
      nullptr, postfuseReleaseFunction};
};

/// Calls of `graph`.
Contender ourSide(const Graph &graph, const Machine &machine);

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_SIDES_POSTFUSE_H
