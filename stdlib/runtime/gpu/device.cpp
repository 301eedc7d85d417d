#include "stdlib/runtime/gpu/device.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace dslc::runtime::gpu {
namespace {

constexpr size_t mostSpares = 64;
constexpr cl_uint mostIds = 64;

double megabytes(int64_t bytes) { return double(bytes) / 1e6; }

/// Arrays that grow a little at each step can then share their buffers, which are slow to make.
int64_t withMargin(int64_t bytes) {
  auto step = int64_t(std::bit_floor(uint64_t(bytes)) / 8);
  return bytes <= DSL_GPU_SMALL_ARRAY_BYTES ? bytes : (bytes + step - 1) / step * step;
}

} // namespace

Device *Device::open(const char *choice, Text &error) {
  static Device *opened = nullptr;
  if (opened)
    return opened;
  auto *device = new (formats::reallocateOrStop(nullptr, sizeof(Device))) Device;
  if (device->choose(choice))
    return opened = device;
  error = std::move(device->error);
  device->~Device();
  std::free(device);
  return nullptr;
}

bool Device::list(Text &lines, Text &error) {
  Device device;
  List<cl_device_id> ids;
  bool hasAny = device.findAll(ids);
  error = std::move(device.error);
  for (size_t number = 0; number < ids.size(); ++number) {
    device.id = ids[number];
    lines.print("%zu: %s (%s, %.0f MB)\n", number, device.describe(CL_DEVICE_NAME).str(),
                device.property<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU ? "GPU"
                                                                                      : "not a GPU",
                megabytes(device.property<int64_t>(CL_DEVICE_GLOBAL_MEM_SIZE)));
  }
  return hasAny;
}

bool Device::findAll(List<cl_device_id> &ids) {
  cl_platform_id platforms[mostIds];
  cl_uint count = 0;
  if (!driver.clGetPlatformIDs || driver.clGetPlatformIDs(mostIds, platforms, &count) != CL_SUCCESS)
    count = 0;
  for (cl_platform_id platform : std::span(platforms, std::min(count, mostIds))) {
    cl_device_id own[mostIds];
    if (cl_uint found = 0;
        driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, mostIds, own, &found) == CL_SUCCESS)
      for (cl_device_id each : std::span(own, std::min(found, mostIds)))
        ids.add(each);
  }
  if (ids.empty())
    error.print("this program needs OpenCL, but %s; install the OpenCL driver of your GPU, or "
                "compile without --gpu",
                driver.clGetPlatformIDs ? "no driver offers a device"
                                        : "libOpenCL.so.1 is not installed");
  return !ids.empty();
}

bool Device::choose(const char *choice) {
  List<cl_device_id> ids;
  if (!findAll(ids))
    return false;
  bool isFree = !choice || !*choice;
  auto *chosen = std::ranges::find_if(ids, [&](const cl_device_id &each) {
    id = each;
    if (isFree)
      return (property<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
    char *end = nullptr;
    long number = std::strtol(choice, &end, 10);
    return *end ? strcasestr(describe(CL_DEVICE_NAME).str(), choice) != nullptr
                : number == &each - ids.begin();
  });
  if (chosen == ids.end() && !isFree) {
    Text lines;
    list(lines, error);
    error.print("there is no OpenCL device '%s'; these are the devices:\n%.*s", choice,
                int(lines.size()) - 1, lines.str());
    return false;
  }
  id = chosen == ids.end() ? ids[0] : *chosen;
  cl_int status = CL_SUCCESS;
  context = driver.clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status);
  if (status == CL_SUCCESS)
    queue = driver.clCreateCommandQueue(context, id, 0, &status);
  computeUnits = std::max<cl_uint>(property<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1);
  memoryBytes = property<int64_t>(CL_DEVICE_GLOBAL_MEM_SIZE);
  int32_t none = INT32_MAX;
  return succeeded(status, "start") && allocate(faultStatus, sizeof none) &&
         write(faultStatus, 0, &none, sizeof none);
}

Text Device::describe(cl_device_info what) const {
  size_t size = 0;
  List<char> bytes;
  driver.clGetDeviceInfo(id, what, 0, nullptr, &size);
  bytes.resize(size + 1);
  driver.clGetDeviceInfo(id, what, size, bytes.data(), nullptr);
  return Text(bytes.data());
}

bool Device::succeeded(cl_int status, const char *action) {
  if (status == CL_SUCCESS)
    return true;
  error.print("the device '%s' failed to %s, with OpenCL's error %d",
              describe(CL_DEVICE_NAME).str(), action, status);
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
      status == CL_OUT_OF_HOST_MEMORY)
    error.print("; it may lack memory, with %.0f MB in use: use less data, pick another device, or "
                "compile without --gpu",
                megabytes(heldBytes));
  return false;
}

void Device::dropSpares(size_t kept) {
  size_t dropped = spares.size() - std::min(kept, spares.size());
  for (const Buffer &spare : std::span(spares.data(), dropped)) {
    driver.clReleaseMemObject(spare.memory);
    heldBytes -= spare.bytes;
  }
  std::copy(spares.begin() + dropped, spares.end(), spares.begin());
  spares.resize(spares.size() - dropped);
}

bool Device::allocate(Buffer &buffer, int64_t bytes) {
  release(buffer);
  bytes = std::max<int64_t>(bytes, 8);
  auto serves = [&](const Buffer &spare) {
    return bytes <= spare.bytes && spare.bytes <= withMargin(bytes);
  };
  if (Buffer *spare = std::ranges::find_if(spares, serves); spare != spares.end()) {
    buffer = *spare;
    std::copy(spare + 1, spares.end(), spare);
    spares.resize(spares.size() - 1);
    return true;
  }
  // A driver may find out only at a later launch that it has no room.
  int64_t whole = memoryBytes, largest = property<int64_t>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  if (bytes > whole / 2 - heldBytes)
    dropSpares(0);
  if (bytes > largest || bytes > whole - heldBytes) {
    error.print("the device '%s' has too little memory: an array needs %.0f MB beside the %.0f in "
                "use, and it has %.0f, or "
                "%.0f for one array; use less data, pick another device, or compile without --gpu",
                describe(CL_DEVICE_NAME).str(), megabytes(bytes), megabytes(heldBytes),
                megabytes(whole), megabytes(largest));
    return false;
  }
  if (withMargin(bytes) <= std::min(largest, whole / 2 - heldBytes))
    bytes = withMargin(bytes);
  cl_int status = CL_SUCCESS;
  cl_mem memory = driver.clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, &status);
  if (!succeeded(status, "make an array"))
    return false;
  buffer = {memory, bytes};
  heldBytes += bytes;
  return true;
}

void Device::release(Buffer &buffer) {
  if (!buffer.memory)
    return;
  spares.add(std::exchange(buffer, {}));
  dropSpares(mostSpares);
}

bool Device::read(const Buffer &from, int64_t offset, void *to, int64_t bytes) {
  return bytes == 0 || succeeded(driver.clEnqueueReadBuffer(queue, from.memory, CL_TRUE, offset,
                                                            bytes, to, 0, nullptr, nullptr),
                                 "finish its work");
}

bool Device::write(const Buffer &to, int64_t offset, const void *from, int64_t bytes) {
  return bytes == 0 || succeeded(driver.clEnqueueWriteBuffer(queue, to.memory, CL_TRUE, offset,
                                                             bytes, from, 0, nullptr, nullptr),
                                 "take an array");
}

} // namespace dslc::runtime::gpu
