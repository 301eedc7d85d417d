// The walk through a function: control flow, memory, calls and threads.
#include "backend/c/lanes.h"
#include "backend/c/rows.h"
#include "ir/analysis.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::backend::c {
namespace {

using ir::Opcode;
using ir::Scalar;
using Expressions = std::vector<Expression>;

bool isConstant(const ir::Value *value) {
  return !isVector(value) && (value->constant() || value->definedBy(Opcode::Undefined) ||
                              value->definedBy(Opcode::Data));
}

Expression callRuntime(const std::string &function, Expressions arguments) {
  arguments.insert(arguments.begin(), {"context"});
  return call(function, arguments);
}

/// Whether the operation starts the life of a buffer in a workspace.
bool takesRoom(const ir::Op &op) {
  if (op.opcode != Opcode::Address || op.attributes.type->scalar != Scalar::U8 ||
      !op.operands[1]->constant())
    return false;
  return op.operands[0]->definedBy(Opcode::Workspace) || op.operands[0]->definedBy(Opcode::Call);
}

/// Whether the code of a frame mentions its context.
bool needsContext(const ir::Block &body) {
  bool needs = false;
  ir::walk(body, [&](const ir::Op &op) {
    bool writes = op.opcode == Opcode::Check || op.opcode == Opcode::Print;
    needs |= op.opcode == Opcode::Parallel || op.opcode == Opcode::Invoke ||
             (op.opcode == Opcode::Call && !op.has(ir::Extern)) ||
             (writes && !op.attributes.text.empty());
  });
  return needs;
}

class FunctionEmitter {
public:
  FunctionEmitter(Unit &unit, const ir::Block &body, std::string name)
      : unit_(unit), body_(body), name_(std::move(name)), scope_(unit, body), lanes_(unit, scope_) {
  }

  void emitEntry(bool takesWorkspace, const char *storage) {
    std::string parameters = "dsl_context *context";
    if (takesWorkspace)
      parameters += ", void *workspace";
    for (const ir::Value *argument : body_.arguments)
      parameters += ", " + parameter(argument);
    finish(storage, parameters, takesWorkspace);
  }

private:
  std::string parameter(const ir::Value *argument) {
    std::string name = scope_.freshName(argument);
    bool isPointer = argument->type.scalar == Scalar::Ptr;
    scope_.bindVariable(argument, name);
    if (!scope_.isUsed(argument)) {
      scope_.line("(void)" + name + ";");
    } else if (isPointer) {
      std::string untyped = scope_.freshName(name + "_data");
      std::string type = scope_.typeOf(argument);
      scope_.line(declaration(type, name) + " = (" + type + ")" + untyped + ";");
      name = untyped;
    }
    return declaration(isPointer ? "const void *" : scope_.typeOf(argument), name);
  }

  void finish(const std::string &storage, const std::string &parameters, bool hasWorkspace) {
    if (!needsContext(body_))
      scope_.line("(void)context;");
    if (hasWorkspace && workspaceBytes(body_) == 0)
      scope_.line("(void)workspace;");
    emitBlock(body_);
    scope_.line("return 0;");
    // GCC's scheduler doubles the time of products of bytes.
    const char *forAvx2 = unit_.regroups ? "\nDSL_AVX2 " : "\nDSL_AVX2 DSL_SCHEDULED ";
    unit_.functions += (unit_.rendering == Rendering::Avx2 ? forAvx2 : "\n") + storage +
                       "int32_t " + name_ + "(" + parameters + ") {\n" + scope_.text() + "}\n";
  }

  Expressions use(ir::ValueRange values) {
    Expressions expressions;
    for (const ir::Value *value : values)
      expressions.push_back(isVector(value) ? Expression() : scope_.use(value));
    return expressions;
  }

  void emitBlock(const ir::Block &block) {
    for (const auto &op : block.ops) {
      if (op->results.size() == 1 && isConstant(op->result()))
        continue;
      if (op->location.file)
        scope_.locate(op->location);
      if (LaneWriter::takes(*op)) {
        scope_.finishLoads();
        lanes_.emit(*op);
        continue;
      }
      if (op->opcode == Opcode::Rows) {
        emitRows(scope_, *op);
        continue;
      }
      bool readsMemory = op->opcode == Opcode::Load ||
                         llvm::any_of(op->operands, [&](auto *v) { return scope_.readsMemory(v); });
      Expressions operands = use(op->operands);
      if (op->is(ir::Writes) || !op->regions.empty() || takesRoom(*op))
        scope_.finishLoads();
      if (takesRoom(*op))
        forgetTypes();
      if (std::optional<Expression> value = expressionFor(*op, operands))
        scope_.define(op->result(), std::move(*value), readsMemory);
      else
        emitStatement(*op, operands);
    }
  }

