// The C functions of a program's object. Each hands over to one of stdlib/runtime/library/.
#include "backend/library/interface.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::backend {
namespace {

/// A function whose parameters, after the object, go unchanged to dsl_object_`callee`.
struct Method {
  const char *name;
  const char *callee;
  const char *returns;
  Strings parameters;
  bool isConst;
  const char *comment;
};

const Method methods[] = {
    {"destroy", "destroy", "void ", {}, false, "Frees it and all its outputs. Accepts NULL."},
    {"read_input",
     "read",
     "int ",
     {"const char *name", "const char *text"},
     false,
     "Sets an input as the executable's option would: to a literal value, or from a file."},
    {"run", "run", "int ", {}, false, "Runs to the end, from wherever it stands."},
    {"step",
     "step",
     "int ",
     {"int steps"},
     false,
     "Runs at most this many super-steps; 0 only creates the strands. The run ends when no strand "
     "is active."},
    {"finish", "finish", "int ", {}, false, "Ends the run where it stands, as a step limit does."},
    {"reset", "reset", "void ", {}, false, "Forgets the run and keeps the inputs."},
    {"is_done", "is_done", "bool ", {}, true, "How the run stands. One that failed is done too."},
    {"steps", "steps", "int ", {}, true, nullptr},
    {"active_strands", "active_strands", "int ", {}, true, nullptr},
    {"stable_strands", "stable_strands", "int ", {}, true, nullptr},
    {"grid_size",
     "grid_size",
     "size_t ",
     {"int axis"},
     true,
     "The length of an iterator of the grid, the first being slowest; 0 if there is no such."},
    {"space",
     "space",
     "const char *",
     {},
     true,
     "The world space of its images (\"RAS\", \"LPS\", ...): that of the first to name one, or "
     "\"\"."},
    {"warnings",
     "warnings",
     "const char *",
     {},
     false,
     "The warnings since this was last called, a line each."},
    {"output_header",
     "header",
     "const char *",
     {"const char *name"},
     false,
     "What the header of an output image says beside its geometry, as lines of text that a "
     "setter takes for its `space`; NULL after a fault. It lasts until the next such call."},
    {"write_output",
     "write",
     "int ",
     {"const char *name", "const char *path"},
     false,
     "Writes an output to a file, in the format that its ending names."},
};

class ProgramWriter {
public:
  explicit ProgramWriter(Interface &interface)
      : interface(interface), type(interface.stemName("program")) {}

  void write() {
    addCreate();
    for (const Method &method : methods)
      addMethod(method);
    llvm::json::Array inputs, outputs;
    for (auto [number, port] : llvm::enumerate(interface.module.ports)) {
      if (port.role == ir::Port::Role::Input && !port.fixed)
        inputs.push_back(addSetter(port, std::to_string(number)));
      if (port.role == ir::Port::Role::Output || port.role == ir::Port::Role::StrandOutput)
        outputs.push_back(addGetter(port, std::to_string(number)));
    }
    manifest["inputs"] = std::move(inputs);
    manifest["outputs"] = std::move(outputs);
    interface.manifest["program"] = std::move(manifest);
  }

private:
  static CNames newLocals() {
    return CNames(CNames::Function, {"extents", "leaves", "object", "program", "space"});
  }

  void addCreate() {
    std::string program = programSymbol(interface.options.target);
    interface.entries += "extern const dsl_program " + program + ";\n";
    interface.declarations +=
        "\n" +
        cComment({("One instance of the program, for one thread at a time. Set its inputs, run or "
                   "step it, and get its outputs. An int result is 0 on success."),
                  "",
                  ("Setting an input forgets the run. The numbers of a value that comes with sizes "
                   "are not "
                   "copied: keep them, unchanged during a run, until the input is set again or the "
                   "object is destroyed. An image's `space` may be NULL."),
                  "",
                  ("An output's memory is the object's, and lasts until the run moves on or is "
                   "forgotten. Before the end, a strand's output covers active strands too. Any of "
                   "a getter's pointers may be NULL.")}) +
        fill("typedef struct $0 $0;\n", {type});
    manifest["create"] =
        interface.add({{"NULL after a fault."},
                       type + " *",
                       interface.stemName("create"),
                       {},
                       fill("  return ($0 *)dsl_object_create(&$1);\n", {type, program})});
  }

