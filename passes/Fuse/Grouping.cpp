#include "Fuse/Grouping.h"

#include "Analysis/BlockOrder.h"
#include "Analysis/GraphOps.h"
#include "Fuse/Deferred.h"
#include "Fuse/Dependences.h"
#include "Fuse/Policy.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::fuse {

using namespace graph;

// Trying other loops for a group, or trying it in the loops of another, costs
// time in proportion to its size. These limits keep the pass linear.
constexpr int mostRetries = 32;
constexpr size_t mostAttempts = 8;

namespace {

using Ops = SmallVector<Operation *>;

struct Group {
  /// The first op that it owned.
  Operation *leader = nullptr;
  /// Missing if the leader cannot be one kernel, which lowering will see to.
  std::optional<Placement> placement;
  int retries = 0;

  ArrayRef<Operation *> ops() const {
    return placement ? placement->ops() : ArrayRef(leader);
  }
  Operation *core() const { return placement ? placement->core() : nullptr; }
  std::string name() const { return describe(core() ? core() : leader); }
};

/// A group whose result an op needs.
struct Producer {
  Group *group = nullptr;
  Operation *op = nullptr;
  /// Why the two stay apart; empty while they may not have to.
  std::string obstacle;
};

class Grouper {
public:
  Grouper(Block &block, ShapeAnalysis &shapes,
          const DenseSet<Operation *> &constantWork,
          const FusionControl &control);

  SmallVector<Unit, 0> run();

private:
  void visitForeign(Operation *op);
  bool gathersInEachCall(Operation *user) const;
  void visitCheap(Operation *op);
  void visitConcat(ConcatOp op);
  void storeThroughViews(Value input, Operation *reader);

  void place(Operation *op);
  void materialize(Operation *op);
  bool tryPlace(Operation *op, bool mayStartGroup = true);
  Legality join(Group &group, Operation *op, const Ops &needed);
  Legality absorb(Group &group, Group &other);
  Legal<Placement> start(Operation *op, const Ops &needed) const;
  void own(Group &group, Operation *op, const Ops &sources);
  Legality check(const Placement &placement, ArrayRef<Operation *> added,
                 function_ref<bool(Operation *)> isOwned) const;

  Ops sourcesOf(ArrayRef<Operation *> ops) const;
  SmallVector<Producer, 2> findProducers(Operation *op, const Ops &sources);
  SmallVector<Unit, 0> collectUnits();

  Block &block;
  ShapeAnalysis &shapes;
  const DenseSet<Operation *> &constantWork;

  /// For each op, those that the control function keeps out of its kernel.
  DenseMap<Operation *, llvm::SmallSetVector<Operation *, 2>> vetoes;
  Dependences dependences;
  std::deque<Group> groups;
  DenseMap<Operation *, Group *> owners;
  DeferredOps deferred;
  /// The deferred ops that scatter, or that read through one that does.
  DenseSet<Operation *> scattered;
  Operation *lastEffect = nullptr;
};

} // namespace

Grouper::Grouper(Block &block, ShapeAnalysis &shapes,
                 const DenseSet<Operation *> &constantWork,
                 const FusionControl &control)
    : block(block), shapes(shapes), constantWork(constantWork),
      dependences(block) {
  for (Operation &op : block)
    for (OpOperand &operand : op.getOpOperands())
      if (Operation *source = operand.get().getDefiningOp();
          control && source && source->getBlock() == &block &&
          isGraphOp(source) && isGraphOp(&op) && !control(&operand)) {
        vetoes[&op].insert(source);
        vetoes[source].insert(&op);
      }
}

/// The ops of the block that are not deferred, and whose results `ops` use.
Ops Grouper::sourcesOf(ArrayRef<Operation *> ops) const {
  SetVector<Operation *> sources;
  for (Operation *op : ops)
    for (Value input : inputsOf(op))
      if (Operation *source = input.getDefiningOp();
          source && source->getBlock() == &block && !deferred.contains(source))
        sources.insert(source);
  return llvm::to_vector(sources);
}

//===----------------------------------------------------------------------===//
// Legality
//===----------------------------------------------------------------------===//

