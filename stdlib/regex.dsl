// Regular expressions on UTF-8 text, matched as in Python with `re.ASCII`. A pattern may hold `.`,
// classes, `\d \w \s \b` and their capitals, `^ $ \A \Z`, groups, `(?:…)`, `|`, and `* + ? {m,n}`,
// greedy or lazy. Anything else, such as a back-reference, is an error. A search takes at most the
// length of the text times that of the pattern, times the depth to which repeated groups nest.
import _axes;

function int _code(string character) = int(bytes(character)[0]);
function bool _is_any(int c, string characters) = exists{ int(b) == c | b in bytes(characters) };
function bool _is_digit(int c) = 48 <= c && c <= 57;
function bool _is_letter(int c) = 65 <= c && c <= 90 || 97 <= c && c <= 122;

// The code points, and the byte at which each starts, followed by the length.
function (int[], int[]) _decode(uint8[] text) {
    int[] codes = {};
    int[] starts = {};
    foreach (int i in 0..<length(text)) {
        int b = int(text[i]);
        if (128 <= b && b < 192 && i > 0 && text[i - 1] >= 128) {
            codes[length(codes) - 1] = (codes[length(codes) - 1] * 64 + b % 64) % 0x200000;
        } else {
            codes = codes @ (b if b < 192 else b % 32 if b < 224 else b % 16 if b < 240 else b % 8);
            starts = starts @ i;
        }
    }
    return (codes, starts @ length(text));
}

// A pattern becomes steps. Jumps are relative, so that a run of steps can be copied.
struct _Step { int kind; int a; int b; }
const int _among = 0;    // takes a character that lies in one of the ranges a..<b
const int _except = 1;   // takes one that does not
const int _fork = 2;     // jumps by a, and if that fails by b
const int _jump = 3;     // jumps by a
const int _to_close = 4; // a jump to the end of a group that is still open
const int _save = 5;     // notes the place in slot a
const int _anchor = 6;   // tests the place; a is one of ^ $ A Z b B
const int _enter = 7;    // starts a turn of a repetition
const int _leave = 8;    // ends it, and jumps by a, out of the repetition, if it took nothing
const int _last_code = 0x1FFFFF;
const int _most_steps = 100000;

// The pairs of bounds that the escape `\c` stands for.
function int[] _escaped(int c, string pattern) {
    if (c == _code("d")) { return {48, 57}; }
    if (c == _code("w")) { return {48, 57, 65, 90, 95, 95, 97, 122}; }
    if (c == _code("s")) { return {9, 13, 32, 32}; }
    if (c == _code("D")) { return {0, 47, 58, _last_code}; }
    if (c == _code("W")) { return {0, 47, 58, 64, 91, 94, 96, 96, 123, _last_code}; }
    if (c == _code("S")) { return {0, 8, 14, 31, 33, _last_code}; }
    int control = max{ 9 + k | k in 0..<5, int(bytes("tnvfr")[k]) == c };
    assert(c >= 0 && (control > 0 || !_is_digit(c) && !_is_letter(c)),
           "unknown escape in the pattern", pattern);
    return {control, control} if control > 0 else {c, c};
}

function int _at(int[] codes, int i) = codes[i] if 0 <= i && i < length(codes) else -1;

// The bounds of the character or the escape at `i`, and where it ends.
function (int[], int) _member(int[] p, int i, string pattern) {
    assert(i < length(p), "a class is not closed in the pattern", pattern);
    if (p[i] == _code("\\")) { return (_escaped(_at(p, i + 1), pattern), i + 2); }
    int[] single = {p[i], p[i]};
    return (single, i + 1);
}

// The bounds of the class whose first member is at `from`, and where it ends.
function (int[], int) _class(int[] p, int from, string pattern) {
    int[] bounds = {};
    int i = from;
    while (i == from || _at(p, i) != _code("]")) {
        auto (low, next) = _member(p, i, pattern);
        if (_at(p, next) == _code("-") && _at(p, next + 1) != _code("]")) {
            auto (high, end) = _member(p, next + 1, pattern);
            assert(low[0] == low[1] && high[0] == high[1] && low[0] <= high[0],
                   "a range is faulty in the pattern", pattern);
            bounds = bounds @ low[0] @ high[0];
            i = end;
        } else {
            bounds = bounds @ low;
            i = next;
        }
    }
    return (bounds, i + 1);
}

