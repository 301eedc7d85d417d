#include "stdlib/runtime/viewed/packets.h"

#include "stdlib/runtime/formats/convert.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

namespace dslc::runtime {
namespace {

using formats::Scalar;

/// What all but a few outliers stay below, of an even sample of the numbers above the least.
double brightOf(const formats::Leaf &leaf, double least, double greatest) {
  constexpr int64_t mostSamples = 50000, outlierOneIn = 200;
  int64_t count = leaf.shape.count(), step = count / mostSamples * 2 + 1;
  List<double> numbers;
  for (int64_t at = 0; at < count; at += step) {
    double number = 0;
    convert(leaf.scalar, static_cast<const char *>(leaf.data) + at * sizeOf(leaf.scalar),
            Scalar::Float64, &number, 1);
    if (least < number && number <= greatest)
      numbers.add(number);
  }
  if (numbers.size() < outlierOneIn)
    return greatest;
  double *bright = numbers.end() - numbers.size() / outlierOneIn;
  std::nth_element(numbers.begin(), bright, numbers.end());
  return *bright;
}

/// The range of the finite numbers, and how often one other than 0 repeats, as labels do.
void addSurvey(Json &json, const formats::Leaf &leaf) {
  // Each place of a piece has its own extremes, so that no comparison waits for another.
  constexpr int places = 512;
  double piece[places], lows[places], highs[places], previous = 0;
  std::ranges::fill(lows, INFINITY);
  std::ranges::fill(highs, -INFINITY);
  int64_t count = leaf.shape.count(), filled = 0, repeats = 0;
  for (int64_t first = 0; first < count; first += std::ssize(piece)) {
    size_t length = std::min(count - first, std::ssize(piece));
    convert(leaf.scalar, static_cast<const char *>(leaf.data) + first * sizeOf(leaf.scalar),
            Scalar::Float64, piece, length);
    for (size_t at = 0; at < length; ++at) {
      double finite = piece[at] * 0 + piece[at]; // or NaN
      lows[at] = finite < lows[at] ? finite : lows[at];
      highs[at] = finite > highs[at] ? finite : highs[at];
    }
    for (double number : std::span(piece, isFloating(leaf.scalar) ? 0 : length)) {
      filled += number != 0;
      repeats += number != 0 && number == previous;
      previous = number;
    }
  }
  double least = std::ranges::min(lows), greatest = std::ranges::max(highs);
  json.number("least", least).number("greatest", greatest);
  json.number("bright", brightOf(leaf, least, greatest));
  json.number("flatness", double(repeats) / double(std::max<int64_t>(filled, 1)));
}

Text stringsOf(const formats::Leaf &leaf) {
  Json json;
  json.open(nullptr, '[');
  for (const dsl_string *each :
       std::span(static_cast<const dsl_string *const *>(leaf.data), leaf.shape.count()))
    json.string(nullptr, {each->bytes, size_t(each->length)});
  return std::move(json.close(']').text);
}

} // namespace

bool Command::receive(int socket) {
  bytes.resize(mostPacketBytes + 1);
  ssize_t count = recv(socket, bytes.data(), mostPacketBytes, 0);
  bytes.resize(std::max<ssize_t>(count, 0));
  words.clear();
  for (const char *at = bytes.begin(); at < bytes.end() && !bytes.back(); at += std::strlen(at) + 1)
    words.add(at);
  return count > 0;
}

void Json::start(const char *key) {
  if (!text.empty() && !std::strchr("[{", text.view().back()))
    text.append(',');
  if (key)
    text.print("\"%s\":", key);
}

Json &Json::open(const char *key, char bracket) {
  start(key);
  text.append(bracket);
  return *this;
}

Json &Json::close(char bracket) {
  text.append(bracket);
  return *this;
}

Json &Json::string(const char *key, std::string_view value) {
  open(key, '"');
  for (char byte : value)
    if (byte == '"' || byte == '\\' || uint8_t(byte) < ' ')
      text.print("\\u%04x", byte);
    else
      text.append(byte);
  return close('"');
}

Json &Json::number(const char *key, double value) {
  start(key);
  text.print("%.17g", std::isfinite(value) ? value : 0);
  return *this;
}

Json &Json::shape(const char *key, const formats::Shape &value) {
  open(key, '[');
  for (int axis = 0; axis < value.rank; ++axis)
    number(nullptr, double(value[axis]));
  return close(']');
}

Event::Event(const char *name, const char *serial) {
  open(nullptr, '{').string("event", name).string("serial", serial);
}

bool Event::addPort(Port &port, bool keeps) {
  if (memory < 0)
    memory = memfd_create("leaves", MFD_CLOEXEC);
  open(nullptr, '{').string("name", port.declared->name).string("type", port.declared->type);
  string("help", port.declared->help).number("ofStrands", port.isOfStrands());
  open("leaves", '[');
  size_t lengths = port.value.leaves.size() - port.type.leaves.size();
  for (formats::Leaf &leaf : port.value.leaves) {
    size_t number = &leaf - port.value.leaves.begin();
    open(nullptr, '{').string("scalar", nameOf(leaf.scalar)).shape("shape", leaf.shape);
    const char *roles[] = {"plain", "samples", "origin", "directions"};
    const formats::LeafType *type =
        number < lengths ? nullptr : &port.type.leaves[number - lengths];
    string("role", type ? roles[type->role] : "lengths");
    string("member", type ? type->member.view() : "");

    bool isText = leaf.scalar == Scalar::String;
    Text strings = isText ? stringsOf(leaf) : Text();
    size_t own = leaf.shape.count() * sizeOf(leaf.scalar), size = isText ? strings.size() : own;
    const char *from = isText ? strings.str() : static_cast<const char *>(leaf.data);
    if (!isText)
      addSurvey(*this, leaf);
    Json::number("start", double(bytes)).number("bytes", double(size)).close('}');
    for (size_t done = 0; done < size;) {
      ssize_t count = pwrite(memory, from + done, size - done, off_t(bytes + done));
      if (count <= 0)
        return false;
      done += count;
    }
    if (keeps && own > 0) {
      void *kept = isText ? mmap(nullptr, own, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                          : mmap(nullptr, own, PROT_READ, MAP_SHARED, memory, off_t(bytes));
      if (kept == MAP_FAILED)
        return false;
      leaf.data = isText ? std::memcpy(kept, leaf.data, own) : kept;
    }
    size_t page = getpagesize();
    bytes += (size + page - 1) / page * page;
  }
  close(']').close('}');
  return true;
}

void Event::send() {
  close('}');
  if (text.size() > mostPacketBytes) {
    text = Text(R"({"event":"failed","message":"error: there is too much to show"})");
  }
  iovec piece{const_cast<char *>(text.str()), text.size()};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &piece, .msg_iovlen = 1};
  if (memory >= 0) {
    message.msg_control = control;
    message.msg_controllen = sizeof control;
    cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &memory, sizeof memory);
  }
  sendmsg(STDIN_FILENO, &message, MSG_NOSIGNAL);
  if (memory >= 0)
    ::close(memory);
}

} // namespace dslc::runtime
