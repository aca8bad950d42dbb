// The import and the export against oneDNN itself. Values are small, because
// oneDNN's 8-bit products saturate on a processor without VNNI.

#include "Compiler/Driver/Compiler.h"
#include "Compiler/Driver/Pipelines.h"
#include "Compiler/Reference/Interpreter.h"
#include "Graph/Tensors.h"
#include "OneDnn/ExportPostOps.h"
#include "OneDnn/ImportProblem.h"
#include "OneDnn/Workload.h"
#include "Support/Compare.h"
#include "Support/Elements.h"

#include "llvm/ADT/StringExtras.h"
#include <dnnl.hpp>
#include <dnnl_debug.h>
#include <gtest/gtest.h>

#include <cstring>

using namespace postfuse;
using namespace postfuse::onednn;
using dnnl::memory;

namespace {

/// A tensor by the name that the import gives its argument.
using Tensors = std::map<std::string, Array>;

Problem parse(const std::string &text) {
  return Workload::read(text, "list").entries().at(0).problem;
}

memory::data_type typeFor(ElementType type) {
  using enum memory::data_type;
  const std::map<ElementType, memory::data_type> types = {
      {ElementType::F32, f32},
      {ElementType::S32, s32},
      {ElementType::S8, s8},
      {ElementType::U8, u8}};
  return types.at(type);
}

dnnl::algorithm algorithmFor(const std::string &name) {
  for (int first : {int{dnnl_eltwise_relu}, int{dnnl_binary_add}})
    for (int number = first; number < first + 32; ++number)
      if (name == dnnl_alg_kind2str(static_cast<dnnl_alg_kind_t>(number)))
        return static_cast<dnnl::algorithm>(number);
  throw std::invalid_argument(name);
}

/// Runs a problem with row-major tensors in oneDNN.
class Peer {
public:
  Peer(const Problem &problem, Tensors tensors)
      : problem(problem), tensors(std::move(tensors)) {
    this->tensors.try_emplace(
        "dst",
        tools::makeArray(problem.destination.type, problem.destination.shape));
  }

  Array run() {
    widenZeroPoint();
    quantize("src", DNNL_ARG_SRC, problem.source);
    quantize("wei", DNNL_ARG_WEIGHTS, problem.second);
    quantize("dst", DNNL_ARG_DST, problem.destination);
    addPostOps();
    dnnl::stream stream(engine);
    createPrimitive().execute(stream, arguments);
    stream.wait();
    return tensors.at("dst");
  }

private:
  memory::desc bind(const std::string &name, int argument, size_t rank = 1) {
    if (!tensors.contains(name))
      return {};
    Array &array = tensors.at(name);
    memory::dims shape = array.shape;
    shape.resize(std::max(shape.size(), rank), 1);
    memory::desc description(shape, typeFor(array.type), memory::dims());
    arguments[argument] = memory(description, engine, array.data.data());
    return description;
  }

  void quantize(const std::string &name, int argument, const Tensor &tensor) {
    bind(name + "_scale", DNNL_ARG_ATTR_SCALES | argument);
    bind(name + "_zero_point", DNNL_ARG_ATTR_ZERO_POINTS | argument);
    if (tensor.scale)
      attributes.set_scales_mask(argument, tensor.scale->mask);
    if (tensor.zeroPoint)
      attributes.set_zero_points_mask(argument, tensor.zeroPoint->mask);
  }

  /// The zero point of a convolution's source has the source's type for us.
  void widenZeroPoint() {
    auto found = tensors.find("src_zero_point");
    if (found == tensors.end())
      return;
    Array wide = tools::makeArray(ElementType::S32, found->second.shape);
    for (size_t index = 0; index < tools::elementCount(wide); ++index) {
      int32_t point = tools::valueAt(found->second, index);
      std::memcpy(&wide.data[index * sizeof point], &point, sizeof point);
    }
    found->second = wide;
  }

  void addPostOps() {
    dnnl::post_ops list;
    for (const PostOp &op : problem.postOps) {
      std::string name = "post_op" + std::to_string(list.len());
      int slot = DNNL_ARG_ATTR_MULTIPLE_POST_OP(list.len());
      size_t rank = problem.destination.shape.size();
      if (op.kind == PostOp::Kind::Eltwise) {
        list.append_eltwise(algorithmFor("eltwise_" + op.algorithm), op.alpha,
                            op.beta);
      } else if (op.kind == PostOp::Kind::Sum) {
        list.append_sum(op.scale, op.zeroPoint);
      } else if (op.kind == PostOp::Kind::Prelu) {
        bind(name, slot | DNNL_ARG_WEIGHTS, rank);
        list.append_prelu(op.operand.mask);
      } else {
        list.append_binary(algorithmFor("binary_" + op.algorithm),
                           bind(name, slot | DNNL_ARG_SRC_1, rank));
      }
    }
    attributes.set_post_ops(list);
  }

