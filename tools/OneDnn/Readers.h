// The readers behind Workload::read. They take decoded text.

#ifndef POSTFUSE_ONEDNN_READERS_H
#define POSTFUSE_ONEDNN_READERS_H

#include "OneDnn/Workload.h"

namespace postfuse::onednn {

/// Whether oneDNN wrote any part of `text`.
bool isLog(std::string_view text);
void readLog(std::string_view text, const std::string &name,
             Workload &workload);

void readList(std::string_view text, const std::filesystem::path &path,
              int64_t expansionLimit, Workload &workload);

/// One value for each of benchdnn's options, by its name without the dashes.
using Options = std::map<std::string_view, std::string_view>;

/// The problem that a benchdnn `driver` makes of `descriptor`. Without a driver
/// it goes by the descriptor and the options. Throws Error.
Problem parseListedProblem(std::string_view driver, Options options,
                           std::string_view descriptor);

} // namespace postfuse::onednn

#endif // POSTFUSE_ONEDNN_READERS_H
