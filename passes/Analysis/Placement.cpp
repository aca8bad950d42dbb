#include "Analysis/Placement.h"

#include "Analysis/BlockOrder.h"
#include "Analysis/GraphOps.h"
#include "Analysis/Indirection.h"
#include "Analysis/Nests.h"
#include "Analysis/ProductReads.h"
#include "Analysis/Products.h"
#include "Core/Index/Canonical.h"
#include "Core/Support/Error.h"
#include "Graph/Tensors.h"

#include <set>

using namespace mlir;

namespace postfuse {

using namespace graph;

/// The most positions at which one kernel computes a tensor. Without a limit,
/// each `x + shuffle(x)` in a row would double the program.
constexpr size_t mostPositions = 8;

/// How many of a tensor's positions are searched for an equal one. An input may
/// be read at any number, and one that is missed only costs another load.
constexpr size_t mostComparedPositions = 64;

/// The most views between a home and a store that skips zeros. Each such store
/// follows them anew, so the limit keeps the time linear.
constexpr size_t mostSkippingViews = 16;

struct Placement::Progress {
  size_t memberCount = 0;
  size_t nodeCount = 0;
  size_t loopCount = 0;
  /// Whether the node being expanded is part of an index.
  bool isInIndex = false;
  /// Loads whose op was added, as they were before.
  std::vector<std::pair<Node *, Node>> reopened;
  SmallVector<Value> homed;

