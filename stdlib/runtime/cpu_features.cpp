#include "stdlib/runtime/cpu_features.h"

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string_view>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

namespace dslc::runtime {
namespace {

#if defined(__x86_64__)

/// The words in which the CPU reports. It is asked once, as that is slow in a virtual machine.
enum Word { Basic, Extended, Leaf7B, Leaf7C, Leaf7D, Leaf7Sub1, WordCount };
/// The registers that the operating system must save, as bits of XCR0.
constexpr unsigned ymm = 0x6, zmm = 0xe6;

struct Feature {
  char name[16]; // as LLVM spells it
  Word word;
  int bit;
  unsigned registers = 0;
};

constexpr Feature knownFeatures[] = {
    {"sse3", Basic, 0},
    {"ssse3", Basic, 9},
    {"fma", Basic, 12, ymm},
    {"sse4.1", Basic, 19},
    {"sse4.2", Basic, 20},
    {"movbe", Basic, 22},
    {"popcnt", Basic, 23},
    {"avx", Basic, 28, ymm},
    {"f16c", Basic, 29, ymm},
    {"lzcnt", Extended, 5},
    {"sse4a", Extended, 6},
    {"xop", Extended, 11, ymm},
    {"fma4", Extended, 16, ymm},
    {"tbm", Extended, 21},
    {"bmi", Leaf7B, 3},
    {"avx2", Leaf7B, 5, ymm},
    {"bmi2", Leaf7B, 8},
    {"avx512f", Leaf7B, 16, zmm},
    {"avx512dq", Leaf7B, 17, zmm},
    {"avx512ifma", Leaf7B, 21, zmm},
    {"avx512cd", Leaf7B, 28, zmm},
    {"avx512bw", Leaf7B, 30, zmm},
    {"avx512vl", Leaf7B, 31, zmm},
    {"avx512vbmi", Leaf7C, 1, zmm},
    {"avx512vbmi2", Leaf7C, 6, zmm},
    {"gfni", Leaf7C, 8},
    {"avx512vnni", Leaf7C, 11, zmm},
    {"avx512bitalg", Leaf7C, 12, zmm},
    {"avx512vpopcntdq", Leaf7C, 14, zmm},
    {"avx512fp16", Leaf7D, 23, zmm},
    {"avxvnni", Leaf7Sub1, 4, ymm},
    {"avx512bf16", Leaf7Sub1, 5, zmm},
};

class Cpu {
public:
  Cpu() {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid(1, &a, &b, &words[Basic], &d);
    __get_cpuid(0x80000001, &a, &b, &words[Extended], &d);
    if (__get_cpuid_count(7, 0, &a, &words[Leaf7B], &words[Leaf7C], &words[Leaf7D]) && a >= 1)
      __get_cpuid_count(7, 1, &words[Leaf7Sub1], &b, &c, &d);
    if (words[Basic] & bit_OSXSAVE)
      asm("xgetbv" : "=a"(savedRegisters), "=d"(d) : "c"(0));
  }

  bool lacks(std::string_view name) const {
    for (const Feature &feature : knownFeatures)
      if (name == feature.name)
        return !(words[feature.word] >> feature.bit & 1) || (feature.registers & ~savedRegisters);
    return false;
  }

private:
  unsigned words[WordCount] = {};
  unsigned savedRegisters = 0;
};

#elif defined(__aarch64__)

struct Cpu {
  bool lacks(std::string_view name) const {
    auto absent = [](unsigned long word, unsigned long bit) { return !(getauxval(word) & bit); };
    return (name == "sve" && absent(AT_HWCAP, HWCAP_SVE)) ||
           (name == "sve2" && absent(AT_HWCAP2, HWCAP2_SVE2)) ||
           (name == "dotprod" && absent(AT_HWCAP, HWCAP_ASIMDDP)) ||
           (name == "fullfp16" && absent(AT_HWCAP, HWCAP_ASIMDHP));
  }
};

#else

struct Cpu {
  bool lacks(std::string_view) const { return false; }
};

#endif

} // namespace

bool checkCpuFeatures(const char *features, std::span<char> message) {
  if (!*features)
    return true;
  Cpu cpu;
  while (*features) {
    size_t length = std::strcspn(features, ",");
    if (cpu.lacks({features, length})) {
      std::snprintf(message.data(), message.size(),
                    "this code needs the %.*s instructions, which this CPU lacks; compile it "
                    "again on this machine, or for an older CPU with --cpu",
                    int(length), features);
      return false;
    }
    features += length + (features[length] == ',');
  }
  return true;
}

} // namespace dslc::runtime
