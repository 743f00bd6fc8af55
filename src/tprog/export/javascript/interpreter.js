// Runs a program in the form that model.json has. It must agree with tprog/program/interpreter.py.

const MARKERS = { start: Symbol("START"), end: Symbol("END"), unknown: Symbol("UNKNOWN") };
const isMarker = (value) => typeof value === "symbol";
const decode = (value) => (typeof value === "object" ? (value.text ?? MARKERS[value.name]) : value);

// How often a pattern has occurred up to each position. Earlier pieces are taken as soon as can be.
function occurrences(symbols, { pieces, among, at_start: atStart, at_end: atEnd }) {
  const kept = among ? new Set(among.map(decode)) : null;
  let found = 0;
  let run = [];
  let count = 0;
  return symbols.map((symbol) => {
    if (kept && !kept.has(symbol)) return count;
    run.push(symbol);
    const piece = pieces[found];
    const offset = run.length - piece.length;
    const mayBegin = atStart && found === 0 ? offset === 0 : offset >= 0;
    const matches = mayBegin && piece.every((each, i) => decode(each) === run[offset + i]);
    if (atEnd) count = 0;
    if (matches && found === pieces.length - 1) {
      count += 1;
    } else if (matches) {
      found += 1;
      run = [];
    }
    return count;
  });
}

class Refusal extends Error {}

function unknown(what, name) {
  throw new Error(`unknown ${what}: ${name}`);
}

function exact(number) {
  if (Number.isSafeInteger(number)) return number;
  throw new Refusal("on this input the program's numbers pass 2**53; run its program.py instead");
}

const modulo = (a, b) => (a % b < 0 ? (a % b) + b : a % b);
const COMPARE = {
  "==": (a, b) => a === b, "!=": (a, b) => a !== b,
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b,
};
const ARITHMETIC = {
  "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b,
  "//": (a, b) => exact(a - modulo(a, b)) / b, "%": modulo, min: Math.min, max: Math.max,
};
const SPANS = {
  all: () => true, before: (i, j) => j < i, after: (i, j) => j > i, upto: (i, j) => j <= i,
};
const isOrdering = (op) => op[0] === "<" || op[0] === ">";
const argmax = (scores) => scores.reduce((best, score, i) => (score > scores[best] ? i : best), 0);

// Each word's place in the order of a Token with this vocabulary.
function tokenRanks(words, vocabulary) {
  const numeric = vocabulary.every((word) => /^[-+]?[0-9]{1,15}(\.[0-9]{1,15})?$/.test(word))
    && new Set(vocabulary.map(Number)).size === vocabulary.length;
  return new Map([...words].sort(numeric ? byValue : byCodePoint).map((word, i) => [word, i]));
}

// Adding 0 turns the -0 of "-0" into 0.
const integerValue = (symbol) =>
  (!isMarker(symbol) && isInteger(symbol) ? exact(Number(symbol) + 0) : 0);

// A table as a function of one or two values.
function tableOf(rows) {
  const bySecond = new Map(); // a table of one value keeps everything under `undefined`
  for (const row of rows) {
    const second = decode(row[0][1]);
    if (!bySecond.has(second)) bySecond.set(second, new Map());
    bySecond.get(second).set(decode(row[0][0]), row[1]);
  }
  return (first, second) => bySecond.get(second)?.get(first);
}

// A term as a function of one position's values, giving the (label, weight) pairs that it casts.
function voterOf(term) {
  switch (term.type) {
    case "weights":
      return { inputs: term.inputs, votes: tableOf(term.rows) };
    case "linear":
      return { inputs: [term.input], votes: (x) => term.weights.map((w, i) => [i, exact(x * w)]) };
    default:
      return unknown("term", term.type);
  }
}

function ballots(voters, values, column) {
  return voters.flatMap(({ inputs, votes }) => {
    const key = inputs.map((name) => values.get(name)[column]);
    const cast = votes(...key);
    return cast ? [{ inputs, key, column, votes: cast }] : [];
  });
}

function tally(bias, cast) {
  const scores = [...bias];
  for (const { votes } of cast) {
    for (const [label, weight] of votes) scores[label] = exact(scores[label] + weight);
  }
  return scores;
}

const MOST_REPEATS = 100000;

// For a query, the slots that may match it. An index keeps a shift linear in the input's length.
function candidatesIn(keys, { op, offset }) {
  const all = [...keys.keys()];
  if (op !== "==") return () => all;
  const slotsOf = new Map(keys.map((key) => [key, []]));
  keys.forEach((key, slot) => slotsOf.get(key).push(slot));
  return (query) => slotsOf.get(offset && !isMarker(query) ? query + offset : query) ?? [];
}

