#include "backend/library/signature.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <functional>

namespace dslc::backend {
namespace {

template <typename Test> bool anyLeaf(llvm::ArrayRef<CValue> values, Test test) {
  return llvm::any_of(values,
                      [&](const CValue &value) { return llvm::any_of(value.leaves, test); });
}

/// Gives each distinct formula a variable; a size parameter is its own.
void nameFormulas(Signature &signature) {
  llvm::StringMap<std::string> variables;
  for (const CValue &size : signature.sizes())
    variables[size.name] = size.leaves[0].name;
  for (std::vector<CValue> *values : {&signature.parameters, &signature.results})
    for (CValue &value : *values)
      for (CLeaf &leaf : value.leaves)
        for (CAxis &axis : leaf.axes) {
          if (!axis.formula)
            continue;
          std::string &variable = variables[axis.formula->text()];
          if (variable.empty())
            variable = signature.locals.claim(leaf.name + "_length");
          axis.variable = variable;
        }
}

/// Only the rows of a batch need the name `n`, and a function with sizes has none.
CNames localsOf(const ir::Function &function) {
  std::vector<llvm::StringRef> taken = {"call",   "context", "free",     "gifts",
                                        "malloc", "status",  "workspace"};
  if (function.parameters.empty() || function.parameters[0].type != ir::sizeParameterType)
    llvm::append_range(taken, std::array{"n", "row", "rows"});
  return CNames(CNames::Function, taken);
}

class AdapterWriter {
public:
  explicit AdapterWriter(Signature &signature) : signature(signature) {}

  void write(Interface &interface) {
    pass("dsl_context *", "context");
    pass("void *", "dsl_aligned(workspace)");
    before =
        computeSizes(signature) + refuseNulls(signature, Passing::In, signature.needsWorkspace());
    for (const CValue &parameter : signature.parameters)
      for (const CLeaf &leaf : parameter.leaves)
        passParameter(parameter, leaf);
    // The results that the body stores come before those that it yields; see docs/ir.md.
    for (bool isStored : {true, false})
      for (const CValue &result : signature.results)
        for (const CLeaf &leaf : result.leaves)
          if (isStored == (leaf.isDynamic() && !leaf.bringsSize()))
            passResult(result, leaf);
    if (signature.measure)
      pass("void *",
           "(char *)dsl_aligned(workspace) + " + std::to_string(signature.workspaceBytes));

    std::string head =
        cCall("static int32_t " + signature.adapter,
              concat({signature.leadingParameters(), declare(signature.parameters, Passing::In),
                      declare(signature.results, Passing::Out)}));
    std::string call = after.empty() ? cCall("  return " + signature.entry, arguments) + ";\n"
                                     : cCall("  if (" + signature.entry, arguments) +
                                           " != 0)\n    return 1;\n" + after + "  return 0;\n";
    interface.entries += cCall("int32_t " + signature.entry, types) + ";\n";
    interface.definitions += "\n" + head + " {\n" + before + call + "}\n";
  }

private:
  void pass(std::string type, std::string argument) {
    types.push_back(std::move(type));
    arguments.push_back(std::move(argument));
  }
  void passPointer(const std::string &pointer) { pass("void *", "(void *)" + pointer); }
  void failIf(std::string &statements, const std::string &condition) {
    statements += "  if (" + condition + ")\n    return 1;\n";
  }