  static Expression element(const Expression &pointer, const Expression &offset, Scalar scalar) {
    Expression typed = pointer.pointee == scalar ? pointer : pointer.pointingTo(scalar);
    return {typed.within(Precedence::Postfix) + "[" + offset.text + "]"};
  }

  static Expression address(const Expression &pointer, const Expression &offset, Scalar scalar) {
    Expression moved = pointer.pointingTo(scalar);
    if (offset.text != "0" && offset.text != "0LL")
      moved = infix(moved, "+", offset, Precedence::Sum);
    moved.pointee = scalar;
    return moved;
  }

  std::optional<Expression> expressionFor(const ir::Op &op, const Expressions &operands) {
    if (op.is(ir::Elementwise))
      return elementwise(unit_, op, operands);
    if (op.opcode == Opcode::Load && unit_.regroups && op.result()->type == Scalar::I32) {
      unit_.define("dsl_word",
                   "static inline int32_t dsl_word(const void *bytes) {\n  int32_t word;\n"
                   "  memcpy(&word, bytes, sizeof word);\n  return word;\n}\n");
      return call("dsl_word", address(operands[0], operands[1], Scalar::I32));
    }
    if (op.opcode == Opcode::Load)
      return element(operands[0], operands[1], op.result()->type.scalar);
    if (op.opcode == Opcode::Address)
      return address(operands[0], operands[1], op.attributes.type->scalar);
    if (op.opcode == Opcode::Workspace)
      return Expression{"workspace"};
    return std::nullopt;
  }

  void emitStatement(const ir::Op &op, const Expressions &operands) {
    switch (op.opcode) {
    case Opcode::If: return emitIf(op, operands[0]);
    case Opcode::For:
    case Opcode::Loop: return emitLoop(op, operands);
    case Opcode::Check:
      return scope_.braces("if (" + negation(operands[0]).text + ")", [&] {
        writeText(op, "DSL_FAULT", llvm::ArrayRef(operands).drop_front());
        scope_.line("return 1;");
      });
    case Opcode::Print: return writeText(op, "DSL_PRINT", operands);
    case Opcode::Call: return emitCall(op, operands);
    case Opcode::Parallel: return emitParallel(op, operands);
    case Opcode::Invoke: return emitInvoke(op, operands);
    case Opcode::Local: return declareLocal(op);
    case Opcode::Store: {
      Scalar scalar = op.operands[2]->type.scalar;
      Expression value = operands[2].pointsToConst ? operands[2].pointingTo({}) : operands[2];
      return scope_.line(element(operands[0].pointingTo(scalar), operands[1], scalar).text + " = " +
                         value.text + ";");
    }
    case Opcode::Copy: return emitCopy(op.attributes.type->scalar, operands);
    default: notLowered(op.opcode);
    }
  }

  void forgetTypes() {
    unit_.define("dsl_reuse_memory", R"(static inline void dsl_reuse_memory(void) {
#if defined(__clang__) /* It assumes that memory never changes its type. */
  __asm__ volatile("" : : : "memory");
#endif
}
)");
    scope_.line("dsl_reuse_memory();");
  }

  void declareLocal(const ir::Op &op) {
    const ir::Type &type = *op.attributes.type;
    const ir::Value *local = op.result();
    if (!scope_.isUsed(local))
      return;
    std::string name = scope_.freshName(local->name ? *local->name : "buffer");
    scope_.line(declaration(typeName(type.scalar), name) + "[" +
                std::to_string(std::max<int64_t>(type.count(), 1)) + "];");
    scope_.bind(local, {name, Precedence::Postfix, type.scalar});
  }

  void emitCopy(Scalar scalar, const Expressions &operands) {
    unit_.define("dsl_move_items",
                 "static inline void dsl_move_items(void *to, const void *from, int64_t count, "
                 "size_t size) {\n  if (count > 0) memmove(to, from, (size_t)count * size);\n}\n");
    ir::CopyView<Expression> copy(operands);
    Expression move = call("dsl_move_items", {address(copy.to, copy.toOffset, scalar),
                                              address(copy.from, copy.fromOffset, scalar),
                                              copy.count,
                                              {"sizeof(" + typeName(scalar) + ")"}});
    scope_.line(move.text + ";");
  }

