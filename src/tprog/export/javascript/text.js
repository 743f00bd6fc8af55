// Tokenising and the forms of a token. These must agree with tprog/program/text.py.

// What Python's str.split() splits at, which is not JavaScript's \s.
const SPACE = /[\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/u;
const SIGN = /([^\p{L}\p{M}\p{N}\u200c\u200d])/u;
const LEADING_JOINERS = /^[\u200c\u200d]+/;
const INVISIBLE = /^[\p{Cc}\p{Cf}]/u;
const LONE_SIGN = /([–—…•©®™\u2190-\u2bff\u{1f000}-\u{1faff}][\u200d\ufe0f]*)/u;

const splitWhitespace = (text) => text.split(SPACE).filter(Boolean);

// Cuts at signs, since a pattern that matches whole words overflows the stack on a very long one.
const splitWords = (chunk) => chunk.split(SIGN)
  .map((piece) => piece.replace(LEADING_JOINERS, ""))
  .filter((piece) => piece && !INVISIBLE.test(piece));

function splitMarks(text, { before, after, whole }) {
  const words = splitWhitespace(text.replace(/[\u200b\u200e\u200f\ufeff]/g, " "));
  const alone = words.filter((word) => word === "." || word === ",").length;
  const joined = words.filter((word) => /[.,]$/.test(word) && !whole.includes(word)).length - alone;
  if (alone && alone >= joined) return words; // the text is split already
  const pieces = (word) => (whole.includes(word) ? word : word.split(LONE_SIGN).filter(Boolean));
  return words.flatMap(pieces).flatMap((word) => {
    const start = [];
    const ending = [];
    while (start.length + ending.length < 10 && !whole.includes(word)) {
      const first = before.find((mark) => word.startsWith(mark) && word !== mark);
      const last = after.find((mark) => word.endsWith(mark) && word !== mark);
      if (!first && !last) break;
      if (first) start.push(first);
      else ending.unshift(last);
      word = first ? word.slice(first.length) : word.slice(0, -last.length);
    }
    return [...start, word, ...ending];
  });
}

const TOKENIZERS = {
  words: (text) => splitWhitespace(text).flatMap(splitWords),
  whitespace: splitWhitespace,
  chars: (text) => [...text],
  symbols(text) {
    const tokens = splitWhitespace(text);
    return tokens.length === 1 ? [...tokens[0]] : tokens;
  },
};

const foldDigits = (token) => token.replace(/\p{Nd}/gu, "0");

function shapeOfCharacter(char) {
  if (/[\p{Lu}\p{Lt}]/u.test(char)) return "X";
  if (/\p{L}/u.test(char)) return "x";
  return /\p{N}/u.test(char) ? "0" : char;
}

function shapeOf(token) {
  const shapes = [...token].filter((char) => !/\p{M}/u.test(char)).map(shapeOfCharacter);
  return shapes.filter((shape, index) => shape !== shapes[index - 1]).join("");
}

function tokenForm(token, form = "exact") {
  switch (form) {
    case "exact": return token;
    case "lower": return token.toLowerCase();
    case "upper": return token.toUpperCase();
    case "digits": return foldDigits(token);
    case "folded": return foldDigits(token.toLowerCase());
    case "shape": return shapeOf(token);
  }
  if (!/^(prefix|suffix)\d$/.test(form)) throw new Error(`unknown form: ${form}`);
  const chars = [...token.toLowerCase()];
  const size = Number(form.at(-1));
  return (form.startsWith("prefix") ? chars.slice(0, size) : chars.slice(-size)).join("");
}

const isInteger = (token) => /^[-+]?[0-9]+$/.test(token);
const isDecimal = (token) => /^[-+]?[0-9]+(\.[0-9]+)?$/.test(token);

// Python orders strings by code point, and JavaScript by UTF-16 unit.
function byCodePoint(first, second) {
  const a = [...first].map((char) => char.codePointAt(0));
  const b = [...second].map((char) => char.codePointAt(0));
  const at = a.findIndex((code, i) => code !== b[i]);
  return at < 0 || at >= b.length ? a.length - b.length : a[at] - b[at];
}

// A decimal times ten to the power of `places`, exactly.
function scaled(decimal, places) {
  const [whole, fraction = ""] = decimal.split(".");
  return BigInt(whole + fraction.padEnd(places, "0"));
}

// Numbers by their value, and other tokens after them.
function byValue(first, second) {
  if (isDecimal(first) !== isDecimal(second)) return isDecimal(first) ? -1 : 1;
  const places = Math.max(first.length, second.length);
  const difference = isDecimal(first) ? scaled(first, places) - scaled(second, places) : 0;
  return Math.sign(Number(difference)) || byCodePoint(first, second);
}

// The distinct tokens that a program depends on having seen and has not: see program/alphabet.py.
function unseenTokens(tokens, coverage) {
  if (!coverage) return [];
  const meets = { listed: () => false, integer: isInteger, decimal: isDecimal }[coverage.need];
  return [...new Set(tokens)].filter((token) => !coverage.tokens.includes(token) && !meets(token));
}