  SmallVector<Node *> unexpanded;
  std::set<Operation *, BlockOrder> unpushed;
  /// The added ops that use each value.
  DenseMap<Value, SmallVector<Operation *, 2>> users;
};

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

Placement::Placement(ShapeAnalysis &shapes, Operation *core, Value anchor,
                     const Shape &extents, bool maySkipZeros)
    : shapes(&shapes), coreOp(core), anchorValue(anchor),
      indices(shapes, makeLoops(shapes, core, extents)),
      reducedLoops(reducedAxesOf(core).size() +
                   indices.loops().extents().size() - extents.size()),
      maySkipZeros(maySkipZeros) {
  SmallVector<int64_t> order = orderAxes(core, std::ssize(extents));
  for (auto [axis, extent] : llvm::enumerate(shapes.shapeOf(anchor))) {
    IndexMap loop =
        indices.loops().loop(llvm::find(order, axis) - order.begin());
    unguarded.append(extents[axis], loop);
    guarded.append(extent, extent == extents[axis]
                               ? loop
                               : indices.loops().confine(loop, extent));
  }
}

Placement Placement::find(ShapeAnalysis &shapes, ArrayRef<Operation *> ops,
                          Check check, size_t mostAttempts) {
  const auto *found = llvm::find_if(ops, isCore);
  Operation *core = found == ops.end() ? nullptr : *found;
  SmallVector<Candidate> candidates = findCandidates(shapes, core, ops);
  std::string reason;
  for (auto [anchor, extents, maySkipZeros] :
       ArrayRef(candidates).take_front(mostAttempts)) {
    try {
      Placement placement(shapes, core, anchor, *extents, maySkipZeros);
      placement.add(ops, check);
      return placement;
    } catch (const Error &error) {
      if (reason.empty())
        reason = error.what();
    }
  }
  fail(reason);
}

Placement Placement::extendTo(const Shape &extents, Check check) const {
  Placement extended(*shapes, coreOp, anchorValue, extents, maySkipZeros);
  extended.add(ops(), check);
  return extended;
}

//===----------------------------------------------------------------------===//
// Adding ops
//===----------------------------------------------------------------------===//

/// Throws Error if the kind of kernel rules `op` out.
void Placement::admit(Operation *op) const {
  for (Value operand : op->getOperands())
    if (isa_and_present<QuantizeWeightsOp>(coreOp) &&
        operand.getDefiningOp() == coreOp)
      fail("the results of quantize_weights go straight to memory");
  if (auto product = dyn_cast<InnerProductOp>(op))
    if (!fitsOneKernel(product))
      fail("the inner product needs more than one kernel");
  // Such parts are stored at their offsets, each by a kernel of its own.
  if (auto concat = dyn_cast<ConcatOp>(op))
    if (!llvm::all_of(shapes->boundariesOf(concat),
                      std::mem_fn(&Size::isConstant)))
      fail("the parts of concat have dynamic extents on its axis");
  if (!isCore(op) || op == coreOp)
    return;
  if (!coreOp)
    fail("the loops of a map do not reduce");
  if (!isa<ReduceOp>(op) || !isa<ReduceOp>(coreOp))
    fail("one kernel cannot hold both ", describe(coreOp), " and ",
         op->getName() == coreOp->getName() ? "another" : describe(op));
}

void Placement::add(ArrayRef<Operation *> added, Check check) {
  Progress progress;
  progress.memberCount = members.size();
  progress.nodeCount = nodes.size();
  progress.loopCount = indices.loops().extents().size();
  try {
    spread(added, progress);
    if (isa_and_present<InnerProductOp>(coreOp))
      findProductReads(*homeOf(anchorValue));
    check(*this);
  } catch (const Error &) {
    undo(progress);
    throw;
  }
}

void Placement::spread(ArrayRef<Operation *> added, Progress &progress) {
  for (Operation *op : added) {
    admit(op);
    if (!members.insert(op))
      continue;
    progress.unpushed.insert(op);
    for (Value operand : op->getOperands())
      progress.users[operand].push_back(op);
    for (Node *load : nodesOf(op->getResult(0))) {
      progress.reopened.emplace_back(load, *load);
      load->offset.reset();
      progress.unexpanded.push_back(load);
    }
  }
  if (nodes.empty())
    findOrCreate(anchorValue, guarded, /*covers=*/true, progress);

  // Pulling first, and pushing in order, gives each op the home that its
  // operands have.
  while (!progress.unexpanded.empty() || !progress.unpushed.empty()) {
    if (!progress.unexpanded.empty())
      expand(*progress.unexpanded.pop_back_val(), progress);
    else
      push(progress.unpushed.extract(progress.unpushed.begin()).value(),
           progress);
  }
}

void Placement::undo(Progress &progress) {
  for (Value value : progress.homed)
    homes.erase(value);
  for (auto &[node, before] : progress.reopened)
    *node = std::move(before);
  for (; nodes.size() > progress.nodeCount; nodes.pop_back())
    nodesByValue[nodes.back().value].pop_back();
  while (members.size() > progress.memberCount)
    members.pop_back();
  while (indices.loops().extents().size() > progress.loopCount)
    indices.loops().removeIndirectLoop();
}

IndexMap Placement::flatten(const Position &position) const {
  return canonical(position.flat(), indices.loops().extents());
}

/// Whether a reduced loop carries a guard of `map` that is the same for all
/// indices, as that of one element of a pad whose input may be empty. Such a
/// guard takes whichever loop it finds, and a kernel cannot test it there once
/// that loop has ended.
static bool hasStrayGuard(const IndexMap &map, const LoopNest &nest,
                          unsigned reducedLoops) {
  size_t end = nest.ownExtents().size();
  return llvm::any_of(map.guards, [&](const Guard &guard) {
    return guard.field.extent == 1 && guard.field.axis >= end - reducedLoops &&
           guard.field.axis < end;
  });
}

ArrayRef<Node *> Placement::nodesOf(Value value) const {
  auto entry = nodesByValue.find(value);
  return entry == nodesByValue.end() ? ArrayRef<Node *>() : entry->second;
}

Node *Placement::findOrCreate(Value value, Position position, bool covers,
                              Progress &progress) {
  IndexMap flat = flatten(position);
  SmallVector<Node *, 1> &known = nodesByValue[value];
  ArrayRef<Node *> recent = ArrayRef(known).take_back(mostComparedPositions);
  const auto *same =
      llvm::find_if(recent, [&](Node *node) { return node->flat == flat; });
  Node *node = same == recent.end() ? nullptr : *same;
  if (!node) {
    if (known.size() >= mostPositions && contains(value.getDefiningOp()))
      fail("it would compute each element of ", describe(value.getDefiningOp()),
           " more than ", mostPositions, " times");
    if (indices.loops().findIndirectLoop(position.bounds))
      fail("a gather does not read across padding or the parts of a concat");
    if (hasStrayGuard(flat, indices.loops(), reducedLoops))
      fail("the edge of a slice or of padding lies along none of the loops");
    node = &nodes.emplace_back(
        Node{value, std::move(position), std::move(flat), covers});
    node->isIndex = progress.isInIndex;
    known.push_back(node);
    progress.unexpanded.push_back(node);
  }
  if (covers && homes.try_emplace(value, node).second) {
    progress.homed.push_back(value);
    for (Operation *user : progress.users.lookup(value))
      progress.unpushed.insert(user);
  }
  return node;
}

/// Whether `pad` puts zero bits around a tensor, and gives no elements in a
/// call where that has none: a kernel with empty loops does not run.
static bool surroundsWithZeros(const Indexing &indices, PadOp pad) {
  const Shape &input = indices.shapeOf(pad.getInput());
  for (auto [before, after] : llvm::zip(input, indices.shapeOf(pad)))
    if (before != after && !before.isConstant())
      return false;
  return product(input) != 0 && findSplatBits(pad.getValue()) == 0;
}

std::optional<StoredElement> Placement::findStore(Value value) const {
  if (const Node *home = homeOf(value))
    return StoredElement{home, home->position};
  // The gaps between strides are not the tensor's to clear.
  if (!maySkipZeros || !layoutOf(tensorTypeOf(value)).strides.empty())
    return std::nullopt;

  // A map transposes much faster than a reduction, so that is worth a kernel.
  bool mayPermute = isa<InnerProductOp>(coreOp);
  if (!mayPermute && tensorTypeOf(value).getEncoding())
    return std::nullopt;

  SmallVector<OpOperand *> path;
  for (; !homeOf(value); value = path.back()->get()) {
    Operation *op = value.getDefiningOp();
    if (!contains(op) || !isView(op) || path.size() == mostSkippingViews ||
        (!mayPermute && isa<ShuffleOp, TransposeOp>(op)))
      return std::nullopt;
    path.push_back(&op->getOpOperand(0));
    auto pad = dyn_cast<PadOp>(op);
    if (!(pad ? surroundsWithZeros(indices, pad)
              : indices.canPush(*path.back())))
      return std::nullopt;
  }
  StoredElement stored{homeOf(value), homeOf(value)->position,
                       /*skipsZeros=*/true};
  for (OpOperand *operand : llvm::reverse(path))
    stored.position = indices.push(*operand, stored.position);
  if (hasStrayGuard(flatten(stored.position), indices.loops(), reducedLoops))
    return std::nullopt;
  return stored;
}

void Placement::checkStorable(Value value) const {
  Operation *op = value.getDefiningOp();
  if (!contains(op))
    fail("a chain can only store what it computes");
  if (isa<QuantizeWeightsOp>(op))
    return;
  std::optional<StoredElement> stored = findStore(value);
  if (stored && tensorTypeOf(value).getEncoding())
    indices.offset(value, stored->position);
  if (stored)
    return;

  // Say why, if a push was tried and failed.
  if (Node *input = isView(op) ? homeOf(op->getOperand(0)) : nullptr)
    if (indices.canPush(op->getOpOperand(0)))
      indices.push(op->getOpOperand(0), input->position);
  Size count = product(indices.shapeOf(value));
  if (coreOp && !count.isAtMost(product(guarded.shape), guarded.shape))
    fail("its result is larger than the loops of ", describe(coreOp),
         ", which would have to be repeated");
  fail("the loops would not visit each element of ", describe(op),
       " exactly once, so they could not store it");
}

//===----------------------------------------------------------------------===//
// Pushing and pulling
//===----------------------------------------------------------------------===//

/// Gives the result of `op` a home, if one of its operands leads to one.
void Placement::push(Operation *op, Progress &progress) {
  progress.isInIndex = false;
  Value result = op->getResult(0);
  if (homeOf(result))
    return;
  if (isa<QuantizeWeightsOp>(op)) {
    findOrCreate(result, guarded, /*covers=*/true, progress);
    return;
  }

  // A side operand's home only says where something else has needed it, so the
  // way that leads from the anchor comes first.
  OpOperand *source = nullptr;
  bool isReached = false;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    Node *home = homeOf(value);
    if (!home || (value != anchorValue && !contains(value.getDefiningOp())))
      continue;
    isReached = true;
    if (indices.canPush(operand) &&
        (!source || home->pushedFrom || value == anchorValue))
      source = &operand;
  }

  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    if (isReached)
      findOrCreate(result,
                   indices.dropAxes(reduce.getInput(), reduce.getAxes(),
                                    reducedInputPosition(reduce)),
                   /*covers=*/true, progress);
  } else if (source) {
    std::optional<Position> position;
    try {
      position = indices.push(*source, homeOf(source->get())->position);
    } catch (const Error &) {
      // A later op may still pull it.
      return;
    }
    Node *node = findOrCreate(result, *position, /*covers=*/true, progress);
    if (node->operands.empty())
      node->pushedFrom = source->getOperandNumber();
  } else if (isReached && isa_and_present<ReduceOp>(coreOp) &&
             indices.shapeOf(result) == guarded.shape) {
    // What a reduction gave is being spread over the whole row again.
    findOrCreate(result, guarded, /*covers=*/true, progress);
  } else if (isReached && isa<PadOp>(op) &&
             indices.shapeOf(result) == unguarded.shape) {
    findOrCreate(result, unguarded, /*covers=*/true, progress);
  }
}