/// The groups of `sources`, with the one whose loops are best to keep first.
SmallVector<Producer, 2> Grouper::findProducers(Operation *op,
                                                const Ops &sources) {
  Ops factors;
  if (auto product = dyn_cast<InnerProductOp>(op))
    for (Value factor : {product.getSource(), product.getWeights()}) {
      factors.push_back(factor.getDefiningOp());
      factors.append(sourcesOf(deferred.behind(factor)));
    }
  auto findObstacle = [&](Group *group) -> StringRef {
    auto isMember = [&](Operation *op) { return owners.lookup(op) == group; };
    if (constantWork.contains(group->leader) != constantWork.contains(op))
      return "work on constants is done once, and not in each call";
    if (llvm::any_of(factors, isMember))
      return "a contraction reads each operand element many times, so it "
             "reads them from memory";
    if (laysOutForWindows(group->leader))
      return "windows read a tensor in short pieces, so it is stored in the "
             "order that suits them";
    if (isa_and_present<InnerProductOp>(group->core()) &&
        belongsWithReduction(op))
      return "its input is stored anyway, and the reduction after it can "
             "compute it from that";
    if (!group->placement)
      return "that is more than one kernel already";
    if (dependences.reaches(group->leader, sources))
      return "another of its inputs needs that chain first, so fusing them "
             "would make a cycle";
    return "";
  };

  SmallVector<Producer, 2> producers;
  for (Operation *source : sources) {
    Group *group = owners.lookup(source);
    auto isKnown = [&](const Producer &known) { return known.group == group; };
    if (group && llvm::none_of(producers, isKnown))
      producers.push_back({group, source, findObstacle(group).str()});
  }
  auto rank = [](const Producer &producer) {
    Operation *core = producer.group->core();
    return std::tuple(isa_and_present<InnerProductOp>(core), core != nullptr,
                      producer.group->ops().size());
  };
  llvm::sort(producers, [&](const Producer &left, const Producer &right) {
    if (rank(left) != rank(right))
      return rank(left) > rank(right);
    return BlockOrder()(left.op, right.op);
  });
  return producers;
}

/// Whether `placement` is worth having with the `added` ops, and
/// can store each result of theirs that another kernel may need.
Legality Grouper::check(const Placement &placement, ArrayRef<Operation *> added,
                        function_ref<bool(Operation *)> isOwned) const {
  auto isNeededOutside = [&](Operation *op) {
    SetVector<Operation *> readers;
    readers.insert(op);
    for (size_t next = 0; next < readers.size(); ++next) {
      for (Operation *user : readers[next]->getUsers()) {
        if (placement.contains(user) && deferred.contains(user))
          readers.insert(user);
        else if (!placement.contains(user) || !isOwned(user))
          return true;
      }
    }
    return false;
  };
  for (Operation *op : added)
    for (Operation *other : vetoes.lookup(op))
      if (placement.contains(other))
        return decline("the host compiler keeps ", describe(op), " and ",
                       describe(other), " apart");
  for (Operation *op : added)
    if (isOwned(op) && isNeededOutside(op))
      if (Legality storable = placement.checkStorable(op->getResult(0));
          !storable)
        return storable;
  Legality repeats = checkRepeatedWork(placement, added);
  return repeats ? checkDiscardedWork(placement, added) : repeats;
}

//===----------------------------------------------------------------------===//
// Ways to place an op
//===----------------------------------------------------------------------===//

/// `needed` is `op` and the deferred ops that it recomputes.
Legal<Placement> Grouper::start(Operation *op, const Ops &needed) const {
  auto checkAll = [&](const Placement &placement) {
    return check(placement, needed,
                 [&](Operation *other) { return other == op; });
  };
  return Placement::find(shapes, needed, checkAll, mostAttempts);
}

Legality Grouper::join(Group &group, Operation *op, const Ops &needed) {
  Ops added = needed;
  auto checkAdded = [&](const Placement &placement) {
    return check(placement, added, [&](Operation *other) {
      return other == op || owners.lookup(other) == &group;
    });
  };
  Legality joined = group.placement->add(added, checkAdded);
  // A map may take the loops that suit its new op, and a contraction may run
  // its loops further.
  bool hasChoice = !group.core() || llvm::any_of(needed, llvm::IsaPred<PadOp>);
  if (joined || !hasChoice || ++group.retries > mostRetries)
    return joined;
  llvm::append_range(added, group.ops());
  added = inBlockOrder(added);
  Legal<Placement> other =
      Placement::find(shapes, added, checkAdded, mostAttempts);
  if (other)
    group.placement = std::move(*other);
  return other.legality();
}

Legality Grouper::absorb(Group &group, Group &other) {
  if (++other.retries > mostRetries)
    return decline("too many other chains have tried to take that one in");
  Ops added = inBlockOrder(other.ops());
  Legality absorbed =
      group.placement->add(added, [&](const Placement &placement) {
        return check(placement, added, [&](Operation *op) {
          return llvm::is_contained({&group, &other}, owners.lookup(op));
        });
      });
  if (!absorbed)
    return absorbed;
  for (Operation *op : added)
    if (owners.lookup(op) == &other)
      owners[op] = &group;
  dependences.merge(group.leader, other.leader);
  other.placement.reset();
  return {};
}

