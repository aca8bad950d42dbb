#include "OutputPool.h"

#include "Core/Support/AlignedMemory.h"
#include "NumPy.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <unordered_map>

namespace nb = nanobind;

namespace postfuse::python {
namespace {

class Blocks {
public:
  /// Lets go of what has been idle for long, before a call that needs `bytes`.
  void startCall(size_t bytes) {
    constexpr int64_t mostIdleCalls = 64;
    ++calls;
    mostIdleBytes = std::max(mostIdleBytes, 2 * bytes);
    while (!idle.empty() && calls - idle.front().releasedAt > mostIdleCalls)
      dropIdle(idle.begin());
  }

  /// From now on, what is released goes back to the system.
  void close() {
    mostIdleBytes = 0;
    trim();
  }

  void *take(size_t bytes) {
    // An output that is kept must not hold on to much more than it uses.
    constexpr size_t mostExcess = 4;
    auto outgrown = idle.end();
    auto best = idle.end();
    for (auto block = idle.end(); block != idle.begin();) {
      const size_t size = (--block)->memory.size();
      if (size < bytes && size >= bytes / 2)
        outgrown = block;
      if (size >= bytes && size / mostExcess <= bytes &&
          (best == idle.end() || size < best->memory.size()))
        best = block;
      if (size == bytes)
        break;
    }
    if (best == idle.end()) {
      // An output that grows in each call, such as a decoder's cache, gets room
      // for the calls to come.
      if (outgrown != idle.end()) {
        dropIdle(outgrown);
        bytes += bytes / 4;
      }
      best = idle.insert(idle.end(), {AlignedMemory(bytes)});
      idleBytes += bytes;
      places.emplace(best->memory.data(), best);
    }
    idleBytes -= best->memory.size();
    used.splice(used.end(), idle, best);
    return best->memory.data();
  }

  void release(void *address) {
    const auto place = places.find(address);
    if (place == places.end())
      return;
    const auto block = place->second;
    block->releasedAt = calls;
    idleBytes += block->memory.size();
    idle.splice(idle.end(), used, block);
    trim();
  }

  void *resize(void *address, size_t bytes) {
    const size_t old = address ? places.at(address)->memory.size() : 0;
    void *moved = take(bytes);
    std::copy_n(static_cast<std::byte *>(address), std::min(old, bytes),
                static_cast<std::byte *>(moved));
    release(address);
    return moved;
  }

private:
  struct Block {
    AlignedMemory memory;
    int64_t releasedAt = 0;
  };

  void dropIdle(std::list<Block>::iterator block) {
    idleBytes -= block->memory.size();
    places.erase(block->memory.data());
    idle.erase(block);
  }

  void trim() {
    while (idleBytes > mostIdleBytes)
      dropIdle(idle.begin());
  }

  /// The one that was released last comes last.
  std::list<Block> idle;
  std::list<Block> used;
  /// Of all blocks, so that a warm call allocates nothing here.
  std::unordered_map<void *, std::list<Block>::iterator> places;
  size_t idleBytes = 0;
  size_t mostIdleBytes = 0;
  int64_t calls = 0;
};

/// Runs `action` for a C caller, to which null means that memory is short.
void *orNull(auto action) noexcept {
  try {
    return action();
  } catch (const std::exception &) {
    return nullptr;
  }
}

constexpr const char *handlerCapsuleName = "mem_handler";

/// Blocks as an allocator of NumPy's.
struct Handler : PyDataMem_Handler {
  Handler() : PyDataMem_Handler{"postfuse", /*version=*/1} {
    allocator.ctx = &blocks;
    allocator.malloc = [](void *self, size_t bytes) {
      return orNull([&] { return static_cast<Blocks *>(self)->take(bytes); });
    };
    allocator.calloc = [](void *self, size_t count, size_t bytes) {
      return orNull([&] {
        return std::memset(static_cast<Blocks *>(self)->take(count * bytes), 0,
                           count * bytes);
      });
    };
    allocator.realloc = [](void *self, void *address, size_t bytes) {
      return orNull(
          [&] { return static_cast<Blocks *>(self)->resize(address, bytes); });
    };
    allocator.free = [](void *self, void *address, size_t) {
      static_cast<Blocks *>(self)->release(address);
    };
  }

  static Handler &in(nb::handle capsule) {
    return *static_cast<Handler *>(static_cast<PyDataMem_Handler *>(
        PyCapsule_GetPointer(capsule.ptr(), handlerCapsuleName)));
  }

  Blocks blocks;
};

} // namespace

OutputPool::OutputPool() {
  importNumPy();
  handler = nb::capsule(static_cast<PyDataMem_Handler *>(new Handler),
                        handlerCapsuleName, [](void *self) noexcept {
                          delete static_cast<Handler *>(
                              static_cast<PyDataMem_Handler *>(self));
                        });
}

OutputPool::~OutputPool() { Handler::in(handler).blocks.close(); }

OutputPool::Scope::Scope(const OutputPool &pool, size_t bytes) {
  // The C library keeps less than this at hand by itself.
  constexpr size_t fewestBytes = size_t{64} << 10;
  if (bytes < fewestBytes)
    return;
  Handler::in(pool.handler).blocks.startCall(bytes);
  outerHandler = nb::steal(PyDataMem_SetHandler(pool.handler.ptr()));
  if (!outerHandler.is_valid())
    throw nb::python_error();
}

OutputPool::Scope::~Scope() {
  if (outerHandler.is_valid())
    Py_XDECREF(PyDataMem_SetHandler(outerHandler.ptr()));
}

} // namespace postfuse::python
