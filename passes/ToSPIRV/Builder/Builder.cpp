#include "ToSPIRV/Builder/Builder.h"

#include "Core/Support/Error.h"
#include "ToSPIRV/Builder/WordPairs.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/Target/SPIRV/Serialization.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

#include <bit>
#include <cassert>
#include <map>

namespace postfuse::shader {

namespace spirv = mlir::spirv;
using spirv::Capability;
using spirv::StorageClass;

namespace {

template <typename Handle> mlir::Value unwrap(const Handle &value) {
  return mlir::Value::getFromOpaquePointer(value.handle);
}

llvm::SmallVector<mlir::Value, 4> unwrap(const Values &values) {
  llvm::SmallVector<mlir::Value, 4> result;
  for (const Value &value : values)
    result.push_back(unwrap(value));
  return result;
}

StorageClass storageOf(const Pointer &pointer) {
  return cast<spirv::PointerType>(unwrap(pointer).getType()).getStorageClass();
}

spirv::CooperativeMatrixUseKHR useOf(Fragment::Role role) {
  switch (role) {
  case Fragment::Role::Left:
    return spirv::CooperativeMatrixUseKHR::MatrixA;
  case Fragment::Role::Right:
    return spirv::CooperativeMatrixUseKHR::MatrixB;
  case Fragment::Role::Sum:
    return spirv::CooperativeMatrixUseKHR::MatrixAcc;
  }
  llvm_unreachable("unknown role");
}

spirv::CooperativeMatrixLayoutKHR layoutOf(bool byRows) {
  return byRows ? spirv::CooperativeMatrixLayoutKHR::RowMajor
                : spirv::CooperativeMatrixLayoutKHR::ColumnMajor;
}

} // namespace

struct Builder::State {
  /// An op without effects: its name, its type and its operands.
  using Key = std::array<const void *, 5>;
  using Scope = std::map<Key, mlir::Value>;

  State(Builder &owner, mlir::MLIRContext &context)
      : owner(owner), ops(&context), location(ops.getUnknownLoc()) {
    context.loadDialect<spirv::SPIRVDialect>();
    module = spirv::ModuleOp::create(
        ops, location, spirv::AddressingModel::PhysicalStorageBuffer64,
        spirv::MemoryModel::Vulkan);
    ops.setInsertionPointToEnd(module->getBody());
    function = create<spirv::FuncOp>("main", ops.getFunctionType({}, {}));
    enter(function);
  }

  /// Starts the body of an empty function.
  void enter(spirv::FuncOp empty) {
    start = empty.addEntryBlock();
    mlir::Block *body = empty.addBlock();
    ops.setInsertionPointToEnd(start);
    create<spirv::BranchOp>(body);
    ops.setInsertionPointToEnd(body);
  }

  /// The visible result of `operation` on `operands`, or else that of `make`.
  Value reuse(const void *operation, const Type &type, const Values &operands,
              llvm::function_ref<mlir::Value()> make) {
    Key key = {operation, convert(type).getAsOpaquePointer()};
    for (size_t index = 0; index < operands.size(); ++index)
      key.at(2 + index) = operands[index].handle;
    for (const Scope &scope : scopes)
      if (auto found = scope.find(key); found != scope.end())
        return wrap(found->second, type);
    return wrap(scopes.back()[key] = make(), type);
  }

  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    return Op::create(ops, location, std::forward<Arguments>(arguments)...);
  }

  mlir::OperationName opName(const llvm::Twine &name) {
    return {("spirv." + name).str(), ops.getContext()};
  }

  mlir::Value create(mlir::OperationName name, mlir::Type type,
                     mlir::ValueRange operands,
                     llvm::ArrayRef<mlir::NamedAttribute> attributes = {}) {
    return ops.create({location, name, operands, type, attributes})
        ->getResult(0);
  }

  template <typename Attribute, typename Enum>
  mlir::NamedAttribute named(llvm::StringRef name, Enum value) {
    return ops.getNamedAttr(name, ops.getAttr<Attribute>(value));
  }

  Value wrap(mlir::Value value, const Type &type) {
    return {&owner, value.getAsOpaquePointer(), type};
  }

  Pointer wrapPointer(mlir::Value value, const Type &type) {
    return {&owner, value.getAsOpaquePointer(), type};
  }

