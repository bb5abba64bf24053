// Converts a study to and from the page's URL. docs/explorer.md specifies the parameters.

import { parsePlayer } from "../rules/position.js";
import { formatPosition, parseGame, parsePosition } from "../rules/text.js";
import { createTree } from "./game-tree.js";
import { createStudy, formatMainGame, getDisplayedPosition } from "./study.js";
import { formatTreeParameters, parseEnding, parseTreeParameters } from "./tree-parameters.js";

/** @import {Setup, Study} from "./study.js" */

const COLOURS = ["red", "blue", "yellow"];
/** Maximum length of the query in characters. Proxies commonly reject request lines above 8 KiB. */
const MAX_QUERY_LENGTH = 4000;
/** The parameters whose length has no bound. A long URL has them in its fragment. */
const UNBOUNDED_PARAMETERS = ["sides", "inexact", "edits"];

/** @param {[string, string][]} parameters */
function encodeParameters(parameters) {
  // `/`, `,`, `:` and `@` are valid in a query, and position text is more readable with them.
  return String(new URLSearchParams(parameters)).replace(/%(2F|2C|3A|40)/g, decodeURIComponent);
}

/**
 * @param {Study} study
 * @returns {Record<string, string>}
 */
function formatSetupParameters(study) {
  if (!study.setup) return {};
  const { edits, appliedCount } = study.setup;
  return {
    setup: formatPosition(getDisplayedPosition(study)),
    edits: edits.map(({ kind, value }) => `${kind}:${value}`).join(),
    undone: appliedCount < edits.length ? String(edits.length - appliedCount) : "",
  };
}

/**
 * @param {Study} study
 * @returns {string} A relative URL that starts with `?`.
 */
export function formatUrl(study) {
  const { names, colours } = study;
  const parameters = Object.entries({
    p: formatMainGame(study),
    ...formatTreeParameters(study.tree),
    a: names.A ?? "",
    b: names.B ?? "",
    colours: colours ? `${colours.A},${colours.B}` : "",
    notation: study.notation ?? "",
    record: study.isRecord ? "on" : "",
    review: study.showReview ? "on" : "",
    vs: study.computer ?? "",
    hints: study.showHints ? "" : "off",
    ...formatSetupParameters(study),
  }).filter(([, value]) => value);
  const query = encodeParameters(parameters);
  if (query.length <= MAX_QUERY_LENGTH) return `?${query}`;
  // The browser does not send the fragment, so the server's limit on a request does not apply to it.
  const { bounded = [], unbounded = [] } = Object.groupBy(parameters, ([name]) =>
    UNBOUNDED_PARAMETERS.includes(name) ? "unbounded" : "bounded",
  );
  return `?${encodeParameters(bounded)}#${encodeParameters(unbounded)}`;
}

/**
 * Returns the parameters in the query and in the fragment of `url`.
 * @param {{search: string, hash: string}} url
 */
export function getParameters({ search, hash }) {
  return new URLSearchParams(`${search}&${hash.slice(1)}`);
}

/**
 * Parses the game in `p`, with its players and its ending.
 * @param {URLSearchParams} query
 * @returns {Study | null} Null unless `p` is position text. The server parses other notations.
 */
export function parseGameParameters(query) {
  const game = parseGame(query.get("p") ?? "");
  if (!game) return null;
  const [A = "", B = ""] = query.get("colours")?.split(",") ?? [];
  return createStudy(game.start, {
    tree: createTree(game.moves, parseEnding(query.get("ending") ?? "")),
    names: { A: query.get("a") || null, B: query.get("b") || null },
    colours: COLOURS.includes(A) && COLOURS.includes(B) ? { A, B } : null,
  });
}

/**
 * @param {URLSearchParams} query
 * @param {Study} study The study on whose position the editor was opened.
 * @returns {Setup | null}
 */
function parseSetupParameters(query, study) {
  const draftText = query.get("setup") ?? "";
  if (!parsePosition(draftText)) return null;
  const edits = [...(query.get("edits") ?? "").matchAll(/(\w+):([^,]*)/g)].map(
    ([, kind = "", value = ""]) => ({ kind, value }),
  );
  const undoneCount = Number(query.get("undone")?.match(/^\d+$/) ?? 0);
  const setup = { edits, appliedCount: Math.max(0, edits.length - undoneCount) };
  if (formatPosition(getDisplayedPosition({ ...study, setup })) === draftText) return setup;
  // `setup` takes precedence over edits that are absent or that give another position.
  return { edits: [{ kind: "position", value: draftText }], appliedCount: 1 };
}

/**
 * Applies all parameters except those of `parseGameParameters` to `game`.
 * @param {URLSearchParams} query
 * @param {Study} game
 * @returns {{study: Study, isValid: boolean}} If the tree parameters are not valid, `study` has only
 *   the game and the settings.
 */
export function parseStudyParameters(query, game) {
  const parsedTree = parseTreeParameters(query, game);
  const tree = parsedTree ?? game.tree;
  const study = {
    ...game,
    tree,
    isRecord: query.get("record") === "on",
    notation: query.get("notation") || game.notation,
    computer: game.start.mover && parsePlayer(query.get("vs")),
    showHints: query.get("hints") !== "off",
    showReview: query.get("review") === "on" && tree.mainPath.length > 0,
  };
  const setup = parseSetupParameters(query, study);
  return { study: { ...study, setup }, isValid: parsedTree !== null };
}

/**
 * Parses a link to the explorer. The part before `?` is ignored.
 * @param {string} link
 * @returns {Study | null} Null if `link` is not a valid one.
 */
export function parseLink(link) {
  const [, search = "", hash = ""] = link.match(/(\?[^#]*)(.*)/) ?? [];
  const query = getParameters({ search, hash });
  const game = parseGameParameters(query);
  const parsed = game && parseStudyParameters(query, game);
  return parsed?.isValid ? parsed.study : null;
}
