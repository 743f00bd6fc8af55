// The box where the reader types an input, and the reasons for the answer.

const MOST_TOKENS = 400;
const MOST_REASONS = 8;

class Playground {
  constructor(machine, data) {
    this.machine = machine;
    this.input = byId("input");
    this.table = new TraceTable(machine, data.variables, (column) => this.explain(column));
    this.input.addEventListener("input", () => this.run(machine.tokenize(this.input.value)));
    fill(byId("samples"), {}, data.samples.map((tokens) =>
      button({ class: "chip", click: () => this.load(tokens) }, this.spell(tokens))));
    this.load(data.samples[0]);
  }

  spell(tokens) {
    return tokens.join(this.machine.program.tokenizer === "chars" ? "" : " ");
  }

  // Examples run as they were tokenised, which splitting their text again might not give.
  load(tokens, focus) {
    this.input.value = this.spell(tokens);
    this.run(tokens, focus);
  }

  // `focus` is the index of the token whose label to explain.
  run(tokens, focus) {
    const answer = byId("answer");
    try {
      if (tokens.length > MOST_TOKENS) {
        throw new Refusal(`this page shows up to ${MOST_TOKENS} tokens; tprog explain takes more`);
      }
      this.trace = this.machine.run(tokens);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      answer.replaceChildren(html("span", { class: "refusal" }, `No answer: ${error.message}.`));
      byId("why").replaceChildren();
      this.table.clear();
      return;
    }
    const labels = this.trace.decisions.map(({ label }) => html("span", { class: "label" }, shown(label)));
    answer.replaceChildren(...labels.flatMap((label) => [label, " "]));
    const start = this.machine.markerCount ? 1 : 0;
    const column = this.trace.decisions[focus]?.column ?? this.tellingColumn() ?? start;
    this.table.show(this.trace, column);
  }

  // The first token that lacks the input's commonest label, or the middle one if all differ.
  tellingColumn() {
    const { decisions } = this.trace;
    const counts = decisions.map((one) => decisions.filter((d) => d.label === one.label).length);
    const most = Math.max(...counts);
    const rare = counts.findIndex((count) => count < most && 2 * most >= counts.length);
    return decisions[rare < 0 ? decisions.length >> 1 : rare]?.column;
  }

  explain(column) {
    const { decisions, columns } = this.trace;
    const decision = decisions.find((each) => (each.column ?? column) === column);
    const { labels } = this.machine.program;
    if (!decision?.scores || labels.length < 2) return byId("why").replaceChildren();
    const best = argmax(decision.scores);
    const second = argmax(decision.scores.map((score, i) => (i === best ? -Infinity : score)));
    const margin = decision.scores[best] - decision.scores[second];
    const bold = (value) => html("b", {}, html("bdi", {}, shown(value)));
    const place = decision.column === undefined ? [] : [" at ", bold(columns[column].token)];
    const heading = html("h3", {}, "Why ", bold(labels[best]), " beat ", bold(labels[second]), place,
      margin ? `, by ${counted(margin, "vote")}` : ": a tie goes to the label listed first");
    const reasons = this.reasons(decision, best, second);
    const largest = Math.max(...reasons.map((reason) => Math.abs(reason.margin)));
    const rows = reasons.map((reason) => html("li", { class: reason.margin > 0 ? "for" : "against" },
      html("span", { class: "reason" }, reason.text),
      html("span", { class: "track both" },
        html("span", { style: `width:${(50 * Math.abs(reason.margin)) / largest}%` })),
      html("span", { class: "amount" }, reason.margin.toLocaleString("en", { signDisplay: "exceptZero" }))));
    byId("why").replaceChildren(heading, html("ul", { class: "bars" }, rows));
  }

  // The largest contributions to the winner's lead, then the rest as one sum.
  reasons(decision, best, second) {
    const reasons = decision.cast.map(({ inputs, key, column, votes }) => {
      const weights = new Map(votes);
      const text = inputs.map((name, i) => `${name} = ${shown(key[i])}`).join(", ");
      const token = html("b", {}, html("bdi", {}, shown(this.trace.columns[column].token)));
      return {
        text: decision.column === undefined ? [token, " ", text] : text,
        margin: (weights.get(best) ?? 0) - (weights.get(second) ?? 0),
      };
    });
    reasons.push({ text: "bias", margin: decision.bias[best] - decision.bias[second] });
    const telling = reasons.filter((reason) => reason.margin);
    telling.sort((a, b) => Math.abs(b.margin) - Math.abs(a.margin));
    if (telling.length <= MOST_REASONS + 1) return telling;
    const rest = telling.splice(MOST_REASONS);
    const margin = rest.reduce((total, reason) => total + reason.margin, 0);
    return [...telling, { text: counted(rest.length, "other"), margin }];
  }
}