//===----------------------------------------------------------------------===//
// Placing
//===----------------------------------------------------------------------===//

void Grouper::own(Group &group, Operation *op, const Ops &sources) {
  owners[op] = &group;
  dependences.merge(group.leader, op);
  for (Operation *source : sources)
    dependences.addEdge(source, op);
}

static void remarkOn(Operation *op, const Producer &producer) {
  std::string pair = describe(op) +
                     (producer.obstacle.empty() ? " shares a kernel with "
                                                : " stays apart from ") +
                     describe(producer.op) + ": ";
  if (producer.obstacle.empty())
    remarkMade(op, "fuse", pair + "one nest of loops indexes both");
  else
    remarkDeclined(op, "fuse", pair + producer.obstacle);
}

/// Puts `op`, with the deferred ops behind it, into a group, if there is a way.
bool Grouper::tryPlace(Operation *op, bool mayStartGroup) {
  Ops needed = deferred.behind(op->getOperands());
  needed.push_back(op);
  Ops sources = sourcesOf(needed);
  SmallVector<Producer, 2> producers = findProducers(op, sources);

  Group *target = nullptr;
  for (Producer &producer : producers) {
    if (target || !producer.obstacle.empty())
      continue;
    if (Legality joined = join(*producer.group, op, needed))
      target = producer.group;
    else
      producer.obstacle = joined.reason();
  }
  if (!target && mayStartGroup)
    if (Legal<Placement> placement = start(op, needed))
      target = &groups.emplace_back(Group{op, std::move(*placement)});
  if (!target)
    return false;

  own(*target, op, sources);
  for (Operation *recomputed : ArrayRef(needed).drop_back())
    remarkMade(recomputed, "fuse-into-access",
               describe(recomputed) + " goes into the kernel of " +
                   target->name() +
                   ": redoing it there costs less than storing it");
  for (Producer &producer : producers) {
    if (producer.group != target && producer.obstacle.empty())
      if (Legality absorbed = absorb(*target, *producer.group); !absorbed)
        producer.obstacle = absorbed.reason();
    remarkOn(op, producer);
  }
  return true;
}

/// Stores the result of the deferred `op`, in as few kernels as it takes.
void Grouper::materialize(Operation *op) {
  deferred.erase(op);
  if (tryPlace(op))
    return;
  for (Operation *recomputed : deferred.behind(op->getOperands())) {
    deferred.erase(recomputed);
    place(recomputed);
  }
  place(op);
}

void Grouper::place(Operation *op) {
  if (tryPlace(op))
    return;

  // Recompute as many operands as possible, and store the others.
  Ops needed = {op};
  for (Value operand : op->getOperands()) {
    Operation *source = operand.getDefiningOp();
    if (!deferred.contains(source))
      continue;
    Ops more = deferred.behind(operand);
    more.append(needed);
    more = inBlockOrder(more);
    Legal<Placement> placement = start(op, more);
    if (placement) {
      needed = more;
      continue;
    }
    remarkDeclined(source, "fuse-into-access",
                   describe(source) + " is stored for " + describe(op) + ": " +
                       placement.reason());
    materialize(source);
  }
  if (tryPlace(op))
    return;

  for (Value operand : op->getOperands())
    if (deferred.contains(operand.getDefiningOp()))
      materialize(operand.getDefiningOp());
  if (!tryPlace(op))
    own(groups.emplace_back(Group{op}), op, sourcesOf(op));
}

/// Moves the views between a chain and the `input` of a product or a reduction
/// into the chain's store, if nothing else reads what they scatter. The chain
/// then writes each element once, where the other would read it again and
/// again.
void Grouper::storeThroughViews(Value input, Operation *reader) {
  Operation *last = nullptr;
  Operation *op = input.getDefiningOp();
  for (; deferred.contains(op) && !isa<IotaOp>(op);
       op = op->getOperand(0).getDefiningOp()) {
    if (!isa<ReshapeOp>(op) && !scatters(op))
      last = nullptr;
    else if (!last)
      last = op;
    // A reduction can follow any layout, so one that was chosen stays.
    if (!op->getOperand(0).hasOneUse() ||
        (isa<ReduceOp>(reader) &&
         tensorTypeOf(op->getOperand(0)).getEncoding()))
      last = nullptr;
  }
  if (!last || !scattered.contains(last) || !owners.contains(op))
    return;
  // A reduction takes any other producer into its own kernel.
  if (isa<ReduceOp>(reader) &&
      !isa_and_present<InnerProductOp>(owners[op]->core()))
    return;
  deferred.erase(last);
  if (!tryPlace(last, /*mayStartGroup=*/false))
    deferred.insert(last);
}

