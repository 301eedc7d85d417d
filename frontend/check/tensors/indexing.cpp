// Parts of values: reading them, and replacing them.
#include "frontend/check/images/lists.h"
#include "frontend/check/images/parts.h"
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

bool checkImageSubscripts(Context &c, const Type &image, llvm::ArrayRef<Subscript> subscripts,
                          SourceRange range) {
  for (const Subscript &subscript : subscripts)
    if (subscript.table) {
      c.error(subscript.range, c.text(image) + " takes integers and ranges, or one image of bools "
                                               "on its grid; samples(...) takes tensors");
      return false;
    }
  if (std::ssize(subscripts) != image.dimension)
    c.error(range, c.text(image) + " takes " + counted(image.dimension, "index", "indices") +
                       ", not " + std::to_string(subscripts.size()));
  return std::ssize(subscripts) == image.dimension;
}

bool arePoints(llvm::ArrayRef<Subscript> subscripts) {
  return llvm::all_of(subscripts, std::mem_fn(&Subscript::isPoint));
}

/// Whether they all come from one mask with the dimension of this image.
bool areMaskOf(const Type &image, llvm::ArrayRef<Subscript> subscripts) {
  return std::ssize(subscripts) == image.dimension &&
         subscripts[0].maskImage.type.dimension == image.dimension;
}

/// From the indices of a part to those of the whole.
using Placement = std::function<ir::Values(ir::ValueRange)>;

/// What one list of subscripts makes of the axes that it indexes.
struct Narrowing {
  std::vector<Axis> axes; ///< one with a table has only a count: the length that it indexes
  ir::Values tables;      ///< for each axis, or null
  ir::Values counts;      ///< the extents of the result
  size_t firstPicked = 0, pickedRank = 0; ///< among those, the tables' common axes

  ir::Values place(Context &c, ir::ValueRange offsets) const {
    ir::ValueRange picked = offsets.slice(firstPicked, pickedRank);
    ir::Values others =
        ir::join({offsets.take_front(firstPicked), offsets.drop_front(firstPicked + pickedRank)});
    ir::Values index;
    auto next = others.begin();
    for (auto [axis, table] : llvm::zip(axes, tables))
      if (table)
        index.push_back(checkedIndex(
            c, c.b.extract(table, broadcastIndex(c, table->type.shape, picked)), axis.count));
      else
        index.push_back(axis.count ? axis.at(c.b, *next++) : axis.start);
    index.append(next, others.end());
    return index;
  }
};

