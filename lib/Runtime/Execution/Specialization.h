#ifndef POSTFUSE_RUNTIME_EXECUTION_SPECIALIZATION_H
#define POSTFUSE_RUNTIME_EXECUTION_SPECIALIZATION_H

#include "Runtime/Execution/Backend.h"
#include "Runtime/Execution/InPlace.h"
#include "Runtime/Execution/Tensors.h"

#include <set>

namespace postfuse::runtime {

/// All that is worked out once for one set of symbols.
class Specialization {
public:
  /// What all specializations of a function start from.
  struct Basis {
    explicit Basis(Plan source)
        : plan(std::move(source)), table(std::make_shared<KernelTable>(plan)),
          inPlace(plan, *table) {}

    Plan plan;
    std::shared_ptr<const KernelTable> table;
    InPlaceAnalysis inPlace;
    std::unique_ptr<BoundPlan> bound;
  };

  /// Throws Error if one of `tensors`, which has an entry per argument, does
  /// not fit `symbols`, or if a kernel would leave its buffers. It takes over
  /// what it can from `previous`, which may be null.
  Specialization(const Basis &basis, std::vector<int64_t> symbols,
                 const Observations &observed, const DLTensor *tensors,
                 const Specialization *previous);

  /// Whether it serves a call on `tensors`, which has an entry per argument.
  /// Without `resultTensors`, dynamic strides of results leave no gaps.
  bool serves(const DLTensor *tensors, const DLTensor *resultTensors) const {
    for (const TensorForm &form : arguments)
      if (!form.fits(tensors[form.port.index]))
        return false;
    return (values.empty() || holdsValues(tensors)) &&
           (!takesResultStrides || fitsResults(resultTensors));
  }

  /// The addresses that a tensor takes up in one call.
  struct Place {
    uintptr_t start;
    uintptr_t end;
    const TensorForm *form;
  };

  /// Enters the addresses of the tensors in `buffers`. Throws Error if one
  /// has no data on the host or on `device`, or if a result has the wrong form
  /// or overlaps what it may not. `scratch` has an entry per result.
  void enterAddresses(const DLTensor *argumentTensors,
                      const DLTensor *resultTensors, const DeviceMemory *device,
                      std::byte **buffers, Place *scratch) const;

  const TensorForm &result(size_t index) const { return results[index]; }
  std::span<const int64_t> symbols() const { return resolved.symbols; }
  const PreparedCall &call() const { return *prepared; }

private:
  /// An element of an argument, as the symbols have it.
  struct KnownValue {
    ArgumentValue place;
    ElementType type;
    int64_t number;
  };

  bool holdsValues(const DLTensor *tensors) const;
  bool fitsResults(const DLTensor *tensors) const;
  /// For a result that is known to overlap `argument`.
  void requireInPlace(const TensorForm &result, const TensorForm &argument,
                      std::byte *const *buffers) const;

  ResolvedPlan resolved;
  /// Those that are not constant.
  std::vector<TensorForm> arguments;
  std::vector<TensorForm> results;
  std::vector<KnownValue> values;
  /// Whether a result has a dynamic stride, and whether a call gave that.
  bool takesResultStrides = false;
  bool hasGivenResultStrides = false;
  std::set<std::pair<unsigned, unsigned>> inPlacePairs;
  std::unique_ptr<PreparedCall> prepared;
};

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_SPECIALIZATION_H
