#include "Analysis/Placement.h"

#include "Analysis/BlockOrder.h"
#include "Analysis/GraphOps.h"
#include "Analysis/Indirection.h"
#include "Analysis/Nests.h"
#include "Analysis/ProductReads.h"
#include "Analysis/Products.h"
#include "Core/Index/Canonical.h"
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

/// The most views before a store that skips zeros. Each such store follows them
/// anew, so the limit keeps the time linear.
constexpr size_t mostSkippingViews = 16;

struct Placement::Progress {
  size_t memberCount = 0;
  size_t nodeCount = 0;
  size_t loopCount = 0;
  /// Whether the node being expanded is part of an index.
  bool isInIndex = false;
  /// Loads whose op was added, as they were before.
  std::vector<std::pair<Node *, Node>> reopened;
  SmallVector<Value> covered;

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
                               : *indices.loops().confine(loop, extent));
  }
}

Legal<Placement> Placement::find(ShapeAnalysis &shapes,
                                 ArrayRef<Operation *> ops, Check check,
                                 size_t mostAttempts) {
  const auto *found = llvm::find_if(ops, isCore);
  Operation *core = found == ops.end() ? nullptr : *found;
  SmallVector<Candidate> candidates = findCandidates(shapes, core, ops);
  std::optional<Obstacle> first;
  for (auto [anchor, extents, maySkipZeros] :
       ArrayRef(candidates).take_front(mostAttempts)) {
    Placement placement(shapes, core, anchor, *extents, maySkipZeros);
    Legality placed = placement.add(ops, check);
    if (placed)
      return placement;
    first = first.value_or(placed.obstacle());
  }
  return *first;
}

Legal<Placement> Placement::extendTo(const Shape &extents, Check check) const {
  Placement extended(*shapes, coreOp, anchorValue, extents, maySkipZeros);
  if (Legality placed = extended.add(ops(), check); !placed)
    return placed.obstacle();
  return extended;
}

//===----------------------------------------------------------------------===//
// Adding ops
//===----------------------------------------------------------------------===//

/// Whether this kind of kernel can hold `op`.
Legality Placement::admit(Operation *op) const {
  if (!isa<IndexingOpInterface, IotaOp>(op) && !isCore(op))
    return decline("no index map tells which elements ", describe(op),
                   " reads");
  for (Value operand : op->getOperands())
    if (isa_and_present<QuantizeWeightsOp>(coreOp) &&
        operand.getDefiningOp() == coreOp)
      return decline("the results of quantize_weights go straight to memory");
  if (auto product = dyn_cast<InnerProductOp>(op))
    if (!fitsOneKernel(product))
      return decline("the inner product needs more than one kernel");
  // Such parts are stored at their offsets, each by a kernel of its own.
  if (auto concat = dyn_cast<ConcatOp>(op))
    if (!llvm::all_of(shapes->boundariesOf(concat),
                      std::mem_fn(&Size::isConstant)))
      return decline("the parts of concat have dynamic extents on its axis");
  if (isa<UpdateOp>(op))
    return decline("the part of update is stored in place");
  if (!isCore(op) || op == coreOp)
    return {};
  if (!coreOp)
    return decline("the loops of a map do not reduce");
  if (!isa<ReduceOp>(op) || !isa<ReduceOp>(coreOp))
    return decline("one kernel cannot hold both ", describe(coreOp), " and ",
                   op->getName() == coreOp->getName() ? "another"
                                                      : describe(op));
  return {};
}

Legality Placement::add(ArrayRef<Operation *> added, Check check) {
  Progress progress;
  progress.memberCount = members.size();
  progress.nodeCount = nodes.size();
  progress.loopCount = indices.loops().extents().size();
  Legality legality = spread(added, progress);
  if (legality && isa_and_present<InnerProductOp>(coreOp))
    if (auto reads = findProductReads(*coveringNode(anchorValue)); !reads)
      legality = reads.obstacle();
  for (Operation *op : added)
    if (legality && isa<CheckOp>(op) && !findReachingAll(op->getResult(0)))
      legality =
          decline("the loops would not visit each element that is checked");
  if (legality)
    legality = check(*this);
  if (!legality)
    undo(progress);
  return legality;
}

