#include "Compiler/Depth.h"

#include "Compiler/Limits.h"

using namespace mlir;

namespace postfuse {
namespace {

struct NestedOp {
  Operation *op;
  size_t depth;
};

/// `root` and all ops in it, by increasing depth.
std::vector<NestedOp> listOps(Operation *root) {
  std::vector<NestedOp> ops = {{root, 0}};
  for (size_t next = 0; next < ops.size(); ++next)
    for (Region &region : ops[next].op->getRegions())
      for (Operation &op : region.getOps())
        ops.push_back({&op, ops[next].depth + 1});
  return ops;
}

/// Measures attributes and types, each once. Its recursion ends at the limit.
class Gauge {
public:
  bool isExceeded() const { return exceeded; }

  /// The levels in `element`, which itself lies `above` levels down.
  template <typename Element>
  size_t measure(Element element, size_t above = 0) {
    exceeded |= above > maxNesting;
    if (exceeded || !element)
      return 0;
    // A type that holds itself finds the 0 that is entered here.
    auto [known, isNew] = heights.try_emplace(element.getAsOpaquePointer(), 0);
    if (!isNew)
      return known->second;
    size_t height = 0;
    auto visit = [&](auto part) {
      height = std::max(height, measure(part, above + 1) + 1);
    };
    element.walkImmediateSubElements(visit, visit);
    exceeded |= height > maxNesting;
    return heights[element.getAsOpaquePointer()] = height;
  }

  void measureOp(Operation *op) {
    measure<Attribute>(op->getAttrDictionary());
    measure<Attribute>(LocationAttr(op->getLoc()));
    for (Type type : op->getResultTypes())
      measure(type);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments()) {
          measure(argument.getType());
          measure<Attribute>(LocationAttr(argument.getLoc()));
        }
  }

private:
  DenseMap<const void *, size_t> heights;
  bool exceeded = false;
};

} // namespace

bool isTooDeep(Operation *root) {
  std::vector<NestedOp> ops = listOps(root);
  Gauge gauge;
  for (NestedOp nested : ops)
    gauge.measureOp(nested.op);
  return ops.back().depth > maxNesting || gauge.isExceeded();
}

void dismantle(Operation *root) {
  std::vector<NestedOp> ops = listOps(root);
  for (NestedOp nested : llvm::reverse(llvm::drop_begin(ops))) {
    nested.op->dropAllUses();
    nested.op->erase();
  }
}

} // namespace postfuse
