// Each padded axis has a slab of the border on either side. A slab leaves out
// the padding of the axes before its own, so no two overlap:
//
//   a a a a a
//   b . . . b
//   b . . . b
//   a a a a a
//
// One nest of loops runs over all slabs at once, with a store for each. The
// first loop runs across a slab, the next along it, and the last over the axes
// that have no padding. Guards end the loops for a slab that is smaller.

#include "Lower/Border.h"

#include "Analysis/GraphOps.h"
#include "Analysis/Indexing.h"
#include "Core/Index/Canonical.h"
#include "Core/Scalar/ProgramBuilder.h"
#include "Expand/Conversions.h"
#include "Graph/Tensors.h"

using namespace mlir;

namespace postfuse::lower {
namespace {

/// The part of one axis that a slab takes, and the loop that runs over it.
struct SlabAxis {
  Size begin;
  Size extent;
  unsigned loop = 0;
};

using Slab = SmallVector<SlabAxis, 0>;

} // namespace

static SmallVector<Slab, 0> findSlabs(const Shape &inner, const Shape &outer,
                                      ArrayRef<int64_t> low) {
  SmallVector<size_t> padded;
  Slab rest;
  for (size_t axis = 0; axis < outer.size(); ++axis) {
    rest.push_back({0, outer[axis]});
    if (inner[axis] != outer[axis])
      padded.push_back(axis);
  }
  for (unsigned axis = 0, loop = padded.size(); axis < outer.size(); ++axis)
    if (!llvm::is_contained(padded, axis))
      rest[axis].loop = loop++;

  SmallVector<Slab, 0> slabs;
  for (size_t axis : padded) {
    for (unsigned loop = 1; size_t other : padded)
      if (other != axis)
        rest[other].loop = loop++;
    Size end = inner[axis] + low[axis];
    for (const SlabAxis &side :
         {SlabAxis{0, low[axis]}, SlabAxis{end, outer[axis] - end}})
      if (side.extent != 0)
        slabs.emplace_back(rest)[axis] = side;
    rest[axis] = {low[axis], inner[axis]};
  }
  return slabs;
}

Legal<Border> emitBorder(ShapeAnalysis &shapes, graph::PadOp pad, Value fill) {
  const Shape &outer = shapes.shapeOf(pad);
  SmallVector<Slab, 0> slabs =
      findSlabs(shapes.shapeOf(pad.getInput()), outer, pad.getLow());
  Border border;
  Kernel &kernel = border.kernel;
  kernel.loops.resize(outer.size());
  for (const Slab &slab : slabs)
    for (const auto &[begin, extent, loop] : slab)
      kernel.loops[loop] = kernel.loops[loop] == 0
                               ? extent
                               : shapes.maximum(kernel.loops[loop], extent);

  ElementType type = graph::elementTypeOf(pad);
  ProgramBuilder builder;
  std::optional<uint64_t> bits = findSplatBits(fill);
  ValueId value = bits ? carrierConstant(builder, type, *bits).id
                       : builder.input(Primitive::Load, carrierOf(type), 0).id;
  kernel.program = builder.extract({&value, 1});
  if (!bits) {
    kernel.loads.push_back({0, type});
    border.fill = fill;
  }

  Indexing indexing(shapes, kernel.loops);
  const LoopNest &nest = indexing.loops();
  for (const Slab &slab : slabs) {
    Position position;
    for (auto [axis, whole] : llvm::zip_equal(slab, outer)) {
      Legal<IndexMap> step = nest.confine(nest.loop(axis.loop), axis.extent);
      if (!step)
        return step.obstacle();
      position.append(whole, *step + axis.begin);
    }
    Legal<IndexMap> offset = indexing.offset(pad, position);
    if (!offset)
      return offset.obstacle();
    kernel.stores.push_back(
        {{0, type, canonical(*offset, kernel.loops)}, value});
  }
  return border;
}

} // namespace postfuse::lower
