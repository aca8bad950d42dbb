// The C API of modules.

#include "Core/File/FileMapping.h"
#include "Core/File/ModuleFile.h"
#include "Core/File/ReadFile.h"
#include "Core/File/StagedFiles.h"
#include "Runtime/Api/Guard.h"
#include "Runtime/Explanation/Explanation.h"

#include <sstream>

using namespace postfuse;
using namespace postfuse::runtime;

namespace {

/// Counts the blocks that are written to it, and keeps those that fit.
class BoundedSink : public std::streambuf {
public:
  explicit BoundedSink(std::span<char> room) : room(room) {}

  size_t size() const { return total; }

private:
  std::streamsize xsputn(const char *bytes, std::streamsize count) override {
    if (total + count <= room.size())
      std::copy_n(bytes, count, room.begin() + total);
    total += count;
    return count;
  }

  std::span<char> room;
  size_t total = 0;
};

void save(const Module &module, std::ostream &stream) {
  writeModule(module, stream);
  dropPages(module.plan);
}

/// Null if there is no such module or entry.
template <typename Info>
const Info *entryOf(const PostfuseModule *module,
                    std::vector<Info> PostfuseModule::*list, size_t index) {
  return module && index < (module->*list).size() ? &(module->*list)[index]
                                                  : nullptr;
}

} // namespace

PostfuseError *postfuseLoadFile(const char *path, PostfuseModule **module) {
  return guard([&] {
    *required(module, "module") = nullptr;
    SharedBytes file = snapshotFile(required(path, "path"));
    *module = new PostfuseModule(readModule(file, path));
    // The checksums have read all of it.
    dropPages(file);
  });
}

PostfuseError *postfuseLoadMemory(const void *bytes, size_t size,
                                  PostfuseModule **module) {
  return guard([&] {
    *required(module, "module") = nullptr;
    Module contents = readModule({spanOf(bytes, size, "bytes")});
    // One by one, so that each can be freed by itself.
    for (Buffer &buffer : contents.plan.buffers)
      if (buffer.role == Buffer::Role::Literal)
        buffer.literal = copyBytes(buffer.literal.bytes);
    *module = new PostfuseModule(std::move(contents));
  });
}

void postfuseReleaseModule(PostfuseModule *module) { delete module; }

PostfuseError *postfuseSaveFile(const PostfuseModule *module,
                                const char *path) {
  return guard([&] {
    const Module &contents = *required(module, "module")->module;
    StagedFiles files;
    files.add(required(path, "path"),
              [&](std::ostream &stream) { save(contents, stream); });
    files.commit();
  });
}

PostfuseError *postfuseSaveMemory(const PostfuseModule *module, void *bytes,
                                  size_t capacity, size_t *size) {
  return guard([&] {
    *required(size, "size") = 0;
    BoundedSink sink({static_cast<char *>(bytes), bytes ? capacity : 0});
    std::ostream stream(&sink);
    save(*required(module, "module")->module, stream);
    *size = sink.size();
    if (bytes && *size > capacity)
      fail("expected room for the module's ", *size, " bytes, got ", capacity);
  });
}

const char *postfuseEntryName(const PostfuseModule *module) {
  return module ? module->module->plan.name.c_str() : "";
}

size_t postfuseArgumentCount(const PostfuseModule *module) {
  return module ? module->arguments.size() : 0;
}

size_t postfuseResultCount(const PostfuseModule *module) {
  return module ? module->results.size() : 0;
}

size_t postfuseRemarkCount(const PostfuseModule *module) {
  return module ? module->remarks.size() : 0;
}

const PostfuseTensorInfo *postfuseArgumentInfo(const PostfuseModule *module,
                                               size_t index) {
  return entryOf(module, &PostfuseModule::arguments, index);
}

const PostfuseTensorInfo *postfuseResultInfo(const PostfuseModule *module,
                                             size_t index) {
  return entryOf(module, &PostfuseModule::results, index);
}

const PostfuseRemark *postfuseRemark(const PostfuseModule *module,
                                     size_t index) {
  return entryOf(module, &PostfuseModule::remarks, index);
}

size_t postfuseKernelCount(const PostfuseModule *module) {
  return module ? std::ranges::count(module->module->plan.steps, false,
                                     &Step::once)
                : 0;
}

PostfuseError *postfuseExplain(const PostfuseModule *module,
                               const char **text) {
  return postfuseExplainAs(module, PostfuseExplanationScreen, text);
}

PostfuseError *postfuseExplainAs(const PostfuseModule *module, int form,
                                 const char **text) {
  return guard([&] {
    *required(text, "text") = nullptr;
    const Module &contents = *required(module, "module")->module;
    if (form < 0 || form >= std::ssize(module->explanations))
      fail("expected a PostfuseExplanation, got ", form);
    std::scoped_lock lock(module->explanationMutex);
    std::string &explanation = module->explanations[form];
    if (explanation.empty()) {
      std::ostringstream stream;
      if (form == PostfuseExplanationScreen)
        writeScreen(stream, contents);
      else if (form == PostfuseExplanationListing)
        writeListing(stream, contents);
      else
        writePage(stream, std::array{&contents});
      explanation = std::move(stream).str();
    }
    *text = explanation.c_str();
  });
}
