// Builds a kernel when it is first launched, and keeps its binary in the compiler's cache.
#include "stdlib/runtime/gpu/device.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <sys/stat.h>
#include <unistd.h>

namespace dslc::runtime::gpu {
namespace {

constexpr cl_device_info nvidiaGeneration = 0x4000; ///< CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV

uint64_t hashOf(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (char byte : bytes)
    hash = (hash ^ uint8_t(byte)) * 0x100000001b3;
  return hash;
}

/// Empty if there is no cache.
Text cachePathOf(std::string_view key) {
  auto variable = [](const char *name) {
    return secure_getenv(name) && *secure_getenv(name) ? secure_getenv(name) : nullptr;
  };
  Text path;
  if (const char *own = variable("DSLC_CACHE_DIR"))
    path.append(own);
  else if (const char *caches = variable("XDG_CACHE_HOME"))
    path.print("%s/dslc", caches);
  else if (const char *home = variable("HOME"))
    path.print("%s/.cache/dslc", home);
  else
    return path;
  mkdir(path.str(), S_IRWXU);
  path.print("/%016" PRIx64 ".dslc-kernel", hashOf(key));
  return path;
}

} // namespace

bool Device::canRun(const char *source) {
  const char *lacking = nullptr;
  if (std::strstr(source, "double") &&
      property<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG) == 0)
    lacking = "float64, which this program uses, if only for a long sum";
  else if (const char *atomics = "cl_khr_int64_base_atomics";
           std::strstr(source, atomics) &&
           !std::strstr(describe(CL_DEVICE_EXTENSIONS).str(), atomics))
    lacking = "atomic operations on 64 bits, which this program's scattered sums use";
  if (lacking)
    error.print("the device '%s' has no %s; pick another device, or compile without --gpu",
                describe(CL_DEVICE_NAME).str(), lacking);
  return !lacking;
}

/// A file holds its key, the hash of the binary, and the binary. Drivers do not test what they
/// load.
cl_program Device::readCached(const char *path, std::string_view key, const char *options) {
  FILE *file = std::fopen(path, "rb");
  if (!file)
    return nullptr;
  Text content;
  for (char piece[4096]; size_t count = std::fread(piece, 1, sizeof piece, file);)
    content.append({piece, count});
  std::fclose(file);
  uint64_t hash = 0;
  if (content.size() <= key.size() + sizeof hash || !content.view().starts_with(key))
    return nullptr;
  std::memcpy(&hash, content.str() + key.size(), sizeof hash);
  const char *binary = content.str() + key.size() + sizeof hash;
  size_t size = content.size() - key.size() - sizeof hash;
  if (hash != hashOf({binary, size}))
    return nullptr;
  const auto *bytes = reinterpret_cast<const unsigned char *>(binary);
  cl_program program =
      driver.clCreateProgramWithBinary(context, 1, &id, &size, &bytes, nullptr, nullptr);
  if (!program || driver.clBuildProgram(program, 1, &id, options, nullptr, nullptr) == CL_SUCCESS)
    return program;
  driver.clReleaseProgram(program);
  return nullptr;
}

void Device::writeCached(const char *path, std::string_view key, cl_program program) {
  size_t size = 0;
  List<char> binary;
  driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  binary.resize(size);
  char *bytes = binary.data();
  if (size == 0 || driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes,
                                           static_cast<void *>(&bytes), nullptr) != CL_SUCCESS)
    return;
  Text unfinished;
  FILE *file = std::fopen(unfinished.print("%s.%d", path, getpid()).str(), "wbx");
  if (!file)
    return;
  uint64_t hash = hashOf({bytes, size});
  std::fwrite(key.data(), 1, key.size(), file);
  std::fwrite(&hash, sizeof hash, 1, file);
  std::fwrite(bytes, 1, size, file);
  if ((std::ferror(file) | std::fclose(file)) || std::rename(unfinished.str(), path) != 0)
    std::remove(unfinished.str());
}

cl_program Device::build(const char *source) {
  Text flags("-w");
  if (property<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
      CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
    flags.append(" -cl-fp32-correctly-rounded-divide-sqrt");
  if (std::strstr(describe(CL_DEVICE_EXTENSIONS).str(), "cl_nv_device_attribute_query"))
    flags.print(" -DDSL_NVIDIA_GENERATION=%u", property<cl_uint>(nvidiaGeneration));
  const char *options = flags.str();
  Text key;
  key.print("%s\n%s\n%s\n%s\n", describe(CL_DEVICE_NAME).str(), describe(CL_DRIVER_VERSION).str(),
            options, source);
  Text path = cachePathOf(key.view());
  if (cl_program cached = path.empty() ? nullptr : readCached(path.str(), key.view(), options))
    return cached;

  cl_int status = CL_SUCCESS;
  cl_program program = driver.clCreateProgramWithSource(context, 1, &source, nullptr, &status);
  if (!succeeded(status, "take a kernel"))
    return nullptr;
  if (succeeded(driver.clBuildProgram(program, 1, &id, options, nullptr, nullptr),
                "build a kernel")) {
    if (!path.empty())
      writeCached(path.str(), key.view(), program);
    return program;
  }
  size_t size = 0;
  List<char> log;
  driver.clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  log.resize(size + 1);
  driver.clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  error.print(":\n%s", log.data());
  driver.clReleaseProgram(program);
  return nullptr;
}

Kernel *Device::kernelFor(const char *source) {
  if (Kernel *known = std::ranges::find(kernels, source, &Kernel::source); known != kernels.end())
    return known;
  cl_program program = canRun(source) ? build(source) : nullptr;
  if (!program)
    return nullptr;
  cl_int status = CL_SUCCESS;
  cl_kernel handle = driver.clCreateKernel(program, "run", &status);
  driver.clReleaseProgram(program);
  return succeeded(status, "load a kernel") ? &kernels.add({source, handle}) : nullptr;
}

} // namespace dslc::runtime::gpu
