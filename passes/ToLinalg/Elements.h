#ifndef POSTFUSE_TOLINALG_ELEMENTS_H
#define POSTFUSE_TOLINALG_ELEMENTS_H

#include "ToLinalg/Views.h"

namespace postfuse::structured {

/// Gives the elements of graph tensors inside a nest. It loads those that are
/// in memory, and computes any other once for each position that is asked for.
class Elements {
public:
  Elements(Nest &nest, Storage &storage)
      : nest(nest), storage(storage), views{nest.loops, storage} {}

  TypedScalar read(const Element &wanted);

  Nest &nest;
  Storage &storage;
  Views views;

private:
  using Key = std::pair<void *, std::vector<ValueId>>;
  static Key keyOf(const Element &element);

  std::optional<Scalar> findGiven(const Element &element);
  llvm::SmallVector<Element> operandsOf(mlir::Operation *op,
                                        const Element &result);
  Scalar compute(const Element &result, llvm::ArrayRef<Element> operands);

  std::map<Key, Scalar> known;
};

} // namespace postfuse::structured

#endif // POSTFUSE_TOLINALG_ELEMENTS_H
