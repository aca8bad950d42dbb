#include "Reports/Reports.h"

#include <nlohmann/json.hpp>
#include <ostream>

namespace postfuse::bench {
namespace {

using Json = nlohmann::ordered_json;

Json toJson(const std::optional<Figure> &figure) {
  return figure ? Json{{"best", figure->least}, {"median", figure->median}}
                : Json();
}

Json toJson(std::optional<double> number) {
  return number ? Json(*number) : Json();
}

Json toJson(const std::string &text) {
  return text.empty() ? Json() : Json(text);
}

Json toJson(const Statistic &statistic) {
  if (statistic.count == 0)
    return {};
  return {{"rows", statistic.count},
          {"geometric_mean", statistic.mean},
          {"worst", statistic.worst},
          {"worst_row", statistic.worstRow}};
}

Json toJson(const Row &row) {
  return {{"name", row.name},
          {"groups", row.groups},
          {"threads", row.threads},
          {"postfuse", toJson(row.ours)},
          {"onednn", toJson(row.peer)},
          {"yardstick", toJson(row.yardstick)},
          {"onednn_over_postfuse", toJson(row.ratio())},
          {"yardstick_over_postfuse", toJson(row.share())},
          {"postfuse_failure", toJson(row.failure)},
          {"onednn_way", toJson(row.peerName)},
          {"onednn_fault", toJson(row.peerFault)},
          {"note", toJson(row.note)}};
}

Json toJson(const Summary &summary) {
  return {{"group", toJson(summary.group)},
          {"threads", summary.threads},
          {"rows", summary.rows},
          {"onednn_faults", summary.wrongPeers},
          {"onednn_over_postfuse", toJson(summary.ratio)},
          {"yardstick_over_postfuse", toJson(summary.share)}};
}

template <typename Item> Json toJson(const std::vector<Item> &items) {
  Json array = Json::array();
  for (const Item &item : items)
    array.push_back(toJson(item));
  return array;
}

} // namespace

void writeJson(std::ostream &stream, const Results &results) {
  Json sets = Json::object();
  for (const SetResults &set : results.sets)
    sets[set.set->name] = {{"unit", set.set->countsBytes ? "bytes" : "seconds"},
                           {"rows", toJson(set.rows)},
                           {"summaries", toJson(set.summarize())}};
  Json document = {{"processor", results.processor},
                   {"isa", results.isa},
                   {"onednn", results.peerVersion},
                   {"sets", sets}};
  stream << document.dump(2) << '\n';
}

} // namespace postfuse::bench
