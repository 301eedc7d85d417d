// Attention and rotary embeddings. Tensors here are [batch, head, position, feature].
#include "frontend/onnx/operators/common.h"

#include <cmath>

namespace dslc::onnx {
namespace {

Value splitHeads(Node &node, size_t input, const char *countAttribute) {
  Value x = requireRank(requireFloating(node.input(input)), 3, 4);
  node.ignore({countAttribute});
  if (x.rank() == 4)
    return x;
  int64_t heads = node.positive(countAttribute);
  return transpose(node, reshape(node, x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads}),
                   {0, 2, 1, 3});
}

/// Back to the layout of the first input.
Value joinHeads(Node &node, const Value &y) {
  if (node.input(0).rank() == 4)
    return y;
  return reshape(node, transpose(node, y, {0, 2, 1, 3}),
                 {y.shape[0], y.shape[2], y.shape[1] * y.shape[3]});
}

Value repeatHeads(Node &node, const Value &x, const Size &heads) {
  node.expect(equal(heads / maxOf(x.shape[1], 1) * x.shape[1], heads),
              "its numbers of heads do not agree");
  if (heads == x.shape[1])
    return x;
  Loops i("i", with(x.shape, 1, heads));
  return node.define(x.scalar, i, x.at(with(i.names, 1, cat(i[1], " / ", heads / x.shape[1]))));
}

/// Adds the mask, and minus infinity wherever a query may not look.
Value masked(Node &node, const Value &scores, const Size &pastLength) {
  Loops i("i", scores.shape);
  std::string element = scores.at(i.names);
  Words allowed;
  if (node.has(3)) {
    Value mask = node.input(3);
    Size length = mask.size(-1), keys = scores.shape[3];
    // Before opset 24 a mask of length 1 broadcasts.
    length = node.opset < 24 && length != keys ? choose(equal(length, 1), keys, length) : length;
    Shape whole = with(scores.shape, 3, length);
    Condition fits = both(Condition::of(mask.rank() <= 4), length <= keys);
    for (auto [own, wanted] : llvm::zip(llvm::reverse(mask.shape), llvm::reverse(whole)))
      fits = both(fits, either(equal(own, wanted), equal(own, 1)));
    node.expect(fits, "its mask has the shape ", mask.shape);
    mask = stretch(node, mask, whole);
    if (length != keys)
      allowed.push_back(cat(i[3], " < ", length));
    if (mask.scalar == Scalar::Bool)
      allowed.push_back(mask.broadcastAt(i.names));
    else
      element += " + " + convert(node, mask, scores.scalar).broadcastAt(i.names);
  }
  if (node.flag("is_causal")) {
    require(!node.has(6), "is_causal with nonpad_kv_seqlen is not supported");
    allowed.push_back(cat(i[3], " <= ", affine(i[2], 1, pastLength)));
  }
  if (node.has(6))
    allowed.push_back(
        cat(i[3], " < ", requireShape(node, node.input(6), {scores.shape[0]}).at({i[0]})));
  // Releases of ONNX disagree on whether the cap also lifts what is masked out.
  require(allowed.empty() || node.real("softcap", 0) == 0,
          "softcap is supported only with a floating mask");
  if (!allowed.empty())
    element += cat(" if ", join(allowed, " && "), " else ", typedLiteral(scores.scalar, -INFINITY));
  return element == scores.at(i.names) ? scores : node.define(scores.scalar, i, element, "masked");
}

Value importAttention(Node &node) {
  node.ignore({"softmax_precision"});
  Value query = splitHeads(node, 0, "q_num_heads");
  Value key = splitHeads(node, 1, "kv_num_heads"), value = splitHeads(node, 2, "kv_num_heads");
  Size pastLength = node.has(4) ? node.input(4).size(2) : 0, heads = query.shape[1];
  if (node.has(4)) {
    key = concatenate(node, {node.input(4), key}, 2);
    value = concatenate(node, {node.input(5), value}, 2);
  }
  Size width = query.shape[3];
  std::string scale = node.has("scale") ? literal(query.scalar, node.real("scale", 1))
                      : width.isStatic()
                          ? literal(query.scalar, 1 / std::sqrt(double(width.value())))
                          : cat(typeName(query.scalar), "(1 / sqrt(float64(", width.text(), ")))");
  Value product =
      multiply(node, query, transpose(node, repeatHeads(node, key, heads), {0, 1, 3, 2}));

  Values stages = {node.like(product, cat(product, " * ", scale), "scores")};
  stages.push_back(masked(node, stages[0], pastLength));
  double cap = node.real("softcap", 0);
  std::string bound = literal(product.scalar, cap);
  stages.push_back(
      cap > 0 ? node.like(product, cat(bound, " * tanh(", stages[1], " / ", bound, ")"), "capped")
              : stages[1]);
  stages.push_back(node.like(product, cat("nn.softmax(", stages[2], ", axis=3)"), "attention"));
  Value shown = stages[checkAxis(node.integer("qk_matmul_output_mode", 0), 4)];
  return node.setOutputs(
      {joinHeads(node, multiply(node, stages[3], repeatHeads(node, value, heads))), key, value,
       shown});
}

Value importRotaryEmbedding(Node &node) {
  Value x = splitHeads(node, 0, "num_heads");
  Size turned = node.integer("rotary_embedding_dim", 0);
  turned = turned == 0 ? x.shape[3] : turned;
  node.expect(both(both(0 < turned, turned <= x.shape[3]), equal(turned % 2, 0)), "it cannot turn ",
              turned, " features");
  Size half = turned / 2;
  auto table = [&](size_t input) {
    Value all = node.has(3) ? gather(node, node.input(input), node.input(3), 0) : node.input(input);
    return expand(node, sliceAxis(node, requireRank(all, 3, 3), 2, 0, half),
                  {x.shape[0], x.shape[2], half});
  };
  Value cosine = table(1), sine = table(2);

  Loops i("i", x.shape);
  bool interleaved = node.flag("interleaved");
  Size apart = interleaved ? 1 : half;
  Words angle = {i[0], i[2], interleaved ? "i3 / 2" : cat("i3 % ", half)};
  std::string partner = cat("(-", x.at(with(i.names, 3, affine("i3", 1, apart))), " if ",
                            interleaved ? "i3 % 2 == 0" : cat("i3 < ", half), " else ",
                            x.at(with(i.names, 3, affine("i3", 1, -apart))), ")");
  return joinHeads(
      node,
      node.define(
          x.scalar, i,
          cat(cosine.at(angle), " * ", x.at(i.names), " + ", sine.at(angle), " * ", partner,
              turned != x.shape[3] ? cat(" if i3 < ", turned, " else ", x.at(i.names)) : "")));
}

} // namespace

Operators attentionOperators() {
  return {{"Attention", importAttention}, {"RotaryEmbedding", importRotaryEmbedding}};
}

} // namespace dslc::onnx
