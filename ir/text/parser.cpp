#include "ir/parser.h"

#include "ir/kernels.h"
#include "ir/text/scanner.h"
#include "ir/text/words.h"
#include "ir/verifier.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace dslc::ir {
namespace {

constexpr int maxDepth = 1000;

constexpr std::string_view opcodeNames[] = {
#define OP(name, text, operands, regions, traits) text,
#include "ir/ops/ops.def"
};

class Parser {
public:
  explicit Parser(const SourceFile &file) : in_(file) {}

  Module parse() {
    Module module;
    for (in_.skipLines(); !in_.atEnd(); in_.skipLines()) {
      if (in_.acceptWord("module"))
        parseHeader(module);
      else if (in_.acceptWord("port"))
        module.ports.push_back(parsePort(module.ports.size()));
      else if (in_.acceptWord("kernel"))
        module.kernels.push_back(parseFunction());
      else
        module.functions.push_back(parseFunction());
    }
    return module;
  }

  SourceRange rangeOf(const Op *op) const { return ranges_.lookup(op); }

private:
  struct Name {
    std::string_view text;
    SourceRange range;
  };

  bool acceptField(std::string_view name) {
    if (!in_.acceptWord(name))
      return false;
    in_.expect('=');
    return true;
  }

  bool acceptText(std::string_view name, std::string &text) {
    if (!acceptField(name))
      return false;
    text = in_.string();
    return true;
  }

  bool acceptList(std::string_view name, llvm::function_ref<void()> parseItem) {
    if (!acceptField(name))
      return false;
    in_.expect('[');
    parseItems(']', parseItem);
    return true;
  }

  void parseItems(char closing, llvm::function_ref<void()> parseItem) {
    if (in_.accept(closing))
      return;
    do {
      in_.skipLines();
      parseItem();
    } while (in_.accept(','));
    in_.expect(closing);
  }

  Location parseLocation() {
    if (!in_.acceptWord("at"))
      return {};
    Location location{intern(in_.string())};
    in_.expect(':');
    location.line = in_.integer();
    in_.expect(':');
    location.column = in_.integer();
    return location;
  }

  void parseHeader(Module &module) {
    module.name = in_.string();
    if (acceptField("strands"))
      module.strands =
          static_cast<Module::Strands>(in_.oneOf(words::strandKinds, "'grid' or 'collection'"));
    module.fullDialect = !in_.acceptWord("core");
    acceptText("space", module.space);
    acceptText("images", module.images);
  }

  Port parsePort(size_t number) {
    if (static_cast<size_t>(in_.integer()) != number)
      in_.fail("expected port " + llvm::Twine(number));
    Port port;
    port.role = static_cast<Port::Role>(in_.oneOf(words::portRoles, "the role of a port"));
    port.name = in_.string();
    in_.expect(':');
    port.type = in_.string();
    acceptText("help", port.help);
    acceptText("default", port.defaultText);
    acceptText("file", port.file);
    acceptText("member", port.member);
    acceptText("grid_of", port.gridOf);
    acceptText("copy_of", port.copyOf);
    if (acceptField("fixed"))
      port.fixed = in_.string();
    port.sizesTensors = in_.acceptWord("sizes_tensors");
    port.location = parseLocation();
    return port;
  }

  void parseParameters(std::string_view field, std::vector<Parameter> &parameters) {
    in_.skipLines();
    acceptList(field, [&] {
      std::string name = in_.string();
      in_.expect(':');
      parameters.push_back({name, in_.string()});
    });
  }

  Function parseFunction() {
    Function function;
    function.exported = in_.acceptWord("export");
    if (!in_.acceptWord("func"))
      in_.expected("'module', 'port' or 'func'");
    in_.expect('@');
    function.name = in_.peek() == '"' ? in_.string() : std::string(in_.word());
    function.body = parseBlock([&] {
      parseParameters("parameters", function.parameters);
      parseParameters("results", function.results);
      function.location = parseLocation();
    });
    return function;
  }

  Name parseName() {
    in_.expect('%');
    std::string_view text = in_.word();
    if (text.empty())
      in_.expected("a name");
    return {text, in_.last()};
  }

  void define(const Name &name, Value *value) {
    if (!visible_.try_emplace(name.text, value).second)
      throw SyntaxError{name.range, "%" + std::string(name.text) + " is already defined"};
    defined_.push_back(name.text);
    auto [stem, suffix] = llvm::StringRef(name.text).rsplit('.');
    if (!llvm::isDigit(name.text[0]))
      value->name = intern(llvm::all_of(suffix, llvm::isDigit) ? stem : llvm::StringRef(name.text));
  }

  Values parseUses() {
    Values values;
    if (in_.peek() != '%')
      return values;
    do {
      in_.skipLines();
      Name name = parseName();
      values.push_back(visible_.lookup(name.text));
      if (!values.back())
        in_.fail("%" + std::string(name.text) + " is not defined here");
    } while (in_.accept(','));
    return values;
  }

