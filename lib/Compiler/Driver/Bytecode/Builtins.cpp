#include "Compiler/Driver/Bytecode/Builtins.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace postfuse::bytecode {
namespace {

/// The codes of the attributes that are not safe to build unchecked. The first
/// field of each is a type.
enum Code : uint8_t {
  Integer = 8,
  Float = 9,
  DenseNumbers = 18,
  DenseStrings = 19,
};

/// Nothing unless `type` has a static shape whose product does not overflow.
std::optional<int64_t> countElements(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped || !shaped.hasStaticShape())
    return std::nullopt;
  if (llvm::is_contained(shaped.getShape(), 0))
    return 0;
  int64_t count = 1;
  for (int64_t extent : shaped.getShape())
    if (llvm::MulOverflow(count, extent, count))
      return std::nullopt;
  return count;
}

/// MLIR builds a float even if it could not read the value.
LogicalResult checkNumber(DialectBytecodeReader &reader, Type type, Code code) {
  if (code == Float ? !isa<FloatType>(type) : !type.isIntOrIndex())
    return reader.emitError("expected the type of a number, got ") << type;
  unsigned bits = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                 : type.getIntOrFloatBitWidth();
  unsigned mostWords = APInt::getNumWords(bits);
  if (mostWords <= 1)
    return reader.readAPIntWithKnownWidth(bits);
  // A wider number starts with the count of its words.
  uint64_t words = 0;
  if (failed(reader.readVarInt(words)) || words > mostWords)
    return reader.emitError("expected a number that fits ") << type;
  for (uint64_t word = 0; words > 0; --words)
    if (failed(reader.readVarInt(word)))
      return failure();
  return success();
}

/// Whether `bytes` are one element of `type`, or all `count` of them.
bool isWholeData(ShapedType type, int64_t count, ArrayRef<char> bytes) {
  Type element = type.getElementType();
  if (auto complex = dyn_cast<ComplexType>(element))
    element = complex.getElementType();
  if (!element.isIntOrIndexOrFloat() || element.isInteger(0))
    return false;
  bool isSplat = false;
  bool fits = DenseElementsAttr::isValidRawBuffer(type, bytes, isSplat);
  // MLIR's count of the bits may have wrapped around.
  return fits && (isSplat || count / CHAR_BIT <= std::ssize(bytes));
}

LogicalResult checkDenseNumbers(DialectBytecodeReader &reader, Type type) {
  ArrayRef<char> bytes;
  if (failed(reader.readBlob(bytes)))
    return failure();
  std::optional<int64_t> count = countElements(type);
  if (!count || !isWholeData(cast<ShapedType>(type), *count, bytes))
    return reader.emitError("expected the data of a ")
           << type << ", got " << bytes.size() << " bytes";
  return success();
}

LogicalResult checkDenseStrings(DialectBytecodeReader &reader, Type type,
                                size_t fileSize) {
  uint64_t isSplat = 0;
  if (failed(reader.readVarInt(isSplat)))
    return failure();
  std::optional<int64_t> count = countElements(type);
  if (!count || (!isSplat && static_cast<size_t>(*count) > fileSize))
    return reader.emitError("expected the strings of a ") << type;
  return success();
}

/// Reads the fields of an attribute, and does not build it.
LogicalResult checkFields(DialectBytecodeReader &reader, size_t fileSize) {
  uint64_t code = 0;
  if (failed(reader.readVarInt(code)))
    return failure();
  if (!llvm::is_contained({Integer, Float, DenseNumbers, DenseStrings}, code))
    return success();
  Type type;
  if (failed(reader.readType(type)))
    return failure();
  if (code == DenseNumbers)
    return checkDenseNumbers(reader, type);
  if (code == DenseStrings)
    return checkDenseStrings(reader, type, fileSize);
  return checkNumber(reader, type, static_cast<Code>(code));
}

using Report = function_ref<InFlightDiagnostic()>;

LogicalResult verify(Attribute attribute, Report report) {
  if (auto array = dyn_cast<DenseArrayAttr>(attribute))
    return DenseArrayAttr::verify(report, array.getElementType(),
                                  array.getSize(), array.getRawData());
  if (auto elements = dyn_cast<ElementsAttr>(attribute);
      elements && !countElements(elements.getType()))
    return report() << "expected a constant of a static shape, got a "
                    << elements.getType();
  auto sparse = dyn_cast<SparseElementsAttr>(attribute);
  if (!sparse)
    return success();
  if (Type index = sparse.getIndices().getElementType(); !index.isInteger(64))
    return report() << "expected sparse indices of 64 bits, got " << index;
  return SparseElementsAttr::verify(report, sparse.getType(),
                                    sparse.getIndices(), sparse.getValues());
}

LogicalResult verify(Type type, Report report) {
  return TypeSwitch<Type, LogicalResult>(type)
      .Case([&](IntegerType integer) -> LogicalResult {
        if (integer.getSignedness() > IntegerType::Unsigned)
          return report() << "expected the signedness of an integer";
        return IntegerType::verify(report, integer.getWidth(),
                                   integer.getSignedness());
      })
      .Case<ComplexType, UnrankedTensorType>([&](auto holder) {
        return decltype(holder)::verify(report, holder.getElementType());
      })
      .Case([&](RankedTensorType tensor) {
        return RankedTensorType::verify(report, tensor.getShape(),
                                        tensor.getElementType(),
                                        tensor.getEncoding());
      })
      .Case([&](MemRefType buffer) {
        return MemRefType::verify(report, buffer.getShape(),
                                  buffer.getElementType(), buffer.getLayout(),
                                  buffer.getMemorySpace());
      })
      .Case([&](UnrankedMemRefType buffer) {
        return UnrankedMemRefType::verify(report, buffer.getElementType(),
                                          buffer.getMemorySpace());
      })
      .Case([&](VectorType vector) {
        return VectorType::verify(report, vector.getShape(),
                                  vector.getElementType(),
                                  vector.getScalableDims());
      })
      .Default(success());
}

/// Reads an attribute or a type as MLIR would, and verifies it. That of another
/// dialect is left null, for MLIR to read.
template <typename Entry>
LogicalResult readVerified(DialectBytecodeReader &reader, StringRef dialect,
                           Entry &entry) {
  if (dialect != "builtin")
    return success();
  const auto &builtin = *cast<BytecodeDialectInterface>(
      reader.getContext()->getLoadedDialect(dialect));
  Entry read;
  if constexpr (std::is_same_v<Entry, Type>)
    read = builtin.readType(reader);
  else
    read = builtin.readAttribute(reader);
  if (!read || failed(verify(read, [&] { return reader.emitError(); })))
    return failure();
  entry = read;
  return success();
}

} // namespace

void verifyBuiltins(BytecodeReaderConfig &config, size_t fileSize) {
  // Each callback starts at the first byte of the entry.
  config.attachAttributeCallback([fileSize](DialectBytecodeReader &reader,
                                            StringRef dialect, Attribute &) {
    return dialect == "builtin" ? checkFields(reader, fileSize) : success();
  });
  config.attachAttributeCallback(&readVerified<Attribute>);
  config.attachTypeCallback(&readVerified<Type>);
}

} // namespace postfuse::bytecode
