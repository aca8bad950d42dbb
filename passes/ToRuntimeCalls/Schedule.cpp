// A block runs in turns, which alternate between the host and us. They are
// counted back from the end, where the host has turn 0, so ours are odd. Each
// op takes the last turn that its users allow, which keeps a producer with the
// consumer that it can fuse into.

#include "ToRuntimeCalls/Schedule.h"

#include "ToRuntimeCalls/Classify.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

namespace postfuse::calls {

static bool isOurTurn(unsigned turn) { return turn % 2 == 1; }

static bool isBarrier(Operation *op) {
  return !isOurs(op) && (op->mightHaveTrait<OpTrait::IsTerminator>() ||
                         !isMemoryEffectFree(op));
}

/// The ops of each turn, the last first.
static SmallVector<Part> assignTurns(Block &block) {
  SmallVector<Part> turns(1);
  DenseMap<Operation *, unsigned> turnOf;
  unsigned barrierTurn = 0;
  for (Operation &op : llvm::reverse(block)) {
    bool isFixed = isBarrier(&op);
    unsigned turn = isFixed ? turns.size() - 1 : barrierTurn;
    for (Operation *user : op.getUsers())
      turn = std::max(turn, turnOf.lookup(block.findAncestorOpInBlock(*user)));
    if (isOurTurn(turn) != isOurs(&op))
      ++turn;
    if (isFixed)
      barrierTurn = turn;
    if (turn == turns.size())
      turns.emplace_back();
    turns[turn].push_back(&op);
    turnOf[&op] = turn;
  }
  return turns;
}

SmallVector<Part> gatherParts(Block &block) {
  SmallVector<Part> turns = assignTurns(block);
  SmallVector<Part> parts;
  for (unsigned turn = turns.size(); turn-- > 0;) {
    Part ops(llvm::reverse(turns[turn]));
    for (Operation *op : ops)
      op->moveBefore(&block, block.end());
    if (isOurTurn(turn))
      parts.push_back(std::move(ops));
  }
  return parts;
}

} // namespace postfuse::calls
