// Collects the source of an imported model.
//
// Until the end a name is a token, `$12`. That lets the writer leave out what no result needs, and
// choose names that hide nothing which the source uses.
#pragma once

#include "frontend/onnx/import.h"
#include "frontend/onnx/text.h"

namespace dslc::onnx {

struct Statement {
  std::string text;        ///< for one with a body, the part before the brace
  std::string target = {}; ///< the name that it declares or assigns
  std::vector<Statement> body = {};
  std::vector<Statement> otherwise = {};
};
using Block = std::vector<Statement>;

class Writer {
public:
  /// `wish` is any text; the name will resemble it.
  std::string newName(std::string_view wish);
  size_t nameCount() const { return wishes.size(); }
  std::string wishOf(const std::string &name) const;
  /// Does nothing unless `name` is one of those made since there were `since`.
  void rename(const std::string &name, std::string_view wish, size_t since = 0);

  Value constant(const ir::Constant &, std::string_view wish);
  /// Each open extent becomes a new size.
  Value define(Scalar, const Shape &, const std::string &expression, std::string_view wish);
  /// Declares a value that has its name already as a variable, by default of zeros. Its open
  /// extents stay so.
  void declare(const Value &variable, const std::string &initial = "");
  void assign(const Value &variable, const std::string &expression, const Words &indices = {});

  void add(Statement statement) { block.push_back(std::move(statement)); }
  /// Stops the program unless the test holds. `message` has the other arguments of `assert`.
  void check(const std::string &test, const Words &message);

  /// A size parameter of the function.
  Size parameter(std::string_view wish);
  /// An `int` of the source. The same expression gives the same size.
  Size size(const std::string &expression, bool isNatural);
  /// How many sizes were made that do not follow from the parameters.
  size_t sizesFromData() const { return dataSizes; }
  /// An expression of the parameters alone, or else "?".
  std::string formulaOf(const Size &) const;
  /// The sizes that are known to be 1, or else equal to this one.
  std::set<std::string> &stretchedTo(const Size &size) { return stretched[size.text()]; }

  /// Gives the statements that `write` makes, instead of adding them.
  Block collect(llvm::function_ref<void()> write);
  void nest(const std::string &header, Block body, Block otherwise = {});
  void forEach(const Loops &, llvm::function_ref<void()> write);

  /// Makes the statements the body of a function that returns `result`. `program` follows it.
  ImportedModel finish(const std::string &comment, const std::string &header,
                       const std::string &result, const Words &program,
                       const std::string &weightsPath);

private:
  struct Global {
    std::string name;
    ir::Constant value;
  };

  std::string expanded(const std::string &expression) const;

  Words wishes;
  std::vector<Global> globals;
  Block block;
  /// What this block and those around it have declared or checked, by its text.
  std::map<std::string, Size> written;
  std::map<size_t, std::string> formulas;
  std::map<std::string, std::set<std::string>> stretched;
  size_t dataSizes = 0;
};

} // namespace dslc::onnx
