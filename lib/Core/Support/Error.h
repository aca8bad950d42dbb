#ifndef POSTFUSE_CORE_SUPPORT_ERROR_H
#define POSTFUSE_CORE_SUPPORT_ERROR_H

#include <sstream>
#include <stdexcept>

namespace postfuse {

/// A failure whose message is meant for the user. The libraries under `lib`
/// throw it; the C API, the tools and the passes catch it, so it never unwinds
/// through a host or through MLIR.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Throws an Error whose message is `parts`, printed one after the other.
template <typename... Parts> [[noreturn]] void fail(const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(message.str());
}

} // namespace postfuse

#endif // POSTFUSE_CORE_SUPPORT_ERROR_H
