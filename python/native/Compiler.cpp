// The extension `postfuse._compiler`. It is apart from `postfuse._runtime`, so
// that a program that only loads modules never maps MLIR.

#include "Gil.h"
#include "postfuse/postfuse.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace nb = nanobind;
using namespace nb::literals;

namespace postfuse::python {
namespace {

using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>;

/// A name, the contents, and api::Resource's two flags.
using Resource = std::tuple<std::string, Bytes, bool, bool>;

api::Module compile(const nb::bytes &source, const std::string &name,
                    const std::string &entry, bool deviceCode, bool fastMath,
                    const std::string &precision,
                    const std::vector<Resource> &resources,
                    nb::handle progress) {
  api::CompileOptions options = {.entry = entry,
                                 .name = name,
                                 .fastMath = fastMath,
                                 .deviceCode = deviceCode,
                                 .precision = precision};
  // An ndarray takes the GIL by itself when its last copy goes.
  for (const auto &[key, bytes, isFileMapped, isImmutable] : resources)
    options.resources.push_back(
        {.name = key,
         .data = std::as_bytes(std::span(bytes.data(), bytes.size())),
         .owner = std::make_shared<Bytes>(bytes),
         .isFileMapped = isFileMapped,
         .isImmutable = isImmutable});
  std::string_view contents(source.c_str(), source.size());
  WithoutGil unlocked;
  options.progress = [&](std::string_view phase, int index, int count) {
    unlocked.withGil([&] {
      if (PyErr_CheckSignals())
        throw nb::python_error();
      if (progress.is_none())
        return;
      // No destructor may run if Python ends this thread within the call.
      PyObject *result = PyObject_CallFunction(
          progress.ptr(), "Nd",
          PyUnicode_FromStringAndSize(phase.data(), phase.size()),
          static_cast<double>(index) / count);
      if (!result)
        throw nb::python_error();
      Py_DECREF(result);
    });
  };
  return api::compile(contents, options);
}

/// Gives the system the pages of `library` that it can read again, if that is
/// one of the compiler's.
int dropCleanPages(dl_phdr_info *library, size_t, void *) {
  std::string_view name = basename(library->dlpi_name);
  if (!name.starts_with("libLLVM") && !name.starts_with("libMLIR") &&
      !name.starts_with("libpostfuse-compiler"))
    return 0;
  for (const auto &segment :
       std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || segment.p_flags & PF_W)
      continue;
    uintptr_t start = library->dlpi_addr + segment.p_vaddr;
    uintptr_t lead = start % getpagesize();
    madvise(reinterpret_cast<void *>(start - lead), lead + segment.p_filesz,
            MADV_DONTNEED);
  }
  return 0;
}

void trim() {
  dl_iterate_phdr(dropCleanPages, nullptr);
  malloc_trim(0);
}

} // namespace
} // namespace postfuse::python

NB_MODULE(_compiler, scope) {
  // It has the class of the result, and translates errors.
  nb::module_::import_("postfuse._runtime");
  postfuse::python::awaitCallsAtExit();
  scope.def("compile", postfuse::python::compile, "source"_a, nb::kw_only(),
            "name"_a, "entry"_a, "device_code"_a, "fast_math"_a, "precision"_a,
            "resources"_a, "progress"_a.none());
  scope.def("trim", postfuse::python::trim);
}
