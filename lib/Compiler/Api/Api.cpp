// The C API of the compiler.

#include "Compiler/Driver/Compiler.h"
#include "Compiler/Driver/InputDialects.h"
#include "Core/File/FileMapping.h"
#include "Core/File/Snapshot.h"
#include "Core/Support/Fork.h"
#include "Runtime/Api/Guard.h"
#include "postfuse/compile.h"

#include "llvm/ADT/ScopeExit.h"

#include <list>

using namespace postfuse;
using namespace postfuse::runtime;

namespace {

/// Compilers that no thread is using, with their dialects loaded. There are as
/// many as ever ran at once.
class CompilerPool {
public:
  Module compile(const Source &source, const CompileOptions &options,
                 const Progress &progress) {
    // MLIR has global locks of its own.
    ForkLock forks;
    std::scoped_lock noFork(forks);
    std::list<Compiler> taken = take();
    llvm::scope_exit giveBack([&] {
      std::scoped_lock lock(mutex);
      idle.splice(idle.begin(), taken);
    });
    return taken.front().compile(source, options, progress);
  }

private:
  /// A list of one, so that giving it back cannot fail.
  std::list<Compiler> take() {
    std::scoped_lock lock(mutex);
    if (idle.empty())
      idle.emplace_back(registerInputDialects);
    std::list<Compiler> taken;
    taken.splice(taken.begin(), idle, idle.begin());
    return taken;
  }

  std::mutex mutex;
  std::list<Compiler> idle;
};

/// Takes over all of `given`, so that each is released even if this throws.
Resources adopt(std::span<const PostfuseResource> given) {
  auto release = [](const PostfuseResource &resource) {
    if (resource.release)
      resource.release(resource.owner);
  };
  llvm::scope_exit releaseRest([&] { llvm::for_each(given, release); });
  Resources resources;
  while (!given.empty()) {
    PostfuseResource next = std::exchange(given, given.subspan(1)).front();
    std::shared_ptr<const void> owner(next.data,
                                      [=](const void *) { release(next); });
    SharedBytes bytes = {spanOf(next.data, next.size, "resources[].data"),
                         std::move(owner)};
    if (next.isFileMapped)
      bytes = markFileMapped(std::move(bytes));
    if (next.isFileMapped && next.isFileMapped != PostfuseMappedImmutableFile)
      bytes = snapshot(bytes);
    if (!resources.emplace(required(next.name, "resources[].name"), bytes)
             .second)
      fail("expected one resource named '", next.name, "', got several");
  }
  return resources;
}

Progress progressOf(const PostfuseCompileOptions &options) {
  if (!options.progress)
    return {};
  return [options](Phase phase) {
    Phase last = options.deviceCode ? Phase::Spirv : Phase::Export;
    // The host's function may fork, or wait for a thread that does.
    ForkLock::unlock();
    llvm::scope_exit lockAgain([] { ForkLock::lock(); });
    if (options.progress(options.progressContext, nameOf(phase),
                         static_cast<int32_t>(phase),
                         static_cast<int32_t>(last) + 1))
      fail("the compilation was stopped before the phase '", nameOf(phase),
           "'");
  };
}

} // namespace

PostfuseError *postfuseCompile(const void *source, size_t size,
                               const PostfuseCompileOptions *given,
                               PostfuseModule **module) {
  return guard([&] {
    if (module)
      *module = nullptr;
    PostfuseCompileOptions options =
        knownOptions(given, "PostfuseCompileOptions");
    Source input = {.resources =
                        adopt(spanOf(options.resources, options.resourceCount,
                                     "resources"))};
    refuseUnknownOptions(given);
    required(module, "module");
    // The runtime library uses the handles that this one makes.
    if (std::string_view(postfuseVersion()) != POSTFUSE_VERSION)
      fail("expected libpostfuse " POSTFUSE_VERSION ", got ",
           postfuseVersion());

    std::span text = spanOf(static_cast<const char *>(source), size, "source");
    input.contents = {text.data(), text.size()};
    if (!textOf(options.name).empty())
      input.name = options.name;
    // Never destroyed, as other threads may still compile while one exits.
    static CompilerPool &compilers = *new CompilerPool;
    *module = new PostfuseModule(compilers.compile(
        input,
        {.entry = std::string(textOf(options.entry)),
         .fastMath = options.fastMath != 0,
         .foldConstants = options.noFold == 0,
         .deviceCode = options.deviceCode != 0,
         .precision = textOf(options.precision).empty()
                          ? Precision::Full
                          : parsePrecision(options.precision)},
        progressOf(options)));
  });
}
