// The C functions of each export: NAME, NAME_with and NAME_batch; and a model's `score`.
#include "backend/library/footprint.h"
#include "backend/library/signature.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::backend {
namespace {

std::string faultValueOf(const CLeaf &scalar) {
  if (scalar.isString())
    return "NULL";
  return scalar.isFloating() ? "NAN" : scalar.isHalf() ? "0x7fff" : "0";
}

class FunctionWriter {
public:
  FunctionWriter(Interface &interface, const ir::Function &function, std::string name)
      : interface(interface), signature(interface, function, std::move(name)),
        withName(interface.derivedName(signature.name + "_with")),
        bytesName(hasSizes() ? interface.derivedName(signature.name + "_workspace_bytes")
                             : interface.macroName(signature.name + "_workspace_bytes")) {}

  llvm::json::Object write() {
    addAdapter(interface, signature);
    if (interface.keepsMemory() && !hasSizes())
      addFootprint();
    addPlain();
    addWith();
    std::string batchName = signature.hasDynamicExtents() ? "" : addBatch();
    if (interface.options.isModel && signature.function.name == "predict")
      addScore(interface, signature, withName);

    llvm::json::Array sizes, parameters, results;
    for (const CValue &parameter : signature.parameters) {
      if (parameter.isSize())
        sizes.push_back(parameter.name);
      else
        parameters.push_back(manifestOf(parameter));
    }
    llvm::json::Value workspace = bytesName;
    if (!hasSizes())
      workspace = std::stoll(roomFor(signature.workspaceBytes));
    for (auto [result, declared] : llvm::zip(signature.results, signature.function.results)) {
      llvm::json::Object description = manifestOf(result);
      description["grid_of"] = declared.gridOf;
      description["copy_of"] = declared.copyOf;
      results.push_back(std::move(description));
    }
    return llvm::json::Object{{"name", signature.function.name},
                              {"is_model", interface.options.isModel},
                              {"with", withName},
                              {"batch", batchName},
                              {"workspace", std::move(workspace)},
                              {"sizes", std::move(sizes)},
                              {"parameters", std::move(parameters)},
                              {"results", std::move(results)}};
  }

private:
  bool hasSizes() const { return !signature.sizes().empty(); }

  std::string beginCall() const {
    std::string features = interface.runtime == Interface::Runtime::Archive ? ", dsl_features" : "";
    return "  dsl_call call;\n  dsl_context *context = dsl_begin(&call" + features + ");\n";
  }

  /// Statements that set `status` to that of `callee(context, [&gifts,] workspace, argument...)`.
  std::string runInContext(const std::string &callee, const Strings &arguments) const {
    std::string text = beginCall() + "  int32_t status = 1;\n";
    if (signature.givesMemory())
      text += "  dsl_gift *gifts = NULL;\n";
    Strings first = signature.leadingArguments("&gifts");
    text +=
        "  if (context) {\n" + cCall("    status = " + callee, concat({first, arguments})) + ";\n";
    text += signature.givesMemory()
                ? "    status = dsl_end(context, dsl_settle_gifts(gifts, status));\n"
                : "    status = dsl_end(context, status);\n";
    return text + "  }\n";
  }

  void addFootprint() {
    int64_t bytes = signature.workspaceBytes;
    if (bytes > 0)
      interface.definitions +=
          fill("\nstatic double dsl_room[$0];\n", {std::to_string(bytes / 8 + 9)});
    auto state = [&](const char *name, int64_t size) {
      return fill("#define $0 ((size_t)$1)\n",
                  {interface.macroName(signature.name + name), std::to_string(size)});
    };
    interface.declarations +=
        "\n" +
        cComment(
            {"The memory of a call, beside the workspace: at most this much stack, if the file "
             "is compiled with optimisation, and these constants. The functions that take no "
             "workspace share a static one, so on a hosted system their calls take turns."}) +
        state("_stack_bytes", stackBytes(interface.module, signature.function) + scoreStackBytes) +
        state("_constant_bytes", constantBytes(interface.module));
  }

