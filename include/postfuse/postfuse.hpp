// The C API in C++20: handles that release themselves, spans, and exceptions.
// postfuse/postfuse.h and postfuse/compile.h state the contracts. Only a
// program that calls `compile` has to link libpostfuse-compiler.
//
//   namespace pf = postfuse::api;
//   pf::Function function = pf::compile(text).bind(arguments);
//   function.run(arguments, results);

#ifndef POSTFUSE_POSTFUSE_HPP
#define POSTFUSE_POSTFUSE_HPP

#include "postfuse/compile.h"

#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace postfuse::api {

/// What a failed call throws.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

namespace detail {

struct Release {
  void operator()(PostfuseError *error) const { postfuseReleaseError(error); }
  void operator()(PostfuseModule *module) const {
    postfuseReleaseModule(module);
  }
  void operator()(PostfuseFunction *function) const {
    postfuseReleaseFunction(function);
  }
  void operator()(PostfuseBuffer *buffer) const {
    postfuseReleaseBuffer(buffer);
  }
  void operator()(PostfuseProfile *profile) const {
    postfuseReleaseProfile(profile);
  }
};

template <typename Handle> using Owned = std::unique_ptr<Handle, Release>;

/// The `count` descriptions that `at` finds in `module`.
template <typename Info>
std::vector<Info> collect(const PostfuseModule *module, size_t count,
                          const Info *(*at)(const PostfuseModule *, size_t)) {
  std::vector<Info> all(count);
  for (size_t index = 0; index < count; ++index)
    all[index] = *at(module, index);
  return all;
}

} // namespace detail

/// Releases what a C function returned, and throws Error unless that is null.
inline void check(PostfuseError *result) {
  if (detail::Owned<PostfuseError> error{result})
    throw Error(postfuseErrorMessage(error.get()));
}

/// The DLPack type of `float`, `bool` or an integer.
template <typename Element>
  requires std::is_integral_v<Element> || std::is_same_v<Element, float>
constexpr DLDataType dataTypeOf() {
  uint8_t code = std::is_signed_v<Element> ? kDLInt : kDLUInt;
  if (std::is_same_v<Element, float>)
    code = kDLFloat;
  if (std::is_same_v<Element, bool>)
    code = PostfuseCodeBool;
  return {code, sizeof(Element) * 8, 1};
}

/// A tensor without strides in host memory. It points to `shape`.
inline DLTensor tensor(const void *data, DLDataType type,
                       std::span<const int64_t> shape) {
  return {.data = const_cast<void *>(data),
          .device = {kDLCPU, 0},
          .ndim = static_cast<int>(shape.size()),
          .dtype = type,
          .shape = const_cast<int64_t *>(shape.data()),
          .strides = nullptr,
          .byte_offset = 0};
}

template <typename Element>
DLTensor tensor(const Element *data, std::span<const int64_t> shape) {
  return tensor(data, dataTypeOf<Element>(), shape);
}

/// Memory where a function runs.
class Buffer {
public:
  /// Takes `handle` over.
  explicit Buffer(PostfuseBuffer *handle) : handle(handle) {}
  PostfuseBuffer *get() const { return handle.get(); }

  void write(std::span<const std::byte> bytes, size_t offset = 0) {
    check(postfuseWriteBuffer(get(), offset, bytes.data(), bytes.size()));
  }

  void read(std::span<std::byte> bytes, size_t offset = 0) const {
    check(postfuseReadBuffer(get(), offset, bytes.data(), bytes.size()));
  }

  /// A tensor without strides, at byte `offset`. It points to `shape`.
  DLTensor tensor(DLDataType type, std::span<const int64_t> shape,
                  size_t offset = 0) const {
    DLTensor placed = api::tensor(postfuseBufferData(get()), type, shape);
    placed.device = postfuseBufferDevice(get());
    placed.byte_offset = offset;
    return placed;
  }

private:
  detail::Owned<PostfuseBuffer> handle;
};

/// What a result has to be in some run.
struct ResultShape {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  size_t bytes = 0;
};

/// A module on a target, with its constants bound.
class Function {
public:
  PostfuseFunction *get() const { return handle.get(); }