  void assign(const ir::Value *variable, const Expression &value) {
    scope_.line(scope_.use(variable).text + " = " + scope_.convertedFor(variable, value).text +
                ";");
  }

  void silenceUnusedResults(const ir::Op &op) {
    for (const ir::Value *result : op.results)
      if (!scope_.isUsed(result) && !isVector(result))
        scope_.line("(void)" + scope_.use(result).text + ";");
  }

  void emitIf(const ir::Op &op, const Expression &test) {
    for (const ir::Value *result : op.results) {
      if (isVector(result)) {
        lanes_.declare(result);
        continue;
      }
      std::string name = scope_.freshName(result);
      scope_.line(declaration(scope_.typeOf(result), name) + ";");
      scope_.bindVariable(result, name);
    }
    auto arm = [&](const ir::Block &block) {
      scope_.indented([&] {
        emitBlock(block);
        assignTogether(op.results, block.yields);
      });
    };
    scope_.line("if (" + test.text + ") {");
    arm(op.region(0));
    if (!op.results.empty() || !op.region(1).ops.empty()) {
      scope_.line("} else {");
      arm(op.region(1));
    }
    scope_.line("}");
    silenceUnusedResults(op);
  }

  void emitLoop(const ir::Op &op, const Expressions &operands) {
    const ir::Block &body = op.region();
    ir::ValueRange carried = body.arguments.all().take_back(op.results.size());
    for (auto [at, variable] : llvm::enumerate(carried)) {
      if (isVector(variable)) {
        lanes_.declare(variable);
        lanes_.alias(op.results[at], variable);
        continue;
      }
      scope_.declare(variable, operands[at + 1]);
      scope_.bind(op.results[at], scope_.use(variable));
    }
    lanes_.assign(carried, op.operandsFrom(1));
    bool isCounted = op.opcode == Opcode::For;
    std::string control = isCounted ? scope_.freshName(body.arguments[0]) : scope_.freshName("go");
    std::string header = "for (bool " + control + " = " + operands[0].text + "; " + control + ";)";
    if (isCounted) {
      scope_.bindVariable(body.arguments[0], control);
      header = "for (" + scope_.typeOf(body.arguments[0]) + " " + control + " = 0; " + control +
               " < " + operands[0].text + "; ++" + control + ")";
    }
    scope_.braces(header, [&] {
      emitBlock(body);
      if (!isCounted)
        scope_.line(control + " = " + scope_.use(body.yields[0]).text + ";");
      assignTogether(carried, ir::ValueRange(body.yields).take_back(carried.size()));
    });
    silenceUnusedResults(op);
  }

  /// Where one variable takes the value of an earlier one, that value is saved first.
  void assignTogether(ir::ValueRange variables, ir::ValueRange values) {
    lanes_.assign(variables, values);
    Expressions sources = use(values);
    for (auto [at, value] : llvm::enumerate(values)) {
      if (isVector(value) || !llvm::is_contained(variables.take_front(at), value))
        continue;
      std::string saved = scope_.freshName("previous");
      scope_.line(declaration(scope_.typeOf(value), saved) + " = " + sources[at].text + ";");
      sources[at].text = saved;
    }
    for (auto [variable, value, source] : llvm::zip_equal(variables, values, sources))
      if (variable != value && !isVector(variable))
        assign(variable, source);
  }

  void writeText(const ir::Op &op, const char *channel, llvm::ArrayRef<Expression> scalars) {
    auto write = [&](const std::string &kind, Expressions arguments) {
      arguments.insert(arguments.begin(), {channel});
      scope_.line(callRuntime("dsl_write_" + kind, arguments).text + ";");
    };
    ir::ValueRange values = ir::ValueRange(op.operands).take_back(scalars.size());
    std::vector<std::string> pieces = textPieces(op);
    for (auto [at, piece] : llvm::enumerate(pieces)) {
      if (!piece.empty())
        write("text", {{unit_.text(piece)}, {std::to_string(piece.size())}});
      if (at >= scalars.size())
        break;
      Scalar scalar = values[at]->type.scalar;
      std::string object = scalars[at].within(Precedence::Postfix);
      if (scalar == Scalar::Str)
        write("text", {{object + "->bytes"}, {object + "->length"}});
      else if (ir::isFloat(scalar))
        write(scalar == Scalar::F32 ? "float32" : "float64", {scalars[at]});
      else
        write(scalar == Scalar::Bool ? "bool"
              : ir::isSigned(scalar) ? "signed"
                                     : "unsigned",
              {scalars[at]});
    }
  }

