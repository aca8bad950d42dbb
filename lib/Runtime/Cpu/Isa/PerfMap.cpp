#include "Runtime/Cpu/Isa/PerfMap.h"

#include "Core/Support/Error.h"
#include "Core/Support/Fork.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>
#include <utility>
#include <vector>

namespace postfuse::cpu {

static thread_local std::string_view perfName;

PerfName::PerfName(std::string_view name)
    : outer(std::exchange(perfName, name)) {}

PerfName::~PerfName() { perfName = outer; }

void addToPerfMap(const SharedRoutine &routine, std::string_view generator) {
  const char *request = secure_getenv("POSTFUSE_PERF_MAP");
  if (!request || std::string_view(request) != "1")
    return;
  static ForkSafeMutex mutex;
  const std::scoped_lock lock(mutex);
  static auto &kept = *new std::vector<SharedRoutine>;
  kept.push_back(routine);

  std::ostringstream entry;
  entry << std::hex << reinterpret_cast<uintptr_t>(routine->code().data())
        << ' ' << routine->code().size() << " postfuse " << generator
        << (perfName.empty() ? "" : ": ") << perfName;
  std::string line = std::move(entry).str();
  std::ranges::replace(line, '\n', ' ');
  line += '\n';

  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  const int file =
      open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
           S_IRUSR | S_IWUSR);
  const bool isWritten =
      file >= 0 && write(file, line.data(), line.size()) == std::ssize(line);
  const int reason = errno;
  if (file >= 0)
    close(file);
  if (!isWritten)
    fail("cannot write ", path, ": ", std::strerror(reason));
}

} // namespace postfuse::cpu
