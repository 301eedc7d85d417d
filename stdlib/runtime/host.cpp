#include "stdlib/runtime/host.h"

#include <algorithm>

namespace dslc::runtime {
namespace {

Port &portOf(dsl_context *context, int32_t port) { return context->run.host->ports[port]; }

formats::Leaf &outputLeaf(dsl_context *context, int32_t port, int32_t leaf) {
  List<formats::Leaf> &leaves = portOf(context, port).value.leaves;
  leaves.resize(std::max<size_t>(leaves.size(), leaf + 1));
  return leaves[leaf];
}

void setExtent(formats::Shape &shape, int32_t axis, int32_t extent) {
  if (axis >= formats::maxRank)
    return;
  shape.extents[axis] = extent;
  shape.rank = std::max(shape.rank, axis + 1);
}

void setOutputScalars(Port &port) {
  formats::Leaf *leaf = port.value.leaves.begin();
  if (port.isOfStrands() && port.type.isDynamicSequence())
    leaf++->scalar = formats::Scalar::Int32; // the lengths
  for (const formats::LeafType &type : port.type.leaves)
    if (leaf != port.value.leaves.end())
      leaf++->scalar = type.scalar;
}

} // namespace

Host::Host(const dsl_program &program) : program(program) {
  std::snprintf(files.space, sizeof files.space, "%s", program.space);
  files.readsAsDiderot = program.full_dialect == 0;
  files.images = formats::parseKnownImages(program.images);
}

bool Host::preparePorts() {
  for (const dsl_port &declared : std::span(program.ports, program.port_count)) {
    Port &port = ports.add();
    port.declared = &declared;
    if (!port.isFixed() && !port.type.parse(declared.type)) {
      files.error.print("'%s' has the type %s, which cannot be read or written", declared.name,
                        declared.type);
      return false;
    }
    port.type.setPort(declared.name, declared.grid_of, declared.copy_of);
  }
  return true;
}

Port *Host::findPort(std::string_view name, bool (Port::*hasRole)() const) const {
  for (Port &port : ports)
    if ((port.*hasRole)() && name == port.declared->name)
      return &port;
  return nullptr;
}

bool Host::readDefaultFile(Port &port) {
  if (port.given || port.isOutput() || port.isFixed() || !*port.declared->file)
    return true;
  formats::ReadOptions options = {.member = port.declared->member};
  return port.given = formats::readFile(files, port.type, port.declared->file, port.value, options);
}

const char *Host::whyNoOutput(StrandCounts counts) const {
  bool strandsHaveOutputs =
      std::any_of(ports.begin(), ports.end(), [](const Port &port) { return port.isOfStrands(); });
  if (program.strands == DSL_COLLECTION && strandsHaveOutputs && counts.stable == 0)
    return "error: no stable strands at termination, so no output";
  return nullptr;
}

} // namespace dslc::runtime

using namespace dslc::runtime;

bool dsl_input_given(dsl_context *context, int32_t port) { return portOf(context, port).given; }

const void *dsl_input_data(dsl_context *context, int32_t port, int32_t leaf) {
  const Port &input = portOf(context, port);
  return input.given ? input.value.leaves[leaf].data : nullptr;
}

int32_t dsl_input_extent(dsl_context *context, int32_t port, int32_t leaf, int32_t axis) {
  const Port &input = portOf(context, port);
  return input.given ? int32_t(input.value.leaves[leaf].shape[axis]) : 0;
}

bool dsl_read_file(dsl_context *context, int32_t port, const dsl_string *name) {
  Host &host = *context->run.host;
  Port &load = portOf(context, port);
  load.type.setPort(name->bytes); // so that the run knows each file as an image of its own
  load.given =
      readFile(host.files, load.type, name->bytes, load.value, {.member = load.declared->member});
  host.noteFiles();
  if (!load.given)
    context->addToFault(
        Text().print("%s: error: %s", load.declared->where, host.files.error.str()).view());
  return load.given;
}

void dsl_close_file(dsl_context *context, int32_t port) { portOf(context, port).value = {}; }

void dsl_output_data(dsl_context *context, int32_t port, int32_t leaf, const void *data) {
  outputLeaf(context, port, leaf).data = data;
}

void dsl_output_extent(dsl_context *context, int32_t port, int32_t leaf, int32_t axis,
                       int32_t extent) {
  setExtent(outputLeaf(context, port, leaf).shape, axis, extent);
}

bool dsl_output_done(dsl_context *context, int32_t port) {
  if (context->run.ranOutOfMemory)
    return false;
  Port &output = portOf(context, port);
  setOutputScalars(output);
  bool taken = context->run.host->publish(*context, output);
  output.value.leaves.clear();
  return taken;
}

void dsl_grid_extent(dsl_context *context, int32_t axis, int32_t extent) {
  setExtent(context->run.host->grid, axis, extent);
}

int32_t dsl_next_request(dsl_context *context, int32_t steps_done, int32_t active, int32_t stable) {
  return context->run.host->nextRequest(*context, {steps_done, active, stable});
}
