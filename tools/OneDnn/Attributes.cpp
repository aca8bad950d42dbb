#include "OneDnn/Attributes.h"

#include "Core/Support/Error.h"
#include "OneDnn/Text.h"

#include <algorithm>

namespace postfuse::onednn {
namespace {

/// They choose among implementations, or allow less precision than ours.
constexpr auto ignoredAttributes = std::to_array<std::string_view>(
    {"scratchpad", "scratchpad_mode", "fpmath", "fpmath_mode", "acc",
     "acc-mode", "deterministic"});

/// The entries of a list: `a+b`, or `'a;b;'` in version 1. An entry starts with
/// a letter, so the plus sign in `1e+10` separates nothing.
std::vector<std::string_view> splitEntries(std::string_view text) {
  std::vector<std::string_view> entries;
  for (std::string_view word : splitWords(text, "+;'")) {
    if (startsWithDigit(word) && !entries.empty())
      entries.back() = {entries.back().begin(), word.end()};
    else
      entries.push_back(word);
  }
  return entries;
}

/// Reads `type[:mask[:tag]]` from `first` on.
Parameter parseOperand(const Fields &fields, size_t first) {
  if (!fields.at(first + 3).empty())
    fail("postfuse reads no strides on the operand of a post-op");
  std::string_view tag = fields.at(first + 2);
  return {.type = parseType(fields.at(first)),
          .mask = parseMask(fields.at(first + 1, "common")),
          .tag = printable(tag == "any" ? "" : tag)};
}

void readSelect(PostOp &select, const Fields &fields) {
  select.operand = parseOperand(Fields(fields.at(1), '.'), 0);
  Fields condition(fields.at(2), '.');
  select.condition.mask = parseMask(condition.at(0, "per_tensor"));
  if (condition.at(1) != "any")
    select.condition.tag = printable(condition.at(1));
}

void readPostOp(std::vector<PostOp> &postOps, std::string_view text) {
  Fields fields(text, ':');
  std::string_view name = fields.at(0);
  if (name == "sum") {
    postOps.push_back({.kind = PostOp::Kind::Sum,
                       .algorithm = "sum",
                       .scale = parseFloat(fields.at(1, "1")),
                       .zeroPoint = parseInteger(fields.at(2, "0"))});
    if (fields.at(3, "undef") != "undef")
      postOps.back().sumType = parseType(fields.at(3));
    return;
  }
  if (name == "prelu") {
    postOps.push_back({.kind = PostOp::Kind::Prelu,
                       .algorithm = "prelu",
                       .operand = {.mask = parseMask(fields.at(1, "0"))}});
    return;
  }
  if (name.starts_with("dw"))
    fail("postfuse has no depthwise convolution as a post-op");

  PostOp &postOp = postOps.emplace_back(parseOperation(name, 0, 0));
  // Only a log has the prefix, and it writes a select like any other binary.
  if (postOp.kind == PostOp::Kind::Select && name == "select") {
    readSelect(postOp, fields);
  } else if (postOp.kind != PostOp::Kind::Eltwise) {
    postOp.operand = parseOperand(fields, 1);
  } else {
    postOp = parseOperation(name, parseFloat(fields.at(1, "0")),
                            parseFloat(fields.at(2, "0")));
    if (float scale = parseFloat(fields.at(3, "1")); scale != 1)
      postOps.push_back(parseOperation("linear", scale, -0.0F));
  }
}

Tensor &tensorNamed(Problem &problem, std::string_view name) {
  if (name == "src" || name == "src0")
    return problem.source;
  if (name == "dst")
    return problem.destination;
  if ((name == "wei" && problem.hasWeights()) ||
      (name == "src1" && problem.primitive == Primitive::Binary))
    return problem.second;
  fail("expected an argument of ", nameOf(problem.primitive), ", got ",
       quote(name));
}

/// The words for channels depend on where the primitive has them.
Mask parseQuantizationMask(const Problem &problem, const Tensor &tensor,
                           std::string_view text) {
  if (problem.primitive == Primitive::Matmul) {
    Mask columns = 1U << (tensor.shape.size() - 1);
    if (text == "per_oc")
      return columns;
    if (text == "per_ocic")
      return columns | columns >> 1;
  }
  bool isWeights = problem.hasWeights() && &tensor == &problem.second;
  return isWeights && text == "per_oc" ? problem.outputAxesOfWeights()
                                       : parseMask(text);
}

/// Version 1 joins the entries of scales and zero points by `_`.
std::string joinByPlus(std::string text) {
  for (std::string_view joint : {"_src", "_wei", "_dst"})
    for (size_t at = 0; (at = text.find(joint, at)) != std::string::npos;)
      text[at] = '+';
  return text;
}

/// Reads `argument:mask[:value][:type][:groups]`, joined by `+`. The values are
/// dropped, since a function takes them as arguments.
void readQuantization(Problem &problem, std::string_view text,
                      std::optional<Parameter> Tensor::*member,
                      ElementType defaultType) {
  std::string joined = joinByPlus(std::string(text));
  for (std::string_view entry : splitEntries(joined)) {
    Fields fields(entry, ':');
    // Old versions call both sources of a binary `src`.
    bool isSecond = problem.primitive == Primitive::Binary &&
                    fields.at(0) == "src" && problem.source.*member;
    Tensor &tensor = tensorNamed(problem, isSecond ? "src1" : fields.at(0));
    Parameter parameter = {
        defaultType, parseQuantizationMask(problem, tensor, fields.at(1))};
    for (size_t index = 2; index < fields.size(); ++index) {
      std::string_view field = fields.at(index, "*");
      if (field.starts_with("dynamic"))
        fail("postfuse does not compute the scales of an output");
      if (startsWithDigit(field) && field.find('x') != std::string_view::npos)
        parameter.groups = parseExtents(field);
      else if (field.front() >= 'a' && field != "host_scalar")
        parameter.type = parseType(field);
    }
    tensor.*member = parameter;
  }
}

} // namespace

Mask parseMask(std::string_view text) {
  if (startsWithDigit(text))
    return parseInteger(text) & allAxes;
  if (text == "common" || text == "host_scalar")
    return 0;
  if (text == "per_oc")
    return 0b10;
  if (text == "per_ocic")
    return 0b11;
  if (text == "per_tensor")
    return allAxes;
  if (text == "mx" || text == "dynamic_fp")
    fail("postfuse does not compute the scales of an output");
  std::string_view axes = text;
  if (!consumePrefix(axes, "per_dim_") || axes.empty())
    fail("expected a mask, got ", quote(text));
  Mask mask = 0;
  for (size_t index = 0; index < axes.size(); ++index)
    mask |= 1U << parseInteger(axes.substr(index, 1));
  return mask;
}

PostOp parseOperation(std::string_view name, float alpha, float beta) {
  std::string lower = toLower(name);
  name = lower;
  consumePrefix(name, "eltwise_");
  consumePrefix(name, "binary_");
  // These twins differ only in what their backward pass reads.
  name = name.substr(0, std::min(name.find("_use_dst"), name.find("_dst")));

  if (name == "select")
    return {PostOp::Kind::Select, "select"};
  if (isBinaryAlgorithm(name))
    return {PostOp::Kind::Binary, std::string(name)};

  auto eltwise = [](std::string_view algorithm, float alpha, float beta) {
    return PostOp{PostOp::Kind::Eltwise, std::string(algorithm), alpha, beta};
  };
  // What version 3 renamed, or gave coefficients to.
  if (name == "gelu")
    return eltwise("gelu_tanh", 0, 0);
  if (name == "bounded_relu" || name == "brelu")
    return eltwise("clip", 0, alpha);
  if (name == "logsigmoid")
    return eltwise("soft_relu", -1, 0);
  if (name == "soft_relu" || name == "soft_relu_v2" || name == "srelu")
    return eltwise("soft_relu", alpha == 0 ? 1 : alpha, 0);
  if (name == "hardswish" && alpha == 0 && beta == 0)
    return eltwise(name, 1.0F / 6, 0.5F);

  if (!isEltwiseAlgorithm(name))
    fail("postfuse has no algorithm ", quote(name));
  return eltwise(name, alpha, beta);
}

void readAttribute(Problem &problem, std::string_view name,
                   std::string_view value) {
  if (value.empty() || std::ranges::count(ignoredAttributes, name) > 0)
    return;
  if (name == "scales") {
    readQuantization(problem, value, &Tensor::scale, ElementType::F32);
  } else if (name == "zero-points" || name == "zero_points") {
    readQuantization(problem, value, &Tensor::zeroPoint, ElementType::S32);
  } else if (name == "oscale") {
    (problem.hasWeights() ? problem.outputScale : problem.source.scale) =
        Parameter{.mask = parseMask(Fields(value, ':').at(0))};
  } else if (name == "post-ops" || name == "post_ops") {
    std::vector<std::string_view> entries = splitEntries(value);
    if (entries.size() > postOpLimit)
      fail("expected at most ", postOpLimit, " post-ops, got ", entries.size());
    for (std::string_view entry : entries)
      readPostOp(problem.postOps, entry);
  } else {
    fail("postfuse has no attribute ", quote(name));
  }
}

} // namespace postfuse::onednn
