#include "ToLinalg/Runner/Route.h"

#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Driver/Pipelines.h"
#include "Compiler/Host/Engine.h"
#include "Core/Index/Padding.h"
#include "Core/Support/Error.h"
#include "Graph/Tensors.h"
#include "Support/Elements.h"
#include "Support/Physical.h"
#include "ToLinalg/Layouts.h"
#include "ToLinalg/Passes.h"

#include "mlir/Pass/PassManager.h"

#include <cstring>

using namespace mlir;

namespace postfuse::testing {
namespace {

using Extents = std::vector<int64_t>;

/// How a value in a signature is passed after lowering.
struct Passing {
  explicit Passing(Type passed)
      : type(isa<RankedTensorType>(passed) ? cast<RankedTensorType>(passed)
                                           : RankedTensorType::get({}, passed)),
        element(graph::findElementType(type).value()),
        item(bitWidth(element) == 4 ? ElementType::U8 : element),
        layout(graph::layoutOf(type)) {
    for (unsigned axis = 0; axis < type.getRank(); ++axis)
      if (type.isDynamicDim(axis) && structured::hidesExtent(layout, axis))
        hiddenAxes.push_back(axis);
  }

  Extents physicalShape(const Extents &shape) const {
    if (layout.isRowMajor())
      return shape;
    return structured::physicalType(RankedTensorType::get(shape,
                                                          type.getElementType(),
                                                          type.getEncoding()))
        .getShape();
  }

  /// The physical array, with `filler` wherever there is no element.
  Array layOut(Array logical, std::byte filler) const {
    logical.type = item;
    Array physical = tools::makeArray(item, physicalShape(logical.shape));
    llvm::fill(physical.data, filler);
    tools::scatter(logical, layout, physical.data.data());
    return physical;
  }

  /// LLVM keeps a narrow integer in the low bits of a byte, and takes the rest
  /// to be zeros.
  void clearHighBits(Array &array) const {
    if (unsigned width = type.getElementTypeBitWidth(); width < CHAR_BIT)
      for (std::byte &byte : array.data)
        byte &= std::byte((1U << width) - 1);
  }

  void appendArgument(std::vector<Array> &parts, const Array &logical) const {
    clearHighBits(parts.emplace_back(layOut(logical, ~std::byte())));
    for (unsigned axis : hiddenAxes)
      std::memcpy(parts.emplace_back(tools::makeArray(ElementType::S64, {}))
                      .data.data(),
                  &logical.shape[axis], sizeof(int64_t));
  }

  void appendResult(std::vector<Array> &parts) const {
    parts.push_back({item, physicalShape(Extents(type.getRank(), 1))});
    parts.insert(parts.end(), hiddenAxes.size(), {ElementType::S64});
  }

  /// The logical result in the first of `parts`, which loses them.
  Array takeResult(MutableArrayRef<Array> &parts) const {
    Array &physical = parts.consume_front();
    clearHighBits(physical);
    Extents shape =
        layout.isRowMajor() ? physical.shape : type.getShape().vec();
    for (unsigned axis : hiddenAxes)
      std::memcpy(&shape[axis], parts.consume_front().data.data(),
                  sizeof(int64_t));
    for (auto [axis, extent] : llvm::enumerate(shape))
      if (ShapedType::isDynamic(extent))
        extent = physical.shape[structured::physicalAxis(layout, axis)];
    if (physical.shape != physicalShape(shape))
      fail("a result does not have the shape of its layout");

    Array logical = tools::gather(item, shape, layout, physical.data.data());
    if (layOut(logical, std::byte()).data != physical.data)
      fail("the padding of a result is not zero");
    logical.type = element;
    if (item != element)
      for (std::byte &byte : logical.data)
        byte = tools::widenNibble(byte, element);
    return logical;
  }

  RankedTensorType type;
  ElementType element;
  /// What an element is in memory, where one of 4 bits takes a byte.
  ElementType item;
  Layout layout;
  SmallVector<unsigned> hiddenAxes;
};

} // namespace

LinalgRoute::LinalgRoute(const ImportedFunction &imported,
                         const std::optional<CompileOptions> &fusion)
    : entry(imported.function), module(imported.module.get().clone()) {
  std::vector<Remark> remarks;
  runStage(*imported.context, remarks, [&] {
    PassManager passes(imported.context.get());
    if (fusion)
      buildFusionPipeline(passes, *fusion);
    passes.addPass(createToLinalgPass());
    return passes.run(*module);
  });
}

std::vector<Array> LinalgRoute::run(std::span<const Array> arguments,
                                    llvm::CodeGenOptLevel level) && {
  std::vector<Array> inputs;
  for (auto [type, array] :
       llvm::zip_equal(entry.getArgumentTypes(), arguments))
    Passing(type).appendArgument(inputs, array);
  std::vector<Array> outputs;
  for (Type type : entry.getResultTypes())
    Passing(type).appendResult(outputs);
  host::Engine(module->lookupSymbol<func::FuncOp>(entry.getName()), {}, level)
      .invoke(inputs, outputs);

  std::vector<Array> results;
  MutableArrayRef<Array> parts = outputs;
  for (Type type : entry.getResultTypes())
    results.push_back(Passing(type).takeResult(parts));
  return results;
}

} // namespace postfuse::testing
