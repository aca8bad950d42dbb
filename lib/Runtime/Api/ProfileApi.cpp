// The C API of profiles.

#include "Runtime/Api/Guard.h"
#include "Runtime/Api/ProfileReport.h"

#include <sstream>

using namespace postfuse;
using namespace postfuse::runtime;

struct PostfuseProfile {
  /// What `write` makes of the report, which lives until the next call.
  template <typename Write> const char *render(Write write) {
    if (!recorded.isStopped())
      fail("expected a profile that has been stopped, got one that is "
           "recording");
    if (!report)
      report.emplace(recorded);
    std::ostringstream stream;
    write(*report, stream);
    text = std::move(stream).str();
    return text.c_str();
  }

  Profile recorded;
  std::optional<ProfileReport> report;
  std::string text;
};

PostfuseError *postfuseStartProfile(PostfuseProfile **profile) {
  return guard([&] {
    *required(profile, "profile") = nullptr;
    *profile = new PostfuseProfile;
  });
}

PostfuseError *postfuseStopProfile(PostfuseProfile *profile) {
  return guard([&] { required(profile, "profile")->recorded.stop(); });
}

PostfuseError *postfuseProfileSummary(PostfuseProfile *profile, size_t rows,
                                      const char **text) {
  return guard([&] {
    *required(text, "text") = nullptr;
    *text =
        required(profile, "profile")
            ->render([&](const ProfileReport &report, std::ostream &stream) {
              report.writeSummary(stream,
                                  rows ? rows : ProfileReport::defaultRows);
            });
  });
}

PostfuseError *postfuseProfileTrace(PostfuseProfile *profile,
                                    const char **json) {
  return guard([&] {
    *required(json, "json") = nullptr;
    *json = required(profile, "profile")
                ->render(std::mem_fn(&ProfileReport::writeTrace));
  });
}

void postfuseReleaseProfile(PostfuseProfile *profile) {
  // Another thread may still be writing to it.
  if (profile && !profile->recorded.isStopped() &&
      Profile::current() != &profile->recorded)
    return;
  delete profile;
}
