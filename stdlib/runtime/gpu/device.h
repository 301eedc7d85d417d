// The OpenCL device of this process. Only a program that was built with --gpu links it.
#pragma once

#include "stdlib/runtime/abi.h"
#include "stdlib/runtime/formats/codec_library.h"
#include "stdlib/runtime/mutex.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace dslc::runtime::gpu {

using formats::List;
using formats::Text;

struct Driver : formats::CodecLibrary {
  Driver() : CodecLibrary({"libOpenCL.so.1"}) {}

  DSLC_CODEC_FUNCTION(clGetPlatformIDs);
  DSLC_CODEC_FUNCTION(clGetDeviceIDs);
  DSLC_CODEC_FUNCTION(clGetDeviceInfo);
  DSLC_CODEC_FUNCTION(clCreateContext);
  DSLC_CODEC_FUNCTION(clCreateCommandQueue);
  DSLC_CODEC_FUNCTION(clCreateBuffer);
  DSLC_CODEC_FUNCTION(clReleaseMemObject);
  DSLC_CODEC_FUNCTION(clEnqueueReadBuffer);
  DSLC_CODEC_FUNCTION(clEnqueueWriteBuffer);
  DSLC_CODEC_FUNCTION(clEnqueueCopyBuffer);
  DSLC_CODEC_FUNCTION(clCreateProgramWithSource);
  DSLC_CODEC_FUNCTION(clCreateProgramWithBinary);
  DSLC_CODEC_FUNCTION(clBuildProgram);
  DSLC_CODEC_FUNCTION(clGetProgramInfo);
  DSLC_CODEC_FUNCTION(clGetProgramBuildInfo);
  DSLC_CODEC_FUNCTION(clReleaseProgram);
  DSLC_CODEC_FUNCTION(clCreateKernel);
  DSLC_CODEC_FUNCTION(clSetKernelArg);
  DSLC_CODEC_FUNCTION(clEnqueueNDRangeKernel);
  DSLC_CODEC_FUNCTION(clFinish);
};

struct Buffer {
  cl_mem memory = nullptr;
  int64_t bytes = 0;
};

struct Kernel {
  const char *source = nullptr;
  cl_kernel handle = nullptr;
  // What its timed launches say, in the operations that the compiler counts. 0 before the first.
  double secondsForWork = 0, workAtOnce = 0;
};

/// Whoever calls it holds `mutex`. A function that gives false or null leaves a message in `error`.
class Device {
public:
  static inline Mutex mutex;

  /// `choice` is a number, or a part of a name; null or empty for the first GPU. Only the first
  /// call that succeeds chooses.
  static Device *open(const char *choice, Text &error);
  static bool list(Text &lines, Text &error);

  bool succeeded(cl_int status, const char *action);
  Text describe(cl_device_info what) const;

  /// The buffer that it had is kept for a later request of about its size.
  bool allocate(Buffer &buffer, int64_t bytes);
  void release(Buffer &buffer);
  bool read(const Buffer &from, int64_t offset, void *to, int64_t bytes);
  bool write(const Buffer &to, int64_t offset, const void *from, int64_t bytes);

  // programs.cpp
  Kernel *kernelFor(const char *source);

  struct Constant {
    const void *address;
    Buffer buffer;
  };

  Driver driver;
  cl_command_queue queue = nullptr;
  List<Constant> constants; ///< which stay from call to call
  Buffer faultStatus;       ///< the lowest item that failed, or INT32_MAX
  int64_t computeUnits = 1, memoryBytes = 0;
  Text error;

private:
  template <typename T> T property(cl_device_info what) const {
    T value = 0;
    driver.clGetDeviceInfo(id, what, sizeof value, &value, nullptr);
    return value;
  }
  bool findAll(List<cl_device_id> &ids);
  bool choose(const char *choice);
  void dropSpares(size_t kept);

  bool canRun(const char *source);
  cl_program build(const char *source);
  cl_program readCached(const char *path, std::string_view key, const char *options);
  void writeCached(const char *path, std::string_view key, cl_program program);

  cl_device_id id = nullptr;
  cl_context context = nullptr;
  List<Buffer> spares; ///< oldest first
  int64_t heldBytes = 0;
  List<Kernel> kernels;
};

} // namespace dslc::runtime::gpu
