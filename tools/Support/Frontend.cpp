#include "Support/Frontend.h"

#include "Compiler/Driver/Compiler.h"
#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Reference/Interpreter.h"
#include "Core/Plan/TargetKinds.h"
#include "Core/Support/Error.h"
#include "Graph/Ops.h"
#include "Graph/Tensors.h"
#include "Support/Inputs.h"
#include "Support/Measure.h"
#include "ToRuntimeCalls/Classify.h"

using namespace mlir;

namespace postfuse::tools {
namespace {

/// A buffer of `type`, with no shape yet.
Buffer bufferFor(Type type, Buffer::Role role) {
  std::optional<ElementType> element =
      type.isIndex() ? ElementType::S64 : graph::findElementType(type);
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!element || (!tensor && isa<ShapedType>(type))) {
    std::string name;
    llvm::raw_string_ostream(name) << type;
    fail("expected ranked tensors of supported types in the signature, got ",
         name);
  }
  return {.role = role,
          .type = *element,
          .signless =
              (tensor ? tensor.getElementType() : type).isSignlessInteger(),
          .layout = tensor ? graph::layoutOf(tensor) : Layout()};
}

/// A plan that says only what the arguments of `function` are, and the element
/// types of its results.
Plan signatureOf(func::FuncOp function) {
  Plan plan = {.name = function.getName().str()};
  for (Type type : function.getArgumentTypes()) {
    Buffer buffer = bufferFor(type, Buffer::Role::Argument);
    unsigned argument = plan.arguments.size();
    auto tensor = dyn_cast<RankedTensorType>(type);
    for (unsigned axis = 0; tensor && axis < tensor.getRank(); ++axis) {
      if (!tensor.isDynamicDim(axis)) {
        buffer.shape.emplace_back(tensor.getDimSize(axis));
        continue;
      }
      buffer.shape.push_back(Size::symbol(plan.symbols.size()));
      plan.symbols.emplace_back(ArgumentExtent{argument, axis});
    }
    // The interpreter sees no padding, so blocks do not matter to it.
    if (buffer.layout.strides.empty())
      buffer.layout = {};
    buffer.footprint = buffer.layout.footprint(buffer.shape);
    plan.arguments.push_back(plan.buffers.size());
    plan.buffers.push_back(std::move(buffer));
  }
  for (Type type : function.getResultTypes()) {
    plan.results.push_back(plan.buffers.size());
    plan.buffers.push_back(bufferFor(type, Buffer::Role::Result));
  }
  return plan;
}

} // namespace

std::string printOps(const ImportedFunction &imported) {
  constexpr int mostPrintedElements = 8;
  std::string text;
  llvm::raw_string_ostream stream(text);
  imported.function->print(stream,
                           OpPrintingFlags()
                               .elideLargeElementsAttrs(mostPrintedElements)
                               .useLocalScope());
  return text;
}

bool takesIndices(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isa<graph::CheckOp, graph::OffsetOpInterface>(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static ImportedFile importFor(HostOps hostOps, const Source &source,
                              const CommandLine &line) {
  Stopwatch stopwatch;
  auto entry = std::make_shared<ImportedFunction>(
      Compiler().import(source, line.compile.entry, {}, hostOps));
  return {std::move(entry), stopwatch.seconds()};
}

ImportedFile importText(std::string_view text, std::string_view name,
                        const CommandLine &line) {
  return importFor(HostOps::Allowed, {text, name}, line);
}

ImportedFile importFile(const CommandLine &line) {
  Input file(line.file);
  return importText(file.text(), file.name, line);
}

Subject compile(const ImportedFile &file, const CommandLine &line) {
  CompileOptions options = line.compile;
  options.deviceCode =
      line.target != "reference" && needsDeviceCode(line.target);
  std::shared_ptr<const ImportedFunction> imported = file.entry;
  Stopwatch stopwatch;
  Subject subject;
  subject.module = std::make_shared<Module>(
      line.target == "reference"
          ? Module{signatureOf(imported->function), imported->remarks}
          : Compiler::compile(*imported, options));
  subject.seconds = file.seconds + stopwatch.seconds();

  subject.takesIndices = takesIndices(imported->function);
  if (line.explain)
    subject.ops = printOps(*imported);
  subject.isChecked = line.check;
  std::optional<reference::ErrorModel> errorModel;
  if (line.check)
    errorModel = {options.fastMath, options.precision};
  if (line.check || line.target == "reference")
    subject.reference = [imported,
                         errorModel](std::span<const Array> arguments) {
      return reference::interpret(imported->function, arguments, errorModel);
    };
  return subject;
}

Subject compileFile(const CommandLine &line) {
  Input input(line.file);
  ImportedFile file =
      importFor(HostOps::Refused, {input.text(), input.name}, line);
  func::FuncOp entry = file.entry->function;
  std::string list;
  for (Operation *op : calls::findHostOps(entry))
    list +=
        "\n  " + prefixOf(op->getLoc()) + op->getName().getStringRef().str();
  if (!list.empty())
    fail("postfuse does not run these ops of @", entry.getName().str(), ":",
         list,
         "\nnote: a module holds only kernels; postfuse-run and postfuse-opt "
         "--postfuse-to-llvm take programs with host ops");
  return compile(file, line);
}

} // namespace postfuse::tools