/// As in NumPy, the tables broadcast together. Their axes stand where they do if no slice comes
/// between them and the points, and otherwise first.
bool addPickedAxes(Context &c, llvm::ArrayRef<Subscript> subscripts, Narrowing &narrowing) {
  ir::Values picked;
  for (auto [subscript, axis] : llvm::zip(subscripts, narrowing.axes)) {
    if (!subscript.table)
      continue;
    Agreement agreement(c);
    auto compare = [&, range = subscript.range](bool mayAgree, const char *words, ir::ValueRange a,
                                                const char *more, ir::ValueRange b) {
      if (!mayAgree)
        c.error(range, words + shapeText(shapeOf(a)) + more + shapeText(shapeOf(b)));
      agreement.check([&](Message &message) { message << words << a << more << b; });
      return mayAgree;
    };
    ir::Value *mask = subscript.maskExtent;
    if (mask && !compare(agreement.of(mask, axis.count), "a mask of shape ", mask,
                         " cannot select from an axis of shape ", axis.count))
      return false;
    ir::Values own = c.b.extents(subscript.table);
    auto both = agreement.broadcast(picked, own);
    if (!compare(both.has_value(), "indices of shape ", picked,
                 " do not broadcast with those of shape ", own))
      return false;
    picked = *both;
  }
  auto isSlice = [](const Subscript &each) { return !each.table && !each.isPoint(); };
  llvm::ArrayRef<Subscript> rest = subscripts.drop_while(isSlice);
  if (llvm::all_of(rest.drop_until(isSlice), isSlice) && !picked.empty())
    narrowing.firstPicked = subscripts.size() - rest.size();
  narrowing.pickedRank = picked.size();
  narrowing.counts.insert(narrowing.counts.begin() + narrowing.firstPicked, picked.begin(),
                          picked.end());
  return true;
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
    if (!crop_.empty())
      return bool(c_.fail(range, "a crop that is assigned cannot be indexed again"));
    if (type_.is(Kind::Tensor) && subscripts.size() <= type_.shape.size())
      return selectFromTensor(subscripts, range);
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
    if (!crop_.empty())
      return cropOf(c_, image_, crop_);
    Value part{type_.withoutSizes(), c_.b.map(counts_, [&](ir::ValueRange offsets) {
                 ir::Values index = place_(offsets), parts;
                 for (ir::Value *leaf : leaves())
                   parts.push_back(c_.b.extract(leaf, index));
                 return parts;
               })};
    return part.is(Kind::Tensor) ? Value::of(part.leaf()) : part;
  }

  /// A tensor that is assigned through indices is first stretched, as in NumPy.
  Value fitted(const Value &given, const llvm::Twine &subject) {
    if (!crop_.empty() && given.is(Kind::Image) && given.type.rank() == image_.type.rank()) {
      Value samples = Value::of(given.leaf());
      samples.range = given.range;
      return fitted(samples, subject);
    }
    if (!isIndexed_ || !type_.is(Kind::Tensor) || !given.is(Kind::Tensor))
      return coerce(c_, given, type_, subject);
    ir::Values extents = extentsOf(leaves()[0]);
    Type wanted = Type::tensor(type_.scalar, shapeOf(extents));
    wanted.sizes.ofAxis.assign(extents.begin(), extents.end());
    Type narrower = wanted;
    size_t missing = std::max(wanted.rank() - given.type.rank(), 0);
    narrower.shape.erase(narrower.shape.begin(), narrower.shape.begin() + missing);
    narrower.sizes.ofAxis.assign(extents.begin() + missing, extents.end());
    for (auto [extent, own] : llvm::zip(narrower.shape, given.type.shape))
      extent = own == 1 ? 1 : extent;
    if (narrower == wanted || !canAgree(narrower.shape, given.type.shape))
      return coerce(c_, given, wanted, subject);
    Value part = coerce(c_, given, narrower, subject);
    return part ? stretched(c_, part.leaf(), extents, given.range) : part;
  }

  Value replaced(const Value &part) {
    ir::Values parts = c_.canonical(part);
    if (isIndexed_ && !part.is(Kind::Tensor))
      checkSameExtents(parts);
    ir::Values changed =
        c_.b.loops(counts_, leaves(), [&](ir::ValueRange offsets, ir::ValueRange arrays) {
          ir::Values index = place_(offsets), results;
          for (auto [array, leaf] : llvm::zip(arrays, parts)) {
            ir::Type wanted = array->type.element(static_cast<int>(index.size()));
            results.push_back(
                c_.b.update(array, index, c_.b.cast(c_.b.extract(leaf, offsets), wanted)));
          }
          return results;
        });
    Value result = whole_;
    llvm::copy(changed, result.leaves.begin() + firstLeaf_);
    return result;
  }

