#include "compiler/rereadable.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <sys/mman.h>
#include <unistd.h>

namespace dslc {

std::optional<std::string> rereadable(Compilation &compilation, const std::string &path) {
  namespace fs = llvm::sys::fs;
  if (path != "-" && fs::get_file_type(path) != fs::file_type::fifo_file)
    return path;
  auto contents = llvm::MemoryBuffer::getFileOrSTDIN(path);
  std::error_code error = contents.getError();
  int copy = memfd_create("pipe", 0); // stays open across an exec;
  if (!error) {
    llvm::raw_fd_ostream out(copy, /*shouldClose=*/false, /*unbuffered=*/true);
    error = copy < 0 ? llvm::errnoAsErrorCode() : (out << (*contents)->getBuffer(), out.error());
    out.clear_error();
  }
  if (!error)
    return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(copy);
  compilation.fail("cannot read '" + path + "': " + error.message());
  return std::nullopt;
}

} // namespace dslc
