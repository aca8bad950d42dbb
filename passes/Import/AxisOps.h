// The upstream ops that become a scatter or a scan.

#ifndef POSTFUSE_IMPORT_AXISOPS_H
#define POSTFUSE_IMPORT_AXISOPS_H

#include "Import/GraphBuilder.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace postfuse::importer {

/// `tosa.scatter`, given its operands.
mlir::Value translateTosaScatter(GraphBuilder &builder, mlir::Value data,
                                 mlir::Value indices, mlir::Value updates);
mlir::Value translateScatter(GraphBuilder &builder, mlir::tensor::ScatterOp op);
/// Whether `op` is of torch-mlir's `tm_tensor` or of IREE's `iree_linalg_ext`,
/// which hold what linalg cannot say.
bool isLinalgExtension(mlir::Operation *op);
/// Their scan and their scatter.
Values translateLinalgExtension(GraphBuilder &builder, mlir::Operation *op);

} // namespace postfuse::importer

#endif // POSTFUSE_IMPORT_AXISOPS_H
