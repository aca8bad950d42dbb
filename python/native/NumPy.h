// NumPy's own C API. Unlike the buffer protocol and DLPack, it knows the types
// of ml_dtypes, and it reads an array without allocating.

#ifndef POSTFUSE_PYTHON_NUMPY_H
#define POSTFUSE_PYTHON_NUMPY_H

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <span>

namespace postfuse::python {

// Each file that includes this has a table of NumPy's functions of its own.

/// Fills this file's table.
static void importNumPy() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nanobind::python_error();
}

[[maybe_unused]] static PyArrayObject *asArray(nanobind::handle array) {
  return reinterpret_cast<PyArrayObject *>(array.ptr());
}

/// Throws unless `type` is a numpy.dtype.
[[maybe_unused]] static PyArray_Descr *asDescriptor(nanobind::handle type) {
  if (!PyArray_DescrCheck(type.ptr()))
    throw nanobind::type_error("expected a numpy.dtype");
  return reinterpret_cast<PyArray_Descr *>(type.ptr());
}

[[maybe_unused]] static nanobind::object byteType() {
  return nanobind::steal(
      reinterpret_cast<PyObject *>(PyArray_DescrFromType(NPY_UINT8)));
}

/// Without `data`, a new row-major array. `strides` are in bytes.
[[maybe_unused]] static nanobind::object
makeArray(nanobind::handle type, std::span<const int64_t> shape,
          const int64_t *strides = nullptr, void *data = nullptr,
          int flags = 0) {
  PyArray_Descr *descriptor = asDescriptor(type);
  type.inc_ref(); // NumPy takes it over.
  PyObject *array =
      PyArray_NewFromDescr(&PyArray_Type, descriptor, shape.size(),
                           shape.data(), strides, data, flags, nullptr);
  if (!array)
    throw nanobind::python_error();
  return nanobind::steal(array);
}

} // namespace postfuse::python

#endif // POSTFUSE_PYTHON_NUMPY_H