/// Whether `user`, or what reads it through cheap ops, would gather a scattered
/// constant in each call. A contraction packs constants by itself.
bool Grouper::gathersInEachCall(Operation *user) const {
  if (constantWork.contains(user) || isa<InnerProductOp>(user))
    return false;
  return !isGraphOp(user) || !isCheapToRedo(user) ||
         llvm::any_of(user->getUsers(),
                      [&](Operation *next) { return gathersInEachCall(next); });
}

void Grouper::visitCheap(Operation *op) {
  if (scatters(op) || (!isa<IotaOp>(op) &&
                       scattered.contains(op->getOperand(0).getDefiningOp())))
    scattered.insert(op);
  bool isScatteredConstant = scattered.contains(op) &&
                             constantWork.contains(op) &&
                             !findSplat(op->getResult(0));
  auto needsMemory = [&](Operation *user) {
    if (!isGraphOp(user) || user->getBlock() != &block ||
        vetoes.lookup(user).contains(op))
      return true;
    return isScatteredConstant && gathersInEachCall(user);
  };
  if (deferred.isTooMuchToShare(op)) {
    remarkDeclined(op, "fuse-into-access",
                   describe(op) + " is not redone for each of its readers: too "
                                  "many other ops would be redone with it");
  } else if (llvm::none_of(op->getUsers(), needsMemory)) {
    deferred.insert(op);
    return;
  }
  scattered.erase(op);
  materialize(op);
}

/// A concat either is computed like any other op, or stands alone. Lowering
/// then has the kernels of its parts store into its result.
void Grouper::visitConcat(ConcatOp op) {
  auto isCostly = [&](Value part) {
    // A slice is read in place, from a tensor that is stored anyway.
    Operation *source = part.getDefiningOp();
    while (deferred.contains(source) && !isa<IotaOp, SliceOp>(source))
      source = source->getOperand(0).getDefiningOp();
    Group *group = owners.lookup(source);
    return group && source->hasOneUse() &&
           (group->core() || isa<GatherOp>(source));
  };
  std::optional<StringRef> reason = findReasonToStoreParts(op, isCostly);
  if (constantWork.contains(op))
    reason = "it is done once, and each part is moved fastest by itself";
  if (!reason && tryPlace(op))
    return;
  remarkDeclined(op, "fuse",
                 "the parts of concat keep their own kernels: " +
                     reason.value_or("no nest of loops indexes them all"));
  for (Value part : op.getInputs())
    if (deferred.contains(part.getDefiningOp()))
      materialize(part.getDefiningOp());
  own(groups.emplace_back(Group{op}), op, sourcesOf(op.getOperation()));
}

void Grouper::visitForeign(Operation *op) {
  for (Operation *source : sourcesOf(op))
    dependences.addEdge(source, op);
  if (isPure(op))
    return;
  if (lastEffect)
    dependences.addEdge(lastEffect, op);
  lastEffect = op;
}

SmallVector<Unit, 0> Grouper::collectUnits() {
  SmallVector<Unit, 0> units;
  for (Operation *op : dependences.schedule()) {
    if (deferred.contains(op))
      continue;
    Group *group = owners.lookup(op);
    Ops ops = group ? inBlockOrder(group->ops()) : Ops{op};
    Ops owned = llvm::filter_to_vector(
        ops, [&](Operation *member) { return owners.lookup(member) == group; });
    bool needsChain =
        ops.size() > 1 || (group && group->placement &&
                           (isa<ConcatOp>(op) || vetoes.contains(op)));
    units.push_back({std::move(ops), std::move(owned), needsChain});
  }
  return units;
}

SmallVector<Unit, 0> Grouper::run() {
  for (Operation &op : block) {
    if (!isGraphOp(&op)) {
      visitForeign(&op);
    } else if (isCheapToRedo(&op)) {
      visitCheap(&op);
    } else if (auto concat = dyn_cast<ConcatOp>(op)) {
      visitConcat(concat);
    } else {
      if (auto product = dyn_cast<InnerProductOp>(op)) {
        storeThroughViews(product.getSource(), product);
        storeThroughViews(product.getWeights(), product);
      } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
        storeThroughViews(reduce.getInput(), reduce);
      }
      place(&op);
    }
  }
  return collectUnits();
}

SmallVector<Unit, 0> groupOps(Block &block, ShapeAnalysis &shapes,
                              const DenseSet<Operation *> &constantWork,
                              const FusionControl &control) {
  return Grouper(block, shapes, constantWork, control).run();
}

} // namespace postfuse::fuse
