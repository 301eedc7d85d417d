// Parts of values: reading them, and replacing them.
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

/// One index as it was written: a point, `:`, or a range.
struct Subscript {
  SourceRange range;
  Value start; ///< the error value for `:`
  Value end;   ///< the error value unless it is a range
  bool includesEnd = false;
  bool isConstant = false;
};

/// The selected part of one axis. A point has no count, and drops the axis.
struct Axis {
  ir::Value *start = nullptr;
  ir::Value *count = nullptr;
};

bool isConstant(const Context &c, const ast::Expr &expr) {
  return !anyWithin(expr, [&](const ast::Expr &part) {
    const Symbol *symbol = part.kind == ast::ExprKind::Name ? c.find(part.name) : nullptr;
    return symbol && symbol->role != Role::Constant && symbol->role != Role::Definition;
  });
}

/// A short sequence of ints stands for that many indices.
bool addIndexTuple(Context &c, const Value &value, std::vector<Subscript> &subscripts) {
  if (!value.is(Kind::Sequence))
    return false;
  if (value.type.length == 0)
    return true;
  if (!value.type.element().isInteger() || !value.leaf()->type.isStatic() ||
      value.leaf()->type.shape[0] > maxRank)
    return false;
  for (int64_t i = 0; i < value.leaf()->type.shape[0]; ++i)
    subscripts.push_back({value.range, elementOf(c, value, c.b.i32(i))});
  return true;
}

std::optional<std::vector<Subscript>> evaluateSubscripts(Context &c, const ast::Expr &expr) {
  std::vector<Subscript> subscripts;
  bool isValid = true;
  for (const ast::Expr *index : llvm::drop_begin(expr.operands)) {
    if (index->kind == ast::ExprKind::WholeAxis) {
      subscripts.push_back({index->range});
    } else if (isRange(*index)) {
      auto ends = rangeEnds(c, *index);
      isValid &= ends.has_value();
      if (ends)
        subscripts.push_back({index->range, ends->first, ends->second,
                              index->op == ast::Operator::Range, isConstant(c, *index)});
    } else if (Value value = expression(c, *index); value.type.isInteger()) {
      subscripts.push_back({index->range, value, {}, false, isConstant(c, *index)});
    } else if (!addIndexTuple(c, value, subscripts)) {
      if (value)
        c.error(index->range, "an index must be an integer or a range, not " + c.text(value));
      isValid = false;
    }
  }
  return isValid ? std::optional(subscripts) : std::nullopt;
}

/// Some of the leaves of a value, and a part of their leading axes.
class Selection {
public:
  Selection(Context &c, const Value &whole) : c_(c), whole_(whole), type_(whole.type) {}

  const Type &type() const { return type_; }

  bool selectMember(ast::Name name) {
    auto number = findMember(c_, type_, name);
    if (!number)
      return false;
    firstLeaf_ += type_.firstLeafOf(*number);
    type_ = Type(type_.members()[*number]);
    return true;
  }

  bool select(llvm::ArrayRef<Subscript> subscripts, SourceRange range) {
    if (type_.is(Kind::Tensor) && subscripts.size() <= type_.shape.size())
      return selectFromTensor(subscripts);
    if (type_.is(Kind::Sequence) && subscripts.size() == 1 && type_.leafCount() != 0)
      return selectFromSequence(subscripts[0]);
    if (type_.is(Kind::Image))
      return selectFromImage(subscripts, range);
    std::string text = c_.text(type_);
    if (type_.isScalar() || type_.leafCount() == 0 ||
        (!type_.is(Kind::Tensor) && !type_.is(Kind::Sequence)))
      c_.error(range, "cannot index " + text);
    else
      c_.error(range, text + " takes " + (type_.rank() > 1 ? "at most " : "") +
                          counted(std::max(type_.rank(), 1), "index", "indices") + ", not " +
                          std::to_string(subscripts.size()));
    return false;
  }

  Value read() {
    dropWholeAxes();
    ir::Values counts;
    for (const Axis &axis : axes_)
      if (axis.count)
        counts.push_back(axis.count);
    return {type_, c_.b.map(counts, [&](ir::ValueRange offsets) {
              ir::Values index = indexAt(offsets), parts;
              for (ir::Value *leaf : leaves())
                parts.push_back(c_.b.extract(leaf, index));
              return parts;
            })};
  }

  Value replaced(const Value &part) {
    dropWholeAxes();
    ir::Values parts = c_.canonical(part);
    Value result = whole_;
    llvm::copy(write(leaves(), parts, {}), result.leaves.begin() + firstLeaf_);
    return result;
  }

private:
  ir::ValueRange leaves() const {
    return ir::ValueRange(whole_.leaves).slice(firstLeaf_, type_.leafCount());
  }

