#include "Compiler/Compiler.h"

#include "Compiler/Diagnostics.h"
#include "Compiler/Export.h"
#include "Compiler/Pipelines.h"
#include "Compiler/Read.h"
#include "Import/Passes.h"
#include "Lower/Passes.h"
#include "ToSPIRV/Passes.h"

using namespace mlir;

namespace postfuse {

/// A context never frees an attribute, so it is replaced once it has read this
/// much. That is thousands of layers, which share the cost of a new one.
static constexpr size_t bytesPerContext = size_t{4} << 20;

std::shared_ptr<MLIRContext> Compiler::contextFor(const Source &source) {
  if (!context) {
    DialectRegistry registry;
    registerDialects(registry);
    context = std::make_shared<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
    // Exporters leave attributes and ops of their own in a file.
    context->allowUnregisteredDialects();
    context->printOpOnDiagnostic(false);
    bytesRead = 0;
  }
  bytesRead += source.contents.size();
  return bytesRead < bytesPerContext ? context : std::exchange(context, {});
}

ImportedFunction Compiler::import(const Source &source,
                                  std::string_view entry) {
  ImportedFunction imported{contextFor(source)};
  runStage(*imported.context, imported.remarks, [&] {
    imported.module = parse(source, *imported.context);
    if (!imported.module)
      return failure();
    imported.function = findEntry(*imported.module, entry);
    isolateEntry(imported.module, imported.function);
    PassManager passes(imported.context.get());
    buildImportPipeline(passes);
    return passes.run(*imported.module);
  });
  // What was inlined need not be compiled again.
  isolateEntry(imported.module, imported.function);
  return imported;
}

Module Compiler::compile(const ImportedFunction &imported,
                         const CompileOptions &options) {
  Module module{.remarks = imported.remarks};
  OwningOpRef<ModuleOp> lowered = imported.module.get().clone();
  runStage(*imported.context, module.remarks, [&] {
    PassManager passes(imported.context.get());
    buildFusionPipeline(passes, options);
    passes.addNestedPass<func::FuncOp>(
        createLowerPass({.foldConstants = options.foldConstants}));
    return passes.run(*lowered);
  });
  module.plan = exportPlan(lowered->lookupSymbol<func::FuncOp>(
      SymbolTable::getSymbolName(imported.function)));
  if (options.deviceCode)
    addDeviceCode(module, *imported.context);
  return module;
}

} // namespace postfuse