  void run(std::span<const DLTensor> arguments,
           std::span<const DLTensor> results) const {
    check(postfuseRun(get(), arguments.data(), arguments.size(), results.data(),
                      results.size()));
  }

  ResultShape resultShape(std::span<const DLTensor> arguments,
                          size_t index) const {
    std::vector<int64_t> axes(index < ranks.size() ? ranks[index] : 0);
    ResultShape result = {axes, axes, 0};
    check(postfuseResultShape(get(), arguments.data(), arguments.size(), index,
                              result.shape.data(), result.strides.data(),
                              &result.bytes));
    return result;
  }

  /// Writes the extents of each of `results` to where its `shape` points.
  void resultShapes(std::span<const DLTensor> arguments,
                    std::span<const DLTensor> results) const {
    check(postfuseResultShapes(get(), arguments.data(), arguments.size(),
                               results.data(), results.size()));
  }

  Buffer allocate(size_t bytes) const {
    PostfuseBuffer *buffer = nullptr;
    check(postfuseAllocateBuffer(get(), bytes, &buffer));
    return Buffer(buffer);
  }

private:
  friend class Module;
  explicit Function(PostfuseFunction *handle) : handle(handle) {}

  detail::Owned<PostfuseFunction> handle;
  /// By result.
  std::vector<int32_t> ranks;
};

/// Records the runs of the thread that makes it, until it is stopped.
class Profile {
public:
  Profile() {
    PostfuseProfile *started = nullptr;
    check(postfuseStartProfile(&started));
    handle.reset(started);
  }
  PostfuseProfile *get() const { return handle.get(); }

  void stop() { check(postfuseStopProfile(get())); }

  std::string summary(size_t rows = 0) {
    const char *text = nullptr;
    check(postfuseProfileSummary(get(), rows, &text));
    return text;
  }

  std::string trace() {
    const char *json = nullptr;
    check(postfuseProfileTrace(get(), &json));
    return json;
  }

private:
  detail::Owned<PostfuseProfile> handle;
};

/// As in PostfuseOptions.
struct BindOptions {
  std::string target = "cpu";
  std::string isa = {};
  std::string device = {};
  size_t threads = 0;
  PostfuseParallelFor parallelFor = nullptr;
  void *pool = nullptr;
};

/// A compiled function. Its descriptions point into it.
class Module {
public:
  /// Takes `handle` over.
  explicit Module(PostfuseModule *handle) : handle(handle) {}
  PostfuseModule *get() const { return handle.get(); }

  static Module loadFile(const std::string &path) {
    PostfuseModule *module = nullptr;
    check(postfuseLoadFile(path.c_str(), &module));
    return Module(module);
  }

  static Module loadMemory(std::span<const std::byte> bytes) {
    PostfuseModule *module = nullptr;
    check(postfuseLoadMemory(bytes.data(), bytes.size(), &module));
    return Module(module);
  }

  void saveFile(const std::string &path) const {
    check(postfuseSaveFile(get(), path.c_str()));
  }

  std::vector<std::byte> saveMemory() const {
    size_t size = 0;
    check(postfuseSaveMemory(get(), nullptr, 0, &size));
    std::vector<std::byte> bytes(size);
    check(postfuseSaveMemory(get(), bytes.data(), bytes.size(), &size));
    return bytes;
  }

  std::string entryName() const { return postfuseEntryName(get()); }
  size_t kernelCount() const { return postfuseKernelCount(get()); }

  std::vector<PostfuseTensorInfo> arguments() const {
    return detail::collect(get(), postfuseArgumentCount(get()),
                           postfuseArgumentInfo);
  }

  std::vector<PostfuseTensorInfo> results() const {
    return detail::collect(get(), postfuseResultCount(get()),
                           postfuseResultInfo);
  }

  std::vector<PostfuseRemark> remarks() const {
    return detail::collect(get(), postfuseRemarkCount(get()), postfuseRemark);
  }

  std::string
  explain(PostfuseExplanation form = PostfuseExplanationScreen) const {
    const char *text = nullptr;
    check(postfuseExplainAs(get(), form, &text));
    return text;
  }

  /// The HTML page, with the times of a `profile` that has been stopped.
  std::string explain(Profile &profile) const {
    const char *html = nullptr;
    check(postfuseProfilePage(profile.get(), get(), &html));
    return html;
  }

