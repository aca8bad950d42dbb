// The parts of the extension `postfuse._runtime`. What each gives Python is
// written down in postfuse/_runtime.pyi.

#ifndef POSTFUSE_PYTHON_BINDINGS_H
#define POSTFUSE_PYTHON_BINDINGS_H

#include <nanobind/nanobind.h>

namespace postfuse::python {

void defineBorrowedTensor(nanobind::module_ &scope);
void defineFunction(nanobind::module_ &scope);

} // namespace postfuse::python

#endif // POSTFUSE_PYTHON_BINDINGS_H
