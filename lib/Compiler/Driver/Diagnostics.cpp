#include "Compiler/Driver/Diagnostics.h"

#include "Core/Support/Error.h"
#include "Kernel/Build.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/Remarks.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace postfuse {
namespace {

/// An op that earlier versions of MLIR had.
struct RetiredOp {
  llvm::StringLiteral name;
  llvm::StringLiteral replacement;
};

constexpr auto retiredOps = std::to_array<RetiredOp>({
    {"linalg.matmul_transpose_a", "'linalg.matmul' with indexing_maps that "
                                  "read the first operand as (k, m)"},
    {"linalg.matmul_transpose_b", "'linalg.matmul' with indexing_maps that "
                                  "read the second operand as (n, k)"},
    {"linalg.batch_matmul_transpose_a",
     "'linalg.batch_matmul' with indexing_maps that read the first operand as "
     "(b, k, m)"},
    {"linalg.batch_matmul_transpose_b",
     "'linalg.batch_matmul' with indexing_maps that read the second operand as "
     "(b, n, k)"},
    {"linalg.matmul_unsigned",
     "'linalg.matmul' with cast = #linalg.type_fn<cast_unsigned>"},
    {"linalg.elemwise_unary", "'linalg.elementwise'"},
    {"linalg.elemwise_binary", "'linalg.elementwise'"},
    {"linalg.init_tensor", "'tensor.empty'"},
    {"linalg.pad_tensor", "'tensor.pad'"},
    {"linalg.tensor_collapse_shape", "'tensor.collapse_shape'"},
    {"linalg.tensor_expand_shape", "'tensor.expand_shape'"},
    {"tensor.pack", "'linalg.pack'"},
    {"tensor.unpack", "'linalg.unpack'"},
    {"arith.maxf", "'arith.maximumf'"},
    {"arith.minf", "'arith.minimumf'"},
    {"tosa.div", "'tosa.intdiv'"},
    {"tosa.int_div", "'tosa.intdiv'"},
    {"tosa.reduce_prod", "'tosa.reduce_product'"},
    {"tosa.fully_connected", "'tosa.matmul' followed by 'tosa.add'"},
    {"bufferization.to_memref", "'bufferization.to_buffer'"},
});

/// Dialects that front ends lower by themselves, and how.
struct ForeignDialects {
  llvm::StringLiteral names;
  llvm::StringLiteral advice;
};

constexpr auto foreignDialects = std::to_array<ForeignDialects>({
    {"stablehlo chlo mhlo vhlo",
     "lower StableHLO to linalg first, with iree-opt "
     "--iree-stablehlo-input-transformation-pipeline"},
    {"torch torch_c",
     "export with output_type=\"linalg-on-tensors\", or lower the file with "
     "torch-mlir-opt --torch-backend-to-linalg-on-tensors-backend-pipeline"},
    {"tm_tensor iree_linalg_ext",
     "only inclusive scans and scatters of this dialect are taken; have the "
     "front end decompose the op, or compile the model from PyTorch or ONNX, "
     "which postfuse reads directly"},
    {"tfl", "convert the model to TOSA first, with tosa-converter-for-tflite"},
    {"hal flow stream util",
     "this belongs to IREE's runtime; lower the model only as far as linalg, "
     "with torch-mlir-opt or iree-opt"},
});

void appendError(std::string &text, Diagnostic &diagnostic) {
  std::string message = diagnostic.str();
  text +=
      (text.empty() ? "" : "\n") + prefixOf(diagnostic.getLocation()) + message;
  // The parser's own note would list every dialect that there is.
  if (std::optional<std::string> note = explainForeignOp(message)) {
    text += "\nnote: " + *note;
    return;
  }
  for (Diagnostic &note : diagnostic.getNotes())
    text += '\n' + prefixOf(note.getLocation()) + "note: " + note.str();
  if (std::optional<std::string> note = explainRetiredOp(message))
    text += "\nnote: " + *note;
}

class RemarkCollector : public remark::detail::MLIRRemarkStreamerBase {
public:
  explicit RemarkCollector(std::vector<Remark> &remarks) : remarks(remarks) {}

  void streamOptimizationRemark(const remark::detail::Remark &found) override {
    std::string reason;
    for (const auto &argument : found.getArgs())
      reason += (reason.empty() ? "" : "; ") + argument.val;
    remarks.push_back(
        {.made = found.getRemarkType() == llvm::remarks::Type::Passed,
         .name = found.getRemarkName().str(),
         .location = kernel::formatLocation(found.getLocation()),
         .reason = std::move(reason)});
  }

private:
  std::vector<Remark> &remarks;
};

} // namespace

std::string prefixOf(Location location) {
  std::string text = kernel::formatLocation(location);
  return text.empty() ? text : text + ": ";
}

std::optional<std::string> explainRetiredOp(StringRef message) {
  for (const RetiredOp &op : retiredOps)
    if (message.contains(("'" + op.name + "'").str()))
      return ("in MLIR 22, '" + op.name + "' is replaced by " + op.replacement)
          .str();
  return std::nullopt;
}

std::optional<std::string> explainForeignOp(StringRef message) {
  for (const auto &[names, advice] : foreignDialects)
    for (StringRef name : llvm::split(names, ' '))
      if (message.contains(("'" + name + ".").str()) ||
          message.contains(("'" + name + "'").str()))
        return advice.str();
  return std::nullopt;
}

void refuseForeignOps(Operation *root, std::span<const Remark> remarks) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    std::string name = ("'" + op->getName().getStringRef() + "'").str();
    std::optional<std::string> advice =
        op->isRegistered() ? std::nullopt : explainForeignOp(name);
    if (!advice)
      return;
    std::string reason;
    for (const Remark &remark : remarks)
      if (remark.name == "import" &&
          remark.location == kernel::formatLocation(op->getLoc()))
        reason = "\nnote: " + remark.reason;
    fail(prefixOf(op->getLoc()), "postfuse does not take ", name, reason,
         "\nnote: ", *advice);
  });
}

std::optional<std::string> explainNewerBytecode(StringRef file) {
  // A byte for the version lies between the magic and the producer's name.
  if (!file.consume_front("ML\xEFR") || file.empty())
    return std::nullopt;
  StringRef producer = file.drop_front().split('\0').first;
  unsigned major = 0;
  if (!producer.consume_front("MLIR") || producer.consumeInteger(10, major) ||
      major <= LLVM_VERSION_MAJOR)
    return std::nullopt;
  return llvm::formatv("this bytecode is from MLIR {0}, and postfuse has MLIR "
                       "{1}; save the module as text, which changes less",
                       major, LLVM_VERSION_MAJOR)
      .str();
}

void runStage(MLIRContext &context, std::vector<Remark> &remarks,
              llvm::function_ref<LogicalResult()> stage) {
  std::string errors;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      appendError(errors, diagnostic);
  });
  llvm::scope_exit stopCollecting([&] { context.setRemarkEngine(nullptr); });
  LogicalResult collecting = remark::enableOptimizationRemarks(
      context, std::make_unique<RemarkCollector>(remarks),
      std::make_unique<remark::RemarkEmittingPolicyAll>(),
      {.passed = "postfuse", .missed = "postfuse"});
  if (failed(collecting) || failed(stage()))
    fail(errors.empty() ? "MLIR failed and gave no reason" : errors);
}

} // namespace postfuse
