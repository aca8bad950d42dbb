// That a fusion is not possible is an answer, and is returned with its reason.
// An Error, which is thrown, ends the pass.

#ifndef POSTFUSE_ANALYSIS_LEGAL_H
#define POSTFUSE_ANALYSIS_LEGAL_H

#include "Core/Support/Error.h"

#include "llvm/Support/raw_ostream.h"

#include <variant>

namespace postfuse {

/// Why something is not done, in words that a remark can show to the user.
struct Obstacle {
  std::string reason;
};

/// The obstacle whose reason is `parts`, printed one after the other.
template <typename... Parts> Obstacle decline(const Parts &...parts) {
  Obstacle obstacle;
  llvm::raw_string_ostream reason(obstacle.reason);
  (reason << ... << parts);
  return obstacle;
}

/// A `T`, or the obstacle to having one. It is true if there is no obstacle.
template <typename T> class [[nodiscard]] Legal {
public:
  Legal() = default;
  Legal(T value) : state(std::move(value)) {}
  Legal(Obstacle obstacle) : state(std::move(obstacle)) {}

  explicit operator bool() const { return state.index() == 0; }
  /// Throws Error if there is an obstacle, which the caller has ruled out.
  T &operator*() {
    if (!*this)
      fail("internal error: ", reason());
    return std::get<T>(state);
  }
  T *operator->() { return &**this; }

  const Obstacle &obstacle() const { return std::get<Obstacle>(state); }
  const std::string &reason() const { return obstacle().reason; }
  /// The same answer, without the value.
  Legal<std::monostate> legality() const {
    return *this ? Legal<std::monostate>() : obstacle();
  }

private:
  std::variant<T, Obstacle> state;
};

/// Whether something is legal, and why not. `{}` says that it is.
using Legality = Legal<std::monostate>;

} // namespace postfuse

#endif // POSTFUSE_ANALYSIS_LEGAL_H
