// The rules of types, in the order of ops.def.
#include "ir/verifier/rules.h"

#include "ir/index/sizes.h"
#include "ir/ops/transposes.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::ir {
namespace {

using TypeRange = llvm::ArrayRef<Type>;

bool isData(const Type &type) { return type.role == Role::Data; }
bool isArray(const Type &type) { return isData(type) && type.isArray(); }
bool isScalarOrVector(const Type &type) { return isData(type) && !type.isArray(); }
bool isScalar(const Type &type) { return isScalarOrVector(type) && type.lanes == 1; }
bool isNumber(Scalar scalar) { return isInteger(scalar) || isFloat(scalar); }
bool isNumberOrBool(Scalar scalar) { return isNumber(scalar) || scalar == Scalar::Bool; }

Types joined(TypeRange first, TypeRange second) {
  Types all(first);
  all.append(second.begin(), second.end());
  return all;
}

std::string listOf(TypeRange types) {
  std::string text;
  for (const Type &type : types)
    text += (text.empty() ? "" : ", ") + type.text();
  return "(" + text + ")";
}

Types dynamicExtentsOf(const Type &type) {
  return Types(llvm::count(type.shape, dynamicExtent), Scalar::I32);
}

bool acceptsScalar(Opcode opcode, Scalar scalar) {
  using enum Opcode;
  auto isAny = [opcode](std::initializer_list<Opcode> group) {
    return llvm::is_contained(group, opcode);
  };
  if (isAny({Eq, Ne, Select}))
    return opcode == Select || !isHalf(scalar);
  if (isAny({DotBytes, DotPairs}))
    return scalar == Scalar::I32 || (opcode == DotBytes && scalar == Scalar::U32);
  if (isAny({Add, Sub, Mul, Div, Rem, Neg, Abs, Scale}))
    return isNumber(scalar);
  if (isAny({Min, Max, Lt, Le}))
    return isNumberOrBool(scalar);
  if (isAny({And, Or, Xor, Not}))
    return isInteger(scalar) || scalar == Scalar::Bool;
  return isAny({Shl, Shr, InRange}) ? isInteger(scalar) : isFloat(scalar);
}

/// The number of `{}` in the text of a `check` or a `print`, or -1 if a brace stands alone.
int countHoles(llvm::StringRef text) {
  int holes = 0;
  while (!(text = text.substr(text.find_first_of("{}"))).empty()) {
    if (text.consume_front("{}"))
      ++holes;
    else if (!text.consume_front("{{") && !text.consume_front("}}"))
      return -1;
  }
  return holes;
}

class Rules {
public:
  Rules(const Module &module, const Op &op)
      : module_(module), op_(op), attributes_(op.attributes), in_(typesOf(op.operands)),
        out_(typesOf(op.results)) {}

  void check() const;

private:
  void require(bool holds, const char *need) const {
    if (!holds)
      throw BrokenRule{std::string("'") + infoOf(op_.opcode).name + "' needs " + need};
  }
  void match(const char *what, TypeRange found, TypeRange wanted) const {
    if (found != wanted)
      throw BrokenRule{std::string("the ") + what + " of '" + infoOf(op_.opcode).name + "' are " +
                       listOf(found) + ", expected " + listOf(wanted)};
  }
  void takes(TypeRange wanted) const { match("operands", in_, wanted); }
  void gives(TypeRange wanted) const { match("results", out_, wanted); }
  void signature(TypeRange operands, TypeRange results) const {
    takes(operands);
    gives(results);
  }
  void regionTakes(TypeRange wanted, int number = 0) const {
    match("region's arguments", typesOf(op_.region(number).arguments), wanted);
  }
  void regionYields(TypeRange wanted, int number = 0) const {
    match("yields", yields(number), wanted);
  }
  Types yields(int number = 0) const { return typesOf(op_.region(number).yields); }
  TypeRange operandsFrom(size_t first) const {
    require(in_.size() >= first, "more operands");
    return TypeRange(in_).drop_front(first);
  }
  const Type &operand(size_t number) const {
    require(number < in_.size(), "more operands");
    return in_[number];
  }
  const Type &result() const {
    require(out_.size() == 1, "one result");
    return out_[0];
  }
  void allData() const { require(llvm::all_of(in_, isData) && llvm::all_of(out_, isData), "data"); }