  Function bind(std::span<const DLTensor> arguments = {},
                const BindOptions &options = {}) const {
    PostfuseOptions plain = {.size = sizeof plain,
                             .target = options.target.c_str(),
                             .isa = options.isa.c_str(),
                             .device = options.device.c_str(),
                             .threads = options.threads,
                             .parallelFor = options.parallelFor,
                             .pool = options.pool};
    PostfuseFunction *bound = nullptr;
    check(postfuseBind(get(), &plain, arguments.data(), arguments.size(),
                       &bound));
    Function function(bound);
    for (const PostfuseTensorInfo &result : results())
      function.ranks.push_back(result.rank);
    return function;
  }

private:
  detail::Owned<PostfuseModule> handle;
};

/// The data of the constants `dense_resource<name>`, as in PostfuseResource.
struct Resource {
  std::string name;
  std::span<const std::byte> data;
  /// Is kept for as long as `data` is needed.
  std::shared_ptr<const void> owner = {};
  bool isFileMapped = false;
  /// With `isFileMapped`: the file is a PostfuseMappedImmutableFile.
  bool isImmutable = false;
};

/// As in PostfuseCompileOptions.
struct CompileOptions {
  std::string entry = {};
  std::string name = {};
  bool fastMath = false;
  bool noFold = false;
  bool deviceCode = false;
  /// If it throws, the compilation stops and `compile` throws the same.
  std::function<void(std::string_view phase, int index, int count)> progress =
      {};
  std::vector<Resource> resources = {};
  std::string precision = {};
};

namespace detail {

/// Carries an exception of a progress function around the C frames.
struct ProgressRelay {
  static int32_t call(void *context, const char *phase, int32_t index,
                      int32_t count) noexcept {
    auto &relay = *static_cast<ProgressRelay *>(context);
    try {
      relay.options.progress(phase, index, count);
    } catch (...) {
      relay.thrown = std::current_exception();
    }
    return relay.thrown != nullptr;
  }

  const CompileOptions &options;
  std::exception_ptr thrown;
};

inline int32_t mappingOf(const Resource &resource) {
  if (!resource.isFileMapped)
    return 0;
  return resource.isImmutable ? PostfuseMappedImmutableFile
                              : PostfuseMappedFile;
}

/// Each entry has a share of its resource's owner, until it is released.
inline std::vector<PostfuseResource> lend(std::span<const Resource> resources) {
  using Share = std::shared_ptr<const void>;
  // All that can throw comes before any share is given away.
  std::vector<PostfuseResource> lent(resources.size());
  std::vector<std::unique_ptr<Share>> shares(resources.size());
  for (size_t index = 0; index < resources.size(); ++index)
    shares[index] = std::make_unique<Share>(resources[index].owner);
  for (size_t index = 0; index < resources.size(); ++index)
    lent[index] = {
        .name = resources[index].name.c_str(),
        .data = resources[index].data.data(),
        .size = resources[index].data.size(),
        .isFileMapped = mappingOf(resources[index]),
        .release = [](void *share) { delete static_cast<Share *>(share); },
        .owner = shares[index].release()};
  return lent;
}

} // namespace detail

/// Compiles one function of MLIR text or bytecode.
inline Module compile(std::string_view source,
                      const CompileOptions &options = {}) {
  detail::ProgressRelay relay = {options, nullptr};
  std::vector<PostfuseResource> resources = detail::lend(options.resources);
  PostfuseCompileOptions plain = {
      .size = sizeof plain,
      .entry = options.entry.c_str(),
      .name = options.name.c_str(),
      .fastMath = options.fastMath,
      .noFold = options.noFold,
      .deviceCode = options.deviceCode,
      .progress = options.progress ? detail::ProgressRelay::call : nullptr,
      .progressContext = &relay,
      .resources = resources.data(),
      .resourceCount = resources.size(),
      .precision = options.precision.c_str()};
  PostfuseModule *module = nullptr;
  detail::Owned<PostfuseError> error(
      postfuseCompile(source.data(), source.size(), &plain, &module));
  if (relay.thrown)
    std::rethrow_exception(relay.thrown);
  check(error.release());
  return Module(module);
}

} // namespace postfuse::api

#endif // POSTFUSE_POSTFUSE_HPP
