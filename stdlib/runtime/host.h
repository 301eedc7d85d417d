// What stands on the other side of a program's ports: the command line, or a library's caller.
#pragma once

#include "stdlib/runtime/context.h"
#include "stdlib/runtime/formats/formats.h"

namespace dslc::runtime {

using formats::List;
using formats::Text;

struct Port {
  const dsl_port *declared = nullptr;
  formats::Type type;
  /// An input's value, or the leaves of the output that is being published.
  formats::Value value;
  bool given = false;

  bool isInput() const { return declared->role == DSL_PORT_INPUT; }
  bool isFixed() const { return declared->role == DSL_PORT_FIXED; }
  bool isOfStrands() const { return declared->role == DSL_PORT_STRAND_OUTPUT; }
  bool isOutput() const { return declared->role == DSL_PORT_OUTPUT || isOfStrands(); }
  bool isRequired() const { return isInput() && !*declared->default_text && !*declared->file; }
};

struct StrandCounts {
  int32_t steps = 0, active = 0, stable = 0;
};

/// Its virtual functions have bodies because a pure one would need the C++ library.
class Host {
public:
  explicit Host(const dsl_program &program);

  /// Parses the ports' types. False, with the message in `files.error`, if one is beyond us.
  [[nodiscard]] bool preparePorts();
  /// Null if no port in that role has the name.
  Port *findPort(std::string_view name, bool (Port::*hasRole)() const) const;
  size_t numberOf(const Port &port) const { return &port - ports.begin(); }
  /// Reads the file that the program names for a port, unless the port has a value.
  [[nodiscard]] bool readDefaultFile(Port &port);

  /// The fault of a run that ends with these strands and so has nothing to give; null if it has.
  const char *whyNoOutput(StrandCounts counts) const;

  /// Hears that files were read, and takes their names and warnings out of `files` if it shows
  /// them.
  virtual void noteFiles() { files.opened.clear(); }
  /// Takes a published output. False after a fault, whose message is in the context.
  virtual bool publish(dsl_context &, Port &) { return true; }
  /// As dsl_next_request.
  virtual int32_t nextRequest(dsl_context &, StrandCounts) { return DSL_REQUEST_FINISH; }

  const dsl_program &program;
  List<Port> ports;
  formats::Shape grid;
  formats::Files files;

protected:
  ~Host() = default;
};

} // namespace dslc::runtime
