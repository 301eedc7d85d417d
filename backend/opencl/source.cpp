#include "backend/opencl/source.h"

#include "backend/c/unit.h"
#include "backend/library/c_text.h"
#include "backend/opencl/helpers.h"
#include "ir/analysis.h"
#include "stdlib/runtime/abi.h"

#include <llvm/Support/Regex.h>

namespace dslc::backend {
namespace {

/// Its parameters are those that abi.h lists for `dsl_gpu_launch`.
constexpr const char *kernel = R"(
__kernel __attribute__((reqd_work_group_size($0, 1, 1)))
void run(int first, __global int *status, __global long *faults, __global uchar *scratch,
         long scratch_bytes, __global long *more_words$3) {
  __local long shared[$1] __attribute__((aligned(16)));
  element(shared, first + (int)get_group_id(0), (int)get_local_id(0), status,
          faults + get_global_id(0) * $2, scratch + get_group_id(0) * scratch_bytes$4);
}
)";
constexpr size_t argumentsBeforeWords = 5;

/// A scalar lies in the low bytes of its word.
std::string scalarIn(const std::string &word, ir::Scalar scalar) {
  switch (scalar) {
  case ir::Scalar::F32: return "as_float((int)" + word + ")";
  case ir::Scalar::F64: return "as_double(" + word + ")";
  default: return "(" + c::typeName(scalar) + ")" + word;
  }
}

void dropNames(const ir::Block &block) {
  for (ir::Value *argument : block.arguments)
    argument->name = nullptr;
  for (const auto &op : block.ops) {
    for (ir::Value *result : op->results)
      result->name = nullptr;
    for (const auto &region : op->regions)
      dropNames(*region);
  }
}

/// Every pointer in a kernel is to global memory, and `long` has 64 bits. The text holds no name or
/// string of the user's.
std::string inOpenclTerms(llvm::StringRef text) {
  static const llvm::Regex pattern(
      R"(((const )?(void|bool|float|double|u?int[0-9]+_t) \*)|([0-9]U?L)L)");
  std::string result;
  while (!text.empty()) {
    auto [line, rest] = text.split('\n');
    // PoCL crashes if its optimiser leaves a use of the kernel's local array in another function.
    if (line.starts_with("static ") && line.contains("(dsl_context *"))
      result += "__attribute__((always_inline)) ";
    for (llvm::SmallVector<llvm::StringRef> parts; pattern.match(line, &parts);) {
      result.append(line.begin(), parts[0].begin());
      result += parts[1].empty() ? parts[4].str() : "__global " + parts[1].str();
      line = line.drop_front(parts[0].end() - line.begin());
    }
    result += line.str() + "\n";
    text = rest;
  }
  return result;
}

std::string definitionsFor(const ir::Block &body) {
  std::map<std::string, std::string> definitions;
  ir::walk(body, [&](const ir::Op &op) {
    std::string name = ir::infoOf(op.opcode).name;
    if (op.opcode == ir::Opcode::Call)
      definitions[op.attributes.text] = opencl::helperNamed(op.attributes.text);
    else if (op.is(ir::Elementwise) && op.result()->type == ir::Scalar::F32)
      definitions[name] = fill("#define $0f $0\n", {name});
  });
  std::string text;
  for (const auto &[name, definition] : definitions)
    text += definition;
  return text;
}

} // namespace

std::string openclSourceOf(ir::Function &item, const ir::KernelShape &shape) {
  dropNames(*item.body);
  Options options;
  c::Unit unit(options, "");
  c::emitEntry(unit, item, "element", /*isStatic=*/true);
  ir::ValueRange given = item.body->arguments.all().drop_front(argumentsBeforeWords);
  auto isBuffer = [](const ir::Value *value) { return value->type.scalar == ir::Scalar::Ptr; };
  size_t directWords = DSL_GPU_MOST_ARGUMENTS - llvm::count_if(given, isBuffer);
  std::string words, buffers, arguments;
  for (auto [position, value] : llvm::enumerate(given)) {
    std::string number = std::to_string(position);
    std::string word = position < directWords ? "word" + number : "more_words[" + number + "]";
    words += position < directWords ? ", long " + word : "";
    buffers += isBuffer(value) ? ", __global uchar *buffer" + number : "";
    arguments += ", " + (isBuffer(value) ? fill("buffer$0 + $1", {number, word})
                                         : scalarIn(word, value->type.scalar));
  }
  return opencl::dialectOfC + definitionsFor(*item.body) +
         inOpenclTerms(unit.definitions + unit.functions) +
         fill(kernel, {std::to_string(shape.groupSize),
                       std::to_string(std::max<int64_t>(shape.sharedBytes / 8, 2)),
                       std::to_string(shape.faultWords), words + buffers, arguments});
}

} // namespace dslc::backend
