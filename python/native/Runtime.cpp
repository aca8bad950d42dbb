// The extension `postfuse._runtime`: errors and modules. It links no MLIR.

#include "Bindings.h"
#include "Core/File/FileMapping.h"
#include "Core/File/ReadFile.h"
#include "Core/Support/Error.h"
#include "Gil.h"
#include "postfuse/postfuse.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nb = nanobind;

namespace postfuse::python {
namespace {

using Unlocked = nb::call_guard<WithoutGil>;

/// Names and diagnostics quote the source, which need not be UTF-8.
nb::str decode(std::string_view text) {
  PyObject *decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (!decoded)
    throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

void translateError(const std::exception_ptr &thrown, void *) {
  auto raise = [](const std::exception &error) {
    nb::object type = nb::module_::import_("postfuse._errors").attr("Error");
    PyErr_SetObject(type.ptr(), decode(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const api::Error &error) {
    raise(error);
  } catch (const Error &error) {
    raise(error);
  }
}

/// A PostfuseTensorInfo that does not point into its module.
struct TensorInfo {
  explicit TensorInfo(const PostfuseTensorInfo &info)
      : name(decode(info.name)), code(info.dtype.code), bits(info.dtype.bits),
        shape(info.shape, info.shape + info.rank), layout(info.layout),
        isConstant(info.isConstant), isSignless(info.isSignless) {
    if (std::string_view(info.layout) == "strided")
      strides.assign(info.strides, info.strides + info.rank);
  }

  nb::str name;
  int code;
  int bits;
  std::vector<int64_t> shape;
  nb::str layout;
  std::vector<int64_t> strides;
  bool isConstant;
  bool isSignless;
};

void defineTensorInfo(nb::module_ &scope) {
  nb::class_<TensorInfo>(scope, "TensorInfo")
      .def_ro("name", &TensorInfo::name)
      .def_ro("code", &TensorInfo::code)
      .def_ro("bits", &TensorInfo::bits)
      .def_ro("shape", &TensorInfo::shape)
      .def_ro("layout", &TensorInfo::layout)
      .def_ro("strides", &TensorInfo::strides)
      .def_ro("is_constant", &TensorInfo::isConstant)
      .def_ro("is_signless", &TensorInfo::isSignless);
}

std::vector<TensorInfo> copy(const std::vector<PostfuseTensorInfo> &infos) {
  return {infos.begin(), infos.end()};
}

nb::list remarksOf(const api::Module &module) {
  nb::list remarks;
  for (const PostfuseRemark &remark : module.remarks())
    remarks.append(nb::make_tuple(decode(remark.name), remark.isMade != 0,
                                  decode(remark.location),
                                  decode(remark.reason)));
  return remarks;
}

struct Snapshot {
  SharedBytes contents;
};

int lendSnapshot(PyObject *self, Py_buffer *view, int flags) {
  std::span bytes = nb::inst_ptr<Snapshot>(self)->contents.bytes;
  return PyBuffer_FillInfo(view, self, const_cast<std::byte *>(bytes.data()),
                           bytes.size(), /*readonly=*/1, flags);
}

void defineSnapshot(nb::module_ &scope) {
  static PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void *>(lendSnapshot)}, {}};
  nb::class_<Snapshot>(scope, "Snapshot", nb::type_slots(slots))
      .def_prop_ro("is_file_mapped", [](const Snapshot &self) {
        return isFileMapped(self.contents);
      });
  scope.def(
      "snapshot_file",
      [](const std::filesystem::path &path) {
        return Snapshot{snapshotFile(path)};
      },
      Unlocked());
}

void defineModule(nb::module_ &scope) {
  using api::Module;
  using Path = const std::filesystem::path &;
  nb::class_<Module>(scope, "Module")
      .def_prop_ro("arguments",
                   [](const Module &self) { return copy(self.arguments()); })
      .def_prop_ro("results",
                   [](const Module &self) { return copy(self.results()); })
      .def_prop_ro("remarks", remarksOf)
      .def("explain",
           [](const Module &self, bool full) {
             return decode(self.explain(full ? PostfuseExplanationListing
                                             : PostfuseExplanationScreen));
           })
      .def(
          "explain_html",
          [](const Module &self, api::Profile *profile) {
            return profile ? self.explain(*profile)
                           : self.explain(PostfuseExplanationPage);
          },
          nb::arg().none())
      .def(
          "save", [](const Module &self, Path path) { self.saveFile(path); },
          Unlocked());

  scope.def(
      "load_file", [](Path path) { return Module::loadFile(path); },
      Unlocked());
  scope.def("load_memory", [](const nb::bytes &file) {
    std::span bytes(static_cast<const std::byte *>(file.data()), file.size());
    WithoutGil unlocked;
    return Module::loadMemory(bytes);
  });
}

void defineProfile(nb::module_ &scope) {
  using api::Profile;
  // These keep the GIL, since a profile is for one thread at a time.
  nb::class_<Profile>(scope, "Profile")
      .def(nb::init())
      .def("stop", &Profile::stop)
      .def("summary", [](Profile &self,
                         size_t rows) { return decode(self.summary(rows)); })
      .def("trace", [](Profile &self) { return decode(self.trace()); });
}

uint64_t checksum(const nb::ndarray<const uint8_t, nb::c_contig> &bytes) {
  WithoutGil unlocked;
  return XXH3_64bits(bytes.data(), bytes.size());
}

} // namespace
} // namespace postfuse::python

NB_MODULE(_runtime, scope) {
  using namespace postfuse::python;
  // A traceback or a daemon thread may well hold a model when Python exits.
  nb::set_leak_warnings(false);
  awaitCallsAtExit();
  nb::register_exception_translator(translateError);
  scope.attr("version") = postfuseVersion();
  scope.def("checksum", checksum);
  defineTensorInfo(scope);
  defineSnapshot(scope);
  defineModule(scope);
  defineBorrowedTensor(scope);
  defineFunction(scope);
  defineProfile(scope);
}
