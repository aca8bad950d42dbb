#include "ToRuntimeCalls/Stub.h"

#include "Core/Support/Error.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace postfuse::calls {
namespace {

/// Constants are read where they lie in a module, and results are written with
/// whole vectors.
constexpr int64_t alignment = 64;

// The words of a frame for each tensor.
constexpr int64_t addressWord = 0;
constexpr int64_t rankWord = 1;
constexpr int64_t firstExtentWord = 2;

MemRefType bufferTypeOf(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return MemRefType::get(tensor.getShape(), tensor.getElementType());
}

int64_t rankOf(Type type) {
  return type.isIndex() ? 2 : cast<RankedTensorType>(type).getRank();
}

class StubBuilder : ImplicitLocOpBuilder {
public:
  StubBuilder(SymbolTable &symbols, Location location)
      : ImplicitLocOpBuilder(location, location.getContext()),
        symbols(symbols) {}

  func::FuncOp build(StringRef name, FunctionType type,
                     const Embedding &embedding) {
    func::FuncOp stub = addFunction(name, type);
    setInsertionPointToEnd(stub.addEntryBlock());
    addGlobals(stub.getName(), embedding);

    SmallVector<int64_t> starts = allocateFrame(type);
    for (auto [argument, start] : llvm::zip(stub.getArguments(), starts))
      describeArgument(argument, start);
    if (!llvm::all_of(type.getResults(), [](Type result) {
          return bufferTypeOf(result).hasStaticShape();
        }))
      callRuntime("postfuseMeasurePart");

    SmallVector<Value> results;
    for (auto [result, start] : llvm::zip_equal(
             type.getResults(), llvm::drop_begin(starts, type.getNumInputs())))
      results.push_back(allocateResult(bufferTypeOf(result), start));
    callRuntime("postfuseRunPart");

    for (auto [result, tensor] : llvm::zip_equal(results, type.getResults()))
      result = bufferization::ToTensorOp::create(
          *this, tensor, result, /*restrict=*/true, /*writeable=*/true);
    func::ReturnOp::create(*this, results);
    return stub;
  }

private:
  func::FuncOp addFunction(StringRef name, FunctionType type) {
    auto function = func::FuncOp::create(getLoc(), name, type);
    function.setPrivate();
    symbols.insert(function);
    return function;
  }

  /// Adds a global, and returns it as a buffer.
  Value addGlobal(const Twine &name, DenseElementsAttr contents,
                  bool isConstant) {
    MemRefType type = bufferTypeOf(contents.getType());
    OpBuilder detached(getContext());
    auto global = memref::GlobalOp::create(
        detached, getLoc(), name.str(), getStringAttr("private"), type,
        contents, isConstant, getI64IntegerAttr(alignment));
    return memref::GetGlobalOp::create(*this, type, symbols.insert(global));
  }

  void addGlobals(StringRef name, const Embedding &embedding) {
    site = addGlobal(name + "_site",
                     getI64TensorAttr({0, embedding.target, embedding.threads}),
                     /*isConstant=*/false);
    ArrayRef bytes(embedding.contents.data(), embedding.contents.size());
    auto type = RankedTensorType::get(bytes.size(), getI8Type());
    module = addGlobal(name + "_module",
                       DenseElementsAttr::getFromRawBuffer(type, bytes),
                       /*isConstant=*/true);
  }

  /// Returns the first word of each argument and then of each result.
  SmallVector<int64_t> allocateFrame(FunctionType type) {
    auto ranks = llvm::map_to_vector(type.getInputs(), rankOf);
    llvm::append_range(ranks, llvm::map_range(type.getResults(), rankOf));
    SmallVector<int64_t> starts;
    int64_t words = 0;
    for (int64_t rank : ranks)
      starts.push_back(std::exchange(words, words + firstExtentWord + rank));
    frame =
        memref::AllocaOp::create(*this, MemRefType::get(words, getIndexType()));
    for (auto [start, rank] : llvm::zip_equal(starts, ranks)) {
      store(start + addressWord, index(0));
      store(start + rankWord, index(rank));
    }
    return starts;
  }

  void describeBuffer(Value buffer, int64_t start) {
    store(start + addressWord,
          memref::ExtractAlignedPointerAsIndexOp::create(*this, buffer));
    for (int64_t axis : llvm::seq(cast<MemRefType>(buffer.getType()).getRank()))
      store(start + firstExtentWord + axis,
            createOrFold<memref::DimOp>(buffer, axis));
  }

  void describeArgument(Value argument, int64_t start) {
    if (argument.getType().isIndex()) {
      store(start + firstExtentWord, argument);
      store(start + firstExtentWord + 1, index(0));
      return;
    }
    describeBuffer(bufferization::ToBufferOp::create(
                       *this, bufferTypeOf(argument.getType()), argument,
                       /*read_only=*/true),
                   start);
  }

  Value allocateResult(MemRefType type, int64_t start) {
    SmallVector<Value> extents;
    for (int64_t axis : llvm::seq(type.getRank()))
      if (type.isDynamicDim(axis))
        extents.push_back(memref::LoadOp::create(
            *this, frame, index(start + firstExtentWord + axis)));
    Value buffer = memref::AllocOp::create(*this, type, extents,
                                           getI64IntegerAttr(alignment));
    describeBuffer(buffer, start);
    return buffer;
  }

  void callRuntime(StringRef name) {
    SmallVector<Value> operands;
    for (Value buffer : {site, module, frame})
      operands.push_back(memref::CastOp::create(
          *this, cast<MemRefType>(buffer.getType()).clone(ShapedType::kDynamic),
          buffer));
    func::CallOp error = call(name, operands, getIndexType());
    call("postfuseExitOnError", error.getResults(), {});
  }

  /// Calls a function of the runtime, and declares it if need be.
  func::CallOp call(StringRef name, ValueRange operands, TypeRange results) {
    FunctionType type = getFunctionType(operands.getTypes(), results);
    if (!symbols.lookup(name))
      addFunction(name, type)->setAttr("llvm.emit_c_interface", getUnitAttr());
    auto callee = symbols.lookup<func::FuncOp>(name);
    if (!callee || callee.getFunctionType() != type)
      fail("expected @", name.str(),
           " to be the runtime's function, got another symbol of that name");
    return func::CallOp::create(*this, callee, operands);
  }

  Value index(int64_t number) {
    Value &constant = indices[number];
    if (!constant)
      constant = arith::ConstantIndexOp::create(*this, number);
    return constant;
  }

  void store(int64_t word, Value value) {
    memref::StoreOp::create(*this, value, frame, index(word));
  }

  SymbolTable &symbols;
  DenseMap<int64_t, Value> indices;
  Value site;
  Value module;
  Value frame;
};

} // namespace

func::FuncOp createStub(SymbolTable &symbols, Location location, StringRef name,
                        FunctionType type, const Embedding &embedding) {
  return StubBuilder(symbols, location).build(name, type, embedding);
}

} // namespace postfuse::calls