// The number at `from`, or -1 if there is none, and where it ends.
function (int, int) _number(int[] p, int from) {
    int value = -1;
    int i = from;
    while (_is_digit(_at(p, i))) {
        value = min(10 * max(value, 0) + p[i] - 48, _most_steps);
        i += 1;
    }
    return (value, i);
}

// The least and greatest count (-1 for any) of the repetition at `i`, and its end: `i` if there is
// none.
function (int, int, int) _repetition(int[] p, int i) {
    if (_is_any(p[i], "*+?")) {
        return (int(p[i] == _code("+")), 1 if p[i] == _code("?") else -1, i + 1);
    }
    if (p[i] != _code("{")) { return (0, 0, i); }
    auto (least, next) = _number(p, i + 1);
    if (least >= 0 && _at(p, next) == _code("}")) { return (least, least, next + 1); }
    auto (most, end) = _number(p, next + 1);
    return (max(least, 0), most,
            end + 1 if _at(p, next) == _code(",") && _at(p, end) == _code("}") else i);
}

function _Step _choice(int skip, bool lazy) =
    _Step(_fork, skip, 1) if lazy else _Step(_fork, 1, skip);

function _Step[] _repeated(_Step[] atom, int least, int most, bool lazy) {
    bool may_be_empty = length(atom) != 1 || atom[0].kind > _except;
    int n = 1 + length(atom) + 2 * int(may_be_empty); // the steps of a turn that may be left out
    int turns = 1 if most < 0 else most - least;
    _Step[] steps = { step | k in 0..<least, step in atom };
    foreach (int k in 0..<turns) {
        int rest = (turns - k) * n + int(most < 0);
        steps = steps @ _choice(rest, lazy);
        steps = steps @ _Step(_enter, 0, 0) @ atom @ _Step(_leave, rest - n + 1, 0) if may_be_empty
                else steps @ atom;
    }
    return steps @ _Step(_jump, -n, 0) if most < 0 else steps;
}

struct _Group { int number; int first; int branch; }
struct _Program { _Step[] steps; int[] bounds; int groups; }

function _Program _compile(string pattern) {
    auto (inner, starts) = _decode(bytes(pattern));
    int[] p = _code("(") @ inner @ _code(")");
    _Step[] steps = {};
    int[] bounds = {};
    _Group[] open = {};
    int groups = 0;
    int atom = -1; // the first step of what a repetition would repeat
    int i = 0;
    while (i < length(p)) {
        assert(i == 0 || length(open) > 0, "parentheses do not pair up in the pattern", pattern);
        int c = p[i];
        int n = length(steps);
        int top = length(open) - 1;
        auto (least, most, end) = _repetition(p, i);
        if (end > i) {
            assert(atom >= 0 && (most < 0 || least <= most),
                   "a repetition is faulty in the pattern", pattern);
            assert(n - atom + 2 < (_most_steps - n) / max(max(least, most), 1),
                   "the pattern is too large:", pattern);
            bool lazy = _at(p, end) == _code("?");
            steps = _axes.part(steps, 0, atom) @
                    _repeated(_axes.part(steps, atom, n), least, most, lazy);
            atom = -1;
            i = end + int(lazy);
        } else if (c == _code("(")) {
            bool captures = i == 0 || _at(p, i + 1) != _code("?") || _at(p, i + 2) != _code(":");
            if (captures) { steps = steps @ _Step(_save, 2 * groups, 0); }
            open = open @ _Group(groups if captures else -1, n, length(steps));
            groups += int(captures);
            atom = -1;
            i += 1 if captures else 3;
        } else if (c == _code("|")) {
            int branch = open[top].branch;
            steps = _axes.part(steps, 0, branch) @ _choice(n - branch + 2, false) @
                    _axes.part(steps, branch, n) @ _Step(_to_close, 0, 0);
            open[top].branch = length(steps);
            atom = -1;
            i += 1;
        } else if (c == _code(")")) {
            atom = open[top].first;
            foreach (int k in atom..<n) {
                if (steps[k].kind == _to_close) { steps[k] = _Step(_jump, n - k, 0); }
            }
            int number = open[top].number;
            if (number >= 0) { steps = steps @ _Step(_save, 2 * number + 1, 0); }
            open = _axes.part(open, 0, top);
            i += 1;
        } else if (_is_any(c, "^$") || c == _code("\\") && _is_any(_at(p, i + 1), "AZbB")) {
            i += 1 + int(c == _code("\\"));
            steps = steps @ _Step(_anchor, p[i - 1], 0);
            atom = -1;
        } else {
            bool negated = c == _code(".") || c == _code("[") && _at(p, i + 1) == _code("^");
            int before = length(bounds) / 2;
            if (c == _code("[")) {
                auto (members, next) = _class(p, i + 1 + int(negated), pattern);
                bounds = bounds @ members;
                i = next;
            } else {
                auto (members, next) = _member(p, i, pattern);
                bounds = bounds @ { 10 if negated else bound | bound in members };
                i = next;
            }
            steps = steps @ _Step(_except if negated else _among, before, length(bounds) / 2);
            atom = n;
        }
    }
    assert(length(open) == 0, "parentheses do not pair up in the pattern", pattern);
    return _Program(steps, bounds, groups);
}

