// The entry point. Input handlers change the session, and each change starts the requests that the
// new state needs and renders the page again.
//
//   rules/   game rules and position text    server/  requests, retries and caches
//   state/   the study and its actions       view/    rendering
//   input/   keys, clicks and dialogs

import { recoverFocus } from "./input/focus.js";
import { bindKeyboard } from "./input/keyboard.js";
import { bindNewBoardDialog } from "./input/new-board.js";
import { bindOpenDialog } from "./input/open-game.js";
import { bindPointer } from "./input/pointer.js";
import { bindShareDialog } from "./input/share.js";
import { requestRender, setRenderer } from "./render-scheduler.js";
import { retryRequests } from "./state/actions.js";
import { syncComputer } from "./state/computer.js";
import { syncDeepReview } from "./state/deep-review.js";
import { loadUrl } from "./state/loading.js";
import { hasPendingQuery } from "./state/query-results.js";
import { session } from "./state/session.js";
import { renderBoard } from "./view/board.js";
import { renderCaption } from "./view/caption.js";
import { renderControls } from "./view/controls.js";
import { setVisible } from "./view/dom.js";
import { renderExplanation } from "./view/explanation.js";
import { renderGameList } from "./view/game-list.js";
import { renderMoves } from "./view/moves.js";
import { renderPlayers } from "./view/players.js";
import { renderReview } from "./view/review.js";
import { renderScoreSheet } from "./view/score-sheet.js";
import { renderStatus } from "./view/status.js";
import { renderVerdict } from "./view/verdict.js";
import { buildViewModel } from "./view/view-model.js";

/** `renderControls` comes first, because it sets the layout that the board and the graph measure. */
const RENDERERS = [
  renderControls,
  renderPlayers,
  renderCaption,
  renderBoard,
  renderVerdict,
  renderReview,
  renderScoreSheet,
  renderGameList,
  renderExplanation,
  renderMoves,
];

function renderPage() {
  const { study, task } = session;
  if (study) {
    syncComputer(study);
    syncDeepReview(study);
  }
  const model = study && buildViewModel(study);
  setVisible("explorer", model);
  if (model) for (const renderSection of RENDERERS) renderSection(model);
  renderStatus();
  recoverFocus();
  const isBusy = task !== null || hasPendingQuery() || model?.computerState === "thinking";
  document.body.ariaBusy = String(isBusy);
}

setRenderer(renderPage);
bindKeyboard();
bindPointer();
bindNewBoardDialog();
bindOpenDialog();
bindShareDialog();
addEventListener("popstate", loadUrl);
addEventListener("online", retryRequests);
addEventListener("resize", requestRender);
loadUrl();