class Machine {
  constructor(program) {
    // A name among the terms stands for all those of the vote before.
    [...program.variables, program.readout].filter(({ terms }) => terms).forEach((part, i, all) => {
      if (typeof part.terms[0] === "string") part.terms.splice(0, 1, ...all[i - 1].terms);
    });
    this.program = { kind: "tagging", markers: "none", tokenizer: "whitespace", ...program };
    this.markerCount = ["none", "start", "both"].indexOf(this.program.markers);
    this.tokenOf = new Map(); // the Token variable that a variable is, or copies
    this.open = new Set(); // the variables that can hold any string
    this.steps = program.variables.map((variable) => [variable.name, this.compile(variable)]);
    this.voters = (program.readout.terms ?? []).map(voterOf);
  }

  tokenize(text) {
    const { marks, tokenizer } = this.program;
    return marks ? splitMarks(text, marks) : TOKENIZERS[tokenizer](text);
  }

  // Every variable's values and every head's selections by column, and how each label was chosen.
  run(tokens) {
    const { max_length: limit, windowed } = this.program;
    if (limit && tokens.length > limit && !windowed) {
      throw new Refusal(
        `this program covers at most ${limit} tokens, but the input has ${tokens.length}`,
      );
    }
    const values = new Map(this.steps.map(([name]) => [name, []]));
    const trace = { columns: [], values, lookedAt: new Map() };
    const size = limit ?? Math.max(tokens.length, 1);
    for (let start = 0; start === 0 || start < tokens.length; start += size) {
      this.runWindow(tokens.slice(start, start + size), trace);
    }
    trace.decisions = this.decide(trace);
    const labels = trace.decisions.map((decision) => decision.label);
    trace.answer = this.program.kind === "classification" ? labels[0] : labels;
    return trace;
  }

  runWindow(tokens, trace) {
    const start = this.markerCount > 0 ? [MARKERS.start] : [];
    const end = this.markerCount > 1 ? [MARKERS.end] : [];
    const slots = [...start, ...tokens, ...end];
    const positions = slots.map((_, i) => (start.length ? i : i + 1));
    const state = { slots, positions, values: new Map(), lookedAt: new Map() };
    const offset = trace.columns.length;
    for (const [name, step] of this.steps) {
      state.values.set(name, step(state));
      for (const value of state.values.get(name)) trace.values.get(name).push(value);
    }
    for (const [name, rows] of state.lookedAt) {
      const moved = rows.map((row) => row.map((slot) => slot + offset));
      trace.lookedAt.set(name, (trace.lookedAt.get(name) ?? []).concat(moved));
    }
    slots.forEach((token, i) => trace.columns.push({ token, position: positions[i] }));
  }

  decide({ columns, values }) {
    const { readout, labels, kind } = this.program;
    const places = columns.flatMap(({ token }, column) => (isMarker(token) ? [] : [column]));
    if (readout.type === "return") {
      const at = (column) => this.labelFor(values.get(readout.variable)[column]);
      if (kind !== "tagging") return [{ label: at(places.at(-1)) }];
      return places.map((column) => ({ column, label: at(column) }));
    }
    if (readout.type === "emit") return this.emit(places, { values, slots: columns });
    if (readout.type !== "scores") unknown("readout", readout.type);
    const elect = (bias, cast, column) => {
      const scores = tally(bias, cast);
      return { column, bias, cast, scores, label: labels[argmax(scores)] };
    };
    const castAt = (column) => ballots(this.voters, values, column);
    if (kind === "tagging") return places.map((at) => elect(readout.bias, castAt(at), at));
    if (readout.pooling === "once") {
      return [elect(readout.bias, this.withoutRepeats(places.map(castAt), columns))];
    }
    const times = readout.pooling === "mean" ? Math.max(places.length, 1) : 1;
    return [elect(readout.bias.map((weight) => exact(weight * times)), places.flatMap(castAt))];
  }

  // A table's row votes where it first applies; that of a word class, for each of its words.
  withoutRepeats(castByColumn, columns) {
    const classes = this.program.variables.filter(({ type }) => type === "wordclass");
    const forms = new Map(classes.map(({ name, form }) => [name, form ?? "exact"]));
    const seen = new Map(); // for each row of votes, the words for which it was cast
    return castByColumn.flat().filter(({ inputs, column, votes }) => {
      const form = inputs.map((name) => forms.get(name)).find(Boolean);
      const word = form ? tokenForm(columns[column].token, form) : "";
      if (!seen.has(votes)) seen.set(votes, new Set());
      return !seen.get(votes).has(word) && seen.get(votes).add(word);
    });
  }

