#include "Sides/Postfuse.h"

#include "Core/Support/Error.h"
#include "Runtime/Execution/Tensors.h"

namespace postfuse::bench {

BoundGraph::BoundGraph(const PostfuseModule &module, Graph source,
                       const Machine &machine)
    : graph(std::move(source)) {
  for (Tensor &argument : graph.arguments)
    arguments.push_back(describe(argument));
  result = describe(graph.result);

  PostfuseOptions options = {.size = sizeof options,
                             .isa = machine.isa.empty() ? nullptr
                                                        : machine.isa.c_str(),
                             .threads = static_cast<size_t>(machine.threads)};
  PostfuseFunction *bound = nullptr;
  check(postfuseBind(&module, &options, arguments.data(), arguments.size(),
                     &bound));
  function.reset(bound);
}

void BoundGraph::prepare() const {
  // Asking for a result's shape specializes the function, and runs nothing.
  check(postfuseResultShape(function.get(), arguments.data(), arguments.size(),
                            0, nullptr, nullptr, nullptr));
}

void BoundGraph::raise(PostfuseError *error) {
  std::string message = postfuseErrorMessage(error);
  postfuseReleaseError(error);
  fail(message);
}

DLTensor BoundGraph::describe(Tensor &tensor) {
  bool isPermuted = !tensor.tag.empty() && tensor.layout.blocks.empty();
  return {.data = tensor.data(),
          .device = {kDLCPU, 0},
          .ndim = static_cast<int>(tensor.shape.size()),
          .dtype = runtime::dataTypeOf(tensor.type),
          .shape = tensor.shape.data(),
          .strides = isPermuted ? strides.emplace_back(tensor.strides()).data()
                                : nullptr};
}

Contender ourSide(const Graph &graph, const Machine &machine) {
  auto bound =
      std::make_shared<BoundGraph>(*compile(graph.text), graph, machine);
  return {"postfuse", Pool::Postfuse, timerOf([bound] { bound->run(); })};
}

} // namespace postfuse::bench
