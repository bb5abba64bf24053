// Replaces the study: with a new board, with an imported text or file, or with the one in the URL.

import { createEmptyPosition } from "../rules/position.js";
import { parseGame } from "../rules/text.js";
import * as api from "../server/api.js";
import { ApiError } from "../server/request.js";
import { readUpload } from "../server/upload.js";
import { createTree } from "./game-tree.js";
import { openReview } from "./play.js";
import { abortTask, navigate, replaceStudy, session, startTask, updateSession } from "./session.js";
import { createStudy, formatPlayedMoves } from "./study.js";
import {
  formatUrl,
  getParameters,
  parseGameParameters,
  parseLink,
  parseStudyParameters,
} from "./url.js";

/** @import {Position} from "../rules/position.js" */
/** @import {ReadOptions} from "../server/api.js" */
/** @import {RequestOptions} from "../server/request.js" */
/** @import {ErrorBody, GameRecord} from "../server/types.js" */
/** @import {ImportedGame} from "./session.js" */
/** @import {Study} from "./study.js" */

/** The board for a URL without a game. A built-in table covers its opening. */
const DEFAULT_POSITION = createEmptyPosition({ rows: 4, columns: 4 });
/** The characters that end a link in a text. The server's parser uses the same ones. */
const LINK_DELIMITERS = /[\s<>"`()[\]|“”]+/;

/**
 * @param {GameRecord | ErrorBody | undefined} record
 * @returns {Study | ApiError}
 */
function createStudyFromRecord(record) {
  if (record && "error" in record) return new ApiError(record);
  const game = record && parseGame(record.game);
  if (!record || !game) return new ApiError({ code: "bad_request", error: "it contains no game" });
  const { names, ending, naming } = record;
  const [A, B] = record.colours ?? [];
  return createStudy(game.start, {
    tree: createTree(game.moves, ending),
    names: { A: names[0] ?? null, B: names[1] ?? null },
    colours: A && B ? { A, B } : null,
    isRecord: game.moves.length > 0,
    notation: naming === "boxbase" ? null : naming,
  });
}

/**
 * Parses each word of `text` as a link to the explorer, without trailing punctuation.
 * @param {string} text
 * @returns {(Study | null)[]} Null for a word that is not such a link.
 */
function parseLinks(text) {
  const words = text.split(LINK_DELIMITERS).filter(Boolean);
  return words.map((word) =>
    word.includes("?")
      ? parseLink(word.replace(/[.,;:!?*']{1,9}$/, "").replaceAll("&amp;", "&"))
      : null,
  );
}

/**
 * Converts the server's records to studies. The server reduces a link to the position that it
 * displays, so a record is replaced by the link that displays it, if that link has more state.
 * @param {(GameRecord | ErrorBody)[]} records
 * @param {Study[]} links
 * @returns {ImportedGame[]}
 */
function mergeLinks(records, links) {
  const linksByPosition = Map.groupBy(links, formatPlayedMoves);
  return records.map(createStudyFromRecord).map((study) => {
    if (study instanceof ApiError) return study;
    const game = formatPlayedMoves(study);
    const link = linksByPosition.get(game)?.shift();
    const hasMoreState = link && formatUrl(link) !== `?p=${game}`;
    return hasMoreState ? { study: link, isLink: true } : { study, isLink: false };
  });
}

/**
 * @param {string | File} source
 * @param {ReadOptions} readOptions
 * @param {RequestOptions<unknown>} options
 * @returns {Promise<ImportedGame[] | ApiError>}
 */
async function readSource(source, readOptions, options) {
  const body = await readUpload(source);
  options.signal.throwIfAborted();
  if (body instanceof ApiError) return body;
  const words = parseLinks(new TextDecoder().decode(body));
  const links = words.filter((study) => study !== null);
  if (words.length === 1 && links[0]) return [{ study: links[0], isLink: true }];
  const response = await api.readGames(body, readOptions, options);
  return response instanceof ApiError ? response : mergeLinks(response.games, links);
}

/**
 * Opens a link as it is, and a record with its review. Never turns hints on.
 * @param {number} index An index into `session.importedGames`.
 */
export function openImportedGame(index) {
  const game = session.importedGames[index];
  if (!game) return;
  if (game instanceof ApiError) {
    return updateSession({ notice: `That game cannot be read: ${game.message}.` });
  }
  const showHints = game.study.showHints && (session.study?.showHints ?? true);
  const study = { ...game.study, showHints };
  if (game.isLink) navigate(study);
  else openReview(study);
}

/**
 * Imports the games in a text or a file, and opens the first readable one.
 * @param {string | File} source
 * @param {ReadOptions} readOptions
 * @param {(error?: ApiError) => void} onFinished Not called if another action aborts the import.
 */
export function importGames(source, readOptions, onFinished) {
  startTask("Reading the game…", async (options) => {
    const importedGames = await readSource(source, readOptions, options);
    if (importedGames instanceof ApiError) return onFinished(importedGames);
    updateSession({ importedGames });
    const index = importedGames.findIndex((game) => !(game instanceof ApiError));
    openImportedGame(Math.max(0, index));
    onFinished();
  });
}

/**
 * Starts a game from `start`, with the current settings.
 * @param {Position} start
 */
export function startGame(start) {
  const { computer, showHints, notation } = session.study ?? createStudy(start);
  navigate(createStudy(start, { computer, showHints, notation }));
}

/**
 * Shows the study in the page's URL. An invalid URL is left unchanged, and gets a notice.
 * Back and Forward do not change the hints setting.
 */
export function loadUrl() {
  const query = getParameters(location);
  const showHints = session.study?.showHints ?? query.get("hints") !== "off";
  const showGame = (/** @type {Study} */ game) => {
    const parsed = parseStudyParameters(query, game);
    const study = { ...parsed.study, showHints };
    if (parsed.isValid) return replaceStudy(study);
    const notice = "The address continues this game with moves that cannot be played.";
    updateSession({ study, notice });
  };
  abortTask();
  updateSession({ isPlaying: false, premoves: [] });
  const text = query.get("p");
  if (!text) return showGame(createStudy(DEFAULT_POSITION));
  const parsedGame = parseGameParameters(query);
  if (parsedGame) return showGame(parsedGame);

  const fallback = session.study ?? createStudy(DEFAULT_POSITION, { showHints });
  const readGame = async (/** @type {RequestOptions<unknown>} */ options) => {
    const response = await api.readGames(text, {}, options);
    const game = response instanceof ApiError ? response : createStudyFromRecord(response.games[0]);
    if (!(game instanceof ApiError)) return showGame(game);
    const notice = `The position in the address cannot be read: ${game.message}.`;
    updateSession({ study: fallback, notice });
  };
  startTask("Reading the address…", readGame, () => navigate(fallback));
}
