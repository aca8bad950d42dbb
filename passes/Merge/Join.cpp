#include "Merge/Join.h"

#include "Analysis/BlockOrder.h"
#include "Analysis/Constants.h"
#include "Analysis/GraphOps.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::merge {

using namespace graph;

/// How many ops may prepare an operand, as the one that multiplies the weights'
/// scales by the scale of the source does.
constexpr int maxDepth = 4;

/// The seam of an operand that all branches have to share.
constexpr int noSeam = -1;

/// The extent of `tensor` at `seam`, which is 1 if it has no such axis.
static int64_t extentAt(Value tensor, int seam) {
  ArrayRef<int64_t> shape = tensorTypeOf(tensor).getShape();
  return std::cmp_less(seam, shape.size()) ? shape.rbegin()[seam] : 1;
}

/// The type of `tensor` with `extent` at `seam`, and no layout.
static RankedTensorType withExtent(Value tensor, int seam, int64_t extent) {
  SmallVector<int64_t> shape(tensorTypeOf(tensor).getShape());
  shape.insert(shape.begin(), std::max<int>(seam + 1 - shape.size(), 0), 1);
  shape.rbegin()[seam] = extent;
  return RankedTensorType::get(shape, tensorTypeOf(tensor).getElementType());
}

struct Joiner::Row {
  /// The results of op number `index` in each of `branches`.
  static Row at(ArrayRef<Branch> branches, size_t index) {
    Row row{.seam = *findSeam(branches.front().product())};
    for (const Branch &branch : branches) {
      row.values.push_back(branch.ops[index]->getResult(0));
      row.extents.push_back(extentAt(branch.result(), row.seam));
    }
    return row;
  }

  Operation *firstOp() const { return values.front().getDefiningOp(); }

  /// Operand number `index` of the ops that define this row.
  Row operands(unsigned index) const {
    Row row{{}, extents, seam};
    for (Value value : values)
      row.values.push_back(value.getDefiningOp()->getOperand(index));
    auto product = dyn_cast<InnerProductOp>(firstOp());
    if (!product)
      return row;
    auto isIn = [&](const MutableOperandRange &range) {
      return !range.empty() && range[0].getOperandNumber() == index;
    };
    ProductAxes axes = product.getProductAxes();
    if (isIn(product.getWeightsMutable()) ||
        isIn(product.getWeightsScaleMutable()) ||
        isIn(product.getWeightsZeroPointMutable()))
      row.seam = axes.weights.size() - 1 -
                 axes.weights.find(axes.result.rbegin()[seam]);
    else if (!isIn(product.getBiasMutable()))
      row.seam = noSeam;
    return row;
  }

  /// Whether one value serves all branches as it is. Only a branch of several
  /// columns shows that its op broadcasts that operand.
  bool isShared() const {
    return llvm::all_equal(values) &&
           (seam == noSeam || (extentAt(values.front(), seam) == 1 &&
                               *llvm::max_element(extents) > 1));
  }

  /// Whether each value has one element at the seam, or all of its branch's,
  /// and they are alike otherwise.
  bool linesUp(bool mayRepeat) const {
    return seam != noSeam &&
           llvm::all_of(llvm::zip(values, extents), [&](auto pair) {
             auto [value, extent] = pair;
             int64_t found = extentAt(value, seam);
             return (found == extent || (mayRepeat && found == 1)) &&
                    withExtent(value, seam, 1) ==
                        withExtent(values.front(), seam, 1);
           });
  }

  SmallVector<Value> values;
  /// The extent of each branch at the seam.
  SmallVector<int64_t> extents;
  int seam = noSeam;
};

std::optional<int> findSeam(InnerProductOp product) {
  ProductAxes axes = product.getProductAxes();
  for (char letter : axes.weights) {
    if (StringRef(axes.source).contains(letter))
      continue;
    int seam = axes.result.size() - 1 - axes.result.find(letter);
    if (extentAt(product, seam) > 0 && !product.getType().getEncoding())
      return seam;
  }
  return std::nullopt;
}

Joiner::Joiner(FunctionOpInterface function)
    : constantWork(findConstantWork(function)) {}

bool Joiner::isConstant(Value value) const {
  return tensorTypeOf(value).hasStaticShape() &&
         (isGivenConstant(value) ||
          constantWork.contains(value.getDefiningOp()));
}

//===----------------------------------------------------------------------===//
// Legality
//===----------------------------------------------------------------------===//

bool Joiner::canJoin(const Row &row, int depth) const {
  if (row.isShared())
    return true;
  if (llvm::all_of(row.values, [&](Value value) { return isConstant(value); }))
    return row.linesUp(/*mayRepeat=*/true);
  auto isPrepared = [](Value value) {
    return value.hasOneUse() && isPlainElementwise(value.getDefiningOp());
  };
  return depth < maxDepth && llvm::all_of(row.values, isPrepared) &&
         canJoinOps(row, nullptr, depth + 1);
}

