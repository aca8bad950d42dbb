// The lines that ONEDNN_VERBOSE prints. After a prefix that has grown from
// version to version, each has the same fields:
//
//   operation,engine,primitive,implementation,propagation,tensors,attributes,
//   auxiliary,problem,milliseconds

#include "Core/Support/Error.h"
#include "OneDnn/Attributes.h"
#include "OneDnn/Readers.h"
#include "OneDnn/Text.h"
#include "OneDnn/Windows.h"

#include <algorithm>
#include <charconv>
#include <memory>
#include <span>

namespace postfuse::onednn {
namespace {

/// The end of `onednn_verbose,`, `dnnl_verbose,` and `mkldnn_verbose,`.
constexpr auto markers =
    std::to_array<std::string_view>({"dnn_verbose,", "dnnl_verbose,"});

enum Field : uint8_t {
  Operation,
  Engine,
  PrimitiveName,
  Implementation,
  Propagation,
  Tensors,
  Attributes,
  Auxiliary,
  Descriptor,
  Time,
  FieldCount,
};

/// `name:type:properties:kind:tag:strides:flags`, taken apart.
struct LoggedTensor {
  explicit LoggedTensor(std::string_view text);

  std::string_view name;
  std::string_view type;
  std::string_view kind;
  std::string_view tag;
  std::string_view strides;
  /// Whether the library chose the layout.
  bool wasAny = false;
  /// Of a matmul's bias.
  std::optional<Mask> mask;
  Compensation compensation;
};

/// The summed axis of `ldigo` and of `ldio` is the third.
constexpr Mask rnnCompensationMask = allAxes & ~0b100U;
constexpr int32_t rnnFlags = 4 | 16;

LoggedTensor::LoggedTensor(std::string_view text) {
  constexpr std::string_view maskSuffix = "_mask";
  if (size_t at = text.rfind(maskSuffix); at != std::string_view::npos) {
    mask = parseMask(text.substr(at + maskSuffix.size()));
    text = text.substr(0, at);
  }
  Fields fields(text, ':');
  // Version 0 of the format writes `src_f32` for `src:f32`.
  bool isJoined = fields.at(1).find_first_not_of("apo0") == std::string::npos;
  size_t joint = isJoined ? fields.at(0).find('_') : std::string_view::npos;
  name = fields.at(0).substr(0, joint);
  type = isJoined ? fields.at(0).substr(joint + 1) : fields.at(1);
  size_t next = isJoined ? 1 : 2;
  wasAny = fields.at(next++).find('a') != std::string_view::npos;
  kind = fields.at(next++);
  tag = fields.at(next++);
  for (; next < fields.size(); ++next) {
    std::string_view field = fields.at(next);
    if (consumePrefix(field, "s8m"))
      compensation.s8s8 = parseMask(field);
    else if (consumePrefix(field, "zpm"))
      compensation.zeroPoint = parseMask(field);
    else if (consumePrefix(field, "sa"))
      compensation.adjustment = parseFloat(field);
    else if (!consumePrefix(field, "f"))
      strides = field;
    else if (parseInteger(field) & rnnFlags)
      compensation.rnn = rnnCompensationMask;
  }
}

void setTensor(Tensor &tensor, const LoggedTensor &logged) {
  tensor.type = parseType(logged.type);
  if (logged.kind != "blocked" && logged.kind != "any")
    fail("postfuse has no memory format ", quote(logged.kind));
  tensor.setLayout(logged.tag, logged.strides);
}

void setProductTensors(Problem &problem, const LoggedTensor &weights,
                       const LoggedTensor *bias) {
  // We choose our own packing where oneDNN chose its.
  if (weights.wasAny)
    problem.second.type = parseType(weights.type);
  else
    setTensor(problem.second, weights);
  problem.inferConstantWeights(weights.wasAny);
  Mask columns = problem.primitive == Primitive::Matmul
                     ? 1U << (problem.destination.shape.size() - 1)
                     : parseMask("per_oc");
  if (bias)
    problem.bias = {parseType(bias->type), bias->mask.value_or(columns)};
}

/// The condition of a select is its third source, and has the third shape.
void setCondition(Problem &problem, const LoggedTensor &logged,
                  std::string_view shape) {
  Tensor condition = {.shape = parseExtents(shape)};
  setTensor(condition, logged);
  Mask mask = 0;
  for (size_t axis = 0; axis < condition.shape.size(); ++axis)
    mask |= Mask{condition.shape[axis] != 1} << axis;
  problem.operation.condition = {
      .type = condition.type, .mask = mask, .tag = condition.tag};
}

void readTensors(Problem &problem, std::string_view text,
                 const Fields &shapes) {
  std::vector<LoggedTensor> tensors;
  for (std::string_view word : splitWords(text))
    if (LoggedTensor tensor(word); !tensor.type.ends_with("undef"))
      tensors.push_back(tensor);
  auto find = [&](std::string_view name,
                  size_t passed = 0) -> const LoggedTensor * {
    for (const LoggedTensor &tensor : tensors)
      if (tensor.name.starts_with(name) && passed-- == 0)
        return &tensor;
    return nullptr;
  };
  auto get = [&](std::string_view name, size_t passed = 0) {
    const LoggedTensor *tensor = find(name, passed);
    // A primitive whose tensors are alike logs one.
    if (!tensor)
      tensor = find("data");
    if (!tensor)
      fail("expected a tensor ", quote(name), " in the line");
    return *tensor;
  };

  setTensor(problem.source, get("src"));
  setTensor(problem.destination, get("dst"));
  if (problem.hasWeights())
    setProductTensors(problem, get("wei"), find("bia"));
  if (problem.primitive == Primitive::Binary)
    setTensor(problem.second, get("src", 1));
  if (problem.operation.kind == PostOp::Kind::Select && shapes.size() > 2)
    setCondition(problem, get("src", 2), shapes.at(2));
  if (problem.primitive == Primitive::Reorder)
    problem.compensation = get("dst").compensation;
}

/// Attributes end at a space. In version 1 they end at a semicolon, and their
/// lists stand in quotes.
void readAttributes(Problem &problem, std::string_view text) {
  std::string separated(text);
  bool isQuoted = false;
  for (char &letter : separated) {
    isQuoted ^= letter == '\'';
    if (letter == ';' && !isQuoted)
      letter = ' ';
  }
  for (std::string_view word : splitWords(separated)) {
    consumePrefix(word, "attr-");
    size_t colon = word.find(':');
    readAttribute(problem, word.substr(0, colon), word.substr(colon + 1));
  }
}

void readAuxiliary(Problem &problem, std::string_view text) {
  std::map<std::string_view, std::string_view> values = {{"alpha", "0"},
                                                         {"beta", "0"}};
  for (std::string_view word : splitWords(text)) {
    Fields pair(word, ':');
    values[pair.at(0) == "group_size" ? "group" : pair.at(0)] = pair.at(1);
  }
  if (problem.primitive == Primitive::Shuffle) {
    problem.axis = parseInteger(values["axis"]);
    problem.groupSize = parseInteger(values["group"]);
  } else if (problem.primitive == Primitive::Eltwise ||
             problem.primitive == Primitive::Binary) {
    problem.operation = parseOperation(
        values["alg"], parseFloat(values["alpha"]), parseFloat(values["beta"]));
  } else if (problem.primitive == Primitive::Pooling) {
    problem.pooling = parsePooling(values["alg"]);
  } else if (values.contains("runtime_dims_masks")) {
    Fields masks(text.substr(text.find("runtime_dims_masks")), ':');
    problem.source.runtimeAxes = parseMask(masks.at(1));
    problem.second.runtimeAxes = parseMask(Fields(masks.at(2), ' ').at(0));
  } else if (values.contains("runtime-dim-mask")) {
    problem.source.runtimeAxes = parseMask(values["runtime-dim-mask"]);
  }
}

Problem parseProblem(std::span<const std::string_view> fields) {
  if (fields.size() > Engine && !fields[Engine].starts_with("cpu") &&
      !fields[Engine].starts_with("gpu"))
    fail("expected an engine, as oneDNN logs it since 1.0, got ",
         quote(fields[Engine]));
  if (fields.size() < FieldCount)
    fail("the line is cut short");
  Problem problem = {.primitive = parsePrimitive(fields[PrimitiveName])};
  problem.isBackward = fields[Propagation].starts_with("backward");
  if (problem.isBackward && problem.primitive != Primitive::Shuffle)
    fail("a backward pass of ", nameOf(problem.primitive));
  std::string_view shapes = Fields(fields[Descriptor], ' ').at(0);
  problem.setShapes(shapes);
  readAuxiliary(problem, fields[Auxiliary]);
  readTensors(problem, fields[Tensors], Fields(shapes, ':'));
  readAttributes(problem, fields[Attributes]);
  return problem;
}

/// Other output may follow the time with no line break.
std::optional<double> findTime(std::string_view text) {
  if (!startsWithDigit(text))
    return std::nullopt;
  double time = 0;
  const char *begin = std::to_address(text.begin());
  std::from_chars(begin, begin + text.size(), time);
  return time;
}

/// Whether a line is about a primitive that ran or was made, unlike the header
/// and the diagnostics of dispatching.
bool isOperation(std::string_view field) {
  return field == "exec" || field == "exec:external" || field == "create" ||
         field.starts_with("create:cache") || field.ends_with("cache_hit") ||
         field == "create:from_cache_blob";
}

void readRecord(std::string_view record, const std::string &location,
                Workload &workload) {
  std::vector<std::string_view> all = split(record, ',');
  auto operation = std::ranges::find_if(all, isOperation);
  if (operation == all.end())
    return;
  // The primitives inside such a call have lines and times of their own.
  for (std::string component : {"graph", "ukernel"})
    if (std::find(all.begin(), operation, component) != operation)
      return workload.skip("a call of oneDNN's " + component + " API",
                           location);
  std::span<const std::string_view> fields(operation, all.end());
  bool isCall = operation->starts_with("exec");
  std::optional<double> time;
  if (isCall && fields.size() > Time)
    time = findTime(fields[Time]);
  try {
    Problem problem = parseProblem(fields);
    workload.add(std::move(problem),
                 {.location = location,
                  .calls = isCall,
                  .implementation = printable(fields[Implementation]),
                  .milliseconds = time});
  } catch (const Error &error) {
    workload.skip(error.what(), location, 1, time.value_or(0));
  }
}

/// Where the first marker in `text` ends, if there is one.
std::optional<size_t> findRecord(std::string_view text) {
  constexpr std::string_view common = "_verbose,";
  for (size_t end = 0; (end = text.find(common, end)) != std::string::npos;) {
    end += common.size();
    for (std::string_view marker : markers)
      if (text.substr(0, end).ends_with(marker))
        return end;
  }
  return std::nullopt;
}

} // namespace

bool isLog(std::string_view text) { return findRecord(text).has_value(); }

void readLog(std::string_view text, const std::string &name,
             Workload &workload) {
  size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    // Threads that log at once leave several records on one line.
    for (std::optional<size_t> begin = findRecord(line); begin;) {
      line.remove_prefix(*begin);
      begin = findRecord(line);
      readRecord(line.substr(0, begin.value_or(line.size())),
                 name + ':' + std::to_string(number), workload);
    }
  }
}

} // namespace postfuse::onednn
