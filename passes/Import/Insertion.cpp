// tensor.insert_slice and tensor.insert. Exporters spell a concatenation as a
// run of insertions, so a run is translated as a whole, at its last op.

#include "Import/IndexArithmetic.h"
#include "Import/Indexing.h"
#include "Import/Translations.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;

namespace postfuse::importer {
namespace {

struct Insertion {
  Value part;
  Window window;
};

/// A part that fills all axes but one, and where it begins and ends on that.
struct Layer {
  Value part;
  int64_t begin;
  int64_t end;
};

} // namespace

/// Whether `op` is in a loop that may change its `offsets`.
static bool movesInLoop(Operation *op, ArrayRef<Extent> offsets) {
  return !getConstantIntValues(offsets) &&
         op->getParentOfType<LoopLikeOpInterface>();
}

static bool mayBeInRun(tensor::InsertSliceOp op) {
  return op && !movesInLoop(op, op.getMixedOffsets()) &&
         llvm::all_of(op.getMixedStrides(), isOneInteger);
}

bool continuesRun(Operation *op) {
  if (!mayBeInRun(dyn_cast_if_present<tensor::InsertSliceOp>(op)) ||
      !op->hasOneUse())
    return false;
  auto next = dyn_cast<tensor::InsertSliceOp>(*op->user_begin());
  return mayBeInRun(next) && next.getDest() == op->getResult(0) &&
         next->getBlock() == op->getBlock();
}

/// Whether `window` is dense, and fills all axes of `shape` but `axis`.
static bool isLayer(const Window &window, ArrayRef<Extent> shape, size_t axis) {
  return llvm::all_of(window.steps, isOneInteger) &&
         llvm::all_of(llvm::seq(shape.size()), [&](size_t other) {
           return other == axis ||
                  isEqualConstantIntOrValue(window.sizes[other], shape[other]);
         });
}

/// Whether the parts of `run` follow each other along `axis` and fill `shape`,
/// whatever their extents are.
static bool fillsInOrder(ArrayRef<Insertion> run, ArrayRef<Extent> shape,
                         size_t axis) {
  Shape end;
  for (const auto &[part, window] : run) {
    if (!isLayer(window, shape, axis) || !isSumOf(window.offsets[axis], end))
      return false;
    end = {window.offsets[axis], window.sizes[axis]};
  }
  return isSumOf(shape[axis], end);
}

/// `run` in the order of `axis`, if its parts are layers along it that do not
/// overlap.
static std::optional<SmallVector<Layer>>
matchLayers(ArrayRef<Insertion> run, ArrayRef<Extent> shape, size_t axis) {
  SmallVector<Layer> layers;
  for (const auto &[part, window] : run) {
    std::optional<int64_t> begin = getConstantIntValue(window.offsets[axis]);
    std::optional<int64_t> size = getConstantIntValue(window.sizes[axis]);
    if (!begin || !size || !isLayer(window, shape, axis))
      return std::nullopt;
    layers.push_back({part, *begin, *begin + *size});
  }
  llvm::sort(layers, [](const Layer &lhs, const Layer &rhs) {
    return std::pair(lhs.begin, lhs.end) < std::pair(rhs.begin, rhs.end);
  });
  for (auto [layer, next] : llvm::zip(layers, llvm::drop_begin(layers)))
    if (layer.end > next.begin)
      return std::nullopt;
  return layers;
}

// insert(b, insert(a, whole)) -> concat(a, slice(whole), b, slice(whole))
static Value joinLayers(GraphBuilder &builder, ArrayRef<Layer> layers,
                        Value whole, int64_t axis) {
  Extents &extents = builder.extents;
  Window gap = Window::covering(builder, extents.of(whole));
  Values parts;
  auto fillUpTo = [&](Extent end) {
    gap.sizes[axis] = extents.subtract(end, gap.offsets[axis]);
    if (!isZeroInteger(gap.sizes[axis]))
      parts.push_back(readWindow(builder, whole, gap));
  };
  for (const Layer &layer : layers) {
    fillUpTo(extents.constant(layer.begin));
    parts.push_back(layer.part);
    gap.offsets[axis] = extents.constant(layer.end);
  }
  fillUpTo(extents.of(whole, axis));
  return builder.concat(parts, axis);
}

static Value insertAll(GraphBuilder &builder, ArrayRef<Insertion> run,
                       Value whole);

/// If the parts of `run` are as large as `whole` together, and lie in bands
/// across `axis` that do not overlap, gives a layer for each band.
static std::optional<SmallVector<Layer>> joinBands(GraphBuilder &builder,
                                                   ArrayRef<Insertion> run,
                                                   Value whole, int64_t axis) {
  Extents &extents = builder.extents;
  Extent filled = extents.constant(0);
  std::map<std::pair<int64_t, int64_t>, SmallVector<Insertion>> bands;
  for (const auto &[part, window] : run) {
    std::optional<int64_t> begin = getConstantIntValue(window.offsets[axis]);
    std::optional<int64_t> size = getConstantIntValue(window.sizes[axis]);
    if (!begin || !size || !llvm::all_of(window.steps, isOneInteger))
      return std::nullopt;
    filled = extents.add(filled, extents.product(window.sizes));
    auto &band = bands[{*begin, *begin + *size}];
    band.push_back({part, window});
    band.back().window.offsets[axis] = extents.constant(0);
  }
  auto overlap = [](const auto &band, const auto &next) {
    return band.first.second > next.first.first;
  };
  if (bands.size() < 2 ||
      std::ranges::adjacent_find(bands, overlap) != bands.end() ||
      !extents.algebra.areEqual(filled, extents.product(extents.of(whole))))
    return std::nullopt;

  SmallVector<Layer> layers;
  Window place = Window::covering(builder, extents.of(whole));
  for (const auto &[bounds, band] : bands) {
    place.offsets[axis] = extents.constant(bounds.first);
    place.sizes[axis] = extents.constant(bounds.second - bounds.first);
    layers.push_back(
        {insertAll(builder, band, readWindow(builder, whole, place)),
         bounds.first, bounds.second});
  }
  return layers;
}

static Value insertAll(GraphBuilder &builder, ArrayRef<Insertion> run,
                       Value whole) {
  bool isPadding = run.size() == 1 && graph::findSplat(whole);
  Shape shape = builder.extents.of(whole);
  for (int64_t axis = 0; axis < rankOf(whole) && !isPadding; ++axis) {
    if (auto layers = matchLayers(run, shape, axis))
      return joinLayers(builder, *layers, whole, axis);
    if (fillsInOrder(run, shape, axis))
      return builder.concat(
          llvm::map_to_vector(run, std::mem_fn(&Insertion::part)), axis);
  }
  // A grid of parts is a concatenation of concatenations.
  for (int64_t axis = 0; axis < rankOf(whole) && run.size() > 1; ++axis)
    if (auto layers = joinBands(builder, run, whole, axis))
      return joinLayers(builder, *layers, whole, axis);
  for (const auto &[part, window] : run)
    whole = writeWindow(builder, part, whole, window);
  return whole;
}

/// A kernel would write the whole tensor in each iteration, where the host
/// writes only the part.
static void requireNoMovementInLoop(Operation *op, ArrayRef<Extent> offsets) {
  if (movesInLoop(op, offsets))
    fail("a loop updates its tensor in place, at offsets that vary");
}

Value translateInsertSlice(GraphBuilder &builder, Operation *last) {
  SmallVector<Insertion, 1> run;
  Value whole = last->getResult(0);
  do {
    auto op = whole.getDefiningOp<tensor::InsertSliceOp>();
    Window window{op.getMixedOffsets(), op.getMixedStrides(),
                  op.getMixedSizes()};
    requireNoMovementInLoop(op, window.offsets);
    Value part = readOperand(builder, op.getSource());
    run.push_back({builder.reshape(part, window.sizes), window});
    whole = op.getDest();
  } while (continuesRun(whole.getDefiningOp()));
  std::ranges::reverse(run);
  return insertAll(builder, run, readOperand(builder, whole));
}

Value translateInsert(GraphBuilder &builder, Operation *op) {
  auto insert = cast<tensor::InsertOp>(op);
  Window window = Window::covering(
      builder, Shape(insert.getIndices().size(), builder.extents.constant(1)));
  window.offsets = getAsOpFoldResult(insert.getIndices());
  requireNoMovementInLoop(op, window.offsets);
  Value element =
      builder.reshape(readOperand(builder, insert.getScalar()), window.sizes);
  return writeWindow(builder, element, readOperand(builder, insert.getDest()),
                     window);
}

} // namespace postfuse::importer