  dnnl::primitive createSliding(const memory::desc &source,
                                const memory::desc &result) {
    using enum dnnl::algorithm;
    constexpr auto inference = dnnl::prop_kind::forward_inference;
    memory::dims sizes, strides, gaps, low, high;
    for (const Window &window : problem.windows) {
      sizes.push_back(window.size);
      strides.push_back(window.stride);
      gaps.push_back(window.dilation - 1);
      low.push_back(window.low);
      high.push_back(window.high);
    }
    constexpr std::array poolings = {pooling_max, pooling_avg_exclude_padding,
                                     pooling_avg_include_padding};
    if (problem.primitive == onednn::Primitive::Pooling)
      return dnnl::pooling_forward(
          {engine, inference, poolings[static_cast<size_t>(problem.pooling)],
           source, result, strides, sizes, gaps, low, high, attributes});
    memory::desc weights = bind("wei", DNNL_ARG_WEIGHTS);
    memory::desc bias = bind("bias", DNNL_ARG_BIAS);
    if (problem.primitive == onednn::Primitive::Convolution)
      return dnnl::convolution_forward({engine, inference, convolution_direct,
                                        source, weights, bias, result, strides,
                                        gaps, low, high, attributes});
    return dnnl::deconvolution_forward({engine, inference, deconvolution_direct,
                                        source, weights, bias, result, strides,
                                        gaps, low, high, attributes});
  }

  dnnl::primitive createPrimitive() {
    memory::desc source = bind("src", DNNL_ARG_SRC);
    memory::desc result = bind("dst", DNNL_ARG_DST);
    if (!problem.windows.empty())
      return createSliding(source, result);
    if (problem.primitive == onednn::Primitive::Reorder)
      return dnnl::reorder({engine, source, engine, result, attributes});
    if (problem.primitive == onednn::Primitive::Shuffle)
      return dnnl::shuffle_forward({engine, dnnl::prop_kind::forward_inference,
                                    source, result, problem.axis,
                                    problem.groupSize});
    return dnnl::matmul({engine, source, bind("wei", DNNL_ARG_WEIGHTS),
                         bind("bias", DNNL_ARG_BIAS), result, attributes});
  }

