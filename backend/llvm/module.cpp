#include "backend/llvm/module.h"

#include "ir/analysis.h"
#include "stdlib/runtime/abi.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/Support/FileSystem.h>

namespace dslc::backend::codegen {
namespace {

/// Data from this size on lies after everything else, so that it cannot push the rest out of the
/// 2 GB that x86 code can reach.
/// LLVM would hold three copies of a constant at once.
constexpr size_t leastLeftOut = size_t{64} << 10;
constexpr size_t largeData = size_t{64} << 20;

void writeScalar(Builder &b, Value *channel, ir::Scalar scalar, Value *value) {
  auto write = [&](const char *name, Values arguments) {
    arguments.insert(arguments.begin(), {b.function.getArg(0), channel});
    b.callC(name, b.getVoidTy(), arguments);
  };
  if (scalar == ir::Scalar::Str) {
    Value *bytes = b.CreateLoad(b.getPtrTy(), b.CreatePtrAdd(value, b.getInt64(8)));
    write("dsl_write_text", {bytes, b.CreateLoad(b.getInt64Ty(), value)});
  } else if (scalar == ir::Scalar::Bool) {
    write("dsl_write_bool", {value});
  } else if (ir::isFloat(scalar)) {
    write(scalar == ir::Scalar::F32 ? "dsl_write_float32" : "dsl_write_float64", {value});
  } else {
    write(ir::isSigned(scalar) ? "dsl_write_signed" : "dsl_write_unsigned",
          {emitConvert(b, value, scalar, ir::Scalar::I64)});
  }
}

} // namespace

ModuleEmitter::ModuleEmitter(llvm::Module &module, const Target &target, const Options &options)
    : target(target), module_(module), context_(module.getContext()), options_(options) {}

ModuleEmitter::~ModuleEmitter() = default;

void ModuleEmitter::emit(const ir::Module &source) {
  if (options_.debugInfo && !source.functions.empty()) {
    debug_ = std::make_unique<llvm::DIBuilder>(module_);
    debug_->createCompileUnit(llvm::dwarf::DW_LANG_C99, debugFile(source.functions[0].location),
                              "dslc", options_.optimize, "", 0);
    module_.addModuleFlag(llvm::Module::Warning, "Debug Info Version",
                          llvm::DEBUG_METADATA_VERSION);
  }
  for (const ir::Function &kernel : source.kernels) {
    kernels.push_back(emitEntry(*this, context_, kernel, "dsl." + kernel.name, true));
    mayFault.push_back(ir::contains(*kernel.body, ir::Opcode::Check) ||
                       ir::contains(*kernel.body, ir::Opcode::Parallel));
  }
  for (const ir::Function &function : source.functions) {
    llvm::Function *entry = emitEntry(*this, context_, function,
                                      entrySymbol(source, function, options_), function.exported);
    entry->setLinkage(llvm::GlobalValue::ExternalLinkage);
    entry->setVisibility(llvm::GlobalValue::HiddenVisibility);
    if (!function.exported)
      describeProgram(source, entry);
  }
  if (debug_)
    debug_->finalize();
}

llvm::Function *ModuleEmitter::newFunction(const llvm::Twine &name,
                                           llvm::ArrayRef<llvm::Type *> parameters,
                                           const ir::Location &location) {
  auto *type = llvm::FunctionType::get(llvm::Type::getInt32Ty(context_), parameters, false);
  auto *function = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, name, module_);
  function->getArg(0)->setName("context");
  function->setDoesNotThrow();
  function->setUWTableKind(llvm::UWTableKind::Async);
  if (target.isX86) {
    function->addFnAttr("prefer-vector-width", std::to_string(target.model.vectorBits));
    // Without one LLVM cannot align the stack, and spilled vectors straddle cache lines.
    function->addFnAttr("frame-pointer", "all");
  }
  if (debug_) {
    llvm::DIFile *file = debugFile(location);
    function->setSubprogram(debug_->createFunction(
        file, function->getName(), "", file, location.line,
        debug_->createSubroutineType(debug_->getOrCreateTypeArray({})), location.line,
        llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
  }
  return function;
}

llvm::DIFile *ModuleEmitter::debugFile(const ir::Location &location) {
  llvm::DIFile *&file = debugFiles_[location.file];
  if (!file) {
    llvm::SmallString<128> folder;
    if (llvm::sys::fs::current_path(folder))
      folder.clear();
    file = debug_->createFile(location.file ? *location.file : module_.getName(), folder);
  }
  return file;
}

llvm::DebugLoc ModuleEmitter::position(const llvm::Function &function,
                                       const ir::Location &location) {
  llvm::DILocalScope *scope = function.getSubprogram();
  if (!scope)
    return {};
  if (location.file && debugFile(location) != scope->getFile())
    scope = debug_->createLexicalBlockFile(scope, debugFile(location));
  return llvm::DILocation::get(context_, location.line, location.column, scope);
}

llvm::GlobalVariable *ModuleEmitter::global(llvm::Constant *value, const llvm::Twine &name) {
  llvm::GlobalVariable *&variable = globals_[value];
  if (!variable) {
    variable = new llvm::GlobalVariable(module_, value->getType(), true,
                                        llvm::GlobalValue::PrivateLinkage, value, name);
    variable->setAlignment(module_.getDataLayout().getABITypeAlign(value->getType()));
  }
  return variable;
}

llvm::Constant *ModuleEmitter::text(const std::string &bytes) {
  return global(llvm::ConstantDataArray::getString(context_, bytes), "text");
}

llvm::Constant *ModuleEmitter::stringFields(const std::string &bytes) {
  return llvm::ConstantStruct::getAnon(
      {llvm::ConstantInt::get(llvm::Type::getInt64Ty(context_), bytes.size()), text(bytes)});
}

llvm::Constant *ModuleEmitter::scalar(const ir::Constant &constant) {
  ir::Scalar scalar = constant.type().scalar;
  llvm::Type *type = registerType(context_, scalar);
  if (scalar == ir::Scalar::Str)
    return global(stringFields(constant.asString()), "string");
  if (scalar == ir::Scalar::Ptr)
    return llvm::Constant::getNullValue(type);
  llvm::APInt bits = llvm::APInt(64, constant.bits()).zextOrTrunc(type->getScalarSizeInBits());
  if (ir::isFloat(scalar))
    return llvm::ConstantFP::get(context_, llvm::APFloat(type->getFltSemantics(), bits));
  return llvm::ConstantInt::get(context_, bits);
}

llvm::Constant *ModuleEmitter::data(const ir::Constant &array) {
  if (array.type().scalar == ir::Scalar::Str) {
    std::vector<llvm::Constant *> strings;
    for (int64_t i = 0; i < array.type().count(); ++i)
      strings.push_back(scalar(array.at(i)));
    auto *type = llvm::ArrayType::get(llvm::PointerType::getUnqual(context_), strings.size());
    return global(llvm::ConstantArray::get(type, strings), "strings");
  }
  size_t size = array.byteCount();
  llvm::Constant *&known = data_[{array.data(), size}];
  if (known)
    return known;
  llvm::StringRef bytes(reinterpret_cast<const char *>(array.data()), size);
  bool isFar = target.isX86 && size >= largeData;
  llvm::GlobalVariable *variable = nullptr;
  if (leftOut && size >= leastLeftOut) {
    auto *type = llvm::ArrayType::get(llvm::Type::getInt8Ty(context_), size);
    variable = new llvm::GlobalVariable(module_, type, true, llvm::GlobalValue::PrivateLinkage,
                                        llvm::Constant::getNullValue(type), "data");
    variable->setExternallyInitialized(true); // so that no load of it is folded
    variable->setSection((isFar ? ".lrodata.dsl" : ".rodata.dsl") +
                         std::to_string(leftOut->size()));
    (*leftOut)[variable->getSection()] = bytes;
  } else {
    // As bytes, which LLVM writes in one piece, where it would write other types one by one.
    variable = global(llvm::ConstantDataArray::getString(context_, bytes, false), "data");
  }
  variable->setAlignment(llvm::Align(size < 64 ? 8 : 64));
  if (isFar)
    variable->setCodeModel(llvm::CodeModel::Large);
  return known = variable;
}

/// The function (context, pieces, scalar...) that writes the scalars between the pieces.
llvm::Function *ModuleEmitter::writer(int32_t channel, const std::vector<ir::Scalar> &scalars) {
  llvm::Function *&function = writers_[{channel, scalars}];
  if (function)
    return function;
  llvm::SmallVector<llvm::Type *> parameters(2, llvm::PointerType::getUnqual(context_));
  for (ir::Scalar scalar : scalars)
    parameters.push_back(registerType(context_, scalar));
  function = newFunction(channel == DSL_FAULT ? "dsl.fault" : "dsl.print", parameters, {});
  if (channel == DSL_FAULT)
    function->addFnAttr(llvm::Attribute::Cold);
  Builder b(*function, target);
  b.SetCurrentDebugLocation(position(*function, {}));
  for (size_t at = 0; at <= scalars.size(); ++at) {
    Value *piece = b.CreatePtrAdd(function->getArg(1), b.getInt64(at * sizeof(dsl_string)));
    writeScalar(b, b.getInt32(channel), ir::Scalar::Str, piece);
    if (at < scalars.size())
      writeScalar(b, b.getInt32(channel), scalars[at], function->getArg(2 + at));
  }
  b.CreateRet(b.getInt32(0));
  return function;
}

void ModuleEmitter::writeText(Builder &b, const ir::Op &op, ValueRange scalars) {
  std::vector<llvm::Constant *> pieces;
  for (const std::string &piece : textPieces(op))
    pieces.push_back(stringFields(piece));
  if (pieces.empty())
    return;
  std::vector<ir::Scalar> types;
  for (const ir::Value *operand : ir::ValueRange(op.operands).take_back(scalars.size()))
    types.push_back(operand->type.scalar);
  auto *tableType = llvm::ArrayType::get(pieces[0]->getType(), pieces.size());
  Values arguments{b.function.getArg(0),
                   global(llvm::ConstantArray::get(tableType, pieces), "pieces")};
  arguments.append(scalars.begin(), scalars.end());
  b.CreateCall(writer(op.opcode == ir::Opcode::Check ? DSL_FAULT : DSL_PRINT, types), arguments);
}

void ModuleEmitter::describeProgram(const ir::Module &source, llvm::Function *run) {
  auto number = [&](int64_t value) {
    return scalar(ir::Constant::integer(ir::Scalar::I32, value));
  };
  std::vector<llvm::Constant *> ports;
  for (const ir::Port &port : source.ports) {
    PortDescription description = describe(port);
    std::vector<llvm::Constant *> fields{number(description.role)};
    for (const std::string &field : description.texts)
      fields.push_back(text(field));
    ports.push_back(llvm::ConstantStruct::getAnon(fields));
  }
  llvm::Constant *program = llvm::ConstantStruct::getAnon(
      {text(source.name), number(static_cast<int>(source.strands)), number(source.fullDialect),
       text(source.space), text(source.images), text(options_.sources),
       text(target.enabledFeatures), number(std::ssize(ports)),
       global(llvm::ConstantStruct::getAnon(context_, ports), "ports"), run});
  llvm::GlobalVariable *variable = global(program, programSymbol(options_));
  variable->setLinkage(llvm::GlobalValue::ExternalLinkage);
  variable->setVisibility(llvm::GlobalValue::HiddenVisibility);
}

} // namespace dslc::backend::codegen
