#include "Support/OutputFiles.h"

#include <iostream>

namespace postfuse::tools {

void flushStandardOutput() {
  if (!std::cout.flush())
    failToWrite("the standard output");
}

void OutputFiles::add(const std::string &path,
                      const StagedFiles::Writer &write) {
  if (path == "-")
    write(std::cout);
  else
    files.add(path, write);
}

void OutputFiles::commit() {
  flushStandardOutput();
  files.commit();
}

} // namespace postfuse::tools
