#include "ir/printer.h"

#include "ir/kernels.h"
#include "ir/text/words.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/raw_ostream.h>

#include <bit>
#include <charconv>
#include <cmath>

namespace dslc::ir {
namespace {

/// Longer arrays of numbers are written as their bytes.
constexpr int64_t longestList = 256;

std::string quoted(std::string_view text) {
  std::string out = "\"";
  for (char c : text) {
    auto byte = static_cast<unsigned char>(c);
    if (c == '\n')
      out += "\\n";
    else if (c == '"' || c == '\\')
      out += {'\\', c};
    else if (byte < 0x20 || byte == 0x7f)
      out += {'\\', llvm::hexdigit(byte >> 4), llvm::hexdigit(byte & 15)};
    else
      out += c;
  }
  return out + '"';
}

template <typename Real, typename Bits> std::string realText(Bits bits) {
  auto value = std::bit_cast<Real>(bits);
  auto plainNan = std::bit_cast<Bits>(std::numeric_limits<Real>::quiet_NaN());
  if (std::isnan(value) && std::bit_cast<Bits>(std::abs(value)) != plainNan)
    return "0x" + llvm::utohexstr(bits);
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

void printConstant(llvm::raw_ostream &out, const Constant &constant) {
  const Type &type = constant.type();
  if (type.isArray()) {
    Type part = type.element();
    out << '[';
    for (int64_t i = 0; type.count() > 0 && i < type.shape[0]; ++i) {
      out << (i > 0 ? ", " : "");
      printConstant(out, constant.view(i * part.count(), part));
    }
    out << ']';
  } else if (type.scalar == Scalar::Bool) {
    out << (constant.asBool() ? "true" : "false");
  } else if (type.scalar == Scalar::Str) {
    out << quoted(constant.asString());
  } else if (type.scalar == Scalar::F32) {
    out << realText<float>(static_cast<uint32_t>(constant.bits()));
  } else if (type.scalar == Scalar::F64) {
    out << realText<double>(constant.bits());
  } else if (isSigned(type.scalar)) {
    out << constant.asInteger();
  } else {
    out << constant.bits();
  }
}

/// A name that the parser reads back, and that ends in nothing like the suffix of a repeated one.
std::string plainName(const std::string &name) {
  std::string plain = name.empty() || llvm::isDigit(name[0]) ? "_" : "";
  for (size_t i = 0; i < name.size(); ++i) {
    bool isLetter = llvm::isAlnum(name[i]) || !llvm::isASCII(name[i]);
    bool joinsWords = name[i] == '.' && i + 1 < name.size() && !llvm::isDigit(name[i + 1]);
    plain += isLetter || joinsWords ? name[i] : '_';
  }
  return plain;
}

/// The number that an operation shows even when it is 0, if there is one.
int Attributes::*mainNumberOf(Opcode opcode) {
  switch (opcode) {
  case Opcode::Extent: return &Attributes::axis;
  case Opcode::Input:
  case Opcode::InputGiven:
  case Opcode::ReadFile:
  case Opcode::Output: return &Attributes::port;
  case Opcode::StrandState:
  case Opcode::Strands: return &Attributes::leaf;
  case Opcode::StrandCount:
  case Opcode::StrandSet:
  case Opcode::StopStrands: return &Attributes::status;
  case Opcode::Invoke: return &Attributes::callee;
  default: return nullptr;
  }
}

class Printer {
public:
  explicit Printer(llvm::raw_ostream &out) : out_(out) {}

  void printModule(const Module &module) {
    out_ << "module " << quoted(module.name);
    if (module.strands != Module::Strands::None)
      out_ << " strands=" << words::strandKinds[static_cast<int>(module.strands)];
    out_ << (module.fullDialect ? "" : " core");
    printField("space", module.space);
    printField("images", module.images);
    out_ << '\n';
    for (size_t number = 0; number < module.ports.size(); ++number)
      printPort(number, module.ports[number]);
    for (const Function &kernel : module.kernels)
      printFunction(kernel, "kernel ");
    for (const Function &function : module.functions)
      printFunction(function, function.exported ? "export " : "");
  }

  void printAlone(const Op &op) {
    const Op *outer = &op;
    while (outer->parent && outer->parent->parent)
      outer = outer->parent->parent;
    if (outer->parent)
      nameValues(*outer->parent);
    else
      nameValues(*outer);
    omitsBytes_ = true;
    printOp(op);
  }

private:
  void nameValues(ValueRange values) {
    for (const Value *value : values) {
      std::string name = value->name ? plainName(*value->name) : std::to_string(unnamed_++);
      int earlier = value->name ? repeats_[name]++ : 0;
      names_[value] = earlier > 0 ? name + "." + std::to_string(earlier) : name;
    }
  }
  void nameValues(const Op &op) {
    nameValues(op.results);
    for (const auto &region : op.regions)
      nameValues(*region);
  }
  void nameValues(const Block &block) {
    nameValues(block.arguments);
    for (const auto &op : block.ops)
      nameValues(*op);
  }

  /// A value that is defined nowhere may have been freed, so it is not looked at.
  void printValues(ValueRange values) {
    llvm::interleaveComma(values, out_, [&](const Value *value) {
      auto found = names_.find(value);
      out_ << '%' << (found == names_.end() ? "<unknown>" : found->second);
    });
  }

  void printField(const char *name, const std::string &text) {
    if (!text.empty())
      out_ << ' ' << name << '=' << quoted(text);
  }

  void printList(const char *name, const Numbers &numbers) {
    if (numbers.empty())
      return;
    out_ << ' ' << name << "=[";
    llvm::interleaveComma(numbers, out_);
    out_ << ']';
  }

  void printLocation(const Location &location) {
    if (location.file)
      out_ << " at " << quoted(*location.file) << ':' << location.line << ':' << location.column;
  }

  void printPort(size_t number, const Port &port) {
    out_ << "port " << number << ' ' << words::portRoles[static_cast<int>(port.role)] << ' '
         << quoted(port.name) << " : " << quoted(port.type);
    printField("help", port.help);
    printField("default", port.defaultText);
    printField("file", port.file);
    printField("member", port.member);
    printField("grid_of", port.gridOf);
    printField("copy_of", port.copyOf);
    if (port.fixed)
      out_ << " fixed=" << quoted(*port.fixed);
    if (port.sizesTensors)
      out_ << " sizes_tensors";
    printLocation(port.location);
    out_ << '\n';
  }

  void printParameters(const char *name, const std::vector<Parameter> &parameters) {
    if (parameters.empty())
      return;
    out_ << ' ' << name << "=[";
    llvm::interleaveComma(parameters, out_, [&](const Parameter &parameter) {
      out_ << quoted(parameter.name) << ": " << quoted(parameter.type);
    });
    out_ << ']';
  }

  void printFunction(const Function &function, const char *kind) {
    names_.clear();
    repeats_.clear();
    unnamed_ = 0;
    nameValues(*function.body);
    bool isPlain = plainName(function.name) == function.name;
    out_ << '\n' << kind << "func @" << (isPlain ? function.name : quoted(function.name));
    printArguments(*function.body);
    printParameters("parameters", function.parameters);
    printParameters("results", function.results);
    printBody(*function.body);
    out_ << '\n';
  }

  void printArguments(const Block &block) {
    out_ << '(';
    llvm::interleaveComma(block.arguments, out_, [&](Value *argument) {
      printValues(argument);
      out_ << ": " << argument->type.text();
    });
    out_ << ')';
  }

  void printBody(const Block &block) {
    out_ << " {\n";
    indent_ += 2;
    for (const auto &op : block.ops) {
      out_.indent(indent_);
      printOp(*op);
      out_ << '\n';
    }
    if (!block.yields.empty()) {
      out_.indent(indent_) << "yield ";
      printValues(block.yields);
      out_ << '\n';
    }
    indent_ -= 2;
    out_.indent(indent_) << '}';
  }

  void printLiteral(const Constant &constant) {
    if (constant.type().count() <= longestList || constant.type().scalar == Scalar::Str) {
      printConstant(out_, constant);
    } else if (omitsBytes_) {
      out_ << "[...]";
    } else {
      llvm::ArrayRef bytes(reinterpret_cast<const uint8_t *>(constant.data()),
                           constant.byteCount());
      out_ << "bytes \"" << llvm::toHex(bytes) << '"';
    }
  }

  void printAttributes(const Op &op) {
    const Attributes &attributes = op.attributes;
    if (attributes.constant) {
      out_ << ' ' << (op.opcode == Opcode::Const ? "" : attributes.constant->type().text() + " ");
      printLiteral(*attributes.constant);
    }
    for (size_t bit = 0; bit < words::flags.size(); ++bit)
      if (attributes.flags & (1U << bit))
        out_ << ' ' << words::flags[bit];
    for (auto [name, field] : words::numbers)
      if (attributes.*field != 0 || field == mainNumberOf(op.opcode))
        out_ << ' ' << name << '=' << attributes.*field;
    if (attributes.kernel != Kernel::Tent || !attributes.orders.empty())
      out_ << " kernel=" << nameOf(attributes.kernel);
    if (!attributes.combine.empty()) {
      out_ << " combine=[";
      llvm::interleaveComma(attributes.combine, out_, [&](Combine combine) {
        out_ << words::combines[static_cast<int>(combine)];
      });
      out_ << ']';
    }
    printList("orders", attributes.orders);
    printList("ports", attributes.ports);
    printList("rows", attributes.rows);
    printField("text", attributes.text);
    if (attributes.schedule)
      printField("schedule", *attributes.schedule);
    if (attributes.type)
      out_ << " type=" << attributes.type->text();
  }

  void printOp(const Op &op) {
    printValues(op.results);
    out_ << (op.results.empty() ? "" : " = ") << infoOf(op.opcode).name
         << (op.operands.empty() ? "" : " ");
    printValues(op.operands);
    printAttributes(op);
    out_ << (op.results.empty() ? "" : " : ");
    llvm::interleaveComma(op.results, out_, [&](Value *result) { out_ << result->type.text(); });
    if (op.is(Faults))
      printLocation(op.location);
    for (const auto &region : op.regions) {
      if (op.opcode == Opcode::If && region != op.regions.front())
        out_ << " else";
      if (!region->arguments.empty()) {
        out_ << ' ';
        printArguments(*region);
      }
      printBody(*region);
    }
  }

  llvm::raw_ostream &out_;
  bool omitsBytes_ = false;
  unsigned indent_ = 0;
  llvm::DenseMap<const Value *, std::string> names_;
  llvm::StringMap<int> repeats_;
  int unnamed_ = 0;
};

} // namespace

void print(llvm::raw_ostream &out, const Module &module) { Printer(out).printModule(module); }

std::string toText(const Module &module) {
  std::string text;
  llvm::raw_string_ostream out(text);
  print(out, module);
  return text;
}

std::string toText(const Op &op) {
  std::string text;
  llvm::raw_string_ostream out(text);
  Printer(out).printAlone(op);
  return text;
}

std::string toText(const Constant &constant) {
  std::string text;
  llvm::raw_string_ostream out(text);
  printConstant(out, constant);
  return text;
}

} // namespace dslc::ir
