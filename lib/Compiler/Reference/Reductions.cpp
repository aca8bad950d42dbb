#include "Compiler/Reference/Semantics.h"
#include "Core/Index/Layout.h"
#include "Graph/Tensors.h"

#include <cmath>

namespace postfuse::reference {

using namespace graph;

using Axes = llvm::ArrayRef<int64_t>;
using Elements = llvm::ArrayRef<Element>;

/// For each index of the other axes, `combine` of the elements along `axes`.
/// Those have extent 1 in the result.
static Array reduce(const Array &input, Axes axes, ElementType type,
                    llvm::function_ref<Element(Elements)> combine) {
  Shape kept = input.shape;
  Shape reduced;
  for (int64_t axis : axes)
    reduced.push_back(std::exchange(kept[axis], 1));
  return generate(type, kept, [&](Index index) {
    std::vector<Element> elements;
    forEachIndex(reduced, [&](const Index &inner) {
      for (size_t position = 0; position < axes.size(); ++position)
        index[axes[position]] = inner[position];
      elements.push_back(at(input, index));
    });
    return combine(elements);
  });
}

template <typename Number>
static Number identityOf(ReduceKind kind, Number top) {
  switch (kind) {
  case ReduceKind::Sum:
    return 0;
  case ReduceKind::Product:
    return 1;
  case ReduceKind::Min:
    return top;
  case ReduceKind::Max:
    return -top;
  }
  llvm_unreachable("unknown reduction");
}

Accumulator::Accumulator(ReduceKind kind, ElementType type)
    : kind(kind), real(identityOf<double>(kind, INFINITY)),
      integer(isFloat(type) ? Element::wrap(type, 0)
                            : Element::clamp(type, identityOf<Integer>(
                                                       kind, UINT64_MAX))) {}

void Accumulator::add(Element x) {
  ElementType type = integer.type();
  if (isFloat(type)) {
    if (kind == ReduceKind::Sum)
      real += x.f64();
    else if (kind == ReduceKind::Product)
      real *= x.f64();
    else
      real = (kind == ReduceKind::Min ? minimum : maximum)(real, x.f64());
  } else if (kind == ReduceKind::Sum) {
    integer = Element::wrap(type, integer.bits() + x.bits());
  } else if (kind == ReduceKind::Product) {
    integer = Element::wrap(type, integer.bits() * x.bits());
  } else if ((x.integer() < integer.integer()) == (kind == ReduceKind::Min)) {
    integer = x;
  }
}

Element Accumulator::result() const {
  if (integer.type() == ElementType::F64)
    return Element::roundDouble(ElementType::F64, real);
  // A type without infinities has its extremes as the identities.
  if (integer.type() == ElementType::E4M3 &&
      (kind == ReduceKind::Min || kind == ReduceKind::Max))
    return Element::round(ElementType::F32, real)
        .convert(ElementType::E4M3, /*saturate=*/true);
  return isFloat(integer.type()) ? Element::round(integer.type(), real)
                                 : integer;
}

Element combine(ReduceKind kind, ElementType type, Elements elements) {
  Accumulator total(kind, type);
  for (Element x : elements)
    total.add(x);
  return total.result();
}

Array evaluate(ReduceOp op, const Frame &frame) {
  ElementType type = elementTypeOf(op);
  return reduce(
      frame[op.getInput()], op.getAxes(), type,
      [&](Elements elements) { return combine(op.getKind(), type, elements); });
}

/// `factor` times the sums of `weights` over `axes`, without those axes.
static Array compensate(const Array &weights, Axes axes, int factor,
                        ElementType type) {
  Array sums = reduce(weights, axes, type, [&](Elements elements) {
    Integer sum = 0;
    for (Element weight : elements)
      sum += weight.integer();
    return Element::wrap(ElementType::S32, factor * sum).convert(type);
  });
  for (int64_t axis : llvm::reverse(axes))
    sums.shape.erase(sums.shape.begin() + axis);
  return sums;
}

/// The compensations that `op` asks for, of the quantized `weights`.
static std::vector<Array> compensations(QuantizeWeightsOp op,
                                        const Array &weights) {
  std::vector<Array> sums;
  if (op.getRnn())
    sums.push_back(compensate(weights, op.getAxes(), 1, ElementType::F32));
  if (op.getS8s8())
    sums.push_back(
        compensate(weights, op.getAxes(), INT8_MIN, ElementType::S32));
  if (op.getZeroPoint())
    sums.push_back(compensate(weights, op.getAxes(), -1, ElementType::S32));
  return sums;
}

/// `weights`, with zeros after them to fill the blocks of `layout`.
static Array padToBlocks(const Array &weights, const Layout &layout) {
  Shape blocks(weights.shape.size(), 1);
  for (Layout::Block block : layout.blocks)
    blocks[block.axis] *= block.extent;
  Shape shape;
  for (auto [extent, block] : llvm::zip(weights.shape, blocks))
    shape.push_back(roundUp(extent, block));
  Array padded = zeros(weights.type, shape);
  forEachIndex(weights.shape, [&](const Index &index) {
    store(padded, positionOf(index, shape), at(weights, index));
  });
  return padded;
}

/// Where `layout` puts `index`. Each block, innermost first, takes the lowest
/// digit left of its axis; the axes then take what remains.
static int64_t offsetIn(const Layout &layout, Index index, Shape padded) {
  if (layout.order.empty())
    return positionOf(index, padded);
  int64_t offset = 0;
  int64_t stride = 1;
  for (Layout::Block block : llvm::reverse(layout.blocks)) {
    offset += index[block.axis] % block.extent * stride;
    stride *= block.extent;
    index[block.axis] /= block.extent;
    padded[block.axis] /= block.extent;
  }
  for (unsigned axis : llvm::reverse(layout.order)) {
    offset += index[axis] * stride;
    stride *= padded[axis];
  }
  return offset;
}

static Array appendCompensations(QuantizeWeightsOp op, const Array &weights) {
  Layout layout = Layout::parse(*op.getAppended(), weights.shape.size());
  Array padded = padToBlocks(weights, layout);
  Array bytes =
      zeros(ElementType::S8,
            {roundUp(std::ssize(padded.data), elementBytes(ElementType::S32))});
  forEachIndex(padded.shape, [&](const Index &index) {
    store(bytes, offsetIn(layout, index, padded.shape), at(padded, index));
  });
  for (const Array &sums : compensations(op, padded))
    llvm::append_range(bytes.data, sums.data);
  bytes.shape = {std::ssize(bytes.data)};
  return bytes;
}

std::vector<Array> evaluate(QuantizeWeightsOp op, const Frame &frame) {
  const Array &input = frame[op.getInput()];
  const Array *scale = frame.parameterOf(op.getScale(), input.shape);
  Array weights =
      generate(ElementType::S8, input.shape, [&](const Index &index) {
        float w = at(input, index).f32();
        if (scale)
          w *= alignedAt(*scale, index, input.shape).f32();
        return Element::round(ElementType::S8, w);
      });
  if (op.getAppended())
    return {appendCompensations(op, weights)};
  std::vector<Array> results = compensations(op, weights);
  results.insert(results.begin(), std::move(weights));
  return results;
}

} // namespace postfuse::reference
