#include "OneDnn/Workload.h"

#include "OneDnn/Readers.h"
#include "OneDnn/Text.h"

#include <algorithm>
#include <ostream>

namespace postfuse::onednn {

Workload Workload::read(std::string_view bytes,
                        const std::filesystem::path &path,
                        int64_t expansionLimit) {
  Workload workload;
  std::string text = decodeText(bytes);
  if (isLog(text))
    readLog(text, path.filename(), workload);
  else
    readList(text, path, expansionLimit, workload);
  return workload;
}

void Workload::add(Problem problem, const Sighting &sighting) {
  auto [position, isNew] = positions.try_emplace(problem, distinct.size());
  if (isNew) {
    distinct.push_back(
        {std::move(problem), sighting, 1, sighting.milliseconds.value_or(0)});
    return;
  }
  Entry &entry = distinct[position->second];
  Sighting &known = entry.sighting;
  ++entry.mentions;
  entry.milliseconds += sighting.milliseconds.value_or(0);
  known.calls += sighting.calls;
  if (sighting.milliseconds &&
      (!known.milliseconds || sighting.milliseconds < known.milliseconds)) {
    known.milliseconds = sighting.milliseconds;
    known.implementation = sighting.implementation;
  }
}

void Workload::skip(const std::string &reason, const std::string &location,
                    int64_t mentions, double milliseconds) {
  Skipped &skipped =
      skips.try_emplace(reason, Skipped{0, location}).first->second;
  skipped.mentions += mentions;
  skipped.milliseconds += milliseconds;
}

void Workload::printSkipped(std::ostream &stream,
                            double totalMilliseconds) const {
  // A file of another kind gives a new reason for each word.
  constexpr size_t mostReasons = 40;
  std::vector<std::pair<std::string, Skipped>> sorted(skips.begin(),
                                                      skips.end());
  std::ranges::sort(sorted, {}, [](const auto &skip) {
    return std::tuple(-skip.second.milliseconds, -skip.second.mentions,
                      std::string_view(skip.first));
  });
  int64_t others = 0;
  for (size_t index = 0; index < sorted.size(); ++index) {
    const auto &[reason, skipped] = sorted[index];
    if (index >= mostReasons) {
      others += skipped.mentions;
      continue;
    }
    stream << "skipped " << skipped.mentions << ": " << reason << " (first at "
           << skipped.firstLocation << ')';
    if (totalMilliseconds > 0 && skipped.milliseconds > 0)
      stream << ", " << formatShare(skipped.milliseconds, totalMilliseconds)
             << " of the time";
    stream << '\n';
  }
  if (others > 0)
    stream << "skipped " << others << " for " << sorted.size() - mostReasons
           << " other reasons\n";
}

} // namespace postfuse::onednn
