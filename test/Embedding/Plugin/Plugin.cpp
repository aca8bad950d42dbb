// A dialect and a pass of a third party, for postfuse-opt to load.

#include <postfuse/Graph/Ops.h>

#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;
using namespace postfuse::graph;

namespace {

struct VendorDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(VendorDialect)

  explicit VendorDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<VendorDialect>()) {
    allowUnknownOperations();
  }

  static StringRef getDialectNamespace() { return "vendor"; }
};

/// eltwise relu %x  ->  eltwise clip %x alpha 0 beta 6
struct CapRelus : PassWrapper<CapRelus, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CapRelus)

  StringRef getArgument() const override { return "vendor-cap-relus"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<GraphDialect>();
  }

  void runOnOperation() override {
    getOperation()->walk([](EltwiseOp op) {
      if (op.getAlgorithm() != Algorithm::Relu)
        return;
      IRRewriter rewriter(op);
      rewriter.replaceOpWithNewOp<EltwiseOp>(op, Algorithm::Clip, op.getInput(),
                                             0.0f, 6.0f);
    });
  }
};

} // namespace

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "vendor", "1",
          [](DialectRegistry *registry) {
            registry->insert<VendorDialect, GraphDialect>();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "vendor", "1",
          [] { PassRegistration<CapRelus>(); }};
}