  std::string withWorkspace(int64_t bytes, const std::string &statements) const {
    if (bytes > 0 && interface.keepsMemory() && !hasSizes())
      return "  void *workspace = dsl_room;\n  dsl_lock();\n" + statements + "  dsl_unlock();\n";
    if (bytes == 0 && !signature.measure)
      return "  void *workspace = NULL;\n" + statements;
    if (signature.measure) {
      // A short call would feel the time of `malloc`. Firmware has no stack to spare.
      bool usesStack = interface.runtime == Interface::Runtime::Archive;
      int64_t room = stackLeft(interface.module, signature.function, interface.options.maxStack);
      return fill(usesStack ? "$0;\n  char dsl_stack[dsl_bytes > $2 ? 1 : dsl_bytes];\n"
                              "  void *workspace = dsl_bytes <= $2 ? dsl_stack : dsl_bytes < "
                              "SIZE_MAX ? malloc(dsl_bytes) : NULL;\n"
                              "$1  if (dsl_bytes > $2)\n    free(workspace);\n"
                            : "$0;\n  void *workspace = dsl_bytes < SIZE_MAX ? malloc(dsl_bytes) : "
                              "NULL;\n$1  free(workspace);\n",
                  {cCall("  size_t dsl_bytes = " + bytesName, namesOf(signature.sizes())),
                   statements, std::to_string(room)});
    }
    return "  void *workspace = malloc(" + roomFor(bytes) + ");\n" + statements +
           "  free(workspace);\n";
  }

  Strings allNames() const {
    return concat({namesOf(signature.parameters), namesOf(signature.results)});
  }

  Strings describe() const {
    const CLeaf *scalar = signature.returnedScalar();
    Strings lines = {signature.function.name + ", from " + signature.function.location.text()};
    for (const CValue &parameter : signature.parameters)
      llvm::append_range(lines, parameter.describe(signature.parameters));
    if (scalar)
      lines.push_back("Returns its result, or " + faultValueOf(*scalar) + " after a fault.");
    else
      lines.push_back(signature.results.empty() ? "Returns 0 on success."
                                                : "Returns 0 on success, having written:");
    for (const CValue &result : signature.results)
      if (!scalar)
        llvm::append_range(lines, result.describe(signature.parameters));
    if (signature.givesMemory())
      lines.push_back("Each string, and each array of a size that it reports, is the caller's to "
                      "free().");
    return lines;
  }

  void addPlain() {
    CFunction plain{describe(), "int ", signature.name, declare(signature.parameters, Passing::In)};
    Strings arguments = namesOf(signature.parameters);
    std::string outcome = "status";
    if (const CLeaf *scalar = signature.returnedScalar()) {
      plain.returns = scalar->isString() ? "char *" : scalar->numberType() + " ";
      plain.body = fill("  $0$1 = $2;\n", {plain.returns, scalar->name, faultValueOf(*scalar)});
      arguments.push_back("&" + scalar->name);
      outcome = fill("status == 0 ? $0 : $1", {scalar->name, faultValueOf(*scalar)});
    } else {
      llvm::append_range(plain.parameters, declare(signature.results, Passing::Out));
      arguments = allNames();
    }
    plain.body +=
        withWorkspace(signature.workspaceBytes, runInContext(signature.adapter, arguments));
    plain.body += "  return " + outcome + ";\n";
    interface.add(plain);
  }

  void addWorkspaceFunction() {
    Strings tests, types = {"dsl_context *", "void *"}, arguments = {"context", "NULL"};
    for (const std::string &size : namesOf(signature.sizes())) {
      tests.push_back(size + " > INT32_MAX");
      types.emplace_back("int32_t");
      arguments.push_back("(int32_t)" + size);
    }
    std::string body = "  if (" + llvm::join(tests, " || ") + ")\n    return SIZE_MAX;\n";
    if (signature.measure) {
      std::string entry =
          entrySymbol(interface.module, *signature.measure, interface.options.target);
      interface.entries += cCall("int32_t " + entry, concat({types, {"void *"}})) + ";\n";
      body += fill(
          "  int64_t dsl_bytes = 0;\n$0  if (context)\n$1);\n"
          "  return dsl_exceeds_memory((double)dsl_bytes) ? SIZE_MAX : (size_t)dsl_bytes + $2;\n",
          {beginCall(), cCall("    dsl_end(context, " + entry, concat({arguments, {"&dsl_bytes"}})),
           roomFor(std::max<int64_t>(signature.workspaceBytes, 1))});
    } else {
      body += "  return " + roomFor(signature.workspaceBytes) + ";\n";
    }
    interface.add({{"The bytes of a workspace for these sizes; SIZE_MAX if they are too large."},
                   "size_t ",
                   bytesName,
                   declare(signature.sizes(), Passing::In),
                   body});
  }

  void addWith() {
    if (hasSizes())
      addWorkspaceFunction();
    else
      interface.declarations +=
          fill("\n#define $0 ((size_t)$1)", {bytesName, roomFor(signature.workspaceBytes)});
    std::string memory = !signature.needsWorkspace()
                             ? "It needs no workspace, which may be NULL."
                             : "The workspace has that many bytes, at any alignment, and serves "
                               "one call at a time.";
    interface.add({{"The same in the caller's memory. Returns 0 on success. " + memory},
                   "int ",
                   withName,
                   concat({{"void *workspace"},
                           declare(signature.parameters, Passing::In),
                           declare(signature.results, Passing::Out)}),
                   runInContext(signature.adapter, allNames()) + "  return status;\n"});
  }

