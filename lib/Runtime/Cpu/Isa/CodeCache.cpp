#include "Runtime/Cpu/Isa/CodeCache.h"

#include "Core/Support/Error.h"
#include "Runtime/Cpu/Isa/PerfMap.h"

#include <cerrno>
#include <cstring>
#include <sys/mman.h>

namespace postfuse::cpu {

Routine::Routine(std::span<const uint8_t> code, int64_t spillBytes)
    : pages(mmap(nullptr, code.size(), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0)),
      size(code.size()), spills(spillBytes) {
  if (pages == MAP_FAILED)
    fail("cannot allocate ", size, " bytes of code: ", std::strerror(errno));
  std::memcpy(pages, code.data(), size);
  if (mprotect(pages, size, PROT_READ | PROT_EXEC) != 0) {
    const int cause = errno;
    munmap(pages, size);
    fail("cannot make generated code executable: ", std::strerror(cause));
  }
}

Routine::~Routine() { munmap(pages, size); }

SharedRoutine CodeCache::get(const CodeKey &key,
                             const std::function<SharedRoutine()> &generate) {
  const std::scoped_lock lock(mutex);
  if (routines.size() >= sweepAt) {
    std::erase_if(routines,
                  [](const auto &entry) { return entry.second.expired(); });
    sweepAt = 2 * routines.size() + 1;
  }

  std::weak_ptr<const Routine> &entry = routines[key.bytes];
  SharedRoutine routine = entry.lock();
  if (!routine) {
    entry = routine = generate();
    addToPerfMap(routine, key.generator);
  }
  return routine;
}

} // namespace postfuse::cpu
