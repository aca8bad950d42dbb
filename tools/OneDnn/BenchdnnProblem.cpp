// What each of benchdnn's drivers makes of its options.

#include "Core/Support/Error.h"
#include "OneDnn/Attributes.h"
#include "OneDnn/Readers.h"
#include "OneDnn/Text.h"
#include "OneDnn/Windows.h"

namespace postfuse::onednn {
namespace {

Primitive inferPrimitive(const Options &options, std::string_view descriptor) {
  if (!startsWithDigit(descriptor)) {
    if (descriptor.find('k') == std::string_view::npos)
      return Primitive::InnerProduct;
    return descriptor.find("oc") == std::string_view::npos
               ? Primitive::Pooling
               : Primitive::Convolution;
  }
  bool hasAlgorithm = options.contains("alg");
  if (descriptor.find(':') != std::string_view::npos)
    return hasAlgorithm || options.contains("sdt") ? Primitive::Binary
                                                   : Primitive::Matmul;
  if (hasAlgorithm)
    return Primitive::Eltwise;
  return options.contains("group") || options.contains("axis")
             ? Primitive::Shuffle
             : Primitive::Reorder;
}

/// Takes the options that a driver knows. One that is left over would change
/// the problem in a way that we do not follow.
class ProblemReader {
public:
  ProblemReader(Primitive primitive, Options options)
      : problem{.primitive = primitive}, options(std::move(options)) {}

  Problem read(std::string_view descriptor) {
    problem.setShapes(descriptor);
    switch (problem.primitive) {
    case Primitive::Matmul:
      readMatmul();
      break;
    case Primitive::InnerProduct:
      readInnerProduct();
      break;
    case Primitive::Reorder:
      readReorder();
      break;
    case Primitive::Shuffle:
      readShuffle();
      break;
    case Primitive::Eltwise:
      readEltwise();
      break;
    case Primitive::Binary:
      readBinary();
      break;
    case Primitive::Convolution:
    case Primitive::Deconvolution:
      readConvolution();
      break;
    case Primitive::Pooling:
      readPooling();
      break;
    }
    for (auto [option, value] : options) {
      std::string_view name = option;
      if (!consumePrefix(name, "attr-"))
        fail("postfuse does not know the option ", quote(name), " of ",
             nameOf(problem.primitive));
      readAttribute(problem, name, value);
    }
    return problem;
  }

private:
  std::string_view take(std::string_view name, std::string_view fallback = {}) {
    auto node = options.extract(name);
    return node ? node.mapped() : fallback;
  }

  std::string_view takeForwardDirection() {
    std::string_view direction = take("dir", "FWD_B");
    if (!direction.starts_with("FWD"))
      fail("a backward pass of ", nameOf(problem.primitive));
    return direction;
  }

  /// Where the choice is ours, an image has its channels last.
  std::string_view takeTag(std::string_view name) {
    std::string_view tag = take(name, "any");
    return tag == "any" && problem.isConvolution() ? "axb" : tag;
  }

  void readProduct(std::string_view biasType, Mask biasMask) {
    Fields types(take("dt", "f32"), ':');
    Fields strides(take("strides"), ':');
    problem.source.type = parseType(types.at(0));
    problem.second.type = parseType(types.at(1, types.at(0)));
    problem.destination.type = parseType(types.at(2, types.at(0)));
    std::string_view weightsTag = take("wtag", "any");
    problem.source.setLayout(takeTag("stag"), strides.at(0));
    problem.second.setLayout(weightsTag, strides.at(1));
    problem.destination.setLayout(takeTag("dtag"), strides.at(2));
    problem.inferConstantWeights(weightsTag == "any" && strides.at(1).empty());
    biasType = take("bia-dt", take("bia_dt", biasType));
    if (biasType != "undef")
      problem.bias = {parseType(biasType), biasMask};
  }

  void readMatmul() {
    Fields masks(take("runtime_dims_masks"), ':');
    problem.source.runtimeAxes = parseMask(masks.at(0, "0"));
    problem.second.runtimeAxes = parseMask(masks.at(1, "0"));
    readProduct("undef", parseMask(take("bia_mask", "2")));
  }

  void takeBatch() {
    if (int32_t batch = parseInteger(take("mb", "0")); batch > 0)
      problem.source.shape[0] = problem.destination.shape[0] = batch;
  }

  void readInnerProduct() {
    takeBatch();
    readProduct(takeForwardDirection() == "FWD_B" ? "f32" : "undef",
                parseMask("per_oc"));
  }

  void readConvolution() {
    // Direct or Winograd, the problem is the same.
    take("alg");
    readInnerProduct();
  }

  void readPooling() {
    takeForwardDirection();
    takeBatch();
    Fields types(take("dt", "f32"), ':');
    std::string_view tag = take("tag");
    problem.source.type = parseType(types.at(0));
    problem.destination.type = parseType(types.at(1, types.at(0)));
    problem.source.setLayout(tag);
    problem.destination.setLayout(tag);
    problem.pooling = parsePooling(take("alg", "max"));
  }

  void readReorder() {
    Fields strides(take("strides"), ':');
    problem.source.type = parseType(take("sdt", "f32"));
    problem.destination.type = parseType(take("ddt", "f32"));
    problem.source.setLayout(take("stag"), strides.at(0));
    problem.destination.setLayout(take("dtag"), strides.at(1));
    problem.source.runtimeAxes = parseMask(take("runtime-dim-mask", "0"));
    for (std::string_view flag : splitWords(take("oflag"), "+")) {
      if (consumePrefix(flag, "s8s8_comp:"))
        problem.compensation.s8s8 = parseMask(flag);
      else if (consumePrefix(flag, "zp_comp:"))
        problem.compensation.zeroPoint = parseMask(flag);
      else
        fail("expected s8s8_comp:MASK or zp_comp:MASK, got ", quote(flag));
    }
  }

  /// For a primitive whose source and destination are alike.
  void readData() {
    takeBatch();
    problem.source.type = parseType(take("dt", "f32"));
    problem.source.setLayout(take("tag"));
    problem.destination = problem.source;
  }

  void readShuffle() {
    readData();
    problem.isBackward = take("dir").starts_with("BWD");
    problem.axis = parseInteger(take("axis", "1"));
    problem.groupSize = parseInteger(take("group", "1"));
  }

  void readEltwise() {
    takeForwardDirection();
    readData();
    problem.operation =
        parseOperation(take("alg", "relu"), parseFloat(take("alpha", "0")),
                       parseFloat(take("beta", "0")));
  }

  void readBinary() {
    Fields types(take("sdt", "f32"), ':');
    Fields tags(take("stag"), ':');
    problem.source.type = parseType(types.at(0));
    problem.second.type = parseType(types.at(1, types.at(0)));
    problem.destination.type = parseType(take("ddt", "f32"));
    problem.source.setLayout(tags.at(0));
    problem.second.setLayout(tags.at(1, tags.at(0)));
    // A destination of any layout follows the first source.
    std::string_view tag = take("dtag", "any");
    problem.destination.setLayout(tag == "any" ? tags.at(0) : tag);
    problem.operation = parseOperation(take("alg", "add"), 0, 0);
  }

  Problem problem;
  Options options;
};

} // namespace

Problem parseListedProblem(std::string_view driver, Options options,
                           std::string_view descriptor) {
  Primitive primitive = driver.empty() ? inferPrimitive(options, descriptor)
                                       : parsePrimitive(driver);
  return ProblemReader(primitive, std::move(options)).read(descriptor);
}

} // namespace postfuse::onednn
