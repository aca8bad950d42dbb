// What the tools print for people.

#ifndef POSTFUSE_SUPPORT_PRINTING_H
#define POSTFUSE_SUPPORT_PRINTING_H

#include "Core/Plan/Module.h"
#include "Core/Scalar/Array.h"
#include "Support/CommandLine.h"

#include <iosfwd>

namespace postfuse::tools {

/// Such as `tensor<2xi8> = [1, 2]`. A long array gets its first elements, and
/// its least, greatest and mean value.
void printArray(std::ostream &stream, const Array &array, bool signless);
/// The same without the type.
void printElements(std::ostream &stream, const Array &array);

/// The text of `--explain` or `--explain-all`. `ops` are those that went in, if
/// they are known.
void printExplanation(std::ostream &stream, const CommandLine &line,
                      std::string_view ops, const Module &module);

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_PRINTING_H
