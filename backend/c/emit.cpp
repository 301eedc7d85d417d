#include "backend/c/emit.h"

#include "backend/c/lanes.h"
#include "backend/library/c_text.h"
#include "ir/analysis.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::backend {
namespace {

constexpr const char *preamble = R"(/* Each product is rounded before it is added. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The program may make a test that is always true, and has tests before its indices. */
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#define DSL_APART __attribute__((noinline)) /* so that frames do not add up */
#else
#define DSL_APART
#endif

)";

constexpr const char *lanesPreamble =
    R"(/* The code that uses SIMD lanes follows in three forms: for AVX2, which a test of the CPU picks; for
 * the vector types of GCC and Clang on any SIMD unit; and in plain C99, which DSL_PLAIN asks for. */
#if (defined(__clang__) || __GNUC__ >= 9) && !defined(DSL_PLAIN)
#if defined(__x86_64__) && !defined(_WIN32)
#include <immintrin.h>
#define DSL_AVX2 __attribute__((target("avx2,fma")))
#if __GNUC__ >= 12 && !defined(__clang__) /* or it loads all of a tile's operands first, and spills */
#define DSL_SCHEDULED __attribute__((optimize("schedule-insns", "sched-pressure")))
#else
#define DSL_SCHEDULED
#endif
#define DSL_LOW_BYTES(x) _mm_cvtsi128_si64(_mm256_castsi256_si128(_mm256_permutevar8x32_epi32( \
    _mm256_shuffle_epi8((__m256i)(x), _mm256_set1_epi32(0x0c080400)), _mm256_set1_epi64x(4LL << 32))))
#endif
#if defined(__SSE2__) || defined(__ARM_NEON) || defined(__wasm_simd128__)
#define DSL_VECTORS
#endif
#if defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
#define DSL_MULTIPLY_ADD(a, b, c) (dsl_f32x4) vfmaq_f32((float32x4_t)(c), (float32x4_t)(a), (float32x4_t)(b))
#else
#define DSL_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif
#endif
#if defined(__GNUC__)
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"
#endif

)";

/// The C compiler chooses the instructions, so its macros say which the program needs.
std::string neededFeatures() {
  static constexpr std::pair<const char *, const char *> macros[] = {
      {"__AVX512F__", "avx512f"},
      {"__AVX512BW__", "avx512bw"},
      {"__AVX512DQ__", "avx512dq"},
      {"__AVX512VL__", "avx512vl"},
      {"__AVX512VBMI__", "avx512vbmi"},
      {"__AVX512VNNI__", "avx512vnni"},
      {"__AVX512FP16__", "avx512fp16"},
      {"__AVXVNNI__", "avxvnni"},
      {"__GFNI__", "gfni"},
      {"__FMA4__", "fma4"},
      {"__XOP__", "xop"},
      {"__AVX2__", "avx2"},
      {"__BMI2__", "bmi2"},
      {"__FMA__", "fma"},
      {"__AVX__", "avx"},
      {"__SSE4_2__", "sse4.2"},
      {"__ARM_FEATURE_SVE2", "sve2"},
      {"__ARM_FEATURE_SVE", "sve"}};
  std::string text = "  \"\"\n";
  for (auto [macro, feature] : macros)
    text += fill("#if defined($0)\n  \"$1,\"\n#endif\n", {macro, feature});
  return text + "  ,\n";
}