function bool _is_word(int c) = _is_digit(c) || _is_letter(c) || c == 95;

function bool _anchor_holds(int kind, int[] text, int at) {
    if (_is_any(kind, "^A")) { return at == 0; }
    if (kind == _code("$") && at == length(text) - 1) { return text[at] == _code("\n"); }
    if (_is_any(kind, "$Z")) { return at == length(text); }
    return (_is_word(_at(text, at - 1)) != _is_word(_at(text, at))) == (kind == _code("b"));
}

// Whether the pattern is one class of ASCII characters and a `+`, as those of most tokenisers are.
function bool _is_run(_Program program) {
    _Step[] steps = program.steps;
    if (length(steps) != 6 || program.groups != 1) { return false; }
    return steps[1].kind == _among && steps[2].kind == _fork && steps[2].a == 1 && steps[3].kind == _among &&
           steps[3].a == steps[1].a && steps[4].kind == _jump && steps[4].a == -2 && max(program.bounds) < 128;
}

function int[] _runs(_Program program, uint8[] text, int limit) {
    auto is_member = [ exists{ program.bounds[2 * k] <= c && c <= program.bounds[2 * k + 1]
                               | k in 0..<length(program.bounds) / 2 } | c in 0..<256 ];
    auto ends = full({length(text) + 2}, 0);
    int count = 0;
    foreach (int i in 0..length(text)) {
        ends[count] = i;
        count += int((i < length(text) && is_member[text[i]]) != (bit_and(count, 1) == 1));
    }
    return { ends[k] | k in 0..<(count if limit < 0 else 2 * min(count / 2, limit)) };
}

