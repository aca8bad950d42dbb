#include "Support/OutputFiles.h"

#include "Core/Error.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace postfuse::tools {

[[noreturn]] static void failToWrite(std::string_view name) {
  int reason = errno;
  fail("cannot write ", name, ": ", std::generic_category().message(reason));
}

/// Those of the file at `path`, or what a new file gets.
static fs::perms permissionsFor(const fs::path &path) {
  if (fs::exists(path))
    return fs::status(path).permissions();
  mode_t mask = umask(0);
  umask(mask);
  return static_cast<fs::perms>(DEFFILEMODE & ~mask);
}

void flushStandardOutput() {
  if (!std::cout.flush())
    failToWrite("the standard output");
}

OutputFiles::~OutputFiles() {
  for (const Pending &file : pending)
    unlink(file.temporary.c_str());
}

fs::path OutputFiles::stage(const std::string &path) {
  // Through links, so that they stay links.
  fs::path destination = fs::weakly_canonical(fs::absolute(path));
  if (std::ranges::count(pending, destination, &Pending::destination) > 0)
    fail("two outputs are both named ", path);
  if (fs::exists(destination) && access(destination.c_str(), W_OK) != 0)
    failToWrite(path);

  std::string temporary = destination.parent_path() / ".postfuse-XXXXXX";
  int descriptor = mkstemp(temporary.data());
  if (descriptor < 0)
    failToWrite(path);
  close(descriptor);
  pending.push_back({temporary, destination});
  fs::permissions(temporary, permissionsFor(destination));
  return temporary;
}

void OutputFiles::add(const std::string &path,
                      const std::function<void(std::ostream &)> &write) {
  if (path == "-")
    return write(std::cout);
  bool canReplace = !fs::exists(path) || fs::is_regular_file(path);
  std::ofstream stream(canReplace ? stage(path) : fs::path(path),
                       std::ios::binary);
  if (!stream)
    failToWrite(path);
  write(stream);
  stream.close();
  if (!stream)
    failToWrite(path);
}

void OutputFiles::commit() {
  flushStandardOutput();
  for (; !pending.empty(); pending.pop_back()) {
    const Pending &file = pending.back();
    if (std::rename(file.temporary.c_str(), file.destination.c_str()) != 0)
      failToWrite(file.destination.string());
  }
}

} // namespace postfuse::tools