std::string describeProgram(c::Unit &unit, const ir::Module &module, const std::string &run) {
  static constexpr const char *kinds[] = {"DSL_NO_STRANDS", "DSL_GRID", "DSL_COLLECTION"};
  std::string text;
  std::string ports = "NULL";
  if (!module.ports.empty()) {
    ports = unit.uniqueName("dsl_ports");
    text = "\nstatic const dsl_port " + ports + "[] = {\n";
    for (const ir::Port &port : module.ports) {
      PortDescription description = describe(port);
      text += "  {" + std::to_string(description.role);
      for (const std::string &field : description.texts)
        text += ", " + unit.text(field);
      text += "},\n";
    }
    text += "};\n";
  }
  return text + "\nconst dsl_program " + programSymbol(unit.options) + " = {\n  " +
         unit.text(module.name) + ", " + kinds[static_cast<int>(module.strands)] + ", " +
         std::to_string(module.fullDialect) + ", " + unit.text(module.space) + ", " +
         unit.text(module.images) + ", " + unit.text(unit.options.sources) + ",\n" +
         neededFeatures() + "  " + std::to_string(module.ports.size()) + ", " + ports + ", " + run +
         "\n};\n";
}

/// Each entry point gets `ending` after its symbol.
void emitFunctions(c::Unit &unit, const ir::Module &module, const std::string &ending,
                   bool areStatic) {
  unit.kernels.clear();
  for (const ir::Function &kernel : module.kernels)
    c::emitKernel(unit, kernel);
  for (const ir::Function &function : module.functions)
    c::emitEntry(unit, function, entrySymbol(module, function, unit.options) + ending, areStatic);
}

std::string dispatcher(const ir::Function &function, const std::string &symbol, bool isStatic) {
  std::vector<std::string> parameters = {"dsl_context *context"}, names = {"context"};
  auto add = [&](ir::Scalar scalar, const char *pointer) {
    names.push_back("x" + std::to_string(names.size()));
    parameters.push_back(
        c::declaration(scalar == ir::Scalar::Ptr ? pointer : c::typeName(scalar), names.back()));
  };
  if (function.exported)
    add(ir::Scalar::Ptr, "void *");
  for (const ir::Value *argument : function.body->arguments)
    add(argument->type.scalar, "const void *");
  return fill(
      R"(
$0int32_t $1($2) {
#if defined(DSL_AVX2)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return $1_avx2($3);
#endif
  return $1_any($3);
}
)",
      {isStatic ? "static " : "", symbol, llvm::join(parameters, ", "), llvm::join(names, ", ")});
}

void emitWithLanes(c::Unit &unit, const ir::Module &module, bool staticEntries) {
  unit.definitions += lanesPreamble;
  auto render = [&](const char *heading, c::Rendering rendering, const char *ending) {
    unit.functions += heading;
    unit.rendering = rendering;
    emitFunctions(unit, module, ending, /*areStatic=*/true);
  };
  render("\n#if defined(DSL_AVX2)\n", c::Rendering::Avx2, "_avx2");
  render("#endif\n\n#if defined(DSL_VECTORS)\n", c::Rendering::Vectors, "_any");
  render("#else\n", c::Rendering::Arrays, "_any");
  unit.functions += "#endif\n";
  for (const ir::Function &function : module.functions)
    unit.functions +=
        dispatcher(function, entrySymbol(module, function, unit.options), staticEntries);
}

} // namespace

CSource emitC(const ir::Module &module, const Options &options, bool staticEntries,
              const std::string &dataPath) {
  c::Unit unit(options, dataPath);
  bool hasLanes = false;
  for (const ir::Function &function :
       llvm::concat<const ir::Function>(module.kernels, module.functions))
    ir::walk(*function.body, [&](const ir::Op &op) {
      if (op.opcode == ir::Opcode::Call && op.has(ir::Extern))
        unit.externs.insert(op.attributes.text);
      hasLanes |= c::LaneWriter::takes(op);
      unit.regroups |= op.opcode == ir::Opcode::DotPairs;
    });
  if (unit.regroups)
    unit.requireLittleEndian();
  if (hasLanes)
    emitWithLanes(unit, module, staticEntries);
  else
    emitFunctions(unit, module, "", staticEntries);
  for (const ir::Function &function : module.functions)
    if (!function.exported)
      unit.functions += describeProgram(unit, module, entrySymbol(module, function, options));
  return {preamble + unit.definitions + unit.functions, std::move(unit.dataFiles)};
}

} // namespace dslc::backend