  void addMethod(const Method &method) {
    std::string qualifier = method.isConst ? "const " : "";
    CFunction function{
        {}, method.returns, interface.stemName(method.name), {qualifier + type + " *program"}};
    if (method.comment)
      function.comment = {method.comment};
    Strings arguments = {"(" + qualifier + "dsl_object *)program"};
    for (const std::string &parameter : method.parameters) {
      function.parameters.push_back(parameter);
      arguments.push_back(parameter.substr(parameter.find_last_of(" *") + 1));
    }
    std::string start = function.returns == "void " ? "  " : "  return ";
    function.body = cCall(start + "dsl_object_" + method.callee, arguments) + ";\n";
    manifest[method.name] = interface.add(function);
  }

  CFunction accessorOf(const ir::Port &port, const CValue &value, const std::string &verb,
                       Passing passing) {
    std::string summary = port.name + (port.help.empty() ? "" : ": " + port.help);
    if (!port.file.empty() || !port.defaultText.empty())
      summary += " (default: " + (port.file.empty() ? port.defaultText : port.file) + ")";
    CFunction function{
        {summary}, "int ", interface.stemName(verb + port.name), {type + " *program"}};
    llvm::append_range(function.comment, value.describe());
    llvm::append_range(function.parameters, declare(value, passing));
    return function;
  }

  llvm::json::Object describe(const ir::Port &port, const CValue &value,
                              const CFunction &accessor) {
    llvm::json::Object description = manifestOf(value);
    description["symbol"] = interface.add(accessor);
    description["help"] = jsonText(port.help);
    description["of_strands"] = port.role == ir::Port::Role::StrandOutput;
    return description;
  }

  llvm::json::Object addSetter(const ir::Port &port, const std::string &number) {
    CNames locals = newLocals();
    CValue value(port.name, port.type, locals);
    CFunction setter = accessorOf(port, value, "set_input_", Passing::In);
    if (value.hasImage())
      setter.parameters.emplace_back("const char *space");
    Strings leaves, extents;
    for (const CLeaf &leaf : value.leaves) {
      leaves.push_back((leaf.isScalar() ? "&" : "") + leaf.name);
      for (const CAxis &axis : leaf.axes)
        if (axis.isDynamic())
          extents.push_back(value.extents[axis.extent]);
    }
    setter.body = "  const void *leaves[] = {" + llvm::join(leaves, ", ") + "};\n";
    if (!extents.empty())
      setter.body += "  size_t extents[] = {" + llvm::join(extents, ", ") + "};\n";
    setter.body +=
        fill("  return dsl_object_set((dsl_object *)program, $0, leaves, $1, $2);\n",
             {number, extents.empty() ? "NULL" : "extents", value.hasImage() ? "space" : "NULL"});
    return describe(port, value, setter);
  }

  llvm::json::Object addGetter(const ir::Port &port, const std::string &number) {
    CNames locals = newLocals();
    CValue value(port.name, port.type, locals, port.role == ir::Port::Role::StrandOutput);
    CFunction getter = accessorOf(port, value, "get_output_", Passing::Borrowed);
    getter.body = "  dsl_object *object = (dsl_object *)program;\n"
                  "  if (dsl_object_fetch(object, " +
                  number + ") != 0)\n    return 1;\n";
    for (auto [leafNumber, leaf] : llvm::enumerate(value.leaves)) {
      std::string place = "object, " + number + ", " + std::to_string(leafNumber);
      std::string element = leaf.isString() ? "char *const" : leaf.numberType();
      getter.body += fill("  if ($0)\n    *$0 = $1(const $2 *)dsl_object_data($3);\n",
                          {leaf.name, leaf.isScalar() ? "*" : "", element, place});
      for (auto [axisNumber, axis] : llvm::enumerate(leaf.axes))
        if (axis.isDynamic())
          getter.body += fill("  if ($0)\n    *$0 = dsl_object_extent($1, $2);\n",
                              {value.extents[axis.extent], place, std::to_string(axisNumber)});
    }
    getter.body += "  return 0;\n";
    return describe(port, value, getter);
  }

  Interface &interface;
  std::string type;
  llvm::json::Object manifest;
};

} // namespace

void addProgram(Interface &interface) { ProgramWriter(interface).write(); }

} // namespace dslc::backend
