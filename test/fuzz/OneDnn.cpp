// The input is an ONEDNN_VERBOSE log or a benchdnn list.

#include "Target.h"

#include "OneDnn/Text.h"
#include "OneDnn/Workload.h"

void postfuse::fuzz::exercise(std::string_view input) {
  if (onednn::decodeText(input).find("--batch") != std::string::npos)
    fail("a fuzzer is not to open whatever files it can name");
  // More combinations of the same options take time and reach no new code.
  constexpr int64_t expansionLimit = 256;
  onednn::Workload workload =
      onednn::Workload::read(input, "input", expansionLimit);
  std::ostringstream skipped;
  workload.printSkipped(skipped);
  if (workload.entries().empty())
    fail("expected a problem, got none\n", skipped.str());
  for (const onednn::Workload::Entry &entry : workload.entries())
    require(entry.mentions > 0 && entry.sighting.calls >= 0,
            "counts do not wrap");
}
