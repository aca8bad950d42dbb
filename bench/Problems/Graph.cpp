#include "Problems/Graph.h"

namespace postfuse::bench {

GraphWriter::Value GraphWriter::declare(const Tensor &tensor,
                                        std::string_view attributes) {
  Value value = {"%arg" + std::to_string(arguments.size()), tensor.mlirType()};
  signature += (arguments.empty() ? "" : ", ") + value.name + ": " + value.type;
  signature += attributes;
  arguments.push_back(tensor);
  return value;
}

std::string GraphWriter::clause(std::string_view keyword,
                                const std::optional<Tensor> &tensor) {
  if (!tensor)
    return "";
  Value value = constant(*tensor);
  return " " + std::string(keyword) + "(" + value.name + " : " + value.type +
         ")";
}

Graph GraphWriter::finish(const Tensor &result, const std::string &clauses) {
  std::string type = result.mlirType();
  if (last.type != type || !clauses.empty())
    add(type, "reorder ", last.name, clauses, " : ", last.type, " -> ", type);
  return {"func.func @main(" + signature + ") -> " + type + " {\n" +
              body.str() + "  return " + last.name + " : " + type + "\n}\n",
          arguments, result};
}

} // namespace postfuse::bench
