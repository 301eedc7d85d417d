#include "backend/library/reserved_names.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::backend {
namespace {

using llvm::StringRef;

constexpr StringRef keywordsAndMacros = R"(
BUFSIZ EDOM EILSEQ EOF ERANGE I INFINITY MAXFLOAT NAN NULL alignas alignof and and_eq asm assert
auto bitand bitor bool break case catch char class co_await co_return co_yield compl complex
concept const const_cast consteval constexpr constinit continue decltype default delete do double
dynamic_cast else enum errno explicit export extern false float for friend goto i386 if imaginary
inline int linux long math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr
offsetof operator or or_eq private protected public register reinterpret_cast requires restrict
return short signed sizeof static static_assert static_cast stderr stdin stdout struct switch
template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unix
unsigned using virtual void volatile while xor xor_eq)";

constexpr StringRef macroStarts =
    "CHAR_ DBL_ EXIT_ FILENAME_ FLT_ FOPEN_ FP_ HUGE_ INT_ INT8_ INT16_ INT32_ INT64_ INTMAX_ "
    "INTPTR_ LONG_ MATH_ MB_ PTRDIFF_ RAND_ SEEK_ SIZE_ TMP_ UINT_ UINT8_ UINT16_ UINT32_ UINT64_ "
    "UINTMAX_ UINTPTR_ WCHAR_";
constexpr StringRef mathConstants = "M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI "
                                    "M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2";

/// Each also exists with an f or an l after it.
constexpr StringRef mathFunctions = R"(
acos acosh asin asinh atan atan2 atanh cabs cacos carg casin catan cbrt ccos ceil cexp cimag clog
conj copysign cos cosh cpow cproj creal csin csqrt ctan drem erf erfc exp exp10 exp2 expm1 fabs
fdim finite floor fma fmax fmin fmod fpclassify frexp gamma hypot ilogb isfinite isgreater isinf
isless isnan isnormal isunordered j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb
lrint lround modf nan nearbyint nextafter nextdown nexttoward nextup pow remainder remquo rint
round roundeven scalb scalbln scalbn signbit significand sin sincos sinh sqrt tan tanh tgamma
trunc y0 y1 yn)";

/// Those of ISO C, and those of POSIX that its headers show or that the runtime calls.
constexpr StringRef otherFunctions = R"(
FILE abort abs access aligned_alloc alloca asctime atexit atof atoi atol atoll basename bcmp
bcopy bsearch bzero calloc chmod clearerr clock clock_gettime close ctime difftime div dlclose
dlerror dlopen dlsym drand48 dup exit fchmod fclose fcntl fdopen feof ferror fflush ffs fgetc
fgetpos fgets fileno fopen fopencookie fork fprintf fputc fputs fread free freelocale freopen
fscanf fseek fsetpos fstat fsync ftell ftruncate fwrite getc getchar getenv getline getpgrp
getpid gets gmtime iconv iconv_close iconv_open index ioctl isalnum isalpha isatty isblank
iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit kill labs ldiv llabs
lldiv localtime longjmp lseek lstat madvise main malloc mblen memchr memcmp memcpy memmem memmove
memset mkstemp mktime mmap munmap newlocale open perror posix_memalign pread printf putc putchar
puts pwrite qsort raise rand random read readlink realloc realpath remove rename rewind rindex
scanf sched_getaffinity sched_yield select setbuf setenv setjmp setlocale setvbuf sigdelset
sigfillset signal signgam sleep snprintf sprintf srand srandom sscanf stat std strcasecmp strcat
strchr strcmp strcoll strcpy strcspn strdup strerror strftime strlen strncat strncmp strncpy
strpbrk strrchr strsep strspn strstr strtod strtof strtok strtol strtold strtoll strtoul strtoull
sysconf system tcgetpgrp time tmpfile tmpnam tolower toupper uint ulong umask ungetc unlink
uselocale ushort vfprintf vprintf vsnprintf vsprintf write)";

llvm::SmallVector<StringRef, 0> wordsOf(StringRef text) {
  llvm::SmallVector<StringRef, 0> words;
  llvm::SplitString(text, words);
  return words;
}

bool isAmong(StringRef name, StringRef text) { return llvm::is_contained(wordsOf(text), name); }

} // namespace

bool isReservedEverywhere(StringRef name) {
  // A name that ends in an underscore is free, so adding one always helps.
  if (name.ends_with("_"))
    return false;
  bool isSizedType = name.ends_with("_t") &&
                     llvm::any_of(wordsOf("int uint size ptrdiff wchar char "
                                          "float double max_align"),
                                  [&](StringRef start) { return name.starts_with(start); });
  bool isLimit = name == name.upper() && llvm::any_of(wordsOf(macroStarts), [&](StringRef start) {
                   return name.starts_with(start);
                 });
  return isSizedType || isLimit || isAmong(name, keywordsAndMacros) || isAmong(name, mathConstants);
}

bool isCMathsName(StringRef name) {
  bool hasWidth = name.ends_with("f") || name.ends_with("l");
  return isAmong(name, mathFunctions) || (hasWidth && isAmong(name.drop_back(), mathFunctions));
}

bool isCLibraryName(StringRef name) {
  return isCMathsName(name) || isAmong(name, otherFunctions) ||
         (name.starts_with("pthread_") && !name.ends_with("_"));
}

} // namespace dslc::backend