  std::unique_ptr<Block> parseBlock(llvm::function_ref<void()> afterArguments = nullptr) {
    if (++depth_ > maxDepth)
      in_.fail("regions nest too deeply");
    size_t outerNames = defined_.size();
    auto block = std::make_unique<Block>();
    if (in_.accept('('))
      parseItems(')', [&] {
        Name name = parseName();
        in_.expect(':');
        define(name, block->addArgument(in_.type()));
      });
    if (afterArguments)
      afterArguments();
    in_.expect('{');
    for (in_.skipLines(); in_.peek() != '}'; in_.skipLines()) {
      if (in_.acceptWord("yield")) {
        block->yields = parseUses();
        break;
      }
      block->append(parseOp());
    }
    in_.skipLines();
    in_.expect('}');
    while (defined_.size() > outerNames)
      visible_.erase(defined_.pop_back_val());
    --depth_;
    return block;
  }

  Kernel parseKernel() {
    for (int number = 0; number <= static_cast<int>(Kernel::C4Hexic); ++number)
      if (in_.acceptWord(nameOf(static_cast<Kernel>(number))))
        return static_cast<Kernel>(number);
    in_.expected("a kernel");
  }

  bool acceptAttribute(Attributes &attributes) {
    for (size_t bit = 0; bit < words::flags.size(); ++bit)
      if (in_.acceptWord(words::flags[bit])) {
        attributes.flags |= 1U << bit;
        return true;
      }
    auto acceptNumbers = [&](std::string_view name, Numbers &numbers) {
      return acceptList(name, [&] { numbers.push_back(in_.integer()); });
    };
    auto parseCombine = [&] {
      attributes.combine.push_back(
          static_cast<Combine>(in_.oneOf(words::combines, "'stack' or a reduction")));
    };
    for (auto [name, field] : words::numbers)
      if (acceptField(name)) {
        attributes.*field = in_.integer();
        return true;
      }
    if (acceptField("schedule"))
      attributes.schedule = intern(in_.string());
    else if (acceptField("kernel"))
      attributes.kernel = parseKernel();
    else if (acceptField("type"))
      attributes.type = in_.type();
    else
      return acceptText("text", attributes.text) || acceptList("combine", parseCombine) ||
             acceptNumbers("orders", attributes.orders) ||
             acceptNumbers("ports", attributes.ports) || acceptNumbers("rows", attributes.rows);
    return true;
  }

  /// The type comes after the literal, which cannot be read without it.
  void parseConstant(Op &op) {
    uint32_t literal = in_.position();
    in_.skipConstant();
    in_.expect(':');
    Type type = in_.type();
    in_.moveTo(literal);
    op.attributes.constant = in_.constant(type);
  }

  void parseRegions(Op &op) {
    for (int number = 0; number < infoOf(op.opcode).regions; ++number) {
      in_.skipLines();
      if (number > 0 && op.opcode == Opcode::If)
        in_.acceptWord("else");
      op.addRegion(parseBlock());
    }
  }

  std::unique_ptr<Op> parseOp() {
    llvm::SmallVector<Name, 2> names;
    if (in_.peek() == '%')
      parseItems('=', [&] { names.push_back(parseName()); });
    auto op = std::make_unique<Op>();
    const auto *name = llvm::find(opcodeNames, in_.word());
    if (name == std::end(opcodeNames))
      in_.fail("expected an operation");
    op->opcode = static_cast<Opcode>(name - std::begin(opcodeNames));
    ranges_[op.get()] = in_.last();

    if (op->opcode == Opcode::Const)
      parseConstant(*op);
    else if (op->opcode == Opcode::Data)
      op->attributes.constant = in_.constant(in_.type());
    else
      op->operands = parseUses();
    while (acceptAttribute(op->attributes)) {
    }
    for (size_t i = 0; i < names.size(); ++i) {
      in_.expect(i == 0 ? ':' : ',');
      op->addResult(in_.type());
    }
    if (op->opcode == Opcode::Map && op->attributes.combine.empty())
      op->attributes.combine.assign(names.size(), Combine::Stack);
    op->location = parseLocation();
    parseRegions(*op);
    for (size_t i = 0; i < names.size(); ++i)
      define(names[i], op->results[i]);
    return op;
  }

  Scanner in_;
  llvm::StringMap<Value *> visible_;
  llvm::SmallVector<std::string_view> defined_; ///< the visible names, in order
  llvm::DenseMap<const Op *, SourceRange> ranges_;
  int depth_ = 0;
};

} // namespace

std::optional<Module> parseModule(const SourceFile &file, Diagnostics &diagnostics) {
  Parser parser(file);
  try {
    Module module = parser.parse();
    std::optional<Violation> violation = verify(module);
    if (!violation)
      return module;
    diagnostics.error(parser.rangeOf(violation->op),
                      violation->op ? violation->rule : violation->message);
  } catch (const SyntaxError &error) {
    diagnostics.error(error.range, error.message);
  }
  return std::nullopt;
}

} // namespace dslc::ir
