// The statements and variables of one C function.
//
// An unnamed value with one use, in its own block, becomes part of the expression that uses it.
// Every other value gets a variable, with the user's name where C allows that.
#pragma once

#include "backend/c/unit.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::backend::c {

class Scope {
public:
  Scope(Unit &unit, const ir::Block &body);

  const std::string &text() const { return text_; }
  void line(const std::string &statement);
  /// Writes `header {`, then whatever `body` writes, indented, then `}`.
  void braces(const std::string &header, llvm::function_ref<void()> body);
  void indented(llvm::function_ref<void()> body);
  /// With -g, attributes the next lines to this place.
  void locate(const ir::Location &location) { location_ = location; }

  std::string freshName(const std::string &wanted);
  std::string freshName(const ir::Value *);
  /// The C type of a value's variable. A pointer points to what is first moved through it.
  std::string typeOf(const ir::Value *) const;
  /// Makes `name`, which has that type, stand for the value.
  void bindVariable(const ir::Value *, const std::string &name);
  void bind(const ir::Value *value, Expression expression) {
    values_[value] = std::move(expression);
  }
  /// Declares a variable for the value.
  void declare(const ir::Value *, const Expression &initial);
  /// Gives the value a variable, or saves its expression for its one use.
  void define(const ir::Value *, Expression, bool readsMemory);
  /// The expression as the type of `variable` wants it.
  Expression convertedFor(const ir::Value *variable, const Expression &) const;

  Expression use(const ir::Value *);
  bool isUsed(const ir::Value *value) const { return uses_.lookup(value).count > 0; }
  bool readsMemory(const ir::Value *value) const {
    return llvm::is_contained(waitingLoads_, value);
  }
  /// Carries out the loads that wait for their use, as memory is about to change.
  void finishLoads();

private:
  struct Uses {
    int count = 0;
    bool needsVariable = false;
  };
  void countUses(const ir::Block &);
  void notePointees(const ir::Op &);
  std::optional<ir::Scalar> pointeeOf(const ir::Value *) const;

  Unit &unit_;
  std::string text_;
  int depth_ = 1;
  ir::Location location_;
  std::set<std::string> names_{"context", "workspace", "captures"};
  std::map<std::string, int> suffixes_;
  llvm::DenseMap<const ir::Value *, Uses> uses_;
  llvm::DenseMap<const ir::Value *, ir::Scalar> pointees_;
  llvm::DenseMap<const ir::Value *, Expression> values_;
  std::vector<const ir::Value *> waitingLoads_;
};

} // namespace dslc::backend::c
