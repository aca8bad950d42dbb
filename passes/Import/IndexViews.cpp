#include "Import/IndexViews.h"

#include "Import/Indexing.h"
#include "Import/LinearIndex.h"

using namespace mlir;

namespace postfuse::importer {

/// The axes along which `piece` moves.
static Integers movingAxesOf(const LinearPiece &piece) {
  return llvm::filter_to_vector(
      llvm::seq(std::ssize(piece.steps)),
      [&](int64_t axis) { return piece.steps[axis] != 0; });
}

static Value countAlong(GraphBuilder &builder, const LinearPiece &piece,
                        int64_t axis) {
  return builder.counter(
      getAsIndexOpFoldResult(builder.getContext(), piece.sizes), axis);
}

static Value takePart(GraphBuilder &builder, Value tensor, int64_t axis,
                      int64_t offset, int64_t step, int64_t size) {
  Window window = Window::covering(builder, builder.extents.of(tensor));
  window.offsets[axis] = builder.extents.constant(offset);
  window.steps[axis] = builder.extents.constant(step);
  window.sizes[axis] = builder.extents.constant(size);
  return readWindow(builder, tensor, window);
}

/// The piece of `index`, if all its elements lie on `axis` of `data`.
static std::optional<LinearPiece> findPieceWithin(Value data, int64_t axis,
                                                  Value index) {
  if (findCountedAxis(index) || tensorTypeOf(data).isDynamicDim(axis))
    return std::nullopt;
  std::optional<LinearPiece> piece = findLinearPiece(index);
  if (piece && piece->least >= 0 &&
      piece->most < tensorTypeOf(data).getDimSize(axis))
    return piece;
  return std::nullopt;
}

/// x[a + b * i]         -> slice(x)[i]
/// x[a + b * i + c * j] -> window(slice(x))[i, j]
static void takeView(GraphBuilder &builder, Value &data, Values &indices,
                     int64_t axis) {
  std::optional<LinearPiece> piece = findPieceWithin(data, axis, indices[axis]);
  if (!piece ||
      ArrayRef(piece->sizes) != tensorTypeOf(indices[axis]).getShape())
    return;
  const auto &[offsets, sizes, steps, first, least, most] = *piece;
  Integers moving = movingAxesOf(*piece);
  if (moving.size() == 1) {
    data = takePart(builder, data, axis, first, steps[moving[0]],
                    sizes[moving[0]]);
    indices[axis] = countAlong(builder, *piece, moving[0]);
  } else if (moving.size() == 2 && first == least &&
             rankOf(data) < graph::maxTensorRank) {
    graph::WindowAxis window{.size = sizes[moving[1]],
                             .stride = steps[moving[0]],
                             .dilation = steps[moving[1]]};
    data = builder.make<graph::WindowOp>(
        takePart(builder, data, axis, first, 1, most - first + 1), axis,
        ArrayRef(window));
    indices[axis] = countAlong(builder, *piece, moving[0]);
    indices.insert(indices.begin() + axis + 1,
                   countAlong(builder, *piece, moving[1]));
  }
}

/// x[.., f(i)] -> concat(x[.., f(border)], slice(x)[.., i], x[.., f(border)])
///
/// Gives null unless the last index is linear but for narrow borders, and is
/// the only one that moves along the last axis of the result.
static Value readWithBorders(GraphBuilder &builder, Value data, Values indices,
                             StringRef reader) {
  /// Below these, one gather costs less than the kernels of three parts.
  constexpr int64_t shortestRun = 16;
  constexpr int64_t runsPerBorder = 2;

  Value index = indices.back();
  int64_t last = rankOf(index) - 1;
  std::optional<LinearPiece> piece =
      findPieceWithin(data, rankOf(data) - 1, index);
  if (!piece || movingAxesOf(*piece) != Integers{last} ||
      llvm::any_of(llvm::drop_end(indices), [](Value other) {
        return rankOf(other) > 0 && tensorTypeOf(other).getShape().back() != 1;
      }))
    return {};
  int64_t extent = tensorTypeOf(index).getNumElements();
  int64_t begin = piece->offsets[last];
  int64_t run = piece->sizes[last];
  if (extent != tensorTypeOf(index).getDimSize(last) || run == extent ||
      run < shortestRun || run < runsPerBorder * (extent - run))
    return {};

  Values parts;
  auto gatherBorder = [&](int64_t offset, int64_t size) {
    if (size == 0)
      return;
    indices.back() = takePart(builder, index, last, offset, 1, size);
    parts.push_back(readAt(builder, data, indices, reader));
  };
  gatherBorder(0, begin);
  indices.back() = countAlong(builder, *piece, last);
  parts.push_back(readAt(builder,
                         takePart(builder, data, rankOf(data) - 1, piece->first,
                                  piece->steps[last], run),
                         indices, reader));
  gatherBorder(begin + run, extent - begin - run);

  // A part need not have an axis along which its indices only repeat.
  Shape shape(rankOf(parts.front()), builder.extents.constant(1));
  for (Value part : parts)
    for (auto [whole, own] : llvm::zip_equal(shape, builder.extents.of(part)))
      whole = isOneInteger(whole) ? own : whole;
  for (Value &part : parts) {
    shape.back() = builder.extents.of(part).back();
    part = builder.broadcast(part, shape);
  }
  return builder.concat(parts, std::ssize(shape) - 1);
}

Value readThroughViews(GraphBuilder &builder, Value data, Values indices,
                       StringRef reader) {
  // A window adds an axis, so the later ones come first.
  for (int64_t axis : llvm::reverse(llvm::seq(rankOf(data))))
    takeView(builder, data, indices, axis);
  if (!indices.empty())
    if (Value joined = readWithBorders(builder, data, indices, reader))
      return joined;
  return readAt(builder, data, indices, reader);
}

} // namespace postfuse::importer
