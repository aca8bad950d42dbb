#include "Compiler/Driver/Read.h"

#include "Compiler/Driver/Bytecode/Builtins.h"
#include "Compiler/Driver/Limits.h"
#include "Core/Support/Error.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace postfuse {
namespace {

/// Resources in bytecode are used in place, and may ask for any alignment up to
/// that of a mapped file.
constexpr llvm::Align pageAlignment = llvm::Align::Constant<4096>();

std::string listNames(ArrayRef<func::FuncOp> functions) {
  std::string names;
  for (func::FuncOp function : functions)
    names += (names.empty() ? "@" : ", @") + function.getName().str();
  return names;
}

} // namespace

std::unique_ptr<llvm::MemoryBuffer> admitToBuffer(const Source &source) {
  StringRef contents = admitSource(source.contents, source.name);
  auto buffer = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      contents.size(), source.name, pageAlignment);
  if (!buffer)
    throw std::bad_alloc();
  llvm::copy(contents, buffer->getBufferStart());
  return buffer;
}

OwningOpRef<ModuleOp> parse(std::unique_ptr<llvm::MemoryBuffer> admitted,
                            MLIRContext &context, bool verify) {
  ParserConfig config(&context, verify);
  bytecode::verifyBuiltins(config.getBytecodeReaderConfig(),
                           admitted->getBufferSize());
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(admitted), llvm::SMLoc());
  return parseSourceFile<ModuleOp>(sources, config);
}

void convertProgramFunctions(ModuleOp module) {
  module.walk([](ml_program::FuncOp op) {
    op.getContext()->loadDialect<func::FuncDialect>();
    IRRewriter rewriter(op);
    auto function = func::FuncOp::create(
        rewriter, op.getLoc(), op.getName(), op.getFunctionType(),
        op.getSymVisibilityAttr(), op.getArgAttrsAttr(), op.getResAttrsAttr());
    function->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    function.getBody().takeBody(op.getBody());
    op.erase();
    function.walk([&](ml_program::ReturnOp last) {
      rewriter.setInsertionPoint(last);
      rewriter.replaceOpWithNewOp<func::ReturnOp>(last, last.getOperands());
    });
  });
}

func::FuncOp findEntry(ModuleOp module, std::string_view name) {
  SmallVector<func::FuncOp> functions;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto function = dyn_cast<func::FuncOp>(op);
        function && !function.isDeclaration())
      functions.push_back(function);
    return isa<ModuleOp>(op) ? WalkResult::advance() : WalkResult::skip();
  });
  if (functions.empty())
    fail("expected a func.func with a body, got none");
  StringRef wanted = name.empty() ? "main" : name;
  wanted.consume_front("@");
  for (func::FuncOp function : functions)
    if (function.getName() == wanted)
      return function;
  if (!name.empty())
    fail("expected the entry to be one of ", listNames(functions), ", got @",
         wanted.str());

  auto candidates = llvm::filter_to_vector(
      functions, [](func::FuncOp function) { return function.isPublic(); });
  if (candidates.empty())
    candidates = functions;
  if (candidates.size() != 1)
    fail("expected @main or one public function, got ", listNames(candidates),
         "; name the entry");
  return candidates.front();
}

void isolateEntry(OwningOpRef<ModuleOp> &module, func::FuncOp entry) {
  if (auto parent = entry->getParentOfType<ModuleOp>(); parent != *module) {
    parent->remove();
    module = parent;
  }
  SymbolTable symbols(*module);
  llvm::SetVector<Operation *> needed;
  needed.insert(entry);
  for (size_t next = 0; next < needed.size(); ++next)
    needed[next]->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](SymbolRefAttr reference) {
        if (Operation *symbol = symbols.lookup(reference.getRootReference()))
          needed.insert(symbol);
      });
    });
  for (Operation &op : llvm::make_early_inc_range(*module->getBody())) {
    if (!needed.contains(&op)) {
      op.dropAllUses();
      op.erase();
    } else if (auto function = dyn_cast<func::FuncOp>(op)) {
      function.setPrivate();
    }
  }
  entry.setPublic();
}

} // namespace postfuse
