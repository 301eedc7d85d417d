// Operators that read or write at places which another tensor gives.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

Value indicesOf(Node &node, size_t input) {
  Value indices = node.input(input);
  require(ir::isInteger(indices.scalar), "its indices are ", typeName(indices.scalar));
  return indices;
}

Value importGatherElements(Node &node) {
  Value x = node.input(0), indices = requireRank(indicesOf(node, 1), x.rank(), x.rank());
  int64_t axis = x.axis(node.integer("axis", 0));
  Loops i("i", indices.shape);
  return node.define(x.scalar, i,
                     x.at(with(i.names, axis, position(indices.at(i.names), x.shape[axis]))));
}

/// The indices into `x`, from axis `first` on, that the last axis of `tuples` holds.
Words tupleAt(const Value &tuples, const Words &where, const Value &x, int64_t first) {
  Words indices;
  for (int64_t part = 0; part < tuples.size(-1).value(); ++part)
    indices.push_back(position(tuples.at(where + Words{cat(part)}), x.size(first + part)));
  return indices;
}

Value importGatherND(Node &node) {
  Value x = node.input(0), tuples = indicesOf(node, 1);
  int64_t batch = tuples.axis(node.integer("batch_dims", 0)), outer = tuples.rank() - 1;
  tuples = requireShape(node, tuples, slice(x.shape, 0, batch) + slice(tuples.shape, batch));
  Loops i("i", slice(tuples.shape, 0, outer) + slice(x.shape, batch + tuples.size(-1).value()));
  return node.define(x.scalar, i,
                     x.at(slice(i.names, 0, batch) +
                          tupleAt(tuples, slice(i.names, 0, outer), x, batch) +
                          slice(i.names, outer)));
}

Value scatter(Node &node, const Value &x, const Value &updates, const Loops &i, const Words &place,
              const std::string &reduction = "none") {
  requireSameType({x, updates});
  Value result = node.like(x, x.text);
  std::string old = result.at(place), update = updates.at(i.names);
  node.writer.forEach(i, [&] {
    node.writer.assign(result,
                       reduction == "none"  ? update
                       : reduction == "add" ? cat(old, " + ", update)
                       : reduction == "mul"
                           ? cat(old, " * ", update)
                           : cat("math.", reduction, "imum(", old, ", ", update, ")"),
                       place);
  });
  return result;
}

std::string reductionOf(Node &node) {
  return node.choice("reduction", {"none", "add", "mul", "max", "min"});
}

Value importScatterElements(Node &node) {
  Value x = node.input(0), indices = requireRank(indicesOf(node, 1), x.rank(), x.rank());
  int64_t axis = x.axis(node.integer("axis", 0));
  Loops i("i", indices.shape);
  return scatter(node, x, requireShape(node, node.input(2), indices.shape), i,
                 with(i.names, axis, position(indices.at(i.names), x.shape[axis])),
                 reductionOf(node));
}

Value importScatterND(Node &node) {
  Value x = node.input(0), tuples = indicesOf(node, 1);
  int64_t outer = tuples.axis(-1);
  Loops i("i", slice(tuples.shape, 0, outer) + slice(x.shape, tuples.size(-1).value()));
  return scatter(node, x, requireShape(node, node.input(2), i.sizes), i,
                 tupleAt(tuples, slice(i.names, 0, outer), x, 0) + slice(i.names, outer),
                 reductionOf(node));
}

Value importTensorScatter(Node &node) {
  Value cache = node.input(0), updates = node.input(1);
  int64_t axis = cache.axis(node.integer("axis", -2));
  requireShape(node, updates, with(cache.shape, axis, updates.size(axis)));
  Loops i("i", updates.shape);
  std::string place =
      node.has(2)
          ? cat(requireShape(node, indicesOf(node, 2), {cache.shape[0]}).at({i[0]}), " + ", i[axis])
          : i[axis];
  if (node.choice("mode", {"linear", "circular"}) == "circular")
    place = cat("(", place, ") % ", cache.shape[axis]);
  return scatter(node, cache, updates, i, with(i.names, axis, position(place, cache.shape[axis])));
}

Value importOneHot(Node &node) {
  Value indices = convert(node, node.input(0), Scalar::I64),
        values = requireShape(node, node.input(2), {2});
  Size depth = asExtent(node, sizeIn(node, convert(node, node.input(1), Scalar::I64)));
  int64_t axis = checkAxis(node.integer("axis", -1), indices.rank() + 1);
  Loops i("i", inserted(indices.shape, axis, depth));
  std::string index = indices.at(without(i.names, axis));
  index = node.opset >= 11 ? position(index, depth) : index;
  return node.define(values.scalar, i,
                     cat(values, "[1] if ", index, " == ", i[axis], " else ", values, "[0]"));
}

Value importReverseSequence(Node &node) {
  Value x = node.input(0);
  int64_t batch = x.axis(node.integer("batch_axis", 1)),
          time = x.axis(node.integer("time_axis", 0));
  Loops i("i", x.shape);
  std::string length =
      cat("int(", requireShape(node, indicesOf(node, 1), {x.shape[batch]}).at({i[batch]}), ")");
  return node.define(x.scalar, i,
                     x.at(with(i.names, time,
                               cat(length, " - 1 - ", i[time], " if ", i[time], " < ", length,
                                   " else ", i[time]))));
}

Value importTopK(Node &node) {
  node.ignore({"sorted"});
  Value x = node.input(0);
  int64_t axis = x.axis(node.integer("axis", -1));
  Size count = node.has("k") ? node.integer("k") : sizeIn(node, node.input(1));
  node.expect(both(0 <= count, count <= x.shape[axis]), "it cannot take ", count, " of ",
              x.shape[axis]);
  Value order = node.define(Scalar::I64, with(x.shape, axis, count),
                            cat("onnx.top_places(", x, ", ", count.text(), ", ", axis,
                                node.flag("largest", true) ? ", true)" : ", false)"),
                            "order");
  node.setOutput(1, order);
  Loops i("i", order.shape);
  return node.define(x.scalar, i, x.at(with(i.names, axis, cat("int(", order.at(i.names), ")"))));
}

} // namespace

Operators indexOperators() {
  return {
      {"Gather",
       [](Node &node) {
         return gather(node, node.input(0), indicesOf(node, 1), node.integer("axis", 0));
       }},
      {"GatherElements", importGatherElements},
      {"GatherND", importGatherND},
      {"Scatter", importScatterElements},
      {"ScatterElements", importScatterElements},
      {"ScatterND", importScatterND},
      {"TensorScatter", importTensorScatter},
      {"OneHot", importOneHot},
      {"ReverseSequence", importReverseSequence},
      {"TopK", importTopK},
  };
}

} // namespace dslc::onnx