  emit(places, state) {
    const { readout, labels } = this.program;
    if (!places.length) return (readout.empty ?? []).map((label) => ({ label }));
    const asIntegers = typeof labels[0] === "number";
    return readout.pieces.flatMap(({ cells, once }) => {
      const read = cells.map(({ value, times }) =>
        [this.read(state, value), this.read(state, times ?? 1)]);
      return (once ? places.slice(-1) : places).flatMap((column) =>
        read.flatMap(([values, times]) => {
          if (isMarker(values[column]) || times[column] <= 0) return [];
          if (times[column] > MOST_REPEATS) throw new Refusal("the output is too long to show");
          const text = `${values[column]}`;
          const label = asIntegers && isInteger(text) ? integerValue(text) : text;
          return Array.from({ length: times[column] }, () => ({ column, label }));
        }));
    });
  }

  labelFor(value) {
    const { readout, labels } = this.program;
    if (typeof value === "number") {
      return { number: Number, string: String, boolean: Boolean }[typeof readout.default](value);
    }
    const spelt = (label) => (label === true ? "True" : label === false ? "False" : `${label}`);
    const listed = labels.find((label) => spelt(label) === value);
    if (listed !== undefined) return listed;
    if (typeof value !== "string" || !this.open.has(readout.variable)) return readout.default;
    const asInteger = isInteger(value) && labels.every((label) => typeof label === "number");
    return asInteger ? integerValue(value) : value;
  }

  compile(variable) {
    const each = (operands, combine) => (state) => {
      const inputs = operands.map((operand) => this.read(state, operand));
      return state.slots.map((_, i) => combine(...inputs.map((values) => values[i])));
    };
    switch (variable.type) {
      case "token":
        return this.token(variable);
      case "wordclass": {
        const meanings = variable.classes.flatMap(([name, words]) => words.map((w) => [w, name]));
        return this.input(meanings, variable.form);
      }
      case "position":
        return (state) => state.positions;
      case "ones":
        return each([], () => 1);
      case "attend":
        this.tokenOf.set(variable.name, this.tokenOf.get(variable.value));
        if (this.open.has(variable.value)) this.open.add(variable.name);
        return this.attend(variable);
      case "sum":
        return this.sum(variable);
      case "table": {
        const find = tableOf(variable.rows);
        return each(variable.inputs, (...key) => decode(find(...key) ?? variable.default));
      }
      case "scan":
        return this.scan(variable);
      case "occurrences":
        return ({ values }) => occurrences(values.get(variable.input), variable);
      case "number":
        return each([variable.input], integerValue);
      case "intervals": {
        const place = (cell, x, axis) => {
          const cuts = variable.cuts[axis];
          return cell * (cuts.length + 1) + cuts.filter((cut) => cut <= x).length;
        };
        return each(variable.inputs, (...key) => decode(variable.cells[key.reduce(place, 0)]));
      }
      case "formula":
        return each([variable.left, variable.right], this.formula(variable));
      case "choose": {
        const { condition, then, otherwise } = variable;
        if (this.open.has(then) || this.open.has(otherwise)) this.open.add(variable.name);
        return each([condition, then, otherwise], (test, a, b) => (test ? a : b));
      }
      case "vote": {
        const voters = variable.terms.map(voterOf);
        const winner = (values, i) => argmax(tally(variable.bias, ballots(voters, values, i)));
        return ({ slots, values }) => slots.map((_, i) => variable.choices[winner(values, i)]);
      }
      default:
        return unknown("variable", variable.type);
    }
  }

  read(state, operand) {
    if (typeof operand === "string") return state.values.get(operand);
    return state.slots.map(() => decode(operand));
  }

  // A function from an operand's values to numbers in the same order.
  order(operand) {
    const token = this.tokenOf.get(operand);
    if (!token) return (value) => value;
    return (value) => {
      token.ranks ??= tokenRanks(token.words, token.vocabulary);
      return token.ranks.get(value);
    };
  }

