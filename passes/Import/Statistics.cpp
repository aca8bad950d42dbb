// A *statistic* is a tensor that is computed from reductions and single numbers
// alone, such as a row's mean or its deviation. In half precision, a statistic
// or the terms of its sum can overflow although the input and the result do
// not. A sum that nothing divides, divides by or takes the root or logarithm of
// is no such formula, and keeps its rounding.

#include "Import/Statistics.h"

#include "Graph/Ops.h"
#include "Graph/Tensors.h"

#include "mlir/IR/Remarks.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace postfuse::importer {
namespace {

bool holdsNarrowFloats(Value value) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(value));
  return element && element.getWidth() < 32;
}

/// Whether `op` only converts from one float type to another.
bool convertsFloats(Operation *op) {
  auto reorder = dyn_cast_if_present<graph::ReorderOp>(op);
  bool isPlain = reorder ? !reorder.hasParameters() && !reorder.getSaturate()
                         : isa_and_present<graph::CastOp>(op);
  return isPlain && isFloat(graph::elementTypeOf(op->getOperand(0))) &&
         isFloat(graph::elementTypeOf(op->getResult(0)));
}

bool onlyReshapes(Operation *op) {
  return isa_and_present<graph::ReshapeOp, graph::TransposeOp,
                         graph::BroadcastOp>(op);
}

