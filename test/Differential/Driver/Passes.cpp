#include "Case.h"

#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Driver/Pipelines.h"
#include "Compiler/Reference/Interpreter.h"
#include "Core/Support/Error.h"
#include "Import/Passes.h"

#include "mlir/Pass/PassInstrumentation.h"

using namespace mlir;

namespace postfuse::differential {
namespace {

/// Keeps in `fault` the first pass after which the reference gives other
/// results. An exception must not unwind through MLIR.
class CheckAfterEachPass : public PassInstrumentation {
public:
  CheckAfterEachPass(const Case &test, ModuleOp module, std::string &fault)
      : test(test), module(module), checked(module), fault(fault) {}

  void runAfterPass(Pass *pass, Operation *) final {
    OperationFingerPrint current(module);
    if (!fault.empty() || std::exchange(checked, current) == current)
      return;
    try {
      test.check(reference::interpret(entryOf(module), test.arguments));
    } catch (const Error &error) {
      fault = "after --" + pass->getArgument().str() + ", " + error.what();
    }
  }

private:
  const Case &test;
  ModuleOp module;
  OperationFingerPrint checked;
  std::string &fault;
};

} // namespace

void checkPasses(Case &test) {
  OwningOpRef<ModuleOp> module = test.clone();
  std::string fault;
  std::vector<Remark> remarks;
  runStage(*module->getContext(), remarks, [&] {
    PassManager passes(module->getContext());
    buildImportPipeline(passes);
    buildFusionPipeline(passes, test.options);
    passes.addInstrumentation(
        std::make_unique<CheckAfterEachPass>(test, *module, fault));
    return passes.run(*module);
  });
  for (const Remark &remark : remarks)
    test.events.insert(remark.name + (remark.made ? " made" : " declined"));
  if (!fault.empty())
    fail(fault);
}

} // namespace postfuse::differential
