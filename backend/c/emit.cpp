#include "backend/c/emit.h"

#include "backend/c/unit.h"
#include "backend/library/c_text.h"
#include "ir/analysis.h"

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

} // namespace

CSource emitC(const ir::Module &module, const Options &options, bool staticEntries,
              const std::string &dataPath) {
  c::Unit unit(options, dataPath);
  for (const ir::Function &function :
       llvm::concat<const ir::Function>(module.kernels, module.functions))
    ir::walk(*function.body, [&](const ir::Op &op) {
      if (op.opcode == ir::Opcode::Call && op.has(ir::Extern))
        unit.externs.insert(op.attributes.text);
    });
  for (const ir::Function &kernel : module.kernels)
    c::emitKernel(unit, kernel);
  for (const ir::Function &function : module.functions) {
    std::string symbol = entrySymbol(module, function, options);
    c::emitEntry(unit, function, symbol, staticEntries);
    if (!function.exported)
      unit.functions += describeProgram(unit, module, symbol);
  }
  return {preamble + unit.definitions + unit.functions, std::move(unit.dataFiles)};
}

} // namespace dslc::backend
