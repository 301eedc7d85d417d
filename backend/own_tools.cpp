#include "backend/own_tools.h"

#include <lld/Common/Driver.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <libtcc.h>
#include <link.h>

LLD_HAS_DRIVER(elf)

namespace dslc::backend {
namespace {

/// What the wrappers use of the standard headers, on a 64-bit Linux.
constexpr const char *standardHeaders = R"(
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, ptrdiff_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t, size_t, uintptr_t;
#define bool _Bool
#define true 1
#define false 0
#define NULL ((void *)0)
#define NAN (0.0f / 0.0f)
#define INT32_MAX 2147483647
#define PTRDIFF_MAX 9223372036854775807L
#define SIZE_MAX 18446744073709551615UL
void *malloc(size_t);
void free(void *);
void *memcpy(void *, const void *, size_t);
size_t strlen(const char *);
/* The compiler calls this to convert a size. */
static double __floatundidf(uint64_t n) { return 2.0 * (int64_t)(n >> 1) + (int64_t)(n & 1); }
)";

/// Where the loader finds a library for this process, and so for the program.
std::string pathOfLibrary(const char *name) {
  link_map *map = nullptr;
  void *handle = dlopen(name, RTLD_LAZY);
  return handle && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&map)) == 0 ? map->l_name
                                                                                   : name;
}

} // namespace

llvm::Error linkWithLld(Linked kind, llvm::ArrayRef<std::string> inputs,
                        llvm::ArrayRef<std::string> symbols, const std::string &startFolder,
                        const std::string &output) {
  auto start = [&](const char *name) { return startFolder + "/" + name; };
  std::string loader = pathOfLibrary(LD_SO);
  std::vector<std::string> words{
      "ld.lld",     "--threads=1", "--gc-sections", "--eh-frame-hdr", "--hash-style=gnu",
      "--build-id", "-o",          output};
  if (kind == Linked::SharedLibrary) {
    std::string script = output + ".map";
    if (llvm::Error error = writeVersionScript(symbols, script))
      return error;
    words.insert(words.end(), {"-shared", "-zdefs", "-Bsymbolic", "--version-script=" + script});
  } else {
    words.insert(words.end(), {"-pie", "--dynamic-linker=" + loader, start("Scrt1.o")});
  }
  words.insert(words.end(), {start("crti.o"), start("crtbeginS.o")});
  llvm::append_range(words, inputs);
  words.insert(words.end(),
               {start("libgcc.a"), "--as-needed", pathOfLibrary(LIBM_SO), pathOfLibrary(LIBC_SO),
                start("libc_nonshared.a"), loader, start("crtendS.o"), start("crtn.o")});
#ifdef LIBMVEC_SO
  words.push_back(pathOfLibrary(LIBMVEC_SO));
#endif
  std::vector<const char *> arguments;
  arguments.reserve(words.size());
  for (const std::string &word : words)
    arguments.push_back(word.c_str());
  if (lld::lldMain(arguments, llvm::errs(), llvm::errs(), {{lld::Gnu, &lld::elf::link}}).retCode !=
      0)
    return llvm::createStringError("the program cannot be linked");
  return llvm::Error::success();
}

llvm::Error compileWithTcc(llvm::StringRef wrappers, const std::string &object) {
  std::string source = standardHeaders, messages;
  for (llvm::StringRef line : llvm::split(wrappers, '\n'))
    source += (line.starts_with("#include <") ? "" : line.str()) + "\n";
  std::unique_ptr<TCCState, void (*)(TCCState *)> state(tcc_new(), tcc_delete);
  tcc_set_error_func(state.get(), &messages, [](void *all, const char *message) {
    static_cast<std::string *>(all)->append(message);
  });
  tcc_set_options(state.get(), "-nostdinc -nostdlib -w");
  if (tcc_set_output_type(state.get(), TCC_OUTPUT_OBJ) != 0 ||
      tcc_compile_string(state.get(), source.c_str()) != 0 ||
      tcc_output_file(state.get(), object.c_str()) != 0)
    return llvm::createStringError("cannot compile the library's interface: " + messages);
  return llvm::Error::success();
}

} // namespace dslc::backend
