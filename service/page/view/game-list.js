// Renders the list that selects among the games of an imported text.

import { ApiError } from "../server/request.js";
import { session } from "../state/session.js";
import { formatMainGame } from "../state/study.js";
import { createHtml, getElement } from "./dom.js";

/** @import {ImportedGame} from "../state/session.js" */
/** @import {ViewModel} from "./view-model.js" */

const listElement = getElement("games", HTMLSelectElement);
/** The games for which the options were created. A text can have 10,000, so they are not diffed. */
let listedGames = session.importedGames;
/** The position text of each listed game, or null if it is unreadable. @type {(string | null)[]} */
let gameTexts = [];

/**
 * @param {ImportedGame} game
 * @param {number} index
 */
function createOption(game, index) {
  const title = `Game ${index + 1} of ${listedGames.length}`;
  if (game instanceof ApiError)
    return createHtml("option", { value: index }, `${title}: unreadable`);
  const { A, B } = game.study.names;
  const names = A || B ? `: ${A ?? "?"} – ${B ?? "?"}` : "";
  return createHtml("option", { value: index }, title + names);
}

/** @param {ViewModel} model */
export function renderGameList({ study }) {
  if (listedGames !== session.importedGames) {
    listedGames = session.importedGames;
    gameTexts = listedGames.map((game) =>
      game instanceof ApiError ? null : formatMainGame(game.study),
    );
    listElement.replaceChildren(...listedGames.map(createOption));
  }
  const gameText = formatMainGame(study);
  if (gameTexts[listElement.selectedIndex] !== gameText) {
    listElement.selectedIndex = gameTexts.indexOf(gameText);
  }
  listElement.hidden = gameTexts.length < 2 || listElement.selectedIndex < 0;
}