  void emitCall(const ir::Op &op, Expressions arguments) {
    for (Expression &argument : arguments)
      if (argument.pointee)
        argument = argument.pointingTo(std::nullopt);
    const std::string &callee = op.attributes.text;
    if (op.has(ir::Extern))
      declareExtern(op);
    Expression result =
        op.has(ir::Extern) ? call(callee, arguments) : callRuntime(callee, arguments);
    if (op.results.empty() || !scope_.isUsed(op.result()))
      return scope_.line(result.text + ";");
    result.pointsToConst = op.result()->type.scalar == Scalar::Ptr;
    scope_.declare(op.result(), result);
  }

  void emitInvoke(const ir::Op &op, Expressions arguments) {
    const auto &[name, count] = unit_.kernels[op.attributes.callee];
    for (Expression &argument : arguments)
      if (argument.pointee)
        argument = argument.pointingTo(std::nullopt);
    Expression workspace = arguments.size() > count ? arguments.back() : Expression{"NULL"};
    arguments.resize(count);
    arguments.insert(arguments.begin(), workspace);
    scope_.line("if (" + callRuntime(name, arguments).text + " != 0) return 1;");
  }

  void declareExtern(const ir::Op &op) {
    std::vector<std::string> parameters;
    for (const ir::Value *operand : op.operands)
      parameters.push_back(typeName(operand->type.scalar));
    std::string result = op.results.empty() ? "void" : typeName(op.result()->type.scalar);
    // The parentheses keep a macro of the same name away.
    unit_.define(op.attributes.text,
                 "extern " + declaration(result, "(" + op.attributes.text + ")") + "(" +
                     (parameters.empty() ? "void" : llvm::join(parameters, ", ")) + ");\n");
  }

  /// The region becomes a dsl_task, which gets what it reads from outside in a struct.
  void emitParallel(const ir::Op &op, const Expressions &operands) {
    const ir::Block &region = op.region();
    FunctionEmitter task(unit_, region, unit_.uniqueName(name_ + "_task"));
    std::string layout = "struct " + task.name_ + "_captures";
    std::string fields;
    std::vector<std::string> values;
    for (const ir::Value *value : ir::freeValues(region)) {
      if (isConstant(value))
        continue;
      std::string field = task.scope_.freshName(value);
      std::string member = declaration(task.scope_.typeOf(value), field);
      fields += "  " + member + ";\n";
      values.push_back(task.scope_.convertedFor(value, scope_.use(value)).text);
      task.scope_.line(member + " = ((const " + layout + " *)captures)->" + field + ";");
      task.scope_.bindVariable(value, field);
    }
    std::string captures = "NULL";
    if (values.empty()) {
      task.scope_.line("(void)captures;");
    } else {
      unit_.functions += "\n" + layout + " {\n" + fields + "};\n";
      captures = "&(" + layout + "){" + llvm::join(values, ", ") + "}";
    }
    std::string parameters = "dsl_context *context, const void *captures, void *workspace";
    for (const ir::Value *bound : region.arguments)
      parameters += ", " + task.parameter(bound);
    task.finish("DSL_APART static ", parameters, true);

    Expression status =
        callRuntime("dsl_parallel", {{task.name_},
                                     {captures},
                                     operands[0],
                                     operands.size() > 1 ? operands[1] : Expression{"NULL"},
                                     {std::to_string(workspaceBytes(region))}});
    scope_.line("if (" + status.text + " != 0) return 1;");
  }

  Unit &unit_;
  const ir::Block &body_;
  std::string name_;
  Scope scope_;
  LaneWriter lanes_;
};

} // namespace

void emitEntry(Unit &unit, const ir::Function &function, const std::string &symbol, bool isStatic) {
  FunctionEmitter(unit, *function.body, symbol)
      .emitEntry(function.exported, isStatic ? "static " : "");
}

void emitKernel(Unit &unit, const ir::Function &kernel) {
  std::string name = unit.uniqueName("dsl_kernel");
  FunctionEmitter(unit, *kernel.body, name).emitEntry(true, "DSL_APART static ");
  unit.kernels.emplace_back(name, kernel.body->arguments.size());
}

} // namespace dslc::backend::c
