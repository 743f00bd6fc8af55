// Every vote that one word casts: as itself, through its affixes, shape or class, and from afar.

const VOTES_AT_FIRST = 12;

// The readout and each vote variable. `where` is the variable's name.
function electionsOf({ variables, readout, labels }) {
  const inner = variables.filter(({ type }) => type === "vote")
    .map(({ terms, choices, name }) => ({ terms, choices, where: name }));
  return [{ terms: readout.terms ?? [], choices: labels }, ...inner];
}

// For each variable that the word alone decides, or that copies one: { value, isCopy }.
function formsOf(word, machine, described) {
  const { columns, values } = machine.run([word]);
  const column = columns.findIndex(({ token }) => !isMarker(token));
  const forms = new Map();
  const isOwn = (name) => forms.get(name)?.isCopy === false;
  machine.program.variables.forEach(({ name, type, value, input, pieces, at_end: atEnd }, i) => {
    const isPointwise = ["table", "number", "intervals", "formula", "choose"].includes(type);
    if (type === "token" || type === "wordclass" || (isPointwise && described[i].reads.every(isOwn))) {
      forms.set(name, { value: values.get(name)[column], isCopy: false });
    } else if (type === "attend" && forms.has(value)) {
      forms.set(name, { value: forms.get(value).value, isCopy: true });
    } else if (type === "occurrences" && atEnd && forms.has(input)) {
      // A phrase, as of a rule, can be found only with the words that spell it.
      const isPart = pieces.flat().map(decode).includes(forms.get(input).value);
      forms.set(name, { value: isPart ? 1 : undefined, isCopy: true });
    }
  });
  return forms;
}

// The rows of a term in which the word can take part, as { inputs, key, votes }.
function rowsWith(forms, term) {
  if (term.type === "linear") {
    const number = forms.get(term.input)?.value;
    const votes = term.weights.map((weight, label) => [label, weight * number]);
    return number ? [{ inputs: [term.input], key: [number], votes }] : [];
  }
  const { inputs, rows } = term;
  const mine = inputs.map((name) => forms.get(name));
  if (!mine.some(Boolean)) return [];
  const fits = (key) => {
    const matches = mine.map((form, i) => form?.value === decode(key[i]));
    // The word decides all of its own forms at once, so these match together or not at all.
    const own = matches.filter((_, i) => mine[i]?.isCopy === false);
    return matches.some((match, i) => match && (mine[i].isCopy || own.every(Boolean)));
  };
  return rows.filter(([key]) => fits(key))
    .map(([key, votes]) => ({ inputs, key: key.map(decode), votes }));
}

function voteChips(votes, choices) {
  return votes.filter(([, weight]) => weight).sort((a, b) => b[1] - a[1]).flatMap(([label, weight]) =>
    [html("span", { class: side(weight) }, `${signed(weight)} `, html("bdi", {}, shown(choices[label]))), " "]);
}

// A tagger may hold the same table in several elections. Its row is listed once, with all of them.
function withoutCopies(cast) {
  const first = new Map();
  for (const row of cast) {
    const votes = row.votes.map(([label, weight]) => [row.choices[label], weight]);
    const signature = JSON.stringify([row.inputs, row.key.map(shown), votes]);
    const earlier = first.get(signature);
    if (earlier && !earlier.places.includes(row.where)) earlier.places.push(row.where);
    else first.set(earlier ? row : signature, { ...row, places: [row.where] });
  }
  return [...first.values()];
}

function voteCard(word, machine, described) {
  const forms = formsOf(word, machine, described);
  const weight = ({ votes }) => Math.max(...votes.map(([, each]) => Math.abs(each)));
  const rows = electionsOf(machine.program).flatMap(({ terms, choices, where }) =>
    terms.flatMap((term) => rowsWith(forms, term)).map((row) => ({ ...row, choices, where })));
  const cast = withoutCopies(rows)
    .filter((row) => weight(row) > 0)
    .map((row) => ({ ...row, isOwn: row.inputs.every((name) => forms.get(name)?.isCopy === false) }))
    .sort((a, b) => b.isOwn - a.isOwn || a.inputs.length - b.inputs.length || weight(b) - weight(a));

  const line = (name, ...votes) =>
    html("li", {}, html("span", { class: "reason" }, name), html("span", {}, ...votes));
  const lineOf = ({ inputs, key, votes, choices, places }) =>
    line(conditionOf(inputs, key), voteChips(votes, choices),
      places.some(Boolean) ? `in ${places.map((where) => where ?? "output").join(", ")}` : null);
  const list = html("ul", {}, cast.slice(0, VOTES_AT_FIRST).map(lineOf));
  const more = cast.length <= VOTES_AT_FIRST ? null : button({
    class: "more",
    click() {
      fill(list, {}, cast.slice(VOTES_AT_FIRST).map(lineOf));
      more.remove();
    },
  }, `${(cast.length - VOTES_AT_FIRST).toLocaleString("en")} more`);

  const { labels } = machine.program;
  const own = cast.filter((row) => row.isOwn && !row.where);
  if (own.length > 1) {
    const total = [...tally(labels.map(() => 0), own).entries()];
    list.prepend(fill(line("its own forms, in all", voteChips(total, labels)), { class: "total" }, []));
  }
  const others = described.filter(({ name, kind, reads }) =>
    !forms.has(name) && kind !== "vote" && reads.some((each) => forms.has(each)));
  const names = others.slice(0, VOTES_AT_FIRST).map(({ name }) => name).join(", ");
  const rest = others.length > VOTES_AT_FIRST ? " and others" : "";
  return html("div", { class: "card pad" },
    html("h3", {}, cast.length ? "Votes of " : "No vote is listed for ", bold(word)), list, more,
    others.length ? html("p", { class: "note" }, `It can also act through ${names}${rest}.`) : null);
}
