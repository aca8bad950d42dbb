#include "Compiler/Driver/Export.h"

#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Driver/Literals.h"
#include "Core/Plan/Accesses.h"
#include "Core/Plan/Validate.h"
#include "Core/Support/Error.h"
#include "Graph/Tensors.h"
#include "Kernel/Encode.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse {
namespace {

using Role = Buffer::Role;

void refuseOtherOps(func::FuncOp function) {
  std::string list;
  for (Operation &op : function.getOps())
    if (!kernel::isKernel(&op) && !isa<func::ReturnOp, kernel::CheckOp>(op) &&
        !matchPattern(&op, m_Constant()))
      list += "\n  " + prefixOf(op.getLoc()) + kernel::print(op.getName());
  if (!list.empty())
    fail("postfuse does not run these ops of @", function.getName().str(), ":",
         list);
}

class Exporter {
public:
  explicit Exporter(const Resources &resources) : resources(resources) {}

  Plan run(func::FuncOp function) && {
    plan.name = function.getName();
    plan.symbols = kernel::getSymbols(function);
    plan.requirements = kernel::getRequirements(function);
    for (BlockArgument argument : function.getArguments())
      plan.arguments.push_back(
          addBuffer(argument, Role::Argument,
                    function.getArgAttr(argument.getArgNumber(),
                                        graph::constantAttrName) != nullptr));
    for (Operation &op : function.front()) {
      if (kernel::isKernel(&op))
        addStep(&op);
      else if (auto check = dyn_cast<kernel::CheckOp>(op))
        addCheck(check);
      else if (isa<func::ReturnOp>(op))
        addResults(&op);
    }
    for (auto [number, symbol] : llvm::enumerate(plan.symbols))
      if (const auto *stride = std::get_if<TensorStride>(&symbol))
        defineStride(function, *stride, Size::symbol(number));
    return std::move(plan);
  }

private:
  unsigned addBuffer(Value value, Role role, bool constant) {
    Buffer buffer{.role = role, .constant = constant};
    try {
      kernel::Geometry geometry = kernel::geometryOf(value);
      buffer.shape = std::move(geometry.shape);
      buffer.footprint = std::move(geometry.footprint);
      buffer.type = kernel::readElementType(value.getType());
      buffer.signless = buffer.type != ElementType::Bool &&
                        getElementTypeOrSelf(value).isSignlessInteger();
      if (auto type = dyn_cast<RankedTensorType>(value.getType()))
        buffer.layout = graph::layoutOf(type);
      if (Attribute contents;
          role == Role::Literal && matchPattern(value, m_Constant(&contents)))
        buffer.literal = exportLiteral(contents, buffer, resources);
    } catch (const Error &error) {
      fail(prefixOf(value.getLoc()), error.what());
    }
    plan.buffers.push_back(std::move(buffer));
    return numbers[value] = plan.buffers.size() - 1;
  }

  /// A constant gets its buffer when a kernel first takes it.
  unsigned bufferOf(Value value) {
    auto found = numbers.find(value);
    if (found != numbers.end())
      return found->second;
    return addBuffer(value, Role::Literal, /*constant=*/true);
  }

  void addStep(Operation *op) {
    Step step = kernel::toStep(op);
    SmallVector<unsigned> buffers;
    for (Value operand : op->getOperands())
      buffers.push_back(bufferOf(operand));
    for (OpResult result : op->getResults()) {
      Value continued = kernel::findContinued(result);
      buffers.push_back(continued
                            ? bufferOf(continued)
                            : addBuffer(result, Role::Temporary, step.once));
      numbers[result] = buffers.back();
    }
    validateStructure(step.kernel, buffers.size(), plan.symbols.size());
    auto renumber = [&](auto &use) {
      if (use.buffer != Access::noBuffer)
        use.buffer = buffers[use.buffer];
    };
    forEachAccess(step.kernel, renumber);
    llvm::for_each(step.kernel.cleared, renumber);
    plan.steps.push_back(std::move(step));
  }

  /// Puts `symbol` in the place of a `?` in the layout of the signature.
  void defineStride(FunctionOpInterface function, const TensorStride &stride,
                    const Size &symbol) {
    ArrayRef<Type> types = stride.ofResult ? function.getResultTypes()
                                           : function.getArgumentTypes();
    ArrayRef<int64_t> written;
    if (stride.number < types.size())
      written = graph::findStrides(types[stride.number]);
    if (stride.axis >= written.size() ||
        ShapedType::isStatic(written[stride.axis]))
      fail("expected a dynamic stride in the signature for symbol ",
           symbol.str());
    Buffer &buffer = plan.buffers[(
        stride.ofResult ? plan.results : plan.arguments)[stride.number]];
    if (buffer.layout.strides.empty())
      for (int64_t number : written)
        buffer.layout.strides.emplace_back(std::max<int64_t>(number, 0));
    buffer.layout.strides[stride.axis] = symbol;
    buffer.footprint = buffer.layout.footprint(buffer.shape);
  }

  void addCheck(kernel::CheckOp op) {
    unsigned flag = bufferOf(op.getFlag());
    if (plan.buffers[flag].role != Role::Temporary)
      fail(prefixOf(op.getLoc()), "expected to check a flag of a kernel, once");
    plan.buffers[flag].role = Role::Flag;
    plan.checks.push_back({flag, kernel::readElementType(op.getElement()),
                           prefixOf(op.getLoc()) + op.getMessage().str()});
  }

  void addResults(Operation *terminator) {
    for (Value result : terminator->getOperands()) {
      unsigned number = bufferOf(result);
      Buffer &buffer = plan.buffers[number];
      if (buffer.role != Role::Temporary || buffer.constant)
        fail(prefixOf(terminator->getLoc()), "expected result ",
             plan.results.size(),
             " to have a buffer of its own that each call writes");
      buffer.role = Role::Result;
      plan.results.push_back(number);
    }
  }

  const Resources &resources;
  Plan plan;
  DenseMap<Value, unsigned> numbers;
};

} // namespace

Plan exportPlan(func::FuncOp function, const Resources &resources) {
  if (function.isDeclaration())
    fail("expected @", function.getName().str(), " to have a body, got none");
  refuseOtherOps(function);
  Plan plan = Exporter(resources).run(function);
  validate(plan);
  return plan;
}

} // namespace postfuse
