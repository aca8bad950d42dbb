#ifndef POSTFUSE_RUNTIME_API_PROFILEREPORT_H
#define POSTFUSE_RUNTIME_API_PROFILEREPORT_H

#include "Runtime/Execution/Profile.h"

#include <iosfwd>

namespace postfuse::runtime {

/// A profile's kernels by time, each beside the limit of the hardware.
class ProfileReport {
public:
  /// So many kernels fit on a screen.
  static constexpr size_t defaultRows = 12;

  /// Measures the limits that matter, which takes some 20 ms each. `profile` is
  /// stopped, and outlives this.
  explicit ProfileReport(const Profile &profile);

  /// A table for people, with at most `mostRows` groups of kernels.
  void writeSummary(std::ostream &stream, size_t mostRows = defaultRows) const;
  /// JSON in Chrome's trace event format.
  void writeTrace(std::ostream &stream) const;

private:
  struct Row {
    const KernelGroup *group = nullptr;
    double bytes = 0;
    /// The time that it would take at the limit; 0 if that is not known.
    double limitSeconds = 0;
    /// `arithmetic` or `memory`, whichever takes longer.
    std::string_view bound;
  };

  /// What is left of the profile's time, by where it went.
  std::vector<std::pair<std::string, double>> timeOutsideKernels() const;

  const Profile &profile;
  std::vector<Row> rows;
  double kernelSeconds = 0;
};

/// With at least three significant digits, and no exponent.
std::string formatMeasurement(double value);

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_API_PROFILEREPORT_H