  void elementwise() const;
  Type partAt(size_t otherOperands, Role role) const;
  void reshape() const;
  void append() const;
  void loop() const;
  void map() const;
  void accumulate() const;
  void text(size_t first) const;
  void port() const;
  void probe() const;
  void derivative() const;
  void strands() const;
  void address(size_t first, int lanes = 1) const;
  void rows() const;
  void addRows() const;
  const Type &vector(const Type &type) const;

  const Module &module_;
  const Op &op_;
  const Attributes &attributes_;
  Types in_;
  Types out_;
};

void Rules::elementwise() const {
  require(llvm::all_of(in_, isScalarOrVector), "scalars");
  const Type &type = in_[op_.opcode == Opcode::Select ? 1 : 0];
  if (op_.opcode == Opcode::Convert || op_.opcode == Opcode::Bitcast) {
    Scalar to = result().scalar;
    gives(type.withScalar(to));
    if (op_.opcode == Opcode::Convert)
      require(std::max(type.scalar, to) < Scalar::Str, "numbers or bools");
    else
      require(byteSize(type.scalar) == byteSize(to), "scalars of one width");
    return;
  }
  require(acceptsScalar(op_.opcode, type.scalar), "operands of another type");
  Types wanted(in_.size(), type);
  if (op_.opcode == Opcode::Select)
    wanted[0].scalar = Scalar::Bool;
  if (op_.opcode == Opcode::PowInt) {
    require(isInteger(in_[1].scalar), "an integer exponent");
    wanted[1].scalar = in_[1].scalar;
  }
  signature(wanted, op_.is(Compares) ? type.withScalar(Scalar::Bool) : type);
}

/// The type that the indices after the first operand pick out of it.
Type Rules::partAt(size_t otherOperands, Role role) const {
  size_t count = operandsFrom(otherOperands).size();
  require(in_[0].role == role, role == Role::Data ? "an array" : "an accumulator");
  require(count <= in_[0].shape.size(), "at most one index for each axis");
  match("indices", operandsFrom(1).take_front(count), Types(count, Scalar::I32));
  return in_[0].element(static_cast<int>(count));
}

void Rules::reshape() const {
  allData();
  const Type &from = operand(0);
  require(from.scalar == result().scalar, "one type of scalar");
  takes(joined(from, dynamicExtentsOf(result())));
  require(!from.isStatic() || !result().isStatic() || from.count() == result().count(),
          "shapes with the same number of scalars");
  require(!op_.has(Cast) || from.rank() == result().rank(), "one rank if it is a cast");
}

void Rules::append() const {
  require(llvm::all_of(in_, isArray) && in_[0].element() == in_[1].element(),
          "arrays with elements of one type");
  gives(in_[0].element().stacked({dynamicExtent}));
}

void Rules::loop() const {
  allData();
  bool counts = op_.opcode == Opcode::For;
  takes(joined(Type(counts ? Scalar::I32 : Scalar::Bool), out_));
  regionTakes(counts ? in_ : out_);
  regionYields(counts ? out_ : in_);
}

void Rules::map() const {
  require(!in_.empty(), "an extent");
  takes(Types(in_.size(), Scalar::I32));
  regionTakes(in_);
  Types wanted = yields();
  require(attributes_.combine.size() == wanted.size() && out_.size() == wanted.size(),
          "a result and an entry of combine= for each yield");
  for (size_t i = 0; i < wanted.size(); ++i) {
    require(isSizedOutside(op_.region(), op_.region().yields[i]),
            "elements whose dynamic extents are given outside it");
    if (attributes_.combine[i] != Combine::Stack) {
      require(acceptsScalar(opcodeOf(attributes_.combine[i]), wanted[i].scalar),
              "elements that its reduction can combine");
      continue;
    }
    require(out_[i].shape.size() >= in_.size(), "a stacked axis for each extent");
    auto axes = llvm::ArrayRef(out_[i].shape).take_front(in_.size());
    for (auto [axis, extent] : llvm::zip(axes, op_.operands))
      require(axis == dynamicExtent || extent->integer().value_or(axis) == axis,
              "static axes that equal its extents");
    wanted[i] = wanted[i].stacked(axes);
  }
  gives(wanted);
}

void Rules::accumulate() const {
  allData();
  Types accumulators;
  for (const Type &type : in_)
    accumulators.push_back(type.withRole(Role::Accumulator));
  regionTakes(accumulators);
  gives(joined(in_, yields()));
}

void Rules::text(size_t first) const {
  TypeRange scalars = operandsFrom(first);
  require(llvm::all_of(scalars, isScalar), "scalars");
  require(countHoles(attributes_.text) == static_cast<int>(scalars.size()),
          "a {} in its text for each scalar, and other braces doubled");
  gives({});
}

void Rules::port() const {
  allData();
  require(static_cast<size_t>(attributes_.port) < module_.ports.size(), "the number of a port");
  Port::Role role = module_.ports[attributes_.port].role;
  bool isRead = role == Port::Role::Input || role == Port::Role::Load;
  require(isRead == (op_.opcode != Opcode::Output), "a port of another role");
  if (op_.opcode == Opcode::ReadFile)
    require(operand(0) == Type(Scalar::Str), "the name of a file");
  else if (op_.opcode != Opcode::Input)
    gives(isRead ? Types{Scalar::Bool} : Types{});
}

void Rules::probe() const {
  bool isSplat = op_.opcode == Opcode::Splat;
  const Type &samples = operand(0);
  const Type &real = operand(2);
  size_t axes = attributes_.orders.size();
  require(samples.role == (isSplat ? Role::Accumulator : Role::Data) &&
              isNumberOrBool(samples.scalar),
          isSplat ? "an accumulator" : "numeric samples");
  require(axes > 0 && axes <= samples.shape.size() &&
              llvm::all_of(attributes_.orders, [](int order) { return order >= 0; }),
          "an order for each axis of the image");
  require(isScalar(real) && isFloat(real.scalar), "a float as its third operand");
  Types wanted{samples, Scalar::I32};
  wanted.append(axes + 1, real);
  wanted.append(samples.shape.size() - axes, Scalar::I32);
  signature(wanted, isSplat ? Types{} : Types{real});
}

void Rules::derivative() const {
  allData();
  Types xs = typesOf(op_.region().arguments);
  Types ys = yields();
  if (op_.opcode == Opcode::Vjp) {
    Types cotangents(llvm::ArrayRef(ys).take_front(in_.size() - std::min(in_.size(), xs.size())));
    signature(joined(xs, cotangents), joined(ys, xs));
  } else if (op_.opcode == Opcode::WithDerivative) {
    bool isLinear = isLinearMap(op_) && xs.size() == 1;
    signature(xs, ys);
    regionTakes(isLinear ? ys : joined(xs, xs), 1);
    regionYields(isLinear ? xs : ys, 1);
  } else {
    require(attributes_.directions >= 0 && attributes_.directions <= 1 << 20,
            "a number of directions");
    Types operands;
    Types results;
    for (int copy = 0; copy <= attributes_.directions; ++copy) {
      operands.append(xs);
      results.append(ys);
    }
    signature(operands, results);
  }
}

void Rules::strands() const {
  signature(Types(in_.size(), Scalar::I32), {});
  regionTakes(in_, StrandArguments);
  regionTakes(yields(StrandArguments), StrandInitialize);
  Types state = yields(StrandInitialize);
  for (int method : {StrandStart, StrandUpdate, StrandStabilize}) {
    regionTakes(state, method);
    regionYields(method == StrandStabilize ? state : joined(Type(Scalar::I32), state), method);
  }
  for (int global : {GlobalStart, GlobalUpdate, GlobalPublish})
    regionTakes({}, global);
  require(attributes_.ports.size() == state.size(), "an entry of ports= for each leaf of state");
  for (int number : attributes_.ports)
    require(number >= -1 && number < static_cast<int>(module_.ports.size()), "numbers of ports");
  require(attributes_.leaf >= -1 && attributes_.leaf < static_cast<int>(state.size()),
          "a leaf of state, or -1, as leaf=");
}

/// A pointer and an offset, each a scalar or a vector of so many lanes.
void Rules::address(size_t first, int lanes) const {
  auto fits = [&](size_t number, std::initializer_list<Scalar> scalars) {
    const Type &type = operand(number);
    return isScalarOrVector(type) && llvm::is_contained(scalars, type.scalar) &&
           (type.lanes == 1 || type.lanes == lanes);
  };
  require(fits(first, {Scalar::Ptr}) && fits(first + 1, {Scalar::I32, Scalar::I64}),
          "a pointer and an integer offset");
}

void Rules::rows() const {
  allData();
  const Numbers &rows = attributes_.rows;
  require(rows.size() >= 4 && rows.size() % 2 == 0 && *llvm::min_element(rows) >= 0,
          "two counts, then pairs of sets, as rows=");
  require(attributes_.length > 0 && out_.size() == (rows.size() / 2 - 1) * attributes_.length,
          "length= results for each pair");
  require(operand(0).isArray() || operand(0).scalar == Scalar::Ptr, "an array or a pointer");
  for (size_t number : {1, 2, 3})
    require(isScalarOrVector(operand(number)) &&
                (operand(number).scalar == Scalar::I32 ||
                 (number == 1 && operand(1).scalar == Scalar::I64 && operand(1).lanes > 1)),
            "an offset and strides of type i32");
  int64_t sets[2] = {0, 0};
  for (size_t i = 2; i < rows.size(); ++i)
    sets[i % 2] = std::max(sets[i % 2], int64_t{rows[i]} + 1);
  TypeRange weights = operandsFrom(4);
  require(static_cast<int64_t>(weights.size()) == sets[0] * rows[0] + sets[1] * rows[1],
          "the weights of every set");
  require(isFloat(out_[0].scalar) && !out_[0].isArray() && llvm::all_equal(joined(weights, out_)),
          "weights and results of one float type");
}

void Rules::addRows() const {
  const Numbers &rows = attributes_.rows;
  require(rows.size() == 2 && *llvm::min_element(rows) > 0, "two counts as rows=");
  require(attributes_.length > 0 && attributes_.length % 2 == 0, "an even length=");
  const Type &target = operand(0), &real = operand(4);
  require(op_.opcode == Opcode::AddRows
              ? target.role == Role::Accumulator && target.scalar == real.scalar
              : target == Type(Scalar::Ptr),
          "an accumulator of the scalars' type, or for `store_add_rows` a pointer");
  require(isFloat(real.scalar) && isScalar(real), "scalars of a float type");
  Types wanted{target, Scalar::I32, Scalar::I32, Scalar::I32};
  wanted.append(attributes_.length + rows[0] * rows[1], real);
  signature(wanted, Types{});
}

const Type &Rules::vector(const Type &type) const {
  require(isScalarOrVector(type) && type.lanes > 1, "a vector");
  return type;
}

void Rules::check() const {
  if (op_.is(Elementwise))
    return elementwise();
  const Type boolean = Scalar::Bool;
  const Type i32 = Scalar::I32;
  const Type pointer = Scalar::Ptr;
  const Type string = Scalar::Str;
  const Type label = Type().withRole(Role::Label);
  auto sequenceOf = [](Scalar scalar) { return Type(scalar, {dynamicExtent}); };
  auto maskFor = [&](const Type &type) { return vector(type).withScalar(Scalar::Bool); };

  switch (op_.opcode) {
  case Opcode::Const:
    require(bool(attributes_.constant), "a constant");
    return gives(attributes_.constant->type());
  case Opcode::Undefined: return require(isData(result()), "a type of data");

  case Opcode::Array:
    require(isData(operand(0)) && operand(0).isStatic(), "static parts");
    return signature(Types(in_.size(), in_[0]), in_[0].stacked({static_cast<int64_t>(in_.size())}));
  case Opcode::Extract: return gives(partAt(1, Role::Data));
  case Opcode::Update:
  case Opcode::AddAt:
  case Opcode::StoreAt: {
    bool accumulates = op_.is(Accumulates);
    Type part = partAt(2, accumulates ? Role::Accumulator : Role::Data);
    require(op_.opcode != Opcode::AddAt || isNumber(part.scalar), "numbers");
    match("last operands", in_.back(), part);
    return gives(accumulates ? Types{} : Types{in_[0]});
  }
  case Opcode::ReadAt:
    require(!partAt(1, Role::Accumulator).isArray(), "an index for each axis");
    return gives(Type(in_[0].scalar));
  case Opcode::Untouched:
    return signature(result().withRole(Role::Accumulator), result().withRole(Role::Data));
  case Opcode::Extent:
    require(in_[0].role != Role::Variable && attributes_.axis >= 0 &&
                attributes_.axis < in_[0].rank(),
            "an array and one of its axes");
    return gives(i32);
  case Opcode::Reshape: return reshape();
  case Opcode::Append: return append();
  case Opcode::Sort:
  case Opcode::Nth:
    require(isArray(in_[0]) && in_[0].rank() == 1 &&
                (in_[0].scalar == Scalar::I32 || in_[0].scalar == Scalar::I64),
            "a vector of i32 or i64");
    return op_.opcode == Opcode::Sort ? gives(in_[0]) : signature({in_[0], i32}, in_[0].element());
  case Opcode::ToBytes: return signature(string, sequenceOf(Scalar::U8));
  case Opcode::Regroup: {
    Type grouped = operand(0).withScalar(result().scalar);
    require(isArray(grouped) && isInteger(in_[0].scalar) && isInteger(grouped.scalar), "integers");
    int64_t bytes = grouped.shape.back() * byteSize(in_[0].scalar);
    require(bytes >= 0 && bytes % byteSize(grouped.scalar) == 0, "rows of whole results");
    grouped.shape.back() = bytes / byteSize(grouped.scalar);
    return gives(grouped);
  }
  case Opcode::FromBytes: return signature(sequenceOf(Scalar::U8), string);

  case Opcode::If:
    for (int arm : {0, 1}) {
      regionTakes({}, arm);
      regionYields(out_, arm);
    }
    return takes(boolean);
  case Opcode::For:
  case Opcode::Loop: return loop();
  case Opcode::Map: return map();
  case Opcode::Accumulate: return accumulate();

  case Opcode::Check: require(operand(0) == boolean, "a bool first"); return text(1);
  case Opcode::Print: return text(0);
  case Opcode::Call: require(!attributes_.text.empty(), "a function's name"); return allData();
  case Opcode::Input:
  case Opcode::InputGiven:
  case Opcode::ReadFile:
  case Opcode::Output: return port();

  case Opcode::Probe:
  case Opcode::Splat: return probe();

  case Opcode::Jvp:
  case Opcode::Vjp:
  case Opcode::WithDerivative: return derivative();
  case Opcode::StopGradient: allData(); return gives(in_);

  case Opcode::Var: require(isData(in_[0]), "data"); return gives(in_[0].withRole(Role::Variable));
  case Opcode::Get:
    return signature(result().withRole(Role::Variable), result().withRole(Role::Data));
  case Opcode::Set:
    return signature({in_[0].withRole(Role::Variable), in_[0].withRole(Role::Data)}, {});
  case Opcode::Scope: regionTakes(label); return regionYields(out_);
  case Opcode::Leave: return signature(label, {});

  case Opcode::Strands: return strands();
  case Opcode::Spawn:
  case Opcode::StopStrands: allData(); return gives({});
  case Opcode::StrandSelf:
  case Opcode::StrandCount: return gives(i32);
  case Opcode::StrandState: return signature(i32, result().withRole(Role::Data));
  case Opcode::Nearby:
  case Opcode::StrandSet: return gives(sequenceOf(Scalar::I32));

  case Opcode::Local:
    require(bool(attributes_.type), "a type=");
    return signature(dynamicExtentsOf(*attributes_.type), pointer);
  case Opcode::Workspace:
    require(attributes_.type && attributes_.type->isStatic(), "a static type=");
    return gives(pointer);
  case Opcode::Release:
    require(op_.operands[0]->definedBy(Opcode::Local) && op_.operands[0]->block() == op_.parent,
            "a local of its own block");
    return gives({});
  case Opcode::Data: require(bool(attributes_.constant), "a constant"); return gives(pointer);
  case Opcode::Address:
    require(bool(attributes_.type), "a type=");
    address(0, result().lanes);
    return gives(pointer.withLanes(std::max(in_[0].lanes, in_[1].lanes)));
  case Opcode::Load:
    address(0);
    return match("extents", operandsFrom(2), dynamicExtentsOf(result()));
  case Opcode::Adopt:
    require(isArray(result()) && !result().isStatic(), "a dynamic array as its result");
    return takes(joined(pointer, dynamicExtentsOf(result())));
  case Opcode::Surrender:
    require(isArray(in_[0]) && !in_[0].isStatic(), "a dynamic array");
    return gives(pointer);
  case Opcode::Store:
  case Opcode::StoreAdd:
    address(0);
    allData();
    return gives({});
  case Opcode::Copy:
    require(attributes_.type && isScalar(in_[4]) && isInteger(in_[4].scalar),
            "a type= and a count");
    address(0);
    address(2);
    return gives({});
  case Opcode::Rows: return rows();
  case Opcode::AddRows:
  case Opcode::StoreAddRows: return addRows();
  case Opcode::Candidates: require(operand(0) == pointer, "an index first"); return gives(pointer);
  case Opcode::RankLanes: takes(boolean); return gives({i32, i32});
  case Opcode::OneLane: require(isScalar(in_[0]), "a scalar"); return gives(in_[0]);

  case Opcode::Broadcast: return takes(vector(result()).withLanes(1));
  case Opcode::Iota: return gives(vector(result()).withScalar(Scalar::I32));
  case Opcode::Lane: return signature({vector(in_[0]), i32}, in_[0].withLanes(1));
  case Opcode::WithLane: return signature({vector(in_[0]), i32, in_[0].withLanes(1)}, in_[0]);
  case Opcode::Any: return signature(maskFor(in_[0]), boolean);
  case Opcode::FirstLane: return signature(maskFor(in_[0]), i32);
  case Opcode::ReduceLanes:
    require(attributes_.combine.size() == 1 && attributes_.combine[0] != Combine::Stack,
            "one reduction as combine=");
    return gives(vector(in_[0]).withLanes(1));
  case Opcode::LoadLanes:
    address(0, result().lanes);
    return match("masks", in_[2], maskFor(result()));
  case Opcode::StoreLanes:
    address(0, in_[2].lanes);
    match("masks", in_[3], maskFor(in_[2]));
    return gives({});
  case Opcode::StoreRow:
    require(in_.size() > 3 && llvm::all_equal(llvm::drop_begin(in_, 3)), "vectors of one type");
    require(operand(0) == pointer && operand(1).lanes > 1,
            "a pointer, and an offset for each lane");
    address(0, operand(3).lanes);
    match("masks", operand(2), maskFor(operand(3)));
    return gives({});
  case Opcode::Prefetch: return signature({pointer}, {});
  case Opcode::Parallel:
    regionTakes({i32, i32});
    regionYields({});
    return signature(in_.size() == 2 ? Types{i32, pointer} : Types{i32}, {});
  case Opcode::Invoke: {
    require(static_cast<size_t>(attributes_.callee) < module_.kernels.size(), "a kernel's number");
    const Block &kernel = *module_.kernels[attributes_.callee].body;
    Types wanted = typesOf(kernel.arguments);
    if (in_.size() > wanted.size())
      wanted.push_back(pointer);
    return signature(wanted, {});
  }
  default: return require(false, "a rule in the verifier");
  }
}

} // namespace

void checkRules(const Module &module, const Op &op) { Rules(module, op).check(); }

} // namespace dslc::ir
