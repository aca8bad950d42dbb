#include "Compiler/Driver/Compiler.h"

#include "Compiler/Driver/CrashGuard.h"
#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Driver/Export.h"
#include "Compiler/Driver/Pipelines.h"
#include "Compiler/Driver/Read.h"
#include "Core/Plan/StepRuns.h"
#include "Core/Support/Error.h"
#include "Graph/Names.h"
#include "Import/Passes.h"
#include "Lower/Passes.h"
#include "ToSPIRV/Passes.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/BuryPointer.h"

using namespace mlir;

namespace postfuse {
namespace {

void announce(const Progress &progress, Phase phase) {
  if (progress)
    progress(phase);
}

/// Points the blobs that a source has only declared at their `resources`.
void fillBlobs(DialectResourceBlobManager &blobs, const Resources &resources) {
  for (const auto &[name, shared] : resources) {
    DialectResourceBlobManager::BlobEntry *entry = blobs.lookup(name);
    if (!entry)
      continue;
    if (entry->getBlob())
      fail("expected the data of the resource '", name,
           "' from the source or from the caller, got it from both");
    entry->setBlob(UnmanagedAsmResourceBlob::allocateInferAlign(
        ArrayRef(reinterpret_cast<const char *>(shared.bytes.data()),
                 shared.bytes.size())));
  }
}

/// Runs the passes that `build` adds. Throws Error with their diagnostics.
void runPasses(ModuleOp module, std::vector<Remark> &remarks,
               function_ref<void(PassManager &)> build) {
  runStage(*module.getContext(), remarks, [&] {
    PassManager passes(module.getContext());
    build(passes);
    return passes.run(module);
  });
}

/// The names in the attributes of a function's arguments or results, which are
/// null if none has any.
std::vector<std::string> namesIn(ArrayAttr dictionaries) {
  std::vector<std::string> names;
  if (!dictionaries)
    return names;
  for (auto attributes : dictionaries.getAsRange<DictionaryAttr>()) {
    auto name = attributes.getAs<StringAttr>(graph::nameAttrName);
    names.push_back(name ? name.str() : "");
  }
  return names;
}

/// Gives `precision` to each contraction of floats that has none of its own.
void permit(Precision precision, Plan &plan) {
  for (Step &step : plan.steps)
    if (auto &product = step.kernel.contraction;
        product && product->accumulator == ScalarType::F32 &&
        product->precision == Precision::Full)
      product->precision = precision;
}

} // namespace

const char *nameOf(Phase phase) {
  constexpr std::array names = {"read",  "import", "fuse",
                                "lower", "export", "spirv"};
  return names[static_cast<size_t>(phase)];
}

/// A context never frees an attribute, so it is replaced once it has read this
/// much. Even a short source leaves some behind, so each counts for a part, and
/// the cost of a new context is still shared among hundreds.
static constexpr size_t bytesPerContext = size_t{4} << 20;
static constexpr size_t sourcesPerContext = 256;

std::shared_ptr<MLIRContext> Compiler::contextFor(const Source &source) {
  if (!context) {
    DialectRegistry registry;
    registration(registry);
    context = std::make_shared<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
    // Exporters leave attributes and ops of their own in a file.
    context->allowUnregisteredDialects();
    context->printOpOnDiagnostic(false);
    bytesRead = 0;
  }
  bytesRead +=
      std::max(source.contents.size(), bytesPerContext / sourcesPerContext);
  return bytesRead < bytesPerContext ? context : std::exchange(context, {});
}

ImportedFunction Compiler::import(const Source &source, std::string_view entry,
                                  const Progress &progress, HostOps hostOps) {
  ImportedFunction imported{.context = contextFor(source),
                            .resources = source.resources};
  MLIRContext *context = imported.context.get();
  // Each source starts without resources, so that its own keep their names.
  imported.blobs = std::make_shared<DialectResourceBlobManager>();
  DenseResourceElementsHandle::getManagerInterface(context).setBlobManager(
      imported.blobs);

  auto runGuarded = [&](Phase phase, function_ref<void()> stage) {
    announce(progress, phase);
    try {
      guardAgainstCrashes(source.name, stage);
    } catch (const Crash &) {
      this->context.reset();
      // To destroy what MLIR left half built could crash again.
      std::ignore = imported.module.release();
      llvm::BuryPointer(new std::shared_ptr(imported.context));
      throw;
    }
  };
  runGuarded(Phase::Read, [&] {
    try {
      runStage(*context, imported.remarks, [&] {
        imported.module = parse(admitToBuffer(source), *context);
        return success(static_cast<bool>(imported.module));
      });
    } catch (const Error &error) {
      if (auto note = explainNewerBytecode(source.contents))
        fail(error.what(), "\nnote: ", *note);
      throw;
    }
    convertProgramFunctions(*imported.module);
    fillBlobs(*imported.blobs, imported.resources);
    imported.function = findEntry(*imported.module, entry);
    isolateEntry(imported.module, imported.function);
  });
  runGuarded(Phase::Import, [&] {
    runPasses(*imported.module, imported.remarks, [&](PassManager &passes) {
      buildImportPipeline(passes, {hostOps == HostOps::Refused});
    });
    // What was inlined need not be compiled again.
    isolateEntry(imported.module, imported.function);
    refuseForeignOps(*imported.module, imported.remarks);
  });
  return imported;
}

Module Compiler::compile(const ImportedFunction &imported,
                         const CompileOptions &options,
                         const Progress &progress) {
  func::FuncOp entry = imported.function;
  Module module{.remarks = imported.remarks,
                .argumentNames = namesIn(entry.getArgAttrsAttr()),
                .resultNames = namesIn(entry.getResAttrsAttr())};
  OwningOpRef<ModuleOp> lowered = imported.module.get().clone();

  announce(progress, Phase::Fuse);
  runPasses(*lowered, module.remarks,
            [&](PassManager &passes) { buildFusionPipeline(passes, options); });

  announce(progress, Phase::Lower);
  runPasses(*lowered, module.remarks, [&](PassManager &passes) {
    passes.addNestedPass<func::FuncOp>(
        createLowerPass({.foldConstants = options.foldConstants}));
  });

  announce(progress, Phase::Export);
  module.plan = exportPlan(lowered->lookupSymbol<func::FuncOp>(entry.getName()),
                           imported.resources);
  permit(options.precision, module.plan);
  llvm::append_range(module.remarks, remarkOnTiles(module.plan));
  if (options.deviceCode) {
    announce(progress, Phase::Spirv);
    runStage(*imported.context, module.remarks, [&] {
      addDeviceCode(module, *imported.context);
      return success();
    });
  }
  return module;
}

} // namespace postfuse