  void dropWholeAxes() {
    while (!axes_.empty() && axes_.back().count && axes_.back().start->integer() == 0 &&
           axes_.back().count->integer() == leaves()[0]->type.shape[axes_.size() - 1])
      axes_.pop_back();
  }

  ir::Values indexAt(ir::ValueRange offsets) {
    ir::Values index;
    for (const Axis &axis : axes_) {
      index.push_back(axis.count ? c_.b.apply(ir::Opcode::Add, {axis.start, offsets[0]}, ir::NoWrap)
                                 : axis.start);
      offsets = offsets.drop_front(axis.count ? 1 : 0);
    }
    return index;
  }

  /// A loop for each range after those whose offsets are given.
  ir::Values write(ir::ValueRange arrays, ir::ValueRange parts, const ir::Values &offsets) {
    if (const Axis *axis = keptAxis(offsets.size()))
      return c_.b.forLoop(axis->count, arrays, [&](ir::ValueRange carried) {
        return write(carried.drop_front(), parts, ir::join({offsets, carried[0]}));
      });
    ir::Values index = indexAt(offsets), results;
    for (auto [array, part] : llvm::zip(arrays, parts)) {
      ir::Type wanted = array->type.element(static_cast<int>(index.size()));
      results.push_back(c_.b.update(array, index, c_.b.cast(c_.b.extract(part, offsets), wanted)));
    }
    return results;
  }

  Axis *keptAxis(size_t number) {
    for (Axis &axis : axes_)
      if (axis.count && number-- == 0)
        return &axis;
    return nullptr;
  }

  /// Axis `number` of what is selected now.
  Axis &axisOf(size_t number) {
    if (Axis *axis = keptAxis(number))
      return *axis;
    ir::Value *count = c_.b.extent(whole_.leaves[firstLeaf_], static_cast<int>(axes_.size()));
    return axes_.emplace_back(Axis{c_.b.i32(0), count});
  }

  bool isCertain(const Subscript &subscript, ir::Value *isValid) const {
    return subscript.isConstant && isValid->integer() == 0 && !c_.isDead &&
           !type_.isDynamicSequence() && !type_.is(Kind::Image);
  }

  bool narrowToPoint(Axis &axis, const Subscript &subscript) {
    ir::Value *index = widenedIndex(c_, subscript.start.leaf());
    ir::Value *isValid = c_.b.inRange(index, c_.b.convert(axis.count, index->type.scalar));
    if (isCertain(subscript, isValid)) {
      c_.error(subscript.range, "index " + constantText(*subscript.start.leaf()->constant()) +
                                    " is out of range for an axis of length " +
                                    std::to_string(*axis.count->integer()) + ", in " +
                                    c_.text(type_));
      return false;
    }
    c_.b.check(isValid, "index {} is out of range for an axis of length {}",
               {subscript.start.leaf(), axis.count});
    axis = {c_.b.add(axis.start, c_.b.convert(index, Scalar::I32)), nullptr};
    return true;
  }

  bool narrowToRange(Axis &axis, const Subscript &subscript, std::optional<int64_t> difference) {
    Emitter &b = c_.b;
    ir::Value *start = widenedIndex(c_, subscript.start.leaf());
    Scalar scalar = start->type.scalar;
    ir::Value *zero = b.integer(scalar, 0), *count;
    if (difference) {
      count = b.integer(scalar, std::clamp<int64_t>(*difference, -1, INT32_MAX - 1) +
                                    subscript.includesEnd);
      count = b.max(count, zero);
    } else {
      ir::Value *end = widenedIndex(c_, subscript.end.leaf());
      count = b.select(b.lt(end, start), zero,
                       b.add(b.sub(end, start), b.integer(scalar, subscript.includesEnd)));
    }
    ir::Value *lastStart = b.sub(b.convert(axis.count, scalar), count);
    ir::Value *isValid =
        b.both(b.le(zero, count), b.both(b.le(zero, start), b.le(start, lastStart)));
    bool isTooLong =
        lastStart->integer().value_or(0) < 0 && !c_.isDead && !type_.isDynamicSequence();
    if (isTooLong || isCertain(subscript, isValid)) {
      c_.error(subscript.range, "this slice leaves an axis of length " +
                                    std::to_string(*axis.count->integer()) + ", in " +
                                    c_.text(type_));
      return false;
    }
    b.check(isValid, "the slice of {} elements from index {} leaves an axis of length {}",
            {count, start, axis.count});
    axis = {b.add(axis.start, b.convert(start, Scalar::I32)), b.convert(count, Scalar::I32)};
    return true;
  }

