// The part of ShapeAnalysis that follows extents through loops and branches.

#include "Analysis/Shapes.h"
#include "Core/Support/Error.h"
#include "Graph/ControlFlow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace postfuse {

using namespace graph;

/// How many ops deep an offset is followed to the index of its loop.
constexpr int deepestOffset = 8;

Size ShapeAnalysis::countOf(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  Size distance = sizeOf(loop.getUpperBound()) - sizeOf(loop.getLowerBound());
  return sizes.maximum(0, sizes.ceilQuotient(distance, sizeOf(loop.getStep())));
}

ShapeAnalysis::Progression
ShapeAnalysis::progressionOf(Value index, Operation *op, int depth) {
  auto loop = cast<scf::ForOp>(op);
  if (index == loop.getInductionVar())
    return {sizeOf(loop.getLowerBound()), sizeOf(loop.getStep())};
  Operation *source = index.getDefiningOp();
  if (indices.contains(index) || depth == deepestOffset ||
      !isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(source))
    return {sizeOf(index), 0};
  Progression left = progressionOf(source->getOperand(0), loop, depth + 1);
  Progression right = progressionOf(source->getOperand(1), loop, depth + 1);
  if (isa<arith::AddIOp>(source))
    return {left.first + right.first, left.step + right.step};
  if (isa<arith::SubIOp>(source))
    return {left.first - right.first, left.step - right.step};
  if (left.step != 0 && right.step != 0)
    fail("expected an offset that moves by the same step in each iteration");
  return {left.first * right.first,
          left.first * right.step + left.step * right.first};
}

ShapeAnalysis::Progression ShapeAnalysis::firstRowOf(Operation *rows) {
  auto slice = cast<OffsetSizeAndStrideOpInterface>(rows);
  if (!slice.isDynamicOffset(0))
    return {slice.getStaticOffset(0), 0};
  return progressionOf(slice.getDynamicOffset(0), rows->getParentOp(), 0);
}

void ShapeAnalysis::visitRows(Operation *op) {
  auto insert = dyn_cast<tensor::InsertSliceOp>(op);
  Shape whole = currentShape(insert ? insert.getDest() : op->getOperand(0));
  Shape part;
  for (OpFoldResult size :
       cast<OffsetSizeAndStrideOpInterface>(op).getMixedSizes())
    part.push_back(isa<Value>(size) ? sizeOf(cast<Value>(size))
                                    : *getConstantIntValue(size));
  for (auto [taken, extent] : llvm::drop_begin(llvm::zip(part, whole)))
    sizes.requireEqual(taken, extent, "a loop needs to take whole rows");
  if (insert)
    for (auto [given, extent] :
         llvm::zip(currentShape(insert.getSource()), part))
      sizes.requireEqual(given, extent,
                         "a loop needs rows that fill their place");
  shapes[op->getResult(0).getAsOpaquePointer()] = insert ? whole : part;

  Size count = countOf(op->getParentOp());
  auto [first, step] = firstRowOf(op);
  sizes.requireAtMost(0, part[0], "a loop needs a count of rows");
  // This is 0 if there is no iteration, and lifts the requirements then.
  Size runs = sizes.minimum(count, 1);
  for (const Size &offset : {first, first + (count - 1) * step}) {
    const char *reason = "a loop needs its rows to stay within their tensor";
    sizes.requireAtMost(0, offset * runs, reason);
    sizes.requireAtMost((offset + part[0]) * runs, whole[0] * runs, reason);
  }
}

void ShapeAnalysis::visitGroup(Operation *op) {
  std::optional<Loop> loop = Loop::match(op);
  if (isa<scf::ForOp>(op))
    countOf(op);
  Operation *last = op->getRegions().back().front().getTerminator();
  for (auto [number, result] : llvm::enumerate(op->getResults())) {
    Shape shape =
        currentShape(loop ? loop->initial[number].get()
                          : cast<scf::IfOp>(op).thenYield().getOperand(number));
    for (auto [one, other] :
         llvm::zip(shape, currentShape(last->getOperand(number)))) {
      assumesSteadyExtents |= one != other;
      std::string reason =
          llvm::formatv("result {0} of {1} needs the same extents in each {2}",
                        number, op->getName(), loop ? "iteration" : "arm");
      if (loop && !(one - other).isConstant() &&
          sizes.differUnlessEmpty(one, other))
        fail(reason, ", but one is larger");
      sizes.requireEqual(one, other, std::move(reason));
    }
    shapes[result.getAsOpaquePointer()] = std::move(shape);
  }
}

} // namespace postfuse
