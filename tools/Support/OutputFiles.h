#ifndef POSTFUSE_SUPPORT_OUTPUTFILES_H
#define POSTFUSE_SUPPORT_OUTPUTFILES_H

#include "Core/File/StagedFiles.h"

namespace postfuse::tools {

/// Throws Error if something that was printed could not be written.
void flushStandardOutput();

/// Files that appear whole and together, and only if all that was printed could
/// be written too. The path `-` is the standard output.
class OutputFiles {
public:
  void add(const std::string &path, const StagedFiles::Writer &write);
  void commit();

private:
  StagedFiles files;
};

} // namespace postfuse::tools

#endif // POSTFUSE_SUPPORT_OUTPUTFILES_H