void Placement::expand(Node &node, Progress &progress) {
  Operation *op = node.value.getDefiningOp();
  if (!contains(op)) {
    node.offset = tensorTypeOf(node.value).getEncoding()
                      ? indices.offset(node.value, node.position)
                      : node.flat;
    checkGatherable(*node.offset, indices.loops());
    return;
  }
  progress.isInIndex = node.isIndex;
  if (auto iota = dyn_cast<IotaOp>(op))
    checkGatherable(indices.isolate(iota, iota.getAxis(), node.position)
                        .coordinates[iota.getAxis()],
                    indices.loops());
  if (isa<GatherOp>(op))
    return expandGather(node, progress);
  if (isa<InnerProductOp>(op))
    return expandProduct(node, progress);
  if (isa<ReduceOp>(op))
    return expandReduction(node, progress);

  for (OpOperand &operand : op->getOpOperands())
    node.operands.push_back(operandOf(node, operand, progress));
}

Node *Placement::operandOf(const Node &node, OpOperand &operand,
                           Progress &progress) {
  Value value = operand.get();
  if (value.getType().isIndex())
    return nullptr;
  if (node.pushedFrom == operand.getOperandNumber())
    return homeOf(value);
  return findOrCreate(value, indices.pull(operand, node.position),
                      node.covers && indices.pullsEachOnce(operand), progress);
}

