// A contraction on matrix units. A workgroup stages tiles of both factors in
// shared memory, and each of its subgroups keeps a grid of fragments of the
// sum.

#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/StagedFactor.h"

#include <algorithm>

namespace postfuse::shader {
namespace {

/// A workgroup's share of a product, and how it is split among subgroups.
struct Schedule {
  unsigned rows;
  unsigned columns;
  /// The step along the depth, in bytes of a staged line.
  unsigned depthBytes;
  unsigned subgroupRows;
  unsigned subgroupColumns;
  /// The most results, over all batches, for which it is the best.
  int64_t mostResults = std::numeric_limits<int64_t>::max();
  /// As in ProductTiling.
  int64_t groupsWanted = 0;
};

/// A kind of matrix unit. SPIR-V fixes its shape when a shader is compiled, so
/// a module has variants for each of these.
struct Unit {
  MatrixShape shape;
  unsigned subgroupSize;
  std::span<const Schedule> schedules;
};

/// The fastest on an H100, from small to large products.
constexpr auto nvidiaSchedules = std::to_array<Schedule>({
    {64, 64, 128, 2, 2, 1 << 20, 248},
    {128, 128, 64, 2, 4, 1 << 23},
    {128, 128, 64, 2, 2},
});
constexpr auto lavapipeSchedules = std::to_array<Schedule>(
    {{32, 32, 32, 2, 2, std::numeric_limits<int64_t>::max(), 16}});

constexpr auto units = std::to_array<Unit>({
    {{ElementType::F16, 16, 16, 16}, 32, nvidiaSchedules},
    {{ElementType::BF16, 16, 16, 16}, 32, nvidiaSchedules},
    {{ElementType::S8, 16, 16, 32}, 32, nvidiaSchedules},
    {{ElementType::F16, 8, 8, 8}, 8, lavapipeSchedules},
    {{ElementType::S8, 8, 8, 8}, 8, lavapipeSchedules},
});

/// The type in which matrix units can take both factors without a loss.
std::optional<ElementType> matrixType(const Contraction &contraction) {
  ElementType source = contraction.source.type;
  ElementType weights = contraction.weights.type;
  if (contraction.accumulator == ScalarType::I32) {
    if (bitWidth(source) > 8 || bitWidth(weights) > 8)
      return std::nullopt;
    return ElementType::S8;
  }
  if (contraction.weightsZeroPoint || contraction.weightsScale)
    weights = contraction.dequantizedType;
  for (ElementType type : {ElementType::F16, ElementType::BF16}) {
    auto fits = [&](ElementType held) {
      return held == type || bitWidth(held) <= 8;
    };
    if (fits(source) && fits(weights))
      return type;
  }
  return std::nullopt;
}

unsigned depthOf(const Schedule &schedule, const MatrixShape &shape) {
  return schedule.depthBytes * 8 / bitWidth(shape.type);
}

Kind elementKind(ElementType type) {
  if (type == ElementType::S8)
    return Kind::I8;
  return type == ElementType::F16 ? Kind::F16 : Kind::BF16;
}

/// The fragments of a tile that this subgroup sums. They are interleaved with
/// those of the others, so that a slice of rows keeps all subgroups busy.
class Fragments {
public:
  Fragments(Shader &shader, const MatrixShape &shape, const Schedule &schedule,
            Kind sumKind)
      : shader(shader), shape(shape),
        rowStep(schedule.subgroupRows * shape.rows),
        columnStep(schedule.subgroupColumns * shape.columns),
        sums(schedule.rows / rowStep) {
    Value subgroup = shader.builtIn("SubgroupId");
    firstRow = subgroup / schedule.subgroupColumns * shape.rows;
    firstColumn = subgroup % schedule.subgroupColumns * shape.columns;
    Value zero = shader.construct(
        Type(sumKind, {Fragment::Role::Sum, shape.rows, shape.columns}),
        {shader.number(sumKind, 0)});
    for (std::vector<Pointer> &row : sums)
      for (unsigned column = 0; column < schedule.columns; column += columnStep)
        row.push_back(shader.variable(zero));
  }

  /// Adds the products of one fragment's depth, from `depth` on.
  void multiply(const StagedFactor &source, const SharedWords &sourceTile,
                const StagedFactor &weights, const SharedWords &weightsTile,
                const Value &depth) const {
    SharedWords ownRows =
        sourceTile.from(source.offsetOf(firstRow, shader.i32(0)));
    SharedWords ownColumns =
        weightsTile.from(weights.offsetOf(firstColumn, shader.i32(0)));
    Kind kind = elementKind(shape.type);
    Type left(kind, {Fragment::Role::Left, shape.rows, shape.depth});
    Type right(kind, {Fragment::Role::Right, shape.depth, shape.columns});
    Values columns;
    for (unsigned column = 0; column < sums.front().size(); ++column)
      columns.push_back(ownColumns.readFragment(
          weights.offsetOf(shader.i32(column * columnStep), depth), right,
          weights.pitch(), !weights.isDepthContiguous()));
    for (unsigned row = 0; row < sums.size(); ++row) {
      Value factor = ownRows.readFragment(
          source.offsetOf(shader.i32(row * rowStep), depth), left,
          source.pitch(), source.isDepthContiguous());
      for (unsigned column = 0; column < columns.size(); ++column) {
        const Pointer &sum = sums[row][column];
        sum.store(
            shader.multiplyFragments(factor, columns[column], sum.load()));
      }
    }
  }

