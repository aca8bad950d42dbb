#include "OneDnn/Problem.h"

#include "Core/Index/Layout.h"
#include "Core/Support/Error.h"
#include "OneDnn/Text.h"
#include "OneDnn/Windows.h"

#include <algorithm>

namespace postfuse::onednn {
namespace {

/// Indexed by Primitive.
constexpr auto primitiveNames = std::to_array<std::string_view>(
    {"matmul", "inner_product", "reorder", "shuffle", "eltwise", "binary",
     "convolution", "deconvolution", "pooling"});

constexpr auto typeNames =
    std::to_array<std::pair<ElementType, std::string_view>>({
        {ElementType::F32, "f32"},
        {ElementType::F16, "f16"},
        {ElementType::BF16, "bf16"},
        {ElementType::E4M3, "f8_e4m3"},
        {ElementType::E5M2, "f8_e5m2"},
        {ElementType::S32, "s32"},
        {ElementType::S8, "s8"},
        {ElementType::U8, "u8"},
        {ElementType::S4, "s4"},
        {ElementType::U4, "u4"},
    });

constexpr auto eltwiseAlgorithms = std::to_array<std::string_view>(
    {"abs",       "clip",        "clip_v2",   "elu",    "exp",       "gelu_erf",
     "gelu_tanh", "hardsigmoid", "hardswish", "linear", "log",       "logistic",
     "mish",      "pow",         "relu",      "round",  "soft_relu", "sqrt",
     "square",    "swish",       "tanh"});

constexpr auto binaryAlgorithms =
    std::to_array<std::string_view>({"add", "sub", "mul", "div", "max", "min",
                                     "ge", "gt", "le", "lt", "eq", "ne"});

std::string spellTag(const Layout &layout) {
  std::string tag;
  for (unsigned axis : layout.order) {
    bool isSplit =
        std::ranges::count(layout.blocks, axis, &Layout::Block::axis) > 0;
    tag += static_cast<char>((isSplit ? 'A' : 'a') + axis);
  }
  for (auto [axis, extent] : layout.blocks)
    tag += std::to_string(extent) + static_cast<char>('a' + axis);
  return tag;
}

/// The shape that the two operands broadcast to.
std::vector<int64_t> broadcastShapes(const Problem &problem) {
  std::vector<int64_t> shape = problem.source.shape;
  const std::vector<int64_t> &other = problem.second.shape;
  if (shape.size() != other.size())
    fail("expected operands of one rank, got ", shape.size(), " and ",
         other.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == 1)
      shape[axis] = other[axis];
  return shape;
}

/// Version 1 logs a matmul as `b2m3n4k5`.
void setNamedMatmulShapes(Problem &problem, std::string_view descriptor) {
  std::map<std::string_view, int64_t> extents = parseNamedExtents(descriptor);
  if (!extents.contains("m") || !extents.contains("n") ||
      !extents.contains("k"))
    fail("expected a problem such as '2x3:3x4', got ", quote(descriptor));
  problem.source.shape = {extents["m"], extents["k"]};
  problem.second.shape = {extents["k"], extents["n"]};
  for (std::string_view batch : {"b", "mb"})
    if (extents.contains(batch))
      for (Tensor *operand : {&problem.source, &problem.second})
        operand->shape.insert(operand->shape.begin(), extents[batch]);
}

void setMatmulShapes(Problem &problem, std::string_view descriptor) {
  if (Fields shapes(descriptor, ':'); shapes.size() > 1) {
    problem.source.shape = parseExtents(shapes.at(0));
    problem.second.shape = parseExtents(shapes.at(1));
  } else {
    setNamedMatmulShapes(problem, descriptor);
  }
  std::vector<int64_t> shape = broadcastShapes(problem);
  if (shape.size() < 2)
    fail("expected matrices, got ", quote(descriptor));
  shape.end()[-2] = problem.source.shape.end()[-2];
  shape.back() = problem.second.shape.back();
  problem.destination.shape = shape;
}

void setInnerProductShapes(Problem &problem, std::string_view descriptor) {
  std::map<std::string_view, int64_t> extents = parseNamedExtents(descriptor);
  auto take = [&](std::string_view name) -> std::optional<int64_t> {
    auto node = extents.extract(name);
    return node ? std::optional(node.mapped()) : std::nullopt;
  };
  int64_t batch = take("mb").value_or(defaultBatch);
  std::optional<int64_t> inputs = take("ic");
  std::optional<int64_t> outputs = take("oc");
  // An inner extent that is left out repeats the one before it.
  std::vector<int64_t> spatial;
  for (std::string_view name : {"id", "ih", "iw"}) {
    if (std::optional<int64_t> extent = take(name))
      spatial.push_back(*extent);
    else if (!spatial.empty())
      spatial.push_back(spatial.back());
  }
  if (!extents.empty())
    fail("expected the extents of an inner product, got ",
         quote(extents.begin()->first), ", as in a convolution");
  if (!inputs || !outputs)
    fail("expected 'ic' and 'oc' in ", quote(descriptor));

  problem.source.shape = {batch, *inputs};
  std::ranges::copy(spatial, std::back_inserter(problem.source.shape));
  problem.second.shape = problem.source.shape;
  problem.second.shape.front() = *outputs;
  problem.destination.shape = {batch, *outputs};
}

std::string spellShape(const Tensor &tensor) {
  std::string text;
  for (int64_t extent : tensor.shape)
    (text += text.empty() ? "" : "x") +=
        extent == unknownExtent ? "*" : std::to_string(extent);
  return text;
}

} // namespace

void Tensor::setLayout(std::string_view tagText, std::string_view stridesText) {
  auto isKnown = [](std::string_view text) {
    return !text.empty() && text.find('*') == std::string_view::npos;
  };
  // Beside blocks, strides step from one block to the next.
  bool hasBlocks = tagText.find_first_of("123456789") != std::string_view::npos;
  if (isKnown(stridesText) && !hasBlocks)
    strides = parseExtents(stridesText);
  else if (isKnown(tagText) && tagText != "any")
    tag = spellTag(Layout::parse(printable(tagText), shape.size()));
}

void Problem::setShapes(std::string_view descriptor) {
  if (primitive == Primitive::Matmul) {
    setMatmulShapes(*this, descriptor);
  } else if (primitive == Primitive::InnerProduct) {
    setInnerProductShapes(*this, descriptor);
  } else if (isConvolution() || primitive == Primitive::Pooling) {
    setWindowShapes(*this, descriptor);
  } else if (primitive == Primitive::Binary) {
    Fields shapes(descriptor, ':');
    source.shape = parseExtents(shapes.at(0));
    second.shape = parseExtents(shapes.at(1));
    // benchdnn lets the second source leave out its last axes.
    second.shape.resize(std::max(second.shape.size(), source.shape.size()), 1);
    destination.shape = broadcastShapes(*this);
  } else {
    source.shape = destination.shape = parseExtents(descriptor);
  }
}

void Problem::inferConstantWeights(bool isAnyLayout) {
  bool hasBlocks = second.tag.size() > second.shape.size();
  hasConstantWeights = isAnyLayout || hasBlocks;
}

std::string_view nameOf(Primitive primitive) {
  return primitiveNames[static_cast<size_t>(primitive)];
}

Primitive parsePrimitive(std::string_view name) {
  for (auto [driver, primitive] : {std::pair("ip", Primitive::InnerProduct),
                                   {"conv", Primitive::Convolution},
                                   {"deconv", Primitive::Deconvolution},
                                   {"pool", Primitive::Pooling},
                                   {"pooling_v2", Primitive::Pooling}})
    if (name == driver)
      return primitive;
  const auto *found = std::ranges::find(primitiveNames, name);
  if (found == primitiveNames.end())
    fail("postfuse has no primitive ", quote(name));
  return static_cast<Primitive>(found - primitiveNames.begin());
}

std::optional<std::string_view> findTypeName(ElementType type) {
  for (auto [known, name] : typeNames)
    if (known == type)
      return name;
  return std::nullopt;
}

ElementType parseType(std::string_view name) {
  for (auto [type, known] : typeNames)
    if (known == name)
      return type;
  fail("postfuse has no type ", quote(name));
}

bool isEltwiseAlgorithm(std::string_view name) {
  return std::ranges::count(eltwiseAlgorithms, name) > 0;
}

bool isBinaryAlgorithm(std::string_view name) {
  return std::ranges::count(binaryAlgorithms, name) > 0;
}

std::string preluWeightsTag(Mask mask, size_t rank) {
  Mask laterAxes = (mask & ((Mask{1} << rank) - 1)) >> 2;
  if (!hasAxis(mask, 1) || laterAxes == 0)
    return {};
  return std::string("acdefghijkl", rank - 1) + 'b';
}

std::string summarize(const Problem &problem) {
  std::string types;
  std::string shapes;
  std::string tags;
  bool hasLayout = false;
  std::vector<std::string> extras;
  for (const Tensor *tensor :
       {&problem.source, &problem.second, &problem.destination}) {
    if (tensor->shape.empty())
      continue;
    const char *separator = tensor == &problem.source ? "" : ":";
    (types += separator) += *findTypeName(tensor->type);
    if (tensor != &problem.destination)
      (shapes += separator) += spellShape(*tensor);
    std::string tag = tensor->strides.empty() ? tensor->tag : "strided";
    hasLayout |= !tag.empty();
    (tags += separator) += tag.empty() ? "abx" : tag;
    if (extras.empty() && (tensor->scale || tensor->zeroPoint))
      extras.emplace_back("quantized");
  }
  if (!problem.windows.empty())
    shapes += ' ' + summarizeWindows(problem);
  if (problem.primitive == Primitive::Pooling)
    extras.emplace_back(nameOf(problem.pooling));
  if (problem.bias)
    extras.emplace_back("bias");
  if (!problem.operation.algorithm.empty())
    extras.push_back(problem.operation.algorithm);
  for (const PostOp &postOp : problem.postOps)
    extras.push_back(postOp.algorithm);

  std::string text = std::string(nameOf(problem.primitive)) + ' ' + types +
                     ' ' + shapes + (hasLayout ? ' ' + tags : "");
  for (const std::string &extra : extras)
    (text += &extra == &extras.front() ? ' ' : '+') += printable(extra);
  return text;
}

} // namespace postfuse::onednn
