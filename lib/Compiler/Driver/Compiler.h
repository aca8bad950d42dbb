#ifndef POSTFUSE_COMPILER_DRIVER_COMPILER_H
#define POSTFUSE_COMPILER_DRIVER_COMPILER_H

#include "Compiler/Driver/Options.h"
#include "Compiler/Driver/Resources.h"
#include "Core/Plan/Module.h"
#include "postfuse/Registration.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir {
class DialectResourceBlobManager;
} // namespace mlir

namespace postfuse {

/// MLIR text or bytecode, and what to call it in locations.
struct Source {
  std::string_view contents;
  std::string_view name = "<source>";
  /// The data of the resources that `contents` names but does not hold.
  Resources resources = {};
};

/// The parts of a compilation, in order.
enum class Phase : uint8_t { Read, Import, Fuse, Lower, Export, Spirv };
const char *nameOf(Phase phase);

/// Is told when each phase starts, and may throw to stop the compilation.
using Progress = std::function<void(Phase)>;

/// An entry function in the graph dialect, before any rewrite or fusion. It
/// needs neither its source nor its Compiler to stay alive.
struct ImportedFunction {
  std::shared_ptr<mlir::MLIRContext> context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
  std::vector<Remark> remarks;
  Resources resources;
  /// What the resource constants of `module` point into.
  std::shared_ptr<mlir::DialectResourceBlobManager> blobs;
};

/// Whether a host is there to run the ops that no module can.
enum class HostOps : uint8_t { Allowed, Refused };

/// Turns MLIR into modules. Each call throws Error with all its diagnostics.
/// Keep a Compiler for many calls: the first loads dialects, which takes longer
/// than compiling a layer. One thread at a time may use it and what it imports.
class Compiler {
public:
  /// Adds the dialects that a source may use.
  using Registration = void (*)(mlir::DialectRegistry &);

  Compiler() : Compiler(registerDialects) {}
  explicit Compiler(Registration registration) : registration(registration) {}

  /// Reads `source` and imports one function, with what that calls. Without an
  /// `entry` it is `main`, or else the only public function.
  ImportedFunction import(const Source &source, std::string_view entry = {},
                          const Progress &progress = {},
                          HostOps hostOps = HostOps::Allowed);

  /// Optimizes, lowers and exports a copy of `imported`.
  static Module compile(const ImportedFunction &imported,
                        const CompileOptions &options = {},
                        const Progress &progress = {});

  Module compile(const Source &source, const CompileOptions &options = {},
                 const Progress &progress = {}) {
    return compile(import(source, options.entry, progress, HostOps::Refused),
                   options, progress);
  }

private:
  std::shared_ptr<mlir::MLIRContext> contextFor(const Source &source);

  Registration registration;
  std::shared_ptr<mlir::MLIRContext> context;
  /// The bytes of source that count against `context`.
  size_t bytesRead = 0;
};

} // namespace postfuse

#endif // POSTFUSE_COMPILER_DRIVER_COMPILER_H
