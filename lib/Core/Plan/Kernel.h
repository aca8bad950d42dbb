#ifndef POSTFUSE_CORE_PLAN_KERNEL_H
#define POSTFUSE_CORE_PLAN_KERNEL_H

#include "Core/Index/IndexMap.h"
#include "Core/Plan/Precision.h"
#include "Core/Scalar/Program.h"

namespace postfuse {

/// What an index that the program computes adds to an offset: it is clamped to
/// `0..extent-1`, and multiplied by `stride`. With an extent of 0 there is no
/// element, as if a guard had failed.
struct Indirection {
  Size stride;
  Size extent;

  bool operator==(const Indirection &) const = default;
};

/// The elements of one buffer that a kernel reads or writes. Offsets count
/// elements of `type`, which need not be the buffer's own.
struct Access {
  /// In the place of a buffer, this makes a load of S32 or S64 give the low
  /// bits of the offset itself. That is how a program knows indices and
  /// extents.
  static constexpr unsigned noBuffer = ~0U;

  unsigned buffer = 0;
  ElementType type = ElementType::F32;
  IndexMap map;
  /// Present in just those loads that a Gather reads.
  std::optional<Indirection> indirection;
  /// Whether this is a store of S64 that raises a flag (see Flag.h). All of its
  /// indices share the flag, so the map only says which loops the value varies
  /// with. The value is 0 wherever a guard fails.
  bool isFlag = false;
  bool operator==(const Access &) const = default;
};

/// No two indices store to one element, except that a store whose map uses no
/// reduced axis happens once for all of them, even if there are none. Its value
/// does not vary along those axes.
struct Store {
  Access access;
  ValueId value = 0;
  bool operator==(const Store &) const = default;
};

/// Bytes that a kernel sets to zero before it stores anything: padding that no
/// index reaches.
struct ClearedBytes {
  unsigned buffer = 0;
  Size offset;
  Size count;
  bool operator==(const ClearedBytes &) const = default;
};

/// The sum of `source * weights` over a kernel's reduced axes.
///
/// With an I32 accumulator both operands are integers of at most 32 bits, and
/// the sum wraps. With an F32 accumulator the operands have any type of at most
/// 32 bits and are converted to F32; a weight is then `(w - zeroPoint) * scale`
/// in F32, rounded to `dequantizedType`. Either parameter may be absent, and
/// there are none unless the weights are integers of 4 or 8 bits.
struct Contraction {
  ScalarType accumulator = ScalarType::F32;
  Access source;
  Access weights;
  std::optional<Access> weightsZeroPoint;
  std::optional<Access> weightsScale;
  /// F32, F16 or BF16.
  ElementType dequantizedType = ElementType::F32;
  Precision precision = Precision::Full;
  bool operator==(const Contraction &) const = default;
};

/// What a kernel does along an axis (see AxisKernel.h). Module files hold these
/// numbers.
enum class AxisAlgorithm : uint8_t {
  ScanSum,
  ScanProduct,
  ScanMin,
  ScanMax,
  ScatterSum,
  ScatterProduct,
  ScatterMin,
  ScatterMax,
  Scatter,
  Sort,
};

/// One launch: a nest of loops around loads, a scalar program and stores.
///
/// - A *map* has no reduced axes.
/// - A *contraction* sums over its reduced axes first, and its program, loads
///   and stores use only the others.
/// - A *reduce* kernel has reduced axes and reductions in its program.
/// - A *scan*, a *scatter* or a *sort* has an algorithm in place of a program,
///   and that decides which element of a line is stored where.
struct Kernel {
  enum class Kind : uint8_t { Map, Contraction, Reduce, Scan, Scatter, Sort };

  /// The extent of each loop. The last `reducedAxes` are the reduced ones.
  Shape loops;
  unsigned reducedAxes = 0;
  std::optional<Contraction> contraction;
  std::vector<Access> loads;
  Program program;
  std::vector<Store> stores;
  std::vector<ClearedBytes> cleared;
  std::optional<AxisAlgorithm> algorithm;

  Kind kind() const {
    if (algorithm == AxisAlgorithm::Sort)
      return Kind::Sort;
    if (algorithm)
      return algorithm < AxisAlgorithm::ScatterSum ? Kind::Scan : Kind::Scatter;
    if (contraction)
      return Kind::Contraction;
    return reducedAxes ? Kind::Reduce : Kind::Map;
  }

  /// This kernel with numbers for its symbols.
  Kernel resolve(std::span<const int64_t> symbols) const;

  bool operator==(const Kernel &) const = default;
};

} // namespace postfuse

#endif // POSTFUSE_CORE_PLAN_KERNEL_H