  mlir::Type convert(Kind kind) {
    switch (kind) {
    case Kind::Bool:
      return ops.getI1Type();
    case Kind::I8:
      capabilities.insert(Capability::Int8);
      capabilities.insert(Capability::StorageBuffer8BitAccess);
      return ops.getI8Type();
    case Kind::I16:
      capabilities.insert(Capability::Int16);
      capabilities.insert(Capability::StorageBuffer16BitAccess);
      return ops.getI16Type();
    case Kind::I32:
      return ops.getI32Type();
    case Kind::I64:
      return mlir::VectorType::get(2, ops.getI32Type());
    case Kind::Address:
      return ops.getI64Type();
    case Kind::F16:
      capabilities.insert(Capability::Float16);
      return ops.getF16Type();
    case Kind::BF16:
      capabilities.insert(Capability::BFloat16TypeKHR);
      capabilities.insert(Capability::BFloat16CooperativeMatrixKHR);
      extensions.insert(spirv::Extension::SPV_KHR_bfloat16);
      return ops.getBF16Type();
    case Kind::F32:
      return ops.getF32Type();
    case Kind::F64:
      capabilities.insert(Capability::Float64);
      return ops.getF64Type();
    }
    llvm_unreachable("unknown kind");
  }

  unsigned widthOf(Kind kind) {
    return kind == Kind::I64 ? 64 : convert(kind).getIntOrFloatBitWidth();
  }

  mlir::Type convert(const Type &type) {
    mlir::Type scalar = convert(type.kind);
    if (const std::optional<Fragment> &fragment = type.fragment) {
      capabilities.insert(Capability::CooperativeMatrixKHR);
      extensions.insert(spirv::Extension::SPV_KHR_cooperative_matrix);
      return spirv::CooperativeMatrixType::get(
          scalar, fragment->rows, fragment->columns, spirv::Scope::Subgroup,
          useOf(fragment->role));
    }
    return type.lanes == 1 ? scalar : mlir::VectorType::get(type.lanes, scalar);
  }

  /// The address of the global variable `name`, which is declared on first use.
  mlir::Value global(llvm::StringRef name, mlir::Type type,
                     StorageClass storage) {
    mlir::Value &address = globals[name];
    if (address)
      return address;
    mlir::OpBuilder::InsertionGuard guard(ops);
    ops.setInsertionPoint(function);
    auto variable = create<spirv::GlobalVariableOp>(
        mlir::TypeAttr::get(spirv::PointerType::get(type, storage)),
        ops.getStringAttr(name));
    if (storage == StorageClass::Input)
      variable->setAttr("built_in", ops.getStringAttr(name));
    interface.push_back(mlir::SymbolRefAttr::get(variable));
    ops.setInsertionPoint(start->getTerminator());
    return address = create<spirv::AddressOfOp>(variable);
  }

  /// Global accesses must state their alignment, and shared ones that barriers
  /// order them.
  llvm::SmallVector<mlir::NamedAttribute, 2> accessOf(const Pointer &pointer) {
    auto access = [&](spirv::MemoryAccess kind) {
      return named<spirv::MemoryAccessAttr>("memory_access", kind);
    };
    if (storageOf(pointer) == StorageClass::Workgroup)
      return {access(spirv::MemoryAccess::NonPrivatePointer)};
    if (storageOf(pointer) != StorageClass::PhysicalStorageBuffer)
      return {};
    unsigned bits = widthOf(pointer.type.kind);
    return {access(spirv::MemoryAccess::Aligned),
            ops.getNamedAttr("alignment", ops.getI32IntegerAttr(
                                              pointer.type.lanes * bits / 8))};
  }

  void barrier(spirv::Scope scope) {
    using Semantics = spirv::MemorySemantics;
    create<spirv::ControlBarrierOp>(
        scope, scope,
        Semantics::AcquireRelease | Semantics::WorkgroupMemory |
            Semantics::MakeAvailable | Semantics::MakeVisible);
  }

  /// Fills `block` with `body`, in a scope of its own, and a branch to `next`.
  void fill(mlir::Block *block, const Body &body, mlir::Block *next) {
    ops.setInsertionPointToEnd(block);
    scopes.emplace_back();
    body();
    scopes.pop_back();
    create<spirv::BranchOp>(next);
  }

