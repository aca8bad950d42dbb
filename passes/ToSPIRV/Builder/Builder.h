// Writes a compute shader in the spirv dialect, without showing MLIR to its
// users. They read like the shader itself:
//
//   Pointer sum = builder.variable(builder.f32(0));
//   builder.loop(first, count, stride, [&](const Value &index) {
//     sum.store(sum.load() + builder.at(base + index * 4, Kind::F32).load());
//   });
//
// A value is visible to the end of the body that made it. What has to outlive
// that goes in a variable.

#ifndef POSTFUSE_TOSPIRV_BUILDER_BUILDER_H
#define POSTFUSE_TOSPIRV_BUILDER_BUILDER_H

#include "ToSPIRV/Builder/Value.h"

#include <functional>
#include <memory>
#include <string_view>

namespace mlir {
class MLIRContext;
class Operation;
} // namespace mlir

namespace postfuse::shader {

/// A place in global or shared memory, or a variable.
struct Pointer {
  Builder *builder = nullptr;
  void *handle = nullptr;
  /// What it points to, or to an array of.
  Type type;

  Value load() const;
  void store(const Value &value) const;
  /// Applies an instruction such as `AtomicIAdd`, in no order with any other,
  /// and gives the value before.
  Value update(std::string_view atomic, const Value &operand) const;

  /// An element of an array.
  Pointer operator[](const Value &index) const;
  /// A lane of a vector.
  Pointer lane(const Value &index) const;

  // These move a fragment whose rows, or else columns, start `stride` array
  // elements apart.
  Value loadFragment(const Type &fragment, unsigned stride, bool byRows) const;
  void storeFragment(const Value &fragment, unsigned stride, bool byRows) const;
};

class Builder {
public:
  using Body = std::function<void()>;

  explicit Builder(mlir::MLIRContext &context);
  ~Builder();

  /// Ends the shader, and gives the caller a `spirv.module` to own.
  mlir::Operation *finish(unsigned invocations);
  /// Ends the shader, and gives its binary.
  std::vector<uint32_t> serialize(unsigned invocations);

  Value constant(Kind kind, int64_t bits);
  /// `value` converted to `kind`.
  Value number(Kind kind, int64_t value);
  Value boolean(bool value) { return constant(Kind::Bool, value); }
  Value i32(int64_t value) { return constant(Kind::I32, value); }
  Value f32(float value);
  Value f64(double value);
  /// Whether any value so far is an F64.
  bool usesDoubles() const;

  /// The op `spirv.NAME`, which has no effects and at most three operands. An
  /// equal one that is visible here is reused.
  Value apply(std::string_view name, const Type &type, const Values &operands);
  /// Calls the function `name`, which has no effects. The first call defines it
  /// by `body`, which sees only its parameters.
  Value call(std::string_view name, const Values &arguments,
             const std::function<Value(const Values &)> &body);
  /// A vector from its lanes, or a fragment that is full of one value.
  Value construct(const Type &type, const Values &parts);
  Value extract(const Value &vector, unsigned lane);
  /// `whole` with `part` for one of its lanes, or one of the elements that this
  /// invocation holds of a fragment.
  Value insert(const Value &part, const Value &whole, unsigned lane);
  /// The high word of the product of two unsigned words.
  Value multiplyHigh(const Value &left, const Value &right);
  /// The sum of the four products of bytes in two words.
  Value dotBytes(const Value &left, bool leftSigned, const Value &right,
                 bool rightSigned);
  /// Integers count as signed.
  Value multiplyFragments(const Value &left, const Value &right,
                          const Value &sum);
  /// Reduces with `spirv.GroupNonUniformNAME`. It takes no I64.
  Value reduceSubgroup(std::string_view name, const Value &value);

  /// An input such as `WorkgroupId`, made of I32.
  Value builtIn(std::string_view name, unsigned lanes = 1);
  /// One of the `count` I64 that the push constants consist of.
  Value pushConstant(unsigned index, unsigned count);

  Pointer variable(const Value &initial);
  Pointer sharedArray(const Type &element, unsigned count);
  /// Global memory at a device address that is aligned to the size of `type`.
  Pointer at(const Value &address, const Type &type);
  /// Waits for the workgroup and for its writes to shared memory.
  void barrier();
  /// The same for the subgroup.
  void subgroupBarrier();

  void when(const Value &condition, const Body &then,
            const Body &otherwise = nullptr);
  /// Calls `body` with `begin`, `begin + step` and so on, below `end`.
  void loop(const Value &begin, const Operand &end, int64_t step,
            const std::function<void(const Value &)> &body);
  /// Computes a value at the start of the shader, so it is visible everywhere.
  Value atStart(const std::function<Value()> &compute);

private:
  friend Pointer;
  struct State;
  std::unique_ptr<State> state;
};

} // namespace postfuse::shader

#endif // POSTFUSE_TOSPIRV_BUILDER_BUILDER_H
