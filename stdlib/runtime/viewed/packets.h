// The commands and events of viewed.h.
#pragma once

#include "stdlib/runtime/viewed/viewed.h"

namespace dslc::runtime {

struct Command {
  /// False if the socket has closed.
  bool receive(int socket);
  bool is(std::string_view name, size_t leastWords) const {
    return words.size() >= leastWords && name == words[0];
  }

  List<char> bytes;
  List<const char *> words;
};

/// JSON text. Commas are put where they belong.
class Json {
public:
  Json &open(const char *key, char bracket);
  Json &close(char bracket);
  /// The key is null within an array.
  Json &string(const char *key, std::string_view value);
  Json &number(const char *key, double value);
  Json &shape(const char *key, const formats::Shape &value);

  Text text;

private:
  void start(const char *key);
};

class Event : public Json {
public:
  Event(const char *name, const char *serial);
  /// Adds the port to the open array, and copies its leaves to the memory file. With `keeps`, the
  /// leaves then point there. False if memory runs out.
  bool addPort(Port &port, bool keeps);
  void send();

private:
  int memory = -1;
  size_t bytes = 0;
};

} // namespace dslc::runtime
