#include "Merge/Passes.h"

#include "Analysis/Functions.h"
#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"
#include "Merge/Join.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace postfuse {

#define GEN_PASS_DEF_MERGEPRODUCTSPASS
#include "Merge/Passes.h.inc"

using namespace graph;
using namespace merge;

namespace {

constexpr llvm::StringLiteral rewriteName = "merge-products";

/// Joined weights exist twice while they are packed. Beyond this, that memory
/// is worth more than the start of a kernel.
constexpr int64_t maxJoinedBytes = int64_t{64} << 20;
/// These keep the pass linear.
constexpr size_t maxGroupsTried = 8, maxGroupSize = 32;

using Group = SmallVector<Branch, 0>;

int64_t weightBytesOf(const Branch &branch) {
  Value weights = branch.product().getWeights();
  return byteSize(elementTypeOf(weights),
                  tensorTypeOf(weights).getNumElements());
}

/// Why `branch` gains nothing from being merged with any other.
std::optional<std::string> whyAlone(const Branch &branch,
                                    const Joiner &joiner) {
  if (joiner.isConstant(branch.product()))
    return "it is computed once, and not in each call";
  if (!tensorTypeOf(branch.product().getWeights()).hasStaticShape() ||
      !findSeam(branch.product()))
    return "it has no plain axis of columns whose extent is known";
  if (Operation *user = branch.findFusibleUser())
    return "its kernel takes in " + describe(user) +
           ", which would need one of its own";
  return std::nullopt;
}

std::optional<std::string> whyNotMerge(const Group &group,
                                       const Joiner &joiner) {
  if (group.size() > maxGroupSize ||
      llvm::sum_of(llvm::map_range(group, weightBytesOf)) > maxJoinedBytes)
    return "one kernel less is not worth a copy of that many weights";
  return joiner.whyNotJoin(group);
}

/// Adds `branch` to one of `groups`, or starts a new one. Gives the reason if
/// it has turned down any.
std::optional<std::string> place(const Branch &branch,
                                 SmallVectorImpl<Group> &groups,
                                 const Joiner &joiner) {
  std::optional<std::string> reason = whyAlone(branch, joiner);
  if (reason)
    return reason;
  for (Group &group : MutableArrayRef(groups).take_back(maxGroupsTried)) {
    group.push_back(branch);
    reason = whyNotMerge(group, joiner);
    if (!reason)
      return std::nullopt;
    group.pop_back();
  }
  groups.push_back({branch});
  return reason;
}

/// `products` have one source.
void mergeProducts(ArrayRef<InnerProductOp> products, Joiner &joiner) {
  SmallVector<Group> groups;
  for (InnerProductOp product : products)
    if (auto reason = place(Branch(product), groups, joiner))
      remarkDeclined(product, rewriteName,
                     "it stays apart from other products of its source: " +
                         *reason);
  for (const Group &group : groups) {
    if (group.size() == 1)
      continue;
    remarkMade(group.front().product(), rewriteName,
               Twine(group.size()) +
                   " products of one source have the same post-ops, "
                   "and become one kernel");
    joiner.join(group);
  }
}

struct MergeProductsPass : impl::MergeProductsPassBase<MergeProductsPass> {
  void runOnOperation() override {
    if (failed(transformFunctions(getOperation(), mergeIn)))
      signalPassFailure();
  }

  static LogicalResult mergeIn(FunctionOpInterface function) {
    // Constant work is found in the entry block alone.
    llvm::MapVector<Value, SmallVector<InnerProductOp>> bySource;
    for (auto product : function.front().getOps<InnerProductOp>())
      bySource[product.getSource()].push_back(product);
    bySource.remove_if([](auto &entry) { return entry.second.size() == 1; });
    if (bySource.empty())
      return success();
    Joiner joiner(function);
    for (const auto &[source, products] : bySource)
      mergeProducts(products, joiner);
    return success();
  }
};

} // namespace
} // namespace postfuse
