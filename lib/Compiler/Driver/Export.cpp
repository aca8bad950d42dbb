#include "Compiler/Driver/Export.h"

#include "Compiler/Driver/Diagnostics.h"
#include "Compiler/Driver/Literals.h"
#include "Core/Plan/Accesses.h"
#include "Core/Plan/Validate.h"
#include "Core/Support/Error.h"
#include "Graph/ControlFlow.h"
#include "Graph/Tensors.h"
#include "Kernel/Encode.h"
#include "Kernel/Groups.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace postfuse {
namespace {

using Role = Buffer::Role;

/// Whether the plan holds `op`, or has no need of it. The sizes that a group
/// takes are recorded on it, so it needs no integers.
bool isExported(Operation *op) {
  bool givesSize = op->getNumResults() == 1 && isMemoryEffectFree(op) &&
                   op->getNumRegions() == 0 &&
                   op->getResult(0).getType().isIntOrIndex();
  auto takesData = [](Operation *user) {
    return kernel::isKernel(user) || isa<func::ReturnOp, scf::IfOp>(user);
  };
  return kernel::isKernel(op) || isa<func::ReturnOp, kernel::CheckOp>(op) ||
         matchPattern(op, m_Constant()) || graph::isGroup(op) ||
         graph::servesGroup(op) ||
         (givesSize && llvm::none_of(op->getUsers(), takesData));
}

void refuseOtherOps(func::FuncOp function) {
  std::string list;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isExported(op))
      list += "\n  " + prefixOf(op->getLoc()) + kernel::print(op->getName());
    return graph::isGroup(op) ? WalkResult::advance() : WalkResult::skip();
  });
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
    addOps(function.front());
    addResults(function.front().getTerminator());
    for (auto [number, symbol] : llvm::enumerate(plan.symbols))
      if (const auto *stride = std::get_if<TensorStride>(&symbol))
        defineStride(function, *stride, Size::symbol(number));
    return std::move(plan);
  }

private:
  void addOps(Block &block) {
    for (Operation &op : block) {
      if (kernel::isKernel(&op))
        addStep(&op);
      else if (auto check = dyn_cast<kernel::CheckOp>(op))
        addCheck(check);
      else if (std::optional<graph::Loop> loop = graph::Loop::match(&op))
        addLoop(*loop);
      else if (auto branch = dyn_cast<scf::IfOp>(op))
        addBranch(branch);
      else if (auto rows = dyn_cast<tensor::ExtractSliceOp>(op))
        addBuffer(rows, Role::View, /*constant=*/false);
      else if (auto update = dyn_cast<tensor::InsertSliceOp>(op))
        share(update, update.getDest());
    }
  }

  void share(Value tensor, Value other) {
    unsigned number = bufferOf(other);
    numbers[tensor] = number;
  }

  /// Has the op that first writes the memory of `tensor` write buffer `number`.
  void redirect(Value tensor, unsigned number) {
    for (Value earlier = tensor; earlier;) {
      tensor = graph::findFirstVersion(earlier);
      earlier = isa<OpResult>(tensor)
                    ? kernel::findContinued(cast<OpResult>(tensor))
                    : Value();
    }
    numbers[tensor] = number;
  }

  /// Adds `group` with the steps of `body`, and gives it unless there are none.
  StepGroup *addGroup(StepGroup group, Block &body) {
    size_t number = plan.groups.size();
    group.begin = plan.steps.size();
    group.location = kernel::formatLocation(body.getParentOp()->getLoc());
    plan.groups.push_back(std::move(group));
    addOps(body);
    plan.groups[number].end = plan.steps.size();
    if (plan.groups[number].begin < plan.steps.size())
      return &plan.groups[number];
    plan.groups.pop_back();
    return nullptr;
  }

  StepGroup::View viewOf(Operation *slice, Value part, Value whole) {
    unsigned number = bufferOf(whole);
    const Buffer &buffer = plan.buffers[number];
    Size rowBytes =
        product(std::span(buffer.shape).subspan(1)) * byteSize(buffer.type, 1);
    kernel::Rows rows = kernel::getRows(slice);
    return {bufferOf(part), number, rows.first * rowBytes,
            rows.step * rowBytes};
  }

  void addLoop(const graph::Loop &loop) {
    for (auto [initial, carried, result] :
         llvm::zip(loop.initial, loop.carried, loop.op->getResults())) {
      share(carried, initial.get());
      share(result, carried);
    }
    StepGroup *group = addGroup(
        isa<scf::ForOp>(loop.op)
            ? StepGroup{.count = kernel::getCount(loop.op)}
            : StepGroup{.condition = {{bufferOf(graph::conditionOf(loop.op))}}},
        *loop.body);
    if (!group)
      return;
    for (auto [carried, yielded] : llvm::zip(loop.carried, loop.yielded))
      if (bufferOf(carried) != bufferOf(yielded.get()))
        group->carries.push_back({bufferOf(carried), bufferOf(yielded.get())});
    for (auto update : loop.body->getOps<tensor::InsertSliceOp>()) {
      group->views.push_back(
          viewOf(update, update.getSource(), update.getDest()));
      Buffer &rows = plan.buffers[group->views.back().buffer];
      if (rows.role != Role::Temporary)
        fail(prefixOf(update.getLoc()),
             "expected rows with a buffer of their own");
      rows.role = Role::View;
    }
    for (auto rows : loop.body->getOps<tensor::ExtractSliceOp>())
      group->views.push_back(viewOf(rows, rows, rows.getSource()));
  }

  /// Both arms write the same buffers.
  void addBranch(scf::IfOp op) {
    unsigned condition = bufferOf(graph::conditionOf(op));
    for (auto [result, yielded] :
         llvm::zip(op.getResults(), op.thenYield().getOperands()))
      if (numbers.contains(result))
        redirect(yielded, bufferOf(result));
    addGroup({.count = 1, .condition = {{condition, true}}}, *op.thenBlock());
    for (auto [result, first, second] :
         llvm::zip(op.getResults(), op.thenYield().getOperands(),
                   op.elseYield().getOperands())) {
      share(result, first);
      redirect(second, bufferOf(result));
    }
    addGroup({.count = 1, .condition = {{condition, false}}}, *op.elseBlock());
  }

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
      if (continued)
        share(result, continued);
      else if (!numbers.contains(result))
        addBuffer(result, Role::Temporary, step.once);
      buffers.push_back(bufferOf(result));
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
