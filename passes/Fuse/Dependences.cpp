#include "Fuse/Dependences.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"

using namespace mlir;

namespace postfuse::fuse {

Dependences::Dependences(Block &block) {
  for (Operation &op : block) {
    unsigned number = numbers[&op] = vertices.size();
    vertices.push_back({&op, number});
  }
}

unsigned Dependences::find(unsigned vertex) {
  while (vertices[vertex].parent != vertex) {
    unsigned &parent = vertices[vertex].parent;
    vertex = parent = vertices[parent].parent;
  }
  return vertex;
}

void Dependences::addEdge(Operation *before, Operation *after) {
  unsigned from = find(before);
  unsigned to = find(after);
  if (from == to)
    return;
  vertices[from].successors.push_back(to);
  vertices[to].predecessors.push_back(from);
}

void Dependences::merge(Operation *kept, Operation *merged) {
  unsigned into = find(kept);
  unsigned from = find(merged);
  if (into == from)
    return;
  vertices[from].parent = into;
  vertices[into].predecessors.append(
      std::exchange(vertices[from].predecessors, {}));
  vertices[into].successors.append(
      std::exchange(vertices[from].successors, {}));
}

bool Dependences::reaches(Operation *start, ArrayRef<Operation *> targets) {
  unsigned first = find(start);
  llvm::SmallDenseSet<unsigned> goals;
  for (Operation *target : targets)
    if (unsigned goal = find(target); goal != first)
      goals.insert(goal);
  if (goals.empty())
    return false;

  // The latest successor goes first: it is the nearest to the op being fused.
  llvm::SmallDenseSet<unsigned> seen = {first};
  SmallVector<ArrayRef<unsigned>> path = {vertices[first].successors};
  while (!path.empty()) {
    if (path.back().empty()) {
      path.pop_back();
      continue;
    }
    unsigned vertex = find(path.back().consume_back());
    if (goals.contains(vertex))
      return true;
    if (seen.insert(vertex).second)
      path.push_back(vertices[vertex].successors);
  }
  return false;
}

SmallVector<Operation *> Dependences::schedule() {
  SmallVector<unsigned> lastMembers(vertices.size());
  for (unsigned vertex = 0; vertex < vertices.size(); ++vertex)
    lastMembers[find(vertex)] = vertex;

  SmallVector<Operation *> order;
  llvm::BitVector seen(vertices.size());
  SmallVector<std::pair<unsigned, ArrayRef<unsigned>>> path;
  auto enter = [&](unsigned vertex) {
    if (!seen[vertex])
      path.emplace_back(vertex, vertices[vertex].predecessors);
    seen.set(vertex);
  };
  for (unsigned member = 0; member < vertices.size(); ++member) {
    if (lastMembers[find(member)] == member)
      enter(find(member));
    while (!path.empty()) {
      if (path.back().second.empty())
        order.push_back(vertices[path.pop_back_val().first].op);
      else
        enter(find(path.back().second.consume_front()));
    }
  }
  return order;
}

} // namespace postfuse::fuse