void Placement::expandGather(Node &node, Progress &progress) {
  auto op = node.value.getDefiningOp<GatherOp>();
  const Size &extent = indices.shapeOf(op.getData())[op.getAxis()];
  bool isEmpty = product(indices.shapeOf(op.getData())) == 0;
  IndexMap index;
  if (!isEmpty && extent != 1) {
    node.indirectLoop = indices.loops().addIndirectLoop(extent);
    index = indices.loops().loop(*node.indirectLoop);
  }
  node.operands.push_back(
      isEmpty ? nullptr
              : findOrCreate(op.getData(),
                             indices.pullData(op, node.position, index),
                             /*covers=*/false, progress));
  progress.isInIndex = true;
  node.operands.push_back(operandOf(node, op.getIndicesMutable(), progress));
}

void Placement::expandProduct(Node &node, Progress &progress) {
  if (&node != homeOf(anchorValue))
    fail("it reads the inner product's result at other indices than those at "
         "which it is summed");
  auto op = cast<InnerProductOp>(coreOp);
  ProductAxes axes = op.getProductAxes();
  std::string letters = loopLetters(axes);
  auto positionIn = [&](Value factor, StringRef names) {
    Position position;
    for (auto [letter, extent] : llvm::zip(names, indices.shapeOf(factor))) {
      size_t loop = letters.find(letter);
      position.append(extent, extent == 1 ? IndexMap()
                              : axes.isSummed(letter)
                                  ? indices.loops().loop(loop)
                                  : guarded.coordinates[loop]);
    }
    return position;
  };
  Position source = positionIn(op.getSource(), axes.source);
  Position weights = positionIn(op.getWeights(), axes.weights);

  // In the order of the op's operands.
  auto need = [&](Value value, Value whole, const Position &position) {
    if (!value)
      return;
    Position aligned = indices.align(value, whole, position);
    // An empty summed loop has no say in what is constant along it.
    if (value != whole && whole != anchorValue)
      aligned = Position::of(aligned.shape, aligned.coordinates);
    bool covers =
        whole == anchorValue && indices.shapeOf(value) == guarded.shape;
    node.operands.push_back(findOrCreate(value, aligned, covers, progress));
  };
  need(op.getSource(), op.getSource(), source);
  need(op.getWeights(), op.getWeights(), weights);
  need(op.getBias(), op, guarded);
  need(op.getSourceScale(), op.getSource(), source);
  need(op.getSourceZeroPoint(), op.getSource(), source);
  need(op.getWeightsScale(), op.getWeights(), weights);
  need(op.getWeightsZeroPoint(), op.getWeights(), weights);
}

/// Where the loops stand in the input of `op`. Throws Error unless they visit
/// all of it, with the same rows as in the first reduction.
Position Placement::reducedInputPosition(ReduceOp op) const {
  Value input = op.getInput();
  auto first = cast<ReduceOp>(coreOp);
  Node *home = homeOf(input);
  const Position &position = home ? home->position : guarded;
  auto rowsOf = [&](ReduceOp reduce, const Position &at) {
    return std::pair(
        product(indices.shapeOf(reduce)),
        flatten(indices.dropAxes(reduce.getInput(), reduce.getAxes(), at)));
  };
  if (product(indices.shapeOf(input)) != product(guarded.shape) ||
      position.bounds != guarded.bounds ||
      rowsOf(op, position) != rowsOf(first, guarded))
    fail("its reductions are over different axes");
  return position;
}

void Placement::expandReduction(Node &node, Progress &progress) {
  auto op = node.value.getDefiningOp<ReduceOp>();
  Position input = reducedInputPosition(op);
  if (node.flat !=
      flatten(indices.dropAxes(op.getInput(), op.getAxes(), input)))
    fail("it needs the reduction of another row than its own");
  node.operands.push_back(
      findOrCreate(op.getInput(), input, /*covers=*/true, progress));
}

} // namespace postfuse
