// Splits source text into the pieces that get colours. It knows words, strings, numbers and comments, and no grammar.

/** @typedef {{kind: string, text: string}} Token `kind` is a class of page.css, or empty */
/** @typedef {{comments: RegExp[], strings: RegExp[], keywords: string, types: RegExp}} Language */

// Every pattern also matches a construct that is never closed, so no text is scanned twice.
const SLASH_COMMENTS = [/\/\/.*/, /\/\*[\s\S]*?(?:\*\/|$)/];
const QUOTED = [/"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/, /'[^'\\\n]*(?:\\.[^'\\\n]*)*'?/];
const TEXT_BLOCK = /"""[\s\S]*?(?:"""|$)/;
const PYTHON_SYNTAX = {
  comments: [/#.*/],
  strings: [TEXT_BLOCK, /'{3}[\s\S]*?(?:'{3}|$)/, ...QUOTED],
};

const FLOW = "break continue else for if return";
const OBJECTS = `${FLOW} abstract case catch class default do enum false finally interface new null
  private protected public record sealed static switch this throw true try var while`;
const PYTHON = `${FLOW} False True and as assert def from import in not or pass raise self elif`;

/** @type {Record<string, Language>} by a file's extension */
const LANGUAGES = {
  sol: {
    comments: SLASH_COMMENTS,
    strings: QUOTED,
    keywords: `${FLOW} abstract anonymous as assembly assert calldata catch constant constructor
      contract delete do emit enum error event external fallback false function immutable import
      indexed interface internal is let library memory modifier new override payable pragma private
      public pure receive require returns revert storage struct super this transient true try type
      unchecked using view virtual while`,
    types: /^(u?int\d*|bytes\d*|address|bool|string|mapping)$/,
  },
  vy: {
    ...PYTHON_SYNTAX,
    keywords: `${PYTHON} constant enum event exports extcall flag immutable implements indexed
      initializes interface log public staticcall struct transient uses`,
    types: /^(u?int\d+|bytes\d+|address|bool|decimal|Bytes|String|DynArray|HashMap)$/,
  },
  cs: {
    comments: SLASH_COMMENTS,
    strings: [TEXT_BLOCK, /@\$?"[^"]*(?:""[^"]*)*"?/, ...QUOTED],
    keywords: `${OBJECTS} as base checked const delegate event explicit extern foreach get goto
      implicit in init internal is nameof namespace operator out override params partial readonly ref
      set struct typeof unchecked using virtual when where`,
    types:
      /^(u?int|u?long|u?short|s?byte|bool|char|string|object|void|BigInteger|ByteString|UInt\d+)$/,
  },
  java: {
    comments: SLASH_COMMENTS,
    strings: [TEXT_BLOCK, ...QUOTED],
    keywords: `${OBJECTS} assert extends final implements import instanceof native package super
      throws yield`,
    types: /^(int|long|short|byte|boolean|char|void|String|Object|ByteString|Hash\d+)$/,
  },
  py: {
    ...PYTHON_SYNTAX,
    keywords: `${PYTHON} None class del except finally global is lambda nonlocal try while with yield`,
    types: /^(int|str|bytes|bytearray|bool|list|dict|tuple|UInt\d+)$/,
  },
  go: {
    comments: SLASH_COMMENTS,
    strings: [/`[^`]*`?/, ...QUOTED],
    keywords: `${FLOW} case chan const default defer fallthrough false func go goto import interface
      map nil package range select struct switch true type var`,
    types: /^(u?int\d*|byte|rune|bool|string|error|any)$/,
  },
};

/**
 * @param {string} name of the file
 * @param {string[]} lines
 * @returns {Token[][]} for each line, tokens whose texts add up to it
 */
export function tokenize(name, lines) {
  const extension = name.slice(name.lastIndexOf(".") + 1).toLowerCase();
  const language = Object.hasOwn(LANGUAGES, extension) ? LANGUAGES[extension] : undefined;
  if (!language) return lines.map((text) => [{ kind: "", text }]);
  const keywords = new Set(language.keywords.split(/\s+/));
  /** @param {RegExp[]} patterns */
  const any = (patterns) => patterns.map((it) => it.source).join("|");
  const pattern = new RegExp(
    `(${any(language.comments)})|(${any(language.strings)})|(\\d[\\w.]*)|@?[\\w$]+|\\s+|[^]`,
    "gu",
  );
  /** @type {Token[][]} */
  const result = [[]];
  for (const [text, comment, string, number] of lines.join("\n").matchAll(pattern)) {
    let kind = "";
    if (comment) kind = "comment";
    else if (string) kind = "string";
    else if (number) kind = "literal";
    else if (keywords.has(text) || /^@\w/.test(text)) kind = "keyword";
    else if (language.types.test(text)) kind = "type";
    for (const [index, part] of text.split("\n").entries()) {
      if (index > 0) result.push([]);
      const line = result.at(-1);
      const last = line?.at(-1);
      if (last?.kind === kind) last.text += part;
      else line?.push({ kind, text: part });
    }
  }
  return result;
}