  void passParameter(const CValue &parameter, const CLeaf &leaf) {
    if (leaf.role == CLeaf::Role::Directions)
      before += refuseIf(fill("!dsl_is_geometry($0, $1, $2)",
                              {std::to_string(leaf.axes[0].size), (&leaf - 1)->name, leaf.name}),
                         signature,
                         "'" + parameter.name +
                             "' has axis directions that are zero or parallel, or a geometry that "
                             "is not finite");
    if (leaf.isString()) {
      std::string strings = signature.locals.claim(leaf.name + "_strings");
      before += fill("  const dsl_string **$0 = dsl_take_strings(context, $1$2, $3);\n",
                     {strings, leaf.isScalar() ? "&" : "", leaf.name,
                      CValue::countOf(leaf, parameter.extents)});
      failIf(before, "!" + strings);
      passPointer(leaf.isScalar() ? strings + "[0]" : strings);
    } else if (parameter.isSize()) {
      pass("int32_t", "(int32_t)" + leaf.name);
    } else if (leaf.isScalar()) {
      pass(leaf.numberType(), leaf.name);
    } else {
      passPointer(leaf.name);
    }
    for (const CAxis &axis : leaf.axes)
      if (axis.isDynamic())
        pass("int32_t", "(int32_t)" + CValue::lengthOf(axis, parameter.extents));
  }

  void passResult(const CValue &result, const CLeaf &leaf) {
    if (leaf.bringsSize())
      return passDynamicResult(result, leaf);
    if (!leaf.isString())
      return passPointer(leaf.name);
    std::string strings = signature.locals.claim(leaf.name + "_strings");
    std::string count = CValue::countOf(leaf, {});
    before += fill("  void *$0 = dsl_alloc(context, (int64_t)($1 * sizeof(char *)));\n",
                   {strings, count});
    failIf(before, "!" + strings);
    passPointer(strings);
    failIf(after,
           fill("!dsl_give_strings(context, gifts, $0, $1, $2)", {leaf.name, strings, count}));
  }

  void passDynamicResult(const CValue &result, const CLeaf &leaf) {
    std::string block = signature.locals.claim(leaf.name + "_block");
    std::string shape = signature.locals.claim(leaf.name + "_shape");
    int rank = 0;
    for (const CAxis &axis : leaf.axes) {
      if (axis.isBrought())
        after += fill("  *$0 = (size_t)$1[$2];\n",
                      {result.extents[axis.extent], shape, std::to_string(rank)});
      rank += axis.isDynamic();
    }
    before +=
        fill("  void *$0 = NULL;\n  int32_t $1[$2] = {0};\n", {block, shape, std::to_string(rank)});
    passPointer("&" + block);
    passPointer(shape);

    Strings extents;
    for (const std::string &extent : result.extents)
      extents.push_back("(*" + extent + ")");
    std::string count = CValue::countOf(leaf, extents);
    after += fill("  *$0 = ($1*)dsl_give(context, gifts, $2, $3 * sizeof **$0);\n",
                  {leaf.name, leaf.isString() ? "char *" : leaf.numberType() + " ", block, count});
    failIf(after, "!*" + leaf.name);
    if (leaf.isString())
      failIf(after,
             fill("!dsl_give_strings(context, gifts, *$0, $1, $2)", {leaf.name, block, count}));
  }