  const Problem &problem;
  Tensors tensors;
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  dnnl::primitive_attr attributes;
  std::unordered_map<int, memory> arguments;
};

/// Scales are powers of two, so that the order of roundings does not matter.
/// Integers are small unless the argument has no `name`.
Array makeArgument(mlir::Value argument, llvm::StringRef name,
                   std::mt19937_64 &generator) {
  Array array = tools::makeRandomArray(graph::elementTypeOf(argument),
                                       graph::tensorTypeOf(argument).getShape(),
                                       generator);
  for (size_t index = 0; index < tools::elementCount(array); ++index) {
    std::byte *item = &array.data[index * tools::itemBytes(array.type)];
    float scale = std::ldexp(1.0F, -1 - static_cast<int>(generator() % 3));
    int32_t small = generator() % 16 - (array.type == ElementType::U8 ? 0 : 8);
    if (name.ends_with("scale"))
      std::memcpy(item, &scale, sizeof(scale));
    else if (!isFloat(array.type) && !name.empty())
      std::memcpy(item, &small, tools::itemBytes(array.type));
  }
  return array;
}

void expectImportAgrees(const std::string &text) {
  SCOPED_TRACE(text);
  Problem problem = parse(text);
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  mlir::OwningOpRef<mlir::func::FuncOp> function =
      importProblem(problem, "main", context);
  std::mt19937_64 generator(text.size());
  std::vector<Array> arguments;
  Tensors tensors;
  for (mlir::BlockArgument argument : function->getArguments()) {
    llvm::StringRef name =
        llvm::cast<mlir::NameLoc>(argument.getLoc()).getName();
    tensors[name.str()] =
        arguments.emplace_back(makeArgument(argument, name, generator));
  }
  std::optional<reference::ErrorModel> errorModel;
  if (isFloat(problem.destination.type))
    errorModel = {.fastMath = true};
  EXPECT_EQ(tools::findMismatch(
                Peer(problem, tensors).run(),
                reference::interpret(*function, arguments, errorModel)[0])
                .value_or(""),
            "");
}

TEST(Import, PostOpsAgree) {
  for (std::string postOps : {"relu:0.25",
                              "elu:0.5",
                              "linear:2:1",
                              "clip:-0.5:0.25",
                              "clip_v2:0:1",
                              "abs+sqrt",
                              "square",
                              "exp+log",
                              "tanh",
                              "logistic",
                              "swish:1.5",
                              "soft_relu:-1",
                              "mish",
                              "gelu_erf",
                              "gelu_tanh",
                              "hardsigmoid:0.2:0.5",
                              "hardswish:0.2:0.5",
                              "pow:3:2",
                              "round",
                              "prelu:per_oc",
                              "sum:0.5+relu",
                              "add:s8:1+sub:f32:2+mul:u8:3+div:f32",
                              "max:f32:2+min:f32:3",
                              "ge:f32:2",
                              "gt:f32:3",
                              "le:f32",
                              "lt:f32:1",
                              "round+eq:s8:3",
                              "round+ne:s8:3"})
    expectImportAgrees("--attr-post-ops=" + postOps + " 5x7:7x19");
}

TEST(Import, QuantizationAgrees) {
  for (const char *types : {"u8:s8:s8", "s8:s8:u8", "u8:s8:s32"})
    for (const char *bias : {"undef", "f32", "s32"})
      expectImportAgrees(
          std::string("--dt=") + types + " --bia-dt=" + bias +
          " --bia_mask=4 --attr-scales=src:common+wei:per_oc+dst:common "
          "--attr-zero-points=src:common+wei:common+dst:common "
          "--attr-post-ops=sum:0.5:3+relu:0.5 2x5x7:1x7x19");
}

TEST(Import, ConvolutionsAgree) {
  for (std::string driver : {"--conv", "--deconv"})
    for (std::string types :
         {" --attr-post-ops=sum:0.5+relu:0.25+mul:f32:per_oc ",
          " --dt=u8:s8:s8 --attr-scales=src:common+wei:per_oc+dst:common "
          "--attr-zero-points=src:common+dst:common --attr-post-ops=relu ",
          " --dt=u8:s8:f32 --attr-zero-points=src:per_dim_1 "})
      for (const char *shape :
           {"ic3oc5iw9kw3pw1", "g2ic4oc6ih7kh3sh2ph1iw6kw2dw1",
            "g3mb1ic3oc3ih6kh3ph1", "mb1ic2oc3id4kd2sd2"})
        expectImportAgrees(llvm::join_items(
            "", driver, " --stag=abx --dtag=abx", types, shape));
  expectImportAgrees("--conv --stag=abx --dtag=abx ic2oc2iw8ow4kw3sw2pw0");
  expectImportAgrees("--deconv --stag=abx --dtag=abx ic2oc2iw4ow8kw3sw2pw1");
}

TEST(Import, PoolingsAgree) {
  for (std::string algorithm : {"max", "avg_np", "avg_p"})
    for (std::string rest : {" ", " --dt=s8:f32 --attr-post-ops=add:f32:2 "})
      for (const char *shape : {"ic3ih7kh3sh2ph1", "ic2iw8ow4kw3sw2pw0"})
        expectImportAgrees(
            llvm::join_items("", "--pool --alg=", algorithm, rest, shape));
}

TEST(Import, MovementAgrees) {
  expectImportAgrees("--shuffle --axis=1 --group=3 2x12x5");
  expectImportAgrees(
      "--sdt=s8 --ddt=u8 --attr-scales=src:per_dim_1+dst:per_dim_1 "
      "--attr-zero-points=src:common+dst:common 2x12x5");
  expectImportAgrees("--sdt=f32 --ddt=s8 --attr-scales=src:per_dim_1 "
                     "--attr-post-ops=sum:0.5 2x12x5");
}

/// `body` leads from the sum `%sum` to `%y`, which is stored as `i8`.
void expectExportAgrees(const std::string &body) {
  std::string text = R"(
    !t = tensor<16x32xi32>
    func.func @main(%x: tensor<16x8xui8>, %w: tensor<8x32xi8>) -> tensor<16x32xi8> {
      %sum = postfuse.inner_product %x, %w axes "mk,kn->mn"
          : tensor<16x8xui8>, tensor<8x32xi8> -> !t
  )" + body + R"(
      %result = postfuse.reorder %y : !t -> tensor<16x32xi8>
      return %result : tensor<16x32xi8>
    })";
  ImportedFunction imported = Compiler().import({text});
  std::mt19937_64 generator(body.size());
  std::vector<Array> arguments = {
      makeArgument(imported.function.getArgument(0), "", generator),
      makeArgument(imported.function.getArgument(1), "wei", generator)};
  Array expected = reference::interpret(imported.function, arguments)[0];

  mlir::PassManager passes(imported.context.get());
  buildFusionPipeline(passes, {});
  ASSERT_TRUE(succeeded(passes.run(*imported.module)));
  RangeAnalysis ranges;
  std::string postOps =
      exportPostOps(*imported.function.getOps<graph::ChainOp>().begin(), ranges)
          .str();
  Problem problem =
      parse("--dt=u8:s8:s8 --attr-post-ops=" + postOps + " 16x8:8x32");
  EXPECT_EQ(
      tools::findMismatch(
          Peer(problem, {{"src", arguments[0]}, {"wei", arguments[1]}}).run(),
          expected)
          .value_or(""),
      "")
      << postOps;
}

TEST(Export, ShiftsAreExact) {
  for (const char *rounding : {"floor", "half_up", "half_even"})
    for (const char *amount : {"1", "5", "9", "15"}) {
      std::string shift = std::string("postfuse.shift right %sum by ") +
                          amount + " rounding " + rounding + " : !t\n";
      expectExportAgrees("%y = " + shift);
      expectExportAgrees("%s = " + shift +
                         "%y = postfuse.shift left %s by 2 : !t");
      expectExportAgrees("%s = " + shift +
                         "%r = postfuse.eltwise relu %s : !t\n"
                         "%y = postfuse.eltwise square %r : !t");
    }
}

} // namespace
