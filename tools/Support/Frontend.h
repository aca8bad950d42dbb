// The part of the tools that needs MLIR.

#ifndef POSTFUSE_SUPPORT_FRONTEND_H
#define POSTFUSE_SUPPORT_FRONTEND_H

#include "Support/Driver.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace postfuse {
struct ImportedFunction;
} // namespace postfuse

namespace postfuse::tools {

/// Whether an op under `root` fails a call for an integer out of range.
bool takesIndices(mlir::Operation *root);

struct ImportedFile {
  std::shared_ptr<ImportedFunction> entry;
  /// What it took to import it.
  double seconds = 0;
};

/// Imports the entry that `line` names from `text`, of the file `name`.
ImportedFile importText(std::string_view text, std::string_view name,
                        const CommandLine &line);

/// Reads the file that `line` names, and imports its entry.
ImportedFile importFile(const CommandLine &line);

/// The function as text, without its large constants.
std::string printOps(const ImportedFunction &imported);

/// Compiles `file` as far as the target of `line` needs.
Subject compile(const ImportedFile &file, const CommandLine &line);

/// Imports and compiles. Throws Error, listing the host ops, if there are any.
Subject compileFile(const CommandLine &line);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_FRONTEND_H