Legality Placement::spread(ArrayRef<Operation *> added, Progress &progress) {
  for (Operation *op : added) {
    if (Legality admitted = admit(op); !admitted)
      return admitted;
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
  Legality legality;
  if (nodes.empty())
    legality = findOrCreate(anchorValue, guarded, /*covers=*/true, progress)
                   .legality();

  // By pulling first and pushing in order, each op is covered at the position
  // that covers its operands.
  auto &unpushed = progress.unpushed;
  while (legality && !(progress.unexpanded.empty() && unpushed.empty()))
    legality = progress.unexpanded.empty()
                   ? push(unpushed.extract(unpushed.begin()).value(), progress)
                   : expand(*progress.unexpanded.pop_back_val(), progress);
  return legality;
}

void Placement::undo(Progress &progress) {
  for (Value value : progress.covered)
    covering.erase(value);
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

/// Whether `flat` takes each value below `count`: its digits form a number.
static bool reachesAll(IndexMap flat, const Size &count) {
  Size reached = 1;
  while (!flat.digits.empty()) {
    auto next = llvm::find_if(flat.digits, [&](const Digit &digit) {
      return digit.stride == reached && digit.table.empty();
    });
    if (next == flat.digits.end())
      return false;
    reached = reached * next->field.extent;
    flat.digits.erase(next);
  }
  return flat == IndexMap() && reached == count;
}

const Node *Placement::findReachingAll(Value value) const {
  if (const Node *node = coveringNode(value))
    return node;
  for (const Node *node : nodesOf(value))
    if (!indices.loops().findIndirectLoop(node->flat) &&
        reachesAll(node->flat, product(indices.shapeOf(value))))
      return node;
  return nullptr;
}

ArrayRef<Node *> Placement::nodesOf(Value value) const {
  auto entry = nodesByValue.find(value);
  return entry == nodesByValue.end() ? ArrayRef<Node *>() : entry->second;
}

/// The node of `value` at `position`, unless there is an obstacle to either.
Legal<Node *> Placement::findOrCreate(Value value, Legal<Position> position,
                                      bool covers, Progress &progress) {
  if (!position)
    return position.obstacle();
  IndexMap flat = flatten(*position);
  SmallVector<Node *, 1> &known = nodesByValue[value];
  ArrayRef<Node *> recent = ArrayRef(known).take_back(mostComparedPositions);
  const auto *same =
      llvm::find_if(recent, [&](Node *node) { return node->flat == flat; });
  Node *node = same == recent.end() ? nullptr : *same;
  if (!node) {
    if (known.size() >= mostPositions && contains(value.getDefiningOp()))
      return decline("it would compute each element of ",
                     describe(value.getDefiningOp()), " more than ",
                     mostPositions, " times");
    if (indices.loops().findIndirectLoop(position->bounds))
      return decline(
          "a gather does not read across padding or the parts of a concat");
    if (hasStrayGuard(flat, indices.loops(), reducedLoops))
      return decline(
          "the edge of a slice or of padding lies along none of the loops");
    node = &nodes.emplace_back(
        Node{value, std::move(*position), std::move(flat), covers});
    node->isIndex = progress.isInIndex;
    known.push_back(node);
    progress.unexpanded.push_back(node);
  }
  if (covers && covering.try_emplace(value, node).second) {
    progress.covered.push_back(value);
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

/// The operands that lead back from `value` to a covered tensor, if `value` is
/// that tensor seen through views and surrounded with zeros.
std::optional<SmallVector<OpOperand *>>
Placement::findPathThroughZeros(Value value) const {
  // The gaps between strides are not the tensor's to clear.
  if (!maySkipZeros || !findStrides(value.getType()).empty())
    return std::nullopt;

  // A map transposes much faster than a reduction, so that is worth a kernel.
  bool mayPermute = isa<InnerProductOp>(coreOp);
  if (!mayPermute && tensorTypeOf(value).getEncoding())
    return std::nullopt;

  SmallVector<OpOperand *> path;
  for (; !coveringNode(value); value = path.back()->get()) {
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
  return path;
}

/// What the border of `value` holds, if the loops can store the rest of it and
/// another kernel can read that. Otherwise null.
Value Placement::findBorder(Value value) const {
  auto pad = value.getDefiningOp<PadOp>();
  if (!pad || !coreOp || !coveringNode(pad.getInput()) || !feedsWindow(value) ||
      product(indices.shapeOf(pad.getInput())) == 0)
    return {};
  Value fill = pad.getValue();
  while (contains(fill.getDefiningOp()) && isa<ReshapeOp>(fill.getDefiningOp()))
    fill = fill.getDefiningOp()->getOperand(0);
  return findSplatBits(fill) || !contains(fill.getDefiningOp()) ? fill
                                                                : Value();
}

Legal<StoredElement> Placement::findStore(Value value) const {
  if (const Node *node = coveringNode(value))
    return StoredElement{node, node->position};
  Value border = findBorder(value);
  if (auto path =
          border
              ? SmallVector<OpOperand *>{&value.getDefiningOp()->getOpOperand(
                    0)}
              : findPathThroughZeros(value)) {
    const Node *node = coveringNode(path->back()->get());
    Legal<Position> position = node->position;
    for (OpOperand *operand : llvm::reverse(*path))
      if (position = indices.push(*operand, *position); !position)
        return position.obstacle();
    if (!hasStrayGuard(flatten(*position), indices.loops(), reducedLoops))
      return StoredElement{node, *position, /*skipsZeros=*/!border, border};
  }

  // If a push was tried and declined, that is the reason.
  Operation *op = value.getDefiningOp();
  if (Node *input = isView(op) ? coveringNode(op->getOperand(0)) : nullptr)
    if (indices.canPush(op->getOpOperand(0)))
      if (auto pushed = indices.push(op->getOpOperand(0), input->position);
          !pushed)
        return pushed.obstacle();
  Size count = product(indices.shapeOf(value));
  if (coreOp && !count.isAtMost(product(guarded.shape), guarded.shape))
    return decline("its result is larger than the loops of ", describe(coreOp),
                   ", which would have to be repeated");
  return decline("the loops would not visit each element of ", describe(op),
                 " exactly once, so they could not store it");
}

Legality Placement::checkStorable(Value value) const {
  if (!contains(value.getDefiningOp()))
    return decline("a chain can only store what it computes");
  if (value.getDefiningOp<QuantizeWeightsOp>())
    return {};
  Legal<StoredElement> stored = findStore(value);
  if (stored && tensorTypeOf(value).getEncoding())
    return indices.offset(value, stored->position).legality();
  return stored.legality();
}

//===----------------------------------------------------------------------===//
// Pushing and pulling
//===----------------------------------------------------------------------===//

/// Covers the result of `op`, if one of its operands leads there.
Legality Placement::push(Operation *op, Progress &progress) {
  progress.isInIndex = false;
  Value result = op->getResult(0);
  auto coverAt = [&](Legal<Position> position) {
    return findOrCreate(result, std::move(position), /*covers=*/true, progress);
  };
  if (coveringNode(result))
    return {};
  if (isa<QuantizeWeightsOp>(op))
    return coverAt(guarded).legality();

  // A side operand is covered only where something else has needed it, so the
  // way that leads from the anchor comes first.
  OpOperand *source = nullptr;
  bool isReached = false;
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    Node *node = coveringNode(value);
    if (!node || (value != anchorValue && !contains(value.getDefiningOp())))
      continue;
    isReached = true;
    if (!isCore(op) && indices.canPush(operand) &&
        (!source || node->pushedFrom || value == anchorValue))
      source = &operand;
  }
  if (!isReached)
    return {};
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return coverAt(reducedPosition(reduce)).legality();

  if (source) {
    Legal<Position> position =
        indices.push(*source, coveringNode(source->get())->position);
    // A later op may still pull the result.
    if (!position)
      return {};
    Legal<Node *> node = coverAt(std::move(position));
    if (node && (*node)->operands.empty())
      (*node)->pushedFrom = source->getOperandNumber();
    return node.legality();
  }
  // What a reduction gave is being spread over the whole row again.
  if (isa_and_present<ReduceOp>(coreOp) &&
      indices.shapeOf(result) == guarded.shape)
    return coverAt(guarded).legality();
  if (isa<PadOp>(op) && indices.shapeOf(result) == unguarded.shape)
    return coverAt(unguarded).legality();
  return {};
}

/// Makes `value` at `position` the next operand of `node`.
Legality Placement::addOperand(Node &node, Value value,
                               Legal<Position> position, bool covers,
                               Progress &progress) {
  Legal<Node *> operand =
      findOrCreate(value, std::move(position), covers, progress);
  if (operand)
    node.operands.push_back(*operand);
  return operand.legality();
}

Legality Placement::pull(Node &node, OpOperand &operand, Progress &progress) {
  Value value = operand.get();
  if (value.getType().isIndex() ||
      node.pushedFrom == operand.getOperandNumber()) {
    node.operands.push_back(coveringNode(value));
    return {};
  }
  return addOperand(node, value, indices.pull(operand, node.position),
                    node.covers && indices.pullsEachOnce(operand), progress);
}

/// Finds the offset of `node` if it is loaded, and else its operands.
Legality Placement::expand(Node &node, Progress &progress) {
  Operation *op = node.value.getDefiningOp();
  if (!contains(op)) {
    Legal<IndexMap> offset = tensorTypeOf(node.value).getEncoding()
                                 ? indices.offset(node.value, node.position)
                                 : node.flat;
    if (!offset)
      return offset.obstacle();
    node.offset = std::move(*offset);
    return checkGatherable(*node.offset, indices.loops());
  }
  progress.isInIndex = node.isIndex;
  if (auto iota = dyn_cast<IotaOp>(op)) {
    Legal<Position> own = indices.isolate(iota, iota.getAxis(), node.position);
    return own ? checkGatherable(own->coordinates[iota.getAxis()],
                                 indices.loops())
               : own.obstacle();
  }
  if (isa<GatherOp>(op))
    return expandGather(node, progress);
  if (isa<InnerProductOp>(op))
    return expandProduct(node, progress);
  if (isa<ReduceOp>(op))
    return expandReduction(node, progress);

  for (OpOperand &operand : op->getOpOperands())
    if (Legality pulled = pull(node, operand, progress); !pulled)
      return pulled;
  return {};
}

Legality Placement::expandGather(Node &node, Progress &progress) {
  auto op = node.value.getDefiningOp<GatherOp>();
  const Size &extent = indices.shapeOf(op.getData())[op.getAxis()];
  bool isEmpty = product(indices.shapeOf(op.getData())) == 0;
  IndexMap index;
  if (!isEmpty && extent != 1) {
    Legal<unsigned> loop = indices.loops().addIndirectLoop(extent);
    if (!loop)
      return loop.obstacle();
    node.indirectLoop = *loop;
    index = indices.loops().loop(*loop);
  }
  if (isEmpty)
    node.operands.push_back(nullptr);
  else if (Legality added = addOperand(
               node, op.getData(),
               indices.follow(mapOf(op.getDataMutable()), node.position, index),
               /*covers=*/false, progress);
           !added)
    return added;
  progress.isInIndex = true;
  return pull(node, op.getIndicesMutable(), progress);
}

Legality Placement::expandProduct(Node &node, Progress &progress) {
  if (&node != coveringNode(anchorValue))
    return decline(
        "it reads the inner product's result at other indices than those at "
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

  // These are in the order of the op's operands.
  const std::pair<OperandMap, const Position &> needs[] = {
      {OperandMap::identity(op.getSource(), op.getSource()), source},
      {OperandMap::identity(op.getWeights(), op.getWeights()), weights},
      {OperandMap::broadcast(op.getBias(), op), guarded},
      {OperandMap::parameter(op.getSourceScale(), op.getSource()), source},
      {OperandMap::parameter(op.getSourceZeroPoint(), op.getSource()), source},
      {OperandMap::parameter(op.getWeightsScale(), op.getWeights()), weights},
      {OperandMap::parameter(op.getWeightsZeroPoint(), op.getWeights()),
       weights}};
  for (const auto &[map, position] : needs) {
    if (!map.operand)
      continue;
    Legal<Position> own = indices.follow(map, position);
    bool isBias = map.whole == anchorValue;
    // An empty summed loop has no say in what is constant along it.
    if (own && map.operand != map.whole && !isBias)
      own = Position::of(own->shape, own->coordinates);
    bool covers = isBias && indices.shapeOf(map.operand) == guarded.shape;
    if (Legality added = addOperand(node, map.operand, own, covers, progress);
        !added)
      return added;
  }
  return {};
}

/// Where the loops stand in the result of `op`. They have to visit all of its
/// input, with the same rows as in the first reduction.
Legal<Position> Placement::reducedPosition(ReduceOp op) const {
  auto first = cast<ReduceOp>(coreOp);
  Node *node = coveringNode(op.getInput());
  const Position &input = node ? node->position : guarded;
  Obstacle mismatch{"its reductions are over different axes"};
  if (product(indices.shapeOf(op.getInput())) != product(guarded.shape) ||
      input.bounds != guarded.bounds)
    return mismatch;
  Legal<Position> row = indices.dropAxes(op.getInput(), op.getAxes(), input);
  if (row &&
      (product(indices.shapeOf(op)) != product(indices.shapeOf(first)) ||
       flatten(*row) != flatten(*indices.dropAxes(first.getInput(),
                                                  first.getAxes(), guarded))))
    return mismatch;
  return row;
}

Legality Placement::expandReduction(Node &node, Progress &progress) {
  auto op = node.value.getDefiningOp<ReduceOp>();
  Legal<Position> row = reducedPosition(op);
  if (!row)
    return row.obstacle();
  if (node.flat != flatten(*row))
    return decline("it needs the reduction of another row than its own");
  Node *input = coveringNode(op.getInput());
  return addOperand(node, op.getInput(), input ? input->position : guarded,
                    /*covers=*/true, progress);
}

} // namespace postfuse