  /// The leaves of one row, or with `byValue` false the pointers to it.
  Strings rowArguments(bool byValue) const {
    Strings arguments;
    for (const std::vector<CValue> *values : {&signature.parameters, &signature.results})
      for (const CValue &value : *values)
        for (const CLeaf &leaf : value.leaves) {
          int64_t count = leaf.staticCount();
          if (byValue && leaf.isScalar() && values == &signature.parameters)
            arguments.push_back(leaf.name + "[row]");
          else if (count == 0)
            arguments.push_back(leaf.name);
          else
            arguments.push_back(leaf.name + " + row" +
                                (count == 1 ? "" : " * " + std::to_string(count)));
        }
    return arguments;
  }

  /// Statements that call the entry point that works in lanes, on parts whose offsets fit an i32.
  std::string callInLanes(const ir::Function &lanes) {
    int64_t widestRow = 1;
    for (const std::vector<CValue> *values : {&signature.parameters, &signature.results})
      for (const CValue &value : *values)
        for (const CLeaf &leaf : value.leaves)
          widestRow = std::max(widestRow, leaf.staticCount());
    std::string most = std::to_string(std::max<int64_t>(1, (1 << 30) / widestRow));
    std::string entry = entrySymbol(interface.module, lanes, interface.options.target);
    Strings types = {"dsl_context *", "void *", "int32_t"};
    Strings arguments = {"context", "dsl_aligned(workspace)", "(int32_t)rows"};
    for (const std::string &pointer : rowArguments(false)) {
      types.emplace_back("void *");
      arguments.push_back("(void *)(" + pointer + ")");
    }
    interface.entries += cCall("int32_t " + entry, types) + ";\n";
    return fill("  for (size_t row = 0; row < n; row += $0) {\n"
                "    size_t rows = n - row < $0 ? n - row : $0;\n"
                "$1 != 0)\n      return 1;\n  }\n",
                {most, cCall("    if (" + entry, arguments)});
  }

  std::string addBatch() {
    const ir::Function *lanes = signature.hasStrings()
                                    ? nullptr
                                    : findCompanion(interface.module, signature.function, ".batch");
    int64_t bytes = lanes ? workspaceBytes(*lanes->body) : signature.workspaceBytes;
    Strings first = signature.leadingParameters(), passed = signature.leadingArguments("gifts");
    Strings parameters = concat({{"size_t n"},
                                 declare(signature.parameters, Passing::InRows),
                                 declare(signature.results, Passing::Out)});
    std::string loop =
        lanes ? callInLanes(*lanes)
              : "  for (size_t row = 0; row < n; ++row)\n" +
                    cCall("    if (" + signature.adapter, concat({passed, rowArguments(true)})) +
                    " != 0)\n      return 1;\n";
    std::string adapter = "dsl_rows_" + signature.name;
    interface.definitions += fill("\n$0 {\n  if (n == 0)\n    return 0;\n$1$2  return 0;\n}\n",
                                  {cCall("static int32_t " + adapter, concat({first, parameters})),
                                   refuseNulls(signature, Passing::InRows, bytes > 0), loop});
    std::string body = withWorkspace(bytes, runInContext(adapter, concat({{"n"}, allNames()})));
    return interface.add({{"The same for n rows: each parameter and each result gains a first axis "
                           "of that length. Returns 0 on success."},
                          "int ",
                          interface.derivedName(signature.name + "_batch"),
                          parameters,
                          body + "  return status;\n"});
  }

  Interface &interface;
  Signature signature;
  std::string withName, bytesName;
};

} // namespace

void addFunctions(Interface &interface) {
  std::vector<std::pair<const ir::Function *, std::string>> exports;
  // The user's own names have the first claim.
  for (const ir::Function &function : interface.module.functions) {
    if (!function.exported || llvm::StringRef(function.name).contains('.'))
      continue;
    std::string name = interface.exportName(function.name);
    if (name != interface.options.prefix + function.name)
      interface.warnings.push_back(fill("C cannot have a function named '$0', so it is '$1' there",
                                        {interface.options.prefix + function.name, name}));
    exports.emplace_back(&function, name);
  }

  llvm::json::Array functions;
  for (const auto &[function, name] : exports)
    functions.push_back(FunctionWriter(interface, *function, name).write());
  interface.manifest["functions"] = std::move(functions);
}

} // namespace dslc::backend
