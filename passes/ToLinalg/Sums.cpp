#include "ToLinalg/Sums.h"

#include "Analysis/Nests.h"
#include "Analysis/Products.h"
#include "Core/Scalar/ScalarOps.h"
#include "Expand/Sums.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::structured {

using namespace graph;

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

static ElementType sumTypeOf(InnerProductOp op) {
  if (!sumsIntegers(op))
    return ElementType::F32;
  return sumsIn64Bits(op) ? ElementType::S64 : ElementType::S32;
}

static std::array<Factor, 2> factorsOf(InnerProductOp op) {
  return {Factor::sourceOf(op), Factor::weightsOf(op)};
}

/// Whether `factor` has a scale that multiplies the sum and not each term. This
/// follows the JIT, to give its bits.
static bool scalesSum(Factor factor) {
  return factor.scale() &&
         (sumsIntegers(factor.op) ||
          (!factor.varies(factor.scale()) && !findObstacle(factor)));
}

/// The element of `factor` for `position`, whose axes are the first loops.
static Element locate(const Views &views, Factor factor,
                      const Position &position) {
  std::string letters = loopLetters(factor.op.getProductAxes());
  Position own = position.at({});
  for (char letter : factor.letters()) {
    size_t loop = letters.find(letter);
    own.coordinates.push_back(loop < position.coordinates.size()
                                  ? position.coordinates[loop]
                                  : views.loops.number(0));
  }
  return views.follow(OperandMap::broadcast(factor.tensor(), factor.tensor()),
                      own);
}

static Scalar readTerm(Elements &elements, Factor factor) {
  ElementType type = sumTypeOf(factor.op);
  Element element =
      locate(elements.views, factor, elements.nest.loops.position());
  auto read = [&](const Element &wanted) {
    auto [carrier, from] = elements.read(wanted);
    return castElement(carrier, from, type);
  };
  auto readParameter = [&](Value parameter) {
    return read(elements.views.follow(
        OperandMap::parameter(parameter, element.tensor), element.position));
  };
  Scalar term = read(element);
  if (factor.zeroPoint())
    term = term - readParameter(factor.zeroPoint());
  if (factor.scale() && !scalesSum(factor))
    term = term * readParameter(factor.scale());
  return term;
}

