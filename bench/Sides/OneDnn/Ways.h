// What oneDNN's layers and moves share: descriptions of tensors, and ways to do
// a job as sequences of primitives.

#ifndef POSTFUSE_BENCH_SIDES_ONEDNN_WAYS_H
#define POSTFUSE_BENCH_SIDES_ONEDNN_WAYS_H

#include "Sides/OneDnn.h"

#include <oneapi/dnnl/dnnl.hpp>

namespace postfuse::bench::onednn {

using Description = dnnl::memory::desc;
using DataType = dnnl::memory::data_type;
using Tag = dnnl::memory::format_tag;
using Arguments = std::unordered_map<int, dnnl::memory>;
inline constexpr auto anyLayout = dnnl::memory::format_tag::any;
inline constexpr auto inference = dnnl::prop_kind::forward_inference;

const dnnl::engine &engine();
DataType dataTypeOf(ElementType type);
Description describe(const Tensor &tensor);
Description describe(const Tensor &tensor, Tag layout);
/// The operands are in `layout`, or else as they lie.
dnnl::post_ops describe(const Chain &chain, std::optional<Tag> layout = {});
/// With a scratchpad of ours.
dnnl::primitive_attr defaultAttributes();

/// Primitives that run in order, and the memory that they use.
class Sequence {
public:
  dnnl::memory view(const Tensor &tensor, const Description &description) {
    tensors.push_back(tensor);
    return {description, engine(), tensor.data()};
  }
  dnnl::memory view(const Tensor &tensor) {
    return view(tensor, describe(tensor));
  }

  dnnl::memory hold(const Description &description) {
    heldBytes += description.get_size();
    held.push_back(allocate(description.get_size()));
    return {description, engine(), held.back().get()};
  }

  void add(const dnnl::primitive_desc_base &description, Arguments arguments) {
    if (description.scratchpad_desc().get_size() > 0)
      arguments[DNNL_ARG_SCRATCHPAD] = hold(description.scratchpad_desc());
    Step step = {dnnl::primitive(description.get())};
    for (const auto &[role, memory] : arguments)
      step.handles.push_back({role, memory.get()});
    step.arguments = std::move(arguments);
    implementations += steps.empty() ? "" : " + ";
    implementations += description.impl_info_str();
    steps.push_back(std::move(step));
  }

  Contender finish(std::string_view way) && {
    Contender contender = {.name = std::string(way) + " " + implementations,
                           .pool = Pool::OpenMP,
                           .heldBytes = heldBytes};
    contender.time = timerOf([self = std::move(*this)] { self.run(); });
    return contender;
  }

private:
  struct Step {
    dnnl::primitive primitive;
    Arguments arguments;
    /// For the C call, as the C++ one would allocate them each time.
    std::vector<dnnl_exec_arg_t> handles;
  };

  void run() const {
    for (const Step &step : steps)
      dnnl::error::wrap_c_api(
          dnnl_primitive_execute(step.primitive.get(), stream.get(),
                                 step.handles.size(), step.handles.data()),
          "could not run a primitive");
  }

  /// On the CPU, a primitive has finished when its call returns.
  dnnl::stream stream{engine()};
  std::vector<Step> steps;
  std::vector<Tensor> tensors;
  std::vector<std::shared_ptr<std::byte>> held;
  int64_t heldBytes = 0;
  std::string implementations;
};

/// Collects ways. oneDNN refuses one by throwing.
class Ways {
public:
  explicit Ways(const Machine &machine);

  template <typename Build> void attempt(Build build) {
    try {
      build();
    } catch (const dnnl::error &error) {
      if (peer.absence.empty())
        peer.absence = error.status == dnnl_unimplemented
                           ? "no implementation"
                           : std::string("refused: ") + error.what();
    }
  }

  /// Whether `description` may run. If not, the absence names it.
  bool admits(const dnnl::primitive_desc &description, Admit admit) {
    std::string name = description.impl_info_str();
    bool isReference = name.find("ref") != std::string::npos;
    if (admit == Admit::All || (admit == Admit::Tuned && !isReference))
      return true;
    peer.absence = name + (isReference ? " only, not timed" : ", not timed");
    return false;
  }

  Peer peer;
};

} // namespace postfuse::bench::onednn

#endif // POSTFUSE_BENCH_SIDES_ONEDNN_WAYS_H