  Builder &owner;
  mlir::OpBuilder ops;
  mlir::Location location;
  mlir::OwningOpRef<spirv::ModuleOp> module;
  spirv::FuncOp function;
  /// The first block: variables, constants and what atStart() computes.
  mlir::Block *start = nullptr;
  /// Those of `start`, of the function's body, and of the bodies that are open.
  std::vector<Scope> scopes{2};
  std::map<std::pair<Kind, int64_t>, mlir::Value> constants;
  llvm::StringMap<mlir::Value> globals;
  /// What call() has defined, and the types of their results.
  llvm::StringMap<std::pair<spirv::FuncOp, Type>> callees;
  llvm::SmallVector<mlir::Attribute> interface;
  llvm::SetVector<Capability> capabilities;
  llvm::SetVector<spirv::Extension> extensions;
};

Builder::Builder(mlir::MLIRContext &context)
    : state(std::make_unique<State>(*this, context)) {
  for (Capability capability :
       {Capability::Shader, Capability::Int64, Capability::VulkanMemoryModel,
        Capability::PhysicalStorageBufferAddresses,
        Capability::SignedZeroInfNanPreserve, Capability::RoundingModeRTE})
    state->capabilities.insert(capability);
}

Builder::~Builder() = default;

mlir::Operation *Builder::finish(unsigned invocations) {
  state->create<spirv::ReturnOp>();
  state->ops.setInsertionPointToEnd(state->module->getBody());
  state->create<spirv::EntryPointOp>(spirv::ExecutionModel::GLCompute,
                                     state->function, state->interface);
  auto setMode = [&](spirv::ExecutionMode mode, llvm::ArrayRef<int> values) {
    state->create<spirv::ExecutionModeOp>(state->function, mode, values);
  };
  setMode(spirv::ExecutionMode::LocalSize, {int(invocations), 1, 1});
  bool hasHalves = state->capabilities.contains(Capability::Float16);
  if (hasHalves) {
    state->capabilities.insert(Capability::DenormPreserve);
    setMode(spirv::ExecutionMode::DenormPreserve, 16);
  }
  for (int bits : {16, 32, 64}) {
    if ((bits == 16 && !hasHalves) || (bits == 64 && !usesDoubles()))
      continue;
    setMode(spirv::ExecutionMode::SignedZeroInfNanPreserve, bits);
    setMode(spirv::ExecutionMode::RoundingModeRTE, bits);
  }
  state->module->setVceTripleAttr(spirv::VerCapExtAttr::get(
      spirv::Version::V_1_6, state->capabilities.getArrayRef(),
      state->extensions.getArrayRef(), state->ops.getContext()));
  return state->module.release();
}