/// `parameters` are those that parametersOfSums() has asked for.
static Scalar finishWith(InnerProductOp op, Scalar sum,
                         ArrayRef<Scalar> parameters) {
  auto take = [&](Value parameter) {
    return TypedScalar{parameters.consume_front(), elementTypeOf(parameter)};
  };
  SmallVector<TypedScalar> scales;
  for (Factor factor : factorsOf(op))
    if (scalesSum(factor))
      scales.push_back(take(factor.scale()));
  return finishProduct(op, {sum, sumTypeOf(op)}, scales,
                       op.getBias() ? std::optional(take(op.getBias()))
                                    : std::nullopt);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

namespace {

/// The JIT's program for a reduction, which loads one element and has one
/// primitive that combines.
class ReductionProgram {
public:
  explicit ReductionProgram(ReduceOp op)
      : elementCarrier(carrierOf(elementTypeOf(op))) {
    ElementType type = elementTypeOf(op);
    ProgramBuilder builder;
    Scalar element = builder.input(Primitive::Load, elementCarrier);
    result = expandReduction(op.getKind(), element, type).id;
    program = builder.extract({&result, 1});
    combining = *llvm::find_if(program, [](const Instruction &instruction) {
      return isReduction(instruction.primitive);
    });
  }

  ElementType sumType() const { return elementHolding(combining.type); }

  Term termOf(Scalar element) const {
    Scalar unused = element.builder->constant(combining.type, 0);
    return {{run(element, unused)[combining.operands[0]], sumType()},
            combining.primitive};
  }

  Scalar finish(Scalar sum) const {
    return run(sum.builder->constant(elementCarrier, 0), sum)[result];
  }

private:
  SmallVector<Scalar> run(Scalar element, Scalar sum) const {
    return replay(program, [&](const Instruction &instruction) {
      if (instruction.primitive == Primitive::Load)
        return element;
      return isReduction(instruction.primitive)
                 ? sum
                 : sum.builder->append(instruction);
    });
  }

  ScalarType elementCarrier;
  Program program;
  Instruction combining;
  ValueId result = 0;
};

/// The loops of an op.
struct SumLoops {
  Extents shape;
  SmallVector<int64_t> reducedAxes;
  bool operator==(const SumLoops &) const = default;
};

} // namespace

Scalar readQuantized(Elements &elements, QuantizeWeightsOp op,
                     const Position &position) {
  SmallVector<Scalar> operands;
  for (const Element &operand : elements.views.pull(op, position))
    operands.push_back(elements.read(operand).carrier);
  return expandQuantization(op, operands);
}

//===----------------------------------------------------------------------===//
// Any of them
//===----------------------------------------------------------------------===//

bool takesSums(Value result) {
  Operation *op = result.getDefiningOp();
  if (auto quantize = dyn_cast<QuantizeWeightsOp>(op))
    return quantize.getAppended() || result != op->getResult(0);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return !reduce.getAxes().empty();
  return isa<InnerProductOp>(op);
}

static SumLoops loopsOf(Storage &storage, Operation *op) {
  Extents input = storage.shapeOf(op->getOperand(0));
  if (!isa<InnerProductOp>(op))
    return {input, llvm::to_vector(reducedAxesOf(op))};

  ProductAxes axes = cast<InnerProductOp>(op).getProductAxes();
  SumLoops loops = {storage.shapeOf(op->getResult(0))};
  for (char letter : loopLetters(axes).substr(axes.result.size())) {
    loops.reducedAxes.push_back(std::ssize(loops.shape));
    loops.shape.push_back(input[axes.source.find(letter)]);
  }
  return loops;
}

bool haveSameLoops(Storage &storage, Operation *op, Operation *other) {
  // A contraction stays by itself, so that upstream recognises it.
  return !isa<InnerProductOp>(op) && !isa<InnerProductOp>(other) &&
         loopsOf(storage, op) == loopsOf(storage, other);
}

static Term termOf(Elements &elements, Operation *op) {
  const Position &position = elements.nest.loops.position();
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return ReductionProgram(reduce).termOf(
        elements.read({reduce.getInput(), position}).carrier);
  if (auto quantize = dyn_cast<QuantizeWeightsOp>(op))
    return {{readQuantized(elements, quantize, position), ElementType::S32},
            Primitive::ReduceAdd};
  auto product = cast<InnerProductOp>(op);
  Scalar source = readTerm(elements, Factor::sourceOf(product));
  Scalar weights = readTerm(elements, Factor::weightsOf(product));
  return {{source * weights, sumTypeOf(product)}, Primitive::ReduceAdd};
}

void createSums(Builder &builder, Storage &storage, ArrayRef<Operation *> ops) {
  auto [shape, reducedAxes] = loopsOf(storage, ops.front());
  SmallVector<Memory> sums =
      Nest::create(builder, shape, reducedAxes, [&](Nest &nest) {
        Elements elements(nest, storage);
        return llvm::map_to_vector(
            ops, [&](Operation *op) { return termOf(elements, op); });
      });
  for (auto [op, memory] : llvm::zip_equal(ops, sums))
    storage.sums[op] = memory;
}

SmallVector<Element> parametersOfSums(const Views &views, Operation *op,
                                      const Position &position) {
  SmallVector<Element> parameters;
  auto product = dyn_cast<InnerProductOp>(op);
  if (!product)
    return parameters;
  for (Factor factor : factorsOf(product))
    if (scalesSum(factor))
      parameters.push_back(
          views.follow(OperandMap::parameter(factor.scale(), factor.tensor()),
                       locate(views, factor, position).position));
  if (product.getBias())
    parameters.push_back(views.follow(
        OperandMap::broadcast(product.getBias(), product), position));
  return parameters;
}

Scalar finishSums(Nest &nest, const Memory &sums, const Element &result,
                  ArrayRef<Scalar> parameters) {
  Operation *op = result.tensor.getDefiningOp();
  if (auto product = dyn_cast<InnerProductOp>(op))
    return finishWith(product,
                      nest.load(sums, sumTypeOf(product), result.position),
                      parameters);
  if (auto quantize = dyn_cast<QuantizeWeightsOp>(op))
    return expandCompensations(
        quantize,
        nest.load(
            sums, ElementType::S32,
            result.position))[cast<OpResult>(result.tensor).getResultNumber() -
                              1];

  auto reduce = cast<ReduceOp>(op);
  Position kept = result.position;
  for (int64_t axis : llvm::reverse(reduce.getAxes()))
    kept.coordinates.erase(kept.coordinates.begin() + axis);
  ReductionProgram program(reduce);
  return program.finish(nest.load(sums, program.sumType(), kept));
}

} // namespace postfuse::structured
