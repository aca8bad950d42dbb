// What postfuse-translate can do. Each throws Error to fail.

#ifndef POSTFUSE_TRANSLATE_TRANSLATIONS_H
#define POSTFUSE_TRANSLATE_TRANSLATIONS_H

#include "Support/CommandLine.h"

#include <iosfwd>

namespace postfuse::tools {

/// Prints a function for each problem of a log or a benchdnn list. With
/// `--check` or `--bench` it runs them instead.
void translateFromOneDnn(const CommandLine &line, std::ostream &stream);

/// Prints each fused chain as oneDNN post-ops, or why it has none.
void translateToOneDnn(const CommandLine &line, std::ostream &stream);

/// Prints the machine code of each kernel.
void translateToX86(const CommandLine &line, std::ostream &stream);

/// Writes `STEP-VARIANT-NAME.spv` for each shader, and lists the files.
void translateToSpirv(const CommandLine &line);

} // namespace postfuse::tools

#endif // POSTFUSE_TRANSLATE_TRANSLATIONS_H
