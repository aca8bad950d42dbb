#ifndef POSTFUSE_PYTHON_OUTPUTPOOL_H
#define POSTFUSE_PYTHON_OUTPUTPOOL_H

#include <nanobind/nanobind.h>

namespace postfuse::python {

/// Memory for the outputs of one function. When an output is released, its
/// memory serves a later one, whose pages then need not be faulted in. The pool
/// keeps at most twice what one call has needed, and nothing for long unused.
///
/// It is an allocator of NumPy's, so the arrays own their data like any others,
/// and may outlive it. All its work is done with the GIL.
class OutputPool {
public:
  OutputPool();
  OutputPool(const OutputPool &) = delete;
  OutputPool &operator=(const OutputPool &) = delete;
  ~OutputPool();

  /// While it lives, the arrays that this thread makes come from the pool. They
  /// are the outputs of one call, and have `bytes` in all.
  class Scope {
  public:
    Scope(const OutputPool &pool, size_t bytes);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    /// Null if the call is too small for the pool to pay.
    nanobind::object outerHandler;
  };

private:
  /// The capsule that NumPy's arrays hold. It owns the memory.
  nanobind::object handler;
};

} // namespace postfuse::python

#endif // POSTFUSE_PYTHON_OUTPUTPOOL_H
