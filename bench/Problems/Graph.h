#ifndef POSTFUSE_BENCH_PROBLEMS_GRAPH_H
#define POSTFUSE_BENCH_PROBLEMS_GRAPH_H

#include "Problems/Tensor.h"

#include <sstream>

namespace postfuse::bench {

/// A function in the graph dialect, with the tensors to call it on.
struct Graph {
  std::string text;
  std::vector<Tensor> arguments;
  Tensor result;
};

/// Writes a function in which each op works on the result of the one before.
class GraphWriter {
public:
  /// A value as MLIR spells it.
  struct Value {
    std::string name;
    std::string type;
  };

  /// The first op works on `source`.
  explicit GraphWriter(const Tensor &source) : last(argument(source)) {}

  Value argument(const Tensor &tensor) { return declare(tensor, ""); }
  /// An argument that is bound once.
  Value constant(const Tensor &tensor) {
    return declare(tensor, " {postfuse.constant}");
  }
  /// Such as ` bias(%arg1 : tensor<4xf32>)`, for a constant if there is one.
  std::string clause(std::string_view keyword,
                     const std::optional<Tensor> &tensor);

  /// The result of the last op.
  const Value &current() const { return last; }

  /// Adds an op whose result has `type`. `parts` follow `postfuse.`.
  template <typename... Parts>
  void add(std::string type, const Parts &...parts) {
    // The parts may refer to the last result, so that changes afterwards.
    std::string name = "%" + std::to_string(opCount++);
    ((body << "  " << name << " = postfuse.") << ... << parts) << "\n";
    last = {std::move(name), std::move(type)};
  }

  /// Adds a reorder to the type of `result` if that differs, or if there are
  /// `clauses`, and returns the value.
  Graph finish(const Tensor &result, const std::string &clauses = {});

private:
  Value declare(const Tensor &tensor, std::string_view attributes);

  std::vector<Tensor> arguments;
  std::string signature;
  std::ostringstream body;
  int opCount = 0;
  Value last;
};

} // namespace postfuse::bench

#endif // POSTFUSE_BENCH_PROBLEMS_GRAPH_H