/// `joined` is a row of operands that is known to be fine.
bool Joiner::canJoinOps(const Row &results, const Row *joined,
                        int depth) const {
  Operation *first = results.firstOp();
  auto isAlike = [&](Value result) {
    Operation *op = result.getDefiningOp();
    return op->getName() == first->getName() &&
           op->getNumOperands() == first->getNumOperands() &&
           op->getAttrDictionary() == first->getAttrDictionary();
  };
  return results.linesUp(/*mayRepeat=*/false) &&
         llvm::all_of(results.values, isAlike) &&
         llvm::all_of(llvm::seq(first->getNumOperands()), [&](unsigned index) {
           Row operands = results.operands(index);
           return (joined && operands.values == joined->values) ||
                  canJoin(operands, depth);
         });
}

std::optional<std::string> Joiner::whyNotJoin(ArrayRef<Branch> branches) const {
  const Branch &first = branches.front();
  for (const Branch &other : branches.drop_front()) {
    if (other.result() == first.result())
      return "their results meet in one op, which would then need a kernel";
    if (other.ops.size() != first.ops.size())
      return "they have different numbers of post-ops";
  }
  Row previous;
  for (size_t index = 0; index < first.ops.size(); ++index) {
    Row results = Row::at(branches, index);
    if (!canJoinOps(results, &previous, 0))
      return "they differ at " + describe(first.ops[index]) +
             " in more than constants";
    previous = results;
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// Moves the work that the constant `value` comes from in front of `anchor`.
static void hoist(Value value, Operation *anchor) {
  SetVector<Operation *> late;
  SmallVector<Value> pending = {value};
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (op && op->getBlock() == anchor->getBlock() &&
        anchor->isBeforeInBlock(op) && late.insert(op))
      llvm::append_range(pending, inputsOf(op));
  }
  for (Operation *op : inBlockOrder(late.getArrayRef()))
    op->moveBefore(anchor);
}

Value Joiner::join(ImplicitLocOpBuilder &builder, const Row &row) {
  if (row.isShared())
    return row.values.front();
  if (!llvm::all_of(row.values, [&](Value value) { return isConstant(value); }))
    return joinOps(builder, row, nullptr, {});

  SmallVector<Value> parts;
  for (auto [value, extent] : llvm::zip(row.values, row.extents)) {
    hoist(value, &*builder.getInsertionPoint());
    RankedTensorType type = withExtent(value, row.seam, extent);
    parts.push_back(
        tensorTypeOf(value).getShape() == type.getShape()
            ? value
            : BroadcastOp::create(builder, type, value, ValueRange()));
  }
  return ConcatOp::create(builder, parts,
                          tensorTypeOf(parts.front()).getRank() - 1 - row.seam);
}

/// `joinedValue` is what the row `joined` has become.
Value Joiner::joinOps(ImplicitLocOpBuilder &builder, const Row &results,
                      const Row *joined, Value joinedValue) {
  SmallVector<Value> operands;
  for (unsigned index : llvm::seq(results.firstOp()->getNumOperands())) {
    Row row = results.operands(index);
    operands.push_back(joined && row.values == joined->values
                           ? joinedValue
                           : join(builder, row));
  }
  Operation *op = builder.clone(*results.firstOp());
  op->setOperands(operands);
  op->getResult(0).setType(withExtent(results.values.front(), results.seam,
                                      llvm::sum_of(results.extents)));
  return op->getResult(0);
}

/// Erases the op of `value`, which is unused, and the ops that only it used.
static void eraseUnused(Value value, DenseSet<Operation *> &constantWork) {
  SmallVector<Operation *> unused = {value.getDefiningOp()};
  while (!unused.empty()) {
    Operation *op = unused.pop_back_val();
    llvm::SmallSetVector<Operation *, 4> producers;
    for (Value operand : op->getOperands())
      producers.insert(operand.getDefiningOp());
    constantWork.erase(op);
    op->erase();
    for (Operation *producer : producers)
      if (producer && isGraphOp(producer) && producer->use_empty())
        unused.push_back(producer);
  }
}

void Joiner::join(ArrayRef<Branch> branches) {
  ImplicitLocOpBuilder builder(branches.front().product().getLoc(),
                               branches.front().product());
  Row previous;
  Value joined;
  for (size_t index = 0; index < branches.front().ops.size(); ++index) {
    // What the ops share is ready for the earliest of them.
    Row results = Row::at(branches, index);
    builder.setInsertionPoint(
        llvm::min_element(results.values, [](Value left, Value right) {
          return left.getDefiningOp()->isBeforeInBlock(right.getDefiningOp());
        })->getDefiningOp());
    joined = joinOps(builder, results, &previous, joined);
    previous = results;
  }

  SmallVector<Value> extents = createDynamicExtents(builder, joined);
  SmallVector<int64_t> offsets(tensorTypeOf(joined).getRank(), 0);
  const SmallVector<int64_t> steps(offsets.size(), 1);
  for (auto [result, extent] : llvm::zip(previous.values, previous.extents)) {
    result.replaceAllUsesWith(SliceOp::create(builder, result.getType(), joined,
                                              offsets, steps, extents));
    offsets.rbegin()[previous.seam] += extent;
  }
  for (Value result : previous.values)
    eraseUnused(result, constantWork);
}

} // namespace postfuse::merge