  bool selectFromTensor(llvm::ArrayRef<Subscript> subscripts) {
    ir::Shape shape;
    for (const Subscript &subscript : subscripts) {
      Axis &axis = axisOf(shape.size());
      if (subscript.end) {
        auto difference = requireDifference(c_, subscript.start.leaf(), subscript.end.leaf(),
                                            subscript.range, "the length of a slice");
        if (!difference || !narrowToRange(axis, subscript, difference))
          return false;
      } else if (subscript.start && !narrowToPoint(axis, subscript)) {
        return false;
      }
      if (axis.count)
        shape.push_back(*axis.count->integer());
    }
    llvm::append_range(shape, llvm::drop_begin(type_.shape, subscripts.size()));
    type_.shape = shape;
    return true;
  }

  bool selectFromSequence(const Subscript &subscript) {
    Axis &axis = axisOf(0);
    if (subscript.end) {
      auto difference = knownDifference(subscript.start.leaf(), subscript.end.leaf());
      if (!narrowToRange(axis, subscript, difference))
        return false;
      type_.length =
          difference && subscript.isConstant ? *axis.count->integer() : ir::dynamicExtent;
    } else if (subscript.start) {
      if (!narrowToPoint(axis, subscript))
        return false;
      type_ = Type(type_.element());
    }
    return true;
  }

  bool selectFromImage(llvm::ArrayRef<Subscript> subscripts, SourceRange range);

  Context &c_;
  Value whole_;
  Type type_;
  size_t firstLeaf_ = 0;
  std::vector<Axis> axes_;
};

bool checkImageSubscripts(Context &c, const Type &image, llvm::ArrayRef<Subscript> subscripts,
                          SourceRange range) {
  for (const Subscript &subscript : subscripts)
    if (!subscript.start || subscript.end) {
      c.error(subscript.range, "an image cannot be sliced; samples(...) gives a tensor that can");
      return false;
    }
  if (std::ssize(subscripts) != image.dimension)
    c.error(range, c.text(image) + " takes " + counted(image.dimension, "index", "indices") +
                       ", not " + std::to_string(subscripts.size()));
  return std::ssize(subscripts) == image.dimension;
}

bool Selection::selectFromImage(llvm::ArrayRef<Subscript> subscripts, SourceRange range) {
  if (!checkImageSubscripts(c_, type_, subscripts, range))
    return false;
  for (const Subscript &subscript : llvm::reverse(subscripts))
    narrowToPoint(axisOf(0), subscript);
  type_ = Type::tensor(type_.scalar, type_.shape);
  return true;
}

Value readSample(Context &c, const Value &image, llvm::ArrayRef<Subscript> subscripts,
                 SourceRange range) {
  if (!checkImageSubscripts(c, image.type, subscripts, range))
    return {};
  ir::Values index;
  for (const Subscript &subscript : subscripts) {
    ir::Value *wide = widenedIndex(c, subscript.start.leaf());
    index.push_back(c.b.convert(wide, Scalar::I32));
    if (wide != index.back())
      c.b.check(c.b.eq(c.b.convert(index.back(), Scalar::I64), wide),
                "index {} is too large for any image", {wide});
  }
  return sampleAt(c, image, index, false);
}

bool follow(Context &c, Selection &selection, const ast::Expr &target) {
  if (target.kind == ast::ExprKind::Name)
    return true;
  if (!follow(c, selection, *target.operands[0]))
    return false;
  if (target.kind == ast::ExprKind::Member)
    return selection.selectMember(target.name);
  auto subscripts = evaluateSubscripts(c, target);
  c.locate(target.focus);
  return subscripts && selection.select(*subscripts, target.focus);
}

} // namespace

Value indexExpression(Context &c, const ast::Expr &expr) {
  Value whole = expression(c, *expr.operands[0]);
  auto subscripts = evaluateSubscripts(c, expr);
  if (!whole || !subscripts)
    return {};
  if (whole.is(Kind::Image))
    return readSample(c, whole, *subscripts, expr.focus);
  auto read = [subscripts = *subscripts, &expr](Context &c, Arguments values) {
    Selection selection(c, settled(values[0]));
    return selection.select(subscripts, expr.focus) ? selection.read() : Value();
  };
  return whole.is(Kind::Field) ? liftOverFields(c, {"[…]", expr.focus, {whole}}, read)
                               : read(c, {whole});
}

Value replacePart(Context &c, const Value &whole, const ast::Expr &target,
                  llvm::function_ref<Value(const Type &, llvm::function_ref<Value()>)> change) {
  Selection selection(c, whole);
  if (!follow(c, selection, target))
    return change({}, [] { return Value(); });
  if (selection.type().isDynamicSequence() && target.kind == ast::ExprKind::Index)
    return c.fail(target.range, "a slice that is assigned must have constant ends");
  Value part = change(selection.type(), [&] { return selection.read(); });
  return part ? selection.replaced(part) : part;
}

} // namespace dslc::checker
