// A contraction on ordinary arithmetic units, for any types and any device. A
// workgroup stages tiles of both factors as 32-bit values, and each invocation
// keeps a square of sums.

#include "ToSPIRV/Generators/Generators.h"
#include "ToSPIRV/Generators/StagedFactor.h"

namespace postfuse::shader {
namespace {

/// The invocations along each side of a tile.
constexpr unsigned lanes = 16;
constexpr unsigned depth = 16;
/// The sums along each side of an invocation's square. The large one reads less
/// shared memory, but needs enough results to fill a device.
constexpr unsigned smallSquare = 4;
constexpr unsigned largeSquare = 8;
constexpr int64_t fewestResultsForLarge = 1 << 21;
/// The multiprocessors of an H100.
constexpr int64_t groupsWanted = 132;
constexpr int64_t leastDepth = int64_t(4) * depth;

void generateTile(const Space &space, const Point &corner, const Part &part,
                  unsigned square) {
  Shader &shader = space.shader;
  unsigned side = lanes * square;
  ElementType type = sumType(space.kernel);
  Kind kind = kindOf(carrierOf(type));
  Epilogue epilogue(space, part, side, side);
  StagedFactor source(space, Row, type, side, depth, epilogue.sums(Row));
  StagedFactor weights(space, Column, type, side, depth, epilogue.sums(Column));
  constexpr unsigned rowsPerSlice = 2;
  constexpr unsigned sliceRows = rowsPerSlice * lanes;
  SharedWords shared(shader,
                     std::max(source.words() + weights.words(),
                              epilogue.sliceWords(sliceRows)),
                     wordsPerAccess);

  // Squares are interleaved, so neighbours read different banks.
  Value firstRow = shader.invocation() / lanes;
  Value firstColumn = shader.invocation() % lanes;
  std::vector<std::vector<Pointer>> sums(square);
  for (std::vector<Pointer> &row : sums)
    for (unsigned column = 0; column < square; ++column)
      row.push_back(shader.variable(shader.hide(shader.number(kind, 0))));

  auto multiply = [&](const SharedWords &sourceTile,
                      const SharedWords &weightsTile) {
    shader.loop(shader.i32(0), depth, wordsPerAccess, [&](const Value &step) {
      auto read = [&](const StagedFactor &stage, const SharedWords &tile,
                      const Value &first, unsigned number) {
        Value distance =
            stage.offsetOf(shader.i32(number * lanes), shader.i32(0));
        return unpack(tile.from(stage.offsetOf(first, step))
                          .read(distance, wordsPerAccess),
                      type, wordsPerAccess);
      };
      std::vector<Values> columns;
      columns.reserve(square);
      for (unsigned column = 0; column < square; ++column)
        columns.push_back(read(weights, weightsTile, firstColumn, column));
      for (unsigned row = 0; row < square; ++row) {
        Values factors = read(source, sourceTile, firstRow, row);
        for (unsigned column = 0; column < square; ++column) {
          Value sum = sums[row][column].load();
          for (unsigned index = 0; index < wordsPerAccess; ++index)
            sum = multiplyAdd(factors[index], columns[column][index], sum);
          sums[row][column].store(sum);
        }
      }
    });
  };
  Value depthTaken = walkDepth(space, corner, part, source, weights, depth,
                               /*lookahead=*/1, shared, multiply);

  epilogue.run(corner, shared, sliceRows, depthTaken, [&](unsigned slice) {
    for (unsigned row = 0; row < rowsPerSlice; ++row)
      for (unsigned column = 0; column < square; ++column)
        shared.writeScalar(epilogue.offsetOf(firstRow + row * lanes,
                                             firstColumn + column * lanes,
                                             sliceRows),
                           sums[slice * rowsPerSlice + row][column].load());
  });
}

} // namespace

Generators tiledGenerators(const Kernel &kernel) {
  return {[&kernel](Shader &shader) {
    Size results = extentOf(kernel, keptLoops(kernel));
    bool isLarge =
        results.isConstant() && results.constant() >= fewestResultsForLarge;
    unsigned square = isLarge ? largeSquare : smallSquare;
    unsigned side = lanes * square;
    shader.variant.name = variantName("tiled", {side, side});
    Space space = productSpace(shader, kernel);
    ProductTiling tiling{.invocations = lanes * lanes,
                         .rows = side,
                         .columns = side,
                         .leastDepth = leastDepth,
                         .groupsWanted = isLarge ? 0 : groupsWanted};
    launchProduct(space, tiling, [&](const Point &corner, const Part &part) {
      generateTile(space, corner, part, square);
    });
  }};
}

} // namespace postfuse::shader
