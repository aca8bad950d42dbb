#include "Canonicalize/Passes.h"

void postfuse::buildCanonicalizePipeline(mlir::OpPassManager &,
                                         const RewriteOptions &) {}

void postfuse::registerCanonicalizePasses() {}
