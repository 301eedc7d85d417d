// A program as an object: it takes inputs from memory, and keeps copies of what it publishes.
#include "stdlib/runtime/library/library.h"
#include "stdlib/runtime/library/shared_state.h"
#include "stdlib/runtime/library/stepper.h"
#include "stdlib/runtime/library/values.h"

#include <new>

using namespace dslc;
using namespace dslc::runtime;

struct dsl_object final : Stepper {
  struct Output {
    formats::Value value;           ///< with no leaves if it is out of date
    List<List<const char *>> texts; ///< for each leaf, its strings as C spells them
  };

  explicit dsl_object(const dsl_program &program) : Stepper(program) {
    outputs.resize(program.port_count);
  }
  ~dsl_object() { stop(); }

  int failWithFiles() {
    Text cause = std::move(files.error);
    return reportFault("error: %s", cause.str());
  }

  void forgetOutputs() {
    for (Output &output : outputs)
      output = {};
  }

  void reset() {
    stop();
    forgetOutputs();
  }

  int replaceInput(Port &input, formats::Value value, bool isValid) {
    if (!isValid) {
      Text cause = std::move(files.error);
      return reportFault("error: the input '%s': %s", input.declared->name, cause.str());
    }
    reset();
    input.value = std::move(value);
    input.given = true;
    return 0;
  }

  int prepareToAdvance() {
    if (state() == State::Paused)
      forgetOutputs();
    if (state() != State::Unstarted)
      return 0;
    files.threads = allowedThreads();
    for (Port &port : ports) {
      if (port.isRequired() && !port.given)
        return reportFault("error: the input '%s' has no value", port.declared->name);
      if (!readDefaultFile(port))
        return failWithFiles();
    }
    files.opened.clear();
    return 0;
  }

  bool publish(dsl_context &context, Port &port) override {
    Output copy;
    for (const formats::Leaf &leaf : port.value.leaves) {
      if (!addCopy(copy.value, leaf)) {
        context.addToFault("error: out of memory");
        return false;
      }
      copy.texts.add(textsOf(copy.value.leaves.back()));
    }
    outputs[numberOf(port)] = std::move(copy);
    return true;
  }

  int fetch(const Port &port) {
    const Output &output = outputs[numberOf(port)];
    if (state() == State::Unstarted)
      return reportFault("error: the program has not run, so '%s' has no value",
                         port.declared->name);
    bool isMissing = output.value.leaves.empty();
    if ((isMissing || state() == State::Failed) && snapshot() != 0)
      return 1;
    if (output.value.leaves.empty())
      return reportFault("error: '%s' has no value until the program ends", port.declared->name);
    return 0;
  }

  List<Output> outputs;
  Text warnings, header;
};

dsl_object *dsl_object_create(const dsl_program *program) {
  if (!cpuCanRun(program->features))
    return nullptr;
  void *memory = std::aligned_alloc(alignof(dsl_object), sizeof(dsl_object));
  if (!memory) {
    reportFault("error: out of memory");
    return nullptr;
  }
  auto *object = new (memory) dsl_object(*program);
  if (object->preparePorts())
    return object;
  object->failWithFiles();
  dsl_object_destroy(object);
  return nullptr;
}

void dsl_object_destroy(dsl_object *object) {
  if (object)
    object->~dsl_object();
  std::free(static_cast<void *>(object));
}

int dsl_object_set(dsl_object *object, int32_t port, const void *const *leaves,
                   const size_t *extents, const char *space) {
  Port &input = object->ports[port];
  formats::Value value;
  bool isValid = takeFromCaller(object->files, input.type, {leaves, extents, space}, value);
  return object->replaceInput(input, std::move(value), isValid);
}

int dsl_object_read(dsl_object *object, const char *name, const char *text) {
  Port *input = name ? object->findPort(name, &Port::isInput) : nullptr;
  if (!input)
    return reportFault("error: the program has no input '%s'", name ? name : "");
  if (!text)
    return reportFault("error: the input '%s': its text is a null pointer", name);
  formats::Value value;
  object->files.threads = allowedThreads();
  bool isValid = formats::readWords(object->files, input->type, {&text, 1}, value);
  return object->replaceInput(*input, std::move(value), isValid);
}

int dsl_object_run(dsl_object *object) { return dsl_object_step(object, INT32_MAX); }

int dsl_object_step(dsl_object *object, int steps) {
  if (steps < 0)
    return reportFault("error: cannot run %d steps", steps);
  return object->prepareToAdvance() || object->step(steps);
}

int dsl_object_finish(dsl_object *object) { return object->prepareToAdvance() || object->finish(); }

void dsl_object_reset(dsl_object *object) { object->reset(); }

bool dsl_object_is_done(const dsl_object *object) {
  return object->state() == Stepper::State::Done || object->state() == Stepper::State::Failed;
}

int dsl_object_steps(const dsl_object *object) { return object->counts().steps; }
int dsl_object_active_strands(const dsl_object *object) { return object->counts().active; }
int dsl_object_stable_strands(const dsl_object *object) { return object->counts().stable; }

size_t dsl_object_grid_size(const dsl_object *object, int axis) {
  return axis >= 0 && axis < object->grid.rank ? object->grid[axis] : 0;
}

const char *dsl_object_space(const dsl_object *object) { return object->files.space; }

const char *dsl_object_warnings(dsl_object *object) {
  object->warnings.clear();
  for (const Text &warning : object->files.warnings)
    object->warnings.append(warning.view()).append('\n');
  object->files.warnings.clear();
  return object->warnings.str();
}

int dsl_object_fetch(dsl_object *object, int32_t port) {
  return object->fetch(object->ports[port]);
}

const void *dsl_object_data(const dsl_object *object, int32_t port, int32_t leaf) {
  const dsl_object::Output &output = object->outputs[port];
  const formats::Leaf &data = output.value.leaves[leaf];
  return data.scalar == formats::Scalar::String ? output.texts[leaf].data() : data.data;
}

size_t dsl_object_extent(const dsl_object *object, int32_t port, int32_t leaf, int32_t axis) {
  return object->outputs[port].value.leaves[leaf].shape[axis];
}

const char *dsl_object_header(dsl_object *object, const char *name) {
  const Port *port = name ? object->findPort(name, &Port::isOutput) : nullptr;
  if (!port)
    reportFault("error: the program has no output '%s'", name ? name : "");
  if (!port || object->fetch(*port) != 0)
    return nullptr;
  std::span<const formats::Leaf> leaves = object->outputs[object->numberOf(*port)].value.leaves;
  object->header = port->isOfStrands() ? Text() : headersOf(object->files, port->type, leaves);
  return object->header.str();
}

int dsl_object_write(dsl_object *object, const char *name, const char *path) {
  const Port *port = name ? object->findPort(name, &Port::isOutput) : nullptr;
  if (!port)
    return reportFault("error: the program has no output '%s'", name ? name : "");
  if (!path)
    return reportFault("error: the output '%s': its path is a null pointer", name);
  if (object->fetch(*port) != 0)
    return 1;
  std::span<const formats::Leaf> leaves = object->outputs[object->numberOf(*port)].value.leaves;
  bool written = port->isOfStrands() ? formats::writeStrandOutput(object->files, port->type, leaves,
                                                                  {object->grid}, path)
                                     : formats::writeFile(object->files, port->type, leaves, path);
  return written ? 0 : object->failWithFiles();
}
