#include "passes/schedule/schedule.h"

#include "ir/analysis.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

std::string listed(llvm::ArrayRef<int> numbers) {
  std::string text;
  for (int number : numbers)
    text += " " + std::to_string(number);
  return text;
}

/// Takes the numbers at the front of `words`.
llvm::SmallVector<int, 2> takeNumbers(llvm::ArrayRef<llvm::StringRef> &words) {
  llvm::SmallVector<int, 2> numbers;
  for (int number = 0; !words.empty() && llvm::to_integer(words[0], number, 10) && number >= 0;
       words = words.drop_front())
    numbers.push_back(number);
  return numbers;
}

bool parseStep(llvm::ArrayRef<llvm::StringRef> words, Schedule &schedule) {
  auto accept = [&](llvm::StringRef word) {
    bool found = !words.empty() && words[0] == word;
    words = words.drop_front(found);
    return found;
  };
  auto fill = [&](std::initializer_list<int *> fields) {
    auto numbers = takeNumbers(words);
    for (auto [field, number] : llvm::zip(fields, numbers))
      *field = number;
    return numbers.size() == fields.size() && numbers.back() > 0;
  };
  auto fillList = [&](llvm::SmallVector<int, 2> &list) {
    return !(list = takeNumbers(words)).empty();
  };
  bool isThreads = words[0] == "threads";
  bool isValid = accept("lanes") ? fill({&schedule.laneAxis, &schedule.lanes})
                 : accept("inside")
                     ? fillList(schedule.inside) && accept("by") && fill({&schedule.rows})
                 : accept("split")     ? fill({&schedule.terms})
                 : accept("pack")      ? fillList(schedule.packed)
                 : accept("transpose") ? fillList(schedule.transposed)
                 : accept("private")   ? fillList(schedule.privatized)
                 : accept("threads")   ? fill({&schedule.tasks})
                 : accept("search")    ? fill({&schedule.searchRows})
                                       : false;
  if (isValid && isThreads)
    schedule.pooled = accept("pooled");
  if (!isValid && accept("tail")) {
    auto numbers = takeNumbers(words);
    isValid = (numbers.size() == 1 || numbers.size() == 2) && !llvm::is_contained(numbers, 0);
    for (auto [field, number] :
         llvm::zip(std::array{&schedule.tailLanes, &schedule.tailHeight}, numbers))
      *field = number;
  }
  if (!isValid && accept("jam")) {
    auto numbers = takeNumbers(words);
    isValid = (numbers.size() == 2 || numbers.size() == 4) && numbers[1] > 0 && numbers.back() > 0;
    for (auto [field, number] : llvm::zip(std::array{&schedule.jamAxis, &schedule.height,
                                                     &schedule.secondJamAxis, &schedule.width},
                                          numbers))
      *field = number;
    schedule.apart = accept("apart");
    schedule.sliding = accept("sliding");
  }
  return isValid && words.empty();
}

} // namespace

Schedule Schedule::ofTail() const {
  Schedule narrow = *this;
  narrow.lanes = std::exchange(narrow.tailLanes, 0);
  narrow.height = std::exchange(narrow.tailHeight, 0);
  return narrow;
}

std::string Schedule::text() const {
  std::vector<std::string> steps;
  auto add = [&](bool isTaken, const std::string &step) {
    if (isTaken)
      steps.push_back(step);
  };
  add(!transposed.empty(), "transpose" + listed(transposed));
  add(lanes > 0, "lanes" + listed({laneAxis, lanes}));
  add(!inside.empty(), "inside" + listed(inside) + " by" + listed(rows));
  add(terms > 0, "split" + listed(terms));
  add(!packed.empty(), "pack" + listed(packed));
  add(!privatized.empty(), "private" + listed(privatized));
  add(height > 0, "jam" + listed({jamAxis, height}) +
                      (width > 0 ? listed({secondJamAxis, width}) : "") + (apart ? " apart" : "") +
                      (sliding ? " sliding" : ""));
  add(tailLanes > 0, "tail" + listed(tailLanes) + (tailHeight > 0 ? listed(tailHeight) : ""));
  add(tasks > 0, "threads" + listed(tasks) + (pooled ? " pooled" : ""));
  add(searchRows > 0, "search" + listed(searchRows));
  return llvm::join(steps, "; ");
}

llvm::Expected<Schedule> Schedule::parse(llvm::StringRef text) {
  Schedule schedule;
  llvm::StringSet<> seen;
  for (llvm::StringRef step : llvm::split(text, ';')) {
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString(step, words);
    if (!words.empty() && !seen.insert(words[0]).second)
      return llvm::createStringError("it has two '" + words[0] + "' steps");
    if (!words.empty() && !parseStep(words, schedule))
      return llvm::createStringError("'" + step.trim() + "' is no step of a schedule");
  }
  return schedule;
}

Schedule scheduleOf(const Op &op) {
  return op.attributes.schedule ? llvm::cantFail(Schedule::parse(*op.attributes.schedule))
                                : Schedule();
}

void setSchedule(Attributes &attributes, const Schedule &schedule) {
  std::string text = schedule.text();
  attributes.schedule = text.empty() ? nullptr : intern(text);
}

Values arraysOf(const Op &map) {
  Values arrays = usedValues(map);
  llvm::erase_if(arrays, [](const Value *value) {
    return !value->type.isArray() || value->type.role != Role::Data;
  });
  return arrays;
}

bool isOnLine(const Location &place, int line) {
  return place.file == place.outermost().file ? place.line == line : isOnLine(*place.caller, line);
}

} // namespace dslc::passes::scheduling
