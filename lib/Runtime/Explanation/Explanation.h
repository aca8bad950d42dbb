// What a module does and why, for people: as text, and as a web page.

#ifndef POSTFUSE_RUNTIME_EXPLANATION_EXPLANATION_H
#define POSTFUSE_RUNTIME_EXPLANATION_EXPLANATION_H

#include "Core/Plan/Module.h"

#include <iosfwd>
#include <map>

namespace postfuse::runtime {

class Profile;

/// Each kernel with what it absorbed, reads and writes, then each remark, and
/// then the `ops` that went in, if they are known.
void writeListing(std::ostream &stream, const Module &module,
                  std::string_view ops = {});

/// One screen: the listing if that fits, and otherwise each distinct kernel
/// once and the commonest reasons for which ops did not fuse.
void writeScreen(std::ostream &stream, const Module &module,
                 std::string_view ops = {});

/// The mean time in a call that a profile saw for each kernel.
class KernelTimes {
public:
  /// Kernels that a profile cannot tell apart have the same key.
  using Key = std::tuple<std::string, std::string, std::vector<std::string>>;
  static Key keyOf(const Step &step);

  KernelTimes() = default;
  explicit KernelTimes(const Profile &profile);

  /// Of all kernels with that key together; nothing if none ran.
  std::optional<double> findSeconds(const Key &key) const;

private:
  std::map<Key, double> seconds;
};

/// An HTML page that needs no other file, with the kernels of `modules` as one
/// graph. It is named after the first.
void writePage(std::ostream &stream, std::span<const Module *const> modules,
               const KernelTimes &times = {});

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXPLANATION_EXPLANATION_H