  void deposit(const SharedWords &shared, const Epilogue &epilogue,
               unsigned slice, unsigned sliceRows) const {
    unsigned count = sliceRows / rowStep;
    for (unsigned row = 0; row < count; ++row)
      for (unsigned column = 0; column < sums.front().size(); ++column)
        shared.writeFragment(
            epilogue.offsetOf(firstRow + row * rowStep,
                              firstColumn + column * columnStep, sliceRows),
            sums[slice * count + row][column].load(), epilogue.pitch(sliceRows),
            epilogue.byRows());
  }

  /// The fewest rows that a slice can have.
  unsigned leastSliceRows() const { return rowStep; }

private:
  Shader &shader;
  MatrixShape shape;
  unsigned rowStep;
  unsigned columnStep;
  Value firstRow;
  Value firstColumn;
  std::vector<std::vector<Pointer>> sums;
};

void generateTile(const Space &space, const Point &corner, const Part &part,
                  const MatrixShape &shape, const Schedule &schedule) {
  Shader &shader = space.shader;
  const Contraction &contraction = *space.kernel.contraction;
  unsigned depth = depthOf(schedule, shape);
  // Units multiply no mix of signed and unsigned bytes, so all become signed.
  auto flips = [&](const Access &access) {
    return shape.type == ElementType::S8 && access.type == ElementType::U8;
  };
  Epilogue epilogue(space, part, schedule.rows, schedule.columns,
                    {flips(contraction.source), flips(contraction.weights)});
  StagedFactor source(space, Row, shape.type, schedule.rows, depth,
                      epilogue.sums(Row));
  StagedFactor weights(space, Column, shape.type, schedule.columns, depth,
                       epilogue.sums(Column));
  Fragments fragments(shader, shape, schedule, kindOf(contraction.accumulator));

  // The sums leave through the memory that the factors came through.
  unsigned words = source.words() + weights.words();
  unsigned sliceRows = schedule.rows;
  while (sliceRows > fragments.leastSliceRows() &&
         epilogue.sliceWords(sliceRows) > words)
    sliceRows /= 2;
  SharedWords shared(
      shader, std::max(words, epilogue.sliceWords(sliceRows)),
      std::min<unsigned>(wordsPerAccess,
                         shape.depth * bitWidth(shape.type) / wordBits));

  Value depthTaken = walkDepth(
      space, corner, part, source, weights, depth, shared,
      [&](const SharedWords &sourceTile, const SharedWords &weightsTile) {
        for (unsigned step = 0; step < depth; step += shape.depth)
          fragments.multiply(source, sourceTile, weights, weightsTile,
                             shader.i32(step));
      });
  epilogue.run(corner, shared, sliceRows, depthTaken, [&](unsigned slice) {
    fragments.deposit(shared, epilogue, slice, sliceRows);
  });
}

void generate(const Kernel &kernel, const Unit &unit, const Schedule &schedule,
              Shader &shader) {
  const MatrixShape &shape = unit.shape;
  shader.variant.name = variantName(
      variantName("matrix", {shape.rows, shape.columns, shape.depth}),
      {schedule.rows, schedule.columns,
       schedule.subgroupRows * schedule.subgroupColumns});
  shader.variant.needs.matrix = shape;
  shader.variant.needs.subgroupSize = unit.subgroupSize;
  Space space = productSpace(shader, kernel);
  constexpr int64_t leastSteps = 4;
  ProductTiling tiling{.invocations = schedule.subgroupRows *
                                      schedule.subgroupColumns *
                                      unit.subgroupSize,
                       .rows = schedule.rows,
                       .columns = schedule.columns,
                       .leastDepth = leastSteps * depthOf(schedule, shape),
                       .groupsWanted = schedule.groupsWanted};
  launchProduct(space, tiling, [&](const Point &corner, const Part &part) {
    generateTile(space, corner, part, shape, schedule);
  });
}

} // namespace

Generators matrixGenerators(const Kernel &kernel) {
  Size results = extentOf(kernel, keptLoops(kernel));
  Generators generators;
  for (const Unit &unit : units) {
    if (unit.shape.type != matrixType(*kernel.contraction))
      continue;
    for (const Schedule &schedule : unit.schedules) {
      if (results.isConstant() && results.constant() > schedule.mostResults)
        continue;
      generators.push_back([&, results](Shader &shader) {
        shader.assumeAtMost(results, schedule.mostResults);
        generate(kernel, unit, schedule, shader);
      });
      if (results.isConstant())
        break;
    }
  }
  return generators;
}

} // namespace postfuse::shader
