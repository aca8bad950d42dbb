// A contraction on matrix units. A workgroup stages tiles of both factors in
// shared memory, and each of its subgroups keeps a grid of fragments of the
// sum.

#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/MatrixSchedule.h"
#include "ToSPIRV/Generators/StagedFactor.h"

#include <algorithm>

namespace postfuse::shader {
namespace {

/// The fragments of a tile that this subgroup sums. They are interleaved with
/// those of the others, so that a slice of rows keeps all subgroups busy.
class Fragments {
public:
  Fragments(Shader &shader, const MatrixShape &shape,
            const MatrixSchedule &schedule)
      : shader(shader), shape(shape), layers(schedule.subgroupLayers),
        rowStep(schedule.subgroupRows * shape.rows),
        columnStep(schedule.subgroupColumns * shape.columns),
        sums(schedule.rows / rowStep) {
    Value subgroup = shader.builtIn("SubgroupId");
    Value above = subgroup / schedule.subgroupColumns;
    firstColumn = subgroup % schedule.subgroupColumns * shape.columns;
    firstRow = above % schedule.subgroupRows * shape.rows;
    layer = above / schedule.subgroupRows % layers;
    Type type = fragmentType(shape, Fragment::Role::Sum);
    Value zero = shader.construct(type, {shader.number(type.kind, 0)});
    for (std::vector<Pointer> &row : sums)
      for (unsigned column = 0; column < schedule.columns; column += columnStep)
        row.push_back(shader.variable(zero));
  }

  /// Adds the products of this subgroup's share of the tiles' `depth`.
  void multiply(const StagedFactor &source, const SharedWords &sourceTile,
                const StagedFactor &weights, const SharedWords &weightsTile,
                unsigned depth) const {
    Value firstDepth = layer * shape.depth;
    SharedWords ownRows =
        sourceTile.from(source.offsetOf(firstRow, firstDepth));
    SharedWords ownColumns =
        weightsTile.from(weights.offsetOf(firstColumn, firstDepth));
    for (unsigned step = 0; step < depth; step += layers * shape.depth) {
      Values columns;
      for (unsigned column = 0; column < sums.front().size(); ++column)
        columns.push_back(
            weights.readFragment(ownColumns, column * columnStep, step, shape));
      for (unsigned row = 0; row < sums.size(); ++row) {
        Value factor = source.readFragment(ownRows, row * rowStep, step, shape);
        for (unsigned column = 0; column < columns.size(); ++column) {
          const Pointer &sum = sums[row][column];
          sum.store(
              shader.multiplyFragments(factor, columns[column], sum.load()));
        }
      }
    }
  }

  void deposit(const SharedWords &shared, const Epilogue &epilogue,
               unsigned slice, unsigned sliceRows) const {
    SharedWords own = shared.from(layer * epilogue.layerWords(sliceRows));
    unsigned count = sliceRows / rowStep;
    for (unsigned row = 0; row < count; ++row)
      for (unsigned column = 0; column < sums.front().size(); ++column)
        own.writeFragment(epilogue.offsetOf(firstRow + row * rowStep,
                                            firstColumn + column * columnStep,
                                            sliceRows),
                          sums[slice * count + row][column].load(),
                          epilogue.pitch(sliceRows), epilogue.byRows());
  }

  /// The fewest rows that a slice can have.
  unsigned leastSliceRows() const { return rowStep; }

private:
  Shader &shader;
  MatrixShape shape;
  unsigned layers;
  unsigned rowStep;
  unsigned columnStep;
  Value firstRow;
  Value firstColumn;
  Value layer;
  std::vector<std::vector<Pointer>> sums;
};

void generateTile(const Space &space, const Point &corner, const Part &part,
                  const MatrixShape &shape, const MatrixSchedule &schedule) {
  Shader &shader = space.shader;
  const Contraction &contraction = *space.kernel.contraction;
  unsigned depth = schedule.depthIn(shape.type);
  // Units multiply no mix of signed and unsigned bytes, so all become signed.
  auto flips = [&](const Access &access) {
    return shape.type == ElementType::S8 && access.type == ElementType::U8;
  };
  Epilogue epilogue(space, part, schedule.rows, schedule.columns,
                    {flips(contraction.source), flips(contraction.weights)});
  epilogue.layers = schedule.subgroupLayers;
  StagedFactor source(space, Row, shape.type, schedule.rows, depth,
                      epilogue.sums(Row));
  StagedFactor weights(space, Column, shape.type, schedule.columns, depth,
                       epilogue.sums(Column));
  Fragments fragments(shader, shape, schedule);

  // The sums leave through the memory that the factors came through.
  unsigned words = source.words() + weights.words();
  unsigned sliceRows = epilogue.sliceWithin(words, fragments.leastSliceRows());
  SharedWords shared(shader, std::max(words, epilogue.sliceWords(sliceRows)),
                     cellWordsOf(shape));

  Value depthTaken = walkDepth(
      space, corner, part, source, weights, depth, schedule.lookahead, shared,
      [&](const SharedWords &sourceTile, const SharedWords &weightsTile) {
        fragments.multiply(source, sourceTile, weights, weightsTile, depth);
      });
  epilogue.run(corner, shared, sliceRows, depthTaken, [&](unsigned slice) {
    fragments.deposit(shared, epilogue, slice, sliceRows);
  });
}

void generate(const Kernel &kernel, const MatrixUnit &unit,
              const MatrixSchedule &schedule, Shader &shader) {
  shader.variant.name =
      variantName(nameOf("matrix", unit),
                  {schedule.rows, schedule.columns, schedule.subgroups()});
  shader.variant.needs.matrix = unit.shape;
  shader.variant.needs.subgroupSize = unit.subgroupSize;
  Space space = productSpace(shader, kernel);
  constexpr int64_t leastSteps = 4;
  ProductTiling tiling{.invocations = schedule.subgroups() * unit.subgroupSize,
                       .rows = schedule.rows,
                       .columns = schedule.columns,
                       .leastDepth =
                           leastSteps * schedule.depthIn(unit.shape.type),
                       .groupsWanted = schedule.groupsWanted};
  launchProduct(space, tiling, [&](const Point &corner, const Part &part) {
    generateTile(space, corner, part, unit.shape, schedule);
  });
}

} // namespace

Generators matrixGenerators(const Kernel &kernel) {
  Size results = extentOf(kernel, keptLoops(kernel));
  Generators generators;
  for (const MatrixUnit &unit : matrixUnits) {
    if (unit.shape.type != matrixType(*kernel.contraction))
      continue;
    for (const MatrixSchedule &schedule :
         chooseSchedules(productShape(kernel), unit))
      generators.emplace_back([&, results, schedule](Shader &shader) {
        shader.assumeAtMost(results, schedule.mostResults);
        generate(kernel, unit, schedule, shader);
      });
  }
  return generators;
}

} // namespace postfuse::shader
