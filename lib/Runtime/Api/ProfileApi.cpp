// The C API of profiles.

#include "Runtime/Api/Guard.h"
#include "Runtime/Api/ProfileReport.h"
#include "Runtime/Explanation/Explanation.h"

#include <sstream>

using namespace postfuse;
using namespace postfuse::runtime;

struct PostfuseProfile {
  /// What `write` prints, which lives until the next call.
  template <typename Write> const char *print(Write write) {
    if (!recorded.isStopped())
      fail("expected a profile that has been stopped, got one that is "
           "recording");
    std::ostringstream stream;
    write(stream);
    text = std::move(stream).str();
    return text.c_str();
  }

  /// The same for what `write` makes of the report.
  template <typename Write> const char *render(Write write) {
    return print([&](std::ostream &stream) {
      if (!report)
        report.emplace(recorded);
      write(*report, stream);
    });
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

PostfuseError *postfuseProfilePage(PostfuseProfile *profile,
                                   const PostfuseModule *module,
                                   const char **html) {
  return guard([&] {
    *required(html, "html") = nullptr;
    *html = required(profile, "profile")->print([&](std::ostream &stream) {
      writePage(stream, std::array{required(module, "module")->module.get()},
                KernelTimes(profile->recorded));
    });
  });
}

void postfuseReleaseProfile(PostfuseProfile *profile) {
  // Another thread may still be writing to it.
  if (profile && !profile->recorded.isStopped() &&
      Profile::current() != &profile->recorded)
    return;
  delete profile;
}