  token({ name, vocabulary, form, open }) {
    const token = { vocabulary, words: vocabulary };
    this.tokenOf.set(name, token);
    if (!open) return this.input(vocabulary.map((word) => [word, word]), form);
    this.open.add(name);
    return ({ slots }) => {
      const values = slots.map((slot) => (isMarker(slot) ? slot : tokenForm(slot, form)));
      // An open token is ranked afresh among the tokens of each input.
      token.words = new Set(values.filter((value) => !isMarker(value)));
      token.ranks = undefined;
      return values;
    };
  }

  scan({ inputs, rows, start, backward, inclusive = true }) {
    const rowsFrom = new Map();
    for (const [[before, ...key], after] of rows) {
      if (!rowsFrom.has(decode(before))) rowsFrom.set(decode(before), []);
      rowsFrom.get(decode(before)).push([key, after]);
    }
    const moves = new Map([...rowsFrom].map(([before, listed]) => [before, tableOf(listed)]));
    return ({ slots, values }) => {
      const order = [...slots.keys()];
      const states = [];
      let before = decode(start);
      for (const i of backward ? order.reverse() : order) {
        const key = inputs.map((name) => values.get(name)[i]);
        const after = decode(moves.get(before)?.(...key) ?? before);
        states[i] = inclusive ? after : before;
        before = after;
      }
      return states;
    };
  }

  input(meanings, form) {
    const known = new Map(meanings);
    const meaning = (token) => known.get(tokenForm(token, form)) ?? MARKERS.unknown;
    return (state) => state.slots.map((token) => (isMarker(token) ? token : meaning(token)));
  }

  formula({ left, op }) {
    if (op in ARITHMETIC) return (a, b) => exact(ARITHMETIC[op](a, b));
    if (!(op in COMPARE)) unknown("operator", op);
    if (!isOrdering(op)) return (a, b) => Number(COMPARE[op](a, b));
    const rank = this.order(left);
    return (a, b) => Number(!isMarker(a) && !isMarker(b) && COMPARE[op](rank(a), rank(b)));
  }

  // A function of (query, key): undefined for no match, and otherwise higher for a better one.
  merit({ key: keyName, predicate }) {
    if (predicate.type !== "relation") {
      const step = { match: 0, ranking: -1 }[predicate.type]
        ?? unknown("predicate", predicate.type);
      return tableOf(predicate.rows.flatMap(([q, keys]) => keys.map((k, i) => [[q, k], i * step])));
    }
    const { op, offset = 0, prefer = "closest" } = predicate;
    const sign = { closest: 0, smallest: -1, largest: 1 }[prefer] ?? unknown("preference", prefer);
    if (op !== "any" && !(op in COMPARE)) unknown("operator", op);
    const rank = sign || isOrdering(op) ? this.order(keyName) : (value) => value;
    const holds = (query, key) =>
      !isMarker(query) && COMPARE[op](rank(key), rank(offset ? query + offset : query));
    return (query, key) =>
      !isMarker(key) && (op === "any" || holds(query, key)) ? sign && sign * rank(key) : undefined;
  }

  // A step that gives, for each slot, the slots that match it best.
  selection(selector) {
    const merit = this.merit(selector);
    const inSpan = SPANS[selector.span ?? "all"] ?? unknown("span", selector.span);
    return (state) => {
      const keys = state.values.get(selector.key);
      const candidates = candidatesIn(keys, selector.predicate);
      return this.read(state, selector.query).map((query, i) => {
        let best = -Infinity;
        let found = [];
        candidates(query).forEach((j) => {
          const worth = inSpan(i, j) ? merit(query, keys[j]) : undefined;
          if (worth > best) {
            best = worth;
            found = [];
          }
          if (worth === best) found.push(j);
        });
        return found;
      });
    };
  }

  attend({ name, selector, value }) {
    const select = this.selection(selector);
    return (state) => {
      const values = state.values.get(value);
      const blank = typeof values[0] === "number" ? 0 : MARKERS.start;
      const picked = select(state).map((found, i) => {
        const distance = (j) => Math.abs(j - i) || Infinity;
        return found.length ? [found.reduce((a, b) => (distance(b) < distance(a) ? b : a))] : [];
      });
      state.lookedAt.set(name, picked);
      return picked.map(([j]) => values[j] ?? (this.markerCount ? values[0] : blank));
    };
  }

  sum({ name, selector, value }) {
    const select = this.selection(selector);
    return (state) => {
      const values = this.read(state, value ?? 1);
      const selected = select(state);
      state.lookedAt.set(name, selected);
      return selected.map((found) => found.reduce((total, j) => exact(total + values[j]), 0));
    };
  }
}
