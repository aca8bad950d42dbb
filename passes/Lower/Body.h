#ifndef POSTFUSE_LOWER_BODY_H
#define POSTFUSE_LOWER_BODY_H

#include "Analysis/ProductReads.h"
#include "Lower/Emit.h"
#include "Lower/Gather.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace postfuse::lower {

/// Computes the nodes of a placement in `builder`, and gives `kernel` the loads
/// and the contraction that this takes.
class BodyEmitter {
public:
  BodyEmitter(const Placement &placement, Kernel &kernel,
              ProgramBuilder &builder)
      : placement(placement), nest(placement.indexing().loops()),
        kernel(kernel), builder(builder) {}

  /// Computes `stored`, of which some may be null, and all that they need.
  void computeAll(llvm::ArrayRef<const Node *> stored);
  /// The carrier of a load, or of a node that has been computed.
  Scalar valueOf(const Node &node);
  /// `value` where `bounds` holds, and `padding` elsewhere. Each load behind
  /// `value` is guarded by `bounds`.
  Scalar fillOutside(Scalar value, const IndexMap &bounds, Scalar padding);

  /// What the kernel's reads have numbered so far.
  llvm::SmallVector<KernelInput> inputs() const {
    return llvm::to_vector(buffers.keys());
  }

private:
  Access makeAccess(KernelInput input, ElementType type, const IndexMap &map);
  Access makeAccess(Read read);
  unsigned numberOf(const Access &access);
  Scalar load(const Access &access);
  Scalar loadOffset(const IndexMap &map, ElementType type);
  Gathered separate(const IndexMap &offset) const;
  Scalar gather(const Node &node);

  bool isEmptyUnderGather(const Node &node) const;
  Scalar compute(const Node &node);
  Scalar contract(const Node &node);
  Scalar pick(const Node &node);
  Scalar count(const Node &node);
  Scalar join(const Node &node, llvm::ArrayRef<Scalar> parts);
  void computeUnder(std::optional<unsigned> indirectLoop);

  const Placement &placement;
  const LoopNest &nest;
  Kernel &kernel;
  ProgramBuilder &builder;

  llvm::DenseMap<const Node *, Scalar> scalars;
  /// The nodes to compute, in order, by the last indirect loop that they use.
  std::map<std::optional<unsigned>, llvm::SmallVector<const Node *>> due;
  /// The index that each indirect loop stands for.
  llvm::DenseMap<unsigned, Scalar> indices;
  llvm::MapVector<KernelInput, unsigned> buffers;
  /// The numbers of the kernel's loads, by buffer and by the text of their map.
  std::map<std::pair<unsigned, std::string>, llvm::SmallVector<unsigned, 1>>
      loads;
};

} // namespace postfuse::lower

#endif // POSTFUSE_LOWER_BODY_H
