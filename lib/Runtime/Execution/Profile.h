// Where the time of calls goes. A profile is started on a thread, and records
// all that any function does for that thread. Without one, each of the hooks
// below is a test of a null pointer.

#ifndef POSTFUSE_RUNTIME_EXECUTION_PROFILE_H
#define POSTFUSE_RUNTIME_EXECUTION_PROFILE_H

#include "Core/Plan/Symbols.h"

#include <array>
#include <chrono>

#include <functional>
#include <map>
#include <set>

namespace postfuse::runtime {

/// What kernels run on. Each function measures a limit, and may be empty.
struct Hardware {
  std::string name;
  /// Of multiplications and additions on a source of that type.
  std::function<double(ElementType)> operationsPerSecond;
  /// Of reading so many bytes over and over.
  std::function<double(int64_t workingSet)> bytesPerSecond;
};

/// The steps that differ only in their buffers and their dynamic extents.
struct KernelGroup {
  std::shared_ptr<const Hardware> hardware;
  std::string kind;
  /// Such as `u8 x s8` for a contraction, or else the type that is stored.
  std::string types;
  std::vector<std::string> absorbed;
  /// Those of the steps, without repeats.
  std::vector<std::string> locations;
  /// The least and the greatest extent that each loop has had.
  Extents least;
  Extents greatest;
  unsigned reducedAxes = 0;

  // The rest adds up over all launches.
  int64_t launches = 0;
  double seconds = 0;
  /// The multiplications and additions of contractions.
  double operations = 0;
  ElementType operandType = ElementType::F32;
  /// What was read and written, by the working set that it was a part of. That
  /// is rounded down to a power of two.
  std::map<int64_t, double> bytes;
};

/// Such as `8..128x384 over 1536`, with the reduced loops last.
std::string formatLoops(std::span<const int64_t> least,
                        std::span<const int64_t> greatest,
                        unsigned reducedAxes);

class Profile {
public:
  /// What the runtime does for its caller.
  enum class Activity : uint8_t { Bind, NewShape, Run };

  /// Counts the time for which it lives towards an activity, if the thread has
  /// a profile.
  class Scope {
  public:
    explicit Scope(Activity activity) : profile(current()), activity(activity) {
      if (profile) [[unlikely]]
        start = profile->enter();
    }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope() {
      if (profile) [[unlikely]]
        profile->leave(activity, start);
    }

    Profile *const profile;

  private:
    Activity activity;
    double start = 0;
  };

  /// A step with one set of extents.
  struct TracedStep {
    const KernelGroup *group = nullptr;
    Extents loops;
    std::string location;
    auto operator<=>(const TracedStep &) const = default;
  };

  /// An interval of the trace.
  struct Event {
    std::variant<Activity, const TracedStep *> subject;
    double start = 0;
    double end = 0;
  };
  /// The trace ends after so many, while the totals go on.
  static constexpr size_t mostEvents = 100'000;

  /// Starts to record the calling thread. Throws Error if a profile does so.
  Profile();
  Profile(const Profile &) = delete;
  Profile &operator=(const Profile &) = delete;
  /// It has been stopped, or else this is its thread.
  ~Profile();

  /// Does nothing the second time. Throws Error on another thread.
  void stop();

  /// The one that records this thread, if any.
  static Profile *current() { return recording; }

  /// The seconds since the start, less those of the profile's own bookkeeping.
  double now() const;

  /// Announces a run of `plan`. `identity` stands for the other arguments: with
  /// the same one as last time, they are not looked at.
  void expectSteps(const std::shared_ptr<const void> &identity,
                   const Plan &plan, std::span<const int64_t> symbols,
                   const std::shared_ptr<const Hardware> &hardware);

  /// Records a launch of the run that was announced. It allocates nothing, and
  /// may be called from a worker, one at a time.
  void addLaunch(unsigned step, double start, double end) noexcept;

  // What it has recorded.
  bool isStopped() const { return stopped; }
  double seconds() const { return total; }
  /// Those of the whole time that were spent in the runtime, kernels included.
  double secondsInRuntime() const { return inRuntime; }
  double secondsIn(Activity activity) const {
    return totalOf(activity).seconds;
  }
  int64_t countOf(Activity activity) const { return totalOf(activity).count; }
  const std::map<std::string, KernelGroup> &groups() const { return kernels; }
  std::span<const Event> events() const { return trace; }

private:
  using Clock = std::chrono::steady_clock;

  struct Total {
    int64_t count = 0;
    double seconds = 0;
  };

  /// What each launch of a step adds to its group.
  struct ExpectedStep {
    KernelGroup *group = nullptr;
    const TracedStep *traced = nullptr;
    Extents loops;
    double operations = 0;
    /// An entry of the group's `bytes`, for constants and for the rest.
    std::array<std::pair<double *, double>, 2> bytes;
  };

  double enter();
  void leave(Activity activity, double start) noexcept;
  void addEvent(const Event &event) noexcept;
  KernelGroup &groupOf(const Step &step,
                       const std::shared_ptr<const Hardware> &hardware);
  const Total &totalOf(Activity activity) const {
    return activities[static_cast<size_t>(activity)];
  }

  static inline thread_local Profile *recording = nullptr;

  Clock::time_point origin;
  bool stopped = false;
  double total = 0;
  double inRuntime = 0;
  /// The scopes that are open.
  int depth = 0;
  std::array<Total, 3> activities;
  std::map<std::string, KernelGroup> kernels;
  std::set<TracedStep> tracedSteps;
  std::vector<Event> trace;

  std::weak_ptr<const void> lastIdentity;
  /// By step of the last plan.
  std::vector<ExpectedStep> expected;
};

} // namespace postfuse::runtime

#endif // POSTFUSE_RUNTIME_EXECUTION_PROFILE_H
