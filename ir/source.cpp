#include "ir/source.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

namespace dslc {

SourceFile::SourceFile(std::string name, std::string text)
    : fileName(std::move(name)), contents(std::move(text)), lineStarts{0} {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  if (contents.starts_with(byteOrderMark))
    contents.erase(0, byteOrderMark.size());
  for (size_t at = 0; (at = contents.find('\r', at)) != std::string::npos; ++at)
    if (contents[at + 1] != '\n')
      contents[at] = '\n';
  for (size_t at = 0; (at = contents.find('\n', at)) != std::string::npos;)
    lineStarts.push_back(++at);
  for (uint32_t at = 0; at < contents.size(); ++at)
    if ((contents[at] & 0xC0) == 0x80)
      continuationBytes.push_back(at);
}

LineColumn SourceFile::position(uint32_t offset) const {
  offset = std::min<size_t>(offset, contents.size());
  auto next = std::upper_bound(lineStarts.begin(), lineStarts.end(), offset);
  auto charactersUpTo = [&](uint32_t end) {
    auto after = std::lower_bound(continuationBytes.begin(), continuationBytes.end(), end);
    return end - (after - continuationBytes.begin());
  };
  auto before = charactersUpTo(offset) - charactersUpTo(next[-1]);
  return {unsigned(next - lineStarts.begin()), unsigned(before + 1)};
}

std::string_view SourceFile::line(unsigned number) const {
  std::string_view text = std::string_view(contents).substr(lineStarts[number - 1]);
  text = text.substr(0, text.find('\n'));
  if (text.ends_with('\r'))
    text.remove_suffix(1);
  return text;
}

std::string_view SourceRange::text() const {
  return file ? std::string_view(file->text()).substr(begin, end - begin) : std::string_view();
}

LineColumn SourceRange::position() const { return file ? file->position(begin) : LineColumn(); }

std::string SourceRange::describe() const {
  if (!file)
    return {};
  auto [line, column] = position();
  return file->name() + ":" + std::to_string(line) + ":" + std::to_string(column);
}

const SourceFile &SourceManager::add(std::string name, std::string text) {
  return files.emplace_back(std::move(name), std::move(text));
}

const SourceFile *SourceManager::read(const std::string &path, std::string &cause) {
  addDependency(path);
  std::unique_ptr<FILE, int (*)(FILE *)> stream(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!stream) {
    cause = std::strerror(errno);
    return nullptr;
  }
  // Read in pieces, since a pipe does not say its size.
  std::string text;
  char piece[1 << 16];
  while (size_t count = std::fread(piece, 1, sizeof piece, stream.get())) {
    text.append(piece, count);
    if (text.size() > maxFileBytes) {
      cause = "it is larger than the limit of " + std::to_string(maxFileBytes >> 20) + " MB";
      return nullptr;
    }
  }
  if (std::ferror(stream.get())) {
    cause = std::strerror(errno);
    return nullptr;
  }
  return &add(path, std::move(text));
}

SourceRange SourceManager::find(const std::string &name, unsigned line, unsigned column) const {
  for (const SourceFile &file : files) {
    if (file.name() != name || line == 0 || line > file.position(file.text().size()).line)
      continue;
    std::string_view text = file.line(line);
    auto begin = static_cast<uint32_t>(text.data() - file.text().data());
    for (uint32_t offset = begin; offset < begin + text.size(); ++offset)
      if (file.position(offset).column == column)
        return {&file, offset, offset + 1};
  }
  return {};
}

void SourceManager::addDependency(const std::string &path) {
  if (std::find(paths.begin(), paths.end(), path) == paths.end())
    paths.push_back(path);
}

} // namespace dslc