// It backtracks, but never takes a fork twice in one state in one search. A state is a place, and
// the number of turns around the fork that have taken nothing yet.
function int[] _search(_Program program, uint8[] encoded, int limit) {
    auto (text, starts) = _decode(encoded);
    _Step[] steps = program.steps;
    int[] fork_numbers = {};
    int forks = 0;
    int nesting = 0;
    foreach (_Step step in steps) {
        fork_numbers = fork_numbers @ forks;
        nesting += int(step.kind == _enter) - int(step.kind == _leave);
        forks += 1 + nesting if step.kind == _fork else 0;
    }
    assert(int64(forks) * (length(text) + 1) < 2147483647, "the text is too long for this pattern");
    int[] tried_in = { -1 | k in 0..<forks * (length(text) + 1) };
    int[] slots = { -1 | k in 0..<2 * program.groups };
    int[] found = {};
    // Triples of a step and a state to try, or of -1 - slot, the value to give back to it, and 0.
    int[] undo = {};
    int count = 0;
    int from = 0;
    int empty_at = -1;
    while (from <= length(text) && count != limit) {
        int depth = 0;
        int next = 0;
        int at = from;
        int empty_turns = 0;
        while (0 <= next && next < length(steps)) {
            _Step step = steps[next];
            bool holds = true;
            int stride = step.a if step.kind == _fork || step.kind == _jump else 1;
            if (length(undo) < depth + 3) { undo = undo @ 0 @ 0 @ 0; }
            if (step.kind == _fork) {
                int mark = at * forks + fork_numbers[next] + empty_turns;
                holds = tried_in[mark] != count;
                tried_in[mark] = count;
                undo[depth] = next + step.b;
                undo[depth + 1] = at;
                undo[depth + 2] = empty_turns;
                depth += 3 * int(holds);
            } else if (step.kind == _save) {
                undo[depth] = -1 - step.a;
                undo[depth + 1] = slots[step.a];
                depth += 3;
                slots[step.a] = at;
                holds = step.a != 1 || at != empty_at;
            } else if (step.kind == _anchor) {
                holds = _anchor_holds(step.a, text, at);
            } else if (step.kind == _enter) {
                empty_turns += 1;
            } else if (step.kind == _leave) {
                stride = step.a if empty_turns > 0 else 1;
                empty_turns = max(empty_turns - 1, 0);
            } else if (step.kind != _jump) {
                int c = _at(text, at);
                bool listed = exists{ program.bounds[2 * k] <= c && c <= program.bounds[2 * k + 1]
                                      | k in step.a..<step.b };
                holds = c >= 0 && listed == (step.kind == _among);
                at += 1;
                empty_turns = 0;
            }
            next = next + stride if holds else -1;
            while (next < 0 && depth > 0) {
                depth -= 3;
                next = undo[depth];
                empty_turns = undo[depth + 2];
                if (next < 0) { slots[-1 - next] = undo[depth + 1]; } else { at = undo[depth + 1]; }
            }
        }
        if (next < 0) {
            from += 1;
        } else {
            found = found @ { starts[slot] if slot >= 0 else -1 | slot in slots };
            slots = { -1 | slot in slots };
            count += 1;
            empty_at = at if at == from else -1;
            from = at;
        }
    }
    return found;
}

// For each of up to `limit` matches, where each group starts and ends, in bytes, or -1 twice.
function int[] _matches(_Program program, uint8[] text, int limit) =
    _runs(program, text, limit) if _is_run(program) else _search(program, text, limit);

// Whether the pattern matches anywhere in the text.
function bool contains(string text, string pattern) =
    length(_matches(_compile(pattern), bytes(text), 1)) > 0;

// The text of each match.
function string[] find_all(string text, string pattern) {
    _Program program = _compile(pattern);
    uint8[] chars = bytes(text);
    int[] slots = _matches(program, chars, -1);
    int width = 2 * program.groups;
    return { from_bytes(_axes.part(chars, slots[k * width], slots[k * width + 1]))
             | k in 0..<length(slots) / width };
}

// The text before, between and after the matches.
function string[] split(string text, string pattern) {
    _Program program = _compile(pattern);
    uint8[] chars = bytes(text);
    int[] slots = _matches(program, chars, -1);
    int width = 2 * program.groups;
    int count = length(slots) / width;
    return { from_bytes(_axes.part(chars, slots[(k - 1) * width + 1] if k > 0 else 0,
                                   slots[k * width] if k < count else length(chars))) | k in 0..count };
}

// The text with each match replaced, or the first `limit` of them. In `replacement`, `\0` stands
// for the match, `\1` to `\9` for its groups, and `\\` for a backslash.
function string replace(string text, string pattern, string replacement, int limit = -1) {
    _Program program = _compile(pattern);
    uint8[] chars = bytes(text);
    int[] form = { int(b) | b in bytes(replacement) };
    int[] slots = _matches(program, chars, limit);
    int width = 2 * program.groups;
    uint8[] result = {};
    int done = 0;
    foreach (int k in 0..<length(slots) / width) {
        result = result @ _axes.part(chars, done, slots[k * width]);
        done = slots[k * width + 1];
        int i = 0;
        while (i < length(form)) {
            bool escapes = form[i] == _code("\\");
            int c = _at(form, i + int(escapes));
            if (escapes && c != _code("\\")) {
                assert(_is_digit(c) && c - 48 < program.groups, "the replacement names no group:",
                       replacement);
                int slot = k * width + 2 * (c - 48);
                result = result @ _axes.part(chars, slots[slot], slots[slot + 1]);
            } else {
                result = result @ uint8(c);
            }
            i += 1 + int(escapes);
        }
    }
    return from_bytes(result @ _axes.part(chars, done, length(chars)));
}