  Signature &signature;
  Strings types, arguments; // of the entry point
  std::string before, after;
};

} // namespace

Signature::Signature(const Interface &interface, const ir::Function &function, std::string cName)
    : function(function), name(std::move(cName)),
      entry(entrySymbol(interface.module, function, interface.options.target)),
      adapter("dsl_call_" + name), workspaceBytes(backend::workspaceBytes(*function.body)),
      measure(findCompanion(interface.module, function, ".workspace")), locals(localsOf(function)) {
  for (const ir::Parameter &parameter : function.parameters)
    parameters.emplace_back(parameter.name, parameter.type, locals);
  for (const ir::Parameter &result : function.results)
    results.emplace_back(result.name, result.type, locals);
  nameFormulas(*this);
}

llvm::ArrayRef<CValue> Signature::sizes() const {
  return llvm::ArrayRef(parameters).take_while(std::mem_fn(&CValue::isSize));
}

const CLeaf *Signature::returnedScalar() const {
  if (results.size() != 1 || results[0].leaves.size() != 1)
    return nullptr;
  const CLeaf &leaf = results[0].leaves[0];
  return leaf.isScalar() && leaf.member.empty() ? &leaf : nullptr;
}

bool Signature::hasDynamicExtents() const {
  auto test = [](const CLeaf &leaf) { return leaf.isDynamic(); };
  return !sizes().empty() || anyLeaf(parameters, test) || anyLeaf(results, test);
}

bool Signature::hasStrings() const {
  auto test = [](const CLeaf &leaf) { return leaf.isString(); };
  return anyLeaf(parameters, test) || anyLeaf(results, test);
}

bool Signature::givesMemory() const {
  return anyLeaf(results, [](const CLeaf &leaf) { return leaf.isString() || leaf.bringsSize(); });
}

Strings Signature::leadingParameters() const {
  if (givesMemory())
    return {"dsl_context *context", "dsl_gift **gifts", "void *workspace"};
  return {"dsl_context *context", "void *workspace"};
}

Strings Signature::leadingArguments(const std::string &gifts) const {
  return givesMemory() ? Strings{"context", gifts, "workspace"} : Strings{"context", "workspace"};
}

const ir::Function *findCompanion(const ir::Module &module, const ir::Function &function,
                                  llvm::StringRef suffix) {
  for (const ir::Function &other : module.functions)
    if (other.name == function.name + suffix.str())
      return &other;
  return nullptr;
}

Strings declare(llvm::ArrayRef<CValue> values, Passing passing) {
  Strings declarations;
  for (const CValue &value : values)
    llvm::append_range(declarations, declare(value, passing));
  return declarations;
}

Strings namesOf(llvm::ArrayRef<CValue> values) {
  Strings names;
  for (const CValue &value : values)
    llvm::append_range(names, namesOf(value));
  return names;
}

Strings concat(std::initializer_list<Strings> lists) {
  Strings all;
  for (const Strings &list : lists)
    llvm::append_range(all, list);
  return all;
}

void addAdapter(Interface &interface, Signature &signature) {
  AdapterWriter(signature).write(interface);
}

std::string refuseIf(const std::string &condition, const Signature &signature,
                     const std::string &cause) {
  return fill("  if ($0)\n    return dsl_refuse(context, $1);\n",
              {condition, cString("error: " + signature.name + ": " + cause)});
}

std::string refuseNulls(const Signature &signature, Passing ofParameters, bool needsWorkspace) {
  Strings tests;
  auto refuseUnlessEmpty = [&](const CValue &value, const CLeaf &leaf) {
    std::string test = "!" + leaf.name;
    for (const CAxis &axis : leaf.axes)
      if (axis.isDynamic())
        test += " && " + CValue::lengthOf(axis, value.extents) + " > 0";
    if (leaf.staticCount() > 0)
      tests.push_back(leaf.isDynamic() ? "(" + test + ")" : test);
  };
  for (const CValue &parameter : signature.parameters)
    for (const CLeaf &leaf : parameter.leaves)
      if (!leaf.isScalar() || ofParameters != Passing::In)
        refuseUnlessEmpty(parameter, leaf);
  for (const CValue &result : signature.results) {
    for (const CLeaf &leaf : result.leaves) {
      if (leaf.bringsSize())
        tests.push_back("!" + leaf.name);
      else
        refuseUnlessEmpty(result, leaf);
    }
    for (const std::string &extent : result.extents)
      tests.push_back("!" + extent);
  }
  std::string statements;
  if (!tests.empty())
    statements = refuseIf(llvm::join(tests, tests.size() > 4 ? " ||\n      " : " || "), signature,
                          "an argument is a null pointer");
  if (needsWorkspace)
    statements += refuseIf("!workspace", signature, "there is no memory for the workspace");
  return statements;
}

std::string roomFor(int64_t workspaceBytes) {
  constexpr int64_t alignment = 64;
  return std::to_string(workspaceBytes > 0 ? workspaceBytes + alignment - 1 : 0);
}

} // namespace dslc::backend