private:
  ir::ValueRange leaves() const {
    return ir::ValueRange(whole_.leaves).slice(firstLeaf_, type_.leafCount());
  }

  /// Of what is selected from a leaf.
  ir::Values extentsOf(ir::Value *leaf) {
    ir::Values extents = counts_;
    for (int axis = depth_; axis < leaf->type.rank(); ++axis)
      extents.push_back(c_.b.extent(leaf, axis));
    return extents;
  }

  /// The elements of a sequence all have one size, whatever `?` their type has.
  void checkSameExtents(ir::ValueRange parts) {
    for (auto [leaf, part] : llvm::zip(leaves(), parts)) {
      ir::Values wanted = extentsOf(leaf), given = c_.b.extents(part);
      Agreement agreement(c_);
      for (auto [extent, own] : llvm::zip(wanted, given))
        agreement.require(extent, own);
      agreement.check([&](Message &message) {
        message << "a part of shape " << wanted << " cannot be replaced by one of shape " << given;
      });
    }
  }

  /// Narrows the first axes of what is selected now.
  bool narrowBy(llvm::ArrayRef<Subscript> subscripts) {
    ir::Values lengths = counts_;
    for (int axis = depth_; lengths.size() < subscripts.size(); ++axis)
      lengths.push_back(c_.b.extent(whole_.leaves[firstLeaf_], axis));
    Narrowing narrowing;
    for (auto [subscript, length] : llvm::zip(subscripts, lengths)) {
      auto axis = subscript.table ? Axis{nullptr, length} : narrow(c_, type_, length, subscript);
      if (!axis)
        return false;
      narrowing.axes.push_back(*axis);
      narrowing.tables.push_back(subscript.table);
    }
    // Whole axes at the end need no loop.
    auto isWhole = [](const Axis &axis, ir::Value *length) {
      return axis.start && axis.start->integer() == 0 && axis.count && !axis.step &&
             areSameSize(axis.count, length);
    };
    while (lengths.size() > counts_.size() && isWhole(narrowing.axes.back(), lengths.back())) {
      narrowing.axes.pop_back();
      lengths.pop_back();
    }
    for (const Axis &axis : narrowing.axes)
      if (axis.start && axis.count)
        narrowing.counts.push_back(axis.count);
    if (!addPickedAxes(c_, subscripts, narrowing))
      return false;
    place_ = [&c = c_, before = place_, known = counts_.size(), narrowing](ir::ValueRange offsets) {
      ir::Values index = narrowing.place(c, offsets);
      return ir::join({before(ir::ValueRange(index).take_front(known)),
                       ir::ValueRange(index).drop_front(known)});
    };
    depth_ += static_cast<int>(lengths.size() - counts_.size());
    counts_ =
        ir::join({narrowing.counts, ir::ValueRange(lengths).drop_front(narrowing.axes.size())});
    isIndexed_ = true;
    return true;
  }

  bool selectFromTensor(llvm::ArrayRef<Subscript> subscripts, SourceRange range) {
    if (!narrowBy(subscripts))
      return false;
    type_ = Type::tensor(type_.scalar, shapeOf(counts_));
    llvm::append_range(type_.shape, llvm::drop_begin(leaves()[0]->type.shape, depth_));
    return checkShape(c_, type_.shape, range);
  }

  bool selectFromSequence(const Subscript &subscript) {
    if (subscript.table && subscript.table->type.rank() > 1)
      return bool(c_.fail(subscript.range, "the indices of a sequence have one axis"));
    if (!narrowBy(subscript))
      return false;
    if (subscript.isPoint()) {
      type_ = Type(type_.element());
    } else if (subscript.start || subscript.step || subscript.table) {
      std::optional<int64_t> count = extentsOf(leaves()[0])[0]->integer();
      bool isFixed = subscript.isConstant && (subscript.end || !type_.isDynamicSequence());
      type_.length = count && isFixed ? *count : ir::dynamicExtent;
    }
    return true;
  }

  bool selectFromImage(llvm::ArrayRef<Subscript> subscripts, SourceRange range) {
    image_ = {type_.withoutSizes(), ir::Values(leaves()), whole_.range};
    if (areMaskOf(type_, subscripts)) {
      checkSameGrid(c_, image_, subscripts[0].maskImage, range);
      return selectFromTensor(subscripts, range);
    }
    if (!checkImageSubscripts(c_, type_, subscripts, range))
      return false;
    std::vector<Subscript> slowestFirst(subscripts.rbegin(), subscripts.rend());
    if (!arePoints(subscripts)) {
      crop_ = subscripts;
      return selectFromTensor(slowestFirst, range);
    }
    if (!narrowBy(slowestFirst))
      return false;
    type_ = Type::tensor(type_.scalar, type_.shape);
    return true;
  }

  Context &c_;
  Value whole_;
  Type type_;
  Value image_;                 ///< the one that was indexed, if any
  std::vector<Subscript> crop_; ///< its subscripts, if they leave an image
  size_t firstLeaf_ = 0;
  bool isIndexed_ = false;
  int depth_ = 0;     ///< how many axes of the leaves `place_` gives
  ir::Values counts_; ///< the extents of what it takes
  Placement place_ = [](ir::ValueRange) { return ir::Values(); };
};

Value readImage(Context &c, const Value &image, llvm::ArrayRef<Subscript> subscripts,
                SourceRange range) {
  if (!checkImageSubscripts(c, image.type, subscripts, range))
    return {};
  if (!arePoints(subscripts))
    return cropOf(c, image, subscripts);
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
  if (whole.type.isImageList())
    return subscripts->size() == 1 && arePoints(*subscripts)
               ? imageInList(c, whole, subscripts->front().start, expr.focus)
               : c.fail(expr.focus, "a list of images takes one index");
  if (whole.is(Kind::Image) && !areMaskOf(whole.type, *subscripts))
    return readImage(c, whole, *subscripts, expr.focus);
  auto read = [subscripts = *subscripts, &expr](Context &c, Arguments values) {
    Selection selection(c, settled(values[0]));
    return selection.select(subscripts, expr.focus) ? selection.read() : Value();
  };
  return whole.is(Kind::Field) ? liftOverFields(c, {"[…]", expr.focus, {whole}}, read)
                               : read(c, {whole});
}

Value replacePart(Context &c, const Value &whole, const ast::Expr &target, Change change) {
  Selection selection(c, whole);
  if (!whole || !follow(c, selection, target)) {
    change({}, [] { return Value(); });
    return {};
  }
  if (selection.type().isDynamicSequence() && target.kind == ast::ExprKind::Index)
    return c.fail(target.range, "a slice that is assigned must have constant ends");
  Value part = change(selection.type(), [&] { return selection.read(); });
  part = selection.fitted(part, quoted(target.range.text()));
  return part ? selection.replaced(part) : part;
}

} // namespace dslc::checker
