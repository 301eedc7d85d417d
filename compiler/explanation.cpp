#include "compiler/explanation.h"

#include <llvm/Support/LineIterator.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

namespace dslc {

namespace {

/// Empty if the file is not a source on disk, as a model is not.
std::string sourceLine(const std::string &file, int line) {
  auto text = llvm::MemoryBuffer::getFile(file);
  if (!text || llvm::StringRef(file).ends_with(".onnx"))
    return "";
  llvm::line_iterator at(**text, false);
  while (!at.is_at_end() && at.line_number() < line)
    ++at;
  return at.is_at_end() ? "" : at->trim().str();
}

} // namespace

void Explanation::add(const ir::Location &place, const std::string &remark) {
  const ir::Location *own = &place;
  while (own->caller && own->caller->file && (!own->file || own->file != place.outermost().file))
    own = own->caller;
  auto &list = remarks_[{own->file ? *own->file : "", own->line}];
  auto same = llvm::find_if(list, [&](const auto &entry) { return entry.first == remark; });
  ++(same == list.end() ? list.emplace_back(remark, 0) : *same).second;
}

void Explanation::print(llvm::raw_ostream &out) const {
  if (remarks_.empty())
    out << "No line of this program has lanes, tiles, threads or copies to explain.\n";
  for (const auto &[place, list] : remarks_) {
    out << place.first << ':' << place.second << ": " << sourceLine(place.first, place.second)
        << '\n';
    for (const auto &[remark, count] : list)
      out << "    " << remark << (count > 1 ? " (" + std::to_string(count) + " times)" : "")
          << '\n';
  }
}

} // namespace dslc