Value stripReshapes(Value value) {
  while (onlyReshapes(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

bool isBinaryOf(Operation *op, ArrayRef<graph::BinaryKind> kinds) {
  auto binary = dyn_cast_if_present<graph::BinaryOp>(op);
  return binary && llvm::is_contained(kinds, binary.getKind());
}

bool isEltwiseOf(Operation *op, ArrayRef<graph::Algorithm> algorithms) {
  auto eltwise = dyn_cast_if_present<graph::EltwiseOp>(op);
  return eltwise && llvm::is_contained(algorithms, eltwise.getAlgorithm());
}

/// A `reduce sum`, or the inner product of a tensor with itself.
bool sumsTerms(Operation *op) {
  if (auto product = dyn_cast<graph::InnerProductOp>(op))
    return op->getNumOperands() == 2 &&
           holdsNarrowFloats(product.getSource()) &&
           stripReshapes(product.getSource()) ==
               stripReshapes(product.getWeights());
  auto reduce = dyn_cast<graph::ReduceOp>(op);
  return reduce && reduce.getKind() == graph::ReduceKind::Sum;
}

int64_t countVaryingAxes(Value tensor) {
  return llvm::count_if(graph::tensorTypeOf(stripReshapes(tensor)).getShape(),
                        [](int64_t extent) { return extent != 1; });
}

bool isOneNumber(Value tensor) {
  return countVaryingAxes(tensor) == 0 || graph::findSplat(tensor);
}

/// Finds the ops of the formulas around some sums.
class FormulaFinder {
public:
  /// Ops are visited after those that they use.
  void visit(Operation *op) {
    bool derives = convertsFloats(op) || onlyReshapes(op) ||
                   isa<graph::EltwiseOp, graph::BinaryOp, graph::CastOp>(op);
    auto fits = [&](Value operand) {
      return !isa<TensorType>(operand.getType()) || isStatistic(operand);
    };
    if (isa<graph::ReduceOp>(op) || sumsTerms(op) ||
        (derives && llvm::all_of(op->getOperands(), fits)))
      statistics.insert(op->getResult(0));
    if (sumsTerms(op) && isFloat(graph::elementTypeOf(op->getResult(0))))
      sums.push_back(op);
  }

  /// Adds the narrow ops of the formula of `sum`, and tells if there are any. A
  /// sum that is wide already may have narrow ops on both sides.
  bool addFormula(Operation *sum) {
    if (!isMeanOfParts(sum) && !isNormalizer(sum->getResult(0)))
      return false;
    size_t count = ops.size();
    if (holdsNarrowFloats(sum->getOperand(0)) ||
        holdsNarrowFloats(sum->getResult(0)))
      ops.insert(sum);
    for (Value terms : sum->getOperands()) {
      Operation *source = terms.getDefiningOp();
      if (holdsNarrowFloats(terms))
        addTerms(terms, maxDepth);
      else if (convertsFloats(source) &&
               holdsNarrowFloats(source->getOperand(0)) &&
               addTerms(source->getOperand(0), maxDepth))
        ops.insert(source);
    }
    addUsers(sum->getResult(0));
    return ops.size() > count;
  }

  SmallVector<Operation *> sums;
  SetVector<Operation *> ops;

private:
  /// More ops than any formula has between its input and its sum.
  static constexpr int maxDepth = 8;

  bool isStatistic(Value tensor) const {
    return statistics.contains(tensor) || isOneNumber(tensor);
  }

  /// Whether each term is divided by a number before it is summed.
  static bool isMeanOfParts(Operation *sum) {
    Operation *term = stripReshapes(sum->getOperand(0)).getDefiningOp();
    return isBinaryOf(term, graph::BinaryKind::Div) &&
           isOneNumber(term->getOperand(1));
  }

  /// Whether `sum` is used as a mean, a softmax or a norm uses it.
  bool isNormalizer(Value sum, int depth = maxDepth) const {
    using enum graph::Algorithm;
    using Kind = graph::BinaryKind;
    return depth > 0 && llvm::any_of(sum.getUsers(), [&](Operation *user) {
             if (isBinaryOf(user, {Kind::Div, Kind::Pow}) ||
                 isEltwiseOf(user, {Linear, Log, Pow, Reciprocal, Rsqrt, Sqrt}))
               return true;
             bool takesNumber = isa<graph::BinaryOp>(user) &&
                                llvm::any_of(user->getOperands(), isOneNumber);
             if (takesNumber && isBinaryOf(user, Kind::Mul))
               return true;
             bool passesOn =
                 convertsFloats(user) || onlyReshapes(user) ||
                 (takesNumber && isBinaryOf(user, {Kind::Add, Kind::Max}));
             return passesOn && isNormalizer(user->getResult(0), depth - 1);
           });
  }

  /// Adds the ops that make `terms` from the formula's input: powers,
  /// exponentials, arithmetic with a statistic, and sums over other axes.
  bool addTerms(Value terms, int depth) {
    using enum graph::Algorithm;
    using Kind = graph::BinaryKind;
    Operation *op = terms.getDefiningOp();
    if (!op || depth == 0)
      return false;
    if (onlyReshapes(op)) {
      if (!addTerms(op->getOperand(0), depth - 1))
        return false;
      ops.insert(op);
      return true;
    }
    bool isArithmetic =
        isBinaryOf(op, {Kind::Sub, Kind::Mul, Kind::Div, Kind::Pow}) &&
        (op->getOperand(0) == op->getOperand(1) ||
         isStatistic(op->getOperand(1)));
    if (!isArithmetic && !isEltwiseOf(op, {Abs, Exp, Exp2, Pow, Square}) &&
        !(isa<graph::ReduceOp>(op) && sumsTerms(op)))
      return false;
    ops.insert(op);
    addTerms(op->getOperand(0), depth - 1);
    return true;
  }

  /// Adds what is computed from the statistic `sum`: further statistics, the
  /// ops that apply them, and after those a gain and a bias.
  void addUsers(Value sum) {
    using Kind = graph::BinaryKind;
    SmallVector<Value> pending = {sum};
    while (!pending.empty()) {
      Value tensor = pending.pop_back_val();
      for (Operation *user : tensor.getUsers()) {
        bool belongs = isStatistic(tensor)
                           ? onlyReshapes(user) || convertsFloats(user) ||
                                 isa<graph::EltwiseOp, graph::BinaryOp>(user)
                           : tensor.hasOneUse() &&
                                 isBinaryOf(user, {Kind::Add, Kind::Mul}) &&
                                 countVaryingAxes(user->getOperand(0)) !=
                                     countVaryingAxes(user->getOperand(1));
        if (!belongs || !isFloat(graph::elementTypeOf(user->getResult(0))) ||
            !followed.insert(user).second)
          continue;
        if (holdsNarrowFloats(tensor) || holdsNarrowFloats(user->getResult(0)))
          ops.insert(user);
        pending.push_back(user->getResult(0));
      }
    }
  }

  DenseSet<Value> statistics;
  DenseSet<Operation *> followed;
};

/// `narrow` in `f32`. A count that was cast to the narrow type is not rounded.
Value createWide(ImplicitLocOpBuilder &builder, Value narrow) {
  RankedTensorType type = graph::withElementType(narrow, builder.getF32Type());
  if (auto cast = stripReshapes(narrow).getDefiningOp<graph::CastOp>();
      cast && getElementTypeOrSelf(cast.getInput()).isInteger() &&
      isOneNumber(narrow)) {
    if (cast == narrow.getDefiningOp())
      return graph::CastOp::create(builder, type, cast.getInput());
    Value input = createWide(builder, narrow.getDefiningOp()->getOperand(0));
    Operation *view = builder.clone(*narrow.getDefiningOp());
    view->setOperand(0, input);
    view->getResult(0).setType(type);
    return view->getResult(0);
  }
  return builder.createOrFold<graph::CastOp>(type, narrow);
}

/// Makes `ops` compute in `f32`, with casts where they meet other ops.
void widenOps(const SetVector<Operation *> &ops) {
  for (Operation *op : ops) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    // An inner product takes narrow operands as they are.
    for (Value operand :
         SetVector<Value>(op->operand_begin(), op->operand_end()))
      if (holdsNarrowFloats(operand) &&
          !ops.contains(operand.getDefiningOp()) &&
          !isa<graph::InnerProductOp>(op))
        op->replaceUsesOfWith(operand, createWide(builder, operand));
  }
  for (Operation *op : ops) {
    OpBuilder builder(op->getContext());
    builder.setInsertionPointAfter(op);
    Value result = op->getResult(0);
    auto narrow =
        graph::CastOp::create(builder, op->getLoc(), result.getType(), result);
    result.setType(graph::withElementType(result, builder.getF32Type()));
    result.replaceUsesWithIf(narrow, [&](OpOperand &use) {
      return use.getOwner() != narrow && !ops.contains(use.getOwner());
    });
    if (narrow->use_empty())
      narrow.erase();
  }
}

} // namespace

void widenStatistics(Operation *root) {
  FormulaFinder finder;
  root->walk([&](Operation *op) { finder.visit(op); });
  for (Operation *sum : finder.sums)
    if (finder.addFormula(sum))
      remark::passed(
          sum->getLoc(),
          remark::RemarkOpts::name("widen-statistics").category("postfuse"))
          << remark::reason("the formula around this sum is computed in f32, "
                            "and rounded once");
  widenOps(finder.ops);
}

} // namespace postfuse::importer
