#include "Compiler/Driver/InputDialects.h"

#include "Analysis/RangeInterface.h"
#include "Compiler/Driver/FrontendDialects.h"
#include "Graph/Ops.h"
#include "Kernel/Build.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

// Upstream's external models and extensions serve passes that we do not run:
// the import reads ops directly, and inlines calls by itself.
void postfuse::registerInputDialects(DialectRegistry &registry) {
  registry.insert<graph::GraphDialect, spirv::SPIRVDialect>();
  registerRangeInterface(registry);
  kernel::insertDependentDialects(registry);

  // What the import reads.
  registry.insert<affine::AffineDialect, arith::ArithDialect, func::FuncDialect,
                  linalg::LinalgDialect, math::MathDialect,
                  tensor::TensorDialect, tosa::TosaDialect>();
  registerFrontendDialects(registry);

  // What a harness around the entry uses, and what is worth refusing by name.
  registry.insert<bufferization::BufferizationDialect, cf::ControlFlowDialect,
                  complex::ComplexDialect, DLTIDialect, index::IndexDialect,
                  memref::MemRefDialect, ml_program::MLProgramDialect,
                  quant::QuantDialect, scf::SCFDialect,
                  sparse_tensor::SparseTensorDialect, ub::UBDialect,
                  vector::VectorDialect>();
}