std::vector<uint32_t> Builder::serialize(unsigned invocations) {
  mlir::OwningOpRef module = cast<spirv::ModuleOp>(finish(invocations));
  llvm::SmallVector<uint32_t, 0> words;
  if (failed(spirv::serialize(*module, words, {.emitSymbolName = false})))
    fail("a shader could not be serialized");
  return {words.begin(), words.end()};
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Value Builder::constant(Kind kind, int64_t bits) {
  mlir::Type type = state->convert(kind);
  unsigned width = state->widthOf(kind);
  bits = kind == Kind::Bool ? bits & 1 : llvm::SignExtend64(bits, width);
  mlir::Value &made = state->constants[{kind, bits}];
  if (!made) {
    llvm::APInt pattern(width, bits, /*isSigned=*/kind != Kind::Bool);
    mlir::Attribute attribute;
    if (auto real = dyn_cast<mlir::FloatType>(type))
      attribute = mlir::FloatAttr::get(
          type, llvm::APFloat(real.getFloatSemantics(), pattern));
    else if (auto pair = dyn_cast<mlir::VectorType>(type))
      attribute = mlir::DenseElementsAttr::get(
          pair, {pattern.trunc(32), pattern.extractBits(32, 32)});
    else
      attribute = mlir::IntegerAttr::get(type, pattern);
    mlir::OpBuilder::InsertionGuard guard(state->ops);
    state->ops.setInsertionPoint(state->start->getTerminator());
    made = state->create<spirv::ConstantOp>(type, attribute);
  }
  return {this, made.getAsOpaquePointer(), kind, bits};
}

Value Builder::number(Kind kind, int64_t value) {
  if (kind == Kind::F64)
    return f64(double(value));
  return kind == Kind::F32 ? f32(float(value)) : constant(kind, value);
}

Value Builder::f32(float value) {
  return constant(Kind::F32, std::bit_cast<int32_t>(value));
}

Value Builder::f64(double value) {
  return constant(Kind::F64, std::bit_cast<int64_t>(value));
}

bool Builder::usesDoubles() const {
  return state->capabilities.contains(Capability::Float64);
}

Value Builder::apply(std::string_view name, const Type &type,
                     const Values &operands) {
  if (std::optional<Value> pair = applyToWordPairs(name, type.kind, operands))
    return *pair;
  mlir::OperationName op = state->opName(name);
  return state->reuse(op.getAsOpaquePointer(), type, operands, [&] {
    mlir::Value made =
        state->create(op, state->convert(type), unwrap(operands));
    if (isa<spirv::FAddOp, spirv::FSubOp, spirv::FMulOp, spirv::FDivOp>(
            made.getDefiningOp()))
      made.getDefiningOp()->setAttr("no_contraction", state->ops.getUnitAttr());
    return made;
  });
}

Value Builder::call(std::string_view name, const Values &arguments,
                    const std::function<Value(const Values &)> &body) {
  mlir::OpBuilder &ops = state->ops;
  llvm::SmallVector<mlir::Value, 4> operands = unwrap(arguments);
  std::pair<spirv::FuncOp, Type> &entry = state->callees[name];
  spirv::FuncOp &callee = entry.first;
  if (!callee) {
    mlir::OpBuilder::InsertionGuard guard(ops);
    auto local = std::tie(state->start, state->scopes, state->constants);
    auto outer =
        std::tuple(state->start, std::exchange(state->scopes, {{}, {}}),
                   std::exchange(state->constants, {}));
    mlir::TypeRange types = mlir::ValueRange(operands);
    ops.setInsertionPoint(state->function);
    callee = state->create<spirv::FuncOp>(name, ops.getFunctionType(types, {}),
                                          spirv::FunctionControl::Inline);
    state->enter(callee);
    Values parameters;
    for (auto [made, given] : llvm::zip(callee.getArguments(), arguments))
      parameters.push_back(state->wrap(made, given.type));
    Value result = body(parameters);
    state->create<spirv::ReturnValueOp>(unwrap(result));
    callee.setType(ops.getFunctionType(types, unwrap(result).getType()));
    entry.second = result.type;
    local = std::move(outer);
  }
  return state->reuse(callee.getOperation(), entry.second, arguments, [&] {
    return state->create(
        state->opName("FunctionCall"), state->convert(entry.second), operands,
        ops.getNamedAttr("callee", mlir::SymbolRefAttr::get(callee)));
  });
}

Value Builder::construct(const Type &type, const Values &parts) {
  return state->wrap(state->create<spirv::CompositeConstructOp>(
                         state->convert(type), unwrap(parts)),
                     type);
}

Value Builder::extract(const Value &vector, unsigned lane) {
  return state->reuse(i32(lane).handle, vector.kind(), {vector}, [&] {
    return state->create<spirv::CompositeExtractOp>(
        unwrap(vector), llvm::ArrayRef{int32_t(lane)});
  });
}

Value Builder::insert(const Value &part, const Value &whole, unsigned lane) {
  return state->wrap(
      state->create<spirv::CompositeInsertOp>(unwrap(part), unwrap(whole),
                                              llvm::ArrayRef{int32_t(lane)}),
      whole.type);
}

Value Builder::multiplyHigh(const Value &left, const Value &right) {
  mlir::Value product =
      state->create<spirv::UMulExtendedOp>(unwrap(left), unwrap(right));
  return extract(state->wrap(product, {Kind::I32, 2}), 1);
}

Value Builder::dotBytes(const Value &left, bool leftSigned, const Value &right,
                        bool rightSigned) {
  if (rightSigned && !leftSigned)
    return dotBytes(right, true, left, false);
  state->capabilities.insert(Capability::DotProduct);
  state->capabilities.insert(Capability::DotProductInput4x8BitPacked);
  const char *name = rightSigned ? "SDot" : leftSigned ? "SUDot" : "UDot";
  return state->wrap(
      state->create(
          state->opName(name), state->ops.getI32Type(),
          {unwrap(left), unwrap(right)},
          state->named<spirv::PackedVectorFormatAttr>(
              "format", spirv::PackedVectorFormat::PackedVectorFormat4x8Bit)),
      Kind::I32);
}

Value Builder::multiplyFragments(const Value &left, const Value &right,
                                 const Value &sum) {
  using Flags = spirv::CooperativeMatrixOperandsKHR;
  auto op = state->create<spirv::KHRCooperativeMatrixMulAddOp>(
      unwrap(left), unwrap(right), unwrap(sum));
  if (sum.kind() == Kind::I32)
    op.setMatrixOperands(Flags::ASigned | Flags::BSigned | Flags::CSigned |
                         Flags::ResultSigned);
  return state->wrap(op, sum.type);
}

Value Builder::reduceSubgroup(std::string_view name, const Value &value) {
  assert(value.kind() != Kind::I64);
  state->capabilities.insert(Capability::GroupNonUniform);
  state->capabilities.insert(Capability::GroupNonUniformArithmetic);
  return state->wrap(
      state->create(state->opName("GroupNonUniform" + llvm::StringRef(name)),
                    unwrap(value).getType(), unwrap(value),
                    {state->named<spirv::ScopeAttr>("execution_scope",
                                                    spirv::Scope::Subgroup),
                     state->named<spirv::GroupOperationAttr>(
                         "group_operation", spirv::GroupOperation::Reduce)}),
      value.type);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value Builder::builtIn(std::string_view name, unsigned lanes) {
  if (llvm::StringRef(name).contains("Subgroup"))
    state->capabilities.insert(Capability::GroupNonUniform);
  Type type(Kind::I32, lanes);
  mlir::Value input =
      state->global(name, state->convert(type), StorageClass::Input);
  return state->wrapPointer(input, type).load();
}

Value Builder::pushConstant(unsigned index, unsigned count) {
  auto array =
      spirv::ArrayType::get(state->convert(Kind::I64), count, sizeof(int64_t));
  mlir::Value block =
      state->global("parameters", spirv::StructType::get(array, /*offsets=*/0),
                    StorageClass::PushConstant);
  return state->wrapPointer(block, Kind::I64)[i32(0)][i32(index)].load();
}

Pointer Builder::variable(const Value &initial) {
  mlir::OpBuilder first = mlir::OpBuilder::atBlockBegin(state->start);
  Pointer pointer =
      state->wrapPointer(spirv::VariableOp::create(
                             first, state->location,
                             spirv::PointerType::get(unwrap(initial).getType(),
                                                     StorageClass::Function),
                             StorageClass::Function, /*initializer=*/nullptr),
                         initial.type);
  pointer.store(initial);
  return pointer;
}

Pointer Builder::sharedArray(const Type &element, unsigned count) {
  return state->wrapPointer(
      state->global("shared" + std::to_string(state->globals.size()),
                    spirv::ArrayType::get(state->convert(element), count),
                    StorageClass::Workgroup),
      element);
}

Pointer Builder::at(const Value &address, const Type &type) {
  return state->wrapPointer(
      state->create<spirv::ConvertUToPtrOp>(
          spirv::PointerType::get(state->convert(type),
                                  StorageClass::PhysicalStorageBuffer),
          unwrap(resizeSigned(address, Kind::Address))),
      type);
}

void Builder::barrier() { state->barrier(spirv::Scope::Workgroup); }

void Builder::subgroupBarrier() { state->barrier(spirv::Scope::Subgroup); }

Value Pointer::load() const {
  Builder::State &state = *builder->state;
  return state.wrap(state.create(state.opName("Load"), state.convert(type),
                                 unwrap(*this), state.accessOf(*this)),
                    type);
}

void Pointer::store(const Value &value) const {
  Builder::State &state = *builder->state;
  state.create<spirv::StoreOp>(unwrap(*this), unwrap(value),
                               state.accessOf(*this));
}

Value Pointer::update(std::string_view atomic, const Value &operand) const {
  Builder::State &state = *builder->state;
  spirv::Scope scope = storageOf(*this) == StorageClass::Workgroup
                           ? spirv::Scope::Workgroup
                           : spirv::Scope::QueueFamily;
  mlir::Value before =
      state.create(state.opName(atomic), state.convert(type),
                   {unwrap(*this), unwrap(operand)},
                   {state.named<spirv::ScopeAttr>("memory_scope", scope),
                    state.named<spirv::MemorySemanticsAttr>(
                        "semantics", spirv::MemorySemantics::None)});
  return state.wrap(before, type);
}

Pointer Pointer::operator[](const Value &index) const {
  Builder::State &state = *builder->state;
  return state.wrapPointer(
      state.create<spirv::AccessChainOp>(unwrap(*this), unwrap(index)), type);
}

Pointer Pointer::lane(const Value &index) const {
  return {builder, (*this)[index].handle, type.kind};
}

Value Pointer::loadFragment(const Type &fragment, unsigned stride,
                            bool byRows) const {
  Builder::State &state = *builder->state;
  return state.wrap(state.create<spirv::KHRCooperativeMatrixLoadOp>(
                        state.convert(fragment), unwrap(*this),
                        layoutOf(byRows), unwrap(builder->i32(stride)),
                        state.ops.getAttr<spirv::MemoryAccessAttr>(
                            spirv::MemoryAccess::NonPrivatePointer),
                        /*alignment=*/nullptr),
                    fragment);
}

void Pointer::storeFragment(const Value &fragment, unsigned stride,
                            bool byRows) const {
  Builder::State &state = *builder->state;
  state.create<spirv::KHRCooperativeMatrixStoreOp>(
      unwrap(*this), unwrap(fragment), layoutOf(byRows),
      unwrap(builder->i32(stride)),
      state.ops.getAttr<spirv::MemoryAccessAttr>(
          spirv::MemoryAccess::NonPrivatePointer),
      /*alignment=*/nullptr);
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Builder::when(const Value &condition, const Body &then,
                   const Body &otherwise) {
  if (condition.known) {
    if (const Body &taken = *condition.known ? then : otherwise)
      taken();
    return;
  }
  mlir::OpBuilder &ops = state->ops;
  auto selection =
      state->create<spirv::SelectionOp>(spirv::SelectionControl::None);
  selection.addMergeBlock(ops);
  mlir::Block *merge = selection.getMergeBlock();
  mlir::Block *header = ops.createBlock(merge);
  auto branch = [&](const Body &body) {
    if (!body)
      return merge;
    mlir::Block *block = ops.createBlock(merge);
    state->fill(block, body, merge);
    return block;
  };
  mlir::Block *taken = branch(then);
  mlir::Block *notTaken = branch(otherwise);
  ops.setInsertionPointToEnd(header);
  state->create<spirv::BranchConditionalOp>(unwrap(condition), taken,
                                            mlir::ValueRange(), notTaken,
                                            mlir::ValueRange());
  ops.setInsertionPointAfter(selection);
}

void Builder::loop(const Value &begin, const Operand &end, int64_t step,
                   const std::function<void(const Value &)> &body) {
  if (begin.known && (!end.value || end.value->known)) {
    if ((begin < end).known == 0)
      return;
    if ((begin + step < end).known == 0)
      return body(begin);
  }
  mlir::OpBuilder &ops = state->ops;
  Pointer counter = variable(begin);
  auto loop = state->create<spirv::LoopOp>(spirv::LoopControl::None);
  loop.addEntryAndMergeBlock(ops);
  mlir::Block *merge = loop.getMergeBlock();
  mlir::Block *header = ops.createBlock(merge);
  mlir::Block *inside = ops.createBlock(merge);
  mlir::Block *latch = ops.createBlock(merge);
  ops.setInsertionPointToEnd(loop.getEntryBlock());
  state->create<spirv::BranchOp>(header);

  ops.setInsertionPointToEnd(header);
  Value index = counter.load();
  state->create<spirv::BranchConditionalOp>(unwrap(index < end), inside,
                                            mlir::ValueRange(), merge,
                                            mlir::ValueRange());
  state->fill(inside, [&] { body(index); }, latch);
  state->fill(latch, [&] { counter.store(index + step); }, header);
  ops.setInsertionPointAfter(loop);
}

Value Builder::atStart(const std::function<Value()> &compute) {
  mlir::OpBuilder::InsertionGuard guard(state->ops);
  state->ops.setInsertionPoint(state->start->getTerminator());
  std::vector<State::Scope> open = std::exchange(state->scopes, {});
  state->scopes.push_back(std::move(open.front()));
  Value value = compute();
  open.front() = std::move(state->scopes.front());
  state->scopes = std::move(open);
  return value;
}

} // namespace postfuse::shader
